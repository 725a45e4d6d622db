"""`compare` where the true scores are known: the simulators, grouped rows, 100 equal rules."""

import zlib

import numpy as np
from scipy.special import ndtr
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from book._tools.experiments.everyday.metrics import compute_true_score
from book._tools.experiments.everyday.vrsel_methods import (
    INTERVAL_METRICS,
    Inferences,
    collect_inferences,
)
from book._tools.experiments.prediction_arrays import Arrays, make_cv_results
from vrsel import BlockedCV, simulators
from vrsel._cross_validation.fitting import fit_candidates
from vrsel._cross_validation.results import CVResults
from vrsel._cross_validation.task import make_task
from vrsel._scoring.responses import ALL_METHODS

SAMPLE_SIZE = 200
TEST_SIZE = 10_000
DRAW_COUNT = 120
ROWS_PER_SUBJECT = 5
RULE_COUNT = 100
CLASS_SHIFT = 0.6
POOL = {
    "LDA": LinearDiscriminantAnalysis(),
    "naive Bayes": GaussianNB(),
    "tree": DecisionTreeClassifier(max_depth=3, random_state=0),
    "9-NN": KNeighborsClassifier(9),
}


def simulate_subjects(n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return ``n`` rows. Each subject is a row of the Gaussian data, repeated with noise."""
    X, y = simulators.gaussians(n // ROWS_PER_SUBJECT, rng)
    X = X.repeat(ROWS_PER_SUBJECT, axis=0)
    return X + rng.normal(0, 0.3, X.shape), y.repeat(ROWS_PER_SUBJECT)


SOURCES = {
    "gaussians": simulators.gaussians,
    "data2": simulators.data2,
    "grouped": simulate_subjects,
}
SCENARIOS = [*SOURCES, "100 equal rules"]


def _simulate_equal_rules(rng: np.random.Generator) -> tuple[CVResults, Arrays]:
    """Each rule is the sign of its own feature, which is ±CLASS_SHIFT plus noise."""
    y = rng.integers(2, size=SAMPLE_SIZE)
    features = rng.normal(CLASS_SHIFT * (2 * y - 1), 1, (RULE_COUNT, SAMPLE_SIZE))
    tests = [test for _, test in BlockedCV(extended=True, random_state=rng).split(y, y)]
    rows = np.concatenate(tests)
    arrays = {
        "methods": np.full(RULE_COUNT, "decision_function"),
        "extended rows": rows,
        "extended sizes": np.array([len(test) for test in tests]),
        "extended labels": (features[:, rows] > 0).astype(int),
        "extended scores": features[:, rows, None] * [-1, 1],
        "extended failed": np.zeros((RULE_COUNT, len(tests)), bool),
    }
    names = {index: str(index) for index in range(RULE_COUNT)}
    accuracy = np.full(RULE_COUNT, ndtr(CLASS_SHIFT))
    auc = np.full(RULE_COUNT, ndtr(CLASS_SHIFT * np.sqrt(2)))
    true_scores = {"accuracy": accuracy, "balanced accuracy": accuracy, "AUC": auc}
    return make_cv_results(arrays, "extended", names, y, SAMPLE_SIZE), true_scores


def _simulate_pool(scenario: str, rng: np.random.Generator) -> tuple[CVResults, Arrays]:
    X, y = SOURCES[scenario](SAMPLE_SIZE, rng)
    X_new, y_new = SOURCES[scenario](TEST_SIZE, rng)
    groups = np.arange(SAMPLE_SIZE) // ROWS_PER_SUBJECT if scenario == "grouped" else None
    cv = BlockedCV(extended=True)
    task = make_task(POOL, X, y, default_cv=cv, groups=groups, random_state=rng)
    cv_results = fit_candidates(task, keep=[(method,) for method in ALL_METHODS])
    y_proba = np.array([clone(model).fit(X, y).predict_proba(X_new) for model in POOL.values()])
    y_pred = y_proba.argmax(axis=-1)
    true_scores = {
        metric: compute_true_score(metric, y_new, y_pred, y_proba) for metric in INTERVAL_METRICS
    }
    return cv_results, true_scores


def run_scenario(scenario: str, draw_index: int) -> Inferences:
    """Return one simulated sample's inferences, by metric."""
    rng = np.random.default_rng([zlib.crc32(scenario.encode()), draw_index])
    if scenario in SOURCES:
        cv_results, true_scores = _simulate_pool(scenario, rng)
    else:
        cv_results, true_scores = _simulate_equal_rules(rng)
    return {
        metric: collect_inferences(cv_results, metric, true_scores[metric])
        for metric in INTERVAL_METRICS
    }
