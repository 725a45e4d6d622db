"""Turn a page into the notebooks that students get, from `make lab` and from the download menu.

The code comes from the source. The prose comes from the rendered page, where Sphinx has already
turned every directive, citation and reference into text.
"""

import posixpath
import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from urllib.parse import quote, unquote, urlsplit

import jupytext
from bs4 import BeautifulSoup, Tag
from docutils import nodes
from nbformat import NotebookNode, v4
from sphinx.environment import BuildEnvironment

from book._tools.extensions.markdown import CELL_PLACEHOLDER, convert_to_markdown

KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}
INSTALLATION_NOTE = """\
<details>
<summary>If you downloaded this notebook</summary>

It needs Python 3.15 and scikit-learn 1.10, or newer, and the book's package, `vrsel`,
with its `plots` extra.
The package is not on PyPI. Run one of these in a cell, with your own path, and restart the kernel:

- from a clone of the book's repository: `%pip install "path/to/clone[plots]"`
- from a wheel that you were given: `%pip install "path/to/vrsel-VERSION-py3-none-any.whl[plots]"`

The links to other pages and to the solutions work in the directory that `make lab` makes.
On the site, the solutions are in the chapter's download menu.

</details>"""
SOLUTIONS_NOTE = """\
**This is the chapter with [its solutions]({}).** They use the chapter's variables, so run all the
cells."""


def get_notebook_path(env: BuildEnvironment, docname: str) -> PurePosixPath:
    """Return the path of a page's notebook in the output directory. A chapter keeps its number."""
    name = PurePosixPath(docname).name
    if docname == env.config.root_doc:
        return PurePosixPath("00-introduction.ipynb")
    if number := env.toc_secnumbers.get(docname, {}).get(""):
        return PurePosixPath(f"{number[0]:02}-{name}.ipynb")
    return PurePosixPath("reference", f"{name}.ipynb")


def make_notebooks(
    env: BuildEnvironment, docname: str, body: str
) -> dict[PurePosixPath, NotebookNode]:
    """Return the student's notebook and, if the page has solutions, a second one with them."""
    student_path = get_notebook_path(env, docname)
    solutions_path = PurePosixPath("solutions", f"{student_path.stem}-solutions.ipynb")
    source = jupytext.read(env.doc2path(docname), fmt="md:myst")
    code_cells = [cell for cell in source.cells if cell.cell_type == "code" and _is_rendered(cell)]

    def make_notebook(path: PurePosixPath) -> NotebookNode:
        soup, notes = (
            _replace_cells_with_placeholders(body, len(code_cells)),
            [INSTALLATION_NOTE] if code_cells else [],
        )
        for link in soup.select("a[href]"):
            link["href"] = _convert_link(env, docname, link, path)
        for number, solution in enumerate(soup.select("div.solution")):
            title = solution.select("p.admonition-title")[0].extract().get_text()
            heading = " ".join(title.partition("(")[0].split())
            if path == solutions_path:
                solution.insert_before(soup.new_tag("h3", string=heading))
                solution.unwrap()
                if number == 0:
                    notes.insert(0, SOLUTIONS_NOTE.format(_make_anchor(heading)))
            else:
                href = _get_relative_path(solutions_path, path) + _make_anchor(heading)
                link = soup.new_tag("a", href=href, string=heading)
                solution.replace_with(f"{CELL_PLACEHOLDER}answer{CELL_PLACEHOLDER}", link)
        return _interleave_cells(convert_to_markdown(soup), code_cells, notes)

    has_solutions = re.search(r'<div class="solution\b', body)
    return {
        path: make_notebook(path)
        for path in ([student_path, solutions_path] if has_solutions else [student_path])
    }


def assemble_notebook(cells: list[NotebookNode]) -> NotebookNode:
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"  # not random, so that builds are reproducible
    return v4.new_notebook(cells=cells, metadata={"kernelspec": KERNELSPEC})


def _is_rendered(cell: NotebookNode) -> bool:
    tags = set(cell.metadata.get("tags", []))
    return "remove-cell" not in tags and not tags >= {"remove-input", "remove-output"}


def _replace_cells_with_placeholders(body: str, cell_count: int) -> BeautifulSoup:
    """Parse `body`, and replace each code cell with a numbered placeholder and its caption."""
    soup = BeautifulSoup(body, "html.parser")
    for cell, number in zip(soup.select("div.cell"), range(cell_count), strict=True):
        captions = [caption.extract() for caption in cell.select("figcaption")]
        cell.replace_with(f"{CELL_PLACEHOLDER}{number}{CELL_PLACEHOLDER}", *captions)
    for decoration in soup.select("a.headerlink, script, style, svg, .toctree-wrapper"):
        decoration.decompose()
    return soup


def _interleave_cells(
    prose: str, code_cells: list[NotebookNode], notes: Iterable[str]
) -> NotebookNode:
    cells = []
    for index, segment in enumerate(prose.split(CELL_PLACEHOLDER)):
        if segment == "answer":
            cells.append(v4.new_code_cell("# Your answer"))
        elif index % 2:
            source = code_cells[int(segment)]
            tags = source.metadata.get("tags", [])
            metadata: dict[str, object] = {"tags": tags} if tags else {}
            cells.append(v4.new_code_cell(source.source, metadata=metadata))
        elif text := segment.strip():
            cells.append(v4.new_markdown_cell(text))
    title, _, opening = cells[0].source.partition("\n")
    cells[0].source = "\n\n".join([title, *notes, opening.strip()]).strip()
    return assemble_notebook(cells)


def _convert_link(
    env: BuildEnvironment, docname: str, link: Tag, notebook_path: PurePosixPath
) -> str:
    """Point a link of the site at the matching notebook. An empty URL leaves plain text."""
    url = urlsplit(str(link["href"]))
    if url.scheme in ("http", "https", "mailto"):
        return url.geturl()
    if link.has_attr("download"):
        name = str(link["download"]) or posixpath.basename(url.path)
        return (
            _get_relative_path(PurePosixPath("assignments", name), notebook_path)
            if ".ipynb" in name
            else ""
        )
    target = posixpath.normpath(posixpath.join(posixpath.dirname(docname), url.path))
    target = target.removesuffix(".html") if url.path else docname
    if target not in env.tocs:
        return ""
    anchor = _find_heading_anchor(env, target, unquote(url.fragment))
    return (
        anchor
        if target == docname
        else _get_relative_path(get_notebook_path(env, target), notebook_path) + anchor
    )


def _find_heading_anchor(env: BuildEnvironment, docname: str, name: str) -> str:
    """Return the Jupyter anchor of the section or glossary term whose HTML id is `name`."""
    for term, target in _get_glossary_terms(env).items():
        if target == (docname, name):
            return _make_anchor(term)
    for entry in env.tocs[docname].findall(nodes.reference):
        if entry["anchorname"] == f"#{name}" and not entry.next_node(nodes.literal):
            number = env.toc_secnumbers.get(docname, {}).get(f"#{name}") or ()
            return _make_anchor("".join(f"{part}." for part in number) + " " + entry.astext())
    return ""


def _get_glossary_terms(env: BuildEnvironment) -> dict[str, tuple[str, str]]:
    objects = env.domaindata["std"]["objects"]
    return {name: target for (kind, name), target in objects.items() if kind == "term"}


def _make_anchor(heading: str) -> str:
    return "#" + quote(heading.strip().replace(" ", "-"))


def _get_relative_path(target: PurePosixPath, notebook_path: PurePosixPath) -> str:
    if target.parent == notebook_path.parent:
        return target.name
    return "../" * len(notebook_path.parent.parts) + str(target)
