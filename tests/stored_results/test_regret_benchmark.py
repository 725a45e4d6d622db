"""The regret benchmark: its rules give what the real estimators give, and its sums are right."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import StackingClassifier, VotingClassifier

from book._tools.experiments.regret import plan, predictions, rules
from tests.helpers.definitions import update_descriptions
from vrsel import CommitteeClassifier, VarianceRegularizedSelector, studies
from vrsel._cross_validation.templates import Template

STALE = "The code has changed without its results: run `make regret`."


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("pool", ["unlike", "grid"])
def test_rules_on_cached_predictions_match_the_real_estimators(pool, n_classes):
    n, seed = 120, 5
    X, y = make_classification(1120, 8, n_informative=5, n_classes=n_classes, random_state=0)
    candidates = {
        name: Template(c).clone_with_seed(seed) for name, c in plan.make_pools()[pool].items()
    }
    designs = predictions.make_designs(y[:n], np.random.default_rng(0))
    draw = predictions.fit_designs(candidates, X, y, n, designs, seed)
    draw["nested rows"] = None  # marks a draw that gets the committee
    (pool_predictions,) = rules.split_pools(draw, {pool: candidates})
    halves, members = designs["blocked"][:6], list(candidates.items())
    extended = halves + designs["leave-one-block-out"]
    estimators = {
        "committee": CommitteeClassifier(candidates, cv=halves),
        "stacking": StackingClassifier(members, cv=designs["5-fold"]),
        "equal vote": VotingClassifier(members),
        "blocked 3×2, std, λ = 1": VarianceRegularizedSelector(
            candidates, cv=halves, lam=1, penalty="std"
        ),
        "extended 3×2, variance, λ = 1": VarianceRegularizedSelector(candidates, cv=extended),
    }
    for name, model in estimators.items():
        with warnings.catch_warnings(action="ignore"):  # stacking's last step may not converge
            error = 1 - model.fit(X[:n], y[:n]).score(X[n:], y[n:])
        assert rules.RULES[name].compute_error(pool_predictions) == pytest.approx(
            error, abs=0.0011
        ), name  # one row


def test_the_stored_results_follow_the_plan():
    stored = studies.benchmark()
    assert update_descriptions(stored.settings) == plan.get_settings()
    assert stored.fits.to_dict() == rules.FIT_COUNTS
    for stage, names in plan.DATA_SETS.items():
        sizes = stored.rows(["5-fold", "stacking"], stage).groupby("data set").size()
        assert sizes.to_dict() == dict.fromkeys(
            names, plan.DRAW_COUNTS[200] * len(plan.make_pools())
        )


def test_a_stored_draw_is_reproduced(require_files):
    require_files(plan.KEEL_DIRECTORY, "make benchmark-data")
    stored = studies.benchmark().regrets.xs(("pima", 200, 0), level=["data set", "n", "draw"])
    for pool_predictions in rules.split_pools(
        predictions.compute_draw("pima", 200, 0), plan.make_pools()
    ):
        expected = stored.loc["development", pool_predictions.name].to_numpy()
        np.testing.assert_allclose(
            100 * rules.compute_regrets(pool_predictions), expected, atol=1e-4, err_msg=STALE
        )


def test_compare_pairs_by_sample_and_weighs_data_sets_equally():
    levels = [["development"], [200], ["p", "q"], [0, 1], ["one", "two"]]
    index = pd.MultiIndex.from_product(levels, names=["stage", "n", "data set", "draw", "pool"])
    a = np.array([0, 2, 2, 4, 4, 6, 8, 10.0])  # by sample: 1, 3 on p and 5, 9 on q
    regrets = pd.DataFrame({"a": a, "b": a + np.repeat([-1, -1, 0, 4], 2)}, index)
    benchmark = studies.Benchmark(regrets, pd.Series({"a": 5, "b": 6}), {})
    table = benchmark.compare(["a", "b"], "development")
    assert table.loc["a", "regret"] == 4.5
    assert table.loc["a", "regret error"] == pytest.approx(np.sqrt(1 + 4) / 2)
    assert table.loc["b"].drop(["regret", "regret error"]).tolist() == [6, 0.5, 1, 1, "q", 9]
    assert benchmark.compare(["a"], "development", pool="two").loc["a", "regret"] == 5.5
    with pytest.raises(ValueError, match=r"n must be in \[200\]"):
        benchmark.compare(["a"], "development", n=300)
    with pytest.raises(ValueError, match="No rule 'c'"):
        benchmark.compare(["c"], "development")
