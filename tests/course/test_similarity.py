"""Copied work is flagged, also after renaming, and independent work almost never is."""

import ast
import re

import pytest
from bs4 import BeautifulSoup

from book._tools.grader.execute.steps import make_execution_plan
from book._tools.grader.grade.similarity import extract_model_work, extract_work, find_matches
from book._tools.grader.notebook import Cell, Notebook, read_notebook
from book._tools.grader.release.assignment import SOURCE_DIRECTORY
from tests.helpers.assignment_runs import NUMBERS, join_answers, list_answer_cells
from tests.helpers.book_pages import ROOT
from tests.helpers.course import (
    make_answered_notebook,
    read_feedback_pages,
    read_rows,
    read_totals,
    write_submission,
)
from tests.helpers.right_answers import read_answers

MODEL = "the model answer"


def make_work(assignment, author, code="", essay=""):
    notebook = Notebook((Cell("", "code", code),))
    return extract_work(assignment, author, notebook, {assignment.questions[-1].id: essay})


def list_matching_pairs(assignment, *works):
    matches = find_matches({work.author: work for work in works}, extract_model_work(assignment))
    return sorted({tuple(sorted([key, m.other_author])) for key in matches for m in matches[key]})


def disguise_code(source):
    """Rename every variable, drop the comments, and add a docstring and a line to each function."""
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    names = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    names |= {n.arg for n in nodes if isinstance(n, ast.arg)}
    names |= {n.name for n in nodes if isinstance(n, ast.FunctionDef) and n not in tree.body}
    new_names = {name: f"v{index}" for index, name in enumerate(sorted(names))}
    for node in nodes:
        for field in {ast.Name: ["id"], ast.arg: ["arg"], ast.FunctionDef: ["name"]}.get(
            type(node), []
        ):
            setattr(node, field, new_names.get(getattr(node, field), getattr(node, field)))
    for function in tree.body:
        if isinstance(function, ast.FunctionDef):
            function.body[:0] = ast.parse("'My own work.'\nunused = 0").body
    return ast.unparse(tree)


def disguise_essay(text):
    """Change every number, the case, and every tenth word."""
    words = re.sub(r"\d", "7", text).upper().split()
    return " ".join("other" if index % 10 == 9 else word for index, word in enumerate(words))


@pytest.mark.parametrize("number", NUMBERS)
def test_a_disguised_model_answer_is_flagged(assignments, number):
    assignment = assignments[number]
    code = make_work(assignment, "code", disguise_code(join_answers(assignment.source)))
    essay = make_work(assignment, "essay", essay=disguise_essay(assignment.source.cells[-1].source))
    assert list_matching_pairs(assignment, code, essay) == [("code", MODEL), ("essay", MODEL)]


@pytest.mark.parametrize("number", NUMBERS)
def test_a_disguised_copy_of_another_students_work_is_flagged(assignments, number):
    assignment = assignments[number]
    for kind, disguise in {"code": disguise_code, "essay": disguise_essay}.items():
        for name, answer in read_answers(number, kind).items():
            original = make_work(assignment, "one", **{kind: answer})
            copied = make_work(assignment, "two", **{kind: disguise(answer)})
            assert ("one", "two") in list_matching_pairs(assignment, original, copied), (kind, name)


def test_a_copy_behind_a_wrapper_is_flagged(assignments):
    code = list_answer_cells(assignments[3].source)[-1].source.replace(
        "def trace_path", "def inner"
    )
    work = make_work(assignments[3], "one", f"{code}\ndef trace_path(e, g): return inner(e, g)")
    assert list_matching_pairs(assignments[3], work) == [("one", MODEL)]


def test_the_false_alarms_on_separately_written_answers_are_as_documented(assignments):
    false_alarms, pair_counts = [], {"code": 0, "essay": 0}
    for number, assignment in assignments.items():
        for kind in pair_counts:
            answers = read_answers(number, kind)
            works = [make_work(assignment, name, **{kind: answers[name]}) for name in answers]
            pair_counts[kind] += len(works) * (len(works) + 1) // 2  # with the model answer
            false_alarms += [kind] * len(list_matching_pairs(assignment, *works))
    page = " ".join((ROOT / "book/teaching/instructors.md").read_text("utf-8").split())
    for kind, noun in {"code": "programs", "essay": "written answers"}.items():
        assert f"{false_alarms.count(kind)} of {pair_counts[kind]} pairs of {noun}" in page


def test_no_untouched_notebook_of_any_release_is_flagged(assignments, released):
    for assignment in assignments.values():
        paths = list(released.glob(f"*/handed-out/{assignment.name}.ipynb"))
        paths.append(write_submission(released / "current.ipynb", assignment.released))
        works = []
        for index, notebook in enumerate(map(read_notebook, paths * 2)):
            answers = make_execution_plan(notebook, assignment).answers
            works.append(extract_work(assignment, str(index), notebook, answers))
        assert len(works) >= 4 and list_matching_pairs(assignment, *works) == []


def test_quoting_the_question_is_not_copying(assignments):
    prompt = assignments[1].released.cells[-2].source
    works = [make_work(assignments[1], author, essay=prompt) for author in ("one", "two")]
    assert list_matching_pairs(assignments[1], *works) == []


def test_deeply_nested_code_does_not_stop_the_comparison(assignments):
    code = "def penalise(v, p): return " + " + ".join(["v"] * 1500)
    assert make_work(assignments[3], "one", code).functions["penalise"].ngrams


def test_the_instructor_sees_a_match_and_the_student_does_not(tmp_path, assignments, grade):
    assignment = assignments[3]
    others = read_answers(3, "code")
    submissions = {
        "copier": (disguise_code(join_answers(assignment.source)), "c1"),
        "first": (others["a"], "shared"),
        "second": (others["b"], "shared"),
        "third": (others["d"], "t3"),
    }
    for student, (code, student_id) in submissions.items():
        changes = dict.fromkeys((cell.id for cell in list_answer_cells(assignment.source)), "")
        changes |= {"penalise": code, "student_id": f"student_id = {student_id!r}"}
        notebook = make_answered_notebook(assignment, changes)
        write_submission(tmp_path / "in" / f"{student}.ipynb", notebook)
    for _ in range(2):
        table = grade(sources=SOURCE_DIRECTORY)
        statuses = {"copier": "similar", "first": "similar", "second": "similar", "third": "ok"}
        assert read_totals(table) == {name: (status, "15") for name, status in statuses.items()}
    assert read_rows(table)[1]["details"] == "Matches second in student_id."
    page = BeautifulSoup((table.parent / "marking.html").read_bytes(), "html.parser")
    own_code, model_code = page.select_one(".match").select(".columns")[-1].select("pre")
    assert "My own work." in own_code.text and "winner_row" in model_code.text
    for feedback in read_feedback_pages(table).values():
        assert "Matches" not in feedback and "Similar" not in feedback
        assert "winner_row" not in feedback
