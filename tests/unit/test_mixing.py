"""The committee's weights, on problems that can be solved by hand."""

import numpy as np
import pytest

from vrsel.mixing import weigh


def test_the_ridge_moves_the_weights_toward_each_other():
    gram, Xty = np.diag([4.0, 12.0]), np.array([4.0, 4.0])
    assert weigh(gram, Xty, 0) == pytest.approx([3 / 4, 1 / 4])  # 4/4 and 4/12
    assert weigh(gram, Xty, 4) == pytest.approx([2 / 3, 1 / 3])  # 4/8 and 4/16


def test_a_weight_below_a_twentieth_of_the_largest_is_dropped():
    assert weigh(np.eye(3), np.array([100.0, 6, 4]), 1) == pytest.approx([100 / 106, 6 / 106, 0])


def test_only_the_ten_largest_weights_remain():
    Xty = np.arange(21.0, 46)
    assert weigh(np.eye(25), Xty, 1) == pytest.approx(np.where(Xty > 35, Xty / 405, 0))


def test_candidates_that_are_always_wrong_get_equal_weights():
    assert weigh(np.eye(2), np.zeros(2), 1).tolist() == [0.5, 0.5]
