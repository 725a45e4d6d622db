"""The paper's experiments: their data, their pools, and when a stored study is used."""

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from tests.helpers.studies import assert_studies_equal
from vrsel import datasets, studies


def test_letter_is_the_first_half_of_the_alphabet_against_the_second(require_data):
    _, letters = require_data("letter")
    assert studies.source("letter")[1].tolist() == [int(c in "NOPQRSTUVWXYZ") for c in letters]


def test_rounded_regression_against_a_fitted_line():
    x, codes = np.arange(6.0), np.array([0, 0, 1, 1, 2, 2])
    new, labels = np.linspace(-9, 15, 40), np.array(["a", "b", "c"])
    model = studies.lineup("avila")["least squares"].fit(x[:, None], labels[codes])
    nearest = np.abs(np.polyval(np.polyfit(x, codes, 1), new)[:, None] - [0, 1, 2]).argmin(axis=1)
    assert model.predict(new[:, None]).tolist() == labels[nearest].tolist()


@pytest.mark.parametrize("lineup", ["paper", "modern"])
def test_renamed_and_removed_candidates_use_the_stored_study(lineup):
    pool = studies.lineup("data2", lineup)
    study = studies.experiment("data2", {"mine": pool["SVM"], "tree": pool["tree"]}, 100, 30)
    assert study.names == ["mine", "tree"]
    assert studies.origin(study) == "stored study, 30 repetitions"
    np.testing.assert_array_equal(study.errors, studies.paper("data2", lineup).errors[:30, [3, 0]])


@pytest.mark.parametrize(
    "change",
    [
        {"n_samples": 60},
        {"label": "zero"},
        {"candidates": {"naive Bayes": GaussianNB(var_smoothing=0.5)}},
        {"candidates": {"one": GaussianNB(), "copy": GaussianNB()}},
    ],
)
def test_other_settings_are_run_with_a_progress_bar(change, capsys):
    settings = {"candidates": {"naive Bayes": GaussianNB()}, "n_samples": 200} | change
    study = studies.experiment("data1", repetitions=3, **settings)
    assert studies.origin(study) == "your own study, 3 repetitions"
    assert "3/3" in capsys.readouterr().err
    data = studies.source("data1", settings.get("label", "balanced"))
    plain = studies.run(
        data, settings["candidates"], n_samples=settings["n_samples"], repetitions=3
    )
    np.testing.assert_array_equal(study.errors, plain.errors)


def test_missing_data_give_the_cause_and_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setenv("VRSEL_DATA", str(tmp_path))
    assert studies.experiment("letter", studies.lineup("letter")).repetitions == 1000
    with pytest.raises(
        datasets.DataUnavailableError, match=r"(?s)default settings.*OFFLINE.*route"
    ):
        studies.experiment("letter", studies.lineup("letter"), 60)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "iris"}, "name must be an experiment.*got 'iris'"),
        ({"lineup": "new"}, "'paper' or 'modern'"),
        ({"repetitions": 1001}, "1000 repetitions are stored.*recompute=True"),
    ],
)
def test_invalid_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        studies.paper(**{"name": "data1"} | arguments)


def test_an_experiment_resumes_from_its_checkpoint(tmp_path, capsys):
    path, candidates = tmp_path / "study.npz", {"naive Bayes": GaussianNB()}
    studies.experiment("data2", candidates, 40, 2, checkpoint=path)
    assert studies.load(path).repetitions == 2
    capsys.readouterr()
    resumed = studies.experiment("data2", candidates, 40, 3, checkpoint=path)
    progress = capsys.readouterr().err
    assert "2/3" in progress and "0/3" not in progress
    assert_studies_equal(resumed, studies.experiment("data2", candidates, 40, 3))
