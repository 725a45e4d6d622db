"""Serve plotly's own script from the site, and load it only on pages that have a slider."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

SCRIPT_NAME = "plotly.min.js"


def add_scripts(
    app: Sphinx, docname: str, template: str, context: dict[str, Any], doctree: Any
) -> None:
    if "plotly-graph-div" in context.get("body", ""):
        app.add_js_file(SCRIPT_NAME)
        app.add_js_file("slider-keys.js")


def copy_script(app: Sphinx) -> None:
    target = Path(app.outdir, "_static", SCRIPT_NAME)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes((files("plotly") / "package_data" / SCRIPT_NAME).read_bytes())


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", copy_script)
    app.connect("html-page-context", add_scripts)
