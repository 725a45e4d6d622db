"""What the benchmark covers: the pools, the data sets and the draws.

The race's limits were chosen on the everyday benchmark's development sets, and on simulated draws
numbered from 1,000. None of those is used here.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import (
    AdaBoostClassifier,
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from book._tools.experiments.everyday import plan as everyday
from vrsel._utils.types import Data

type Models = dict[str, BaseEstimator]

SIMULATED = "simulated"


def make_16_models() -> Models:
    """Return the everyday benchmark's nine classifiers and seven more. Five are tree ensembles."""
    return {name: pipeline[-1] for name, pipeline in everyday.make_pool().items()} | {
        "naive Bayes": GaussianNB(),
        "LDA": LinearDiscriminantAnalysis(),
        "tree": DecisionTreeClassifier(random_state=0),
        "tree, depth 4": DecisionTreeClassifier(max_depth=4, random_state=0),
        "forest, leaves of 5": RandomForestClassifier(min_samples_leaf=5, random_state=0),
        "extra trees": ExtraTreesClassifier(random_state=0),
        "boosting, depth 3": HistGradientBoostingClassifier(max_depth=3, random_state=0),
    }


def make_20_models() -> Models:
    """Return those sixteen and four more."""
    return make_16_models() | {
        "RBF SVM, C=0.1": SVC(C=0.1, random_state=0),
        "50-NN": KNeighborsClassifier(50),
        "tree, depth 8": DecisionTreeClassifier(max_depth=8, random_state=0),
        "AdaBoost": AdaBoostClassifier(random_state=0),
    }


def make_svm_grid() -> Models:
    """Return 100 settings of an RBF SVM."""
    return {
        f"C={C:.2g}, gamma={gamma:.2g}": SVC(C=C, gamma=gamma, random_state=0)
        for C in np.geomspace(0.1, 100, 10)
        for gamma in np.geomspace(0.001, 1, 10)
    }


def make_steep_models() -> Models:
    """Return three classifiers that learn from few rows, and five that need more."""
    return {
        "logistic": LogisticRegression(),
        "LDA": LinearDiscriminantAnalysis(),
        "naive Bayes": GaussianNB(),
        "QDA": QuadraticDiscriminantAnalysis(reg_param=0.01),
        "tree": DecisionTreeClassifier(random_state=0),
        **{f"SVM, C={C}": SVC(C=C, random_state=0) for C in (0.3, 1, 10)},
    }


class Case(NamedTuple):
    """Draws of ``n`` rows from each of ``data_sets``, and the ``methods`` that are timed on them.

    With ``uses_arrays``, the columns are encoded beforehand, so the candidates share no step.
    """

    make_models: Callable[[], Models]
    n: int
    data_sets: Sequence[str]
    methods: Sequence[str]
    uses_arrays: bool = False
    draw_count: int = 1


class Sample(NamedTuple):
    """A draw, whose first ``n`` rows are for the search and whose other rows are for the test."""

    pool: dict[str, Pipeline]
    X: Data
    y: np.ndarray
    n: int
    seed: int


_CONFIRMATION_SETS = everyday.DATA_SETS["confirmation"]
_LARGE_SETS = [  # those with at least 2,800 rows
    *("credit_data", "wa_churn", "mlc_churn", "hpc_data", "lending_club", "stackoverflow"),
    *("taxi", "Wells", "hypothyroid"),
]
_SELECTORS = "GridSearchCV", "race"
_COMPARISONS = *_SELECTORS, "compare, race"
_ALL_METHODS = *_COMPARISONS, "compare, race, cv=4", "nested search"
CASES = {
    "steep curves": Case(make_steep_models, 200, [SIMULATED], _SELECTORS, True, draw_count=10),
    "1,000 rows": Case(make_16_models, 1000, _CONFIRMATION_SETS, _SELECTORS),
    "2,500 rows": Case(make_20_models, 2500, _LARGE_SETS, _COMPARISONS),
    "2,500 rows, arrays": Case(make_20_models, 2500, ["credit_data"], _ALL_METHODS, True),
    "100 settings": Case(make_svm_grid, 2500, ["credit_data"], _COMPARISONS, True),
}

REPLAY_ROW_COUNT = 200
REAL_REPLAYS = [(name, draw_index) for name in _CONFIRMATION_SETS for draw_index in range(8)]
SIMULATED_REPLAYS = [(SIMULATED, draw_index) for draw_index in range(120)]


def list_runs() -> list[tuple[str, str, int, str]]:
    """List ``(case, data set, draw, method)``."""
    return [
        (case_name, name, draw_index, method)
        for case_name, case in CASES.items()
        for name in case.data_sets
        for draw_index in range(case.draw_count)
        for method in case.methods
    ]


def simulate_rows(n: int, draw_index: int) -> tuple[np.ndarray, np.ndarray]:
    """Return data on which a straight boundary is best with 100 rows, and a curved one with 200."""
    rng = np.random.default_rng([everyday.SEED, draw_index])
    X = rng.standard_normal((n + everyday.TEST_SIZE, 10))
    signal = X[:, 0] + 0.6 * X[:, 1] * X[:, 2]
    return X, (signal + rng.normal(0, 0.2, len(X)) > 0).astype(int)


def draw_sample(case_name: str, name: str, draw_index: int) -> Sample:
    """Return a draw, with the case's candidates."""
    case, first_steps = CASES[case_name], []
    if name == SIMULATED:
        (X, y), seed = simulate_rows(case.n, draw_index), draw_index
    else:
        table, labels = everyday.load_data_set(name)
        rows, seed = everyday.draw_rows(name, case.n, draw_index)
        X, y = table.iloc[rows], labels[rows]
        encoder = next(iter(everyday.make_pool().values()))[0]
        if case.uses_arrays:
            X = clone(encoder).fit(X[: case.n]).transform(X)
        else:
            first_steps = [("columns", encoder)]
    pool = {key: Pipeline([*first_steps, ("model", m)]) for key, m in case.make_models().items()}
    return Sample(pool, X, y, case.n, seed)
