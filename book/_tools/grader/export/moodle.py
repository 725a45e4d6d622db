"""Write the files that Moodle imports."""

import zipfile
from pathlib import Path

from ..collect.roster import Participant, Roster
from ..spreadsheet import escape_text, format_number
from .pages import get_feedback_filename
from .recipients import Delivery

# Moodle skips a row that is older than the student's grade record, and uploading feedback renews
# that record. Existing grades are protected by leaving their rows out instead.
MODIFIED_DATE = "2037-01-01 00:00"


def build_rows(
    totals: list[tuple[Participant, float]], maximum: float
) -> tuple[list[list[str]], list[str]]:
    """Follow Moodle's mod/assign/feedback/offline/locallib.php. Return the rows and messages."""
    rows = [["Identifier", "Full name", "Grade", "Last modified (grade)"]]
    messages = []
    for student, total in totals:
        grade = format_number(min(total, maximum))
        rows.append([f"Participant {student.id}", escape_text(student.name), grade, MODIFIED_DATE])
        if total > maximum:
            messages.append(f"{student.name}: {total:g} is sent as {grade}, Moodle's maximum.")
        if total == 0:
            messages.append(
                f"{student.name}: the newest Moodle skips a grade of 0. Check it there."
            )
    return rows, messages


def write_archive(
    path: Path, deliveries: list[Delivery], roster: Roster, feedback_directory: Path
) -> list[str]:
    """Follow Moodle's mod/assign/feedback/file/importziplib.php. Return messages."""
    messages = []
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for delivery in deliveries:
            account, filename = delivery.account, get_feedback_filename(delivery.grade)
            # Some versions export a group's id, but import that number as a participant's id.
            participant = roster.participants.get(account.id)
            if participant and participant not in delivery.recipients:
                messages.append(
                    f"{account.student}: attach feedback/{filename} yourself. "
                    f"Moodle could send it to {participant.name!r}, who has the same id."
                )
                continue
            directory = f"{account.name.replace('_', ' ')}_{account.id}_assignsubmission_file"
            archive.write(feedback_directory / filename, f"{directory}/feedback.html")
    return messages
