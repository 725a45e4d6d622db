"""`studies.run`: its samples, its splits, its failures and its validation."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier

from tests.helpers.studies import X, Y, assert_studies_equal, run_small_study
from vrsel import BlockedCV, simulators, studies
from vrsel._cross_validation.splits import is_blocked
from vrsel.studies._runner import describe_params

RANDOM_CANDIDATES = {"tree": ExtraTreeClassifier(), "guess": DummyClassifier(strategy="uniform")}
SMALL_SIZES = {"n_samples": 24, "test_size": 50}


def assert_same_results(a, b):
    np.testing.assert_array_equal(a.errors, b.errors)
    np.testing.assert_array_equal(a.truth, b.truth)


@pytest.mark.parametrize("source", [simulators.data2, (X, Y)], ids=["simulator", "rows"])
def test_a_longer_run_begins_with_a_shorter_one_for_any_n_jobs(source):
    short = studies.run(source, RANDOM_CANDIDATES, repetitions=20, **SMALL_SIZES)
    long = studies.run(source, RANDOM_CANDIDATES, repetitions=25, n_jobs=2, **SMALL_SIZES)
    assert_same_results(short, replace(long, errors=long.errors[:20], truth=long.truth[:20]))
    assert len({row.tobytes() for row in long.errors}) == 25
    other = studies.run(source, RANDOM_CANDIDATES, repetitions=2, random_state=1, **SMALL_SIZES)
    assert not {row.tobytes() for row in other.errors} & {row.tobytes() for row in long.errors}


def test_a_candidate_does_not_depend_on_the_other_candidates():
    both = studies.run((X, Y), RANDOM_CANDIDATES, repetitions=3, **SMALL_SIZES)
    alone = studies.run(
        (X, Y), {"other name": RANDOM_CANDIDATES["guess"]}, repetitions=3, **SMALL_SIZES
    )
    subset = both.subset({"guess": "other name"})
    assert_same_results(subset, alone)
    assert (subset.names, subset.settings) == (alone.names, alone.settings)


def test_results_equal_those_of_a_scikit_learn_loop():
    candidates = {"a": GaussianNB(), "b": make_pipeline(StandardScaler(), SVC())}
    study = studies.run(
        simulators.gaussians, candidates, repetitions=4, random_state=7, n_samples=24, test_size=500
    )
    for repetition in range(4):
        rng = np.random.default_rng([7, repetition])
        sample, new = simulators.gaussians(24, rng), simulators.gaussians(500, rng)
        splits = list(BlockedCV(stratify=False, random_state=rng).split(*sample))
        for name, model in candidates.items():
            errors = 1 - cross_val_score(model, *sample, cv=splits)
            assert study.fold_errors(repetition).table.loc[name].tolist() == errors.tolist()
            assert study.mean.loc[repetition, name] == pytest.approx(errors.mean())
            assert study.variance.loc[repetition, name] == pytest.approx(errors.var())
            true_error = 1 - clone(model).fit(*sample).score(*new)
            assert study.true_errors.loc[repetition, name] == true_error


def record_splits(y, **options):
    """Run a study on rows that hold their own number. Return each repetition's splits."""
    recorded = []

    class Recorder(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            self.rows_ = X[:, 0]
            return self

        def predict(self, X):
            recorded.append((self.rows_, X[:, 0]))
            return np.zeros(len(X), int)

    studies.run((np.arange(len(y))[:, None], y), {"a": Recorder()}, repetitions=5, **options)
    return [
        recorded[i : i + len(recorded) // 5] for i in range(0, len(recorded), len(recorded) // 5)
    ]


@pytest.mark.parametrize(("test_size", "n_repeats"), [(50, 3), (5000, 5)])
def test_true_errors_come_from_rows_outside_the_sample(test_size, n_repeats):
    for *splits, (sample, new) in record_splits(
        Y, n_samples=40, test_size=test_size, n_repeats=n_repeats, stratify=True
    ):
        assert len(set(sample)) == len(sample) == 40 and not set(sample) & set(new)
        assert len(set(new)) == len(new) == min(test_size, 260)
        assert len(splits) == 2 * n_repeats and is_blocked(splits)
        assert set(np.concatenate(splits[0])) == set(sample)
        assert abs(Y[splits[0][0]].sum() - Y[splits[0][1]].sum()) <= 1


def test_groups_are_disjoint_in_the_splits_and_in_the_test_set():
    groups = np.random.default_rng(0).choice([f"subject {i}" for i in range(50)], len(Y))
    for splits in record_splits(Y, n_samples=60, groups=groups):
        assert len(splits[-1][0]) == 60
        assert all(not set(groups[train]) & set(groups[test]) for train, test in splits)


@pytest.mark.parametrize(
    "convert",
    [
        lambda X, y: (pd.DataFrame(X, range(len(X), 0, -1)), pd.Series(y).map({0: "a", 1: "b"})),
        lambda X, y: (sparse.csr_array(X), y),
        lambda X, y: (X.tolist(), y.tolist()),
    ],
    ids=["frames", "sparse", "lists"],
)
def test_any_container_gives_the_result_of_arrays(convert):
    def run_neighbours(source):
        return studies.run(source, {"a": KNeighborsClassifier(1)}, repetitions=2, **SMALL_SIZES)

    assert_same_results(run_neighbours(convert(X, Y)), run_neighbours((X, Y)))
    converted = run_neighbours(lambda n, rng: convert(*simulators.data2(n, rng)))
    assert_same_results(converted, run_neighbours(simulators.data2))


class SometimesFailingNB(GaussianNB):
    def fit(self, X, y):
        warnings.warn("first line\nsecond line", RuntimeWarning, stacklevel=1)
        if X[0, 0] > 1.5:
            raise ArithmeticError("large first value")
        return super().fit(X, y)


def test_failures_and_warnings_are_counted_and_shown():
    candidates = {"failing": SometimesFailingNB(), "dummy": DummyClassifier()}
    with pytest.warns(
        FitFailedWarning, match="'failing' failed in . of 10.*large first value"
    ) as caught:
        study = studies.run((X, Y), candidates, n_samples=60, repetitions=10)
    failed = np.isnan(study.errors[:, 0]).any(axis=1)
    assert 0 < failed.sum() == study.failures["failing"] == study.counts()["dummy"] < 10
    assert len(caught) == 1 and f"failed in {failed.sum()} of" in str(caught[0].message)
    assert study.causes == {"failing": "ArithmeticError: large first value"}
    assert study.warnings == {"RuntimeWarning: first line": 10}
    assert "failures" in repr(study) and "failures" in study._repr_html_()


def test_a_study_whose_candidates_always_fail_stops_early():
    draws = []

    def simulate_rows(n, rng):
        draws.append(n)
        return simulators.data2(n, rng)

    with pytest.raises(ValueError, match=r"(?s)Every candidate failed.*'a'.*'C' parameter"):
        studies.run(simulate_rows, {"a": SVC(C=-1)}, **SMALL_SIZES)
    assert len(draws) < 50


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_progress_is_off_by_default_and_shows_one_bar(n_jobs, capfd):
    studies.run((X, Y), RANDOM_CANDIDATES, repetitions=2, n_jobs=n_jobs, **SMALL_SIZES)
    assert capfd.readouterr() == ("", "")
    studies.run(
        (X, Y), RANDOM_CANDIDATES, repetitions=2, n_jobs=n_jobs, progress=True, **SMALL_SIZES
    )
    out, err = capfd.readouterr()
    assert out == "" and err.count("\n") == 1 and "2/2" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"source": X}, "source must be a pair"),
        ({"source": (X, X[:, 0])}, "continuous"),
        ({"source": lambda n, rng: (X, Y)}, "of 200 rows; got \\[300, 300\\]"),
        ({"source": simulators.data2, "groups": Y}, "got a simulator as source"),
        ({"source": (X @ X.T, Y), "candidates": {"a": SVC(kernel="precomputed")}}, "draws rows"),
        ({"n_samples": 300}, "leaves none of the 300 rows"),
        ({"n_samples": 3}, "at least 4 rows; got 3"),
        ({"n_samples": 0.5}, "n_samples must be an int"),
        ({"repetitions": 0}, "repetitions must be an int"),
        ({"groups": [1, 2]}, "2 entries for 300 rows"),
        ({"candidates": {}}, "no candidates"),
    ],
)
def test_invalid_arguments_are_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        studies.run(
            **{"source": (X, Y), "candidates": RANDOM_CANDIDATES, "repetitions": 1} | arguments
        )


def test_too_many_repetitions_are_refused_with_the_limit():
    with pytest.raises(ValueError, match=r"repetitions must be .* to 1,000,000"):
        run_small_study(repetitions=10**10)


def test_the_multiprocessing_backend_gives_the_same_study(capfd):
    with parallel_config(backend="multiprocessing"):
        assert_studies_equal(run_small_study(n_jobs=2, progress=True), run_small_study())
    assert "100%" in capfd.readouterr().err


def test_descriptions_are_deterministic_and_complete():
    assert describe_params({0, 8}) == describe_params({8, 0}) == "[0, 8]"
    assert "0x" not in describe_params(FunctionTransformer(lambda X: X))
    assert describe_params(np.arange(2000)) != describe_params(
        np.arange(2000) * (np.arange(2000) != 999)
    )
