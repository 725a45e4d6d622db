"""The jobs that are measured, by table. Each returns its values by round and method."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import make_scorer

from book._tools.experiments.speed import inputs
from book._tools.experiments.speed.committee import TEST_SIZE, measure_committee
from book._tools.experiments.speed.comparison import (
    compute_spherical_score,
    make_comparison_methods,
    measure_statistics,
)
from book._tools.experiments.speed.inputs import (
    ENCODED,
    EVERYDAY,
    LINEAR,
    QUICK,
    Pool,
    make_arrays,
    make_bayes_pool,
    make_frame,
    make_mixed_frame,
)
from book._tools.experiments.speed.memory import measure_memory
from book._tools.experiments.speed.selection import make_selection_methods
from book._tools.experiments.speed.study import make_study_methods
from book._tools.experiments.speed.timing import time_methods
from vrsel import studies
from vrsel._utils.types import Data

SELECTOR = "The selector without a race"
COMPARISON = "A comparison without a race"
STATISTICS = "A comparison, after its fits"
COMMITTEE = "The committee"
MEMORY = "The selector's peak memory"

_CUSTOM_SCORER = make_scorer(compute_spherical_score, response_method="predict_proba")


def _time_selection(pool: Pool, data: tuple[Data, Data]) -> pd.DataFrame:
    return time_methods(make_selection_methods(pool, *data), must_agree=True)


def _time_comparison(pool: Pool, data: tuple[Data, Data]) -> pd.DataFrame:
    return time_methods(make_comparison_methods(pool, *data))


def _time_committee(pool: Pool, make_data: Callable[[int], tuple], n: int) -> pd.DataFrame:
    return measure_committee(pool, *make_data(n + TEST_SIZE))


def _time_sweep() -> pd.DataFrame:
    study, lams = studies.paper("variance"), np.linspace(0, 10, 1000)
    return time_methods({"vrsel": lambda: study.sweep(lams)})


TABLES: dict[str, dict[str, Callable[[], pd.DataFrame]]] = {
    SELECTOR: {
        "6 quick classifiers, 200 rows": lambda: _time_selection(QUICK, make_arrays(200)),
        "6 quick classifiers, 200 rows, frame": lambda: _time_selection(QUICK, make_frame(200)),
        "12 pipelines, 200 rows, frame": lambda: _time_selection(ENCODED, make_mixed_frame(200)),
        "4 linear classifiers, 100,000 rows": lambda: _time_selection(LINEAR, make_arrays(100_000)),
        "4 linear classifiers, 30,000 rows, frame": lambda: _time_selection(
            LINEAR, make_frame(30_000)
        ),
        "5 with forest and boosting, cancer": lambda: _time_selection(
            EVERYDAY, load_breast_cancer(return_X_y=True)
        ),
    },
    COMPARISON: {
        "6 quick classifiers, 200 rows": lambda: _time_comparison(QUICK, make_arrays(200)),
        "12 pipelines, 200 rows, frame": lambda: _time_comparison(ENCODED, make_mixed_frame(200)),
        "4 linear classifiers, 30,000 rows": lambda: _time_comparison(LINEAR, make_arrays(30_000)),
        "4 linear classifiers, 30,000 rows, frame": lambda: _time_comparison(
            LINEAR, make_frame(30_000)
        ),
    },
    STATISTICS: {
        "2,000 naive Bayes, 200 rows": lambda: measure_statistics(
            make_bayes_pool(2000), *make_arrays(200, 5)
        ),
        "4 linear classifiers, 100 rows, 20,000 features": lambda: measure_statistics(
            LINEAR, *make_arrays(100, 20_000)
        ),
        "4 linear classifiers, 1,000,000 rows": lambda: measure_statistics(
            LINEAR, *make_arrays(1_000_000, 5)
        ),
        "5 naive Bayes, 100,000 rows, AUC": lambda: measure_statistics(
            make_bayes_pool(5), *make_arrays(100_000), "roc_auc"
        ),
        "5 naive Bayes, 100,000 rows, custom scorer": lambda: measure_statistics(
            make_bayes_pool(5), *make_arrays(100_000), _CUSTOM_SCORER
        ),
    },
    COMMITTEE: {
        "6 quick classifiers, 200 rows": lambda: _time_committee(QUICK, make_arrays, 200),
        "12 pipelines, 200 rows, frame": lambda: _time_committee(ENCODED, make_mixed_frame, 200),
        "5 with forest and boosting, 2,000 rows": lambda: _time_committee(
            EVERYDAY, make_arrays, 2000
        ),
        "5 with forest and boosting, diamonds, 2,000 rows": lambda: _time_committee(
            EVERYDAY, inputs.load_diamonds, 2000
        ),
        "4 with forest, Letter, 2,000 rows": lambda: _time_committee(
            inputs.WITHOUT_BOOSTING, inputs.load_letter, 2000
        ),
        "5-NN and naive Bayes, 10,000 rows": lambda: _time_committee(
            inputs.NEAREST, make_arrays, 10_000
        ),
        "4 linear classifiers, 30,000 rows": lambda: _time_committee(LINEAR, make_arrays, 30_000),
        "4 linear classifiers, 30,000 rows, frame": lambda: _time_committee(
            LINEAR, make_frame, 30_000
        ),
    },
    "A study": {
        "Data 2, 3 repetitions": lambda: time_methods(
            make_study_methods("data2", 3), must_agree=True
        ),
    },
    "A sweep": {"1,000 values of λ, 1,000 repetitions": _time_sweep},
    MEMORY: {
        "4 linear classifiers, 100,000 rows": lambda: measure_memory(LINEAR, make_arrays, 100_000),
        "4 pipelines, 100,000 rows, frame": lambda: measure_memory(
            inputs.make_encoded_pool(LINEAR.candidates.values()), make_mixed_frame, 100_000
        ),
    },
}
