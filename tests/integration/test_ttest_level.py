"""How often the blocked t test rejects, and the 5×2 test that the book compares it with."""

import re
from pathlib import Path

import numpy as np
import pytest
from mlxtend.evaluate import paired_ttest_5x2cv
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from vrsel import BlockedCV, FoldErrors, estimates, evaluate, simulators

CHAPTER = Path(__file__).parents[2] / "book" / "practice" / "testing.md"
LEVEL = 0.05


def fixed_rule(X, y, new):
    return new.sum(axis=1) > 0


def nearest_mean(X, y, new):
    return cdist(new, [X[y == 0].mean(axis=0), X[y == 1].mean(axis=0)]).argmin(axis=1)


def nearest_row(X, y, new):
    return y[cdist(new, X).argmin(axis=1)]


def simulate_differences(learner, signals, repetitions, n_repeats=3, misleading=0.0, n=100):
    """One learner on two sets of features. With equal signals, the null holds by symmetry."""
    rng = np.random.default_rng(1)
    errors = np.empty((repetitions, 2, 2 * n_repeats))
    for table in errors:
        y = rng.permutation(n) % 2
        splits = list(BlockedCV(n_repeats, random_state=rng).split(y, y))
        for row, signal in zip(table, signals, strict=True):
            looks_like = y ^ (rng.random(n) < misleading)
            X = rng.normal(signal * (2 * looks_like[:, None] - 1), 1, (n, 3))
            row[:] = [np.mean(learner(X[a], y[a], X[b]) != y[b]) for a, b in splits]
    return errors[:, 0] - errors[:, 1]


def compute_rejection_rate(d, *form):
    """Return the share of rejections, less and plus two Monte Carlo errors."""
    hits = estimates.ttest(d, *form).pvalue < LEVEL
    return hits.mean() - 2 * stats.sem(hits), hits.mean() + 2 * stats.sem(hits)


def test_for_a_stable_pair_the_default_holds_its_level_and_the_published_form_does_not():
    d = simulate_differences(fixed_rule, (0.4, 0.4), 4000)
    assert compute_rejection_rate(d)[1] < LEVEL < compute_rejection_rate(d, "published")[0]


@pytest.mark.parametrize("learner", [nearest_mean, nearest_row])
@pytest.mark.parametrize(("signal", "n_repeats"), [(0, 3), (0.4, 3), (0.4, 7)])
def test_the_default_holds_its_level_for_learners(learner, signal, n_repeats):
    assert (
        compute_rejection_rate(simulate_differences(learner, (signal, signal), 1000, n_repeats))[1]
        < LEVEL
    )


def test_the_default_is_only_a_little_over_its_level_where_its_condition_fails():
    d = simulate_differences(nearest_row, (2, 2), 3000, misleading=0.05)
    assert np.corrcoef(d.T)[:2, 2:].mean() > 0.5
    assert compute_rejection_rate(d)[1] < 0.08 and compute_rejection_rate(d, "published")[0] > 0.12


def test_the_default_finds_a_large_gap():
    assert compute_rejection_rate(simulate_differences(nearest_mean, (0.4, 1.2), 200))[0] > 0.7


@pytest.mark.parametrize(("form", "factor"), [("published", 1), ("conservative", 2)])
def test_with_normal_blocks_the_size_is_that_of_t_on_three_degrees_of_freedom(form, factor):
    blocks = np.random.default_rng(1).normal(size=(200_000, 4))
    tests = [test for _, test in BlockedCV(random_state=0).split(np.zeros(4))]
    exact = 2 * stats.t.sf(np.sqrt(factor) * stats.t.isf(LEVEL / 2, 5), 3)
    assert np.mean(compute_rejection_rate(blocks[:, tests].mean(axis=-1), form)) == pytest.approx(
        exact, abs=0.002
    )


def fixed_rules(m, shape, n=None, error=None):
    """Fold errors of equal fixed rules: normal in each block, or counts of mistakes in n rows."""
    rng = np.random.default_rng(2)
    cv, rows = BlockedCV(m, random_state=0), np.zeros(n or 64)
    block = cv.assign(rows)
    size = np.bincount(block)
    tested = np.array([np.isin(np.unique(block), block[test]) for _, test in cv.split(rows)])
    shape = (*shape, len(size))
    mistakes = rng.binomial(size, error, shape) if n else rng.normal(size=shape)
    return mistakes @ tested.T / (tested @ size)


@pytest.mark.parametrize("m", [3, 4, 5, 8, 15])
def test_a_stable_pairs_published_statistic_has_m_degrees_of_freedom(m):
    t = estimates.ttest(fixed_rules(m, [100_000]), "published").statistic
    assert stats.kstest(t, stats.t(m).cdf).pvalue > 0.01
    assert np.mean(abs(t) > stats.t.isf(0.005, m)) == pytest.approx(0.01, abs=0.001)


@pytest.mark.parametrize("m", [3, 4, 7])
@pytest.mark.parametrize(
    ("n", "error"), [(None, None), (40, 0.24), (42, 0.24), (100, 0.24), (100, 0.05), (203, 0.03)]
)
def test_the_default_holds_small_levels_for_a_stable_pair(m, n, error):
    errors = fixed_rules(m, [50_000, 2], n, error)
    p = estimates.ttest(errors[:, 0] - errors[:, 1]).pvalue
    for level in (0.2, 0.05, 0.01, 0.001, 0.0001):
        assert np.sum(p < level) <= stats.binom.isf(0.001, len(p), level)


@pytest.mark.parametrize(("n", "error"), [(100, 0.24), (102, 0.24), (100, 0.05)])
def test_bonferroni_over_all_pairs_of_twelve_equal_fixed_rules(n, error):
    errors = fixed_rules(3, [4000, 12], n, error)
    first, second = np.triu_indices(12, 1)
    p = estimates.ttest(errors[:, first] - errors[:, second]).pvalue
    assert np.mean(p.min(axis=1) < LEVEL / 66) <= LEVEL


def test_the_default_can_still_reject_at_a_small_level():
    errors = fixed_rules(3, [200, 2], 1000, [[0.1], [0.5]])
    assert np.mean(estimates.ttest(errors[:, 0] - errors[:, 1]).pvalue < LEVEL / 66) > 0.8


def test_fold_errors_give_the_test_that_is_measured_here():
    for d in simulate_differences(nearest_row, (0.4, 0.4), 5):
        errors = FoldErrors({"a": 0.5 + d, "b": [0.5] * 6}, blocked=True)
        assert errors.ttest("a", "b") == pytest.approx(estimates.ttest(d))


@pytest.mark.parametrize("seed", range(5))
def test_the_chapters_five_by_two_test_agrees_with_mlxtend(seed):
    (source,) = re.findall(r"def compute_5x2_pvalue.*?\n\n\n", CHAPTER.read_text("utf-8"), re.S)
    chapter = {"np": np, "stats": stats}
    exec(source, chapter)

    X, y = simulators.gaussians(100, rng=seed)
    pair = {"a": GaussianNB(), "b": DecisionTreeClassifier(random_state=0)}
    splits = []
    for state in np.random.RandomState(seed).randint(32767, size=5):  # as mlxtend draws them
        first, second = train_test_split(np.arange(100), test_size=0.5, random_state=state)
        splits += [(first, second), (second, first)]
    a, b = evaluate(pair, X, y, cv=splits).table.to_numpy()

    _, expected = paired_ttest_5x2cv(*pair.values(), X, y, random_seed=seed)
    assert chapter["compute_5x2_pvalue"](a - b) == pytest.approx(expected)
