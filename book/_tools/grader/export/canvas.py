"""Write the files that Canvas imports."""

import json
import re
import zipfile
from pathlib import Path

from ..collect.roster import Participant
from ..spreadsheet import escape_text, format_number
from .pages import render_feedback_notebook
from .recipients import Delivery

# The points and the comment in the first cell of a feedback notebook.
SUMMARY_PATTERN = re.compile(r">-?[\d.]+ of [\d.]+|<blockquote.*")


def build_rows(
    totals: list[tuple[Participant, float]], column: str, maximum: float
) -> list[list[str]]:
    """Follow Canvas's lib/gradebook_importer.rb, which leaves absent students as they are."""
    rows = [["Student", "ID", "Section", column], ["Points Possible", "", "", f"{maximum:g}"]]
    for student, total in totals:
        rows.append([escape_text(student.name), student.id, "", format_number(total)])
    return rows


def write_archive(first_path: Path, deliveries: list[Delivery]) -> list[str]:
    """Write a further archive, of the feedback that the existing ones lack. Return messages.

    Canvas adds a comment for every file that is uploaded, so no archive is ever rewritten.
    """
    paths = {1: first_path} if first_path.exists() else {}
    for path in first_path.parent.iterdir():
        if match := re.fullmatch(rf"{re.escape(first_path.stem)}-(\d+)\.zip", path.name):
            paths[int(match[1])] = path
    last_summaries: dict[str, list[str]] = {}
    for _, path in sorted(paths.items()):
        with zipfile.ZipFile(path) as archive:
            last_summaries |= {n: _summarize_feedback(archive.read(n)) for n in archive.namelist()}

    notebooks = {}
    for delivery in deliveries:
        account = delivery.account
        # Canvas gives it the name of the student's own file, so that must be a notebook too.
        if account.file_id and ".ipynb" in delivery.grade.submission.files[0].lower():
            # Canvas's infer_comment_context_from_filename takes the first two numbers.
            prefix = "anon" if account.is_anonymous else "student"
            name = f"{prefix}_{account.id}_{account.file_id}_feedback.ipynb"
            content = render_feedback_notebook(delivery.grade).encode(errors="replace")
            if _summarize_feedback(content) != last_summaries.get(name):
                notebooks[name] = content
    if not notebooks:
        return ["There is no new feedback for Canvas."]
    path = first_path.with_stem(f"{first_path.stem}-{max(paths) + 1}") if paths else first_path
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in notebooks.items():
            archive.writestr(name, content)
    return [f"upload/{path.name} holds new feedback: {len(notebooks)}. Upload each archive once."]


def _summarize_feedback(notebook: bytes) -> list[str]:
    """Extract what makes feedback new. The cells' outputs can differ from run to run."""
    return SUMMARY_PATTERN.findall("".join(json.loads(notebook)["cells"][0]["source"]))
