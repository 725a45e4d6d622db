"""grades.csv: what the instructor types there survives Excel and a second grading."""

import shutil
import subprocess

import pytest

from book._tools.grader import pipeline, spreadsheet
from tests.helpers.course import (
    ESSAY_COLUMN,
    SOURCE,
    edit_row,
    make_answered_notebook,
    read_rows,
    write_rows,
    write_submission,
)

NAMES = ["=1+1", "007", "élève", "学生甲"]


@pytest.fixture
def table(tmp_path, sums, grade):
    for name in NAMES:
        write_submission(tmp_path / "in" / name / "hw.ipynb", make_answered_notebook(sums))
    return grade()


def test_the_first_sheet(table):
    assert table.read_bytes().startswith(b"\xef\xbb\xbfstudent,")
    rows = read_rows(table)
    assert [row["student"] for row in rows] == ["'007", "'=1+1", "élève", "学生甲"]
    expected = {"status": "ok", "total": "5", "out of": "10", "to mark": "why", ESSAY_COLUMN: ""}
    assert rows[0].items() >= (expected | {"double [2]": "2", "square [3]": "3"}).items()


@pytest.mark.parametrize("text", ["=A1", "+1", "-x", "@x", "\t=1", "1-2", "1E5", "1" * 16, "'a"])
def test_text_that_excel_would_change_is_guarded(text):
    assert spreadsheet.escape_text(text) == f"'{text}"
    assert spreadsheet.unescape_text(spreadsheet.escape_text(text)) == text


def test_everything_typed_survives_two_more_gradings(table, grade):
    typed = {
        ESSAY_COLUMN: "3.5",
        "double [2]": "1",
        "adjustment": "-0.5",
        "comment": "Good,\n<b>but</b>",
    }
    edit_row(table, typed | {"tutor": "B"})
    rows = read_rows(table)
    write_rows(
        table, [*rows, dict.fromkeys(rows[0], "") | {"student": "on paper", ESSAY_COLUMN: "4"}]
    )
    for _ in range(2):
        first, *_, last = read_rows(grade())
        assert first.items() >= (typed | {"tutor": "B", "total": "7", "to mark": ""}).items()
        assert "double was set by hand; its tests give 2." in first["details"]
        assert (last["student"], last[ESSAY_COLUMN]) == ("on paper", "4")
    page = next(table.parent.glob("feedback/007-*")).read_text()
    assert "7 of 10 points" in page and "&lt;b&gt;but" in page
    edit_row(table, {"double [2]": ""})
    assert read_rows(grade())[0]["total"] == "8"


@pytest.mark.parametrize(
    ("separator", "encoding", "mark", "total"),
    [
        (",", "utf-8", "2.5", "7.5"),
        (",", "utf-8-sig", "2,5", "7.5"),
        (";", "utf-8-sig", "2,50", "7,5"),
        ("\t", "utf-8", " 2.5 ", "7.5"),
        (",", "utf-8", "2.50E+00", "7.5"),
        (",", "ascii", "2.5", "7.5"),  # names become question marks
    ],
)
def test_a_sorted_and_resaved_sheet_gives_the_same(table, grade, separator, encoding, mark, total):
    rows = read_rows(table)
    rows[3][ESSAY_COLUMN] = mark
    write_rows(table, [dict(reversed(row.items())) for row in rows[::-1]], separator, encoding)
    for _ in range(2):
        rows = read_rows(grade(), separator)
        assert [row["total"] for row in rows] == ["5", "5", "5", total]
        assert rows[3]["student"] == "学生甲"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda p: write_rows(p, read_rows(p), ";", "cp1252"), "CSV UTF-8"),
        (lambda p: write_rows(p, read_rows(p), "\t", "utf-16"), "CSV UTF-8"),
        (lambda p: edit_row(p, {ESSAY_COLUMN: "02. Mai"}), "'02. Mai' under 'why .*not a number"),
        (lambda p: edit_row(p, {ESSAY_COLUMN: "45"}), "not from 0 to 5"),
        (lambda p: edit_row(p, {"total": "9"}), "adjustment"),
        (lambda p: edit_row(p, {"record": "id:"}), "record is damaged"),
        (lambda p: edit_row(p, {"student": "élève"}), "another student's record"),
        (lambda p: write_rows(p, read_rows(p) * 2), "same record"),
        (lambda p: p.write_bytes(p.read_bytes().replace(b",record", b",x")), "lacks.*record"),
        (lambda p: p.write_bytes(p.read_bytes().replace(b",3,,", b",3,2,5,")), "no heading"),
        (lambda p: p.write_bytes(p.read_bytes().replace(b"why [", b"the why [")), "was changed"),
        (lambda p: p.write_bytes(b""), "lacks"),
    ],
)
def test_a_doubtful_sheet_is_refused_and_left_alone(table, grade, damage, message):
    damage(table)
    before = table.read_bytes()
    with pytest.raises(SystemExit, match=message):
        grade()
    assert table.read_bytes() == before


