"""Read and write history.json: the options, each student's cells, and the last rows.

With it, a late export is graded together with the class, by the same tests, even if the first
export has been deleted. It also protects the rows against an outdated copy of grades.csv.
"""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from .. import GraderError
from ..collect.submissions import Submission
from ..notebook import Cell, Notebook, compute_digest
from ..release.assignment import Assignment
from ..spreadsheet import Row, escape_text
from .table import FIXED_COLUMNS

FILENAME = "history.json"


@dataclass
class History:
    options: dict[str, Any] = field(default_factory=dict)  # those that the instructor has given
    submissions: dict[str, dict[str, Any]] = field(default_factory=dict)  # serialized, by key
    rows: list[Row] = field(default_factory=list)  # of grades.csv, as last written

    def list_rows(self, assignments: list[Assignment]) -> list[Row]:
        """Return ``rows``. Release 0.2 stored none, so its submissions get rows without marks."""
        if self.rows:
            return self.rows
        rows = []
        for key, stored in self.submissions.items():
            names = {compute_digest(stored["student"], a.name): a.name for a in assignments}
            cells = {
                "student": escape_text(stored["student"]),
                "assignment": names.get(key, ""),
                "record": f"id:{key} work:{'0' * 10} total:",
            }
            rows.append(dict.fromkeys(FIXED_COLUMNS, "") | cells)
        return rows


def read_history(directory: Path) -> History:
    path = directory / FILENAME
    if not path.exists():
        return History()
    try:
        return History(**json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise GraderError(
            f"{path} is damaged ({error}). Delete it, and grade each export again with "
            "all its options. Your marks are safe in grades.csv."
        ) from None


def write_history(directory: Path, history: History) -> None:
    temporary_path = directory / f".{FILENAME}.new"
    temporary_path.write_text(json.dumps(asdict(history)), "utf-8")
    temporary_path.replace(directory / FILENAME)


def serialize_submission(submission: Submission) -> dict[str, Any]:
    return asdict(replace(submission, assignment=None))


def deserialize_submission(stored: dict[str, Any], assignment: Assignment | None) -> Submission:
    if notebook := stored["notebook"]:
        notebook = Notebook(tuple(Cell(**cell) for cell in notebook["cells"]), notebook["released"])
    problems = [(status, explanation) for status, explanation in stored["problems"]]
    return replace(
        Submission(**stored), assignment=assignment, notebook=notebook, problems=problems
    )
