"""Graded directories and handed-out notebooks of releases 0.1 and 0.2 still work."""

import json
import shutil
import zipfile

import pytest
from nbformat import v4
from nbgrader.utils import is_solution

from book._tools.grader import pipeline
from book._tools.grader.__main__ import main
from book._tools.grader.collect.submissions import identify_assignment
from book._tools.grader.execute.autograde import autograde_notebook
from book._tools.grader.execute.kernel import Limits
from book._tools.grader.execute.steps import make_execution_plan
from book._tools.grader.notebook import read_notebook
from tests.helpers.course import (
    ESSAY_COLUMN,
    SOURCE,
    make_answered_notebook,
    read_feedback_pages,
    read_rows,
    read_totals,
    write_gradebook,
    write_submission,
    write_worksheet,
)

pytestmark = pytest.mark.usefixtures("no_kernel")

TOTALS_0_2 = {
    "four (4025)": ("late", "8"),
    "leeann_42 (998879)": ("ok", "7"),
    "one (4021)": ("ok", "9.5"),
    "three (4024)": ("corrupt file", ""),
    "two (4022)": ("ok", "6"),
}


def grade_again(directory, export, output, *options, has_sources=True):
    options += (f"--sources={directory / 'sources'}",) if has_sources else ()
    options += (f"--grades={directory / output}", "--jobs=1", "--no-sandbox")
    main(["grade", str(directory / export), *options])
    return directory / output / "grades.csv"


def test_a_directory_from_0_1_keeps_every_manual_mark(released):
    for _ in range(2):
        table = grade_again(released / "0.1", "class", "class-graded")
        assert read_totals(table) == {
            "anon (Ab3xZ)": ("ok", "6"),
            "hw_1_20231234_a": ("ok", "5"),
            "hw_1_20231235_b": ("ok", "5"),
            "one (4021)": ("ok", "9.5"),
            "team_red (4023)": ("ok", "7"),
            "three (4024)": ("corrupt file", ""),
            "two (4022)": ("late", "5"),
            "on paper": ("", ""),
        }
    rows = read_rows(table)
    manual_cells = (rows[3]["comment"], rows[4]["tutor"], rows[7][ESSAY_COLUMN])
    assert manual_cells == ("Clear, and short.", "B", "4")
    assert not any("recheck" in row["to mark"] for row in rows)
    assert len(read_feedback_pages(table)) == 7


def test_a_late_export_joins_a_directory_from_0_1(released, sums):
    write_submission(released / "0.1/late/four_4025_998890_hw.ipynb", make_answered_notebook(sums))
    write_submission(released / "0.1/late/one_4021_998891_hw.ipynb", "corrupt")
    versions = []
    for _ in range(2):
        table = grade_again(released / "0.1", "late", "class-graded")
        versions.append((table.read_bytes(), read_feedback_pages(table)))
    assert versions[0] == versions[1]
    totals, pages = read_totals(table), read_feedback_pages(table)
    assert totals["one (4021)"] == ("earlier work kept", "9.5")
    assert totals["two (4022)"] == ("ok", "5")
    assert totals["three (4024)"] == ("corrupt file", "") and len(totals) == 8
    assert all(
        part in pages["one_4021"] for part in ["9.5 of 10", "The first student", "def double"]
    )
    assert "JSONDecodeError" not in pages["three_4024"]


@pytest.mark.parametrize("change", [("points: 3", "points: 4"), ("square(-7) == 49", "False")])
def test_a_directory_from_0_1_is_not_regraded_with_other_sources_by_default(
    released, source, monkeypatch, change
):
    source.write_text(SOURCE.replace(*change))
    monkeypatch.setattr(pipeline, "SOURCE_DIRECTORY", source.parent)
    monkeypatch.setattr(pipeline, "check_solution", lambda *_: None)
    table = released / "0.1/class-graded/grades.csv"
    content = table.read_bytes()
    with pytest.raises(SystemExit, match="SOURCES=directory"):
        grade_again(released / "0.1", "class", "class-graded", has_sources=False)
    assert table.read_bytes() == content


def test_a_directory_from_0_2_keeps_its_marks_late_work_and_options(released, capsys):
    for _ in range(2):
        table = grade_again(released / "0.2", "canvas", "canvas-graded")
        assert read_totals(table) == TOTALS_0_2
    four, _, one, _, two = rows = read_rows(table)
    assert (four["adjustment"], one["comment"], two["tutor"]) == ("-2", "Clear, and short.", "B")
    assert not any("recheck" in row["to mark"] for row in rows)
    assert "The late answer." in read_feedback_pages(table)["four_4025"]
    report = capsys.readouterr().out
    assert "As before, TIME_LIMIT=60" in report and "restored" not in report
    # Release 0.2 wrote the others' feedback, and took the file id for one student's id.
    with zipfile.ZipFile(table.parent / "upload/canvas-sums-feedback-2.zip") as archive:
        assert archive.namelist() == ["student_4025_998890_feedback.ipynb"]
    assert "998879" not in (table.parent / "upload/canvas-sums-grades.csv").read_text()


def test_a_roster_corrects_an_id_that_0_2_misread(released):
    roster = write_gradebook(released / "gradebook.csv", [("Lee, Ann", "42", "")])
    for options in ([roster], []):
        totals = read_totals(grade_again(released / "0.2", "canvas", "canvas-graded", *options))
        assert totals["leeann (42)"] == ("ok", "7") and len(totals) == 5


def test_an_outdated_sheet_from_0_2_does_not_drop_the_late_student(released):
    directory = released / "0.2/canvas-graded"
    shutil.copyfile(directory / "grades.previous.csv", directory / "grades.csv")
    table = grade_again(released / "0.2", "canvas", "canvas-graded")
    assert read_totals(table) == TOTALS_0_2 | {"four (4025)": ("late", "5")}


def test_a_moodle_directory_from_0_2_fills_in_a_worksheet(released):
    roster = write_worksheet(released / "worksheet.csv", {5512: {"Full name": "Student One"}})
    table = grade_again(released / "0.2", "moodle", "moodle-graded", roster)
    (row,) = read_rows(table.parent / "upload/moodle-sums-grades.csv")
    assert (row["Identifier"], row["Grade"]) == ("Participant 5512", "9")


@pytest.mark.parametrize(
    ("version", "number"), [*(("0.1", n) for n in range(1, 6)), *(("0.2", n) for n in range(1, 7))]
)
def test_a_handed_out_notebook_earns_every_point(released, assignments, version, number):
    assignment = assignments[number]
    path = released / version / "handed-out" / f"{assignment.name}.ipynb"
    assert identify_assignment(read_notebook(path), list(assignments.values())) is assignment
    assert list(make_execution_plan(read_notebook(path), assignment).answers.values()) == [""]

    notebook = v4.to_notebook(json.loads(path.read_bytes()))
    solutions = {cell.id: cell.source for cell in assignment.source.cells if is_solution(cell)}
    for cell in notebook.cells:
        if cell.cell_type == "code" and is_solution(cell):
            cell.source = solutions[cell.id]
        elif cell.cell_type == "code" and "nbgrader" not in cell.metadata:
            cell.source = ""  # these only draw the results, and they are slow
    notebook.cells[-2].source += "\n\nAn answer under the rubric."
    result = autograde_notebook(
        read_notebook(write_submission(path, notebook)), assignment, Limits()
    )
    assert list(result.remarks.values()) == ["Passed."] * 4
    assert {status for status, _ in result.problems} <= {"older version"}
    assert list(result.answers.values()) == ["An answer under the rubric."]
