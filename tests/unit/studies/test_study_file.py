"""Study files: those of earlier releases open, and damaged ones are refused."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from tests.helpers.studies import (
    FIXTURES,
    X,
    assert_studies_equal,
    run_small_study,
)
from vrsel import studies

# Never write these two again: files like them must always open.
FORMAT_1 = FIXTURES / "study-format-1.npz"
RELEASE_0_2 = FIXTURES / "study-release-0.2.npz"


def write_modified_copy(path, header=(), **arrays):
    """Copy the format 1 file, with changes."""
    with np.load(FORMAT_1) as archive:
        content = dict(archive)
    content["header"] = json.dumps(json.loads(str(content["header"])) | dict(header))
    np.savez(path, **{k: v for k, v in (content | arrays).items() if v is not None})


def test_format_1_opens():
    study = studies.load(FORMAT_1)
    assert study.names == ["naïve <b>$x$</b>", "B"]
    first, second = [[0.05, 0.15] * 3, [0.12] * 6], [[np.nan] + [0.25] * 5, [0.5] * 6]
    np.testing.assert_array_equal(study.errors, [first, second])
    np.testing.assert_array_equal(study.truth, [[0.125, 0.25], [0.25, 0.5]])
    assert study.settings == {"n_samples": 200, "seed": 0}
    assert study.causes == {study.names[0]: "ValueError: one class"}
    assert study.warnings == {"UserWarning: slow": 2}
    assert study.counts(10).tolist() == [0, 2]


def test_a_checkpoint_of_release_0_2_opens_with_all_its_results():
    study = studies.load(RELEASE_0_2)  # 4 samples of 40 from 400 rows, so 360 test rows
    assert study.names == ["naive Bayes", "5-NN", "50-NN"]
    with np.load(RELEASE_0_2) as archive:
        np.testing.assert_array_equal(study.errors, archive["errors"])
        assert study.settings == json.loads(str(archive["header"]))["content"]["settings"]
    mistake_counts = [[67, 82, np.nan], [66, 69, np.nan], [76, 100, np.nan], [72, 76, np.nan]]
    np.testing.assert_allclose(360 * study.true_errors, mistake_counts)
    assert study.counts(1, "std").tolist() == [3, 1, 0]
    assert study.regret(1, "std") == pytest.approx((1 / 360, 1 / 360))  # 4 rows, in 1 of 4 samples
    assert study.failures["50-NN"] == 4 and "n_neighbors" in study.causes["50-NN"]


@pytest.mark.parametrize("name", ["study.npz", "new folder/résultats"])
def test_save_and_load(name, tmp_path):
    for study in (run_small_study(), studies.load(FORMAT_1)):
        study.save(str(tmp_path / name))
        assert_studies_equal(studies.load(tmp_path / name), study)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [tmp_path / name]


def test_an_interrupted_save_leaves_the_old_file(tmp_path, monkeypatch):
    def write_half(file, **arrays):
        Path(file).write_bytes(b"PK")
        raise KeyboardInterrupt

    path = tmp_path / "study.npz"
    path.write_bytes(FORMAT_1.read_bytes())
    monkeypatch.setattr(np, "savez_compressed", write_half)
    with pytest.raises(KeyboardInterrupt):
        run_small_study().save(path)
    assert path.read_bytes() == FORMAT_1.read_bytes() and list(tmp_path.iterdir()) == [path]


def test_a_truncated_file_is_refused(tmp_path):
    content, path = FORMAT_1.read_bytes(), tmp_path / "cut.npz"
    for length in range(0, len(content), 7):
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match=r"cut\.npz.*truncated"):
            studies.load(path)


def test_a_damaged_byte_is_detected_or_has_no_effect(tmp_path):
    content, path, refusal_count = FORMAT_1.read_bytes(), tmp_path / "flipped.npz", 0
    expected = studies.load(FORMAT_1)
    for i, byte in enumerate(content):
        path.write_bytes(content[:i] + bytes([byte ^ 0x41]) + content[i + 1 :])
        try:
            assert_studies_equal(studies.load(path), expected)
        except ValueError as error:
            assert "flipped.npz" in str(error) and "damaged" in str(error)
            refusal_count += 1
    assert refusal_count > len(content) / 2


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: path.write_text("a,b\n1,2\n"), "not a vrsel study"),
        (lambda path: path.write_bytes(pickle.dumps(X)), "not a vrsel study"),
        (lambda path: np.savez(path, errors=X), "not a vrsel study"),
        (lambda path: write_modified_copy(path, truth=np.array([{}, {}])), "not a vrsel study"),
        (
            lambda path: write_modified_copy(path, {"format": "vrsel grades"}),
            "holds a vrsel grades",
        ),
        (
            lambda path: write_modified_copy(path, {"version": 99}, truth=None),
            "version 99.*Upgrade vrsel",
        ),
        (lambda path: write_modified_copy(path, truth=None), "do not fit together"),
        (lambda path: write_modified_copy(path, truth=np.zeros((3, 2))), "do not fit together"),
        (lambda path: write_modified_copy(path, errors=np.zeros((2, 2))), "do not fit together"),
    ],
)
def test_other_files_are_refused_and_never_overwritten_by_a_run(write, message, tmp_path):
    path = tmp_path / "other.npz"
    write(path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        studies.load(path)
    with pytest.raises(ValueError, match=message):
        run_small_study(checkpoint=path)
    assert path.read_bytes() == before
