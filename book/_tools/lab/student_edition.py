"""Write one zip with all that a student needs, and no assignment's solutions or hidden tests."""

import argparse
import posixpath
import re
import tomllib
import zipfile
from collections.abc import Collection, Iterable
from importlib.metadata import packages_distributions
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from hatchling.builders.wheel import WheelBuilder
from nbformat import NotebookNode
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from book._tools.grader import GraderError
from book._tools.grader.release.assignment import SOURCE_DIRECTORY, load_assignments
from book._tools.lab import builder

ROOT = Path(__file__).resolve().parents[3]
EDITION_NAME = "vrsel-student-edition"
INSTRUCTOR_NOTEBOOKS = {"reference/instructors.ipynb", "reference/contributing.ipynb"}
JUPYTER_DISTRIBUTIONS = ["jupyterlab", "ipykernel", "ipywidgets"]
# A module in an import statement, or in a string as for importlib.resources.files.
MODULE_PATTERN = re.compile(r"""(?:\bfrom |\bimport |["'])(\w+)""")
LINK_PATTERN = re.compile(r"\[(?P<text>[^\]]*)\]\((?P<path>[\w./-]+\.ipynb)[^)]*\)")
README = """\
Choosing a classifier when cross-validation is noisy: the student edition

You need Python 3.15 or newer. In a terminal, go to this directory, and run:

    python -m venv .venv
    source .venv/bin/activate        # Windows: .venv\\Scripts\\activate
    python -m pip install -r requirements.txt
    jupyter lab 00-contents.ipynb

If `python` is not found, try `python3`, or `py` on Windows. Only the installation needs a
network. The next time, run only the second and the last command.

The numbered notebooks are the book's chapters, and solutions/ has the answers to their exercises.
The assignments are in assignments/. For a fresh copy of a notebook, unpack the zip elsewhere.
"""


def write_student_edition(source_directory: Path, output_path: Path) -> None:
    """Write the book's notebooks, the assignments of ``source_directory`` and the wheel."""
    notebooks = {
        f"assignments/{assignment.name}.ipynb": assignment.released
        for assignment in load_assignments(source_directory)
    }
    build_directory = builder.build_notebooks(ROOT, ROOT / "_build" / "lab")
    for path in sorted(build_directory.rglob("*.ipynb")):
        name = path.relative_to(build_directory).as_posix()
        if name not in INSTRUCTOR_NOTEBOOKS:
            notebooks[name] = nbformat.read(path, 4)
    contents = notebooks[builder.CONTENTS_NOTEBOOK].cells[0]
    contents.source = contents.source.replace(builder.UPDATE_NOTE, "")
    for name, notebook in notebooks.items():
        if not name.startswith("assignments/"):  # the grader compares those with their source
            remove_broken_links(notebook, name, notebooks)

    with TemporaryDirectory() as wheel_directory:
        wheels = WheelBuilder(str(ROOT)).build(directory=wheel_directory, versions=["standard"])
        wheel_path = Path(next(wheels))
        files: dict[str, str | bytes] = {wheel_path.name: wheel_path.read_bytes()}
    files |= {name: nbformat.writes(notebook) for name, notebook in notebooks.items()}
    files["README.txt"] = README
    requirements = [f"./{wheel_path.name}", *select_requirements(notebooks.values())]
    files["requirements.txt"] = "\n".join(requirements) + "\n"

    output_path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(output_path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in sorted(files.items()):
            archive.writestr(f"{EDITION_NAME}/{name}", content)


def remove_broken_links(notebook: NotebookNode, name: str, names: Collection[str]) -> None:
    """Replace each link from the notebook ``name`` to one that is not in ``names`` by its text."""

    def replace_link(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(name), link["path"]))
        return link[0] if target in names else link["text"]

    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = LINK_PATTERN.sub(replace_link, cell.source)


def select_requirements(notebooks: Iterable[NotebookNode]) -> list[str]:
    """Return the pins of the libraries that the package, the notebooks or Jupyter need."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    distributions = [Requirement(line).name for group in groups for line in group]
    distributions += JUPYTER_DISTRIBUTIONS
    distributions_by_module = packages_distributions()
    for notebook in notebooks:
        code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
        for module in MODULE_PATTERN.findall(code):
            distributions += distributions_by_module.get(module, [])
    names = set(map(canonicalize_name, distributions))
    lines = (ROOT / "requirements.txt").read_text("utf-8").splitlines()
    return [line for line in lines if canonicalize_name(line.partition("==")[0]) in names]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sources", type=Path, default=SOURCE_DIRECTORY, help="the assignments")
    parser.add_argument("--output", type=Path, default=ROOT / "_build" / f"{EDITION_NAME}.zip")
    arguments = parser.parse_args()
    try:
        write_student_edition(arguments.sources.expanduser(), arguments.output)
    except GraderError as error:
        raise SystemExit(str(error)) from None
    print(f"Hand out {arguments.output}")


if __name__ == "__main__":
    main()
