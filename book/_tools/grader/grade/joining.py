"""Join the submissions of a new export to those that were graded before."""

from dataclasses import dataclass, field, replace

from .. import GraderError
from ..collect.submissions import OTHER_ASSIGNMENT, Submission
from ..release.assignment import Assignment
from ..spreadsheet import Row, parse_number, unescape_text
from .history import History, deserialize_submission
from .marks import PreviousRow, compute_work_digest
from .table import get_manual_cells

EARLIER_WORK_KEPT = "earlier work kept"


@dataclass
class JoinResult:
    """What becomes of each row of the last grades.csv. A row that is not named here is dropped."""

    submissions: list[Submission] = field(default_factory=list)
    previous_keys: dict[str, str] = field(default_factory=dict)  # by new key, where they differ
    inactive_statuses: dict[str, str] = field(default_factory=dict)  # rows that are only copied
    messages: list[str] = field(default_factory=list)


def join_exports(
    new_submissions: list[Submission],
    previous_rows: dict[str, PreviousRow],
    history: History,
    assignments: list[Assignment],
) -> JoinResult:
    old_submissions = {
        key: _load_submission(key, previous.row, history, assignments)
        for key, previous in previous_rows.items()
    }
    result = JoinResult()
    for new in new_submissions:
        if not (old := old_submissions.pop(new.key, None)):
            result.submissions.append(new)
        elif _is_removed(previous_rows[new.key].row):
            raise GraderError(
                f"The status of {new.student!r} is 'remove', but {new.export} still holds their "
                "file. Move that file out first."
            )
        elif old.notebook and new.export != old.export and compute_work_digest(new) in old.replaces:
            result.submissions.append(old)
            result.messages.append(f"{old.student}: the newer work from {old.export} still counts.")
        else:
            result.submissions.append(_apply_resubmission(new, old, previous_rows[new.key]))

    for key, old in old_submissions.items():
        row = previous_rows[key].row
        successors = _find_successors(old, row, new_submissions)
        is_unclaimed = len(successors) == 1 and not (
            successors[0].key in previous_rows or successors[0].key in result.previous_keys
        )
        if _is_removed(row):
            result.messages.append(f"{old.student}: removed.")
        elif is_unclaimed and (old.assignment is successors[0].assignment or not row["assignment"]):
            result.previous_keys[successors[0].key] = key  # the same work, under a new name
        elif successors or row["status"] == "replaced":
            if get_manual_cells(row):
                result.inactive_statuses[key] = "replaced"
        elif old.key == key and (old.export or has_same_maximum(old.assignment, row)):
            result.submissions.append(old)
        else:
            result.inactive_statuses[key] = "not in folder"
    result.submissions.sort(key=lambda submission: submission.student)
    return result


def _is_removed(row: Row) -> bool:
    return row["status"].lower() == "remove"


def _load_submission(
    key: str, escaped_row: Row, history: History, assignments: list[Assignment]
) -> Submission:
    """Load a submission from ``history``. Release 0.1 wrote none, and then only the row remains."""
    row = {column: unescape_text(value) for column, value in escaped_row.items()}
    assignment = next((item for item in assignments if item.name == row["assignment"]), None)
    if key in history.submissions:
        return deserialize_submission(history.submissions[key], assignment)
    problems = [] if row["status"] == "ok" else [(row["status"], row["details"])]
    return Submission(row["student"], assignment, row["files"].split(" | "), None, problems)


def _apply_resubmission(new: Submission, old: Submission, previous: PreviousRow) -> Submission:
    """Replace ``old`` by ``new``, unless only ``old`` can be graded."""
    if not new.notebook and (old.notebook or previous.automatic_points):
        reasons = " ".join(explanation for status, explanation in new.problems if status != "late")
        problems = [problem for problem in old.problems if EARLIER_WORK_KEPT not in problem[0]]
        problems.append((EARLIER_WORK_KEPT, f"The resubmission was not graded. {reasons}"))
        # Canvas accepts feedback only under the name of the latest file.
        return replace(old, files=new.files, problems=problems, rejected_export=new.export)
    old_digest = compute_work_digest(old) if old.export else previous.work_digest
    new_digest = compute_work_digest(new)
    if new_digest == old_digest and new.export == old.export != (old.rejected_export or old.export):
        return old  # grading the first export again keeps the status of the rejected one
    return replace(new, replaces=sorted({*old.replaces, old_digest} - {new_digest}))


def _find_successors(old: Submission, row: Row, submissions: list[Submission]) -> list[Submission]:
    """List the ``submissions`` that can replace ``old``, although their key differs."""
    is_graded = old.assignment and row["total"] and OTHER_ASSIGNMENT not in row["status"]
    return [
        new
        for new in submissions
        if new.student == old.student or set(new.files) & set(old.files)
        if new.assignment is old.assignment or not is_graded
        if new.notebook or not old.notebook
    ]


def has_same_maximum(assignment: Assignment | None, row: Row) -> bool:
    total_points = assignment.total_points if assignment else 0
    return total_points == (parse_number(row["out of"]) or 0)
