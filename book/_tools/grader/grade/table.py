"""Parse and build the rows of grades.csv.

The last column, ``record``, holds the row's key and the points that the grader wrote. So a row
survives sorting and a garbled name, and a changed number is known to be a manual mark.
"""

import re
from pathlib import Path

from .. import GraderError
from ..notebook import compute_digest
from ..release.assignment import Assignment
from ..spreadsheet import (
    Row,
    Sheet,
    check_columns,
    escape_text,
    format_number,
    parse_number,
    read_sheet,
    rename_columns,
    unescape_text,
)
from .marks import Grade, PreviousRow, format_heading

LEADING_COLUMNS = ["student", "assignment", "status", "total", "out of", "to mark"]
TRAILING_COLUMNS = ["adjustment", "comment", "details", "files", "record"]
FIXED_COLUMNS = LEADING_COLUMNS + TRAILING_COLUMNS
HEADING_PATTERN = re.compile(r"(?P<id>[\w-]+) \[(?P<maximum>[\d.]+)( by hand)?\]")
RECORD_PATTERN = re.compile(
    r"id:(?P<key>\w{10}) work:(?P<work>\w{10}) total:(?P<total>[\d.-]*)"
    r"(?: [\w-]+=[\d.]+)*(?: marks:\w{10})?"
)


def get_key(row: Row) -> str:
    """Return the key of ``row``, which is empty for a row that the instructor added."""
    match = RECORD_PATTERN.fullmatch(row["record"])
    return match["key"] if match else ""


def get_question_id(column: str) -> str | None:
    match = HEADING_PATTERN.fullmatch(column)
    return match["id"] if match else None


def get_manual_cells(row: Row) -> Row:
    """Return the cells that the instructor filled in."""
    automatic_points = _parse_automatic_points(row)
    cells = {}
    for column, value in row.items():
        points = automatic_points.get(get_question_id(column) or "")
        is_automatic = points is not None and points == parse_number(value)
        is_generated = column in [*LEADING_COLUMNS, "details", "files", "record"]
        if value and not is_automatic and not is_generated:
            cells[column] = value
    return cells


def _parse_automatic_points(row: Row) -> dict[str, float]:
    pairs = re.findall(r"([\w-]+)=([\d.]+)", row.get("record", ""))
    return {id: float(points) for id, points in pairs}


def read_table(path: Path, assignments: list[Assignment]) -> Sheet:
    """Read grades.csv, if it exists. Reject whatever is ambiguous."""
    if not path.exists():
        return Sheet()
    ids = [question.id for assignment in assignments for question in assignment.questions]
    sheet = read_sheet(path)
    sheet = rename_columns(sheet, {name: _normalize_heading(name, ids) for name in sheet.columns})
    check_columns(path, sheet, FIXED_COLUMNS + sheet.columns)
    for column in sheet.columns:
        if re.search(r"\[\d.*\]", column) and not get_question_id(column):
            raise GraderError(f"{path}: the heading {column!r} was changed. Restore it.")
    for row in sheet.rows:
        has_record = row["record"] or any("id:" in value for value in row.values())
        if has_record and not get_key(row):
            raise GraderError(
                f"{path}, row of {row['student']!r}: its record is damaged, or has moved to "
                "another column."
            )
    return sheet


def _normalize_heading(column: str, question_ids: list[str]) -> str:
    """Undo a change of case or spacing in one of the grader's headings."""
    if match := re.fullmatch(r"([\w-]+)\s*(\[.*\])", column):
        matching_ids = [id for id in question_ids if id.lower() == match[1].lower()]
        id = matching_ids[0] if matching_ids and match[1] not in matching_ids else match[1]
        heading = f"{id} {match[2].lower()}"
        return heading if get_question_id(heading) else column
    heading = " ".join(column.replace("_", " ").split()).lower()
    return heading if heading in FIXED_COLUMNS else column


def parse_rows(path: Path, sheet: Sheet) -> dict[str, PreviousRow]:
    """Parse the grader's rows of ``sheet``, by key. ``path`` is for the error messages."""
    previous_rows: dict[str, PreviousRow] = {}
    keys = set(map(get_key, sheet.rows))
    for row in filter(get_key, sheet.rows):
        key, location = get_key(row), f"{path}, row of {row['student']!r}"
        if key in previous_rows:
            raise GraderError(f"{location}: another row has the same record. Delete one of them.")
        name_key = compute_digest(unescape_text(row["student"]), unescape_text(row["assignment"]))
        if name_key != key and name_key in keys:
            raise GraderError(
                f"{location}: it holds another student's record. "
                "Were only some of the columns sorted? Undo that, or use grades.previous.csv."
            )
        previous_rows[key] = _parse_row(row, location)
    return previous_rows


