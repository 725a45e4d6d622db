"""Count the lines of code that the site shows: python -m tests.helpers.shown_code PAGE.md ..."""

import ast
import re
import sys
from pathlib import Path
from typing import NamedTuple

import jupytext

FOLDING_TAGS = {"hide-input", "hide-cell", "remove-input", "remove-cell"}
NO_OUTPUT_TAGS = {"hide-output", "hide-cell", "remove-output", "remove-cell"}
SOLUTION = re.compile(r"^```\{solution-start\}.*?^```\{solution-end\}\n```", re.M | re.S)
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.M | re.S)


class ShownLineCounts(NamedTuple):
    total: int
    before_first_result: int


def read_code_cells(source):
    """Return the code cells of a page's MyST source."""
    return [cell for cell in jupytext.reads(source, "md:myst").cells if cell.cell_type == "code"]


def count_lines(code):
    return sum(bool(line.strip()) for line in code.splitlines())


def has_visible_output(cell):
    """Tell from its source whether a code cell shows a figure, a table or printed text."""
    if NO_OUTPUT_TAGS & set(cell.metadata.get("tags", [])):
        return False
    if "mystnb" in cell.metadata or re.search(r"^(print|display)\(", cell.source, re.M):
        return True
    statements = ast.parse(cell.source).body
    if not statements or not isinstance(statements[-1], ast.Expr):
        return False
    return not cell.source.rstrip().endswith((";", "plots.style()"))


def count_shown_lines(source):
    """Count the non-blank lines of unfolded cells and Python blocks, outside the solutions.

    The code of the cell that gives the first result counts as before that result.
    """
    total, before_first_result = 0, None
    for cell in jupytext.reads(SOLUTION.sub("", source), "md:myst").cells:
        if cell.cell_type != "code":
            total += sum(map(count_lines, PYTHON_BLOCK.findall(cell.source)))
            continue
        if not FOLDING_TAGS & set(cell.metadata.get("tags", [])):
            total += count_lines(cell.source)
        if before_first_result is None and has_visible_output(cell):
            before_first_result = total
    return ShownLineCounts(total, total if before_first_result is None else before_first_result)


if __name__ == "__main__":
    print("shown  before the first result")
    for path in sys.argv[1:]:
        counts = count_shown_lines(Path(path).read_text(encoding="utf-8"))
        print(f"{counts.total:5} {counts.before_first_result:5}  {path}")
