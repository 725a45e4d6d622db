"""The blocked design: its partitions for any n, m, labels and groups, and `is_blocked`."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import hadamard
from sklearn.model_selection import KFold, LeaveOneGroupOut, RepeatedKFold, ShuffleSplit

from vrsel import BlockedCV
from vrsel._cross_validation.splits import is_blocked
from vrsel.blocks import make_pairings

rare_classes_allowed = pytest.mark.filterwarnings("ignore:Too few rows or groups")


def blocks_for(m):
    return 2 ** (int(np.log2(m)) + 1)


def random_problems(seed, count=40):
    """Yield m, and labels of any number and balance, now and then sorted."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        m, k = int(rng.integers(1, 10)), int(rng.integers(1, 6))
        y = rng.choice(k, blocks_for(m) + rng.integers(90), p=rng.dirichlet(np.ones(k)))
        yield rng, m, np.sort(y) if rng.random() < 0.3 else y


def as_lists(splits):
    return [(train.tolist(), test.tolist()) for train, test in splits]


@pytest.mark.parametrize("m", range(1, 17))
def test_pairings_are_rows_of_sylvesters_matrix(m):
    np.testing.assert_array_equal(make_pairings(m), hadamard(blocks_for(m))[1 : m + 1] < 0)


@rare_classes_allowed
@pytest.mark.parametrize("stratify", [True, False])
def test_every_row_is_used_and_blocks_are_balanced(stratify):
    for _, m, y in random_problems(0):
        cv = BlockedCV(m, stratify=stratify, random_state=m)
        splits, block = as_lists(cv.split(y, y)), cv.assign(y, y)
        assert len(splits) == cv.get_n_splits() == 2 * m
        for (train, test), swap in zip(splits[::2], splits[1::2], strict=True):
            assert sorted(train + test) == list(range(len(y)))
            assert swap == (test, train)
            assert len(set(block[train])) == len(set(block[test])) == blocks_for(m) // 2
        assert np.ptp(np.bincount(block, minlength=blocks_for(m))) <= 1
        for label in set(y) if stratify else ():
            assert np.ptp(np.bincount(block[y == label], minlength=blocks_for(m))) <= 1


