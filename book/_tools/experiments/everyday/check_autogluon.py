"""Compare our greedy selection and threshold with AutoGluon's: `make check-autogluon`."""

import sys

import numpy as np
from scipy.special import softmax

from book._tools.experiments.everyday import greedy
from book._tools.experiments.everyday.metrics import (
    FALSE_NEGATIVE_COST,
    PROBABILITY_METRICS,
    list_metrics,
)

AUTOGLUON_METRIC_NAMES = {  # AutoGluon's names, for two classes and for several
    "accuracy": ("accuracy", "accuracy"),
    "balanced accuracy": ("balanced_accuracy", "balanced_accuracy"),
    "AUC": ("roc_auc", "roc_auc_ovr_macro"),
    "log loss": ("log_loss", "log_loss"),
    "F1": ("f1", "f1_macro"),
}


def compute_cost(y: np.ndarray, labels: np.ndarray) -> float:
    return float(FALSE_NEGATIVE_COST * np.sum(labels < y) + np.sum(labels > y)) / len(y)


def list_differences(probabilities: np.ndarray, y: np.ndarray, metric: str) -> list[str]:
    """List what differs from AutoGluon, on held-out probabilities by candidate, row and class."""
    from autogluon.core.calibrate import calibrate_decision_threshold
    from autogluon.core.metrics import get_metric, make_scorer
    from autogluon.core.models.greedy_ensemble.ensemble_selection import EnsembleSelection

    is_multiclass = probabilities.shape[-1] > 2
    problem_type = "multiclass" if is_multiclass else "binary"
    if metric == "cost":
        scorer = make_scorer("cost", compute_cost, optimum=0, greater_is_better=False)
    else:
        scorer = get_metric(AUTOGLUON_METRIC_NAMES[metric][is_multiclass], problem_type)
    columns = list(probabilities if is_multiclass else probabilities[..., 1])
    selection = EnsembleSelection(greedy.ROUNDS, problem_type, scorer).fit(columns, y)
    pairs: dict[str, tuple] = {
        "weights": (greedy.select_weights(probabilities, y, metric), selection.weights_)
    }
    if not is_multiclass and metric not in PROBABILITY_METRICS:
        mean = selection.predict_proba(columns)
        threshold = calibrate_decision_threshold(y, mean, scorer, verbose=False)
        pairs["threshold"] = greedy.tune_threshold(mean, y, metric), threshold
    return [
        f"{quantity}: {a}, not {b}" for quantity, (a, b) in pairs.items() if not np.allclose(a, b)
    ]


def simulate_problem(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Simulate nine candidates on 200 rows. Two give shares of five votes, which makes ties."""
    rng = np.random.default_rng(seed)
    shares = [(0.5, 0.5), (0.9, 0.1), (0.5, 0.3, 0.2)][seed % 3]
    y = rng.choice(len(shares), 200, p=shares)
    signal = 2 * np.eye(len(shares))[y] + np.log(shares) + rng.normal(size=(200, len(shares)))
    probabilities = softmax(signal + rng.normal(size=(9, *signal.shape)), axis=-1)
    probabilities[:2] = rng.multinomial(5, probabilities[:2]) / 5
    return probabilities, y


def main() -> None:
    cases = [
        (seed, m) for seed in range(9) for m in list_metrics(simulate_problem(seed)[0].shape[-1])
    ]
    differences = [
        f"problem {seed}, {metric}, {difference}"
        for seed, metric in cases
        for difference in list_differences(*simulate_problem(seed), metric)
    ]
    print(
        *differences,
        f"{len(differences)} differences from AutoGluon in {len(cases)} cases",
        sep="\n",
    )
    sys.exit(bool(differences))


if __name__ == "__main__":
    main()
