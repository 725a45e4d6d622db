"""Run the model solution on the sample that a student's id selects, for the marker."""

import ast
import time
from dataclasses import dataclass, field

from nbformat import NotebookNode

from ..notebook import Notebook
from ..release.assignment import Assignment, is_test_cell, parse_statements
from .kernel import Limits, run_cells

STUDENT_ID = "student_id"  # the grade_id of a cell, and the variable that it sets


@dataclass(frozen=True)
class SampleResult:
    """The model solution's outputs. ``stop_reason`` says why they are incomplete."""

    student_id: str
    outputs: list[NotebookNode] = field(default_factory=list)
    stop_reason: str = ""


def has_student_sample(assignment: Assignment) -> bool:
    return any(cell.id == STUDENT_ID for cell in assignment.source.cells)


def find_student_id(notebook: Notebook) -> str | None:
    """Return the literal that the notebook assigns to student_id, unless it assigns several."""
    values = set()
    for cell in notebook.cells:
        for statement in parse_statements(cell.source) if cell.kind == "code" else []:
            match statement:
                case (
                    ast.Assign(targets=[ast.Name(id=name)], value=value)
                    | ast.AnnAssign(target=ast.Name(id=name), value=value)
                ) if name == STUDENT_ID:
                    values.add(str(value.value) if isinstance(value, ast.Constant) else None)
    return values.pop() if len(values) == 1 else None


def run_student_sample(
    notebook: Notebook, assignment: Assignment, limits: Limits
) -> SampleResult | None:
    """Return the outputs after the id's cell, or None without an id. No student's code runs."""
    student_id = find_student_id(notebook)
    if student_id is None or not has_student_sample(assignment):
        return None
    cells = [c for c in assignment.source.cells if c.cell_type == "code" and not is_test_cell(c)]
    id_index = [cell.id for cell in cells].index(STUDENT_ID)
    sources = [cell.source for cell in cells]
    sources[id_index] = f"{STUDENT_ID} = {student_id!r}"
    run = run_cells(sources, limits, time.monotonic() + limits.notebook_seconds)
    outputs = [output for cell_outputs in run.outputs[id_index:] for output in cell_outputs]
    return SampleResult(student_id, outputs, run.stop_reason)
