"""What `compare` keeps of its arguments."""

import pickle

import pytest
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB

from vrsel import compare, simulators

X, Y = simulators.gaussians(80, 0)


@pytest.mark.parametrize("race", [False, True])
def test_a_result_from_a_generator_of_splits_can_be_pickled(race):
    candidates = {"a": GaussianNB(), "b": GaussianNB(var_smoothing=1)}
    result = compare(
        candidates, X, Y, cv=KFold(3, shuffle=True, random_state=0).split(X), race=race
    )
    assert pickle.loads(pickle.dumps(result)).summary() == result.summary()
    model = result.refit(of="committee")
    assert (pickle.loads(pickle.dumps(model)).predict_proba(X) == model.predict_proba(X)).all()
