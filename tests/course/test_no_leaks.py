"""No solution, hidden test or model answer is in the students' notebooks or the built site."""

import base64
import json
import re
import zipfile

import nbformat
import pytest
from pygments import formatters, highlight, lexers

from book._tools.grader.release.assignment import SOURCE_DIRECTORY
from book._tools.grader.release.notebooks import write_notebooks
from tests.helpers.book_pages import ROOT, SITE
from tests.helpers.leaks import find_leaks, list_hidden_regions, list_secret_lines


@pytest.fixture(scope="module")
def secret_lines(assignments):
    return list_secret_lines(assignments.values())


def test_the_released_notebooks_hold_no_secret(assignments, secret_lines, tmp_path):
    write_notebooks(assignments.values(), tmp_path)
    assert len(list(tmp_path.iterdir())) == 6
    assert find_leaks(tmp_path, secret_lines) == []


def test_the_search_would_find_a_leak_in_any_wrapping(assignments, secret_lines, tmp_path):
    notebook = nbformat.writes(assignments[1].source)
    code = next(cell.source for cell in assignments[1].source.cells if cell.id == "pair_blocks")
    link = f'<a href="data:application/json;base64,{base64.b64encode(notebook.encode()).decode()}">'
    page = highlight(code, lexers.PythonLexer(), formatters.HtmlFormatter())
    for name, text in {"a.ipynb": notebook, "link.html": link, "page.html": page}.items():
        (tmp_path / name).write_text(text, "utf-8")
    for name in ("all.zip", "package.whl"):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.md", code)
    leaking_names = {name for name, _ in find_leaks(tmp_path, secret_lines)}
    assert leaking_names == {path.name for path in tmp_path.iterdir()}


@pytest.mark.site
def test_the_site_links_to_each_notebook_and_holds_no_secret(assignments, secret_lines):
    page = (SITE / "book" / "teaching" / "assignments.html").read_text("utf-8")
    for assignment in assignments.values():
        link = re.search(rf'download="{assignment.name}.ipynb" href="data:[^,]*,([^"]+)"', page)
        assert link, f"the page does not link to {assignment.name}"
        notebook = nbformat.reads(base64.b64decode(link[1]).decode(), 4)
        assert notebook.cells == assignment.released.cells
    assert find_leaks(SITE, secret_lines) == []
    assert find_leaks(SOURCE_DIRECTORY / "release", secret_lines) == []


@pytest.mark.site
def test_the_search_index_holds_no_name_that_only_hidden_code_uses(assignments):
    public_paths = [*ROOT.glob("book/**/*.md"), *ROOT.glob("vrsel/**/*.py")]
    public_text = "\n".join(
        path.read_text("utf-8") for path in public_paths if SOURCE_DIRECTORY not in path.parents
    )
    hidden_code = "\n".join(list_hidden_regions(assignments.values()))
    assigned_names = re.findall(r"^\s*([a-z]+_[a-z_]+) = ", hidden_code, re.M)
    secret_names = {name for name in assigned_names if name not in public_text}
    text = (SITE / "searchindex.js").read_text("utf-8")
    index = json.loads(text[text.index("(") + 1 : text.rindex(")")])
    assert "book/teaching/assignments" in index["docnames"]
    assert not [name for name in index["docnames"] if name.startswith("book/assignments/")]
    assert len(secret_names) > 20
    assert not secret_names & set(index["terms"])
