"""Run answers against the tests of the book's assignments, without a kernel."""

import copy

from nbgrader.utils import is_solution

from book._tools.grader.execute.autograde import autograde_notebook, format_errors
from book._tools.grader.execute.kernel import Limits
from book._tools.grader.notebook import Cell, Notebook
from book._tools.grader.release.assignment import Assignment, is_test_cell
from tests.helpers.course import run_in_process

NUMBERS = [1, 2, 3, 4, 5, 6]


def list_answer_cells(notebook):
    """List the cells in which a student writes a function."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "code" and is_solution(cell)]
    return [cell for cell in cells if cell.id != "student_id"]


def join_answers(notebook):
    return "\n".join(cell.source for cell in list_answer_cells(notebook))


def grade_answers(assignment, *answer_cells, question=None):
    """Grade a notebook that holds the setup, the answers and the checks, and nothing slow."""
    source, released = copy.copy(assignment.source), copy.copy(assignment.released)
    for notebook in (source, released):
        notebook.cells = [
            c for c in notebook.cells if not is_test_cell(c) or question in (None, c.id)
        ]
    cells = [Cell(c.id, "code", c.source) for c in released.cells if c.id.startswith("setup")]
    cells += [Cell("", "code", answer) for answer in answer_cells]
    return autograde_notebook(
        Notebook(tuple(cells)), Assignment(assignment.name, source, released), Limits()
    )


def find_failures(assignment, answers, question=None, stream=0):
    """Run the answers and then the whole tests. Return each failed question's message."""
    cells = assignment.source.cells
    setup = next(cell.source for cell in cells if cell.id.startswith("setup"))
    tests = {c.id: c.source for c in cells if is_test_cell(c) and question in (None, c.id)}
    reseeded = [t.replace("default_rng(", f"default_rng({100 * stream} + ") for t in tests.values()]
    setup_errors, answer_errors, *outputs = run_in_process([setup, answers, *reseeded]).outputs
    assert not setup_errors + answer_errors, "the answers themselves must run"
    return {id: format_errors(output) for id, output in zip(tests, outputs, strict=True) if output}
