"""Read an assignment's MyST source, and derive the student's notebook from it."""

import ast
import copy
import re
import symtable
import warnings
from dataclasses import dataclass
from pathlib import Path

from IPython.core.inputtransformer2 import TransformerManager
from jupytext.myst import myst_to_notebook
from nbformat import NotebookNode, from_dict, v4
from nbgrader import preprocessors, utils

from .. import GraderError
from ..notebook import compute_digest
from .validation import find_source_errors

SOURCE_DIRECTORY = Path(__file__).resolve().parents[3] / "assignments"
KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}
PREPROCESSORS = (
    preprocessors.CheckCellMetadata,
    preprocessors.LockCells,
    preprocessors.ClearSolutions,
    preprocessors.ClearHiddenTests,
    preprocessors.ClearMarkScheme,
)
SUBMISSION_MODULE = "submitted_cell"

# A warning about a student's code belongs in their feedback, and not in the instructor's terminal.
warnings.filterwarnings("ignore", category=SyntaxWarning, module=SUBMISSION_MODULE)


@dataclass(frozen=True)
class Question:
    """One column of the grades."""

    id: str
    points: float
    is_manual: bool


@dataclass(frozen=True)
class Assignment:
    """The instructor's notebook and the student's, whose cells have the same ids."""

    name: str
    source: NotebookNode
    released: NotebookNode

    @property
    def questions(self) -> list[Question]:
        return [
            Question(cell.id, cell.metadata.nbgrader.points, not is_test_cell(cell))
            for cell in self.source.cells
            if utils.is_grade(cell) or utils.is_task(cell)
        ]

    @property
    def total_points(self) -> float:
        return round(sum(question.points for question in self.questions), 6)


def is_test_cell(cell: NotebookNode) -> bool:
    return utils.is_grade(cell) and not utils.is_solution(cell)


def transform_to_python(source: str) -> str:
    """Translate IPython's own syntax, such as `%time`."""
    return TransformerManager().transform_cell(source)


def parse_statements(source: str) -> list[ast.stmt]:
    """Parse a student's cell, with the code under `%time` and the like. An invalid one is empty."""
    code = re.sub(r"(?m)^( *)%(?:%time\b|%capture\b.*|time +)", r"\1", source)
    try:
        return ast.parse(transform_to_python(code), module=SUBMISSION_MODULE).body
    except SyntaxError, ValueError, RuntimeError, MemoryError:
        return []


def list_bound_names(source: str) -> list[str]:
    """List the global names that a cell assigns, defines or imports."""
    symbols = symtable.symtable(transform_to_python(source), "cell", "exec").get_symbols()
    return [item.get_name() for item in symbols if item.is_assigned() or item.is_imported()]


def load_assignments(
    source_directory: Path = SOURCE_DIRECTORY, *, strict: bool = True
) -> list[Assignment]:
    paths = sorted(path for path in source_directory.glob("*.md") if path.name != "README.md")
    if not paths:
        raise GraderError(f"There is no assignment source (*.md) in {source_directory}.")
    return [load_assignment(path, strict=strict) for path in paths]


def load_assignment(path: Path, *, strict: bool = True) -> Assignment:
    """Read a source. ``strict`` rejects one that could leak an answer, which grading cannot."""
    location = str(path)
    try:
        text = path.read_text("utf-8-sig")
        source = myst_to_notebook(text, add_source_map=True)
        start_lines = source.metadata.source_map
        if strict and (
            errors := sorted(find_source_errors(source, text.splitlines(), start_lines))
        ):
            raise GraderError(
                "\n".join(f"{path}, line {line}: {message}" for line, message in errors)
            )
        source.metadata, source.nbformat_minor = from_dict({"kernelspec": KERNELSPEC}), 5
        released = copy.deepcopy(source)
        for index, cell in enumerate(source.cells):
            location = f"{path}, line {start_lines[index]}"
            _complete_metadata(cell, index)
            if cell.id.lower() in [other.id.lower() for other in source.cells[:index]]:
                raise ValueError(f"Duplicate grade_id {cell.id!r}.")
            released.cells[index] = _make_student_cell(cell)
    except GraderError:
        raise
    except Exception as error:  # jupytext, YAML and nbgrader each raise their own kinds
        reasons = dict.fromkeys(str(item) for item in (error, error.__context__) if item)
        raise GraderError(f"{location}: {' '.join(reasons)}") from error
    # These digests distinguish a student's edit from a later change by the instructor.
    released.metadata.released = {
        "all": compute_digest(*(cell.source for cell in released.cells)),
        "cells": {
            c.id: compute_digest(c.source) for c in released.cells if "nbgrader" in c.metadata
        },
    }
    assignment = Assignment(path.stem, source, released)
    if not assignment.questions:
        raise GraderError(
            f"{path} has no cell with points. Keep only assignments in its directory."
        )
    return assignment


def _complete_metadata(cell: NotebookNode, index: int) -> None:
    """Fill in the metadata that nbgrader requires, so that a source can omit the defaults."""
    cell.id = f"cell-{index}"
    if "nbgrader" in cell.metadata:
        metadata = cell.metadata.nbgrader
        cell.id = metadata.get("grade_id", "")
        if not re.fullmatch(r"[A-Za-z][\w-]{0,63}", str(cell.id), re.ASCII):
            raise ValueError(f"Give {dict(metadata)} a grade_id of letters, digits and hyphens.")
        is_solution = metadata.get("solution", False)
        is_graded = "points" in metadata and not metadata.get("task")
        defaults = {"grade": is_graded, "solution": is_solution, "locked": not is_solution}
        cell.metadata.nbgrader = from_dict({"schema_version": 3, **defaults, **metadata})
        if cell.cell_type == "code":
            list_bound_names(cell.source)  # raises a syntax error now, while the line is known


def _make_student_cell(cell: NotebookNode) -> NotebookNode:
    notebook = v4.new_notebook()
    notebook.cells = [copy.deepcopy(cell)]
    for preprocessor in PREPROCESSORS:
        notebook, _ = preprocessor().preprocess(notebook, {})
    notebook.cells[0].source = notebook.cells[0].source.rstrip()
    # Last of all, or Jupyter's Validate button would say that the student had changed the cell.
    return preprocessors.ComputeChecksums().preprocess(notebook, {})[0].cells[0]
