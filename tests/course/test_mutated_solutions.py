"""Every small change to a model solution fails its test, unless the result is still right."""

import signal
from contextlib import contextmanager

import pytest

from book._tools.grader.release.assignment import is_test_cell
from tests.helpers.assignment_runs import NUMBERS, find_failures, join_answers, list_answer_cells
from tests.helpers.mutation import list_mutants

# The mutants that still do what the question asks, by function, as the end of their description.
SAME_DESIGN = ["BlockedCV(random_state=rng)", "BlockedCV(stratify=False)", "stratify=True"]
RIGHT_MUTANTS = {
    "simulate_errors": SAME_DESIGN,
    "compare_variances": [".var()", "ddof=2"],  # the question leaves the divisor open
    "score_candidates": ["np.var(errors, axis=1)"],
    "pick_winner": ["np.std"],  # it orders the rows as the variance does
    "trace_path": ["- 1e-08", "- 1e-30"],  # the question gives no tolerance for slopes
    "run_study": [*SAME_DESIGN, "evaluate(candidates, *training_sample)"],
    "make_candidates": ["SelectKBest()", "k=21"],  # the candidates are the student's choice
    "choose_model": ["(1000001)", "(candidates, random_state=splitter_seed)", "lam=0)", "lam=1"],
    "estimate_error": ["else len(y)", "rng.integers(1000))"],  # interleaved folds suit sorted rows
}

# Each turns a right result into the same values in another type. Tuples are converted by item.
CONVERSIONS = {
    "float array": "np.asarray(value, dtype=float)",
    "list": "np.asarray(value).tolist()",
    "pandas": "pd.Series(value) if np.ndim(value) == 1 else value",
}
CONVERTER = """
import pandas as pd

def convert_value(value):
    if isinstance(value, tuple) or (isinstance(value, list) and isinstance(value[0], tuple)):
        return type(value)(map(convert_value, value))
    return {conversion}

def {name}(*args, right_function={name}):
    return convert_value(right_function(*args))
"""
RETURN_MODELS = {"make_candidates", "choose_model"}


@contextmanager
def stop_infinite_loop(source):
    """Raise TimeoutError in a `while` loop after far more CPU time than a right answer needs."""

    def raise_timeout(*_):
        raise TimeoutError

    previous_handler = signal.signal(signal.SIGVTALRM, raise_timeout)
    signal.setitimer(signal.ITIMER_VIRTUAL, 1 if "while " in source else 0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous_handler)


def list_questions(assignment):
    """Pair each answer cell with the id of its test."""
    test_ids = [cell.id for cell in assignment.source.cells if is_test_cell(cell)]
    return zip(list_answer_cells(assignment.source), test_ids, strict=True)


@pytest.mark.parametrize("number", NUMBERS)
def test_only_the_right_mutants_pass(assignments, number):
    assignment = assignments[number]
    solutions = join_answers(assignment.source)
    for cell, question in list_questions(assignment):
        mutants, passing = list(list_mutants(cell.source)), []
        for description, source in mutants:
            with stop_infinite_loop(source):
                if not find_failures(assignment, f"{solutions}\n{source}", question):
                    passing.append(description)
        endings = RIGHT_MUTANTS.get(cell.id, [])
        assert mutants and len(passing) == len(endings), (cell.id, passing)
        assert all(description.endswith(tuple(endings)) for description in passing), passing


@pytest.mark.parametrize("conversion", CONVERSIONS)
@pytest.mark.parametrize("number", NUMBERS)
def test_a_right_result_passes_in_any_type(assignments, number, conversion):
    assignment = assignments[number]
    solutions = join_answers(assignment.source)
    for cell, question in list_questions(assignment):
        if cell.id not in RETURN_MODELS:
            converter = CONVERTER.format(name=cell.id, conversion=CONVERSIONS[conversion])
            assert find_failures(assignment, solutions + converter, question) == {}
