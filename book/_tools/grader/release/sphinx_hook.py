"""Write the students' notebooks before each build of the book, which links to them."""

import re
from base64 import b64encode
from typing import Any

from sphinx.application import Sphinx

from .assignment import SOURCE_DIRECTORY, load_assignments
from .notebooks import write_notebooks

RELEASE_DIRECTORY = SOURCE_DIRECTORY / "release"
LINK_PATTERN = re.compile(r'download="" href="[^"]*_downloads/\w+/([\w-]+\.ipynb)"')


def embed_notebooks(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any
) -> None:
    """Embed each notebook in its link. Under file://, a browser would display a linked file."""

    def make_data_link(link: re.Match[str]) -> str:
        content = b64encode((RELEASE_DIRECTORY / link[1]).read_bytes()).decode()
        return f'download="{link[1]}" href="data:application/x-ipynb+json;base64,{content}"'

    if page == "book/teaching/assignments":
        context["body"] = LINK_PATTERN.sub(make_data_link, context["body"])


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", lambda _: write_notebooks(load_assignments(), RELEASE_DIRECTORY))
    app.connect("html-page-context", embed_notebooks)
    return {"parallel_read_safe": True}
