"""The files for Canvas and Moodle, read by the rules of those platforms' own importers.

Each reader below states the rules of the source that it names. No live server is involved.
"""

import csv
import shutil
import zipfile
from datetime import datetime

import nbformat
import pytest

from tests.helpers.course import (
    ESSAY_COLUMN,
    edit_row,
    make_answered_notebook,
    read_rows,
    read_totals,
    write_gradebook,
    write_rows,
    write_submission,
    write_worksheet,
)


def import_canvas_grades(path):
    """lib/gradebook_importer.rb. A blank grade would replace the one in the gradebook."""
    header, *rows = csv.reader(path.read_text("utf-8").splitlines())
    assert len(header) > 3 and "Student" in header[0] and "ID" in header[1]
    assert "Section" in header[2]  # the last column about the student, when no SIS id is given
    assert {len(row) for row in rows} == {len(header)}  # or it cannot tell the separator
    return {int(row[1]): float(row[3]) for row in rows if "Points Possible" not in row[0]}


def parse_canvas_feedback_name(name):
    """infer_comment_context_from_filename, in app/models/abstract_assignment.rb."""
    parts = [part for part in name.split("_") if part != "LATE"]
    assert not parts[-1].startswith("link") and not name.startswith("._")
    return tuple(parts[1:3] if parts[0] == "anon" else [p for p in parts if p.isdigit()][:2])


def import_moodle_grades(path, maximum=10):
    """mod/assign/feedback/offline/locallib.php, after feedback has just been uploaded."""
    grades = {}
    for row in read_rows(path):
        assert "Feedback comments" not in row  # a blank would erase a comment
        is_outdated = datetime.fromisoformat(row["Last modified (grade)"]) < datetime.now()
        if not is_outdated and 0 <= float(row["Grade"]) <= maximum:
            grades[int(row["Identifier"][len("Participant ") :])] = float(row["Grade"])
    return grades


def list_archive(path):
    with zipfile.ZipFile(path) as archive:
        return archive.namelist()


def parse_moodle_feedback_name(name):
    """is_valid_filename_for_import, in mod/assign/feedback/file/importziplib.php."""
    directory, file = name.split("/")
    _, participant, *plugin = directory.split("_", 4)
    assert plugin[:2] == ["assignsubmission", "file"] and file[0] not in ".~"
    return int(participant)


@pytest.fixture
def upload(tmp_path, sums, grade):
    """Grade the files in ``marks``, enter their marks, and grade again with ``options``."""

    def grade_and_mark(marks, *options, corrupt=None):
        for name in marks:
            notebook = make_answered_notebook(sums, {"why": f"From {name}"})
            write_submission(tmp_path / "in" / name, notebook)
        if corrupt:
            write_submission(tmp_path / "in" / corrupt, "")
        rows = read_rows(table := grade())
        for row in rows:
            row[ESSAY_COLUMN] = marks.get(row["files"].lstrip("'"), "")
            row["comment"] = "a\n\n<b>"
        write_rows(table, rows)
        shutil.rmtree(table.with_name("upload"), ignore_errors=True)
        return grade(*options).with_name("upload")

    return grade_and_mark


def test_canvas(upload, capsys):
    marks = {
        "one_4021_998877_link.ipynb": "4,5",
        "team_1_LATE_4022_998878_2_hw.ipynb": "1",
        "anon_Ab3xZ_998879_hw.ipynb": "2",
        "unmarked_4023_998880_hw.ipynb": "",
        "by email.ipynb": "5",
    }
    directory = upload(marks, corrupt="corrupt_4024_998881_hw.ipynb")
    assert import_canvas_grades(directory / "canvas-sums-grades.csv") == {4021: 9.5, 4022: 6}
    assert "holds 2 grades, of 6 submissions" in capsys.readouterr().out
    with zipfile.ZipFile(directory / "canvas-sums-feedback.zip") as archive:
        texts = {
            parse_canvas_feedback_name(name): archive.read(name).decode()
            for name in archive.namelist()
        }
    expected = {
        ("4021", "998877"): ["9.5 of 10", "From one_4021", "def double"],
        ("4022", "998878"): ["6 of 10", "From team_1", "Late"],
        ("Ab3xZ", "998879"): ["7 of 10", "From anon"],
        ("4024", "998881"): ["not graded", "Corrupt file"],
    }
    assert set(texts) == set(expected)
    for key, text in texts.items():
        nbformat.validate(nbformat.reads(text, 4))  # Canvas names it as the student's file
        assert all(part in text for part in expected[key])
        assert not any(part in text for part in ["canary", "4321", "model answer", "<b>"])


