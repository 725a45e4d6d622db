"""Explain why a step stopped the kernel, in terms of the student's own code."""

import ast

from nbgrader.utils import is_solution

from ..notebook import compute_digest
from ..release.assignment import Assignment, transform_to_python
from .kernel import Limits
from .steps import HIDDEN_STAGES, Step


def explain_stop(stop_reason: str, step: Step, assignment: Assignment, limits: Limits) -> str:
    event = {
        "timed out": f"ran out of time ({limits.seconds:g} s a cell, "
        f"{limits.notebook_seconds:g} s in all)",
        "out of memory": f"needed more than {limits.megabytes:g} MB",
        "kernel died": "ended the kernel",
    }[stop_reason]
    names = _list_student_functions(_get_supplied_source(step, assignment), assignment)
    if not names:
        return f"Cell '{step.label}' {event}."
    subject = "Your function" if len(names) == 1 else "One of your functions"
    return f"{subject} {', '.join(names)} {event}. The supplied cell '{step.label}' called it."


def _get_supplied_source(step: Step, assignment: Assignment) -> str:
    """Return the instructor's code that ``step`` runs. It is empty for a student's own cell."""
    notebook = assignment.source if step.stage in HIDDEN_STAGES else assignment.released
    for cell in notebook.cells:
        is_same_text = compute_digest(cell.source) == compute_digest(step.displayed_source)
        is_supplied_code = cell.cell_type == "code" and not is_solution(cell)
        if is_supplied_code and (cell.id == step.question or is_same_text):
            return cell.source
    return ""


def _list_student_functions(source: str, assignment: Assignment) -> list[str]:
    """List the requested functions that ``source`` uses, directly or through supplied ones."""
    student_functions, supplied_functions = [], {}
    for cell in assignment.source.cells:
        for node in _parse_source(cell.source).body if cell.cell_type == "code" else []:
            if isinstance(node, ast.FunctionDef) and is_solution(cell):
                student_functions.append(node.name)
            elif isinstance(node, ast.FunctionDef):
                supplied_functions[node.name] = node
    used_names = set()
    pending_nodes: list[ast.AST] = [_parse_source(source)]
    while pending_nodes:
        names = {node.id for node in ast.walk(pending_nodes.pop()) if isinstance(node, ast.Name)}
        pending_nodes += [supplied_functions.pop(name) for name in names & set(supplied_functions)]
        used_names |= names
    return [name for name in student_functions if name in used_names]


def _parse_source(source: str) -> ast.Module:
    return ast.parse(transform_to_python(source))
