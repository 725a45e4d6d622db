"""Written answers are found wherever they were typed, and shown as Jupyter shows them."""

import pytest
from bs4 import BeautifulSoup
from nbformat import v4

from book._tools.grader.execute.steps import make_execution_plan
from book._tools.grader.export import markup
from book._tools.grader.notebook import read_notebook
from book._tools.grader.release import assignment
from tests.helpers.course import SOURCE, make_answered_notebook, write_submission

PLACEHOLDER = {"why": "YOUR ANSWER HERE"}
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="  # noqa: E501


@pytest.fixture
def answers(tmp_path, source):
    def find_answer(notebook):
        submitted = read_notebook(write_submission(tmp_path / "a.ipynb", notebook))
        return make_execution_plan(submitted, assignment.load_assignment(source)).answers

    return find_answer


@pytest.mark.parametrize("index", [0, -2, -1, 99])
@pytest.mark.parametrize("make", [v4.new_markdown_cell, v4.new_raw_cell])
def test_an_answer_in_a_new_cell(answers, sums, index, make):
    notebook = make_answered_notebook(sums, PLACEHOLDER)
    assert answers(notebook) == {"why": ""}
    notebook.cells.insert(index, make("It is the square."))
    assert answers(notebook) == {"why": "It is the square."}


@pytest.mark.parametrize(
    ("code", "answer"),
    [("It's the square.", "It's the square."), ("# The square.", "The square."), ("1 + 1", "")],
)
def test_an_answer_in_a_code_cell(answers, sums, code, answer):
    notebook = make_answered_notebook(sums, PLACEHOLDER)
    notebook.cells.append(v4.new_code_cell(code))
    assert answers(notebook) == {"why": answer}


@pytest.mark.parametrize("ids", [True, False])
def test_an_answer_under_the_question(answers, sums, ids):
    notebook = make_answered_notebook(sums, PLACEHOLDER)
    notebook.cells[-2].source += "\n\nIt is the square."
    if not ids:
        notebook = {
            "cells": [{"cell_type": c.cell_type, "source": c.source} for c in notebook.cells]
        }
    assert answers(notebook) == {"why": "It is the square."}


def test_the_instructors_old_wording_is_not_an_answer(answers, sums, source):
    source.write_text(SOURCE.replace("Which grows faster, and why?", "Compare them."))
    assert answers(make_answered_notebook(sums, PLACEHOLDER)) == {"why": ""}


def test_two_questions_keep_their_own_answers(answers, source):
    second = '+++ {"nbgrader": {"grade_id": "how", "solution": true, "points": 1}}'
    source.write_text(f"{SOURCE}\n+++\n\nAnd how much faster?\n\n{second}\n\nMuch.\n")
    notebook = make_answered_notebook(assignment.load_assignment(source))
    notebook.cells[-2].source += "\nA lot."
    notebook.cells.insert(-2, v4.new_markdown_cell("By far."))
    assert answers(notebook) == {"why": "The square.\n\nBy far.", "how": "A lot."}


def test_images_and_maths_are_drawn_on_both_pages(tmp_path, sums, grade):
    text = '![a](attachment:my%20plot.png) <img src="attachment:my plot.png"> $x^2$\n\n$$y$$'
    notebook = make_answered_notebook(sums, {"why": text})
    notebook.cells[-1].attachments = {"my plot.png": {"image/png": PNG}}
    write_submission(tmp_path / "in/a.ipynb", notebook)
    directory = grade().parent
    for path in [directory / "marking.html", *directory.glob("feedback/*")]:
        answer = BeautifulSoup(path.read_text("utf-8"), "html.parser").blockquote
        assert [image["src"] for image in answer("img")] == [f"data:image/png;base64,{PNG}"] * 2
        assert [maths.text for maths in answer("math")] == ["x2", "y"]
        assert "$" not in answer.text


@pytest.mark.parametrize(
    "text",
    [
        "<script>x</script>",
        r"$\text{<script>x</script>}$",
        r"$\text{&lt;script&gt;x}$",
        r"$\href{javascript:x}{y}$",
        r"$\frac{<script>$",
        "[a](javascript:x)",
    ],
)
def test_an_answer_stays_text(text):
    page = BeautifulSoup(markup.render_markdown(text), "html.parser")
    assert page.text.strip() and not page.select("script, [href]")


def test_an_answer_may_quote_the_assignment(answers, sums):
    text = "Write `double` and `square`.\n\n```\ndef double(x):\n```\n\nIt is the square."
    notebook = make_answered_notebook(sums, PLACEHOLDER)
    notebook.cells.append(v4.new_markdown_cell(text))
    assert answers(notebook)["why"].endswith("def double(x):\n```\n\nIt is the square.")
