"""Time `make grade` on 30 submissions of one assignment: 27 that run, and 3 that fail.

Run from the top of the project: python -m book._tools.experiments.grading_time [ASSIGNMENT]
"""

import argparse
import copy
import csv
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import nbformat
from nbgrader.utils import is_solution

from book._tools.grader.release.assignment import SOURCE_DIRECTORY, Assignment, load_assignment

STUDENT_COUNT = 30
FAILING_CELLS = ["while True: pass", "import os; os._exit(1)"]  # and one corrupt file


def write_submissions(assignment: Assignment, export_directory: Path) -> None:
    """Write the model solution once for each student, with the three faults."""
    solved = copy.deepcopy(assignment.released)
    for cell, original in zip(solved.cells, assignment.source.cells, strict=True):
        if is_solution(cell):
            cell.source = original.source
    for index in range(STUDENT_COUNT - 1):
        notebook = copy.deepcopy(solved)
        if index < len(FAILING_CELLS):
            notebook.cells.append(nbformat.v4.new_code_cell(FAILING_CELLS[index]))
        nbformat.write(notebook, export_directory / f"student{index}_{100 + index}_5000_hw.ipynb")
    (export_directory / "corrupt_99_5000_hw.ipynb").write_text("{")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assignment", nargs="?", default="4-study", help="default: the slowest")
    assignment = load_assignment(SOURCE_DIRECTORY / f"{parser.parse_args().assignment}.md")
    with tempfile.TemporaryDirectory() as temporary_directory:
        export_directory = Path(temporary_directory, "class")
        export_directory.mkdir()
        write_submissions(assignment, export_directory)
        start = time.perf_counter()
        subprocess.run(["make", "grade", f"SUBMISSIONS={export_directory}"], check=True)
        wall_seconds = time.perf_counter() - start
        with Path(temporary_directory, "class-graded", "grades.csv").open(
            encoding="utf-8-sig"
        ) as file:
            outcomes = Counter((row["status"], row["total"]) for row in csv.DictReader(file))
    for (status, total), count in outcomes.most_common():
        print(f"{count:3} × {status}, total {total or 'blank'}")
    print(f"{assignment.name}: {wall_seconds:.0f} s")


if __name__ == "__main__":
    main()
