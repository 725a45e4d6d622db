"""The one loop that fits candidates on splits, in parallel if asked, and returns the results."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from joblib.externals.loky.process_executor import TerminatedWorkerError
from joblib.parallel import get_active_backend
from sklearn.base import BaseEstimator
from sklearn.utils.parallel import Parallel, delayed

from vrsel._cross_validation.candidates import Candidate
from vrsel._cross_validation.checkpoint import Checkpoint
from vrsel._cross_validation.progress import ActivityLog, get_progress_stream, show_progress
from vrsel._cross_validation.results import CVResults, FitResult
from vrsel._cross_validation.task import CVTask
from vrsel._cross_validation.timeout import TimeoutPool, describe_timeout
from vrsel._cross_validation.worker import Batch, WorkerConfig, iter_fits, refit_candidate
from vrsel._scoring.responses import ALL_METHODS, PREDICT, select_method
from vrsel._utils.storage import lock_checkpoint
from vrsel._utils.types import Data, Split

MAX_SCORE_BYTES = 4e9  # of class scores in one run
MAX_BATCH_SIZE = 50  # candidates


class FitRunner:
    """A context for the fits of one task: they share a progress bar, a checkpoint and processes.

    Of each tuple in ``keep``, the first response that a candidate has is stored.
    """

    def __init__(
        self, task: CVTask, keep: Sequence[tuple[str, ...]] = (), catch_errors: bool = True
    ):
        self.task, self.keep = task, list(dict.fromkeys(keep))
        self.fits: dict[tuple[str, int], FitResult] = {}
        self.checkpoint: Checkpoint | None = None
        self.log: ActivityLog | None = None
        self.pool: TimeoutPool | None = None
        metric, targets = task.metric, task.targets
        # Pooled predictions are scored by `CVResults.score_fits`, and not one fit at a time.
        if (
            metric
            and len(targets.classes)
            and metric.response_methods
            and metric.is_pooled(targets)
        ):
            self.keep += metric.required_responses
            metric = None
        _check_memory(task, self.keep)
        # A checkpoint stores every response, so that another metric needs no new fit.
        worker_keep = [(method,) for method in ALL_METHODS] if task.checkpoint else self.keep
        self.config = replace(
            _make_config(task), metric=metric, keep=worker_keep, catch_errors=catch_errors
        )

    def __enter__(self) -> Self:
        task, worker_count = self.task, effective_n_jobs(self.task.n_jobs)
        with ExitStack() as stack:
            if task.checkpoint:
                stack.enter_context(lock_checkpoint(task.checkpoint))
                self.checkpoint = Checkpoint.from_task(task, task.checkpoint)
            stream = get_progress_stream(task.progress)
            if stream or task.timeout or worker_count > 1:
                directory = TemporaryDirectory(prefix="vrsel-", ignore_cleanup_errors=True)
                self.log = ActivityLog(Path(stack.enter_context(directory)))
            if stream and self.log:
                total = len(task.candidates) * len(task.empty_results.splits)
                is_automatic = task.progress is None
                stack.enter_context(show_progress(self.log, stream, total, is_automatic, self.fits))
            if task.timeout:
                if task.n_jobs != 1 and "Dask" in type(get_active_backend()[0]).__name__:
                    raise ValueError(
                        f"timeout={task.timeout} cannot be used on Dask, which cannot stop a "
                        "running task. Leave out timeout, or run on this machine with n_jobs."
                    )
                self.pool = stack.enter_context(closing(TimeoutPool(task.timeout, worker_count)))
            self._exit_stack = stack.pop_all()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._exit_stack.__exit__(*exception)

    def fit_candidates(
        self, names: Collection[str] | None = None, splits: Sequence[int] | None = None
    ) -> CVResults:
        """Return the results of just these candidates on just these splits: by default, of all."""
        task = self.task
        candidates = [c for c in task.candidates if names is None or c.name in names]
        splits = range(len(task.empty_results.splits)) if splits is None else splits
        keys = [(candidate.name, split) for split in splits for candidate in candidates]
        if self.checkpoint:
            stored_fits = self.checkpoint.load_fits(keys, describe_timeout(task.timeout))
            self._add_fits(stored_fits.items())
            if self.log:
                self.log.append_finished(len(stored_fits))
            if self.pool:
                self.pool.timed_out_names |= {k[0] for k, fit in stored_fits.items() if fit.failure}
        plan = _plan_shared_steps(candidates)
        min_batch_count = ceil(4 * (effective_n_jobs(task.n_jobs) - 1) / len(splits))
        jobs: list[tuple[int, Batch]] = []
        for split in splits:
            pending = [item for item in plan if (item[0].name, split) not in self.fits]
            batch_count = min(
                max(ceil(len(pending) / MAX_BATCH_SIZE), min_batch_count), len(pending)
            )
            for indices in np.array_split(range(len(pending)), batch_count) if pending else ():
                jobs.append((split, [pending[index] for index in indices]))
        try:
            self._run_jobs(jobs)
        except TerminatedWorkerError as error:
            running = sorted({name for name, _ in self.log.read_state()[1]}) if self.log else []
            raise TerminatedWorkerError(
                f"A worker was killed while these candidates were being fitted: {running}. One of "
                "them may have crashed, or run out of memory. Leave it out, or lower n_jobs."
            ) from error
        return task.empty_results.add_fits({key: self.fits[key] for key in keys})

    def _run_jobs(self, jobs: list[tuple[int, Batch]]) -> None:
        task, checkpoint = self.task, self.checkpoint
        X, y, splits = task.targets.X, task.targets.y, task.empty_results.splits
        options = self.config, self.pool.iter_fits if self.pool else iter_fits, self.log, checkpoint
        # X and y are direct arguments so that joblib maps them to memory, and Dask sends them once.
        calls = (delayed(_fit_batch)(batch, X, y, splits[s], s, *options) for s, batch in jobs)
        outcomes = run_parallel(calls, task.n_jobs, "threading" if self.pool else None)
        for (split, batch), fits in zip(jobs, outcomes, strict=True):
            keys = [(candidate.name, split) for candidate, _ in batch]
            for key, fit in zip(keys, fits, strict=True):
                if checkpoint and not checkpoint.get_path(*key).exists():  # from a remote worker
                    checkpoint.save_fit(*key, fit)
            self._add_fits(zip(keys, fits, strict=True))

    def _add_fits(self, fits: Iterable[tuple[tuple[str, int], FitResult]]) -> None:
        for key, fit in fits:
            if self.checkpoint:
                methods = [select_method(fit.responses, preference) for preference in self.keep]
                fit = replace(fit, responses={m: fit.responses[m] for m in methods if m})
            self.fits[key] = fit


def fit_candidates(
    task: CVTask,
    names: Collection[str] | None = None,
    splits: Sequence[int] | None = None,
    *,
    keep: Sequence[tuple[str, ...]] = (),
    catch_errors: bool = True,
) -> CVResults:
    """Fit the candidates in a `FitRunner` of their own, and score them by the task's metric."""
    with FitRunner(task, keep, catch_errors) as runner:
        cv_results = runner.fit_candidates(names, splits)
    return cv_results.score_fits(task.metric) if task.metric else cv_results


