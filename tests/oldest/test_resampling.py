"""Candidates from imbalanced-learn, which cannot be installed beside the newest scikit-learn."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline
from sklearn.linear_model import LogisticRegression

from tests.helpers.committee import assert_calibrated_in_a_committee
from vrsel import evaluate


def test_a_resampled_member_gives_calibrated_probabilities():
    assert_calibrated_in_a_committee(make_pipeline(SMOTE(), LogisticRegression()))


def test_a_pipeline_that_resamples_refuses_weights_by_name():
    X, y = np.random.default_rng(0).normal(size=(200, 3)), np.repeat([0, 1], [150, 50])
    candidates = {"mine": make_pipeline(RandomOverSampler(), LogisticRegression())}
    with pytest.raises(TypeError, match=r"'mine' cannot take sample_weight.*resamples"):
        evaluate(candidates, X, y, sample_weight=1 + 8 * y)
