"""Repeat an experiment: draw a sample, cross-validate on it, and measure the true errors."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from numbers import Integral
from pathlib import Path
from time import monotonic
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.parallel import delayed
from tqdm import tqdm

from vrsel._cross_validation.candidates import Candidate, check_candidates
from vrsel._cross_validation.fitting import fit_candidates, run_parallel
from vrsel._cross_validation.progress import DELAY_SECONDS, get_progress_stream
from vrsel._cross_validation.results import report_failures
from vrsel._cross_validation.task import CVTask, check_inner_splits, make_empty_results
from vrsel._utils.estimators import is_estimator
from vrsel._utils.hashing import hash_data
from vrsel._utils.indexing import count_rows, take_rows
from vrsel._utils.storage import lock_checkpoint
from vrsel._utils.types import Candidates, Data, FilePath, Seed
from vrsel._utils.validation import draw_seed
from vrsel.blocks import BlockedCV
from vrsel.studies import _sampling
from vrsel.studies._study import Study, load

_MAX_SIZES = {"n_samples": 10**8, "test_size": 10**8, "repetitions": 10**6}
_SAVE_INTERVAL = 5.0  # seconds
_MAX_INITIAL_FAILURES = 20  # repetitions in which every candidate fails, before the run stops


class _Repetition(NamedTuple):
    errors: np.ndarray  # by candidate: the fold errors, then the true error
    causes: dict[str, str]
    warnings: set[str]


def run(
    source: _sampling.Source,
    candidates: Candidates,
    *,
    n_samples: int = 200,
    repetitions: int = 1000,
    n_repeats: int = 3,
    stratify: bool = False,
    groups: Data = None,
    test_size: int = 5000,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    checkpoint: FilePath | None = None,
) -> Study:
    """Draw many samples, and record each candidate's fold errors and true error on each.

    Parameters
    ----------
    source : (X, y), or a function ``(n, rng) -> (X, y)``
        A large data set to draw rows from without replacement, or a simulator.
    candidates : dict, or list of (name, classifier)
        The classifiers to choose among.
    n_samples : int, default=200
        The number of rows in each sample.
    repetitions : int, default=1000
        The number of samples, at most a million.
    n_repeats : int, default=3
        The number of pairings, as in `~vrsel.BlockedCV`.
    stratify : bool, default=False
        Spread each class evenly over the blocks. The paper's blocks are not stratified.
    groups : array-like, optional
        Each row's group. Samples then take whole groups, and true errors are measured on
        other groups.
    test_size : int, default=5000
        The maximum number of rows, outside the sample, on which a true error is measured. With
        too few such rows the study has counts but no regret: see `Study.has_true_errors`.
    random_state : int, RandomState, Generator or None, default=0
        Each repetition has its own seed, derived from this. A longer run begins with a shorter
        one, whatever ``n_jobs`` is.
    n_jobs : int, optional
        The number of joblib workers.
    progress : bool, optional
        Whether to show a progress bar. By default one appears after a few seconds, in a terminal
        or an interactive notebook.
    checkpoint : path-like, optional
        Save to this file every few seconds. The same call resumes from it, or extends it.

    Returns
    -------
    Study
        The fold errors and true errors of every repetition.

    Examples
    --------
    >>> from vrsel import simulators, studies
    >>> candidates = studies.lineup("data2", "modern")
    >>> del candidates["network"]
    >>> study = studies.run(simulators.data2, candidates, n_samples=100, repetitions=5)
    >>> round(study.counts(lam=5).sum())
    5
    """
    for name, size in zip(_MAX_SIZES, (n_samples, test_size, repetitions), strict=True):
        if not isinstance(size, Integral) or not 1 <= size <= _MAX_SIZES[name]:
            raise ValueError(f"{name} must be an int from 1 to {_MAX_SIZES[name]:,}; got {size!r}.")
    prepared = [Candidate(name, c, {}) for name, c in check_candidates(candidates).items()]
    if names := [candidate.name for candidate in prepared if candidate.takes_kernel]:
        raise ValueError(
            f"A study draws rows, so candidates {names} cannot use a precomputed kernel. Pass the "
            "features, and give the kernel to the classifier as a function."
        )
    _, y, group_index = data = _sampling.check_source(source, n_samples, groups)
    check_inner_splits(prepared, y, group_index)
    seed, sizes = draw_seed(random_state), (int(n_samples), int(test_size))
    design = {"n_repeats": int(BlockedCV(n_repeats).n_repeats), "stratify": bool(stratify)}
    settings: dict = {"n_samples": sizes[0], "test_size": sizes[1], **design, "seed": seed}
    # X and y are direct arguments, so that joblib maps them to memory, and Dask sends them once.
    run_repetition = partial(delayed(_run_repetition), prepared, *data, **settings)
    first_draw = _sampling.draw_sample(*data, *sizes, _sampling.make_generator(seed, 0))
    settings |= _sampling.count_test_set(*data, *sizes) | {
        "candidates": {c.name: describe_params(c.whole.estimator) for c in prepared},
        "first_draw": hash_data(*first_draw),
        "versions": {name: version(name) for name in ("vrsel", "scikit-learn", "numpy", "scipy")},
    }
    if y is not None:
        settings["source"] = hash_data(*data)

    with lock_checkpoint(checkpoint):
        saved = _load_checkpoint(checkpoint, settings, run_repetition)
        start = min(saved.repetitions, repetitions)
        results = run_parallel(map(run_repetition, range(start, repetitions)), n_jobs)
        if stream := get_progress_stream(progress):
            delay = DELAY_SECONDS if progress is None else 0
            results = tqdm(results, total=repetitions, initial=start, file=stream, delay=delay)
        study = _extend_study(saved, results, repetitions, checkpoint)
    reports = [
        f"{name!r} failed in {count} of {repetitions} repetitions: {study.causes[name]}"
        for name, count in study.failures[study.failures > 0].items()
    ]
    report_failures(reports, False, "It cannot be picked in those.")
    return study


def _run_repetition(
    candidates: Sequence[Candidate], X: Data, y: Data, groups: Data, index: int, **settings: int
) -> _Repetition:
    """Fit the candidates. The true error is one more split: the sample against the test rows."""
    n_samples, rng = settings["n_samples"], _sampling.make_generator(settings["seed"], index)
    X, y, groups = _sampling.draw_sample(X, y, groups, n_samples, settings["test_size"], rng)
    sample, test = np.split(np.arange(count_rows(X)), [n_samples])
    with warnings.catch_warnings(record=True, action="always") as caught:
        cv = BlockedCV(settings["n_repeats"], stratify=bool(settings["stratify"]), random_state=rng)
        splits = [*cv.split(sample, take_rows(y, sample), groups), (sample, test)]
        results = make_empty_results([c.name for c in candidates], X, y, splits, {}, groups)
        task = CVTask(candidates, results, draw_seed(rng)).set_metric("accuracy")
        results = fit_candidates(task)
    raised = [(warning.category, str(warning.message)) for warning in caught]
    raised += [warning for fit in results.fits.values() for warning in fit.caught_warnings]
    messages = {f"{category.__name__}: {text}".splitlines()[0] for category, text in raised}
    causes = {name: failures[0] for name, failures in results.failures.items()}
    assert task.metric is not None
    return _Repetition(results.get_errors(task.metric), causes, messages)


def _load_checkpoint(path: FilePath | None, settings: dict, run_repetition: Callable) -> Study:
    """Return the study in a checkpoint, or an empty study. Refuse another study's checkpoint."""
    if path is None or not Path(path).expanduser().exists():
        return Study(list(settings["candidates"]), np.empty((0, 0, 0)), np.empty((0, 0)), settings)
    saved = load(path)
    changed = [key for key, old in saved.settings.items() if repr(old) != repr(settings.get(key))]
    if not changed:
        # The settings miss an edit to a function or a class, but the results reveal it, provided
        # that two new runs agree with each other.
        first, second = run_parallel([run_repetition(0)] * 2, 1)
        is_equal = partial(np.array_equal, first.errors, equal_nan=True)
        if is_equal(second.errors) and not is_equal(np.c_[saved.errors[0], saved.truth[0]]):
            changed = ["the results of the first repetition"]
    if changed:
        labels = dict.fromkeys("the data" if k in ("first_draw", "source") else k for k in changed)
        raise ValueError(
            f"{path} holds a different study (it differs in: {', '.join(labels)}), and was left as "
            "it is. Give another checkpoint, or delete that file to start again."
        )
    return replace(saved, settings=settings)  # an earlier release recorded fewer settings