def _parse_row(row: Row, location: str) -> PreviousRow:
    def parse_cell(column: str) -> float:
        if (value := parse_number(row[column])) is None:
            raise GraderError(f"{location}: {row[column]!r} under {column!r} is not a number.")
        return value

    record = RECORD_PATTERN.fullmatch(row["record"])
    assert record
    adjustment = parse_cell("adjustment") if row["adjustment"] else None
    previous = PreviousRow(row, record["work"], _parse_automatic_points(row), {}, adjustment)
    row_sum = adjustment or 0
    for column in row:
        if row[column] and (heading := HEADING_PATTERN.fullmatch(column)):
            mark = parse_cell(column)
            if not 0 <= mark <= float(heading["maximum"]):
                raise GraderError(
                    f"{location}: {mark:g} under {column!r} is not from 0 to {heading['maximum']}."
                )
            row_sum += mark
            if mark != previous.automatic_points.get(heading["id"]):
                previous.manual_marks[heading["id"]] = mark
    valid_totals = (round(row_sum, 6), parse_number(record["total"]))
    if row["total"] and round(parse_cell("total"), 6) not in valid_totals:
        raise GraderError(
            f"{location}: the total was changed to {row['total']}, but it is computed. Clear it, "
            "and put a bonus or a penalty under 'adjustment'."
        )
    return previous


def build_table(old_sheet: Sheet, grades: list[Grade], inactive_statuses: dict[str, str]) -> Sheet:
    """Build the new sheet. Rows and columns that the grader no longer fills keep their contents."""
    rows = [_build_row(grade, old_sheet.separator) for grade in grades]
    for row in old_sheet.rows:
        if not get_key(row):
            rows.append(row)
        elif status := inactive_statuses.get(get_key(row)):
            rows.append(row | {"status": status})
    headings = dict.fromkeys(format_heading(q) for grade in grades for q in grade.questions)
    extra_columns = [
        column
        for column in old_sheet.columns
        if column not in [*FIXED_COLUMNS, *headings]
        if not get_question_id(column) or any(row.get(column) for row in rows)
    ]
    columns = [*LEADING_COLUMNS, *headings, *extra_columns, *TRAILING_COLUMNS]
    return Sheet(columns, rows, old_sheet.separator)


def _build_row(grade: Grade, separator: str) -> Row:
    def format_cell(value: float | None) -> str:
        return "" if value is None else format_number(value, separator)

    submission, assignment = grade.submission, grade.submission.assignment
    ids = {question.id for question in grade.questions}
    row = {
        column: value
        for column, value in get_manual_cells(grade.previous.row).items()
        if get_question_id(column) not in ids
    }
    for question in grade.questions:
        if (mark := grade.previous.manual_marks.get(question.id, 0)) > question.points:
            raise GraderError(
                f"{submission.student!r} has the mark {mark:g} for {question.id}, which is now "
                f"worth {question.points:g}. Correct that mark in grades.csv."
            )
        row[format_heading(question)] = format_cell(grade.points.get(question.id))
    row |= {
        "student": escape_text(submission.student),
        "assignment": escape_text(assignment.name) if assignment else "",
        "status": grade.status,
        "total": format_cell(grade.total),
        "out of": format_cell(assignment.total_points) if assignment else "",
        "to mark": " ".join(grade.unmarked_ids),
        "adjustment": format_cell(grade.previous.adjustment),
        "comment": escape_text(grade.comment),
        "details": escape_text(_format_details(grade)),
        "files": escape_text(" | ".join(submission.files)),
        "record": _format_record(grade),
    }
    # This digest shows whether a saved sheet was opened before or after the marks were graded.
    if manual_cells := get_manual_cells(row):
        row["record"] += f" marks:{compute_digest(str(sorted(manual_cells.items())))}"
    return row


def _format_details(grade: Grade) -> str:
    details = [explanation for _, explanation in grade.problems]
    if grade.submission.export:  # otherwise the details are the old row's, which say this already
        for id in grade.previous.manual_marks:
            if id not in grade.points:
                details.append(f"The mark for {id} no longer counts.")
            elif id in grade.result.points:
                details.append(f"{id} was set by hand; its tests give {grade.result.points[id]:g}.")
    return " ".join(details)


def _format_record(grade: Grade) -> str:
    total = "" if grade.total is None else format_number(grade.total)
    fields = [f"id:{grade.submission.key}", f"work:{grade.work_digest}", f"total:{total}"]
    # A manually marked question is omitted, so the mark stays even if the tests come to agree.
    for id, points in grade.result.points.items():
        if id not in grade.previous.manual_marks:
            fields.append(f"{id}={points:g}")
    return " ".join(fields)
