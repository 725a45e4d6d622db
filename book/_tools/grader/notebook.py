"""Read the parts of a notebook file that grading uses."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Cell:
    """A submitted cell. The field names are keys of history.json."""

    id: str
    kind: str  # nbformat's cell_type
    source: str
    images: dict[str, str] = field(default_factory=dict)  # data URLs, by attachment name


@dataclass(frozen=True)
class Notebook:
    """A submitted notebook without its outputs, which grading ignores."""

    cells: tuple[Cell, ...] = ()
    released: dict[str, Any] = field(default_factory=dict)  # digests of the cells as handed out
    error: str = ""  # why the file could not be read


def compute_digest(*texts: str) -> str:
    """Hash ``texts``, ignoring the line endings and blank lines that editors change."""
    lines = [line.rstrip() for text in texts for line in text.splitlines() if line.strip()]
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:10]


def read_notebook(path: Path) -> Notebook:
    """Read ``path``. A file that is not a notebook gives an empty one, with ``error`` set."""
    try:
        content = json.loads(path.read_bytes())
        cells = tuple(map(_parse_cell, content["cells"]))
        released = dict(content.get("metadata", {}).get("released", {}))
        return Notebook(cells, {**released, "cells": dict(released.get("cells", {}))})
    except OSError as error:
        return Notebook(error=error.strerror or "the file cannot be opened")
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        return Notebook(error="it is empty, incomplete, or not in Jupyter's format")


def _parse_cell(cell: dict[str, Any]) -> Cell:
    grade_id = cell.get("metadata", {}).get("nbgrader", {}).get("grade_id")
    source = "".join(cell["source"]).encode(errors="replace").decode()
    images = {
        name: f"data:{media_type};base64,{''.join(''.join(data).split())}"
        for name, bundle in (cell.get("attachments") or {}).items()
        for media_type, data in bundle.items()
        if media_type.startswith("image/")
    }
    return Cell(str(grade_id or cell.get("id")), str(cell["cell_type"]), source, images)
