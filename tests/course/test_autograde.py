"""What a notebook earns after the student, an editor or the instructor has changed its cells."""

import copy

import pytest
from nbformat import v4

from book._tools.grader.execute import autograde as module
from book._tools.grader.execute.kernel import Limits, RunResult
from book._tools.grader.notebook import read_notebook
from book._tools.grader.release import assignment
from tests.helpers.course import SOURCE, make_answered_notebook, run_in_process, write_submission

FULL = {"double": 2, "square": 3}
WRONG = {"write-double": "def double(x):\n    return x"}


@pytest.fixture
def autograde(tmp_path, source, no_kernel):
    def autograde_submission(notebook, limits=None):
        submitted = read_notebook(write_submission(tmp_path / "a.ipynb", notebook))
        return module.autograde_notebook(
            submitted, assignment.load_assignment(source), limits or Limits()
        )

    return autograde_submission


def summarize_result(result):
    return result.points, [status for status, _ in result.problems]


@pytest.mark.parametrize(
    ("changes", "points", "statuses"),
    [
        ({}, FULL, []),
        (WRONG, {"double": 0, "square": 3}, []),
        ({"write-double": "def double(x:"}, {"double": 0, "square": 3}, []),
        ({"double": None}, FULL, ["test deleted"]),
        ({"setup": None}, FULL, ["test deleted"]),
        ({"setup": "TWO = 3"}, FULL, ["test edited"]),
        (WRONG | {"double": "pass"}, {"double": 0, "square": 3}, ["test edited"]),
        (WRONG | {"double": None}, {"double": 0, "square": 3}, ["test deleted"]),
        ({"setup": "TWO = 2  \r\n\r\n"}, FULL, []),
    ],
)
def test_points_and_status(autograde, sums, changes, points, statuses):
    assert summarize_result(autograde(make_answered_notebook(sums, changes))) == (points, statuses)


def test_a_student_sees_the_visible_message_but_not_the_hidden_one(autograde, sums):
    result = autograde(
        make_answered_notebook(sums, WRONG | {"write-square": "def square(x):\n    return 9"})
    )
    assert result.remarks["double"] == "AssertionError: Twice 2 is 4."
    assert result.remarks["square"] == (
        "The visible checks passed, but a hidden test failed. Hint: Try a negative number."
    )
    assert "canary" in result.hidden_errors["square"]
    assert "canary" not in str(result.displayed_cells)


def test_later_cells_may_reuse_a_name_or_supply_an_answer(autograde, sums):
    notebook = make_answered_notebook(sums, WRONG)
    notebook.cells.append(v4.new_code_cell("square = square(5)\ndouble = lambda x: 2 * x"))
    assert summarize_result(autograde(notebook)) == (FULL, [])


def test_points_in_the_submitted_metadata_are_ignored(autograde, sums):
    notebook = make_answered_notebook(sums)
    next(c for c in notebook.cells if c.id == "double").metadata.nbgrader.points = 100
    assert autograde(notebook).points == FULL


def test_a_notebook_stripped_of_metadata_keeps_its_points_and_its_answer(autograde, sums):
    cells = [
        {"cell_type": c.cell_type, "source": c.source} for c in make_answered_notebook(sums).cells
    ]
    result = autograde({"cells": cells})
    assert summarize_result(result) == (FULL, [])
    assert result.answers == {"why": "The square."}


def test_work_typed_into_a_copy_of_a_test_cell_counts(autograde, sums):
    notebook = make_answered_notebook(sums, {"write-square": None})
    duplicate = copy.deepcopy(next(c for c in notebook.cells if c.id == "double"))
    duplicate.source = "def square(x):\n    return x * x"
    notebook.cells.insert(-2, duplicate)
    assert summarize_result(autograde(notebook)) == (FULL, [])


@pytest.mark.parametrize(
    ("old", "new", "points", "statuses"),
    [
        ("square(-7) == 49", "square(-8) == 64", FULL, []),
        ("Write `double`", "Define `double`", FULL, []),
        ("points: 3", "points: 4", {"double": 2, "square": 4}, []),
        ("square(3) == 9", "square(4) == 16", FULL, ["older version"]),
        ("grade_id: square", "grade_id: power", {"double": 2, "power": 3}, ["older version"]),
        ("square(", "power(", {"double": 2, "square": 0}, ["older version"]),
    ],
)
def test_the_instructors_change_is_not_blamed_on_the_student(
    autograde, source, sums, old, new, points, statuses
):
    released_copy = make_answered_notebook(sums)
    source.write_text(SOURCE.replace(old, new))
    assert summarize_result(autograde(released_copy)) == (points, statuses)


