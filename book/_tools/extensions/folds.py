"""Label folded code cells, and make the whole title bar of a folded box open it."""

from docutils import nodes
from sphinx.application import Sphinx


def describe_cell(cell: nodes.container) -> str:
    if "tag_parameters" in cell["classes"]:
        return "settings"
    return "imports" if cell.astext().rstrip().endswith("plots.style()") else "code"


def label_folded_cells(app: Sphinx, doctree: nodes.document) -> None:
    """Set myst-nb's prompts, so that each says what its cell holds."""
    for cell in doctree.findall(nodes.container):
        if cell.get("hide_mode") == "input":
            content = describe_cell(cell)
            cell["prompt_show"] = f"Show the {content}"
            cell["prompt_hide"] = f"Hide the {content}"


def remove_title_links(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for title in doctree.findall(nodes.title):
        if "dropdown" in title.parent["classes"]:
            for link in list(title.findall(nodes.reference)):
                link.parent.replace(link, list(link.children))


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", label_folded_cells)
    app.connect("doctree-resolved", remove_title_links)
