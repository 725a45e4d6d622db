"""Show a term's definition as the tooltip of each link to the glossary."""

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from book._tools.extensions.search import convert_tex_to_text


def get_plain_text(node: nodes.Node) -> str:
    if isinstance(node, nodes.math):
        return convert_tex_to_text(node.astext())
    if isinstance(node, nodes.Text):
        return node.astext()
    return "".join(map(get_plain_text, node.children))


def store_definitions(app: Sphinx, doctree: nodes.document) -> None:
    """Keep the definitions, by anchor, in the metadata of the page that has the glossary."""
    for glossary in doctree.findall(addnodes.glossary):
        app.env.metadata[app.env.docname]["definitions"] = {
            item.next_node(nodes.term)["ids"][0]: get_plain_text(item.next_node(nodes.definition))
            for item in glossary.findall(nodes.definition_list_item)
        }


def add_tooltips(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    definitions = {
        anchor: definition
        for metadata in app.env.metadata.values()
        for anchor, definition in metadata.get("definitions", {}).items()
    }
    for link in doctree.findall(nodes.reference):
        anchor = link.get("refid") or link.get("refuri", "").partition("#")[2]
        if anchor in definitions:
            link["reftitle"] = " ".join(definitions[anchor].split())


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", store_definitions)
    app.connect("doctree-resolved", add_tooltips)
