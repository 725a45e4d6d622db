"""Find the errors in a source that would silently leak an answer or drop a question."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from markdown_it import MarkdownIt
from nbformat import NotebookNode

REGIONS = ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME")
MARKERS = [f"{end} {region}" for region in REGIONS for end in ("BEGIN", "END")]
HINT_PATTERN = re.compile(r"\s*### HINT: *(.+)")
CELL_KEYS = {"nbgrader", "tags", "slideshow", "jupyter", "collapsed", "editable", "deletable"}
FLAGS = ("solution", "grade", "locked", "task")
METADATA_PATTERN = re.compile(r"""(nbgrader|grade_id)["']?\s*:|^\s*\++\s*\{|^\s*\+\+\+\s*$""", re.I)
DIRECTIVE_PATTERN = re.compile(r"\s*(```|~~~|:::).*code.?cel", re.I)
CLOSING_ADVICE = "End the model answer with a line that holds only +++."

SourceError = tuple[int, str]  # line number and message


def find_source_errors(
    notebook: NotebookNode, lines: list[str], start_lines: list[int]
) -> Iterator[SourceError]:
    """Yield the errors. ``start_lines`` has the first line number of each cell, from 1."""
    end_lines = [*start_lines, len(lines) + 1][1:]
    stripped_lines = [line.strip() for line in lines]
    for cell, start, end in zip(notebook.cells, start_lines, end_lines, strict=True):
        yield from ((start, message) for message in _check_metadata(cell))
        body = cell.source.splitlines()
        first_line = stripped_lines.index(body[0].strip(), max(start - 1, 0)) + 1 if body else start
        yield from ((first_line + i, message) for i, message in _check_markers(body))
        metadata = cell.metadata.get("nbgrader", {})
        is_model_answer = cell.cell_type != "code" and "BEGIN SOLUTION" not in cell.source
        if is_model_answer and isinstance(metadata, dict) and metadata.get("solution"):
            yield from _check_model_answer(cell, lines, first_line, end)
    for line_number, line in enumerate(lines, 1):
        if re.match(r"\+\+\+\s*\{", line) and line_number not in start_lines:
            yield line_number, "No text follows this line. A written question needs a model answer."


def _check_metadata(cell: NotebookNode) -> Iterator[str]:
    for key in set(cell.metadata) - CELL_KEYS:
        yield f"The key {key!r} is unknown. A question's settings go inside 'nbgrader'."
    if re.search("solution|answer|hid|remove", str(cell.metadata.get("tags", "")), re.I):
        yield "A tag hides nothing from students. Use 'nbgrader' with 'solution: true'."
    if "nbgrader" not in cell.metadata:
        return
    if not isinstance(metadata := cell.metadata.nbgrader, dict):
        yield "'nbgrader' must hold keys and values, such as {grade_id: name}."
        return
    for key, value in metadata.items():
        if key not in (*FLAGS, "grade_id", "points", "schema_version"):
            yield f"The key {key!r} is unknown. The usual ones are grade_id, solution and points."
        elif key in FLAGS and not isinstance(value, bool):
            yield f"{key!r} must be true or false, without quotes."
    if cell.cell_type != "code" and not any(map(metadata.get, ("solution", "task", "locked"))):
        yield "This text is not marked as a solution, so students would see it."


def _check_markers(body: list[str]) -> Iterator[SourceError]:
    is_hidden = False
    for i, line in enumerate(body):
        if any(marker in line for marker in MARKERS):
            is_hidden = "BEGIN HIDDEN TESTS" in line
        elif _resembles_marker(line):
            yield i, f"The marker {line.strip()!r} is misspelt, so it hides nothing."
        elif METADATA_PATTERN.search(line) or DIRECTIVE_PATTERN.match(line):
            yield i, "This looks like the start of a cell, but is read as text. Check its form."
        elif HINT_PATTERN.match(line) and not is_hidden:
            yield i, "A hint belongs between BEGIN HIDDEN TESTS and END HIDDEN TESTS."
    for region in REGIONS:
        markers = [(i, m[1]) for i, s in enumerate(body) if (m := re.search(f"(\\w+) {region}", s))]
        markers = [(i, end) for i, end in markers if end in ("BEGIN", "END")]
        if [end for _, end in markers] != ["BEGIN", "END"] * (len(markers) // 2):
            yield markers[0][0], f"BEGIN {region} and END {region} do not pair up in this cell."


def _resembles_marker(line: str) -> bool:
    words = " ".join(re.findall(r"[A-Z]+", line.upper()))
    prefix_match = re.fullmatch(r"(BEGIN|END) (SOLUTION|HIDDEN|MARK SCHEME).{0,12}", words)
    return not re.search("[=(]", line) and bool(
        prefix_match or get_close_matches(words, MARKERS, 1, 0.85)
    )


def _check_model_answer(
    cell: NotebookNode, lines: list[str], first_line: int, end: int
) -> Iterator[SourceError]:
    """Students get none of this cell, so the end of the answer must be explicit."""
    blocks = [t for t in MarkdownIt().parse(cell.source) if t.level == 0 and t.map]
    last_line = first_line + len(cell.source.splitlines()) - 1
    is_closed = next((line.strip() for line in lines[last_line:] if line.strip()), "") == "+++"
    line_numbers = [first_line + block.map[0] for block in blocks if block.map]
    for block, line_number in zip(blocks, line_numbers, strict=True):
        if block.type == "heading_open":
            yield (
                line_number,
                f"A model answer would hide this heading from students. {CLOSING_ADVICE}",
            )
    if not is_closed and len(blocks) > 1:
        yield line_numbers[1], f"Is this line part of the answer above it? {CLOSING_ADVICE}"
    elif not is_closed and end <= len(lines):
        yield end, f"Is this cell part of the model answer above it? {CLOSING_ADVICE}"
