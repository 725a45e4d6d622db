"""The book's own Sphinx extensions, one to a file."""

from sphinx.application import Sphinx

EXTENSION_NAMES = (
    "cache_invalidation",
    "chapter_timeout",
    "downloads",
    "folds",
    "glossary",
    "kernels",
    "plotly_script",
    "search",
)


def setup(app: Sphinx) -> None:
    for name in EXTENSION_NAMES:
        app.setup_extension(f"{__name__}.{name}")
