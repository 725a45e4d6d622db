"""A fit that passes its timeout is stopped, also inside compiled code."""

import os

import pandas as pd
import pytest
from sklearn.exceptions import FitFailedWarning
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from vrsel import compare, simulators

X, Y = simulators.gaussians(80, 0)


def test_an_endless_fit_is_killed_once_and_the_others_are_unchanged(tmp_path):
    log = str(tmp_path / "process ids")

    class Endless(GaussianNB):
        def fit(self, X, y):
            with open(log, "a") as file:
                print(os.getpid(), file=file)
            sum(range(10**15))  # compiled code, which never releases the interpreter's lock

    others = {"bayes": GaussianNB(), "tree": DecisionTreeClassifier()}
    options = {"timeout": 3, "checkpoint": tmp_path / "run", "random_state": 0}
    for _ in range(2):  # the second call reads the timeout from the checkpoint
        with pytest.warns(FitFailedWarning, match="'endless'.*longer than timeout=3 s"):
            result = compare({"endless": Endless(), **others}, X, Y, **options)
    (process_id,) = (tmp_path / "process ids").read_text().split()
    with pytest.raises(OSError):
        os.kill(int(process_id), 0)
    assert any("'endless'" in note and "timeout=3" in note for note in result.notes)
    expected = compare(others, X, Y, random_state=0).errors.table
    pd.testing.assert_frame_equal(result.errors.table.dropna(), expected)


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), "60"])
def test_an_invalid_timeout_is_refused(timeout):
    with pytest.raises(ValueError, match=f"timeout must be a positive number.*{timeout}"):
        compare({"a": GaussianNB()}, X, Y, timeout=timeout)
