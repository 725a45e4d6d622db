"""Grade a directory: collect the submissions, run them in parallel, and write the results."""

from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from . import GraderError
from .collect.roster import Roster
from .collect.submissions import Submission, find_submissions
from .execute.autograde import AutogradeResult, autograde_notebook, check_solution
from .execute.kernel import CANCELLED, Limits
from .execute.sandbox import Sandbox
from .execute.student_sample import run_student_sample
from .export.marking import write_marking_page
from .export.pages import write_pages
from .export.upload import select_assignment, write_uploads
from .grade.history import History, read_history, serialize_submission, write_history
from .grade.joining import JoinResult, has_same_maximum, join_exports
from .grade.marks import Grade, PreviousRow
from .grade.recovery import restore_rows
from .grade.similarity import flag_similar_work
from .grade.table import build_table, parse_rows, read_table
from .release.assignment import SOURCE_DIRECTORY, Assignment, load_assignments
from .spreadsheet import Sheet, unescape_text, write_sheet

# The options that history.json stores, with their names in the Makefile.
OPTION_NAMES = {"sources": "SOURCES", "seconds": "TIME_LIMIT", "megabytes": "MEMORY_LIMIT"}


def grade_directory(
    export_directory: Path,
    output_directory: Path,
    new_options: dict[str, Any],
    *,
    job_count: int,
    roster: Roster | None = None,
    use_sandbox: bool = True,
) -> list[str]:
    """Grade with ``new_options``, and the stored options for the rest. Return a report."""
    if output_directory.is_relative_to(export_directory):
        raise GraderError(f"The grades must go outside {export_directory}, which is read-only.")
    history = read_history(output_directory)
    options = history.options | new_options
    for name in options.keys() - new_options.keys():
        print(f"As before, {OPTION_NAMES[name]}={options[name]}")
    source_directory = Path(options.get("sources", SOURCE_DIRECTORY))
    limits = Limits(**{name: value for name, value in options.items() if name != "sources"})
    if use_sandbox:
        old_exports = {Path(stored["export"]) for stored in history.submissions.values()}
        sandbox = Sandbox((export_directory, output_directory, source_directory, *old_exports))
        sandbox.check_available()
        limits = replace(limits, sandbox=sandbox)
    assignments = load_assignments(source_directory, strict=False)

    table_path = output_directory / "grades.csv"
    sheet, _ = _load_table(table_path, assignments, history)
    previous_rows = parse_rows(table_path, sheet)
    graded_rows = [previous.row for previous in previous_rows.values() if previous.row["total"]]
    graded_before = [
        (unescape_text(row["student"]), unescape_text(row["assignment"])) for row in graded_rows
    ]
    new_submissions = find_submissions(export_directory, assignments, graded_before, roster)
    joined = join_exports(new_submissions, previous_rows, history, assignments)

    # Report every error in the inputs now, before the slow part.
    are_sources_unknown = not history.submissions and "sources" not in options  # release 0.1
    assignments_by_name = {assignment.name: assignment for assignment in assignments}
    if are_sources_unknown and not all(
        has_same_maximum(assignments_by_name.get(row["assignment"]), row) for row in graded_rows
    ):
        raise _make_sources_error(table_path)
    roster_assignment = select_assignment(new_submissions) if roster else None
    if roster and roster_assignment:
        roster.select_column(roster_assignment)
    _merge_results(table_path, sheet, joined, [AutogradeResult() for _ in joined.submissions])
    for assignment in assignments:
        if any(s.notebook and s.assignment is assignment for s in joined.submissions):
            print(f"Checking the solution to {assignment.name}", flush=True)
            check_solution(assignment, limits)

    results = _run_submissions(joined.submissions, limits, job_count)
    matches = flag_similar_work(joined.submissions, results)
    # Read the sheet again: marks may have been entered meanwhile.
    sheet, recovery_messages = _load_table(table_path, assignments, history)
    sheet, grades = _merge_results(table_path, sheet, joined, results)
    if are_sources_unknown and any(_is_same_work(g) and _compute_change(g) < 0 for g in grades):
        raise _make_sources_error(table_path)

    _write_grades(output_directory, sheet, joined, replace(history, options=options))
    retained_keys = [key for key, s in joined.inactive_statuses.items() if s != "replaced"]
    write_pages(grades, output_directory, retained_keys)
    write_marking_page(grades, matches, output_directory)
    return [
        *(f"  {message}" for message in recovery_messages + joined.messages),
        *_summarize_grades(grades, len(new_submissions)),
        *write_uploads(grades, output_directory, roster, roster_assignment),
        f"grades.csv, marking.html and feedback/ are in {output_directory}",
    ]


