"""Who handed in what, from the folders that course platforms export."""

import json
import unicodedata

import pytest

from book._tools.grader import GraderError
from book._tools.grader.collect.submissions import find_submissions
from tests.helpers.course import make_answered_notebook, write_submission


@pytest.fixture
def list_submissions(tmp_path, sums, assignments):
    def summarize_submissions():
        return [
            (s.student, s.assignment and s.assignment.name, bool(s.notebook), *dict(s.problems))
            for s in find_submissions(tmp_path / "in", [*assignments.values(), sums])
        ]

    return summarize_submissions


@pytest.mark.parametrize(
    ("path", "student"),
    [
        ("first student/hw1 (1).ipynb", "first student"),
        ("学生甲/作业/最终版.IPYNB", "学生甲"),
        (unicodedata.normalize("NFD", "élève/hw.ipynb"), "élève"),
        ("student.one (2).ipynb", "student.one"),
        ("student-Copy1.ipynb.json", "student"),
        ("onestudent_4021_998877_hw1 (1)-2.ipynb", "onestudent (4021)"),
        ("onestudent_4021_998877_2_variance.ipynb", "onestudent (4021)"),
        ("onestudent_4021_998877_hw_1_2026_x.ipynb", "onestudent (4021)"),
        ("onestudent_4021_998877_20231234_hw.ipynb", "onestudent_4021_998877"),  # two readings
        ("anon_Ab3xZ_998877_hw1.ipynb", "anon (Ab3xZ)"),
        ("red_team_4021_998877_hw1.ipynb", "red_team (4021)"),
        ("team_12_4021_998877_hw1.ipynb", "team_12_4021"),
        ("hw_1_20231234_a.ipynb", "hw_1_20231234_a"),
        ("submissions/onestudent_4021_998877_hw1.ipynb", "onestudent (4021)"),
        ("a/b/Élève Un_5512_assignsubmission_file/hw.ipynb", "Élève Un (5512)"),
        ("Élève Un_5512_assignsubmission_file_/hw_1_2024_x.ipynb", "Élève Un (5512)"),
        ("Élève Un_5512_assignsubmission_file/hw.ipynb", "Élève Un (5512)"),
        ("Élève Un_5512_assignsubmission_file_hw1.ipynb", "Élève Un (5512)"),
    ],
)
def test_the_student_comes_from_the_path_and_the_assignment_from_the_cells(
    tmp_path, sums, list_submissions, path, student
):
    write_submission(tmp_path / "in" / path, make_answered_notebook(sums))
    assert list_submissions() == [(student, "sums", True)]


@pytest.mark.parametrize(
    "paths",
    [
        ["a/hw1.ipynb", "a/hw1 (1).ipynb"],
        ["a.ipynb", "a (1).ipynb"],
        ["a.ipynb", "a/hw.ipynb"],
        ["a_401_1001_hw.ipynb", "a_401_1002_final.ipynb"],
    ],
)
def test_two_notebooks_are_reported_unless_they_are_the_same(
    tmp_path, sums, list_submissions, paths
):
    for path in paths:
        write_submission(tmp_path / "in" / path, make_answered_notebook(sums))
    assert [row[2:] for row in list_submissions()] == [(True,)]
    write_submission(
        tmp_path / "in" / paths[0], make_answered_notebook(sums, {"why": "Second thoughts."})
    )
    assert [row[2:] for row in list_submissions()] == [(False, "several notebooks")]


def test_namesakes_stay_apart_and_clutter_is_ignored(tmp_path, sums, list_submissions):
    for path in ["a_1_1001_hw.ipynb", "a_2_1002_hw.ipynb", "b/hw.ipynb"]:
        write_submission(tmp_path / "in" / path, make_answered_notebook(sums))
    for path in ["b/.ipynb_checkpoints/hw-checkpoint.ipynb", "__MACOSX/b/hw.ipynb", "b/._hw.ipynb"]:
        write_submission(tmp_path / "in" / path, sums.released)
    write_submission(tmp_path / "in/b/Untitled.ipynb", {"cells": []})
    assert list_submissions() == [(name, "sums", True) for name in ["a (1)", "a (2)", "b"]]


