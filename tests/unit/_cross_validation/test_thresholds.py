"""scikit-learn's `FixedThresholdClassifier` as a candidate."""

import pickle

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import FixedThresholdClassifier, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from vrsel import compare

X, Y = make_classification(200, 4, weights=[0.8], class_sep=0.5, random_state=0)
LABELS = np.array(["survived", "died"])[Y]
CV = list(StratifiedKFold(3).split(X, Y))


def add_threshold(model, **options):
    return FixedThresholdClassifier(model, threshold=0.2, **options)


@pytest.mark.parametrize("weights", [None, 1 + 3 * (X[:, 0] > 0)])
def test_the_threshold_and_the_weights_reach_every_fit(weights):
    model = LogisticRegression()
    candidates = {
        "alone": add_threshold(model, pos_label="died"),
        "inside": make_pipeline(FunctionTransformer(), add_threshold(model, pos_label="died")),
        "outside": add_threshold(make_pipeline(FunctionTransformer(), model), pos_label="died"),
    }
    options = {"scoring": "sensitivity", "pos_label": "died", "sample_weight": weights}
    result = compare(candidates, X, LABELS, cv=CV, **options)

    weights = np.ones(200) if weights is None else weights
    recalls = []
    for train, test in CV:
        y_proba = model.fit(X[train], Y[train], weights[train]).predict_proba(X[test])[:, 1]
        recalls.append(recall_score(Y[test], y_proba >= 0.2, sample_weight=weights[test]))
    assert result.table["sensitivity"].iloc[:3].tolist() == pytest.approx([np.mean(recalls)] * 3)
    expected = model.fit(X, Y, weights).predict_proba(X)[:, 1] >= 0.2
    refitted = pickle.loads(pickle.dumps(result.refit()))
    np.testing.assert_array_equal(refitted.predict(X) == "died", expected)
    assert type(candidates["alone"]) is FixedThresholdClassifier


def test_a_threshold_for_the_other_class_is_refused():
    with pytest.raises(
        ValueError, match=r"threshold=0\.2 to class 'survived', but pos_label='died'"
    ):
        compare({"a": add_threshold(LogisticRegression())}, X, LABELS, pos_label="died")
