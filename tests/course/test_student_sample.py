"""Each student has a sample of their own, and the marker sees its right numbers."""

import pytest
from bs4 import BeautifulSoup
from matplotlib import pyplot as plt

from book._tools.grader.__main__ import main
from book._tools.grader.execute.student_sample import find_student_id, has_student_sample
from book._tools.grader.notebook import Cell, Notebook
from book._tools.grader.release.assignment import is_test_cell, load_assignment
from tests.helpers.assignment_runs import NUMBERS
from tests.helpers.course import (
    SOURCE,
    make_answered_notebook,
    read_feedback_pages,
    read_totals,
    run_in_process,
    write_submission,
)

SAMPLE_CELLS = """\
```{code-cell} ipython3
---
nbgrader: {grade_id: student_id, solution: true}
---
### BEGIN SOLUTION
student_id = "example"
### END SOLUTION
```

```{code-cell} ipython3
print("result", square(1000 * len(student_id)))
```

Which grows faster"""


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (['student_id = "Zoë 7"  # a comment'], "Zoë 7"),
        (["student_id: int = 1234", "(", "student_id = 1234"], "1234"),
        (["student_id = 'a'", "student_id = 'b'"], None),
        (["student_id = input()"], None),
        (["raise NotImplementedError()"], None),
    ],
)
def test_the_id_is_read_and_never_guessed(sources, expected):
    notebook = Notebook(tuple(Cell("", "code", source) for source in sources))
    assert find_student_id(notebook) == expected


def test_the_marker_sees_the_right_numbers_beside_the_answer(tmp_path, source, sandbox_error):
    source.write_text(SOURCE.replace("Which grows faster", SAMPLE_CELLS))
    assignment = load_assignment(source)
    changes = {"student_id": 'student_id = "<b>"', "write-square": "def square(x): return x + 1"}
    write_submission(tmp_path / "in/one.ipynb", make_answered_notebook(assignment, changes))
    write_submission(tmp_path / "in/two.ipynb", make_answered_notebook(assignment))
    options = ["--no-sandbox"] if sandbox_error else []
    main(["grade", str(tmp_path / "in"), f"--sources={source.parent}", *options])

    page = BeautifulSoup((tmp_path / "in-graded/marking.html").read_bytes(), "html.parser")
    with_id, without_id = page.select(".sample")
    assert with_id.code.text == "<b>"
    assert [pre.text.strip() for pre in with_id.select("pre")] == ["result 9000000", "result 3001"]
    assert "The square." in with_id.parent.blockquote.text
    assert "does not set student_id" in without_id.text
    table = tmp_path / "in-graded/grades.csv"
    assert read_totals(table) == {"one": ("ok", "2"), "two": ("ok", "5")}
    assert "9000000" not in read_feedback_pages(table)["one"]


@pytest.mark.parametrize("number", NUMBERS)
def test_the_id_alone_decides_an_assignments_numbers(assignments, number, capsys):
    """Each run stops at its first line of output, which describes the sample."""
    plt.switch_backend("agg")
    assignment = assignments[number]
    assert has_student_sample(assignment)
    cells = [c for c in assignment.source.cells if c.cell_type == "code" and not is_test_cell(c)]
    id_index = [cell.id for cell in cells].index("student_id")
    before, study = [cell.source for cell in cells[:id_index]], cells[id_index + 1].source
    stop = "import sys\ndef print(text): sys.stdout.write(text + '\\n'); raise RuntimeError"
    lines = []
    for student_id in ("ab1234", "ab1234", "ab1235"):
        run_in_process([*before, f"student_id = {student_id!r}", stop, study])
        lines.append(capsys.readouterr().out.splitlines()[-1])
    plt.close("all")
    assert lines[0] == lines[1] != lines[2]