@pytest.mark.parametrize(
    "content",
    [b"", b"\x00\xff", b"<html>", b"[]", b'{"cells": [', b'{"cells": [1]}', b'{"cells": null}'],
)
def test_a_corrupt_file_is_named_as_such(tmp_path, sums, list_submissions, content):
    write_submission(tmp_path / "in/a.ipynb", make_answered_notebook(sums))
    (tmp_path / "in/b.ipynb").write_bytes(content)
    assert list_submissions()[1] == ("b", "sums", False, "corrupt file")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_notebook_saved_by_a_windows_editor_is_read(tmp_path, sums, list_submissions, encoding):
    write_submission(tmp_path / "in/a.ipynb", {}).write_text(
        json.dumps(make_answered_notebook(sums)), encoding
    )
    assert list_submissions() == [("a", "sums", True)]


def test_nobody_drops_out_of_the_list(tmp_path, sums, assignments, list_submissions):
    for path in ["a.ipynb", "b.ipynb"]:
        write_submission(tmp_path / "in" / path, make_answered_notebook(sums))
    write_submission(tmp_path / "in/c.ipynb", assignments[3].released)
    write_submission(tmp_path / "in/d.ipynb", {"cells": [{"cell_type": "code", "source": "1 + 1"}]})
    write_submission(tmp_path / "in/e/work.zip", "")
    (tmp_path / "in/f").mkdir()
    assert list_submissions()[2:] == [
        ("c", "3-criterion", True, "other assignment"),
        ("d", "sums", False, "not an assignment"),
        ("e", "sums", False, "no notebook"),
        ("f", "sums", False, "no notebook"),
    ]


def test_a_missing_or_empty_folder_is_an_error(tmp_path, list_submissions):
    with pytest.raises(GraderError, match="not a directory"):
        list_submissions()
    (tmp_path / "in").mkdir()
    with pytest.raises(GraderError, match="nothing to grade"):
        list_submissions()


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("a_LATE_4021_998877_hw.ipynb", ("a (4021)", True, "late")),
        ("team_1_LATE_4021_998877_hw.ipynb", ("team_1 (4021)", True, "late")),
        ("LATE_anon_Ab3xZ_998877_hw.ipynb", ("anon (Ab3xZ)", True, "late")),
        ("a_4021_link.html", ("a (4021)", False, "no notebook")),
        ("a_LATE_4021_text.html", ("a (4021)", False, "no notebook", "late")),
        ("anon_Ab3xZ_link.html", ("anon (Ab3xZ)", False, "no notebook")),
    ],
)
def test_canvas_says_what_is_late_and_what_is_a_link(
    tmp_path, sums, list_submissions, path, expected
):
    write_submission(tmp_path / "in" / path, make_answered_notebook(sums))
    assert [(row[0], *row[2:]) for row in list_submissions()] == [expected]


@pytest.mark.parametrize(
    "names",
    [
        ["hw_1_20231234_a", "hw_1_20231235_b"],
        ["hw_12_1234_a", "hw_12_1235_b"],
        [f"stat_4021_2023123{i}_hw" for i in range(4)],
        ["a_2024_1015_hw", "b_2024_1016_hw"],
    ],
)
def test_names_that_only_look_like_canvas_stay_apart(tmp_path, sums, list_submissions, names):
    for name in names:
        write_submission(
            tmp_path / "in" / f"{name}.ipynb", make_answered_notebook(sums, {"why": name})
        )
    assert list_submissions() == [(name, "sums", True) for name in names]


@pytest.mark.parametrize(
    ("paths", "students"),
    [
        (["export/a.ipynb", "export/b.ipynb", "export.zip", "__MACOSX/x"], ["a", "b"]),
        (["course/week/a/hw.ipynb", "course/week/b/hw.ipynb"], ["a", "b"]),
        (["a/hw.ipynb", "a/data/x.csv"], ["a"]),
        (["a/hw.ipynb", "b/hw_10_2024_x.ipynb"], ["a", "b"]),
        (
            ["one/a_401_1001_hw.ipynb", "one/b_402_1002_hw.ipynb", "c_403_1003_hw.ipynb"],
            ["a (401)", "b (402)", "c (403)"],
        ),
    ],
)
def test_a_folder_round_the_export_is_not_a_student(
    tmp_path, sums, list_submissions, paths, students
):
    for path in paths:
        write_submission(tmp_path / "in" / path, make_answered_notebook(sums))
    assert list_submissions() == [(name, "sums", True) for name in students]


def test_a_symlink_to_another_students_notebook_is_not_followed(tmp_path, sums, list_submissions):
    path = write_submission(tmp_path / "in/a.ipynb", make_answered_notebook(sums))
    (tmp_path / "in/b.ipynb").symlink_to(path)
    assert list_submissions()[1] == ("b", "sums", False, "corrupt file")
