"""Run one notebook, restarting its kernel where necessary, and award the automatic points."""

import json
import time
from collections import defaultdict
from dataclasses import dataclass, field

from nbformat import NotebookNode

from .. import GraderError
from ..notebook import Cell, Notebook
from ..release.assignment import Assignment, is_test_cell, transform_to_python
from ..release.validation import HINT_PATTERN
from .kernel import CANCELLED, Limits, run_cells
from .steps import HIDDEN_STAGES, VISIBLE_STAGES, Step, make_execution_plan
from .stops import explain_stop
from .student_sample import SampleResult

Outputs = list[NotebookNode]


@dataclass
class AutogradeResult:
    points: dict[str, float] = field(default_factory=dict)
    remarks: dict[str, str] = field(default_factory=dict)  # for the student, on each question
    hidden_errors: dict[str, str] = field(default_factory=dict)  # for the instructor only
    answers: dict[str, str] = field(default_factory=dict)
    displayed_cells: list[tuple[str, Outputs]] = field(default_factory=list)  # source, outputs
    problems: list[tuple[str, str]] = field(default_factory=list)
    sample: SampleResult | None = None  # for the instructor only


def autograde_notebook(
    notebook: Notebook, assignment: Assignment, limits: Limits
) -> AutogradeResult:
    plan = make_execution_plan(notebook, assignment)
    result = AutogradeResult(answers=plan.answers, problems=plan.problems)
    outputs, stop_reasons = _run_steps(plan.steps, limits)

    errors: dict[str, dict[str, NotebookNode | None]] = defaultdict(dict)  # by question and stage
    question_stop_reasons: dict[str, str] = {}
    for index, step in enumerate(plan.steps):
        if index in outputs:
            errors[step.question][step.stage] = _find_error(outputs[index])
        if reason := stop_reasons.get(index):
            result.problems.append((reason, explain_stop(reason, step, assignment, limits)))
            question_stop_reasons.setdefault(step.question, reason)
        if step.displayed_source:
            result.displayed_cells.append((step.displayed_source, outputs.get(index, [])))
    result.problems = list(dict.fromkeys(result.problems))
    for test in filter(is_test_cell, assignment.source.cells):
        _score_question(result, test, errors[test.id], question_stop_reasons.get(test.id))
    return result


def _score_question(
    result: AutogradeResult,
    test: NotebookNode,
    stage_errors: dict[str, NotebookNode | None],
    stop_reason: str | None,
) -> None:
    """Add the points and the remark for ``test``. ``stage_errors`` has the stages that finished."""
    errors = {stage: e for stage, e in stage_errors.items() if e and e.ename != "Skipped"}
    failures = [_parse_failure(errors[stage], test) for stage in HIDDEN_STAGES if stage in errors]
    visible_errors = [errors[stage] for stage in VISIBLE_STAGES if stage in errors]
    has_passed = any(stage in HIDDEN_STAGES and not error for stage, error in stage_errors.items())
    if has_passed:
        remark = "Passed."
    elif stop_reason:
        remark = f"Not finished: {stop_reason}."
    elif failures:
        result.hidden_errors[test.id] = failures[0][0]
        hint = next((f" Hint: {hint}" for _, hint in failures if hint), "")
        remark = f"The visible checks passed, but a hidden test failed.{hint}"
    elif visible_errors:
        remark = result.hidden_errors[test.id] = format_errors(visible_errors[-1:])
    else:
        remark = "Not reached: the notebook had used up its time."
    result.points[test.id] = test.metadata.nbgrader.points if has_passed else 0
    result.remarks[test.id] = remark


def _find_error(outputs: Outputs) -> NotebookNode | None:
    """Only an error fails a test. nbgrader would also give no points after a mere warning."""
    return next((output for output in outputs if output.output_type == "error"), None)


def _parse_failure(error: NotebookNode, test: NotebookNode) -> tuple[str, str]:
    """Return the error, for the instructor, and the hint above the line that failed."""
    if error.ename != "Failed":
        return format_errors([error]), ""
    line_numbers, name, message = json.loads(error.evalue)
    lines = transform_to_python(test.source).splitlines()
    hints = [
        match[1]
        for end in line_numbers
        for line in lines[:end]
        if (match := HINT_PATTERN.match(line))
    ]
    return f"{name}: {message.strip()[:1000]}".removesuffix(": "), hints[-1] if hints else ""


def check_solution(assignment: Assignment, limits: Limits) -> None:
    """Raise GraderError unless the instructor's solution earns every point within ``limits``."""
    cells = tuple(Cell(c.id, c.cell_type, c.source) for c in assignment.source.cells)
    result = autograde_notebook(Notebook(cells), assignment, limits)
    messages = [text for status, text in result.problems if status != "test edited"]
    messages += [f"{id}: {error}" for id, error in result.hidden_errors.items() if error]
    messages += filter(None, (format_errors(outputs) for _, outputs in result.displayed_cells))
    if messages:
        raise GraderError(
            f"The solution in {assignment.name}.md does not pass. Correct it, or raise "
            "TIME_LIMIT or MEMORY_LIMIT.\n  " + "\n  ".join(messages)
        )


def format_errors(outputs: Outputs) -> str:
    errors = [output for output in outputs if output.output_type == "error"]
    return " ".join(f"{e.ename}: {e.evalue.strip()[:1000]}".removesuffix(": ") for e in errors)


def _run_steps(steps: list[Step], limits: Limits) -> tuple[dict[int, Outputs], dict[int, str]]:
    """After a step stops the kernel, restart without that step, so that later answers count."""
    outputs: dict[int, Outputs] = {}
    stop_reasons: dict[int, str] = {}
    deadline = time.monotonic() + limits.notebook_seconds
    while not CANCELLED.is_set():
        stopped_questions = {
            steps[i].question for i in stop_reasons if steps[i].stage == "run_check"
        }
        pending_indices = [
            i
            for i, step in enumerate(steps)
            if i not in stop_reasons
            and (step.question not in stopped_questions or step.has_correction)
            if not (step.stage in HIDDEN_STAGES and i in outputs)
        ]
        run = run_cells([steps[i].code for i in pending_indices], limits, deadline)
        outputs = dict(zip(pending_indices, run.outputs, strict=False)) | outputs
        if run.stop_reason and len(run.outputs) < len(pending_indices):
            stop_reasons[pending_indices[len(run.outputs)]] = run.stop_reason
        if not run.stop_reason or time.monotonic() > deadline:
            break
    return outputs, stop_reasons
