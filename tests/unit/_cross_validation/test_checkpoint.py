"""A checkpoint returns a fit only if the same call would make that fit again."""

import os
import signal
import subprocess
import sys
import warnings
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from joblib.externals.loky.process_executor import TerminatedWorkerError
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from vrsel import compare, simulators
from vrsel._cross_validation import checkpoint, worker

X, Y = simulators.gaussians(80, 0)
CANDIDATES = {"bayes": GaussianNB(), "tree": DecisionTreeClassifier(max_features=1)}


@pytest.fixture
def fitted_names(monkeypatch):
    """The name of the candidate of each fit in this process."""
    names, fit_and_predict = [], worker.SplitFitter.fit_and_predict

    def record_fit(self, candidate, step_ids):
        names.append(candidate.name)
        return fit_and_predict(self, candidate, step_ids)

    monkeypatch.setattr(worker.SplitFitter, "fit_and_predict", record_fit)
    return names


def assert_same_result(actual, expected):
    tables = (result.table.drop(columns="fit seconds") for result in (actual, expected))
    pd.testing.assert_frame_equal(*tables, check_exact=True)
    pd.testing.assert_frame_equal(actual.performance(), expected.performance(), check_exact=True)


def test_an_unseeded_call_resumes_after_an_interrupt(tmp_path, fitted_names, monkeypatch):
    fit = GaussianNB.fit

    def interrupt_fourth_fit(*arguments):
        if fitted_names.count("bayes") == 4:
            raise KeyboardInterrupt
        return fit(*arguments)

    monkeypatch.setattr(GaussianNB, "fit", interrupt_fourth_fit)
    with pytest.raises(KeyboardInterrupt):
        compare(CANDIDATES, X, Y, checkpoint=tmp_path)
    resumed = compare(CANDIDATES, X, Y, checkpoint=tmp_path)
    assert len(fitted_names) == 20 + 1
    assert_same_result(resumed, compare(CANDIDATES, X, Y, random_state=resumed.random_state))


def test_only_new_and_changed_candidates_are_fitted(tmp_path, fitted_names):
    compare(CANDIDATES, X, Y, checkpoint=tmp_path)
    fitted_names.clear()
    candidates = {"renamed": GaussianNB(), "tree": DecisionTreeClassifier(max_depth=1)}
    candidates["new"] = GaussianNB(var_smoothing=0.1)
    compare(candidates, X, Y, checkpoint=tmp_path, scoring=["roc_auc", "log_loss"])
    assert sorted(fitted_names) == ["new"] * 10 + ["tree"] * 10


@pytest.mark.parametrize(
    "change",
    [
        {"X": X + (np.arange(80) == 7)[:, None]},
        {"X": pd.DataFrame(X)},
        {"y": 1 - Y},
        {"cv": 10},
        {"random_state": 1},
        {"sample_weight": 1.0 + Y},
        {"groups": np.arange(80)},
    ],
    ids=lambda change: next(iter(change)),
)
def test_other_data_splits_or_seeds_reuse_nothing(change, tmp_path, fitted_names):
    arguments = {"X": X, "y": Y, "random_state": 0, "checkpoint": tmp_path}
    for changed in ({}, change):
        compare({"bayes": GaussianNB()}, **arguments | changed)
    assert len(fitted_names) == 20


def test_other_library_versions_reuse_nothing(tmp_path, fitted_names, monkeypatch):
    compare(CANDIDATES, X, Y, checkpoint=tmp_path)
    monkeypatch.setattr(checkpoint, "version", lambda name: "99")
    compare(CANDIDATES, X, Y, checkpoint=tmp_path)
    assert len(fitted_names) == 40


SOURCE = """
from sklearn.naive_bayes import GaussianNB
COLUMNS = [0, 1]
def select_columns(X):
    return X[:, COLUMNS] * 2
class Mine(GaussianNB):
    def fit(self, X, y):
        return super().fit(X + 0, y)
"""


@pytest.mark.parametrize(
    ("old", "new", "fit_count"),
    [
        ("\nCOL", "\n# a comment\nCOL", 10),
        ("0, 1", "0, 2", 20),
        ("* 2", "* 3", 20),
        ("+ 0", "+ 1", 20),
    ],
)
def test_an_edit_to_the_users_code_is_seen(old, new, fit_count, tmp_path, fitted_names):
    for source in (SOURCE, SOURCE.replace(old, new)):
        names = {"__name__": "__main__"}
        exec(source, names)
        model = make_pipeline(
            FunctionTransformer(lambda X, f=names["select_columns"]: f(X)), names["Mine"]()
        )
        compare({"a": model}, X, Y, checkpoint=tmp_path)
    assert len(fitted_names) == fit_count


