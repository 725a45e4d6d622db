"""Put a chapter's notebook, and the one with its solutions, in the page's download menu."""

from base64 import b64encode
from html import escape
from typing import Any

import nbformat
from sphinx.application import Sphinx

from book._tools.extensions.notebooks import make_notebooks


def add_download_buttons(
    app: Sphinx, docname: str, template: str, context: dict[str, Any], doctree: Any
) -> None:
    if "kernelspec" not in app.env.metadata.get(docname, {}):
        return
    (menu,) = (item for item in context["header_buttons"] if item["label"] == "download-buttons")
    notebooks = make_notebooks(app.env, docname, context["body"])
    for index, (path, notebook) in enumerate(notebooks.items()):
        kind = ["notebook", "solutions"][index]
        content = b64encode(nbformat.writes(notebook).encode()).decode()
        # A page opened from file:// can save only a data: link; it would display a file instead.
        context["body"] += (
            f'<a id="download-{kind}" hidden download="{escape(path.name)}" '
            f'href="data:application/x-ipynb+json;base64,{content}"></a>'
        )
        button = {
            "type": "javascript",
            "javascript": f"document.getElementById('download-{kind}').click()",
            "text": kind.capitalize(),
            "tooltip": f"Download the {kind} (.ipynb)",
            "icon": "fas fa-code",
            "label": f"download-{kind}-button",
        }
        menu["buttons"].insert(index, button)


def setup(app: Sphinx) -> None:
    app.connect(
        "html-page-context", add_download_buttons, priority=600
    )  # after the theme has made its menu
