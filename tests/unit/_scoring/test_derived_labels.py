"""Labels that are derived from a model's scores equal those of its ``predict``."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from vrsel._scoring.responses import ModelResponses

MODELS = [
    KNeighborsClassifier(4),
    KNeighborsClassifier(4, weights="distance"),
    SVC(),
    SVC(break_ties=True),
    RandomForestClassifier(4, random_state=0),
    ExtraTreesClassifier(4, random_state=0),
    HistGradientBoostingClassifier(max_iter=3),
]


def read_labels_after_scores(model, X, classes):
    responses = ModelResponses(model, X, classes)
    assert responses[responses.available_methods[0]].shape == (len(X), len(classes))
    return classes[responses["predict"]]


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("class_count", [2, 5])
@pytest.mark.parametrize("feature_value_count", [1, 3, 100])
def test_labels_equal_predict_with_ties_and_an_absent_class(
    model, class_count, feature_value_count
):
    X = pd.DataFrame(np.random.default_rng(0).integers(feature_value_count, size=(300, 3)))
    classes = np.array(list("abcdef"))
    model = clone(model).fit(X[:60], classes[1 + np.arange(60) % class_count])
    assert read_labels_after_scores(model, X, classes).tolist() == model.predict(X).tolist()


def test_predict_is_not_called_when_no_scores_tie():
    X, y = np.arange(20.0)[:, None], np.arange(20) // 10
    model = KNeighborsClassifier(3).fit(X, y)
    with patch.object(KNeighborsClassifier, "predict", side_effect=AssertionError):
        assert read_labels_after_scores(model, X, np.arange(2)).tolist() == y.tolist()
