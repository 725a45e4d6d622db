"""The classifiers of the paper's experiments, which it names but gives no hyperparameters for."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

LINEUPS = ("paper", "modern")


class RoundedRegression(ClassifierMixin, BaseEstimator):
    """Least squares on the classes' indices in sorted order, rounded to the nearest class."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Regress the class codes on X."""
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.regression_ = LinearRegression().fit(X, codes)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the class whose code is nearest to the fitted value."""
        codes = self.regression_.predict(X).round().clip(0, len(self.classes_) - 1)
        return self.classes_[codes.astype(int)]


def make_classifiers(lineup: str) -> dict[str, BaseEstimator]:
    """Return all six classifiers of a pool.

    ``"paper"`` is the reading of the paper that came nearest to its counts. ``"modern"`` scales the
    inputs, and has an RBF kernel, a larger network and one-hot least squares.
    """
    if lineup not in LINEUPS:
        raise ValueError(f"lineup must be 'paper' or 'modern'; got {lineup!r}.")
    network = MLPClassifier((3,), activation="logistic", solver="lbfgs", max_iter=100)
    classifiers = {
        "tree": DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7),
        "network": network,
        "naive Bayes": GaussianNB(),
        "SVM": make_pipeline(StandardScaler(), SVC(kernel="sigmoid", gamma="auto")),
        "least squares": RoundedRegression(),
        "5-NN": KNeighborsClassifier(5),
    }
    if lineup == "modern":
        classifiers |= {
            "network": make_pipeline(StandardScaler(), network.set_params(hidden_layer_sizes=(5,))),
            "SVM": make_pipeline(StandardScaler(), SVC()),
            "least squares": make_pipeline(StandardScaler(), RidgeClassifier(alpha=1e-6)),
            "5-NN": make_pipeline(StandardScaler(), KNeighborsClassifier(5)),
        }
    return classifiers
