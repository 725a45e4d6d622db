"""Find, in a course platform's export, which student submitted which assignment."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from .. import GraderError
from ..notebook import Notebook, compute_digest, read_notebook
from ..release.assignment import Assignment
from .platforms import MOODLE_PATTERN, Account, format_student, identify_students, parse_accounts
from .roster import Roster

# What browsers and editors append to the name of a copy.
COPY_SUFFIX_PATTERN = re.compile(r"(\s*\(\d+\)|-Copy\d+|( -)? [Cc]opy( \d+)?)*$")
IGNORED_NAMES = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}
OTHER_ASSIGNMENT = "other assignment"


@dataclass
class Submission:
    """One student's work on one assignment. Without a notebook, ``problems`` says why.

    The field names are keys of history.json.
    """

    student: str
    assignment: Assignment | None
    files: list[str]
    notebook: Notebook | None = None
    problems: list[tuple[str, str]] = field(default_factory=list)  # (status, explanation)
    export: str = ""  # the directory that it came from
    replaces: list[str] = field(default_factory=list)  # digests of the student's older work
    rejected_export: str = ""  # the directory of a later submission that could not be graded

    @property
    def key(self) -> str:
        return compute_digest(self.student, self.assignment.name if self.assignment else "")

    @property
    def accounts(self) -> list[Account]:
        """The Canvas or Moodle accounts that the file name can stand for."""
        for part in (part for file in self.files for part in file.split("/")):
            accounts = parse_accounts(part)
            students = [account.student for account in accounts]
            if accounts and self.student in [*students, format_student(accounts)]:
                return accounts
        return []


def find_submissions(
    directory: Path,
    assignments: list[Assignment],
    graded_before: Collection[tuple[str, str]] = (),
    roster: Roster | None = None,
) -> list[Submission]:
    """List the submissions in ``directory``: one or more for every student with a file there.

    ``graded_before`` has the student and the assignment of each row that already has a grade.
    """
    if not directory.is_dir():
        raise GraderError(f"{directory} is not a directory. Unpack a zip archive first.")
    notebooks = {
        path: _read_if_notebook(path)
        for path in _list_paths(directory, "**/*")
        if not path.is_dir()
    }
    assignment_names = {
        path: assignment.name
        for path, notebook in notebooks.items()
        if notebook and (assignment := identify_assignment(notebook, assignments))
    }
    known_students = {student for student, _ in graded_before}
    entries = _list_entries(directory, assignment_names, known_students)
    entries = [entry for entry in entries if not (roster and entry == roster.path)]
    if not entries:
        raise GraderError(f"There is nothing to grade in {directory}.")
    files_by_student: dict[str, dict[str, Notebook | None]] = defaultdict(dict)
    for entry, student in _name_students(entries, known_students, roster).items():
        files_by_student[student] |= {
            _normalize_filename(path.relative_to(directory).as_posix()): notebook
            for path, notebook in notebooks.items()
            if path.is_relative_to(entry)
        }
    submissions = [
        submission
        for student in sorted(files_by_student)
        for submission in _group_by_assignment(student, files_by_student[student], assignments)
    ]
    for submission in submissions:
        submission.export = str(directory)
        if any(account.is_late for account in submission.accounts):
            submission.problems.append(("late", "Canvas marks this submission as late."))
    _compare_with_class(submissions, assignments, graded_before)
    return submissions


def _read_if_notebook(path: Path) -> Notebook | None:
    if ".ipynb" not in path.name.lower():  # browsers also save them as .ipynb.json
        return None
    if path.is_symlink():  # from a student's archive, it could point to another student's work
        return Notebook(error="it is a symbolic link")
    return read_notebook(path)


def _list_paths(directory: Path, pattern: str) -> list[Path]:
    return [
        path
        for path in sorted(directory.glob(pattern))
        if not any(
            part.startswith(".") or part in IGNORED_NAMES
            for part in path.relative_to(directory).parts
        )
    ]


def _list_entries(
    directory: Path, assignment_names: dict[Path, str], known_students: set[str]
) -> list[Path]:
    """List the students' files and directories, descending into any that holds a whole export."""
    children, entries = _list_paths(directory, "*"), []
    for child in children:
        name = _normalize_filename(child.name)
        if not child.is_dir() or name in known_students or MOODLE_PATTERN.match(name):
            entries.append(child)
            continue
        inner_entries = _list_entries(child, assignment_names, known_students)
        inner_names = [_normalize_filename(entry.name) for entry in inner_entries]
        account_count = len(set(identify_students(inner_names).values()))
        submitted = {
            (student, assignment_name)
            for entry, student in _name_students(inner_entries).items()
            for path, assignment_name in assignment_names.items()
            if path.is_relative_to(entry)
        }
        has_repeated_assignment = len(submitted) > len({name for _, name in submitted})
        is_only_child = all(other.name in (child.name, f"{child.name}.zip") for other in children)
        if is_only_child and (account_count or has_repeated_assignment):
            return inner_entries
        entries += inner_entries if account_count > 1 else [child]
    return entries


