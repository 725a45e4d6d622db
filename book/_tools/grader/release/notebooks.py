"""Write the students' notebooks."""

from collections.abc import Iterable
from pathlib import Path

import nbformat

from ..notebook import compute_digest, read_notebook
from .assignment import Assignment


def write_notebooks(assignments: Iterable[Assignment], output_directory: Path) -> None:
    output_directory.mkdir(exist_ok=True)
    for assignment in assignments:
        path = output_directory / f"{assignment.name}.ipynb"
        text = nbformat.writes(assignment.released) + "\n"
        if path.exists():
            if path.read_bytes() == text.encode():
                continue  # a new date would make Sphinx rebuild the page that links to it
            _back_up_if_edited(path)
        path.write_bytes(text.encode())


def _back_up_if_edited(path: Path) -> None:
    """Rename the released notebook at ``path`` if it has been edited."""
    notebook = read_notebook(path)
    digest = compute_digest(*(cell.source for cell in notebook.cells))
    if digest != notebook.released.get("all"):
        backup_path = path.rename(path.with_stem(f"{path.stem}-edited-{digest}"))
        print(f"{path.name} had been edited. That copy is now {backup_path}")
