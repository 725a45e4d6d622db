"""A study's counts and regret, against values computed by hand or by a plain loop."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB

from tests.helpers.studies import make_known_study
from vrsel import simulators, studies
from vrsel.studies import Study

STABLE, UNSTABLE, FAILED = [0.12] * 6, [0.05, 0.15] * 3, [np.nan] + [0.0] * 5
STUDY = Study(
    ["A", "B"],
    np.array([[UNSTABLE, STABLE], [STABLE, STABLE], [FAILED, UNSTABLE], [STABLE, UNSTABLE]]),
    np.array([[0.10, 0.14], [0.20, 0.10], [0.00, 0.30], [0.10, 0.16]]),
)


def test_counts_by_hand():
    assert STUDY.counts(0).to_dict() == {"A": 1.5, "B": 2.5}
    assert STUDY.counts(10).to_dict() == {"A": 1.5, "B": 2.5}
    assert STUDY.subset(["B"]).counts(10).to_dict() == {"B": 4}
    first = replace(STUDY, errors=STUDY.errors[:3], truth=STUDY.truth[:3])
    assert [first.counts(lam, "std")["A"] for lam in (0.39, 0.4, 0.41)] == [1.5, 1.0, 0.5]
    assert first.smallest_variance_counts().to_dict() == {"A": 0.5, "B": 2.5}
    assert STUDY.failures.to_dict() == {"A": 1, "B": 0}
    assert STUDY.summary()["failures"].tolist() == [1, 0]


def test_regret_by_hand():
    for lam, regrets in {0: [0, 0.05, 0, 0.06], 10: [0.04, 0.05, 0, 0]}.items():
        assert STUDY.regret(lam) == pytest.approx((np.mean(regrets), stats.sem(regrets)))
    one = replace(STUDY, errors=STUDY.errors[:1], truth=STUDY.truth[:1])
    assert one.regret(10) == pytest.approx((0.04, np.nan), nan_ok=True)


def test_repetitions_in_which_all_failed_are_counted_and_have_no_regret():
    truth = STUDY.truth.copy()
    truth[2, 1] = np.nan
    study = replace(STUDY, truth=truth)
    assert study.counts().to_dict() == {"A": 1.5, "B": 1.5, "(all failed)": 1}
    assert study.regret().mean == pytest.approx(0.11 / 3)
    assert study.sweep([0, 10]).counts.sum(axis=1).tolist() == [4, 4]
    assert study.smallest_variance_counts().sum() == 4


@pytest.mark.parametrize(
    ("penalty", "g"), [("variance", lambda v: v), ("std", np.sqrt), ("exp", np.exp), (abs, abs)]
)
def test_a_sweep_equals_a_plain_loop(penalty, g):
    rng = np.random.default_rng(0)
    study = Study(list("abc"), rng.integers(3, size=(60, 3, 6)) / 10, rng.random((60, 3)))

    def compute_by_loop(lam):
        shares = []
        for errors in study.errors:
            values = np.array([e.mean() + lam * g(e.var()) for e in errors])
            is_smallest = np.abs(values - values.min()) < 1e-11
            shares.append(is_smallest / is_smallest.sum())
        return np.array(shares), (shares * study.truth).sum(axis=1) - study.truth.min(axis=1)

    sweep, (plain, plain_regret) = study.sweep([7, 0.5, 0], penalty), compute_by_loop(0)
    assert (plain % 1).any()
    for lam in (7, 0.5, 0):
        shares, regret = compute_by_loop(lam)
        change = regret - plain_regret
        for actual, expected in [
            (study.counts(lam, penalty), shares.sum(axis=0)),
            (sweep.counts.loc[lam], shares.sum(axis=0)),
            (sweep.counts_error.loc[lam], 60 * stats.sem(shares)),
            (sweep.count_change.loc[lam], (shares - plain).sum(axis=0)),
            (sweep.count_change_error.loc[lam], 60 * stats.sem(shares - plain)),
            (study.regret(lam, penalty), [regret.mean(), stats.sem(regret)]),
            (sweep.regret.loc[lam, ["mean", "error"]], [regret.mean(), stats.sem(regret)]),
            (sweep.regret.loc[lam, ["change", "change_error"]], [change.mean(), stats.sem(change)]),
        ]:
            np.testing.assert_allclose(actual, expected, atol=1e-12)


def test_invalid_arguments_are_named():
    for call, message in [
        (lambda: STUDY.counts(-1), "lam must be"),
        (lambda: STUDY.sweep([0, np.nan]), "lam must be"),
        (lambda: STUDY.regret(1, "sd"), "penalty must be"),
        (lambda: STUDY.subset(["C"]), r"names must be among \['A', 'B'\]"),
        (lambda: STUDY.subset({"A": "x", "B": "x"}), "a different name"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_regret_is_displayed_in_points_and_returned_as_a_fraction():
    study = make_known_study()
    assert study.regret(10).mean == pytest.approx(0.01)
    assert repr(study.regret(10)) == "Regret: 1.00 ± 0.00 points"
    text = repr(study.sweep([10]))
    assert "regret (points)" in text and "1.0" in text and "0.01" not in text


def run_on_rows(row_count, n_samples, **options):
    candidates = {"naive Bayes": GaussianNB(), "dummy": DummyClassifier()}
    source = simulators.gaussians(row_count, 0) if row_count else simulators.gaussians
    return studies.run(source, candidates, n_samples=n_samples, repetitions=2, **options)


@pytest.mark.parametrize(
    ("row_count", "n_samples", "options"),
    [
        (400, 390, {}),
        (599, 100, {}),
        (2000, 100, {"test_size": 499}),
        (None, 100, {"test_size": 10}),
        (2000, 400, {"groups": np.arange(2000) // 100}),
        # 1,000 groups of one row, but half of the rows are in five large groups.
        (2000, 1000, {"groups": np.r_[np.arange(1000) // 200, 5 + np.arange(1000)]}),
    ],
    ids=["10 rows", "499 rows", "test_size", "simulator", "16 groups", "unequal groups"],
)
def test_a_small_test_set_gives_counts_but_no_true_errors(row_count, n_samples, options, tmp_path):
    run_on_rows(row_count, n_samples, **options).save(tmp_path / "study.npz")
    study = studies.load(tmp_path / "study.npz").subset(["naive Bayes", "dummy"])
    assert study.counts().tolist() == [2, 0]
    with pytest.warns(UserWarning, match="require 500 test rows.*'test_rows'"):
        assert np.isnan(study.regret()).all()
    with pytest.warns(UserWarning, match="require 500 test rows"):
        assert study.true_errors.isna().all(axis=None)
    assert study.sweep([0, 1]).regret.isna().all(axis=None)
    assert study.summary()["true error"].isna().all() and "too few test rows" in repr(study)
    assert studies.report(study, [0]).loc["regret (points)"].tolist() == ["too few test rows"]


@pytest.mark.parametrize(
    ("row_count", "options"),
    [(600, {}), (None, {"test_size": 500}), (600, {"groups": np.arange(600) // 5})],
    ids=["500 rows", "simulator", "100 groups"],
)
def test_the_smallest_sufficient_test_set_gives_true_errors(row_count, options):
    study = run_on_rows(row_count, 100, **options)
    assert study.regret().mean == 0  # naive Bayes is always picked, and always the best
    assert study.true_errors.notna().all(axis=None)
