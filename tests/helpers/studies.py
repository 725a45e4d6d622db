"""Small studies for the tests of studies, plots and sliders."""

from pathlib import Path

import numpy as np
from sklearn.tree import ExtraTreeClassifier

from vrsel import FoldErrors, simulators, studies

FIXTURES = Path(__file__).parents[1] / "fixtures"
X, Y = simulators.gaussians(300, 0)

# A wins up to λ = 8 (variance) or 0.4 (std), and B after that.
TWO_CANDIDATES = FoldErrors({"A": [0.05, 0.15] * 3, "B": [0.12] * 6})
MARKUP_NAMES = ["<b>a</b> $x$", "_x", r"$\nonsense{$"]


def run_small_study(source=(X, Y), candidates=None, **options):
    options = {"n_samples": 24, "test_size": 50, "repetitions": 3} | options
    return studies.run(source, candidates or {"tree": ExtraTreeClassifier()}, **options)


def assert_studies_equal(actual, expected):
    np.testing.assert_equal(vars(actual), vars(expected))


def make_random_study(names, repetitions=20):
    rng = np.random.default_rng(0)
    truth = rng.uniform(0.2, 0.25, (repetitions, len(names)))
    return studies.Study(names, truth[..., None] + rng.normal(0, 0.04, (*truth.shape, 6)), truth)


def make_known_study(**settings):
    """Repeat TWO_CANDIDATES four times. Picking B costs 1 point of regret."""
    errors = np.tile(TWO_CANDIDATES.table, (4, 1, 1))
    return studies.Study(["A", "B"], errors, np.tile([0.10, 0.11], (4, 1)), settings)


def make_tied_study():
    """Return 10 repetitions in which three candidates tie, so that each count is 3⅓."""
    return studies.Study(["A", "B", "C"], np.full((10, 3, 6), 0.1), np.full((10, 3), 0.1))