def _extend_study(
    saved: Study, results: Iterable[_Repetition], repetitions: int, path: FilePath | None
) -> Study:
    """Append the results to a study, and save it to the checkpoint at ``path`` as they arrive."""
    tables = list(np.dstack([saved.errors, saved.truth]))[:repetitions]
    causes, warning_counts = saved.causes, Counter(saved.warnings)

    def make_study() -> Study:
        errors, truth = np.array(tables)[..., :-1], np.array(tables)[..., -1]
        return Study(saved.names, errors, truth, saved.settings, causes, dict(warning_counts))

    last_save, has_success = -np.inf, bool(tables)
    try:
        for result in results:
            causes = causes | {k: cause for k, cause in result.causes.items() if k not in causes}
            tables.append(result.errors)
            warning_counts.update(result.warnings)
            has_success = has_success or len(result.causes) < len(saved.names)
            if not has_success and len(tables) == min(repetitions, _MAX_INITIAL_FAILURES):
                report_failures([f"{name!r}: {cause}" for name, cause in causes.items()], True, "")
            if path is not None and has_success and monotonic() - last_save > _SAVE_INTERVAL:
                make_study().save(path)
                last_save = monotonic()
    finally:
        if path is not None and has_success and len(tables) > saved.repetitions:
            make_study().save(path)
    return make_study()


def describe_params(value: Data) -> str:
    """Write out an estimator's parameters in full, in the same way in every process."""
    if is_estimator(value):
        return type(value).__name__ + describe_params(value.get_params(deep=False))
    if isinstance(value, dict):
        return "(" + ", ".join(f"{key}={describe_params(v)}" for key, v in value.items()) + ")"
    if isinstance(value, set | frozenset):
        value = sorted(value, key=describe_params)
    if isinstance(value, np.ndarray | pd.Series | pd.Index):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(describe_params, value)) + "]"
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
