"""Word a submission's statuses for the student. The explanations are for the instructor."""

from ..grade.joining import EARLIER_WORK_KEPT
from ..grade.marks import Grade

NOTICES = {
    "late": "Canvas marks this submission as late.",
    "corrupt file": "A file of yours is empty or damaged. Jupyter must be able to open it.",
    "no notebook": "Your submission has no .ipynb file. Zip archives and links are not opened.",
    "not an assignment": "Your notebook does not match the assignment that was handed out.",
    "other assignment": "Your notebook belongs to another assignment than the one that was set.",
    "several notebooks": "You submitted notebooks that differ. Say which one should be graded.",
    "test edited": "You changed a supplied cell. The original was used for grading.",
    "test deleted": "A supplied cell was missing. The original was used for grading.",
    "older version": "The assignment changed after you got it. The new version was used.",
    "grader error": "Your notebook could not be run. This is not your mistake.",
    EARLIER_WORK_KEPT: "Your latest submission could not be graded, so your earlier one counts.",
}
# These explanations name the student's own code, so the student sees them as they are.
STOP_STATUSES = ("timed out", "out of memory", "kernel died")


def list_notices(grade: Grade) -> list[tuple[str, str]]:
    """List the statuses that the student sees, with their text. Any other status is private."""
    notices = []
    for statuses, explanation in grade.problems:
        for status in statuses.split(" + "):  # a row of release 0.1 has them in one string
            if status in NOTICES:
                notices.append((status, NOTICES[status]))
            elif status in STOP_STATUSES:
                notices.append((status, explanation if grade.submission.export else ""))
    return list(dict.fromkeys(notices))
