"""Learners that fit in about a millisecond, so that each cell can have hundreds of samples.

A learner takes training rows and the number of classes. It returns a function that gives the class
probabilities of new rows.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

type Predictor = Callable[[np.ndarray], np.ndarray]
type Learner = Callable[[np.ndarray, np.ndarray, int], Predictor]


def _apply_softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _stack_two_classes(logits: np.ndarray) -> np.ndarray:
    return np.column_stack([expit(-logits), expit(logits)])


def _compute_class_moments(
    X: np.ndarray, y: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the one-hot labels, the log of the smoothed class counts, and the class means."""
    one_hot = np.eye(n_classes)[y]
    counts = one_hot.sum(axis=0)
    return one_hot, np.log(counts + 0.5), one_hot.T @ X / counts.clip(1)[:, None]


def fit_lda(X: np.ndarray, y: np.ndarray, n_classes: int, ridge: float = 0.05) -> Predictor:
    """Fit linear discriminant analysis, with ``ridge`` added to the covariance's diagonal."""
    _, log_counts, means = _compute_class_moments(X, y, n_classes)
    residuals = X - means[y]
    covariance = residuals.T @ residuals / len(X) + ridge * np.eye(X.shape[1])
    coefficients = np.linalg.solve(covariance, means.T)
    intercepts = log_counts - (means.T * coefficients).sum(axis=0) / 2
    return lambda X_new: _apply_softmax(X_new @ coefficients + intercepts)


def fit_qda(X: np.ndarray, y: np.ndarray, n_classes: int, ridge: float = 0.02) -> Predictor:
    """Fit quadratic discriminant analysis, which is overconfident on many features."""
    _, log_counts, means = _compute_class_moments(X, y, n_classes)
    whiteners = []
    for k in range(n_classes):
        residuals = X[y == k] - means[k]
        covariance = residuals.T @ residuals / max(len(residuals), 1) + ridge * np.eye(X.shape[1])
        whiteners.append(np.linalg.inv(np.linalg.cholesky(covariance)).T)
    intercepts = log_counts + [np.log(np.diag(whitener)).sum() for whitener in whiteners]

    def predict_proba(X_new: np.ndarray) -> np.ndarray:
        distances = [
            (((X_new - means[k]) @ whiteners[k]) ** 2).sum(axis=1) for k in range(n_classes)
        ]
        return _apply_softmax(intercepts - np.transpose(distances) / 2)

    return predict_proba


def fit_naive_bayes(X: np.ndarray, y: np.ndarray, n_classes: int) -> Predictor:
    """Fit Gaussian naive Bayes, with 0.1 added to each variance."""
    one_hot, log_counts, means = _compute_class_moments(X, y, n_classes)
    variances = one_hot.T @ (X - means[y]) ** 2 / one_hot.sum(axis=0).clip(1)[:, None] + 0.1
    intercepts = log_counts - (means**2 / variances + np.log(variances)).sum(axis=1) / 2
    linear, quadratic = (means / variances).T, (0.5 / variances).T
    return lambda X_new: _apply_softmax(intercepts + X_new @ linear - X_new**2 @ quadratic)


def fit_logistic(X: np.ndarray, y: np.ndarray, n_classes: int, ridge: float = 1.0) -> Predictor:
    """Fit ridge logistic regression for two classes, by five steps of Newton's method."""
    design = np.column_stack([np.ones(len(X)), X])
    penalty = np.r_[0.01, np.full(X.shape[1], ridge)]
    coefficients = np.zeros(design.shape[1])
    for _ in range(5):
        probability = expit(design @ coefficients)
        gradient = design.T @ (probability - y) + penalty * coefficients
        hessian = (design.T * (probability * (1 - probability))) @ design + np.diag(penalty)
        coefficients -= np.linalg.solve(hessian, gradient)
    return lambda X_new: _stack_two_classes(coefficients[0] + X_new @ coefficients[1:])


def fit_radial_logistic(X: np.ndarray, y: np.ndarray, n_classes: int) -> Predictor:
    """Fit logistic regression on Gaussian kernels around 40 evenly spaced training rows."""
    centers = X[np.linspace(0, len(X) - 1, 40).astype(int)]

    def transform(rows: np.ndarray) -> np.ndarray:
        squares = (rows**2).sum(axis=1)[:, None] - 2 * rows @ centers.T + (centers**2).sum(axis=1)
        return np.exp(-squares / X.shape[1])

    predict_proba = fit_logistic(transform(X), y, n_classes, ridge=0.05)
    return lambda X_new: predict_proba(transform(X_new))