def refit_candidates(task: CVTask, names: Sequence[str]) -> list[BaseEstimator]:
    """Return these candidates, fitted on all the rows."""
    by_name = {candidate.name: candidate for candidate in task.candidates}
    arguments = task.targets.X, task.targets.y, _make_config(task)
    calls = (delayed(refit_candidate)(by_name[name], *arguments) for name in names)
    return list(run_parallel(calls, task.n_jobs if len(names) > 1 else 1))


def run_parallel(calls: Iterable, n_jobs: int | None, backend: str | None = None) -> Iterator:
    """Yield the results of joblib's delayed ``calls``, in order."""
    backend = "sequential" if n_jobs == 1 else backend  # Dask would send even one job to a worker
    try:
        parallel = Parallel(n_jobs, backend, return_as="generator")
    except ValueError:  # the multiprocessing backend cannot return results one at a time
        parallel = Parallel(effective_n_jobs(n_jobs), "loky", return_as="generator")
    return parallel(calls)


def _make_config(task: CVTask) -> WorkerConfig:
    targets = task.targets
    return WorkerConfig(targets.classes, targets.group_index, targets.score_params, task.seed)


def _check_memory(task: CVTask, keep: Sequence[tuple[str, ...]]) -> None:
    prediction_count = len(task.candidates) * sum(map(len, task.targets.test_indices))
    size = 8 * len(task.targets.classes) * prediction_count
    if size > MAX_SCORE_BYTES and any(preference != (PREDICT,) for preference in keep):
        raise ValueError(
            f"The class scores would take {size / 1e9:.1f} GB, and the limit is "
            f"{MAX_SCORE_BYTES / 1e9:.0f} GB. Use fewer candidates or rows, or cv=5."
        )


def _plan_shared_steps(candidates: Sequence[Candidate]) -> Batch:
    """Sort the candidates by their first steps, and give an id to each step that several share."""
    step_ids: dict[tuple, int] = {}
    paths = []
    for candidate in candidates:
        path: list[int] = []
        for key in candidate.step_keys:
            path.append(step_ids.setdefault((candidate.takes_kernel, *path, key), len(step_ids)))
        paths.append(path)
    use_counts = Counter(step_id for path in paths for step_id in path)
    order = sorted(range(len(candidates)), key=paths.__getitem__)
    return [(candidates[c], [i for i in paths[c] if use_counts[i] > 1]) for c in order]


def _fit_batch(
    batch: Batch,
    X: Data,
    y: Data,
    split: Split,
    split_index: int,
    config: WorkerConfig,
    iter_batch_fits: Callable[..., Iterator[FitResult]],
    log: ActivityLog | None,
    checkpoint: Checkpoint | None,
) -> list[FitResult]:
    """Fit a batch on one split, and log and save each fit as soon as it is finished."""
    fits = []
    with closing(iter_batch_fits(batch, X, y, split, config)) as iterator:  # type: ignore[type-var]
        for candidate, _ in batch:
            if log:
                log.append_line(candidate.name)
            fits.append(next(iterator))
            if log:
                log.append_line(None)
            if checkpoint and checkpoint.directory.is_dir():
                with suppress(OSError):  # the parent writes it again, and reports the error
                    checkpoint.save_fit(candidate.name, split_index, fits[-1])
    return fits