def _load_table(
    path: Path, assignments: list[Assignment], history: History
) -> tuple[Sheet, list[str]]:
    sheet = read_table(path, assignments)
    return sheet, restore_rows(sheet, history.list_rows(assignments))


def _run_submissions(
    submissions: list[Submission], limits: Limits, job_count: int
) -> list[AutogradeResult]:
    with ThreadPoolExecutor(job_count) as pool:
        futures = [pool.submit(_run_submission, submission, limits) for submission in submissions]
        try:
            for _ in tqdm(as_completed(futures), "Grading", len(futures), unit="student"):
                pass
        except KeyboardInterrupt:
            CANCELLED.set()
            raise
    return [future.result() for future in futures]


def _run_submission(submission: Submission, limits: Limits) -> AutogradeResult:
    if not (submission.notebook and submission.assignment):
        return AutogradeResult()
    try:
        result = autograde_notebook(submission.notebook, submission.assignment, limits)
        if any(result.answers.values()):
            result.sample = run_student_sample(submission.notebook, submission.assignment, limits)
        return result
    except Exception as error:  # nothing in one notebook may stop the batch
        explanation = f"Grading failed with {type(error).__name__}."
        return AutogradeResult(problems=[("grader error", explanation)])


def _merge_results(
    path: Path, old_sheet: Sheet, joined: JoinResult, results: list[AutogradeResult]
) -> tuple[Sheet, list[Grade]]:
    previous_rows = parse_rows(path, old_sheet)
    grades = []
    for submission, result in zip(joined.submissions, results, strict=True):
        key = joined.previous_keys.get(submission.key, submission.key)
        grade = Grade(submission, result, previous_rows.get(key, PreviousRow()))
        if not result.points and _is_same_work(grade):  # it could not be run again
            grade.result = replace(result, points=grade.previous.automatic_points)
        grades.append(grade)
    return build_table(old_sheet, grades, joined.inactive_statuses), grades


def _write_grades(directory: Path, sheet: Sheet, joined: JoinResult, history: History) -> None:
    if not directory.exists():
        directory.mkdir(parents=True)
        (directory / ".gitignore").write_text("*\n")  # grades must never be committed
    write_sheet(directory / "grades.csv", sheet)
    stored_submissions = {
        key: stored
        for key, stored in history.submissions.items()
        if joined.inactive_statuses.get(key) == "not in folder"
    }
    stored_submissions |= {s.key: serialize_submission(s) for s in joined.submissions if s.export}
    write_history(directory, History(history.options, stored_submissions, sheet.rows))


def _summarize_grades(grades: list[Grade], new_count: int) -> list[str]:
    lines = [f"  {g.submission.student}: {g.status}" for g in grades if g.problems]
    problem_count = len(lines)
    for grade in grades:
        if change := _compute_change(grade):
            work = "the same work now" if _is_same_work(grade) else "the new work"
            lines.append(f"  {grade.submission.student}: {work} earns {change:+g} from the tests")
    return [
        *lines,
        f"Submissions: {len(grades)}. From earlier exports: {len(grades) - new_count}. "
        f"To look at: {problem_count}. "
        f"Awaiting marks by hand: {sum(bool(grade.unmarked_ids) for grade in grades)}.",
    ]


def _is_same_work(grade: Grade) -> bool:
    return grade.previous.work_digest == grade.work_digest


def _compute_change(grade: Grade) -> float:
    """Return how many more points the tests give than they did last time."""
    points, old_points = grade.result.points, grade.previous.automatic_points
    return sum(points[id] - old_points[id] for id in points if id in old_points)


def _make_sources_error(table_path: Path) -> GraderError:
    return GraderError(
        f"{table_path} seems to have been graded with other tests or limits than the default ones. "
        "Give them again, with SOURCES=directory. For the book's own, SOURCES=book/assignments."
    )
