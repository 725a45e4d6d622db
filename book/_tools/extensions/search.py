"""Write what book/_static/search.js searches: the text of each section, term and function.

Sphinx's own search needs every word of a query to match, drops digits and Greek letters, and
cannot show a snippet from file://. The library here is lunr.js, in the copy that MkDocs ships.
"""

import json
import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from bs4 import BeautifulSoup, Tag
from docutils import nodes
from docutils.utils.math import tex2unichar
from sphinx.application import Sphinx

SYMBOLS = {
    **tex2unichar.mathalpha,
    **tex2unichar.mathbin,
    **tex2unichar.mathop,
    **tex2unichar.mathord,
    **tex2unichar.mathrel,
}
# Answers are left out, so that a snippet cannot give one away.
EXCLUDED_SELECTOR = (
    ".solution, details.sd-dropdown, .cell_output :is(table, .slider), "
    ".headerlink, .section-number, .toctree-wrapper, script, style"
)


def assign_term_ids(app: Sphinx, doctree: nodes.document) -> None:
    """Give each term of a definition list an id, so that a result can lead straight to it."""
    for item in doctree.findall(nodes.definition_list_item):
        term = item.next_node(nodes.term)
        if isinstance(item.parent.parent, nodes.section) and not term["ids"]:
            name = "term-" + nodes.make_id(term.astext())[:60].rstrip("-")
            while name in doctree.ids:
                name += "-2"
            term["ids"].append(name)
            doctree.ids[name] = term


def convert_tex_to_text(tex: str) -> str:
    r"""Convert a formula to plain text: \rho_1 becomes ρ₁."""
    tex = re.sub(r"\\hat\b\s*\{?(\\[a-zA-Z]+|\w)", "\\1\u0302", tex)
    tex = re.sub(r"\\[dt]?frac\{([^{}]*)\}", r"\1/", tex).replace(r"\sqrt", "√")
    tex = re.sub(r"\\(?:begin|end)\{.*?\}|\\[^a-zA-Z%]", " ", tex)
    tex = re.sub(r"\\([a-zA-Z]*)", lambda name: SYMBOLS.get(name[1], ""), tex)
    tex = re.sub(r"_(\d)", lambda digit: "₀₁₂₃₄₅₆₇₈₉"[int(digit[1])], tex)
    return re.sub("[{}&]", "", tex.replace("^2", "²")).strip()


def extract_entries(docname: str, html: bytes) -> Iterator[dict[str, str]]:
    article = BeautifulSoup(html, "html.parser").select("article.bd-article")[0]
    for element in article.select(EXCLUDED_SELECTOR):
        element.extract()
    for formula in article.select(".math"):
        formula.string = convert_tex_to_text(formula.get_text())
    chapter = _get_text(article.select("h1")[0])
    entries = []
    # Inner sections come first and are removed, so that each text belongs to one entry.
    for heading in reversed(article.select("section[id] > :is(h1, h2, h3, h4), dt[id]")):
        if heading.name == "dt":
            content, anchor = heading.find_next_sibling("dd"), str(heading["id"])
        else:
            content = heading.find_parent("section")
            anchor = str(content["id"]) if content else ""
        if content is None:
            continue
        is_object = "sig" in heading.get_attribute_list("class")
        heading.extract()
        content.extract()
        code = [_get_text(block.extract()) for block in content.select("pre")]
        # The labels that an author put in the text, such as paper-table-2.
        labels = [str(tag["id"]) for tag in content.select("[id]:not(.exercise, section)")]
        entries.append(
            {
                "url": f"{docname}.html" + ("" if heading.name == "h1" else f"#{anchor}"),
                "chapter": chapter,
                "title": anchor.removeprefix("vrsel.") if is_object else _get_text(heading),
                "labels": " ".join(labels),
                "text": _get_text(content),
                "code": " ".join(code),
            }
        )
    return reversed(entries)


def _get_text(element: Tag) -> str:
    return " ".join(element.get_text().split())


def write_index(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.name != "html":
        return
    output_directory = Path(app.outdir)
    # In reading order, which the ranking uses.
    docnames = [
        docname
        for docname in app.env.collect_relations()
        if (output_directory / f"{docname}.html").exists()
    ]
    index = [
        e
        for docname in docnames
        for e in extract_entries(docname, (output_directory / f"{docname}.html").read_bytes())
    ]
    script = f"const SEARCH_ENTRIES = {json.dumps(index, ensure_ascii=False)};\n"
    (output_directory / "_static/search-entries.js").write_text(script, encoding="utf-8")
    library = files("mkdocs") / "contrib/search/templates/search/lunr.js"
    (output_directory / "_static/lunr.js").write_bytes(library.read_bytes())


def setup(app: Sphinx) -> None:
    app.config.templates_path = [
        *app.config.templates_path,
        str(Path(__file__).parent / "templates"),
    ]
    app.connect("doctree-read", assign_term_ids)
    app.connect("build-finished", write_index)
