"""A Sphinx builder that writes the book as notebooks, without running a chapter."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from shutil import rmtree
from typing import Any

import nbformat
from jupyter_book.sphinx import build_sphinx
from myst_nb.core.read import read_myst_markdown_notebook
from nbformat import NotebookNode, v4
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.environment import BuildEnvironment

from book._tools.extensions.notebooks import assemble_notebook, get_notebook_path, make_notebooks

CONTENTS_NOTEBOOK = "00-contents.ipynb"
WELCOME = """\
# {title}

This folder is yours. Open a chapter below, and choose **Run > Run All Cells**. Then change the
settings near its top, and run it again. Each exercise has a link to its solution."""
UPDATE_NOTE = """\
`make lab` never overwrites a notebook that you have changed or run. For a fresh copy, rename or
delete yours, and run `make lab` again."""


def build_notebooks(root: Path, build_directory: Path) -> Path:
    """Write every notebook, and return their directory. Unchanged pages are not read again."""
    output_directory = build_directory / "notebooks"
    rmtree(output_directory, ignore_errors=True)
    failure = build_sphinx(
        root,
        output_directory,
        noconfig=True,
        path_config=root / "_config.yml",
        builder=NotebookBuilder.name,
        quiet=True,
        confoverrides={
            "external_toc_path": (root / "_toc.yml").as_posix(),
            "latex_individualpages": False,
            "nb_execution_mode": "off",
            "nb_custom_formats": {".md": f"{__name__}.read_chapter"},
            "nb_mime_priority_overrides": [(NotebookBuilder.name, "text/plain", 10)],
        },
    )
    if failure:
        raise SystemExit("The notebooks could not be made. The cause is above.")
    return output_directory


def read_chapter(text: str) -> NotebookNode:
    """Give each figure's cell an empty output. Only an output gets a caption and a number."""
    notebook = read_myst_markdown_notebook(text, add_source_map=True)
    for cell in notebook.cells:
        if cell.cell_type == "code" and "figure" in cell.metadata.get("mystnb", {}):
            cell.outputs = [v4.new_output("display_data", {"text/plain": ""})]
    return notebook


class NotebookBuilder(StandaloneHTMLBuilder):
    """Renders each page's body as the site does, so the notebooks equal the site's downloads."""

    name = "notebooks"
    search = False

    def get_outdated_docs(self) -> Iterator[str]:
        return iter(self.env.found_docs)

    def copy_assets(self) -> None:
        pass

    def handle_page(self, pagename: str, addctx: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        for path, notebook in make_notebooks(self.env, pagename, addctx["body"]).items():
            self.write_notebook(path, notebook)

    def finish(self) -> None:
        self.write_notebook(PurePosixPath(CONTENTS_NOTEBOOK), make_contents(self.env))

    def write_notebook(self, path: PurePosixPath, notebook: NotebookNode) -> None:
        target = Path(self.outdir, path)
        target.parent.mkdir(exist_ok=True)
        target.write_bytes(nbformat.writes(notebook).encode())


def make_contents(env: BuildEnvironment) -> NotebookNode:
    def format_entry(page: str) -> str:
        number = env.toc_secnumbers.get(page, {}).get("")
        title = env.titles[page].astext()
        return f"{f'{number[0]}.' if number else '-'} [{title}]({get_notebook_path(env, page)})"

    welcome = WELCOME.format(title=env.config.html_title)
    parts = [welcome, UPDATE_NOTE, format_entry(env.config.root_doc)]
    for part in env.config.external_site_map.root.subtrees:
        parts += [f"## {part.caption or 'Chapters'}", "\n".join(map(format_entry, part.files()))]
    return assemble_notebook([v4.new_markdown_cell("\n\n".join(parts))])


def setup(app: Sphinx) -> None:
    app.add_builder(NotebookBuilder)
