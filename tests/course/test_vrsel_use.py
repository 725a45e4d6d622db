"""A question that forbids vrsel gives no points for a value that vrsel computed, by any route."""

import pytest

from book._tools.grader.execute.autograde import autograde_notebook
from book._tools.grader.execute.dependencies import Dependencies
from book._tools.grader.execute.kernel import Limits
from book._tools.grader.notebook import Cell, Notebook
from tests.helpers.assignment_runs import grade_answers, join_answers

pytestmark = pytest.mark.usefixtures("no_kernel")

# It is right if SIDES holds the blocks of each training set.
ANSWER = """
def pair_blocks(block):
    masks = [np.isin(block, side) for side in SIDES]
    return [(np.flatnonzero(mask), np.flatnonzero(~mask)) for mask in masks]
"""
SIDES = "[cv.assign(range(4))[train] for train, _ in cv.split(range(4))]"
CV = "from vrsel import BlockedCV\ncv = BlockedCV(random_state=0)\n"
OWN_SIDES = "SIDES = [(0, 1), (2, 3), (0, 2), (1, 3), (0, 3), (1, 2)]\n"
EVASIONS = {
    "a constant": f"{CV}SIDES = {SIDES}",
    "an alias": f"import vrsel.blocks as b\ncv = b.BlockedCV(random_state=0)\nSIDES = {SIDES}",
    "a star": f"from vrsel import *\ncv = BlockedCV(random_state=0)\nSIDES = {SIDES}",
    "a string": f"cv = __import__('vrsel').BlockedCV(random_state=0)\nSIDES = {SIDES}",
    "deleted names": f"{CV}copy = {SIDES}\ndel cv, BlockedCV\nSIDES = copy",
    "a loop": f"{CV}SIDES = []\nfor side in {SIDES}:\n    SIDES.append(side.tolist())",
    "a slice": f"{CV}SIDES = []\nSIDES[:] = {SIDES}",
    "a helper": f"{CV}def make_sides():\n    return {SIDES}\nSIDES = make_sides()",
    "a global": f"{CV}def set_sides():\n    global SIDES\n    SIDES = {SIDES}\nset_sides()",
    "an argument": f"{CV}SIDES = []\ndef fill(out):\n    out += {SIDES}\nfill(SIDES)",
}
OWN_WORK = {
    "an unused import": f"import numpy as np, vrsel\n{OWN_SIDES}",
    "a comparison": f"{CV}{OWN_SIDES}print(np.shape({SIDES}), SIDES)\nnp.copy({SIDES})",
    "a test function": f"{CV}{OWN_SIDES}def show(sides):\n    print(sides, cv)\nshow(SIDES)",
    "a name that is bound again": f"{CV}SIDES = {SIDES}\n{OWN_SIDES}",
    "a local name": f"{CV}masks = block = side = {SIDES}\n{OWN_SIDES}",
    "an attribute": f"from vrsel.estimates import mean as isin\n{OWN_SIDES}",
    "a guarded import": f"try:\n    import numpy as np, vrsel\nfinally:\n    pass\n{OWN_SIDES}",
}


@pytest.mark.parametrize("evasion", EVASIONS)
def test_a_value_from_vrsel_earns_nothing(assignments, evasion):
    solutions = join_answers(assignments[1].source)
    result = grade_answers(assignments[1], solutions, EVASIONS[evasion], ANSWER, question="splits")
    assert result.points == {"splits": 0}
    assert "without vrsel: pair_blocks uses a value" in result.remarks["splits"]


@pytest.mark.parametrize("case", OWN_WORK)
def test_vrsel_beside_an_own_answer_costs_nothing(assignments, case):
    result = grade_answers(assignments[1], OWN_WORK[case], ANSWER, question="splits")
    assert result.remarks == {"splits": "Passed."}


@pytest.mark.parametrize(
    ("first", "later", "points"),
    [
        (EVASIONS["a constant"], OWN_SIDES, 4),
        (OWN_SIDES, EVASIONS["a constant"], 4),
        (OWN_SIDES + "SIDES.pop()", EVASIONS["a constant"], 0),
    ],
)
def test_the_function_counts_if_it_is_own_work_at_the_check_or_at_the_end(
    assignments, first, later, points
):
    changes = {"pair_blocks": first + "\n" + ANSWER, "student_id": later}
    cells = [c for c in assignments[1].released.cells if "nbgrader" in c.metadata]
    notebook = Notebook(tuple(Cell(c.id, c.cell_type, changes.get(c.id, c.source)) for c in cells))
    assert autograde_notebook(notebook, assignments[1], Limits()).points["splits"] == points


@pytest.mark.parametrize("magic", ["%%time\n", "%time ", "%%capture out\n"])
def test_a_magic_command_hides_nothing(magic):
    dependencies = Dependencies()
    for source in ["import vrsel", "not Python (", f"{magic}cv = vrsel.BlockedCV()"]:
        dependencies.add_cell(source)
    assert dependencies.uses_vrsel(["cv"]) and not dependencies.uses_vrsel(["len", "other"])
