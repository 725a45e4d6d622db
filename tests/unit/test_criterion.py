"""Equation (6) on a table of fold errors: winners, ties, ranks and the path in λ."""

from fractions import Fraction
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from vrsel import FoldErrors

A_AND_B = {"A": [0.05, 0.15] * 3, "B": [0.12] * 6}
PENALTIES = {"variance": lambda v: v, "std": np.sqrt, "exp": np.exp}


def random_counts(seed, count):
    """Yield mistakes out of 20 rows: so coarse that ties of every kind are common."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        yield rng, rng.integers(rng.integers(2, 9), size=(rng.integers(1, 12), 6))


@pytest.mark.parametrize(
    ("penalty", "slope_a", "slope_b"),
    [
        ("variance", 0.0025, 0),
        ("std", 0.05, 0),
        ("exp", np.exp(0.0025), 1),
        (lambda v: 0.01 if v > 0.001 else 0.0, 0.01, 0),
    ],
)
def test_the_steadier_candidate_wins_past_the_crossing(penalty, slope_a, slope_b):
    errors, crossing = FoldErrors(A_AND_B), 0.02 / (slope_a - slope_b)
    expected = [0.10 + 3 * slope_a, 0.12 + 3 * slope_b]
    np.testing.assert_allclose(errors.criterion(3, penalty), expected)
    assert [errors.select(k * crossing, penalty) for k in (0, 0.999, 1, 1.001)] == list("AABB")
    assert errors.ranking(crossing, penalty)["rank"].tolist() == [1, 1]
    path = errors.path(penalty)
    assert path["candidate"].tolist() == ["A", "B"]
    np.testing.assert_allclose(path[["lam_from", "lam_to"]], [[0, crossing], [crossing, np.inf]])


def test_means_that_differ_only_by_rounding_tie():
    table = {"A": [0.3, 0.2, 0.1, 0.2, 0.3, 0.1], "B": [0.3, 0.2, 0.1, 0.3, 0.2, 0.1]}
    assert FoldErrors(table).mean.nunique() == 2
    for order in ("AB", "BA"):
        errors = FoldErrors({name: table[name] for name in order})
        for penalty in PENALTIES:
            for lam in (0, 5, 1e6):
                assert errors.ranking(lam, penalty)["rank"].tolist() == [1, 1]
                assert errors.select(lam, penalty) == order[0]
            assert errors.path(penalty)["candidate"].tolist() == [order[0]]


def test_winners_and_ranks_agree_with_exact_arithmetic():
    for rng, counts in random_counts(0, 120):
        lam, exact = int(rng.choice([0, 1, 10, 60])), []
        for position, row in enumerate(counts.tolist()):
            mean = Fraction(sum(row), 120)
            variance = sum((Fraction(k, 20) - mean) ** 2 for k in row) / 6
            exact.append((mean + lam * variance, variance, position))
        exact.sort()
        errors = FoldErrors(counts / 20)
        ranking = errors.ranking(lam)
        assert errors.select(lam) == exact[0][2]
        assert ranking.index.tolist() == [position for *_, position in exact]
        assert ranking["rank"].tolist() == [1 + sum(b[0] < a[0] for b in exact) for a in exact]
        np.testing.assert_allclose(ranking["penalty"], lam * ranking["std"] ** 2, atol=1e-15)


@pytest.mark.parametrize("penalty", PENALTIES)
def test_path_agrees_with_brute_force(penalty):
    longest = 0
    for rng, counts in random_counts(1, 150):
        table = counts / 20
        table[1:][rng.random(len(table) - 1) < 0.1] = np.nan
        path = FoldErrors(table).path(penalty)
        winners, starts, ends = (path[column].to_numpy() for column in path)
        assert starts[0] == 0 and ends[-1] == np.inf and (starts[1:] == ends[:-1]).all()
        assert (ends > starts).all() and len(set(winners)) == len(winners)
        lams = np.concatenate([starts, starts[1:] * 0.999, np.geomspace(1e-3, 1e4, 100)])
        lines = table.mean(axis=1) + lams[:, None] * PENALTIES[penalty](table.var(axis=1))
        claimed = lines[range(len(lams)), winners[np.searchsorted(starts, lams, "right") - 1]]
        np.testing.assert_allclose(claimed, np.nanmin(lines, axis=1), rtol=0, atol=1e-10)
        longest = max(longest, len(path))
    assert longest >= 3


def test_path_skips_a_candidate_that_wins_only_at_a_point():
    errors = FoldErrors({"A": [0.0, 0.2] * 3, "point": [0.1, 0.2] * 3, "B": [0.2] * 6})
    assert errors.path("std")["candidate"].tolist() == ["A", "B"]


def test_order_of_candidates_changes_nothing():
    rng = np.random.default_rng(2)
    for _ in range(15):
        table = pd.DataFrame(rng.random((6, 6)), list("abcdef"))
        first, second = FoldErrors(table), FoldErrors(table.sample(frac=1, random_state=rng))
        pd.testing.assert_frame_equal(first.ranking(2, "std"), second.ranking(2, "std"))
        pd.testing.assert_frame_equal(first.path(), second.path())


@pytest.mark.parametrize("penalty", [*PENALTIES, lambda v: v**2])
def test_a_candidate_with_a_missing_error_comes_last(penalty):
    errors = FoldErrors({"broken": [0, 0, 0, 0, 0, None], "poor": [0.4, 0.6] * 3})
    assert np.isnan(errors.mean["broken"])
    assert errors.select(1, penalty) == "poor"
    assert errors.ranking(1, penalty)["rank"].to_dict() == {"poor": 1, "broken": 2}
    assert errors.path(penalty)["candidate"].tolist() == ["poor"]


def test_the_table_is_a_copy():
    table = np.zeros((2, 6))
    errors = FoldErrors(table)
    table[0] = 1
    assert errors.mean.tolist() == [0, 0]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({}, "a row for each candidate"),
        ([0.1, 0.2], "2 or more splits"),
        ({"a": [0.1, 0.2], "b": [0.1]}, "as many for each"),
        ({"a": [0.1, "high"]}, "only numbers"),
        ({"a": [0.1, np.inf]}, "infinite"),
        ({"a": [0.1, np.nan]}, "none can be selected"),
        (pd.DataFrame(np.zeros((2, 6)), ["a", "a"]), r"Duplicate candidate names: \['a'\]"),
    ],
)
def test_bad_tables_are_named(table, message):
    with pytest.raises(ValueError, match=message):
        FoldErrors(table)


@pytest.mark.parametrize("lam", [-1, np.nan, np.inf, "1", None, [1, 2]])
def test_bad_lam_is_named(lam):
    with pytest.raises(ValueError, match="lam must be"):
        FoldErrors(A_AND_B).select(lam)


@pytest.mark.parametrize("penalty", ["var", None, 2, lambda v: np.nan])
def test_bad_penalty_is_named(penalty):
    with pytest.raises(ValueError, match=r"penalty must be 'variance', 'std'|penalty returned nan"):
        FoldErrors(A_AND_B).select(1, penalty)


def test_names_are_shown_as_typed():
    name = r"<b>a</b> $x$ \(y\) &amp;"
    errors, texts = FoldErrors({name: [0.1] * 6}), []
    parser = HTMLParser()
    parser.handle_data = texts.append
    parser.feed(errors._repr_html_())
    assert name in repr(errors) and name in "".join(texts)
    assert not any("$x$" in text or r"\(" in text for text in texts)  # MathJax would typeset them


SCORES = pd.DataFrame([[0.9, 0.8, 0.7], [0.6, 0.7, 0.5]], ["a", "b"])


@pytest.mark.parametrize(
    ("table", "remedy"),
    [
        (-SCORES, "use 0 in place of 1"),
        (SCORES.rename(columns="split{}_test_score".format), r"1 - scores"),
        ({"fit_time": [0.1, 0.1], "test_score": [0.9, 0.8]}, r"1 - scores"),
        (pd.DataFrame({"svm": [0.1] * 6, "tree": [0.2] * 6}), r"table\.T"),
        (SCORES.T.rename(index="fold {}".format), r"table\.T"),
    ],
)
def test_a_table_of_scores_or_on_its_side_is_refused_with_the_remedy(table, remedy):
    with pytest.raises(ValueError, match=remedy):
        FoldErrors(table)


def test_six_columns_from_outside_are_not_taken_for_a_blocked_design():
    with pytest.raises(ValueError, match="blocked=True"):
        FoldErrors(A_AND_B).ttest("A", "B")
    assert FoldErrors(A_AND_B, blocked=True).ttest("A", "A").pvalue == 1
