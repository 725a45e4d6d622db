"""Write each student's feedback, as a page and as a notebook."""

import re
from collections.abc import Collection
from pathlib import Path

import nbformat
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from nbformat import v4

from ..execute.autograde import format_errors
from ..grade.marks import Grade
from ..release.assignment import KERNELSPEC
from .markup import render_markdown
from .notices import list_notices

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)
TEMPLATES.filters |= {
    "markdown": render_markdown,
    "format_errors": format_errors,
    "g": "{:g}".format,
}
TEMPLATES.filters["notices"] = list_notices
PAGE_PATTERN = re.compile(r".*-([0-9a-f]{10})\.html")
WORK_PATTERN = re.compile(r"<h2>Your .*(?=</html>)", re.S)


def get_feedback_filename(grade: Grade) -> str:
    """Name a file after the student. The key keeps apart names that differ only in symbols."""
    student = re.sub(r"[^\w-]+", "_", grade.submission.student).strip("_-")[:50]
    return f"{student}-{grade.submission.key}.html"


def write_pages(
    grades: list[Grade], output_directory: Path, retained_keys: Collection[str]
) -> None:
    """Write the pages, and delete the older ones unless their key is in ``retained_keys``."""
    (output_directory / "feedback").mkdir(exist_ok=True)
    for grade in grades:
        path = output_directory / "feedback" / get_feedback_filename(grade)
        # Without the notebook, only the old page has the student's answers and code.
        previous_work = (
            not grade.submission.export
            and path.exists()
            and WORK_PATTERN.search(path.read_text("utf-8"))
        )
        page = TEMPLATES.get_template("feedback.html").render(
            grade=grade, work=previous_work and previous_work[0]
        )
        path.write_text(page, "utf-8", "replace")
    keys = {*retained_keys, *(grade.submission.key for grade in grades)}
    for path in (output_directory / "feedback").iterdir():
        if (match := PAGE_PATTERN.fullmatch(path.name)) and match[1] not in keys:
            path.unlink()


def render_feedback_notebook(grade: Grade) -> str:
    """Give the same feedback as a notebook."""
    points = TEMPLATES.get_template("points.html").render(grade=grade)
    # On one line and without dollars, Jupyter finds no Markdown or maths in a comment.
    points = points.replace("\n", "&#10;").replace("$", "&#36;")
    cells = [v4.new_markdown_cell(f"<h1>Feedback</h1>{points}")]
    for id, answer in grade.result.answers.items():
        text = answer or "(No answer was found.)"
        cells.append(v4.new_markdown_cell(f"## Your answer to {id}\n\n{text}"))
    if grade.result.displayed_cells:
        cells.append(v4.new_markdown_cell("## Your code, as it ran"))
    for source, outputs in grade.result.displayed_cells:
        short_outputs = [
            o | {"traceback": [format_errors([o])]} if "traceback" in o else o for o in outputs
        ]
        cells.append(v4.new_code_cell(source, outputs=nbformat.from_dict(short_outputs)))
    return nbformat.writes(v4.new_notebook(cells=cells, metadata={"kernelspec": KERNELSPEC}))
