"""`evaluate` on the inputs that people trip on: failures, scores, weights, groups and mistakes."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, make_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier
from sklearn.exceptions import ConvergenceWarning, DataConversionWarning, FitFailedWarning
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from vrsel import BlockedCV, evaluate

X, Y = make_classification(60, 4, n_redundant=0, flip_y=0.2, random_state=0)
SPLITS = list(BlockedCV(random_state=0).split(X, Y))
NB = GaussianNB()
RANDOM = {
    "tree": ExtraTreeClassifier(),
    "bag": make_pipeline(StandardScaler(), BaggingClassifier(ExtraTreeClassifier(), 2)),
    "guess": DummyClassifier(strategy="uniform"),
}


class FailsOnce(GaussianNB):
    """Fails on the third split alone."""

    def fit(self, rows, y):
        if np.array_equal(rows, X[SPLITS[2][0]]):
            raise ArithmeticError("no\n  luck")
        return super().fit(rows, y)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_500_neighbours_on_iris(n_jobs):
    candidates = {"500-NN": KNeighborsClassifier(500), "5-NN": KNeighborsClassifier(5)}
    with pytest.warns(FitFailedWarning, match="'500-NN' failed on 6 of 6.*n_neighbors") as caught:
        errors = evaluate(candidates, *load_iris(return_X_y=True), n_jobs=n_jobs, random_state=0)
    assert [w.filename for w in caught] == [__file__]
    assert errors.select() == "5-NN"


@pytest.mark.parametrize("error_score", [np.nan, 0])
def test_when_every_candidate_fails_the_causes_are_quoted(error_score):
    candidates = {"in fit": LogisticRegression(tol=-1), "in predict": KNeighborsClassifier(500)}
    with pytest.raises(ValueError, match=r"(?s)Every candidate failed.*'tol'.*n_neighbors = 500"):
        evaluate(candidates, X, Y, error_score=error_score)


def test_one_failed_split_is_not_averaged_away():
    candidates = {"flaky": FailsOnce(), "poor": DummyClassifier()}
    with pytest.warns(FitFailedWarning, match="'flaky' failed on 1 of 6 splits: Arith.*no luck"):
        errors = evaluate(candidates, X, Y, cv=SPLITS)
    assert errors.table.loc["flaky"].isna().tolist() == [i == 2 for i in range(6)]
    assert np.isnan(errors.mean["flaky"]) and errors.select() == "poor"


@pytest.mark.parametrize(
    ("scoring", "score", "error"), [(None, 0.25, 0.75), ("neg_log_loss", -9, 9)]
)
def test_error_score_is_a_score(scoring, score, error):
    with pytest.warns(FitFailedWarning, match=f"Those splits score {score}"):
        errors = evaluate({"a": FailsOnce()}, X, Y, cv=SPLITS, scoring=scoring, error_score=score)
    assert errors.table.loc["a", 2] == error


def test_error_score_raise_names_the_candidate():
    with pytest.raises(ArithmeticError, match="candidate 'flaky'"):
        evaluate({"fine": NB, "flaky": FailsOnce()}, X, Y, cv=SPLITS, error_score="raise")


def test_a_score_of_nan_is_a_failure():
    with pytest.raises(ValueError, match="The score is nan"):
        evaluate({"a": NB}, X, Y, scoring=lambda model, X, y: np.nan)


@pytest.mark.parametrize("scoring", ["accuracy", "f1_macro", "roc_auc", "neg_log_loss"])
def test_the_penalty_counts_against_the_less_stable_candidate(scoring):
    candidates = {"unstable": NB, "stable": DummyClassifier()}
    errors = evaluate(candidates, X, Y, cv=SPLITS, scoring=scoring)
    scores = [cross_val_score(c, X, Y, cv=SPLITS, scoring=scoring) for c in candidates.values()]
    assert errors.select(0) == list(candidates)[np.argmax(np.mean(scores, axis=1))]
    np.testing.assert_allclose(errors.variance, np.var(scores, axis=1), atol=1e-15)
    assert (errors.table >= 0).all(axis=None) and errors.select(1000, "std") == "stable"


def test_weights_reach_the_score():
    y, weights = np.repeat([0, 1], [24, 8]), np.repeat([1, 9], [24, 8])
    always = {str(k): DummyClassifier(strategy="constant", constant=k) for k in (0, 1)}
    assert evaluate(always, X[:32], y).select() == "0"
    assert evaluate(always, X[:32], y, sample_weight=weights).mean.tolist() == [0.75, 0.25]


@pytest.mark.parametrize(
    "scoring", ["accuracy", "roc_auc", lambda model, X, y, **weights: model.score(X, y, **weights)]
)
def test_weights_reach_a_pipelines_classifier(scoring):
    w = np.random.default_rng(0).exponential(size=len(Y)) ** 2
    expected = []
    for a, b in SPLITS:
        model = make_pipeline(StandardScaler(), GaussianNB())
        model.fit(X[a], Y[a], gaussiannb__sample_weight=w[a])
        score = get_scorer(scoring)(model, X[b], Y[b], sample_weight=w[b])
        expected.append(-score if callable(scoring) else 1 - score)
    candidates = {"flat": model, "nested": make_pipeline(StandardScaler(), make_pipeline(NB))}
    weights = pd.Series(w, index=range(60, 0, -1))
    errors = evaluate(candidates, X, Y, cv=SPLITS, scoring=scoring, sample_weight=weights)
    np.testing.assert_allclose(errors.table, [expected] * 2, rtol=1e-14)


@pytest.mark.parametrize("cv", [None, 2, BlockedCV(2)])
def test_no_subject_is_on_both_sides(cv):
    subjects = np.tile(range(8), 5)

    def shared_subjects(model, X, y):
        return len(set(model[0].categories_[0]) & set(X[:, 0]))

    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), DummyClassifier())
    data = {"X": subjects[:, None], "y": [0, 1] * 20, "cv": cv, "scoring": shared_subjects}
    assert (evaluate({"a": model}, **data, groups=subjects).table == 0).all(axis=None)
    assert (evaluate({"a": model}, **data, random_state=0).table != 0).any(axis=None)


def test_a_data_frame_gives_the_result_of_arrays():
    frame = pd.DataFrame(X, range(60, 0, -1), list("abcd"))
    labels = pd.Series(np.array(["yes", "no"])[Y], frame.index)

    def get_table(X, y, columns):
        pipeline = make_pipeline(make_column_transformer((StandardScaler(), columns)), NB)
        return evaluate({"some": pipeline, "all": NB}, X, y, random_state=0).table

    pd.testing.assert_frame_equal(get_table(frame, labels, ["d", "a"]), get_table(X, Y, [3, 0]))


def test_equal_candidates_get_the_same_splits_without_a_seed():
    errors = evaluate({"a": NB, "b": GaussianNB()}, X, Y)
    assert errors.table.loc["a"].tolist() == errors.table.loc["b"].tolist()
    assert errors.ranking(5)["rank"].tolist() == [1, 1]
    assert errors.ttest("a", "b").pvalue == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_seed_gives_one_result_for_any_order_labels_and_workers(seed):
    def get_table(candidates=RANDOM, y=Y, **options):
        return evaluate(candidates, X, y, **options).table.loc[list(RANDOM)].to_numpy().tolist()

    expected = get_table(random_state=seed)
    assert get_table(dict(reversed(RANDOM.items())), random_state=seed) == expected
    assert get_table(y=np.array(["cat", "dog"])[Y], random_state=seed, n_jobs=2) == expected
    assert get_table(list(RANDOM.items()), cv=BlockedCV(random_state=seed)) == expected
    other = get_table(cv=BlockedCV(random_state=seed), random_state=seed + 1)
    assert all(a != b for a, b in zip(other, expected, strict=True))


def test_a_candidates_own_seed_is_kept():
    for own in (7, np.random.RandomState(7)):
        tree = ExtraTreeClassifier(random_state=own)
        errors = evaluate({"a": tree}, X, Y, cv=SPLITS, random_state=0)
        assert errors.table.loc["a"].tolist() == list(1 - cross_val_score(tree, X, Y, cv=SPLITS))


def test_the_callers_estimators_are_untouched():
    candidates = RANDOM | {"fitted": DecisionTreeClassifier().fit(X, Y)}
    before = pickle.dumps(candidates)
    evaluate(candidates, X, Y, random_state=0)
    assert pickle.dumps(candidates) == before


def test_any_form_of_cv():
    def errors(cv):
        return evaluate({"a": NB}, X, Y, cv=cv)

    masks = [(np.isin(range(60), a), np.isin(range(60), b)) for a, b in SPLITS]
    for same in (iter(SPLITS), masks, [(list(a), tuple(b)) for a, b in SPLITS]):
        result = errors(same)
        assert result.table.equals(errors(BlockedCV(random_state=0)).table) and result.blocked
    assert evaluate({"a": NB}, X, Y, cv=6, random_state=3).table.equals(
        errors(StratifiedKFold(6, shuffle=True, random_state=3)).table
    )
    assert errors(BlockedCV(5)).ttest("a", "a").df == 9
    with pytest.raises(ValueError, match="only on the splits of a blocked"):
        errors(KFold(6)).ttest("a", "a")


def test_a_column_of_labels_is_flattened_with_one_warning():
    with pytest.warns(DataConversionWarning) as caught:
        errors = evaluate({"a": NB}, X, pd.DataFrame({"y": Y}), random_state=0)
    assert len(caught) == 1 and errors.table.equals(evaluate({"a": NB}, X, Y, cv=SPLITS).table)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_quiet_unless_asked_and_then_one_bar(n_jobs, capfd):
    quiet = evaluate({"a": NB}, X, Y, cv=SPLITS, n_jobs=n_jobs)
    assert capfd.readouterr() == ("", "")
    shown = evaluate({"a": NB}, X, Y, cv=SPLITS, n_jobs=n_jobs, progress=True)
    out, err = capfd.readouterr()
    assert out == "" and err.count("\n") == 1 and "100%" in err
    assert shown.table.equals(quiet.table)


class Homemade:
    def fit(self, X, y):
        return self

    def predict(self, X):
        return [0] * len(X)


@pytest.mark.parametrize("bases", [(BaseEstimator,), (ClassifierMixin, BaseEstimator)])
def test_a_students_classifier_works_once_it_inherits(bases):
    student = type("Student", (Homemade, *bases), {})()
    assert evaluate({"mine": student}, X, Y).mean["mine"] == pytest.approx(Y.mean())


MISTAKES = [
    ({"candidates": {}}, "no candidates. Pass at least one"),
    ({"candidates": [NB]}, "dict of classifiers by name"),
    ({"candidates": NB}, "dict of classifiers by name"),
    ({"candidates": {1: NB}}, "names must be strings"),
    ({"candidates": [("a", NB), ("a", NB)]}, r"Duplicate candidate names: \['a'\]"),
    ({"candidates": {"a": GaussianNB}}, r"'a' is a class.*GaussianNB\(\)"),
    ({"candidates": {"a": LinearRegression()}}, "'a' is a regressor. Use a classifier"),
    ({"candidates": {"a": make_pipeline(LinearRegression())}}, "'a' is a regressor"),
    ({"candidates": {"a": KMeans()}}, "'a' is a clusterer"),
    ({"candidates": {"a": make_pipeline(StandardScaler())}}, "'a' lacks fit or predict"),
    ({"candidates": {"a": Pipeline([])}}, "'a' is an empty pipeline"),
    ({"candidates": {"a": Homemade()}}, "inherit from ClassifierMixin and BaseEstimator"),
    (
        {"candidates": {"a": make_pipeline(KNeighborsClassifier())}, "sample_weight": Y + 1},
        "'a' cannot take sample_weight: KNeighborsClassifier",
    ),
    ({"y": None}, "requires y"),
    ({"y": X[:, 0]}, "continuous.*cut it into classes"),
    ({"y": np.ones(60, int)}, r"1 class, \[1\]"),
    ({"y": Y[1:]}, r"inconsistent.*\[60, 59\]"),
    ({"y": [0, 1, np.inf] * 20}, "infinity"),
    ({"y": [0, 1, np.nan] * 20}, "NaN or None"),
    ({"y": ["a", "b", np.nan] * 20, "cv": 2}, "NaN or None"),
    ({"y": pd.Series([0, 1, None] * 20, dtype="Int64")}, "NaN or None"),
    ({"y": pd.Series(["a", 1] * 30)}, "mixes text and numbers"),
    ({"y": ["1", 1, 2] * 20}, "mixes text and numbers"),
    ({"X": X[:3], "y": [0, 1, 0]}, "at least 4 rows; got 3"),
    ({"groups": [0, 1, 2] * 20}, "at least 4 groups; got 3"),
    ({"groups": [0, 1, 2, 3]}, r"inconsistent.*\[60, 4\]"),
    ({"sample_weight": [1, 2]}, "each of the 60 rows"),
    ({"sample_weight": Y - 0.5}, "not negative"),
    ({"sample_weight": Y * np.nan}, "finite"),
    ({"sample_weight": Y * 0}, "weight is zero"),
    ({"scoring": "acuracy"}, "'acuracy' is not a known metric"),
    ({"scoring": ["accuracy", "f1"]}, "one scorer"),
    ({"error_score": "ignore"}, "error_score must be"),
    ({"error_score": -np.inf}, "error_score must be"),
    ({"cv": SPLITS[:1]}, "at least 2 splits"),
    ({"cv": [(range(60), [])] * 2}, "no training rows or no test rows"),
    ({"cv": [(Y >= 0, Y < 0)] * 2}, "no training rows or no test rows"),
]


@pytest.mark.parametrize(("mistake", "message"), MISTAKES, ids=[m for _, m in MISTAKES])
def test_mistakes_are_named_before_any_fit(mistake, message, monkeypatch):
    monkeypatch.setattr(GaussianNB, "fit", lambda *_, **__: pytest.fail("a fit was started"))
    with pytest.raises((TypeError, ValueError), match=message):
        evaluate(**{"candidates": {"a": NB}, "X": X, "y": Y} | mistake)


def test_a_splitter_that_ignores_the_groups_is_refused():
    X, y, groups = np.arange(40.0)[:, None], np.arange(40) % 2, np.arange(40) // 5
    leaky = [(np.arange(22), np.arange(22, 40)), (np.arange(20, 40), np.arange(20))]
    with pytest.raises(ValueError, match="one group on both sides"):
        evaluate({"bayes": GaussianNB()}, X, y, cv=leaky, groups=groups)


def test_k_fold_is_shuffled_so_that_the_files_order_does_not_matter():
    order = np.lexsort((X[:, 0], Y))  # by class, and then by a feature
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    errors = evaluate({"a": NB}, X[order], Y[order], cv=5, random_state=0)
    assert errors.table.loc["a"].tolist() == list(
        1 - cross_val_score(NB, X[order], Y[order], cv=folds)
    )


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_warning_from_many_fits_is_given_once(n_jobs):
    pool = {name: LogisticRegression(max_iter=1) for name in "ab"} | {"c": NB}
    with pytest.warns(ConvergenceWarning, match="fits of 'a', 'b'\\.") as caught:
        evaluate(pool, X, Y, n_jobs=n_jobs)
    assert len(caught) == 1