def fit_neighbors(X: np.ndarray, y: np.ndarray, n_classes: int, k: int = 1) -> Predictor:
    """Fit k nearest neighbors. All the rows that tie with the k-th nearest row vote too."""
    one_hot, half_norms = np.eye(n_classes)[y], (X**2).sum(axis=1) / 2
    last = min(k, len(X)) - 1

    def predict_block(X_new: np.ndarray) -> np.ndarray:
        distances = half_norms - X_new @ X.T
        radius = np.partition(distances, last, axis=1)[:, last] if last else distances.min(axis=1)
        votes = (distances <= radius[:, None] + 1e-9) @ one_hot
        return votes / votes.sum(axis=1, keepdims=True)

    return lambda X_new: np.vstack(
        [predict_block(X_new[start : start + 250]) for start in range(0, len(X_new), 250)]
    )


def fit_trees(
    X: np.ndarray, y: np.ndarray, n_classes: int, n_trees: int = 1, **parameters: int | str
) -> Predictor:
    """Fit scikit-learn's decision tree with ``parameters``, or the mean of ``n_trees`` of them."""
    random_state = np.random.RandomState(int(y @ np.arange(len(y))) % 2**32)
    X = X.astype(np.float32)
    with config_context(skip_parameter_validation=True):
        trees = [
            DecisionTreeClassifier(random_state=random_state, **parameters).fit(
                X, y, check_input=False
            )
            for _ in range(n_trees)
        ]

    def predict_proba(X_new: np.ndarray) -> np.ndarray:
        X_new = np.ascontiguousarray(X_new, np.float32)
        y_proba = np.zeros((len(X_new), n_classes))
        y_proba[:, trees[0].classes_] = sum(tree.tree_.predict(X_new) for tree in trees) / n_trees
        return y_proba

    return predict_proba


def fit_fixed_rule(X: np.ndarray, y: np.ndarray, n_classes: int) -> Predictor:
    """Ignore the training rows, and predict class 1 where the sum of the features is positive."""
    return lambda X_new: _stack_two_classes(X_new.sum(axis=1))


def restrict_columns(learner: Learner, columns: slice) -> Learner:
    """Return a learner that reads only ``columns``."""

    def fit(X: np.ndarray, y: np.ndarray, n_classes: int) -> Predictor:
        predict_proba = learner(X[:, columns], y, n_classes)
        return lambda X_new: predict_proba(X_new[:, columns])

    return fit


def _make_copies(learner: Learner, count: int, n_columns: int) -> dict[str, Learner]:
    """Return ``count`` copies of ``learner``, each on its own ``n_columns`` features."""
    return {
        f"copy {i}": restrict_columns(learner, slice(i * n_columns, (i + 1) * n_columns))
        for i in range(count)
    }


_LATE_TREE = partial(fit_trees, min_samples_leaf=20)  # cannot split fewer than 40 rows

POOLS: dict[str, dict[str, Learner]] = {
    "real": {
        "logistic": fit_logistic,
        "forest": partial(fit_trees, n_trees=6, splitter="random", min_samples_leaf=2),
        "logistic, ridge 30": partial(fit_logistic, ridge=30.0),
        "LDA": partial(fit_lda, ridge=0.3),
        "naive Bayes": fit_naive_bayes,
        "radial logistic": fit_radial_logistic,
        "3-NN": partial(fit_neighbors, k=3),
        "15-NN": partial(fit_neighbors, k=15),
        "tree": partial(fit_trees, max_depth=4),
    },
    "mixed": {
        "LDA": fit_lda,
        "9-NN": partial(fit_neighbors, k=9),
        "naive Bayes": fit_naive_bayes,
        "1-NN": fit_neighbors,
        "tree": partial(fit_trees, max_depth=3),
    },
    "Gaussian": {"LDA": fit_lda, "naive Bayes": fit_naive_bayes, "QDA": fit_qda},
    "fixed rule": {"fixed rule": fit_fixed_rule},
    "full tree": {"full tree": fit_trees},
    "QDA": {"QDA": fit_qda},
    "late tree": {"late tree": _LATE_TREE},
    "late tree and LDA": {"late tree": _LATE_TREE, "LDA": fit_lda},
    "2 equal 1-NN": _make_copies(fit_neighbors, 2, 3),
    "2 equal LDA": _make_copies(fit_lda, 2, 3),
    "5 equal rules": _make_copies(fit_fixed_rule, 5, 1),
    "100 equal rules": _make_copies(fit_fixed_rule, 100, 1),
}
