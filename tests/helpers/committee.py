"""Samples with known probabilities, on which a committee's calibration can be checked."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from vrsel import CommitteeClassifier


def make_logistic_sample(n, rng, intercept=0.0):
    X = rng.normal(size=(n, 3))
    p = expit(intercept + X @ [1.5, -1, 0.5])
    return X, (rng.random(n) < p).astype(int), p


def compute_expected_log_loss(model, X, p):
    return -np.mean(np.sum(np.c_[1 - p, p] * np.log(model.predict_proba(X)), axis=1))


def assert_calibrated_in_a_committee(member):
    rng = np.random.default_rng(0)
    (X, y, _), (new, _, p) = (make_logistic_sample(n, rng, -3) for n in (2000, 5000))
    model = CommitteeClassifier({"a": member}, scoring="balanced_accuracy", random_state=0)
    best = compute_expected_log_loss(LogisticRegression().fit(X, y), new, p)
    assert compute_expected_log_loss(model.fit(X, y), new, p) < best + 0.02
    assert model.predict_proba(new)[:, 1].mean() == pytest.approx(p.mean(), abs=0.03)
