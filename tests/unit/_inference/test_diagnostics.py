"""The notes of a comparison: each fires on its fault, says what to do, and is quiet otherwise."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from vrsel import compare

X, Y = make_classification(160, 5, weights=[0.7], flip_y=0.1, random_state=1)
ORDER = np.argsort(Y, kind="stable")
SORTED = pd.DataFrame(X[ORDER], columns=list("abcde")).assign(record=np.arange(160))
SHUFFLED = SORTED.sample(frac=1, random_state=0)
TWICE = np.tile(np.arange(160), 2)
RNG = np.random.default_rng(0)
VISITS = pd.DataFrame(X[TWICE] + RNG.normal(0, 0.1, (320, 5)), columns=list("abcde"))
BITS = RNG.integers(2, size=(320, 8))
WORDS = ["red", "green", "blue", "black", "white", "pink", "grey", "brown"]
TEXTS = [" ".join(RNG.choice(WORDS, 12)) for _ in range(160)]


def get_notes(features, y, **options):
    return compare({"a": RidgeClassifier()}, features, y, random_state=0, **options).notes


def get_feature_notes(features, y, **options):
    """Return the notes on features that only a dummy can take."""
    notes = compare({"a": DummyClassifier()}, features, y, random_state=0, **options).notes
    return [note for note in notes if not note.startswith("The winner")]


@pytest.mark.parametrize(
    ("features", "y", "expected"),
    [
        (SORTED, Y[ORDER], "Column 'record' seems to number the rows"),
        (SHUFFLED, Y[ORDER][SHUFFLED.index], "Column 'record'"),
        (pl.DataFrame(SORTED.to_dict("list")), Y[ORDER], "Column 'record'"),
        (SORTED.to_numpy(), Y[ORDER], "Column 5"),
        (SORTED.assign(record=[f"R{n:03}" for n in range(160)]), Y[ORDER], "Column 'record'"),
        (X[TWICE], Y[TWICE], "identical row"),
        (sparse.csr_array(X[TWICE]), Y[TWICE], "identical row"),
        (RNG.integers(2, size=(160, 24))[TWICE], Y[TWICE], "identical row"),
        (2 * TEXTS, Y[TWICE], "identical row"),
        (pl.DataFrame({"x": X[TWICE, 0], "vector": X[TWICE, 1:]}), Y[TWICE], "identical row"),
        (VISITS.assign(patient_nbr=TWICE * 7919), Y[TWICE], "'patient_nbr' seems to name subjects"),
        (VISITS.assign(storeID=TWICE), Y[TWICE], "pass that column as groups"),
        (VISITS.assign(subject=RNG.integers(20, size=320)), Y[TWICE], "'subject' seems to name"),
    ],
)
def test_a_leak_in_the_features_gets_a_note(features, y, expected):
    (note,) = get_feature_notes(features, y)
    assert expected in note


@pytest.mark.parametrize(
    ("features", "y"),
    [
        (np.c_[X, range(160)], Y),
        (BITS, BITS[:, 0] & BITS[:, 1]),  # identical rows by chance, with identical labels
        (sparse.csr_array(BITS), BITS[:, 0]),
        (np.c_[X, np.full(160, np.inf)], Y),
        (BITS[:, :1], BITS[:, 0]),
        (np.eye(30)[TWICE % 30], TWICE % 2),
        (VISITS.assign(store_id=RNG.integers(30, size=320)), Y[TWICE]),
        (SORTED.assign(record=0, store_id=RNG.integers(30, size=160)), Y[ORDER]),
        (VISITS.assign(patient_age=20 + TWICE % 30 + 30 * Y[TWICE]), Y[TWICE]),
        (pl.DataFrame({"x": X[:, 0], "vector": X[:, 1:], "pair": [{"a": 1}] * 160}), Y),
        (pd.DataFrame({"tags": [[n] for n in range(160)], "n": pd.array([None, 1] * 80)}), Y),
        (pd.DataFrame(X, columns=list("abcde")).assign(id=pd.Categorical(Y.astype(str))), Y),
    ],
)
def test_harmless_features_get_no_note(features, y):
    assert get_feature_notes(features, y) == []


def test_groups_keep_copies_and_subjects_from_leaking():
    features = pd.DataFrame(X[TWICE], columns=list("abcde")).assign(patient=TWICE)
    assert get_feature_notes(features, Y[TWICE], groups=TWICE) == []


def test_the_winner_is_set_against_the_baseline_and_against_perfection():
    assert "not clearly better" in get_notes(X, np.arange(160) % 2)[0]
    assert "not clearly better" in get_notes(X, Y, scoring="recall")[0]  # always 1 is perfect
    assert "perfect" in get_notes(np.c_[X, Y], Y)[0]
    assert get_notes(X, Y) == []


def test_the_remedy_for_a_class_that_is_never_predicted_works():
    rng = np.random.default_rng(0)
    y = (rng.random(1000) < 0.05).astype(float)
    features = rng.normal(0.6 * y[:, None], size=(1000, 2))
    result = compare({"a": LogisticRegression()}, features, y, random_state=0)
    (note,) = [note for note in result.notes if "never predicts class 1. " in note]
    assert "class_weight='balanced'" in note and "scoring='balanced_accuracy'" in note
    assert "never predicts" in result.summary() and "class_weight" not in result.summary()
    candidates = {"a": LogisticRegression(class_weight="balanced")}
    assert compare(candidates, features, y, scoring="balanced_accuracy", random_state=0).notes == []


def test_a_candidate_that_learned_nothing_gets_a_note_unless_it_is_a_dummy():
    tree = DecisionTreeClassifier(min_samples_leaf=70)
    candidates = {"bayes": GaussianNB(), "tree": tree, "dummy": DummyClassifier()}
    (note,) = compare(candidates, X, Y, random_state=0).notes
    assert note.startswith("On each split, 'tree' gave every row the same scores.")
