"""The calibration of one member: no result depends on the scale or offset of its scores."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.svm import SVC, LinearSVC

from vrsel import CommitteeClassifier
from vrsel._ensemble.calibration import calibrate_member


def make_gaussians(n, seed):
    rng = np.random.default_rng(seed)
    y = (rng.random(n) < 0.3).astype(int)
    return rng.normal(y[:, None], size=(n, 5)), y


X_NEW, Y_NEW = make_gaussians(5000, 1)


def fit_sole_member(member, n=1000, **options):
    model = CommitteeClassifier({"member": member}, random_state=0, **options)
    return model.fit(*make_gaussians(n, 0))


class ScaledLogistic(ClassifierMixin, BaseEstimator):
    """A logistic regression whose log odds are multiplied by ``scale``."""

    def __init__(self, scale=1.0):
        self.scale = scale

    def fit(self, X, y):
        self.model_ = LogisticRegression().fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X):
        return self.model_.predict(X)

    def predict_proba(self, X):
        return expit(np.outer(self.scale * self.model_.decision_function(X), [-1, 1]))


@pytest.mark.parametrize(("unit", "origin"), [(1e-6, 0), (1, 0), (1e6, 0), (1, 40)])
def test_decision_scores_recover_the_true_probabilities_in_any_unit(unit, origin):
    rng = np.random.default_rng(0)
    log_odds = rng.normal(0, 2, 20_000)
    y = (rng.random(20_000) < expit(log_odds)).astype(int)
    responses = {"decision_function": np.outer(unit * log_odds + origin, [-0.5, 0.5])}
    calibration = calibrate_member([responses], y, np.ones(20_000), 2)
    assert calibration.sharpness * unit == pytest.approx(1, abs=0.04)
    assert calibration.predict_proba(responses)[:, 1] == pytest.approx(expit(log_odds), abs=0.02)


@pytest.mark.parametrize(
    "member",
    [
        *(LogisticRegression(alpha=alpha, tol=1e-12) for alpha in (1e3, 1e5, 1e8)),
        *(LinearSVC(C=C) for C in (1e-3, 1e-6)),
        *(ScaledLogistic(scale) for scale in (1e-6, 0.1, 20)),
    ],
    ids=repr,
)
def test_a_member_of_any_scale_gives_accurate_and_calibrated_probabilities(member):
    y_proba = fit_sole_member(member).predict_proba(X_NEW)
    reference = LogisticRegression().fit(*make_gaussians(1000, 0))
    assert np.mean(y_proba.argmax(axis=1) == Y_NEW) > reference.score(X_NEW, Y_NEW) - 0.005
    assert log_loss(Y_NEW, y_proba) < log_loss(Y_NEW, reference.predict_proba(X_NEW)) + 0.01
    slope = LogisticRegression().fit(logit(y_proba[:, 1:]), Y_NEW).coef_.item()
    assert slope == pytest.approx(1, abs=0.2)


def test_a_member_that_memorizes_its_training_rows_is_not_rescaled():
    # Its scores are near ±1 on its training rows, and much smaller on any others.
    y_proba = fit_sole_member(SVC(gamma=2), n=400).predict_proba(X_NEW)
    assert np.mean(y_proba.argmax(axis=1) == Y_NEW) > 0.8


def test_splits_that_differ_in_their_classes_are_not_centered():
    X, y = make_gaussians(240, 0)
    groups = 3 * y + np.arange(240) % 3  # each test split has one class
    model = CommitteeClassifier({"svm": LinearSVC()}, cv=LeaveOneGroupOut(), random_state=0)
    assert model.fit(X, y, groups=groups).score(X_NEW, Y_NEW) > 0.86