@pytest.mark.parametrize("m", range(2, 10))
def test_training_sets_of_different_pairings_share_a_quarter(m):
    splits = list(BlockedCV(m, random_state=0).split(np.zeros(48)))
    for i, j in combinations(range(2 * m), 2):
        shared = np.intersect1d(splits[i][0], splits[j][0])
        assert len(shared) == (0 if i // 2 == j // 2 else 12)


@pytest.mark.parametrize("m", [1, 3, 5])
def test_the_extended_design_then_leaves_out_each_block(m):
    X, cv = np.zeros(37), BlockedCV(m, extended=True, random_state=0)
    splits, block = as_lists(cv.split(X)), cv.assign(X)
    assert len(splits) == cv.get_n_splits() == 2 * m + blocks_for(m)
    assert splits[: 2 * m] == as_lists(BlockedCV(m, random_state=0).split(X))
    assert splits[2 * m :] == as_lists(LeaveOneGroupOut().split(X, groups=block))
    assert not is_blocked(list(cv.split(X)))


def test_36_against_4_sorted_by_class():
    y = np.repeat([0, 1], [36, 4])
    for _, test in BlockedCV(random_state=0).split(y, y):
        assert np.bincount(y[test]).tolist() == [18, 2]


def test_any_two_rows_are_equally_likely_to_share_a_block():
    cv = BlockedCV(random_state=np.random.default_rng(0))
    blocks = np.array([cv.assign(np.zeros(8)) for _ in range(1500)])
    together = (blocks[:, :, None] == blocks[:, None]).mean(axis=0)[np.triu_indices(8, 1)]
    np.testing.assert_allclose(together, 1 / 7, atol=0.04)  # 4.4 standard errors


@rare_classes_allowed
@pytest.mark.parametrize("stratify", [True, False])
def test_groups_stay_whole_and_no_block_is_empty(stratify):
    for rng, m, y in random_problems(1):
        groups = rng.integers(blocks_for(m) + rng.integers(20), size=len(y))
        groups[: blocks_for(m)] = range(blocks_for(m))
        cv = BlockedCV(m, stratify=stratify, random_state=0)
        splits = list(cv.split(y, y, groups))
        for train, test in splits:
            assert len(train) + len(test) == len(y)
            assert not set(groups[train]) & set(groups[test])
        sizes = np.bincount(cv.assign(y, y, groups), minlength=blocks_for(m))
        assert sizes.min() > 0
        assert stratify or np.ptp(sizes) <= np.bincount(groups).max()
        assert is_blocked(splits)


@pytest.mark.parametrize("seed", range(5))
def test_8_subjects_of_5_rows_are_spread_by_class(seed):
    groups, y = np.repeat(range(8), 5), np.repeat([0, 1], 20)
    block = BlockedCV(random_state=seed).assign(y, y, groups)
    assert (pd.crosstab(block, y) == 5).all(axis=None)


@rare_classes_allowed
def test_names_of_labels_and_groups_change_no_split():
    for rng, m, y in random_problems(2, 15):
        cv, names = BlockedCV(m, random_state=3), rng.permutation(list("abcde"))[y]
        expected = as_lists(cv.split(y, y))
        for same in (names, list(names), pd.Series(names, dtype="category"), 9.0 - y):
            assert as_lists(cv.split(y, same)) == expected
        groups = np.arange(len(y)) % (2 * blocks_for(m))
        renamed = [f"subject {99 - g}" for g in groups]
        assert as_lists(cv.split(y, y, groups)) == as_lists(cv.split(y, names, renamed))


def test_an_integer_seed_repeats_and_a_stream_moves_on():
    def split_twice(random_state):
        cv = BlockedCV(random_state=random_state)
        return [cv.assign(np.zeros(60)).tolist() for _ in range(2)]

    assert split_twice(1) == split_twice(np.int64(1)) == [split_twice(1)[0]] * 2 != split_twice(2)
    for stream in (np.random.RandomState, np.random.default_rng):
        first, second = split_twice(stream(0))
        assert first != second and split_twice(stream(0)) == [first, second]


@pytest.mark.parametrize("k", [1, 2, 3, 4])
def test_one_warning_names_a_class_that_a_training_set_lacks(k):
    y = np.repeat(["a", "b", "rare"], [20, 20, k])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        splits = list(BlockedCV(random_state=0).split(y, y))
    assert any("rare" not in y[train] for train, _ in splits) == (k < 3)
    assert ["class 'rare' to" in str(w.message) for w in caught] == [True] * (k < 3)


@pytest.mark.parametrize(
    ("options", "data", "message"),
    [
        ({}, {"X": np.zeros(3)}, "at least 4 rows; got 3"),
        ({"n_repeats": 8}, {}, "at least 16 rows; got 12"),
        ({}, {"groups": [0, 1, 2] * 4}, "at least 4 groups; got 3"),
        ({}, {"groups": [*range(11), None]}, "groups has missing"),
        ({}, {"groups": np.zeros((12, 2))}, "one name for each row"),
        ({}, {"y": np.linspace(0, 1, 12)}, "continuous.*stratify=False"),
        ({}, {"y": ["a", "b", np.nan] * 4}, "y contains NaN"),
        ({}, {"y": [0, 1]}, "inconsistent numbers"),
        ({"n_repeats": 0}, {}, "n_repeats must be"),
        ({"n_repeats": 2.5}, {}, "n_repeats must be"),
        ({"random_state": -1}, {}, "random_state must be"),
    ],
)
def test_bad_input_is_named(options, data, message):
    with pytest.raises(ValueError, match=message):
        list(BlockedCV(**options).split(**{"X": np.zeros(12)} | data))


@rare_classes_allowed
def test_is_blocked_whatever_the_order_of_rows():
    for rng, m, y in random_problems(3, 20):
        splits = BlockedCV(m, random_state=0).split(y, y)
        assert is_blocked([(rng.permutation(a), rng.permutation(b)) for a, b in splits])


def test_is_blocked_refuses_other_designs():
    X = np.zeros(40)
    blocked = list(BlockedCV(random_state=0).split(X))
    others = {
        "none": [],
        "6-fold": list(KFold(6).split(X)),
        "random halves": list(ShuffleSplit(6, test_size=0.5, random_state=0).split(X)),
        "random 3×2": list(RepeatedKFold(n_splits=2, n_repeats=3, random_state=0).split(X)),
        "one short": blocked[:5],
        "no swaps": blocked[::2] + blocked[1::2],
        "a pairing twice": blocked[:4] + blocked[:2],
        "a lost row": [(a[1:], b) for a, b in blocked],
        "two designs": blocked[:4] + list(BlockedCV(random_state=1).split(X))[4:],
    }
    assert [name for name, splits in others.items() if is_blocked(splits)] == []


@pytest.mark.parametrize(("m", "positives"), [(2, 2), (4, 4), (5, 4), (6, 12), (30, 16)])
@pytest.mark.parametrize("grouped", [False, True])
def test_a_rare_class_is_halved_wherever_that_is_possible(m, positives, grouped):
    for seed in range(3):
        y = np.random.default_rng(seed).permutation(200) < positives
        splits = BlockedCV(m, random_state=seed).split(y, y, range(200) if grouped else None)
        assert {y[train].sum() for train, _ in splits} == {positives // 2}


@pytest.mark.parametrize(("m", "positives"), [(5, 3), (7, 4), (15, 5), (15, 8), (31, 6)])
def test_a_rare_class_reaches_every_training_set_wherever_that_is_possible(m, positives):
    y = np.arange(200) < positives
    assert all(y[train].any() for train, _ in BlockedCV(m, random_state=0).split(y, y))


def test_too_many_pairings_are_refused_with_the_limit():
    with pytest.raises(ValueError, match="from 1 to 255"):
        BlockedCV(10**6)
