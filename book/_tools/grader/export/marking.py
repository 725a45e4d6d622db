"""Write marking.html, from which the instructor marks the written answers."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

from ..execute.student_sample import has_student_sample
from ..grade.marks import Grade
from ..grade.similarity import Match
from .pages import TEMPLATES, get_feedback_filename


def write_marking_page(
    grades: list[Grade], matches: Mapping[str, list[Match]], output_directory: Path
) -> None:
    assignments = {a.name: a for grade in grades if (a := grade.submission.assignment)}
    sections = [
        {
            "name": name,
            "written": [
                (cell.id, prompt.source, cell.source)
                for prompt, cell in pairwise(assignment.source.cells)
                if any(q.is_manual and q.id == cell.id for q in assignment.questions)
            ],
            "has_student_sample": has_student_sample(assignment),
            "grades": [grade for grade in grades if grade.submission.assignment is assignment],
        }
        for name, assignment in assignments.items()
    ]
    page = TEMPLATES.get_template("marking.html").render(
        sections=sections, matches=matches, link=get_feedback_filename
    )
    (output_directory / "marking.html").write_text(page, "utf-8", "replace")