def test_moodle(tmp_path, upload):
    marks = {
        "Élève Un_5512_assignsubmission_file/hw.ipynb": "4,5",
        "=A1, B_5513_assignsubmission_file_hw.ipynb": "0",
        "Participant_5514_assignsubmission_file_/hw.ipynb": "",
    }
    names = {5512: "Élève Un", 5513: "=A1, B", 5514: "Hidden Name", 5515: "C", 5516: "Absent"}
    roster = write_worksheet(tmp_path / "w.csv", {id: {"Full name": n} for id, n in names.items()})
    directory = upload(marks, roster, corrupt="C_5515_assignsubmission_onlinetext/onlinetext.html")
    sheet = directory / "moodle-sums-grades.csv"
    assert import_moodle_grades(sheet) == {5512: 9.5, 5513: 5}
    assert read_rows(sheet)[0]["Full name"] == "'=A1, B"
    with zipfile.ZipFile(directory / "moodle-sums-feedback.zip") as archive:
        pages = {
            parse_moodle_feedback_name(name): archive.read(name).decode()
            for name in archive.namelist()
        }
    assert set(pages) == {5512, 5513, 5515}
    assert "9.5 of 10" in pages[5512] and "No notebook" in pages[5515]


def test_other_layouts_get_no_upload(upload):
    assert not upload({"a.ipynb": "1"}, corrupt="b.ipynb").exists()


def test_moodle_gets_nothing_without_a_worksheet(upload, capsys):
    assert not upload({"Red_7_assignsubmission_file/hw.ipynb": "1"}).exists()
    assert "ROSTER=worksheet.csv" in capsys.readouterr().out


def test_moodle_gets_only_verified_grades_that_it_accepts(tmp_path, upload, grade, capsys):
    students = {
        1: {"Full name": "Ann O'Neil_Lee"},
        2: {"Full name": "Someone Else"},
        3: {"Full name": "C", "Grade can be changed": "No"},
        4: {"Full name": "D", "Grade": "9.00"},
        5: {"Full name": "E", "Grade": "6,00"},
    }
    roster = write_worksheet(tmp_path / "worksheet.csv", students)
    names = ["Ann ONeil Lee_1", "B_2", "C_3", "D_4", "E_5", "F_6"]
    directory = upload({f"{name}_assignsubmission_file/hw.ipynb": "1" for name in names})
    edit_row(directory.with_name("grades.csv"), {"adjustment": "6"})
    grade(roster)
    assert import_moodle_grades(directory / "moodle-sums-grades.csv") == {1: 10}
    archive_names = list_archive(directory / "moodle-sums-feedback.zip")
    assert list(map(parse_moodle_feedback_name, archive_names)) == [1, 3, 4, 5]
    report = capsys.readouterr().out
    for text in [
        "12 is sent as 10",
        "id 2 is 'Someone Else'",
        "cannot be changed",
        "'9.00'",
        "no id 6",
    ]:
        assert text in report


def test_a_moodle_group_grade_reaches_its_members_only(tmp_path, upload, capsys):
    groups = {7: "Blue", 11: "R & D", 12: "R & D", 13: "Blue", 14: "Green", 15: "Absent"}
    students = {id: {"Full name": f"N{id}", "Group": group} for id, group in groups.items()}
    names = {"R amp; D_7": "1", "Blue_8": "2", "Green-N14_14": "3", "Unknown_15": "4"}
    marks = {f"{name}_assignsubmission_file/hw.ipynb": mark for name, mark in names.items()}
    directory = upload(marks, write_worksheet(tmp_path / "worksheet.csv", students))
    grades = import_moodle_grades(directory / "moodle-sums-grades.csv")
    assert grades == {11: 6, 12: 6, 7: 7, 13: 7, 14: 8}
    archive_names = list_archive(directory / "moodle-sums-feedback.zip")
    assert list(map(parse_moodle_feedback_name, archive_names)) == [8, 14]
    assert "could send it to 'N7'" in capsys.readouterr().out


AMBIGUOUS_MARKS = {
    "group_101_4021_998877_hw.ipynb": "1",
    "leeann_42_998878_2026_hw.ipynb": "2",
    "plain_43_998879_hw.ipynb": "3",
}
STUDENTS = [("Kim, Bo", "4021", ""), ("Lee, Ann", "42", ""), ("Plain", "43", "")]


def test_an_ambiguous_canvas_name_is_left_out_without_a_gradebook(upload, capsys):
    directory = upload(AMBIGUOUS_MARKS)
    assert import_canvas_grades(directory / "canvas-sums-grades.csv") == {43: 8}
    assert len(list_archive(directory / "canvas-sums-feedback.zip")) == 1
    assert "The user id is 101 or 4021" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("other_students", "options", "expected"),
    [
        ([], [], {42: 7, 43: 8}),
        ([], ["--group-work"], {4021: 6, 42: 7, 43: 8}),
        ([("X", "101", ""), ("Y", "998878", "")], ["--group-work"], {42: 7, 43: 8}),
    ],
)
def test_a_gradebook_resolves_canvas_names(tmp_path, upload, other_students, options, expected):
    roster = write_gradebook(tmp_path / "gradebook.csv", STUDENTS + other_students)
    directory = upload(AMBIGUOUS_MARKS, roster, *options)
    assert import_canvas_grades(directory / "canvas-sums-grades.csv") == expected
    assert "Sums (77)" in (directory / "canvas-sums-grades.csv").read_text()
    names = list_archive(directory / "canvas-sums-feedback.zip")
    assert {int(parse_canvas_feedback_name(name)[0]) for name in names} == set(expected)
    totals = read_totals(directory.with_name("grades.csv"))
    assert totals["leeann (42)"] == ("ok", "7") and len(totals) == 3


