"""Restore what is lost when an outdated copy of grades.csv is saved over a newer one."""

from ..spreadsheet import Row, Sheet, parse_number
from .table import get_key, get_manual_cells, get_question_id


def restore_rows(sheet: Sheet, last_rows: list[Row]) -> list[str]:
    """Add to ``sheet`` what it lacks of ``last_rows``, which the grader wrote last.

    A row with the same record as its last version is current, so a cell that is empty in it was
    cleared on purpose. Return a message for each change.
    """
    rows_by_key = {get_key(row): row for row in sheet.rows}
    messages, is_outdated = [], False
    for last_row in filter(get_key, last_rows):
        row = rows_by_key.get(get_key(last_row))
        if row is None and last_row["status"] != "replaced":
            sheet.rows.append(dict(last_row))
            messages.append(
                f"{last_row['student']}: the row was missing from grades.csv, and is restored. "
                "To remove a student, type 'remove' under 'status'."
            )
            is_outdated = True
        elif row and row["record"] != last_row["record"]:
            messages += _restore_cells(row, last_row)
            is_outdated = True
    students = {row["student"] for row in sheet.rows}
    for last_row in last_rows:
        if is_outdated and not get_key(last_row) and last_row["student"] not in students:
            sheet.rows.append(dict(last_row))
            messages.append(f"{last_row['student']}: your own row was missing, and is restored.")
    filled_columns = [column for row in sheet.rows for column in row if row[column]]
    sheet.columns = list(dict.fromkeys(sheet.columns + filled_columns))
    return messages


def _restore_cells(row: Row, last_row: Row) -> list[str]:
    # By question id, because a heading changes with the question's points.
    values = {get_question_id(c) or c: value for c, value in get_manual_cells(row).items()}
    messages = []
    for column, last_value in get_manual_cells(last_row).items():
        value = values.get(get_question_id(column) or column)
        if value is None:
            row[column] = last_value
            messages.append(
                f"{row['student']}: grades.csv was an outdated copy, so {last_value!r} is restored "
                f"under {column!r}. To clear that cell, first close the file and open it again."
            )
        elif (parse_number(value) or value) != (parse_number(last_value) or last_value):
            messages.append(
                f"{row['student']}: an outdated copy of grades.csv changed {column!r} from "
                f"{last_value!r} to {value!r}. Check that this is intended."
            )
    return messages
