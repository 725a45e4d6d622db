"""In CI, fail the build for a chapter that runs too long. A slow laptop is not a fault."""

import os

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.util import logging


def set_cell_timeout(app: Sphinx, config: Config) -> None:
    config.nb_execution_timeout = config.chapter_seconds


def check_runtimes(app: Sphinx, env: BuildEnvironment) -> None:
    timeout = app.config.chapter_seconds
    for docname, metadata in getattr(env, "nb_metadata", {}).items():
        seconds = metadata.get("exec_data", {}).get("runtime") or 0
        if seconds > timeout:
            logging.getLogger(__name__).warning(
                f"This chapter ran for {seconds:.0f} s, and the limit is {timeout} s "
                "(chapter_seconds in _config.yml). If the machine was only busy, "
                "`make clean book` times it again.",
                location=docname,
            )


def setup(app: Sphinx) -> None:
    app.add_config_value("chapter_seconds", 60, "")
    if os.environ.get("CI", "").lower() == "true":
        app.connect("config-inited", set_cell_timeout)
        app.connect("env-updated", check_runtimes)
