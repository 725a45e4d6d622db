"""Rerun the chapters when the package, the data or an installed library has changed.

The execution cache looks only at a chapter's own code. So its directory is named after everything
else that outputs depend on, and a new name also makes Sphinx read every page again.
"""

import hashlib
import os
import shutil
from importlib.metadata import distributions
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config

import vrsel


def compute_fingerprint(*directories: Path) -> str:
    """Hash the files in `directories`, and the versions of all installed libraries."""
    digest = hashlib.sha256()
    for directory in directories:
        for path in sorted(directory.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(bytes(path.relative_to(directory)) + path.read_bytes())
    digest.update(repr(sorted({(d.name, d.version) for d in distributions()})).encode())
    return digest.hexdigest()[:16]


def set_cache_path(app: Sphinx, config: Config) -> None:
    data_directory = Path(os.environ.get("VRSEL_DATA") or "~/.cache/vrsel").expanduser()
    cache_root = Path(app.outdir).parent / ".jupyter_cache"
    cache_path = cache_root / compute_fingerprint(Path(vrsel.__file__).parent, data_directory)
    if cache_root.exists() and not cache_path.exists():
        shutil.rmtree(cache_root)
    config.nb_execution_cache_path = str(cache_path)


def setup(app: Sphinx) -> None:
    app.connect("config-inited", set_cache_path)