def test_automatic_points_follow_a_resubmission_and_hand_marks_ask_for_a_recheck(
    tmp_path, table, sums, grade
):
    edit_row(table, {ESSAY_COLUMN: "4"})
    write_submission(
        tmp_path / "in/007/hw.ipynb", make_answered_notebook(sums, {"write-square": ""})
    )
    for _ in range(2):
        row = read_rows(grade())[0]
        assert (row["square [3]"], row[ESSAY_COLUMN], row["to mark"]) == ("0", "4", "recheck")
    edit_row(table, {"to mark": ""})
    assert read_rows(grade())[0]["to mark"] == ""


def test_marks_outlive_the_students_file(tmp_path, table, grade):
    edit_row(table, {ESSAY_COLUMN: "4"})
    (tmp_path / "in/007").rename(tmp_path / "away")
    row = read_rows(grade())[0]
    assert (row["student"], row["status"], row["total"]) == ("'007", "ok", "9")
    (tmp_path / "away").rename(tmp_path / "in/007")
    assert [row["total"] for row in read_rows(grade())] == ["9", "5", "5", "5"]


def test_marks_outlive_changes_to_their_question(table, source, grade):
    edit_row(table, {ESSAY_COLUMN: "4"})
    source.write_text(SOURCE.replace('"points": 5', '"points": 3'))
    with pytest.raises(SystemExit, match="now worth 3"):
        grade()
    source.write_text(SOURCE.replace('"points": 5', '"points": 6'))
    row = read_rows(grade())[0]
    assert (row["why [6 by hand]"], row["to mark"], ESSAY_COLUMN in row) == ("4", "recheck", False)
    source.write_text(SOURCE.replace('"why"', '"how"'))
    for _ in range(2):
        row = read_rows(grade())[0]
        assert (row["why [6 by hand]"], row["how [5 by hand]"], row["total"]) == ("4", "", "5")


def test_a_mark_typed_during_the_run_is_kept(table, grade, monkeypatch):
    monkeypatch.setattr(pipeline, "check_solution", lambda *_: edit_row(table, {ESSAY_COLUMN: "1"}))
    assert read_rows(grade())[0]["total"] == "6"
    assert read_rows(table.with_name("grades.previous.csv"))[0]["total"] == "5"


def test_a_grader_error_neither_gives_a_zero_nor_erases_points(
    tmp_path, sums, table, grade, monkeypatch
):
    edit_row(table, {ESSAY_COLUMN: "4"})
    write_submission(tmp_path / "in/a.ipynb", make_answered_notebook(sums))
    monkeypatch.setattr(pipeline, "autograde_notebook", lambda *_: 1 / 0)
    rows = read_rows(grade())
    assert {row["status"] for row in rows} == {"grader error"}
    assert [row["total"] for row in rows] == ["9", "5", "", "5", "5"]


def test_the_grades_never_go_among_the_submissions(tmp_path, table, grade):
    with pytest.raises(SystemExit, match="outside"):
        grade(f"--grades={tmp_path / 'in' / 'grades'}")


@pytest.mark.parametrize("case", [str.upper, str.title, str.lower])
@pytest.mark.parametrize("start", ["", "sep=;\r\n", '"sep=;"\n', "sep=;;;;\n;;;\n", "\r\n"])
def test_headings_in_another_case_and_a_sep_line_change_nothing(table, grade, case, start):
    edit_row(table, {ESSAY_COLUMN: "2,5", "double [2]": "1", "Tutor": "B"})
    rows = read_rows(table)
    write_rows(table, [{case(name): value for name, value in row.items()} for row in rows], ";")
    table.write_text(start + table.read_text("utf-8-sig"), "utf-8-sig")
    first = read_rows(grade(), ";")[0]
    assert (first["total"], first[ESSAY_COLUMN], first[case("Tutor")]) == ("6,5", "2,5", "B")
    assert len(first) == len(rows[0])


@pytest.mark.libreoffice
@pytest.mark.parametrize(("separator", "language"), [(",", 1033), (";", 1031)])
def test_a_round_trip_through_libreoffice(tmp_path, table, grade, separator, language):
    """Open it as in the USA or in Germany, save it as a workbook, and export that as CSV."""
    comment = '=1+1, "good";\nbut short'
    edit_row(table, {ESSAY_COLUMN: "2.5", "adjustment": "-1", "comment": f"'{comment}"})
    rows = read_rows(table)
    rows[0][ESSAY_COLUMN] = spreadsheet.format_number(2.5, separator)
    write_rows(table, rows, separator)
    before = read_rows(grade(), separator)
    options = f"Text - txt - csv (StarCalc):{ord(separator)},34,76,1,,{language}"
    office = ["soffice", "--headless", f"-env:UserInstallation={(tmp_path / 'office').as_uri()}"]
    for step in (
        [f"--infilter={options}", "--convert-to", "xlsx", table],
        ["--convert-to", f"csv:{options}", "grades.xlsx"],
    ):
        subprocess.run([*office, *step], cwd=tmp_path, check=True)
    shutil.copyfile(tmp_path / "grades.csv", table)
    assert read_rows(grade(), separator) == before
    assert spreadsheet.parse_number(before[0]["total"]) == 6.5
