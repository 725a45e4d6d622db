"""A small pool of candidates, and scikit-learn's scorers for the everyday benchmark's metrics."""

from sklearn.metrics import confusion_matrix, make_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from book._tools.experiments.everyday import plan


def compute_cost(y_true, y_pred):
    (_, false_positives), (false_negatives, _) = confusion_matrix(y_true, y_pred, labels=[0, 1])
    return (5 * false_negatives + false_positives) / len(y_true)


SCORING = {
    "accuracy": "accuracy",
    "balanced accuracy": "balanced_accuracy",
    "AUC": "roc_auc",
    "F1": "f1",
    "cost": make_scorer(compute_cost, greater_is_better=False),
}


def make_small_pool():
    """Return three of the benchmark's candidates, with a faster preprocessing step."""
    pool = plan.make_pool()
    names = "logistic, C=1", "RBF SVM, C=10", "5-NN"
    return {name: make_pipeline(StandardScaler(), pool[name][-1]) for name in names}
