"""Grading again: a late export, a resubmission, an outdated sheet and a forgotten option."""

import shutil

import pytest

from book._tools.grader import pipeline
from book._tools.grader.release import assignment
from tests.helpers.course import (
    ESSAY_COLUMN,
    SOURCE,
    edit_row,
    make_answered_notebook,
    read_feedback_pages,
    read_rows,
    read_totals,
    write_rows,
    write_submission,
)


@pytest.fixture
def table(tmp_path, sums, grade):
    write_submission(
        tmp_path / "in/a.ipynb", make_answered_notebook(sums, {"why": "An early answer."})
    )
    (tmp_path / "in/b.ipynb").write_text("{")
    return grade()


def test_a_late_export_joins_the_class(tmp_path, sums, grade, table):
    edit_row(table, {ESSAY_COLUMN: "4"})
    shutil.rmtree(tmp_path / "in")
    write_submission(tmp_path / "late/c.ipynb", make_answered_notebook(sums))
    for _ in range(2):
        grade(export="late")
        assert read_totals(table) == {"a": ("ok", "9"), "b": ("corrupt file", ""), "c": ("ok", "5")}
    assert (
        "9 of 10 points" in read_feedback_pages(table)["a"]
        and "def double" in read_feedback_pages(table)["a"]
    )
    assert "An early answer." in table.with_name("marking.html").read_text()


def test_the_first_export_does_not_undo_a_later_one(tmp_path, sums, grade, table):
    write_submission(tmp_path / "late/b.ipynb", make_answered_notebook(sums))
    grade(export="late")
    assert read_totals(grade()) == {"a": ("ok", "5"), "b": ("ok", "5")}


def test_a_late_file_is_compared_with_the_class(tmp_path, source, sums, grade, table):
    other = source.with_name("other.md")
    other.write_text(
        SOURCE.replace("double", "twice").replace("square", "power").replace("why", "x")
    )
    (tmp_path / "late").mkdir()
    (tmp_path / "late/d.ipynb").write_text("{")
    write_submission(tmp_path / "late/c.ipynb", assignment.load_assignment(other).released)
    rows = [(row["assignment"], row["status"]) for row in read_rows(grade(export="late"))[2:]]
    assert rows == [("other", "other assignment"), ("sums", "corrupt file")]
    write_submission(tmp_path / "late/c.ipynb", make_answered_notebook(sums))
    assert [row["assignment"] for row in read_rows(grade(export="late"))] == ["sums"] * 4
    assert len(list(table.parent.glob("feedback/c-*"))) == 1


def test_options_are_remembered_until_others_are_given(grade, table, monkeypatch, capsys):
    limits_used = []
    monkeypatch.setattr(
        pipeline, "check_solution", lambda _, limits: limits_used.append(limits.seconds)
    )
    before = read_totals(grade("--time-limit=90"))
    assert read_totals(grade(sources=None)) == before
    assert "As before, SOURCES=" in capsys.readouterr().out
    grade("--time-limit=40")
    assert limits_used == [90, 90, 40]


def test_a_change_in_the_points_is_reported(source, grade, table, capsys):
    source.write_text(SOURCE.replace("points: 3", "points: 1"))
    grade()
    assert "a: the same work now earns -2" in capsys.readouterr().out


def test_a_damaged_history_stops_the_command(grade, table):
    table.with_name("history.json").write_text("{")
    with pytest.raises(SystemExit, match="damaged"):
        grade()


def test_saving_an_outdated_sheet_loses_no_student_and_no_mark(
    tmp_path, sums, grade, table, capsys
):
    outdated_rows = read_rows(table)
    write_submission(tmp_path / "late/c.ipynb", make_answered_notebook(sums))
    grade(export="late")
    shutil.rmtree(tmp_path / "late")
    edit_row(table, {"comment": "Good.", "tutor": "B"}, row=0)
    edit_row(table, {ESSAY_COLUMN: "3", "square [3]": "1"}, row=2)
    rows = read_rows(table)
    write_rows(table, [*rows, dict.fromkeys(rows[0], "") | {"student": "on paper", "total": "8"}])
    grade()

    outdated_rows[0][ESSAY_COLUMN] = "4"
    write_rows(table, outdated_rows)
    for _ in range(2):
        assert read_totals(grade()) == {
            "a": ("ok", "9"),
            "b": ("corrupt file", ""),
            "c": ("ok", "6"),
            "on paper": ("", "8"),
        }
    assert read_rows(table)[0].items() >= {"comment": "Good.", "tutor": "B"}.items()
    assert "6 of 10 points" in read_feedback_pages(table)["c"]
    report = capsys.readouterr().out
    assert report.count("c: the row was missing") == report.count("'Good.' is restored") == 1


