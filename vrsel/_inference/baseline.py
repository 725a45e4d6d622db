"""The best rule that ignores the features."""

import numpy as np

from vrsel._cross_validation.results import CVResults
from vrsel._scoring.metric import Metric
from vrsel._scoring.responses import DECISION_FUNCTION, PREDICT, PREDICT_PROBA, Responses


def make_baseline_responses(metric: Metric, cv_results: CVResults) -> dict[int, Responses]:
    """Return the baseline's responses on every split.

    Its probabilities are the classes' shares in the training rows. Its label is the most frequent
    class, unless another does better on the metric.
    """
    targets, class_count = cv_results.targets, len(cv_results.targets.classes)
    y_true, weight = targets.y_true, targets.sample_weight
    # A table of predictions may not show the training rows. All the rows then stand for them.
    trains = [train if len(train) else slice(None) for train, _ in cv_results.splits]
    totals = [np.bincount(y_true[train], weight[train], class_count) for train in trains]

    def predict_constant(label: int) -> dict[int, Responses]:
        responses: dict[int, Responses] = {}
        for split, (total, test) in enumerate(zip(totals, targets.test_indices, strict=True)):
            y_proba = np.broadcast_to(total / total.sum(), (len(test), class_count))
            y_pred = np.full(len(test), label)
            responses[split] = {PREDICT: y_pred, PREDICT_PROBA: y_proba, DECISION_FUNCTION: y_proba}
        return responses

    def compute_score(label: int) -> float:
        score = metric.measure(targets, predict_constant(label), with_influence=False).score
        return np.nan_to_num(round(score, 9), nan=-np.inf)

    labels = np.argsort(-np.sum(totals, axis=0), kind="stable").tolist()
    reads_labels = metric.response_methods == (PREDICT,)
    return predict_constant(max(labels, key=compute_score) if reads_labels else labels[0])
