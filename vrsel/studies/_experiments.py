"""The paper's six experiments: their definitions, its counts, and the stored results."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from vrsel import datasets, simulators
from vrsel._utils.types import FilePath
from vrsel.studies._lineups import LINEUPS, make_classifiers
from vrsel.studies._runner import describe_params, run
from vrsel.studies._sampling import Source
from vrsel.studies._study import Study, load

RESULTS_DIRECTORY = Path(__file__).parents[1] / "results"
_FIRST_SEED = {"paper": 200, "modern": 0}  # the grid that chose the paper pool used 100 to 106


class Experiment(NamedTuple):
    """The number of rows in each sample, and the names of the candidates."""

    n_samples: int
    candidates: tuple[str, ...]


EXPERIMENTS = {
    "variance": Experiment(200, ("tree", "network", "naive Bayes", "SVM", "least squares", "5-NN")),
    "data1": Experiment(200, ("network", "naive Bayes", "SVM")),
    "data2": Experiment(100, ("tree", "network", "naive Bayes", "SVM")),
    "letter": Experiment(200, ("tree", "network", "SVM")),
    "magic": Experiment(200, ("network", "naive Bayes", "SVM")),
    "avila": Experiment(200, ("network", "naive Bayes", "least squares", "5-NN")),
}

#: The counts, out of 1,000, that survive in the paper's text. NaN marks what is lost.
#: 738 is derived: the text gives 699 and a rise of 5.58%.
PUBLISHED = pd.DataFrame(
    [
        ("data1", "SVM", 699, 738, 10.0, 744, 0.8),
        ("data2", "SVM", 391, 422, 4.0, 422, 0.6),
        ("letter", "SVM", 473, np.nan, np.nan, 630, 5.0),
        ("magic", "SVM", 589, 628, 9.0, np.nan, np.nan),
        ("avila", "5-NN", 860, 887, np.nan, 882, np.nan),
    ],
    columns=["experiment", "target", "criterion 1", "criterion 2", "lam 2", "criterion 3", "lam 3"],
).set_index("experiment")


def paper(
    name: str,
    lineup: str = "paper",
    *,
    recompute: bool = False,
    repetitions: int = 1000,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Study:
    """Return one of the paper's experiments, from the stored results or run again.

    Parameters
    ----------
    name : {"variance", "data1", "data2", "letter", "magic", "avila"}
        The experiment.
    lineup : {"paper", "modern"}, default="paper"
        The pool: the book's reading of the authors' classifiers, or those that are usual today.
    recompute : bool, default=False
        Fit everything again. Letter, MAGIC and Avila then need their data.
    repetitions : int, default=1000
        The number of repetitions. A smaller number gives the first ones.
    n_jobs : int, optional
        The number of joblib workers, with ``recompute=True``.
    progress : bool, default=False
        Show a progress bar, with ``recompute=True``.

    Returns
    -------
    Study
        The fold errors and true errors.

    Examples
    --------
    >>> study = paper("magic", "modern")
    >>> study.repetitions, study.counts(lam=5).idxmax()
    (1000, 'SVM')
    """
    if recompute:
        return compute_experiment(name, lineup, repetitions, n_jobs=n_jobs, progress=progress)
    _get_experiment(name)
    make_classifiers(lineup)  # like the line above, this validates its argument
    study = stored(f"{lineup}/{name}")
    if not 1 <= repetitions <= study.repetitions:
        raise ValueError(
            f"{study.repetitions} repetitions are stored; got repetitions={repetitions}. Pass "
            "recompute=True for more."
        )
    return replace(study, errors=study.errors[:repetitions], truth=study.truth[:repetitions])


def experiment(
    name: str,
    candidates: Mapping[str, BaseEstimator],
    n_samples: int | None = None,
    repetitions: int | None = None,
    *,
    label: str = "balanced",
    checkpoint: FilePath | None = None,
) -> Study:
    """Return an experiment with your settings: the stored study if there is one, or a new run.

    A stored study also serves when its candidates are only renamed or removed. A new run shows a
    progress bar. `origin` says which you got.

    Parameters
    ----------
    name : {"variance", "data1", "data2", "letter", "magic", "avila"}
        The experiment.
    candidates : dict
        The classifiers, by name.
    n_samples : int, optional
        The number of rows in each sample. By default, the paper's.
    repetitions : int, optional
        By default, 1,000 for a stored study and 50 for a new run.
    label : {"balanced", "zero", "drawn"}, default="balanced"
        How Data 1 gets its classes, as in `~vrsel.simulators.data1`.
    checkpoint : path-like, optional
        The file from which a new run resumes, as in `run`. A stored study does not use it.

    Returns
    -------
    Study
        The fold errors and true errors.

    Examples
    --------
    >>> origin(experiment("letter", {"mine": lineup("letter")["SVM"]}))
    'stored study, 1,000 repetitions'
    """
    paper_size = _get_experiment(name).n_samples
    n_samples = paper_size if n_samples is None else n_samples
    has_stored_data = n_samples == paper_size and (name != "data1" or label == "balanced")
    if has_stored_data and (repetitions is None or repetitions in range(1, 1001)):
        for pool in LINEUPS:
            stored_names = {describe_params(c): key for key, c in lineup(name, pool).items()}
            names = {stored_names.get(describe_params(c), ""): k for k, c in candidates.items()}
            if "" not in names and len(names) == len(candidates):
                return paper(name, pool, repetitions=repetitions or 1000).subset(names)
    try:
        compute = partial(run, source(name, label), candidates, n_samples=n_samples, progress=True)
    except datasets.DataUnavailableError as error:
        raise datasets.DataUnavailableError(
            f"No stored study has these settings, and a new one needs the rows of {name!r}. Go "
            f"back to the default settings, or get the rows.\n{error}"
        ) from None
    return compute(repetitions=50 if repetitions is None else repetitions, checkpoint=checkpoint)


def stored(name: str) -> Study:
    """Open a study that comes with the package.

    Parameters
    ----------
    name : str
        ``"paper/NAME"`` and ``"modern/NAME"`` are the two pools of each experiment.
        ``"readings/NAME"`` holds every candidate of the grid of readings. Data 1 has one such
        study for each label, as in ``"readings/data1-zero"``. ``"clusters/random"`` and
        ``"clusters/grouped"`` are Avila without and with groups.

    Returns
    -------
    Study
        The stored fold errors and true errors.
    """
    paths = {f"{path.parent.name}/{path.stem}": path for path in RESULTS_DIRECTORY.glob("*/*.npz")}
    if name not in paths:
        raise ValueError(f"name must be a stored study, one of {sorted(paths)}; got {name!r}.")
    study = load(paths[name])
    return replace(study, settings=study.settings | {"stored": True})


def origin(study: Study) -> str:
    """Say whether a study came with the package, and how many repetitions it has.

    Parameters
    ----------
    study : Study
        Any study.

    Returns
    -------
    str
        A title for its results, such as ``"your own study, 50 repetitions"``.
    """
    owner = "stored" if study.settings.get("stored") else "your own"
    return f"{owner} study, {study.repetitions:,} repetitions"


def lineup(name: str, lineup: str = "paper") -> dict[str, BaseEstimator]:
    """Return the candidates of one of the paper's experiments.

    Parameters
    ----------
    name : {"variance", "data1", "data2", "letter", "magic", "avila"}
        The experiment.
    lineup : {"paper", "modern"}, default="paper"
        The pool, as in `paper`.

    Returns
    -------
    dict
        New, unfitted classifiers, by name.

    Examples
    --------
    >>> list(lineup("letter", "modern"))
    ['tree', 'network', 'SVM']
    """
    classifiers = make_classifiers(lineup)
    return {candidate: classifiers[candidate] for candidate in _get_experiment(name).candidates}


def source(name: str, label: str = "balanced") -> Source:
    """Return the data of one of the paper's experiments, in the form that `run` takes.

    Parameters
    ----------
    name : {"variance", "data1", "data2", "letter", "magic", "avila"}
        The experiment.
    label : {"balanced", "zero", "drawn"}, default="balanced"
        How Data 1 gets its classes, as in `~vrsel.simulators.data1`.

    Returns
    -------
    callable or tuple
        A simulator, or the arrays ``(X, y)`` with the classes numbered from 0. Letter has two
        classes here: A to M (0) and N to Z (1).

    Examples
    --------
    >>> X, y = source("data2")(100, rng=0)
    >>> X.shape
    (100, 3)
    """
    _get_experiment(name)
    if name == "data1":
        return partial(simulators.data1, label=label)
    if name in ("variance", "data2"):
        return simulators.gaussians if name == "variance" else simulators.data2
    X, y = datasets.load(name)
    labels = np.asarray(y > "M" if name == "letter" else y)
    return X.to_numpy(float), np.unique(labels, return_inverse=True)[1]


def compute_experiment(name: str, pool: str, repetitions: int = 1000, **options: Any) -> Study:
    """Run an experiment with the seed of its stored study. The ``options`` are those of `run`."""
    candidates, n_samples = lineup(name, pool), EXPERIMENTS[name].n_samples
    seed = _FIRST_SEED[pool] + list(EXPERIMENTS).index(name)
    options |= {"n_samples": n_samples, "repetitions": repetitions, "random_state": seed}
    return run(source(name), candidates, **options)


def _get_experiment(name: str) -> Experiment:
    if name not in EXPERIMENTS:
        raise ValueError(f"name must be an experiment, one of {list(EXPERIMENTS)}; got {name!r}.")
    return EXPERIMENTS[name]
