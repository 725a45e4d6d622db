"""Show a student's Markdown, with its maths and images, on a page that runs and fetches nothing."""

import html
import re
from typing import Any
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

IMAGE_PATTERN = re.compile(r"""<img\b[^<>]*?\bsrc=["'](data:[^"']+)["'][^<>]*>""", re.I)


def render_markdown(text: str) -> str:
    return MARKDOWN.render(IMAGE_PATTERN.sub(r"![](\1)", text))


def _render_math(latex: str, options: dict[str, Any]) -> str:
    """Return MathML, which browsers draw by themselves, or the source if that fails."""
    try:
        supported_latex = re.sub(r"\{(aligned|eqnarray\*?)\}", "{align*}", latex)
        math_element = convert_to_element(
            supported_latex, display="block" if options["display_mode"] else "inline"
        )
    except Exception:  # latex2mathml's errors have no common base
        return f"<code>{html.escape(latex)}</code>"
    # Its own writer would let HTML through, from inside \text{...}.
    for element in math_element.iter():
        element.text = element.text and html.unescape(element.text)
        for attribute in ("href", "style", "class", "id", "src"):
            element.attrib.pop(attribute, None)
    return ElementTree.tostring(math_element, encoding="unicode")


MARKDOWN = (
    MarkdownIt("js-default")  # tables, and no raw HTML
    .use(dollarmath_plugin, renderer=_render_math, double_inline=True, allow_labels=False)
    .use(amsmath_plugin, renderer=lambda latex: _render_math(latex, {"display_mode": True}))
)
