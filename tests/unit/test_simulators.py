"""The simulated data follow their stated distributions."""

import numpy as np
import pytest
from scipy import integrate, special, stats

from vrsel import simulators


def test_each_label_of_data1_has_its_share_of_class_1():
    logit = stats.norm(5, np.sqrt(12))
    drawn = integrate.quad(lambda t: special.expit(t) * logit.pdf(t), -30, 40)[0]
    for label, share in {"balanced": 0.5, "zero": logit.sf(0), "drawn": drawn}.items():
        assert simulators.data1(200_000, 0, label)[1].mean() == pytest.approx(share, abs=0.003)
    with pytest.raises(ValueError, match="label must be"):
        simulators.data1(10, 0, "median")


@pytest.mark.parametrize(
    ("simulate", "label", "share", "means", "variance"),
    [
        (simulators.gaussians, 0, 0.5, [0] * 5, 1),
        (simulators.gaussians, 1, 0.5, [1] * 5, 2),
        (simulators.data2, 0, 0.6, [0.4, 0.3, 0], 1),
        (simulators.data2, 1, 0.4, [0] * 3, 1),
    ],
)
def test_each_class_has_its_share_means_and_variance(simulate, label, share, means, variance):
    features, labels = simulate(100_000, 0)
    rows = features[labels == label]
    assert len(rows) / len(features) == pytest.approx(share, abs=0.005)
    np.testing.assert_allclose(rows.mean(axis=0), means, atol=0.03)
    np.testing.assert_allclose(rows.var(axis=0), variance, rtol=0.03)
