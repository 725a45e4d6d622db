"""The chapter on one's own data, run up to the saved model on files that a reader may bring."""

from pathlib import Path

import joblib
import jupytext
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score

CHAPTER = Path(__file__).parents[2] / "book/practice/own-data.md"
IMPORTS, SETTINGS, *CELLS = [
    cell.source for cell in jupytext.read(CHAPTER).cells if cell.cell_type == "code"
]
SAVE_INDEX = next(index for index, source in enumerate(CELLS) if "joblib.dump" in source)
STEPS = [source for source in CELLS[:SAVE_INDEX] if "plots." not in source]


def make_patients(row_count, seed):
    rng = np.random.default_rng(seed)
    is_ill = rng.random(row_count) < 0.06
    return pd.DataFrame(
        {
            "code": [f"P{number}" for number in rng.permutation(row_count)],
            "line": range(row_count),
            "visit": pd.Timestamp("2023") + pd.to_timedelta(rng.integers(0, 700, row_count), "D"),
            "marker": rng.normal(1.0 * is_ill).round(2),
            "ill": np.where(is_ill, "yes", "no"),
        }
    )


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    """The notebook's variables after a run on a rare outcome, with only the file changed."""
    directory = tmp_path_factory.mktemp("own-data")
    patients = make_patients(400, seed=0)
    patients.loc[:19, "ill"] = None
    options = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y", "encoding": "utf-8-sig"}
    patients.to_csv(directory / "patients.csv", index=False, **options)
    variables = {}
    exec(IMPORTS.replace("plots.style()", "") + SETTINGS, variables)
    variables.update(file=directory / "patients.csv", label="ill", model_file=directory / "model")
    for source in [*STEPS, CELLS[SAVE_INDEX]]:
        exec(source, variables)
    return variables


def test_blank_labels_are_no_class(finished_run):
    assert set(finished_run["y"]) == {"no", "yes"}
    assert len(finished_run["unlabelled"]) == 20


def test_identifiers_are_dropped_and_dates_are_not_categories(finished_run):
    assert list(finished_run["X"]) == ["visit", "marker"]
    prepared = joblib.load(finished_run["model_file"])[0].transform(finished_run["X"])
    assert prepared.shape[1] == 5  # year, month, day, total seconds and the marker


def test_the_saved_model_predicts_a_rare_outcome(finished_run):
    patients = make_patients(3000, seed=1)
    y_pred = joblib.load(finished_run["model_file"]).predict(patients)
    assert recall_score(patients["ill"], y_pred, pos_label="yes") > 0.3


@pytest.mark.parametrize("interrupted_function", ["read_table", "compare", None])
def test_an_interrupted_run_saves_no_earlier_model(finished_run, tmp_path, interrupted_function):
    def raise_interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    variables = finished_run | {"model_file": tmp_path / "model"}
    if interrupted_function is None:  # only the settings cell was run again
        variables["file"] = "another.csv"
    else:
        variables[interrupted_function] = raise_interrupt
        with pytest.raises(KeyboardInterrupt):
            exec("\n".join(STEPS), variables)
    with pytest.raises(RuntimeError, match="has not finished"):
        exec(CELLS[SAVE_INDEX], variables)
    assert not variables["model_file"].exists()
