"""Combine a submission's automatic points with the instructor's manual marks."""

from dataclasses import dataclass, field

from ..collect.submissions import Submission
from ..execute.autograde import AutogradeResult
from ..notebook import compute_digest
from ..release.assignment import Question
from ..spreadsheet import Row, unescape_text


@dataclass
class PreviousRow:
    """A parsed row of the last grades.csv."""

    row: Row = field(default_factory=dict)
    work_digest: str = ""
    automatic_points: dict[str, float] = field(default_factory=dict)
    manual_marks: dict[str, float] = field(default_factory=dict)
    adjustment: float | None = None


@dataclass
class Grade:
    """One student's result, for grades.csv and for the feedback."""

    submission: Submission
    result: AutogradeResult
    previous: PreviousRow

    @property
    def questions(self) -> list[Question]:
        return self.submission.assignment.questions if self.submission.assignment else []

    @property
    def points(self) -> dict[str, float]:
        points = self.result.points | self.previous.manual_marks
        return {q.id: points[q.id] for q in self.questions if q.id in points}

    @property
    def total(self) -> float | None:
        if not self.points and self.previous.adjustment is None:
            return None
        return sum(self.points.values()) + (self.previous.adjustment or 0)

    @property
    def is_adjustment_only(self) -> bool:
        """Whether an adjustment is the whole grade, because there is nothing to grade.

        A negative one is a penalty for work that is still to come.
        """
        has_work = self.points or self.submission.notebook
        return not has_work and self.total is not None and self.total >= 0

    @property
    def unmarked_ids(self) -> list[str]:
        """The questions without points, and "recheck" if the work changed after it was marked."""
        ids = [q.id for q in self.questions if q.id not in self.points]
        is_marked = self.previous.manual_marks or self.previous.adjustment
        needs_recheck = is_marked and self.previous.work_digest != self.work_digest
        if self.is_adjustment_only:
            ids = []
        if needs_recheck or "recheck" in self.previous.row.get("to mark", "").lower():
            ids.append("recheck")
        return ids

    @property
    def work_digest(self) -> str:
        if self.submission.export:
            return compute_work_digest(self.submission)
        return self.previous.work_digest

    @property
    def problems(self) -> list[tuple[str, str]]:
        return self.submission.problems + self.result.problems

    @property
    def status(self) -> str:
        return " + ".join(dict.fromkeys(status for status, _ in self.problems)) or "ok"

    @property
    def comment(self) -> str:
        return unescape_text(self.previous.row.get("comment", ""))


def format_heading(question: Question) -> str:
    suffix = " by hand" if question.is_manual else ""
    return f"{question.id} [{question.points:g}{suffix}]"


def compute_work_digest(submission: Submission) -> str:
    """Hash what a manual mark depends on: the written questions and the student's cells."""
    cells = submission.notebook.cells if submission.notebook else ()
    questions = submission.assignment.questions if submission.assignment else []
    headings = [format_heading(question) for question in questions if question.is_manual]
    return compute_digest(*headings, *(cell.source for cell in cells))