def test_a_notebook_that_uses_up_its_time_keeps_what_it_has_earned(autograde, sums, monkeypatch):
    def stop_at_the_last(sources, *limits):
        return RunResult(run_in_process(sources[:-2]).outputs, "timed out")

    monkeypatch.setattr(module, "run_cells", stop_at_the_last)
    result = autograde(make_answered_notebook(sums), Limits(seconds=-1))
    assert summarize_result(result) == ({"double": 2, "square": 0}, ["timed out"])


def test_a_test_without_a_hint_gives_nothing_away(autograde, sums):
    result = autograde(make_answered_notebook(sums, {"write-double": "double = lambda x: 4"}))
    assert result.remarks["double"] == "The visible checks passed, but a hidden test failed."


def test_an_error_in_the_students_code_gets_the_hint_but_not_its_message(autograde, sums):
    result = autograde(
        make_answered_notebook(sums, {"write-square": "square = {3: 9}.__getitem__"})
    )
    assert result.remarks["square"].endswith("Hint: Try a negative number.")
    assert result.hidden_errors["square"] == "KeyError: -7"


@pytest.mark.parametrize("first", ["lambda x: 4", "lambda x: 0", "None"])
def test_a_function_corrected_in_a_later_cell_counts(autograde, sums, first):
    notebook = make_answered_notebook(sums, {"write-double": f"double = {first}"})
    notebook.cells.append(v4.new_code_cell("double = lambda x: x + x"))
    assert summarize_result(autograde(notebook)) == (FULL, [])


def test_a_helper_corrected_in_a_later_cell_counts(autograde, sums):
    notebook = make_answered_notebook(
        sums, {"write-double": "add = lambda x: 4\ndouble = lambda x: add(x)"}
    )
    notebook.cells.append(v4.new_code_cell("add = lambda x: x + x"))
    assert summarize_result(autograde(notebook)) == (FULL, [])


def test_a_failed_correction_is_reported_by_its_own_error(autograde, sums):
    notebook = make_answered_notebook(sums, {"write-double": "double = None"})
    notebook.cells.append(v4.new_code_cell("double = lambda x: x"))
    assert autograde(notebook).remarks["double"] == "AssertionError: Twice 2 is 4."


@pytest.mark.parametrize("line", ["assert double(2)", "assert double(4321)"])
@pytest.mark.parametrize("binding", ["helper = 1", "def helper(): pass", "import os as helper"])
def test_no_test_changes_a_students_name(autograde, source, line, binding):
    source.write_text(SOURCE.replace(line, f"{binding}\n{line}"))
    answers = {
        "write-double": "helper = lambda a, b: a * b\ndouble = lambda x: helper(x, 2)",
        "write-square": "square = lambda x: helper(x, x)",
    }
    assert summarize_result(
        autograde(make_answered_notebook(assignment.load_assignment(source), answers))
    ) == (
        FULL,
        [],
    )


def test_no_students_name_changes_a_test(autograde, source):
    source.write_text(SOURCE.replace("square(3) == 9", "abs(square(3)) == 7 + TWO"))
    answers = {"write-square": "abs = TWO = 'mine'\nsquare = lambda x: x * x"}
    assert summarize_result(
        autograde(make_answered_notebook(assignment.load_assignment(source), answers))
    ) == (
        FULL,
        [],
    )


def test_a_student_may_use_what_a_check_has_imported_as_in_jupyter(autograde, source):
    source.write_text(SOURCE.replace("assert double(2)", "import math\nassert double(2)"))
    answers = {"write-square": "square = lambda x: math.pow(x, 2)"}
    assert summarize_result(
        autograde(make_answered_notebook(assignment.load_assignment(source), answers))
    ) == (
        FULL,
        [],
    )


SUPPLIED_CELL = """```{code-cell} ipython3
def apply_twice(x):
    return square(square(x))
```

```{code-cell} ipython3
apply_twice(3)
```

Which grows"""


@pytest.mark.parametrize(
    ("slow_code", "explanation"),
    [
        ("double(4321)", "Your function double ran out of time"),
        ("apply_twice(3)", "Your function square ran out of time"),
        ("double(square(3))", "One of your functions double, square ran out of time"),
        ("x + x", "Cell 'write-double' ran out of time"),
    ],
)
def test_a_timeout_names_the_students_function(
    autograde, source, monkeypatch, slow_code, explanation
):
    def stop_at_slow_code(sources, *limits):
        index = next((i for i, code in enumerate(sources) if slow_code in code), None)
        return RunResult(run_in_process(sources[:index]).outputs, "timed out" if index else "")

    text = SOURCE.replace("Which grows", SUPPLIED_CELL)
    source.write_text(text.replace("square(3) == 9", "double(square(3)) == 18"))
    monkeypatch.setattr(module, "run_cells", stop_at_slow_code)
    result = autograde(make_answered_notebook(assignment.load_assignment(source)))
    assert result.problems[0][1].startswith(explanation)