def _name_students(
    entries: list[Path], known_students: Collection[str] = (), roster: Roster | None = None
) -> dict[Path, str]:
    names = {entry: _normalize_filename(entry.name) for entry in entries}
    students = identify_students(names.values(), known_students, roster)
    for entry, name in names.items():
        if name in students:
            names[entry] = students[name]
        elif not entry.is_dir():
            stem = re.sub(r"(?i)\.ipynb.*|\.\w+$", "", name)
            names[entry] = COPY_SUFFIX_PATTERN.sub("", stem) or name
    return names


def identify_assignment(notebook: Notebook, assignments: list[Assignment]) -> Assignment | None:
    """Return the assignment with the largest share of its cells, by id or text, in ``notebook``."""
    ids = {cell.id for cell in notebook.cells}
    digests = {compute_digest(cell.source) for cell in notebook.cells}

    def compute_overlap(assignment: Assignment) -> float:
        cells = assignment.released.cells
        id_count = sum("nbgrader" in cell.metadata and cell.id in ids for cell in cells)
        text_count = sum(compute_digest(cell.source) in digests for cell in cells)
        return (id_count + text_count) / len(cells)

    overlaps = [compute_overlap(assignment) for assignment in assignments]
    max_overlap = max(overlaps)
    is_identified = max_overlap >= 0.25 and overlaps.count(max_overlap) == 1
    return assignments[overlaps.index(max_overlap)] if is_identified else None


def _group_by_assignment(
    student: str, files: dict[str, Notebook | None], assignments: list[Assignment]
) -> list[Submission]:
    groups: dict[str, dict[str, Notebook]] = defaultdict(dict)
    corrupt_problems, unknown_problems = [], []
    for name, notebook in files.items():
        if notebook and notebook.error:
            corrupt_problems.append(("corrupt file", f"{name} cannot be read: {notebook.error}."))
        elif notebook and (assignment := identify_assignment(notebook, assignments)):
            groups[assignment.name][name] = notebook
        elif notebook:
            unknown_problems.append(("not an assignment", f"{name} matches no single assignment."))
    if not groups:
        problems = corrupt_problems + unknown_problems
        problems = problems or [("no notebook", "No .ipynb file was handed in.")]
        return [Submission(student, None, list(files), problems=problems)]
    submissions = []
    for assignment in assignments:
        if group := groups.get(assignment.name):
            submission = Submission(student, assignment, list(group), problems=[*corrupt_problems])
            versions = {tuple(cell.source for cell in item.cells) for item in group.values()}
            if len(versions) == 1:
                submission.notebook = next(iter(group.values()))
            else:
                explanation = f"{len(group)} notebooks differ. Keep one, and grade again."
                submission.problems.append(("several notebooks", explanation))
            submissions.append(submission)
    return submissions


def _compare_with_class(
    submissions: list[Submission],
    assignments: list[Assignment],
    graded_before: Collection[tuple[str, str]],
) -> None:
    """Give unreadable files the class's assignment, and flag who submitted only another one."""
    counts = Counter(s.assignment.name for s in submissions if s.assignment)
    for name, _ in Counter(name for _, name in graded_before).most_common(1):
        counts[name] += 2  # so that the class outweighs one late student
    class_assignment = max(assignments, key=lambda assignment: counts[assignment.name])
    if not counts[class_assignment.name]:
        return
    submitters = {s.student for s in submissions if s.assignment is class_assignment}
    for submission in submissions:
        if submission.assignment is None:
            submission.assignment = class_assignment
        elif submission.student not in submitters:
            submission.problems.append(
                (OTHER_ASSIGNMENT, f"Most handed in {class_assignment.name}.")
            )


def _normalize_filename(name: str) -> str:
    """Spell a file name identically on every system: macOS stores accents decomposed."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())