@pytest.mark.parametrize(
    "source",
    [
        "@functools.cache\ndef get(): return {factor}\ndef scale(X): return X * get()",
        "project.settings.FACTOR = {factor}\ndef scale(X): return X * project.settings.FACTOR",
        "project.settings.get = lambda: {factor}\ndef scale(X): return X * project.settings.get()",
    ],
    ids=["cached function", "submodule constant", "submodule function"],
)
def test_an_edit_to_indirectly_used_code_is_seen(source, tmp_path, fitted_names, monkeypatch):
    project, settings = ModuleType("project"), ModuleType("project.settings")
    project.settings, settings.project = settings, project
    (directory := tmp_path / "my-packages").mkdir()
    project.__file__ = settings.__file__ = directory / "__init__.py"
    project.__file__.write_text("")
    monkeypatch.setitem(sys.modules, "project", project)
    fit_counts = []
    for factor in (2, 2, 3):
        names = {"__name__": "__main__", "project": project}
        exec(f"import functools\n{source.format(factor=factor)}", names)
        model = make_pipeline(FunctionTransformer(names["scale"]), GaussianNB())
        compare({"a": model}, X, Y, cv=2, checkpoint=tmp_path / "fits")
        fit_counts.append(len(fitted_names))
    assert fit_counts == [2, 2, 4]


def test_a_damaged_fit_is_made_again_and_no_file_holds_a_feature(tmp_path, fitted_names):
    expected = compare(CANDIDATES, X, Y, checkpoint=tmp_path, random_state=0)
    paths = sorted(tmp_path.iterdir())
    for path in paths:
        with np.load(path) as archive:
            assert set(archive) == {"header", "predict", "predict_proba"}
    paths[0].write_bytes(paths[0].read_bytes()[:100])
    assert_same_result(compare(CANDIDATES, X, Y, checkpoint=tmp_path, random_state=0), expected)
    assert len(paths) == 20 and len(fitted_names) == 21


class Unconverged(GaussianNB):
    def fit(self, X, y):
        warnings.warn("No convergence.", ConvergenceWarning, stacklevel=1)
        return super().fit(X, y)


def test_a_resumed_call_repeats_the_warnings(tmp_path, fitted_names):
    for _ in range(2):
        with pytest.warns(ConvergenceWarning, match="No convergence"):
            compare({"a": Unconverged()}, X, Y, checkpoint=tmp_path)
    assert len(fitted_names) == 10


def test_a_killed_worker_is_named_and_loses_no_finished_fit(tmp_path, fitted_names):
    class Crashes(GaussianNB):
        def fit(self, X, y):
            os.kill(os.getpid(), signal.SIGTERM)

    with pytest.raises(TerminatedWorkerError, match=r"being fitted: .*'crash'"):
        compare(CANDIDATES | {"crash": Crashes()}, X, Y, checkpoint=tmp_path, n_jobs=2)
    saved_count = len(list(tmp_path.glob("[!.]*-*.npz")))
    resumed = compare(CANDIDATES, X, Y, checkpoint=tmp_path)
    assert saved_count >= 2 and len(fitted_names) == 20 - saved_count
    assert_same_result(resumed, compare(CANDIDATES, X, Y, random_state=resumed.random_state))


SCRIPT = """
import os, sys
from sklearn.naive_bayes import GaussianNB
from vrsel import compare, simulators
class Mine(GaussianNB):
    def fit(self, X, y):
        print("fit", flush=True)
        if len(y) > 40 and os.environ["ACTION"] in {"die", "exit"}:
            os._exit(9)
        return super().fit(X, y)
compare({"a": Mine()}, *simulators.gaussians(80, 0), checkpoint=sys.argv[1])
"""


def test_a_new_process_resumes_after_a_killed_one(tmp_path):
    def count_fits(action):
        command = [sys.executable, "-c", SCRIPT, tmp_path]
        options = {"env": os.environ | {"ACTION": action}, "cwd": Path(__file__).parents[3]}
        return subprocess.run(command, capture_output=True, **options).stdout.count(b"fit")

    assert [count_fits("die"), count_fits("continue")] == [6 + 1, 4]


def test_a_file_is_refused_as_a_checkpoint(tmp_path):
    (path := tmp_path / "study.npz").write_text("mine")
    with pytest.raises(ValueError, match="checkpoint must be a directory"):
        compare(CANDIDATES, X, Y, checkpoint=path)
    assert path.read_text() == "mine"
