"""Write a grade sheet and a feedback archive for each platform and assignment."""

import csv
from collections import Counter, defaultdict
from pathlib import Path

from .. import GraderError
from ..collect.roster import Participant, Roster
from ..collect.submissions import OTHER_ASSIGNMENT, Submission
from ..grade.marks import Grade
from ..release.assignment import Assignment
from ..spreadsheet import parse_number
from . import canvas, moodle
from .recipients import Delivery, match_grades

MOODLE_NEEDS_ROSTER = (
    "Nothing was written for Moodle, whose file names do not tell a student's id from a group's. "
    "Download the grading worksheet, and add ROSTER=worksheet.csv."
)


def select_assignment(submissions: list[Submission]) -> Assignment:
    """Return the assignment that a roster is for: the most common one in the export."""
    assignments = [
        submission.assignment
        for submission in submissions
        if submission.assignment and OTHER_ASSIGNMENT not in dict(submission.problems)
    ]
    if not assignments:
        raise GraderError("No submission matches the class's assignment, so ROSTER cannot be used.")
    counts = Counter(assignment.name for assignment in assignments)
    return max(assignments, key=lambda assignment: counts[assignment.name])


def write_uploads(
    grades: list[Grade],
    output_directory: Path,
    roster: Roster | None,
    roster_assignment: Assignment | None,
) -> list[str]:
    """Write the files under ``output_directory``/upload. Return messages for the instructor."""
    upload_directory = output_directory / "upload"
    for pattern in ("canvas-*-grades.csv", "moodle-*-grades.csv", "moodle-*-feedback.zip"):
        for path in list(upload_directory.glob(pattern)):
            path.unlink()
    groups: dict[tuple[str, str], list[Grade]] = defaultdict(list)
    for grade in grades:
        accounts, assignment = grade.submission.accounts, grade.submission.assignment
        if not assignment or OTHER_ASSIGNMENT in grade.status:
            continue
        if roster and assignment is roster_assignment:
            groups[roster.platform, assignment.name].append(grade)
        elif accounts and not roster:
            groups[accounts[0].platform, assignment.name].append(grade)
    messages = []
    for (platform, _), group in groups.items():
        if platform == "moodle" and not roster:
            messages.append(MOODLE_NEEDS_ROSTER)
        else:
            upload_directory.mkdir(exist_ok=True)
            messages += _write_group(group, platform, roster, upload_directory, len(grades))
    return messages


def _write_group(
    grades: list[Grade], platform: str, roster: Roster | None, directory: Path, class_size: int
) -> list[str]:
    assignment = grades[0].submission.assignment
    assert assignment
    column = roster.select_column(assignment) if roster else assignment.name
    deliveries, messages = match_grades(grades, roster)
    # A partial total would look like a low grade. Ungraded work gets feedback that says why.
    final = [d for d in deliveries if d.grade.total is not None and not d.grade.unmarked_ids]
    ungraded = [delivery for delivery in deliveries if delivery.grade.total is None]
    if waiting_count := len(deliveries) - len(final):
        messages.append(f"Left out until nothing is left under 'to mark': {waiting_count}.")
    totals, skip_messages = _select_totals(final, column)
    messages += skip_messages

    sheet_path = directory / f"{platform}-{assignment.name}-grades.csv"
    archive_path = directory / f"{platform}-{assignment.name}-feedback.zip"
    if roster and platform == "moodle":
        rows, row_messages = moodle.build_rows(totals, assignment.total_points)
        messages += row_messages
        feedback_directory = directory.with_name("feedback")
        messages += moodle.write_archive(archive_path, final + ungraded, roster, feedback_directory)
    else:
        rows = canvas.build_rows(totals, column, assignment.total_points)
        messages += canvas.write_archive(archive_path, final + ungraded)
    with sheet_path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    title = f"upload/{sheet_path.name} holds {len(totals)} grades, of {class_size} submissions."
    return [title, *(f"  {message}" for message in messages)]


def _select_totals(
    deliveries: list[Delivery], column: str
) -> tuple[list[tuple[Participant, float]], list[str]]:
    """List the totals that the platform will accept and that overwrite no grade in the roster."""
    totals, messages, unchanged_count = [], [], 0
    for delivery in deliveries:
        total = max(delivery.grade.total or 0, 0)  # Moodle skips a negative grade
        for student in delivery.recipients:
            existing_grade = student.row.get(column, "")
            existing_total = parse_number(existing_grade)
            if delivery.account.is_anonymous:
                reason = "Canvas imports no anonymous grade."
            elif existing_total is not None and abs(existing_total - total) <= 0.005:
                unchanged_count += 1  # both platforms export two decimals
                continue
            elif student.is_locked:
                reason = "The roster says that the grade cannot be changed."
            elif existing_grade:
                reason = (
                    f"The roster has the grade {existing_grade!r}. To replace it by {total:g}, "
                    "clear that cell of the roster."
                )
            else:
                totals.append((student, total))
                continue
            messages.append(f"{student.name} ({student.id}): left out. {reason}")
    if unchanged_count:
        messages.append(f"Left out because the roster already has that grade: {unchanged_count}.")
    return totals, messages
