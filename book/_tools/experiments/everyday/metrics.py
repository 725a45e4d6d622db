"""The benchmark's metrics, each in its own units.

Classes are 0, 1, 2 and so on; of two, class 1 is the rarer. Labels have the shape (..., row) and
probabilities (..., row, class), so one call scores many candidates or thresholds.
"""

import numpy as np
from scipy.stats import rankdata

METRICS = ("accuracy", "balanced accuracy", "AUC", "log loss", "F1", "cost")
PROBABILITY_METRICS = ("AUC", "log loss")  # the others are metrics of labels
SMALLER_IS_BETTER = ("log loss", "cost")
FALSE_NEGATIVE_COST = 5  # a false positive costs 1


def list_metrics(n_classes: int) -> list[str]:
    """List the metrics that apply. The cost is for two classes only."""
    return [metric for metric in METRICS if metric != "cost" or n_classes == 2]


def compute_score(metric: str, y: np.ndarray, output: np.ndarray, n_classes: int) -> np.ndarray:
    """Score labels or probabilities, whichever the metric takes, as scikit-learn does.

    With several classes, F1 is the macro average, and AUC is the mean of each class against the
    rest. AUC takes any scores that rank the rows. It skips a class that ``y`` lacks, and is NaN
    if ``y`` has only one. The cost is a mean over the rows.
    """
    if metric not in list_metrics(n_classes):
        raise ValueError(f"metric must be in {list_metrics(n_classes)}; got {metric!r}.")
    if metric == "accuracy":
        return np.mean(output == y, axis=-1)
    if metric == "cost":
        return np.mean((output != y) * np.where(y == 1, FALSE_NEGATIVE_COST, 1), axis=-1)
    if metric == "log loss":
        true_class_proba = output[..., np.arange(len(y)), y].astype(float)
        return -np.log(np.maximum(true_class_proba, np.finfo(float).eps)).mean(axis=-1)
    classes = np.arange(n_classes)[:, None]
    is_class = y == classes
    counts = is_class.sum(axis=-1)
    if metric == "AUC":
        if counts.max() == len(y):
            return np.full(output.shape[:-2], np.nan)
        scored_classes = [1] if n_classes == 2 else np.flatnonzero(counts)
        ranks = rankdata(np.swapaxes(output, -1, -2)[..., scored_classes, :], axis=-1)
        class_counts = counts[scored_classes]
        concordant_pairs = (ranks * is_class[scored_classes]).sum(axis=-1) - class_counts * (
            class_counts + 1
        ) / 2
        return np.mean(concordant_pairs / (class_counts * (len(y) - class_counts)), axis=-1)
    predicted = output[..., None, :] == classes
    true_positives = (predicted & is_class).sum(axis=-1)
    if metric == "balanced accuracy":
        return np.mean(true_positives[..., counts > 0] / counts[counts > 0], axis=-1)
    total = counts + predicted.sum(axis=-1)
    f1 = 2 * true_positives / np.maximum(total, 1)
    return f1[..., 1] if n_classes == 2 else f1.sum(axis=-1) / (total > 0).sum(axis=-1)


def convert_to_loss(metric: str, value: np.ndarray) -> np.ndarray:
    """Turn a score into a loss, which is 0 at best."""
    return value if metric in SMALLER_IS_BETTER else 1 - value


def compute_true_score(
    metric: str, y_new: np.ndarray, labels: np.ndarray, probabilities: np.ndarray
) -> np.ndarray:
    """Score predictions on the new rows by one metric."""
    output = probabilities if metric in PROBABILITY_METRICS else labels
    return compute_score(metric, y_new, output, probabilities.shape[-1])
