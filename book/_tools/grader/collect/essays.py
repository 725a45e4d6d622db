"""Find the written answers, wherever near their question a student has typed them."""

import ast
import re
from difflib import SequenceMatcher, get_close_matches
from urllib.parse import quote

from nbformat import NotebookNode
from nbgrader.preprocessors import ClearSolutions
from nbgrader.utils import is_solution

from ..notebook import Cell, compute_digest
from ..release.assignment import Assignment, is_test_cell

STUB = ClearSolutions.text_stub.default_value
UNNAMED_ID_PATTERN = re.compile(r"cell-\d+")  # the id of a cell that was handed out without a name


def collect_answers(
    cells: list[Cell], assignment: Assignment, release_digest: str
) -> dict[str, str]:
    """Return each written answer as Markdown. ``release_digest`` hashes the released cells."""
    released_cells = assignment.released.cells
    index_by_id = {cell.id: i for i, cell in enumerate(released_cells)}
    manual_ids = [q.id for q in assignment.questions if q.is_manual]
    is_reworded = release_digest != assignment.released.metadata.released["all"]
    is_text_unchanged = _is_text_unchanged(cells, released_cells, release_digest)

    adjacent_texts: dict[str, list[str]] = {id: [] for id in manual_ids}
    distant_texts: dict[str, list[str]] = {id: [] for id in manual_ids}
    current_index = -1  # of the last released cell that was matched
    for cell in cells if manual_ids else []:
        original = _find_original(
            cell, released_cells[current_index + 1 :] + released_cells[: current_index + 1]
        )
        is_behind = original and index_by_id[original.id] < current_index and original.id != cell.id
        if (
            original
            and is_behind
            and compute_digest(original.source) != compute_digest(cell.source)
        ):
            original = None  # it only quotes that cell
        current_index = current_index if original is None else index_by_id[original.id]
        if cell.id in manual_ids:
            adjacent_texts[cell.id].append(
                _convert_to_markdown(cell, _extract_answer(cell, released_cells[current_index]))
            )
        elif is_text_unchanged and cell.kind != "code" and UNNAMED_ID_PATTERN.fullmatch(cell.id):
            continue
        elif added_text := _extract_added_text(cell, original, is_reworded):
            id = next((id for id in manual_ids if index_by_id[id] >= current_index), manual_ids[-1])
            start, end = sorted([current_index, index_by_id[id]])
            if not any(map(is_test_cell, released_cells[start + 1 : end + 1])):
                adjacent_texts[id].append(_convert_to_markdown(cell, added_text))
            elif original is None and cell.kind != "code":
                distant_texts[id].append(_convert_to_markdown(cell, added_text))
    return {
        id: "\n\n".join(adjacent_texts[id]).strip() or "\n\n".join(distant_texts[id])
        for id in manual_ids
    }


def _is_text_unchanged(
    cells: list[Cell], released_cells: list[NotebookNode], release_digest: str
) -> bool:
    """Whether restoring the answers, or else all the code, reproduces ``release_digest``."""
    named_cells = {cell.id: cell for cell in released_cells if "nbgrader" in cell.metadata}
    pairs = [
        (c, _find_original(c, released_cells))
        for c in cells
        if c.id in named_cells or UNNAMED_ID_PATTERN.fullmatch(c.id)
    ]
    return any(
        release_digest
        == compute_digest(
            *((o if o and (is_solution(o) or c.kind == kind) else c).source for c, o in pairs)
        )
        for kind in ("", "code")
    )


def _find_original(cell: Cell, released_cells: list[NotebookNode]) -> NotebookNode | None:
    """Return the released version of ``cell``. Editors drop ids, so lines are compared too."""
    lines, text = _get_long_lines(cell.source), compute_digest(cell.source)

    def compute_similarity(other: NotebookNode) -> tuple[bool, bool, float, bool]:
        other_lines = _get_long_lines(other.source) if other.cell_type == cell.kind else set()
        shared_count = len(
            lines & other_lines
        )  # an answer may quote a line, so it takes half of them
        ratio = 0.0
        if (
            not shared_count and len(lines) == len(other_lines) == 1
        ):  # one line, perhaps reworded since
            ratio = SequenceMatcher(None, min(lines), min(other_lines)).ratio()
        return (
            other.id == cell.id and "nbgrader" in other.metadata,
            compute_digest(other.source) == text,
            shared_count * (2 * shared_count >= len(other_lines)) + (ratio > 0.8),
            other.id == cell.id,
        )

    best = max(released_cells, key=compute_similarity)
    return best if any(compute_similarity(best)) else None


def _get_long_lines(source: str) -> set[str]:
    return {line.strip() for line in source.splitlines() if len(line.strip()) >= 12} - {STUB}


def _extract_answer(cell: Cell, original: NotebookNode) -> str:
    if compute_digest(cell.source) == compute_digest(original.source):
        return ""
    is_code = cell.kind == "code" and not _is_prose(cell.source)
    return f"````\n{cell.source}\n````" if is_code else cell.source


def _extract_added_text(cell: Cell, original: NotebookNode | None, is_reworded: bool) -> str:
    """Return the prose that the student put into this cell."""
    old, new = (original.source if original else "").splitlines(), cell.source.splitlines()
    changes = SequenceMatcher(None, [*map(str.strip, old)], [*map(str.strip, new)], False)
    spans = [
        [
            line
            for line in new[c:d]
            if not (is_reworded and line and get_close_matches(line, old[a:b]))
        ]
        for change, a, b, c, d in changes.get_opcodes()
        if change != "equal"
    ]
    added_text = "\n\n".join("\n".join(span) for span in spans).replace(STUB, "").strip()
    if cell.kind != "code":
        return added_text
    was_code = original is not None and original.cell_type == "code"
    if was_code and not all(line.lstrip()[:1] in "#" for line in added_text.splitlines()):
        return ""
    return added_text if _is_prose(added_text) else ""


def _is_prose(code: str) -> bool:
    """Comments, a bare string, or words that Python cannot read."""
    try:
        statements = ast.parse(code).body
    except SyntaxError, ValueError:
        return not re.search(r"(?m)^\s*[%!]\w", code)
    return all(isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant) for s in statements)


def _convert_to_markdown(cell: Cell, text: str) -> str:
    """Inline the attached images, and remove the comment markers."""
    if cell.kind == "code" and not text.startswith("````"):
        text = re.sub(r"(?m)^ *#+ ?", "", text)
    for name, data in sorted(cell.images.items(), key=lambda image: -len(image[0])):
        for spelling in (quote(name, safe="()"), quote(name), name):
            text = text.replace(f"attachment:{spelling}", data)
    return text.replace(STUB, "").strip()
