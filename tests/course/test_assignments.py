"""The six assignments' own tests: they accept any right answer, and reject the usual mistakes."""

import ast
import re

import pytest
from matplotlib import pyplot as plt
from nbgrader.utils import is_solution

from book._tools.grader.collect.submissions import identify_assignment
from book._tools.grader.execute.autograde import check_solution
from book._tools.grader.execute.kernel import Limits
from book._tools.grader.notebook import read_notebook
from book._tools.grader.release.assignment import is_test_cell, list_bound_names
from book._tools.grader.release.validation import HINT_PATTERN
from tests.helpers.assignment_runs import NUMBERS, find_failures, grade_answers, join_answers
from tests.helpers.course import run_in_process, write_submission
from tests.helpers.right_answers import read_answers
from tests.helpers.wrong_answers import MISTAKES

# What each model essay says. It must hold for any student_id.
CLAIMS = {
    1: "assert blocked == [0.25] * 3 and abs(shares.std() * 4 * (n - 1) ** 0.5 - 1) < 0.1",
    2: "subset, fixed, one_nn, sites = table.iloc[:, 3]\n"
    "assert subset > 2 and abs(fixed - 1) < 0.2 and 0.7 < one_nn < 1.1 and sites < 0.7\n"
    "assert abs(table.loc['1-NN', 'rho1'] - 0.5) < 0.1",
    3: "means, variances = errors.mean(axis=1), errors.var(axis=1)\n"
    "assert pick_winner(errors, 5, 'std') == variances.argmin()\n"
    "assert pick_winner(errors, 5, 'variance') in means.argsort()[:2]\n"
    "assert (variances < variances[means.argmax()]).sum() >= 2\n"
    "assert all(len(trace_path(errors, g)) == 3 for g in ('std', 'variance'))",
    5: "assert estimate_error(run_procedure, X, y, rng) < 0.13\n"
    "leaky = shuffle_test(estimate_with_leak, np.nan_to_num(X), y, 20, rng)\n"
    "assert leaky.mean() < results.mean() - 0.05",
    6: "coverage, _, width = study.to_numpy().T\n"
    "assert coverage[0] < 0.8 and coverage[1] >= 0.95 and (coverage[2:] > 0.85).all()\n"
    "assert width[1] > 1.5 * width[0] and estimate[0] > naive_interval(samples[0][0])[0]",
}
HINTS = {
    ("blocks", "drops rows"): "remainder of n / 4",
    ("classes", "shuffles only the block numbers"): "Shuffle the rows of every class",
    ("divisor", "always six"): "not always 6",
    ("resample", "ignores repeats"): "counts several times",
    ("coverage", "open ends"): "equals an end",
}


@pytest.mark.parametrize("number", NUMBERS)
def test_the_whole_source_runs_and_earns_every_point(assignments, no_kernel, number):
    plt.switch_backend("agg")
    check_solution(assignments[number], Limits())
    plt.close("all")
    questions = assignments[number].questions
    assert sum(q.points for q in questions) == 20
    assert [q.is_manual for q in questions] == [False] * 4 + [True]


@pytest.mark.parametrize("number", CLAIMS)
def test_the_model_answer_agrees_with_the_output(assignments, number):
    cells = [
        c for c in assignments[number].source.cells if c.cell_type == "code" and not is_test_cell(c)
    ]
    plt.switch_backend("agg")
    outputs = run_in_process([*(cell.source for cell in cells), CLAIMS[number]]).outputs
    plt.close("all")
    assert not any(outputs)


@pytest.mark.parametrize("number", NUMBERS)
def test_the_rubric_adds_up_and_every_test_has_both_parts(assignments, number):
    *_, prompt, answer = assignments[number].released.cells
    rows = [line.split("|")[-2].strip() for line in prompt.source.splitlines() if line[:1] == "|"]
    assert sum(map(int, rows[2:])) == answer.metadata.nbgrader.points
    for cell in filter(is_test_cell, assignments[number].source.cells):
        visible, hidden = cell.source.split("### BEGIN HIDDEN TESTS")
        assert "assert" in visible and "assert" in hidden


