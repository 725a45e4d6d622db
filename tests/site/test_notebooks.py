"""Each downloaded notebook still runs once a student has changed its settings.

The build has run it with its own settings. Here settings/PART-PAGE.py, and then each
settings/PART-PAGE--VARIANT.py, is put after the cell that is tagged `parameters`.
"""

import ast
import re
from pathlib import Path

import nbformat
import pytest

from tests.helpers import site_checks
from tests.helpers.book_pages import PAGES_WITH_CODE, SITE, SOURCES, TOC

pytestmark = pytest.mark.site

SETTINGS = Path(__file__).with_name("settings")
CHAPTERS = {
    "-".join(Path(page).parts[-2:]): page
    for page in PAGES_WITH_CODE
    if page != TOC["root"] and not Path(page).name.startswith("quiz")
}
RUNS = sorted({*CHAPTERS, *(path.stem for path in SETTINGS.glob("*.py"))})
PROGRESS = re.compile(r"\d+%\|.*\|")


def read_student_notebook(page):
    return next(iter(site_checks.read_embedded_notebooks(SITE / f"{page}.html").values()))


def get_assigned_names(code):
    names = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name))
    return {node.id for node in names if isinstance(node.ctx, ast.Store)}


def assert_runs_cleanly(run_notebook, notebook, directory, has_data=True):
    path = directory / "chapter.ipynb"
    nbformat.write(notebook, path)
    result = run_notebook(path, has_data)
    assert result.returncode == 0, result.stderr[-5000:]
    outputs = [out for cell in nbformat.read(path, 4).cells for out in cell.get("outputs", [])]
    assert outputs
    stderr = "".join(out.text for out in outputs if out.get("name") == "stderr")
    assert [
        line for line in stderr.splitlines() if line.strip() and not PROGRESS.search(line)
    ] == []


@pytest.mark.parametrize("run", RUNS)
def test_a_chapter_runs_with_other_settings(run_notebook, tmp_path, run):
    chapter, path = run.partition("--")[0], SETTINGS / f"{run}.py"
    assert chapter in CHAPTERS, f"{path} belongs to no chapter."
    assert path.exists(), f"Write {path}, with other values for the chapter's settings."
    notebook, overrides = read_student_notebook(CHAPTERS[chapter]), path.read_text("utf-8")
    tagged = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
    assert len(tagged) == 1, "A chapter needs one settings cell, tagged `parameters`."
    assert get_assigned_names(overrides) & get_assigned_names(tagged[0].source), (
        f"{path} changes no setting."
    )
    notebook.cells.insert(notebook.cells.index(tagged[0]) + 1, nbformat.v4.new_code_cell(overrides))
    assert_runs_cleanly(run_notebook, notebook, tmp_path)


@pytest.mark.parametrize("name", ["letter", "magic", "avila"])
def test_a_chapter_runs_without_the_data_sets(run_notebook, tmp_path, name):
    assert_runs_cleanly(
        run_notebook,
        read_student_notebook(CHAPTERS[f"experiments-{name}"]),
        tmp_path,
        has_data=False,
    )


@pytest.mark.parametrize("page", PAGES_WITH_CODE)
def test_a_notebook_is_plain_and_holds_no_solution_or_check(page):
    student, *solutions = site_checks.read_embedded_notebooks(SITE / f"{page}.html").values()
    assert [
        problem
        for notebook in (student, *solutions)
        for problem in site_checks.check_notebook_text(notebook)
    ] == []
    student_source = re.sub(r"\{solution-start\}.*?\{solution-end\}", "", SOURCES[page], flags=re.S)
    assert len(solutions) == ("{solution" in SOURCES[page])
    code = [cell for cell in student.cells if cell.cell_type == "code"]
    assert [
        c.source for c in code if c.source not in student_source and c.source != "# Your answer"
    ] == []
    assert not any("remove-cell" in cell.metadata.get("tags", []) for cell in code)
