"""Update a student's notebook directory, without overwriting a notebook that they modified."""

import hashlib
import json
from pathlib import Path

MANIFEST_NAME = ".written.json"  # the digest of each notebook, as it was written


def update_notebooks(notebook_directory: Path, build_directory: Path) -> list[str]:
    """Copy from `build_directory`. Return the names of modified notebooks that are outdated."""
    manifest_path = notebook_directory / MANIFEST_NAME
    manifest = json.loads(manifest_path.read_bytes()) if manifest_path.exists() else {}
    built_digests = {
        path.relative_to(build_directory).as_posix(): compute_digest(path)
        for path in build_directory.rglob("*.ipynb")
    }
    outdated = []
    for name in sorted({*manifest, *built_digests}):
        path, built_digest = notebook_directory / name, built_digests.get(name)
        current_digest = compute_digest(path) if path.exists() else None
        if current_digest not in (None, built_digest, manifest.get(name)):
            if built_digest != manifest.get(name):
                outdated.append(name)
        elif built_digest is None:  # renumbered, or no longer in the book
            path.unlink(missing_ok=True)
            del manifest[name]
        else:
            if current_digest != built_digest:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes((build_directory / name).read_bytes())
            manifest[name] = built_digest
    temporary_path = manifest_path.with_suffix(".tmp")
    temporary_path.write_text(json.dumps(manifest, indent=1), encoding="utf-8")
    temporary_path.replace(manifest_path)
    return outdated


def compute_digest(path: Path) -> str:
    """Hash a notebook's cells and outputs. Jupyter rewrites the rest when it only opens one."""
    try:
        content = [
            ["".join(cell["source"]), cell["cell_type"], cell.get("outputs")]
            for cell in json.loads(path.read_bytes())["cells"]
        ]
    except ValueError, LookupError, TypeError:
        return "unreadable"  # differs from the manifest, so the file is never overwritten
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()