@pytest.mark.parametrize("number", NUMBERS)
def test_other_right_answers_pass_on_other_streams(assignments, number):
    for stream, (name, answers) in enumerate(read_answers(number, "code").items()):
        assert find_failures(assignments[number], answers, stream=stream) == {}, name


@pytest.mark.parametrize("number", NUMBERS)
def test_an_untouched_notebook_earns_nothing(assignments, number):
    failed = find_failures(assignments[number], join_answers(assignments[number].released))
    assert list(failed.values()) == ["NotImplementedError"] * 4


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda m: f"{m[0]}-{m[1]}-{m[2]}")
def test_a_usual_mistake_loses_the_question_and_is_told_why(assignments, no_kernel, mistake):
    number, question, name, old, new = mistake
    solution = join_answers(assignments[number].source)
    assert not old or solution.count(old) == 1, "the solution has changed"
    answer = solution.replace(old, new) if old else f"{solution}\n{new}"
    result = grade_answers(assignments[number], answer, question=question)
    assert result.points == {question: 0}
    assert not result.remarks[question].endswith("a hidden test failed.")
    assert HINTS.get((question, name), "") in result.remarks[question]
    message = result.hidden_errors[question]
    # Caught by a test, or by scikit-learn; never by an error in MISTAKES.
    assert message.startswith(("AssertionError", "ValueError", "AllFailedError", "IndexError"))
    assert ("without vrsel" in message) == (name == "vrsel")


@pytest.mark.parametrize("number", NUMBERS)
def test_each_is_recognised_even_without_metadata(assignments, tmp_path, number):
    cells = [
        {"cell_type": cell.cell_type, "source": "..." if is_solution(cell) else cell.source}
        for cell in assignments[number].released.cells
    ]
    notebook = read_notebook(write_submission(tmp_path / "1-blocks.ipynb", {"cells": cells}))
    assert identify_assignment(notebook, list(assignments.values())) is assignments[number]


@pytest.mark.parametrize("number", NUMBERS)
def test_every_hidden_case_has_a_hint(assignments, number):
    for cell in filter(is_test_cell, assignments[number].source.cells):
        lines = cell.source.splitlines()
        start = lines.index("### BEGIN HIDDEN TESTS")
        first = next(i for i, line in enumerate(lines) if HINT_PATTERN.match(line))
        unhinted = [s for s in ast.parse(cell.source).body if start < s.lineno <= first]
        run = [ast.unparse(s) for s in unhinted if not hasattr(s, "name")]  # not definitions
        assert not re.search(r"\bassert\b", "\n".join(run)), cell.id


@pytest.mark.parametrize("number", NUMBERS)
def test_a_student_may_use_any_name_that_a_test_uses(assignments, no_kernel, number):
    """Each function fails unless all those names, such as block_sizes, are still the student's."""
    solution = join_answers(assignments[number].source)
    cells = assignments[number].source.cells
    used = {name for cell in filter(is_test_cell, cells) for name in list_bound_names(cell.source)}
    names = ", ".join(sorted(used - {"_"}))
    guarded = solution.replace("### BEGIN SOLUTION", "assert is_intact()")
    start = f"sentinel = object()\n{names.replace(',', ' =')} = sentinel\n"
    start += f"is_intact = lambda: [each for each in [{names}] if each is not sentinel] == []\n"
    assert set(grade_answers(assignments[number], start + guarded).remarks.values()) == {"Passed."}


@pytest.mark.parametrize(
    "model",
    [
        "vrsel.compare(candidates, X, y, random_state=0).refit()",
        "vrsel.CommitteeClassifier(candidates, random_state=0).fit(X, y)",
        "vrsel.VarianceRegularizedSelector(candidates, race=True, random_state=0).fit(X, y)",
    ],
)
def test_the_project_accepts_every_rule_that_it_offers(assignments, model):
    answer = f"import vrsel\ndef choose_model(candidates, X, y, rng): return {model}"
    assert find_failures(assignments[5], answer, question="choice") == {}
