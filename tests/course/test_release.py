"""From a source to the student's notebook."""

import subprocess
import sys

import nbformat
import pytest
from nbgrader.utils import compute_checksum

from book._tools.grader import GraderError
from book._tools.grader.__main__ import main
from book._tools.grader.release import assignment
from tests.helpers.course import SOURCE, make_answered_notebook, write_submission


def run_release(source):
    main(["release", f"--sources={source.parent}"])
    return source.parent / "release" / "sums.ipynb"


def test_the_notebook_is_valid_and_keeps_only_the_visible_parts(source, no_kernel):
    text = run_release(source).read_text()
    nbformat.validate(nbformat.reads(text, 4))
    assert all(part in text for part in ["def double(x)", "Twice 2 is 4.", "YOUR ANSWER HERE"])
    assert not any(part in text for part in ["TWO * x", "canary", "model answer"])


def test_work_done_in_the_release_folder_is_not_overwritten(source, sums, no_kernel):
    path = write_submission(run_release(source), make_answered_notebook(sums))
    work = path.read_bytes()
    run_release(source)
    assert [backup_path.read_bytes() for backup_path in path.parent.glob("sums-edited-*")] == [work]
    assert "YOUR CODE HERE" in path.read_text()


def test_a_changed_source_replaces_an_untouched_notebook(source, no_kernel):
    run_release(source)
    source.write_text(SOURCE.replace("Which grows", "Which rises"))
    path = run_release(source)
    assert "Which rises" in path.read_text()
    assert list(path.parent.iterdir()) == [path]


def test_a_solution_that_fails_is_not_released(source, no_kernel):
    source.write_text(SOURCE.replace("== 49", "== 48"))
    with pytest.raises(SystemExit, match="square: AssertionError"):
        run_release(source)
    assert not (source.parent / "release").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("HIDDEN TESTS", "HIDDEN TEST", "misspelt"),
        ("HIDDEN TESTS", "hidden tests", "misspelt"),
        ("### BEGIN HIDDEN TESTS\n", "", "HIDDEN TESTS"),
        ("### END SOLUTION\n", "", "do not pair up"),
        (", solution: true}", "}", "non-solution cell"),
        ("grade_id: square", "grade_id: double", "Duplicate"),
        ("grade_id: square, ", "", "grade_id"),
        ("points: 3", "point: 3", "point"),
        ("points: 3", "points: many", "many"),
        ('"points": 5}}', '"points": 5}', "line"),
        ('+++ {"nbgrader"', '+++ {"nbgrade"', "nbgrade"),
        ('"solution": true, ', "", "not marked as a solution"),
    ],
)
def test_a_slip_that_could_leak_is_refused(source, old, new, message):
    source.write_text(SOURCE.replace(old, new))
    with pytest.raises(GraderError, match=f"(?s)sums.md.*{message}") as refusal:
        assignment.load_assignment(source)
    assert "line " in str(refusal.value)


ANSWER = "The model answer.\n"
START = '+++ {"nbgrader": {"grade_id": "why", "solution": true, "points": 5}}'
CODE = "```{code-cell} ipython3\nsecret = 1\n```\n"


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        (ANSWER, f"{ANSWER}\nThe next question.\n", "The next question."),
        (ANSWER, f"{ANSWER}\n## Next\n\n+++\n", "## Next"),
        (ANSWER, f"{ANSWER}\n{CODE}\nMore of it.\n", "```{code-cell} ipython3"),
        (ANSWER, f"{ANSWER}\n{START.replace('why', 'how')}\nB.", START.replace("why", "how")),
        (ANSWER, CODE, START),
        (ANSWER, f"+++\n{ANSWER}", START),
        (START, START[1:], START[1:]),
        (START, START.replace("+++ ", "+++\n"), START[4:]),
        (START, f"    {START}", f"    {START}"),
        *[
            (START, wrong, wrong)
            for wrong in [
                '+++ {"grade_id": "why", "solution": true, "points": 5}',
                '+++ {"nbgrader": {"grade_id": "why"}}',
                '+++ {"nbgrader": {"grade_id": "why", "Solution": true}}',
                '+++ {"nbgrader": {"grade_id": "why", "solution": "true"}}',
                '+++ {"nbgrader": true}',
                '+++ {"tags": ["solution"]}',
            ]
        ],
        ("HIDDEN TESTS", "HIDEN TESTS", "### BEGIN HIDEN TESTS"),
        ("TWO = 2", "### HINT: Early.\nTWO = 2", "### HINT: Early."),
        ("{code-cell}", "{code_cell}", "```{code_cell} ipython3"),
    ],
)
def test_a_doubtful_source_is_refused_at_its_line(source, old, new, line):
    source.write_text(SOURCE.replace(old, new))
    lines = source.read_text().splitlines()
    number = len(lines) - lines[::-1].index(line)
    with pytest.raises(GraderError, match=f"sums.md, line {number}: "):
        assignment.load_assignment(source)


def test_what_follows_a_closed_answer_is_handed_out(source):
    source.write_text(f"{SOURCE}\nMore of it.\n\n+++\n\n## Next\n\n{CODE}")
    last = [cell.source for cell in assignment.load_assignment(source).released.cells[-3:]]
    assert last == ["YOUR ANSWER HERE", "## Next", "secret = 1"]


def test_validate_finds_no_changed_cell(assignments):
    cells = [c for each in assignments.values() for c in each.released.cells]
    named = [cell for cell in cells if "nbgrader" in cell.metadata]
    assert len(named) >= 60
    assert [c.id for c in named if c.metadata.nbgrader.checksum != compute_checksum(c)] == []


def test_releasing_needs_nothing_that_windows_lacks(source):
    script = (
        "import sys, psutil, zmq\n"  # psutil uses `resource` on Linux only
        "sys.modules['resource'], zmq.has = None, lambda feature: False\n"
        "import book._tools.grader.release.sphinx_hook\n"
        "assert 'book._tools.grader.execute.kernel' not in sys.modules\n"
        "import book._tools.experiments.grading_time\n"
        "from book._tools.grader.__main__ import main\n"
        f"main(['release', '--sources', {str(source.parent)!r}])"
    )
    subprocess.run(
        [sys.executable, "-c", script], cwd=assignment.SOURCE_DIRECTORY.parents[1], check=True
    )
    assert (source.parent / "release" / "sums.ipynb").exists()