def test_a_mark_that_an_outdated_sheet_changes_is_reported(grade, table, capsys):
    edit_row(table, {ESSAY_COLUMN: "1"})
    outdated_content = grade().read_bytes()
    edit_row(table, {ESSAY_COLUMN: "4"})
    grade()
    assert "outdated copy" not in capsys.readouterr().out
    table.write_bytes(outdated_content)
    grade()
    assert "changed 'why [5 by hand]' from '4' to '1'" in capsys.readouterr().out


def test_a_deleted_sheet_is_restored_with_its_marks(grade, table):
    edit_row(table, {ESSAY_COLUMN: "4"})
    content = grade().read_bytes()
    table.unlink()
    assert grade().read_bytes() == content


def test_a_student_is_removed_on_request(tmp_path, grade, table):
    edit_row(table, {"status": "Remove"}, row=1)
    with pytest.raises(SystemExit, match="still holds their file"):
        grade()
    (tmp_path / "in/b.ipynb").unlink()
    for _ in range(2):
        assert list(read_totals(grade())) == list(read_feedback_pages(table)) == ["a"]


def test_other_sources_do_not_erase_the_stored_work(tmp_path, source, sums, grade, table):
    other_source = tmp_path / "other/other.md"
    other_source.parent.mkdir()
    other_source.write_text(SOURCE)
    for export in ("late", "later"):
        write_submission(tmp_path / export / f"{export}.ipynb", make_answered_notebook(sums))
    shutil.rmtree(tmp_path / "in")
    assert read_totals(grade(export="late", sources=other_source.parent))["a"][0] == "not in folder"
    assert read_totals(grade(export="later"))["a"] == ("ok", "5")


@pytest.mark.parametrize("export", ["in", "late"])
@pytest.mark.parametrize(
    "files",
    [
        {"a.ipynb": ""},
        {"a.zip": "PK"},
        {"a.ipynb": {"cells": []}},
        {"a.ipynb": {"why": "One."}, "a (1).ipynb": {"why": "Two."}},
    ],
    ids=["corrupt", "no notebook", "not an assignment", "several notebooks"],
)
def test_an_ungradable_resubmission_keeps_the_grade(tmp_path, sums, grade, table, export, files):
    edit_row(table, {ESSAY_COLUMN: "4.5"})
    if export == "in":
        (tmp_path / "in/a.ipynb").unlink()
    for name, content in files.items():
        notebook = make_answered_notebook(sums, content) if "why" in content else content
        write_submission(tmp_path / export / name, notebook)
    for name in (export, export, "in"):
        assert read_totals(grade(export=name))["a"] == ("earlier work kept", "9.5")
    row = read_rows(table)[0]
    assert row["to mark"] == "" and row["details"].count("was not graded") == 1
    assert "your earlier one counts" in read_feedback_pages(table)["a"]

    write_submission(tmp_path / "final/a.ipynb", make_answered_notebook(sums, {"write-square": ""}))
    assert read_totals(grade(export="final"))["a"] == ("ok", "6.5")


def test_new_work_that_earns_less_is_reported(tmp_path, sums, grade, table, capsys):
    write_submission(tmp_path / "late/a.ipynb", sums.released)
    grade(export="late")
    assert "a: the new work earns -5" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("adjustment", "to_mark", "text"),
    [("0", "", "0 of 10"), ("2", "", "2 of 10"), ("-2", "double square why", "so far")],
)
def test_an_adjustment_grades_an_ungradable_file(grade, table, adjustment, to_mark, text):
    edit_row(table, {"adjustment": adjustment}, row=1)
    for _ in range(2):
        row = read_rows(grade())[1]
        assert (row["total"], row["to mark"]) == (adjustment, to_mark)
    page = read_feedback_pages(table)["b"]
    assert text in page and ("Awaits marking" in page) == bool(to_mark)


def test_an_adjustment_is_rechecked_when_work_arrives(tmp_path, sums, grade, table):
    edit_row(table, {"adjustment": "2"}, row=1)
    write_submission(tmp_path / "late/b.ipynb", make_answered_notebook(sums))
    assert read_rows(grade(export="late"))[1]["to mark"] == "why recheck"


def test_students_see_no_text_that_is_meant_for_the_instructor(tmp_path, sums, grade, table):
    for answer in ("One", "Two"):
        notebook = make_answered_notebook(sums, {"why": answer})
        write_submission(tmp_path / f"in/c/{answer}.ipynb", notebook)
    pages = read_feedback_pages(grade())
    assert "empty or damaged" in pages["b"] and "notebooks that differ" in pages["c"]
    assert "grade again" in read_rows(table)[2]["details"] and "grade again" not in pages["c"]
    assert "JSON" not in pages["b"] + table.read_text()
