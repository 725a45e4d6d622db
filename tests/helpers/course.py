"""A small assignment, and ways to hand in and run notebooks without a kernel."""

import copy
import csv
import io
import json
import warnings

from nbformat import v4

from book._tools.grader.execute.kernel import RunResult

SOURCE = """\
---
kernelspec: {display_name: Python 3, language: python, name: python3}
---

# Sums

```{code-cell} ipython3
---
nbgrader: {grade_id: setup}
---
TWO = 2
```

Write `double` and `square`.

```{code-cell} ipython3
---
nbgrader: {grade_id: write-double, solution: true}
---
def double(x):
    ### BEGIN SOLUTION
    return TWO * x
    ### END SOLUTION
```

```{code-cell} ipython3
---
nbgrader: {grade_id: double, points: 2}
---
assert double(2) == 4, "Twice 2 is 4."
### BEGIN HIDDEN TESTS
assert double(4321) == 8642, "canary"
### END HIDDEN TESTS
```

```{code-cell} ipython3
---
nbgrader: {grade_id: write-square, solution: true}
---
def square(x):
    ### BEGIN SOLUTION
    return x**TWO
    ### END SOLUTION
```

```{code-cell} ipython3
---
nbgrader: {grade_id: square, points: 3}
---
assert square(3) == 9, "Three threes are 9."
### BEGIN HIDDEN TESTS
### HINT: Try a negative number.
assert square(-7) == 49, "canary"
### END HIDDEN TESTS
```

Which grows faster, and why?

+++ {"nbgrader": {"grade_id": "why", "solution": true, "points": 5}}

The model answer.
"""
ESSAY_COLUMN = "why [5 by hand]"
CORRECT_ANSWERS = {
    "write-double": "def double(x):\n    return x + x",
    "write-square": "def square(x):\n    return x * x",
    "why": "The square.",
}


def make_answered_notebook(assignment, changes=None):
    """The released notebook, answered. A change replaces a cell's text; None deletes the cell."""
    notebook, changes = copy.deepcopy(assignment.released), CORRECT_ANSWERS | (changes or {})
    notebook.cells = [cell for cell in notebook.cells if changes.get(cell.id, "") is not None]
    for cell in notebook.cells:
        cell.source = changes.get(cell.id, cell.source)
    return notebook


def write_submission(path, notebook):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook), encoding="utf-8")
    return path


def read_rows(path, separator=","):
    text = path.read_bytes().decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter=separator))


def write_rows(path, rows, separator=",", encoding="utf-8-sig"):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)


def edit_row(path, cells, row=0):
    rows = read_rows(path)
    rows[row] |= cells
    write_rows(path, rows)


def run_in_process(sources, *limits):
    """Do the work of `kernel.run_cells` in this process."""
    names, outputs = {"__name__": "__main__"}, []
    for source in sources:
        try:
            with warnings.catch_warnings(action="ignore"):
                exec(source, names)
            outputs.append([])
        except Exception as error:
            details = {"ename": type(error).__name__, "evalue": str(error), "traceback": []}
            outputs.append([v4.new_output("error", **details)])
    return RunResult(outputs)


def read_totals(table):
    return {row["student"]: (row["status"], row["total"]) for row in read_rows(table)}


def read_feedback_pages(table):
    """The feedback beside ``table``, by the student's part of each file name."""
    return {path.name[:-16]: path.read_text("utf-8") for path in table.parent.glob("feedback/*")}


def write_gradebook(path, students, column="Sums (77)", maximum="10.00"):
    """Write a gradebook as Canvas's exporter does. ``students`` has (name, id, grade)."""
    header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Quiz (76)", column]
    rows = [
        [*header, "Current Score"],
        ["", "", "", "", "", "Manual Posting", "", ""],
        ["    Points Possible", "", "", "", "", "5.00", maximum, "(read only)"],
        *([name, id, f"s{id}", f"u{id}", "A", "3.00", grade, ""] for name, id, grade in students),
    ]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return f"--roster={path}"


def write_worksheet(path, students, maximum="10.00"):
    """Write a worksheet as Moodle's grading table does. ``students`` has each id's own cells."""
    defaults = {
        "Status": "Submitted for grading",
        "Grade": "",
        "Maximum grade": maximum,
        "Grade can be changed": "Yes",
        "Last modified (grade)": "-",
        "Feedback comments": "",
    }
    rows = [{"Identifier": f"Participant {id}"} | defaults | row for id, row in students.items()]
    write_rows(path, rows)
    return f"--roster={path}"
