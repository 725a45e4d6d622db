"""Plan a run: restore the instructor's cells in a submission, and append the hidden tests."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from nbformat import NotebookNode
from nbgrader import utils

from ..collect.essays import collect_answers
from ..notebook import Cell, Notebook, compute_digest
from ..release.assignment import Assignment, is_test_cell, list_bound_names, transform_to_python
from .dependencies import Dependencies

CHECKS_SOURCE = Path(__file__).with_name("checks.py").read_text("utf-8")
# Kept on `sys`, where it is not among the student's names and outlives a `%reset`.
RUNNER = "__import__('sys').vrsel_checks"
VISIBLE_STAGES = ("run_check", "rerun_check")
HIDDEN_STAGES = ("run_test", "rerun_test")
WITHOUT_VRSEL_TAG = "without-vrsel"


@dataclass(frozen=True)
class Step:
    """One execution request to the kernel."""

    code: str
    label: str
    displayed_source: str = ""  # what the student's feedback lists for it, if anything
    question: str = ""
    stage: str = ""  # the method of checks.Checks that it calls
    has_correction: bool = False  # whether the student has added code after this question's check


@dataclass
class ExecutionPlan:
    steps: list[Step] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)  # for the questions marked by hand
    problems: list[tuple[str, str]] = field(default_factory=list)


def make_execution_plan(notebook: Notebook, assignment: Assignment) -> ExecutionPlan:
    """List what to run: the student's cells with the current locked cells, then the hidden tests.

    Hidden tests go last, so that no output that a student is shown can quote one.
    """
    named_cells = {c.id: c for c in assignment.released.cells if "nbgrader" in c.metadata}
    locked_cells = {id: cell for id, cell in named_cells.items() if utils.is_locked(cell)}
    current_digests = assignment.released.metadata.released["cells"]
    released_digests = notebook.released.get("cells") or current_digests
    # These are the cells that the instructor has removed since.
    removed_digests = [text for id, text in released_digests.items() if id not in current_digests]
    cells = _assign_locked_ids(
        [c for c in notebook.cells if compute_digest(c.source) not in removed_digests],
        released_digests,
        locked_cells,
    )
    submitted_cells = {cell.id: cell for cell in cells}
    plan = ExecutionPlan(
        answers=collect_answers(cells, assignment, notebook.released.get("all", ""))
    )

    missing_cells = [
        Cell(id, cell.cell_type, "")
        for id, cell in locked_cells.items()
        if id not in submitted_cells
    ]
    answer_indices = [i for i, id in enumerate(named_cells) if id not in locked_cells]
    setup_cells = [
        cell
        for cell in missing_cells
        if cell.id in list(named_cells)[: min(answer_indices, default=0)]
    ]
    ordered_cells = (
        setup_cells + cells + [cell for cell in missing_cells if cell not in setup_cells]
    )
    plan.steps = _make_steps(ordered_cells, locked_cells, assignment)

    released_ids = [id for id in locked_cells if id in released_digests]
    deleted_ids = [id for id in released_ids if id not in submitted_cells]
    edited_ids = [
        id
        for id in released_ids
        if id in submitted_cells
        and compute_digest(submitted_cells[id].source) != released_digests[id]
    ]
    changed_ids = [id for id in current_digests if released_digests.get(id) != current_digests[id]]
    # Some editors drop the digests. A difference may then be the instructor's change.
    caveat = "" if notebook.released.get("cells") else " (or changed since it was handed out)"
    for status, ids, explanation in [
        ("test deleted", deleted_ids, f"Missing{caveat}, and put back for grading"),
        ("test edited", edited_ids, f"Edited{caveat}, and put back for grading"),
        ("older version", changed_ids, "Changed in the assignment since this copy was handed out"),
    ]:
        if ids:
            plan.problems.append((status, f"{explanation}: {', '.join(ids)}."))
    return plan


def _assign_locked_ids(
    cells: list[Cell], released_digests: dict[str, str], locked_cells: Iterable[str]
) -> list[Cell]:
    """Give each locked id to one cell at most. Editors drop ids, and copying duplicates them."""
    identified_cells = list(cells)
    for id in locked_cells:
        by_id = [i for i, cell in enumerate(identified_cells) if cell.id == id]
        by_text = [
            i
            for i, cell in enumerate(identified_cells)
            if compute_digest(cell.source) == released_digests.get(id)
        ]
        for i in by_id:
            identified_cells[i] = replace(identified_cells[i], id="")
        for i in (by_text or by_id)[-1:]:
            identified_cells[i] = replace(identified_cells[i], id=id)
    return identified_cells


def _make_steps(
    cells: list[Cell], locked_cells: dict[str, NotebookNode], assignment: Assignment
) -> list[Step]:
    source_cells = [cell for cell in assignment.source.cells if cell.cell_type == "code"]
    tests = {cell.id: cell for cell in source_cells if is_test_cell(cell)}
    required_names = [
        name
        for cell in source_cells
        if utils.is_solution(cell)
        for name in list_bound_names(cell.source)
    ]
    start = f"{CHECKS_SOURCE}\n{RUNNER} = Checks(student, {required_names!r})"
    steps = [Step(f"exec({start!r}, {{'student': globals(), '__name__': 'checks'}})", "start")]
    source_ids = {cell.id for cell in source_cells}
    released_digests = {compute_digest(cell.source) for cell in assignment.released.cells}
    dependencies = Dependencies()
    checked_ids: list[str] = []
    corrected_ids: set[str] = set()

    def make_check_step(stage: str, id: str, code: str, displayed_source: str = "") -> Step:
        call = f"{RUNNER}.{stage}({id!r}, {transform_to_python(code)!r})"
        return Step(call, id, displayed_source, id, stage, id in corrected_ids)

    for cell in cells:
        if cell.id in tests:
            source = locked_cells[cell.id].source
            guard = _make_vrsel_guard(tests[cell.id], required_names, dependencies)
            steps.append(make_check_step("run_check", cell.id, f"{source}\n{guard}", source))
            checked_ids.append(cell.id)
        elif cell.id in locked_cells and locked_cells[cell.id].cell_type == "code":
            source = locked_cells[cell.id].source
            steps.append(Step(source, cell.id, source))
            steps.append(Step(f"{RUNNER}.record_setup({list_bound_names(source)!r})", cell.id))
            dependencies.add_cell(source)
        elif cell.kind == "code" and cell.source.strip():
            is_named = cell.id in assignment.released.metadata.released["cells"]
            label = cell.id if is_named else cell.source.strip().splitlines()[0][:40]
            steps.append(Step(cell.source, label, cell.source))
            dependencies.add_cell(cell.source)
            if cell.id not in source_ids and compute_digest(cell.source) not in released_digests:
                corrected_ids.update(checked_ids)

    guards = {id: _make_vrsel_guard(tests[id], required_names, dependencies) for id in tests}
    for id in tests:
        steps.append(make_check_step("rerun_check", id, f"{locked_cells[id].source}\n{guards[id]}"))
    for id, test in tests.items():
        steps.append(make_check_step("run_test", id, guards[id] or test.source))
        steps.append(make_check_step("rerun_test", id, test.source))
    return steps


def _make_vrsel_guard(
    test: NotebookNode, required_names: list[str], dependencies: Dependencies
) -> str:
    """Return a statement that fails ``test`` if it forbids vrsel and its function uses it."""
    if WITHOUT_VRSEL_TAG in test.metadata.get("tags", []):
        for name in required_names:
            if re.search(rf"\b{name}\b", test.source) and dependencies.uses_vrsel([name]):
                message = f"Write this one without vrsel: {name} uses a value that comes from it."
                return f"raise AssertionError({message!r})"
    return ""