def test_two_rows_for_one_student_are_both_left_out(tmp_path, sums, upload, grade, capsys):
    directory = upload({"old_43_998879_hw.ipynb": "1"})
    write_submission(tmp_path / "late/new_43_998880_hw.ipynb", make_answered_notebook(sums))
    grade(export="late")
    assert import_canvas_grades(directory / "canvas-sums-grades.csv") == {}
    assert "Another row belongs to the same student" in capsys.readouterr().out


def test_a_gradebook_that_a_spreadsheet_has_saved_is_read(tmp_path, upload):
    roster = write_gradebook(path := tmp_path / "gradebook.csv", [("Plain", "43.0", "")])
    text = path.read_text().replace(",", ";").replace(".00", ",00").replace("Student", "STUDENT")
    path.write_text("sep=;\n" + text.replace("Points P", "Points\N{NBSP}P"), "utf-8-sig")
    directory = upload({"plain_43_998879_hw.ipynb": "3"}, roster)
    assert import_canvas_grades(directory / "canvas-sums-grades.csv") == {43: 8}


def test_a_grade_in_the_gradebook_is_not_overwritten(tmp_path, upload):
    students = [("A", "401", "EX"), ("B", "402", "4.00"), ("C", "403", "")]
    marks = {f"{name.lower()}_{id}_9{id}_hw.ipynb": "1" for name, id, _ in students}
    roster = write_gradebook(tmp_path / "gradebook.csv", students, column="Homework 1 (77)")
    directory = upload(marks, roster, "--column=homework 1")
    assert import_canvas_grades(directory / "canvas-sums-grades.csv") == {403: 6}


@pytest.mark.parametrize(
    ("write_roster", "message"),
    [
        (lambda path: write_gradebook(path, STUDENTS, maximum="100"), "'100', but sums has 10"),
        (lambda path: write_gradebook(path, STUDENTS, column="HW (77)"), r"COLUMN=.*HW \(77\)"),
        (lambda path: write_gradebook(path, STUDENTS * 2), "also has the id 4021"),
        (lambda path: write_gradebook(path, [("A", "4E+21", "")]), "is not an id"),
        (lambda path: write_worksheet(path, {1: {}}, maximum="100,00"), "Set that maximum"),
        (lambda path: path.write_text("Kennung,Bewertung\n1,2"), "English"),
        (lambda path: None, "is not a file"),
    ],
)
def test_an_unusable_roster_is_refused_before_grading(tmp_path, sums, grade, write_roster, message):
    write_submission(tmp_path / "in/plain_43_998879_hw.ipynb", make_answered_notebook(sums))
    write_roster(tmp_path / "roster.csv")
    with pytest.raises(SystemExit, match=message):
        grade(f"--roster={tmp_path / 'roster.csv'}")
    assert not (tmp_path / "in-graded").exists()


def test_each_canvas_archive_holds_only_new_feedback(tmp_path, sums, upload, grade):
    def list_recipients():
        return {
            path.stem.removeprefix("canvas-sums-"): [
                name.split("_")[1] for name in list_archive(path)
            ]
            for path in directory.glob("*.zip")
        }

    directory = upload({"a_401_9001_hw.ipynb": "1", "b_402_9002_hw.ipynb": "2"})
    write_submission(tmp_path / "late/c_LATE_403_9003_hw.ipynb", make_answered_notebook(sums))
    edit_row(table := grade(export="late"), {ESSAY_COLUMN: "3"}, row=2)
    for _ in range(2):
        grade(export="late")
        assert list_recipients() == {"feedback": ["401", "402"], "feedback-2": ["403"]}
    edit_row(table, {"comment": "Another comment."}, row=0)
    grade()
    assert list_recipients()["feedback-3"] == ["401"]

    for number in (2, 3):  # archives that were not uploaded are merged by deleting them
        (directory / f"canvas-sums-feedback-{number}.zip").unlink()
    grade()
    assert list_recipients() == {"feedback": ["401", "402"], "feedback-2": ["401", "403"]}


def test_an_adjustment_of_0_reaches_the_platform(upload, grade):
    directory = upload({"a_401_9001_hw.ipynb": "1"}, corrupt="b_402_9002_hw.ipynb")
    edit_row(directory.with_name("grades.csv"), {"adjustment": "0"}, row=1)
    grade()
    assert import_canvas_grades(directory / "canvas-sums-grades.csv") == {401: 6, 402: 0}
