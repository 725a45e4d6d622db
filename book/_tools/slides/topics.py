"""Run the code of a topic's source, and render its slides with the results."""

import io
import re
import warnings
from base64 import b64encode
from contextlib import redirect_stdout
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, StrictUndefined
from markdown_it import MarkdownIt
from matplotlib import pyplot as plt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

SLIDE = re.compile(
    r"(?P<title>[^\n]+) \[(?P<minutes>\d+) min(?P<in_class>, class)?\]\n"
    r"(?P<body>.*?)(?:^Answer:(?P<answer>.*?))?^Notes:(?P<notes>.+)",
    re.DOTALL | re.MULTILINE,
)
CODE_BLOCK = re.compile(
    r"^```(?P<kind>python|\{hidden\}|\{figure\}) ?(?P<alt>[^\n]*)\n(?P<code>.*?)^```$",
    re.DOTALL | re.MULTILINE,
)
FIGURE_DPI = 200


@dataclass(frozen=True)
class Slide:
    """One slide. ``title``, ``body``, ``answer`` and ``notes`` are HTML."""

    title: str
    minutes: int
    in_class: bool  # whether the single 90-minute class shows it
    body: str
    answer: str
    notes: str


def load_topic(path: Path, imports: str) -> list[Slide]:
    """Run the code blocks of ``path`` in order, after ``imports``. A warning is an error."""
    namespace: dict[str, Any] = {"__name__": "__main__"}
    slides = []
    with warnings.catch_warnings(action="error"):
        exec(imports, namespace)
        for source in re.split(r"(?m)^## ", path.read_text("utf-8"))[1:]:
            try:
                slides.append(_render_slide(source, namespace))
            except Exception as error:
                error.add_note(f"In {path}, slide {source.splitlines()[0]!r}")
                raise
    return slides


def render_markdown(text: str) -> str:
    return _MARKDOWN.render(text.replace(" ± ", "&nbsp;±&nbsp;"))


def _render_slide(source: str, namespace: dict[str, Any]) -> Slide:
    source = CODE_BLOCK.sub(lambda block: _run_code_block(block, namespace), source)
    parts = SLIDE.fullmatch(_EXPRESSIONS.from_string(source).render(namespace))
    if parts is None:
        raise ValueError("A slide needs a heading '## TITLE [N min]' and a line 'Notes: TEXT'.")
    return Slide(
        title=_MARKDOWN.renderInline(parts["title"]),
        minutes=int(parts["minutes"]),
        in_class=bool(parts["in_class"]),
        body=render_markdown(parts["body"]),
        answer=render_markdown(parts["answer"] or ""),
        notes=render_markdown(parts["notes"]),
    )


def _run_code_block(block: re.Match[str], namespace: dict[str, Any]) -> str:
    """Run a code block, and return the Markdown that replaces it. What it prints is discarded."""
    with redirect_stdout(io.StringIO()):
        exec(block["code"], namespace)
    if block["kind"] == "python":
        return f"{{% raw %}}{block[0]}{{% endraw %}}"
    if block["kind"] == "{hidden}":
        return ""
    image = io.BytesIO()
    plt.savefig(image, format="png", dpi=FIGURE_DPI)
    plt.close("all")
    data = b64encode(image.getvalue()).decode()
    return f'<img alt="{escape(block["alt"])}" src="data:image/png;base64,{data}">\n'


def _format_number(value: float, digits: int = 0) -> str:
    if pd.isna(value):
        raise ValueError(f"A slide cannot show the value {value!r}.")
    return f"{value:z,.{digits}f}".replace("-", "−")


def _format_percent(fraction: float, digits: int = 0) -> str:
    return _format_number(100 * fraction, digits) + "%"


def _format_table(table: pd.DataFrame, digits: int = 0) -> str:
    return table.to_html(
        float_format=lambda value: _format_number(value, digits), index_names=False, border=0
    )


def _highlight_code(code: str, language: str, attributes: str) -> str:
    formatter = HtmlFormatter(nowrap=True, noclasses=True)
    return highlight(code, PythonLexer(), formatter) if language == "python" else ""


def _delimit_math(latex: str, options: dict[str, Any]) -> str:
    """Mark a formula for MathJax."""
    return escape(rf"\[{latex}\]" if options["display_mode"] else rf"\({latex}\)")


_EXPRESSIONS = Environment(undefined=StrictUndefined)
_EXPRESSIONS.filters |= {
    "number": _format_number,
    "percent": _format_percent,
    "table": _format_table,
}
_MARKDOWN = (
    MarkdownIt("commonmark", {"highlight": _highlight_code})
    .enable("table")
    .use(dollarmath_plugin, renderer=_delimit_math)
)
