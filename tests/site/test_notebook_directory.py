"""A student's notebook directory follows the book, and none of their work is lost."""

import nbformat
import pytest
from nbformat import v4

from book._tools.lab.notebook_directory import update_notebooks


def write_notebook(path, source="n = 60\nlam = 1"):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(v4.new_notebook(cells=[v4.new_code_cell(source)]), path)


@pytest.fixture
def directories(tmp_path):
    student_directory, build_directory = tmp_path / "student", tmp_path / "build"
    write_notebook(build_directory / "part/a.ipynb")
    assert update_notebooks(student_directory, build_directory) == []
    return student_directory, build_directory


def modify_notebook(path, change):
    notebook = nbformat.read(path, 4)
    change(notebook)
    nbformat.write(notebook, path)


MODIFICATIONS = {
    "edited": lambda path: write_notebook(path, "n = 500"),
    "added to": lambda path: modify_notebook(
        path, lambda n: n.cells.append(v4.new_markdown_cell("Note"))
    ),
    "run": lambda path: modify_notebook(
        path, lambda n: n.cells[0].outputs.append(v4.new_output("stream"))
    ),
    "damaged": lambda path: path.write_bytes(b"\xff{"),
}


@pytest.mark.parametrize("modification", MODIFICATIONS)
def test_a_modified_notebook_is_never_overwritten(directories, modification):
    student_directory, build_directory = directories
    MODIFICATIONS[modification](student_directory / "part/a.ipynb")
    expected = (student_directory / "part/a.ipynb").read_bytes()
    assert update_notebooks(student_directory, build_directory) == []
    write_notebook(build_directory / "part/a.ipynb", "n = 80")
    assert (
        update_notebooks(student_directory, build_directory)
        == update_notebooks(student_directory, build_directory)
        == ["part/a.ipynb"]
    )
    (student_directory / ".written.json").unlink()
    assert update_notebooks(student_directory, build_directory) == ["part/a.ipynb"]
    assert (student_directory / "part/a.ipynb").read_bytes() == expected


def test_a_notebook_that_was_only_opened_follows_the_book(directories):
    student_directory, build_directory = directories
    modify_notebook(
        student_directory / "part/a.ipynb",
        lambda n: n.metadata.update(language_info={"name": "python"}),
    )
    write_notebook(build_directory / "part/a.ipynb", "n = 80")
    assert update_notebooks(student_directory, build_directory) == []
    assert nbformat.read(student_directory / "part/a.ipynb", 4).cells[0].source == "n = 80"


@pytest.mark.parametrize("edited", [False, True])
def test_renumbering_removes_only_an_untouched_notebook(directories, edited):
    student_directory, build_directory = directories
    write_notebook(student_directory / "part/copy.ipynb")
    if edited:
        MODIFICATIONS["edited"](student_directory / "part/a.ipynb")
    (build_directory / "part/a.ipynb").rename(build_directory / "part/b.ipynb")
    update_notebooks(student_directory, build_directory)
    assert {path.stem for path in student_directory.rglob("*.ipynb")} == {
        "b",
        "copy",
        *["a"] * edited,
    }


def test_a_deleted_notebook_comes_back(directories):
    student_directory, build_directory = directories
    (student_directory / "part/a.ipynb").unlink()
    update_notebooks(student_directory, build_directory)
    assert (student_directory / "part/a.ipynb").read_bytes() == (
        build_directory / "part/a.ipynb"
    ).read_bytes()
