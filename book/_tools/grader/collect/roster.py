"""Read a Canvas gradebook or a Moodle grading worksheet, which the instructor has downloaded."""

import re
from dataclasses import dataclass
from pathlib import Path

from .. import GraderError
from ..release.assignment import Assignment
from ..spreadsheet import Row, Sheet, check_columns, parse_number, read_sheet, rename_columns

# Canvas's lib/gradebook_exporter.rb heads an assignment's column "title (id)".
CANVAS_COLUMN_PATTERN = re.compile(r"(.*) \((\d+)\)", re.S)


@dataclass(frozen=True)
class Participant:
    id: str
    name: str
    row: Row
    group: str = ""  # only in the worksheet of a Moodle group assignment
    is_locked: bool = False


@dataclass(frozen=True)
class Roster:
    path: Path
    platform: str
    participants: dict[str, Participant]  # by id
    maximum_grades: dict[str, str]  # by the heading of each column of grades
    column: str | None = None  # the title or id of the Canvas assignment
    allow_groups: bool = False  # whether a Canvas file may bear a group's name

    def select_column(self, assignment: Assignment) -> str:
        """Return the heading of the grades of ``assignment``, after checking their maximum."""
        headings = list(self.maximum_grades)
        if self.platform == "canvas":
            title = (self.column or assignment.name).casefold()
            headings = [heading for heading in headings if title in _list_titles(heading)]
        if len(headings) != 1:
            raise GraderError(
                f"{self.path} has {len(headings)} assignments with the title {title!r}. Give the "
                f"title or the number of one as COLUMN=...: {', '.join(self.maximum_grades)}."
            )
        maximum = self.maximum_grades[headings[0]]
        if parse_number(maximum) != assignment.total_points:
            raise GraderError(
                f"In {self.path} the maximum grade is {maximum!r}, but {assignment.name} has "
                f"{assignment.total_points:g} points. Set that maximum in "
                f"{self.platform.title()}, and download the file again."
            )
        return headings[0]


def _list_titles(heading: str) -> list[str]:
    match = CANVAS_COLUMN_PATTERN.fullmatch(heading.casefold())
    return [match[0], match[1], match[2]] if match else []


def read_roster(path: Path, column: str | None = None, allow_groups: bool = False) -> Roster:
    if not path.is_file():
        raise GraderError(f"ROSTER={path} is not a file.")
    sheet = read_sheet(path)
    names = {c: c if _list_titles(c) else c.replace("_", " ").lower() for c in sheet.columns}
    sheet = rename_columns(sheet, names)
    if "identifier" in sheet.columns:
        platform, (participants, maximum_grades) = "moodle", _parse_worksheet(path, sheet)
    elif "id" in sheet.columns:
        platform, (participants, maximum_grades) = "canvas", _parse_gradebook(path, sheet)
    else:
        raise GraderError(
            f"The first row of {path} has neither Canvas's heading 'ID' nor Moodle's "
            "'Identifier'. Use the file as downloaded, with Moodle's language set to English."
        )
    participants_by_id = {}
    for participant in participants:
        location = f"{path}, row of {participant.name!r}"
        if not participant.id.isdecimal():
            raise GraderError(f"{location}: {participant.id!r} is not an id.")
        if participant.id in participants_by_id:
            raise GraderError(f"{location}: another row also has the id {participant.id}.")
        participants_by_id[participant.id] = participant
    return Roster(path, platform, participants_by_id, maximum_grades, column, allow_groups)


def _parse_worksheet(path: Path, sheet: Sheet) -> tuple[list[Participant], dict[str, str]]:
    """Follow Moodle's mod/assign/gradingtable.php. With anonymous grading, it has no names."""
    check_columns(path, sheet, ["identifier", "grade", "maximum grade"])
    if not sheet.rows:
        raise GraderError(f"{path} lists no participants.")
    participants = [
        Participant(
            id=row["identifier"].lower().removeprefix("participant").strip(),
            name=row.get("full name", "Participant"),
            row=row,
            group=row.get("group", ""),
            is_locked=row.get("grade can be changed", "").lower() == "no",
        )
        for row in sheet.rows
    ]
    return participants, {"grade": sheet.rows[0]["maximum grade"]}


def _parse_gradebook(path: Path, sheet: Sheet) -> tuple[list[Participant], dict[str, str]]:
    name_columns = ["lastname", "firstname"] if "lastname" in sheet.columns else ["student"]
    grade_columns = [column for column in sheet.columns if _list_titles(column)]
    check_columns(path, sheet, [*name_columns, "id"])
    participants, maximum_grades = [], {}
    for row in sheet.rows:
        name = ", ".join(row[column] for column in name_columns if row[column])
        if name.lower().split() == ["points", "possible"]:
            maximum_grades = {column: row[column] for column in grade_columns}
        elif name or row["id"]:  # a row with neither marks the assignments that are posted manually
            participants.append(Participant(row["id"].removesuffix(".0"), name, row))
    if not maximum_grades:
        raise GraderError(f"{path} lacks the row 'Points Possible', or has no assignment's column.")
    return participants, maximum_grades
