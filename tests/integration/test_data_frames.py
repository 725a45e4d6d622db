"""Data as people have them: mixed columns, text, polars frames, and labels cut from a table."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.cluster import FeatureAgglomeration
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from vrsel import CommitteeClassifier, VarianceRegularizedSelector, studies

RNG = np.random.default_rng(0)
COLUMNS = {"a": RNG.normal(size=90), "word": RNG.choice(["north", "south"], 90).tolist()}
COLUMNS["b"] = RNG.normal(size=90)
FRAME = pd.DataFrame(COLUMNS)
NUMBERS = np.column_stack([pd.get_dummies(FRAME["word"]), FRAME["a"], FRAME["b"]])
Y = (NUMBERS @ [1, -1, 1, 0] + RNG.normal(size=90) > 0).astype(int)
ENCODE = make_column_transformer((OneHotEncoder(), ["word"]), remainder="passthrough")
PLAIN = {"logistic": LogisticRegression(), "ridge": RidgeClassifier()}
ESTIMATORS = [VarianceRegularizedSelector, CommitteeClassifier]


def prepend_step(step):
    return {name: make_pipeline(step, classifier) for name, classifier in PLAIN.items()}


def run_study(X, y, candidates, repetitions=2, **options):
    return studies.run((X, y), candidates, n_samples=40, repetitions=repetitions, **options)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(
    ("X", "y"),
    [(pl.DataFrame(COLUMNS), pl.Series(Y)), (FRAME, FRAME.assign(y=Y).to_numpy()[:, -1])],
    ids=["polars", "numbers held as objects"],
)
def test_a_table_gives_the_predictions_of_its_numbers(estimator, X, y):
    expected = estimator(PLAIN, random_state=0).fit(NUMBERS, Y).predict(NUMBERS)
    predicted = estimator(prepend_step(ENCODE), random_state=0).fit(X, y).predict(X)
    np.testing.assert_array_equal(predicted, expected, strict=True)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_groups_in_third_place_are_not_taken_for_weights(estimator):
    with pytest.raises(TypeError, match="positional"):
        estimator(PLAIN).fit(NUMBERS, Y, np.arange(90) // 3)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_routed_weights_reach_the_outer_score(estimator):
    weights, outer = 1.0 + 8 * Y, KFold(2)
    with config_context(enable_metadata_routing=True):
        model = estimator({"ridge": RidgeClassifier().set_fit_request(sample_weight=False)})
        params = {"params": {"sample_weight": weights}, "return_estimator": True}
        nested = cross_validate(model, NUMBERS, Y, cv=outer, **params)
    tests = [test for _, test in outer.split(Y)]
    for score, model, test in zip(nested["test_score"], nested["estimator"], tests, strict=True):
        right = model.predict(NUMBERS[test]) == Y[test]
        assert score == pytest.approx(np.average(right, weights=weights[test]))


@pytest.mark.parametrize(
    ("X", "step", "numbers"),
    [
        (FRAME, ENCODE, NUMBERS),
        (pl.DataFrame(COLUMNS), ENCODE, NUMBERS),
        (COLUMNS["word"], CountVectorizer(), NUMBERS[:, :2]),
        (
            NUMBERS[:, 2:],
            FeatureAgglomeration(1, connectivity=sparse.csr_matrix(np.ones((2, 2)))),
            NUMBERS[:, 2:].mean(axis=1, keepdims=True),
        ),
    ],
    ids=["pandas", "polars", "text", "a sparse setting"],
)
def test_a_study_takes_steps_with_any_kind_of_setting(X, step, numbers):
    study, expected = run_study(X, Y, prepend_step(step)), run_study(numbers, Y, PLAIN)
    np.testing.assert_array_equal(study.errors, expected.errors)
    np.testing.assert_array_equal(study.truth, expected.truth)


def test_a_simulator_may_return_a_polars_frame():
    def study(table, candidates):
        def draw_sample(n, rng):
            rows = rng.integers(90, size=n)
            return table[rows], Y[rows]

        return studies.run(draw_sample, candidates, n_samples=40, test_size=50, repetitions=2)

    X = pl.DataFrame(COLUMNS)
    np.testing.assert_array_equal(study(X, prepend_step(ENCODE)).truth, study(NUMBERS, PLAIN).truth)


def make_canonical(X):
    X = sparse.csr_matrix(X)
    X.sum_duplicates()  # records that it has none
    return X


@pytest.mark.parametrize(
    ("first", "same", "other", "candidates"),
    [
        (FRAME, FRAME[["a", "word"]].assign(b=FRAME["b"]), FRAME.round(3), prepend_step(ENCODE)),
        (NUMBERS.copy("C"), NUMBERS.copy("F"), NUMBERS.round(3), PLAIN),
        (
            sparse.csr_matrix(NUMBERS),
            make_canonical(NUMBERS),
            make_canonical(NUMBERS.round(3)),
            PLAIN,
        ),
    ],
    ids=["frame", "array", "sparse"],
)
def test_a_checkpoint_knows_its_data_by_their_values(first, same, other, candidates, tmp_path):
    path = tmp_path / "checkpoint.npz"
    run_study(first, Y, candidates, 1, checkpoint=path)
    with pytest.raises(ValueError, match="differs in: the data"):
        run_study(other, Y, candidates, checkpoint=path)
    resumed = run_study(same, Y, candidates, checkpoint=path)
    np.testing.assert_array_equal(resumed.errors, run_study(first, Y, candidates).errors)
