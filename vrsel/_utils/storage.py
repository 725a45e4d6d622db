"""Results files: NumPy ``.npz`` archives of arrays, with a JSON header and no pickle."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from os import PathLike
from pathlib import Path
from tempfile import gettempdir
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from numpy.lib.npyio import NpzFile

FORMAT_VERSION = 1


def write_archive(path: str | PathLike, kind: str, content: Mapping[str, Any]) -> None:
    """Replace the file atomically, so that an interruption leaves the old one whole."""
    path = Path(path).expanduser().resolve()
    arrays: dict[str, Any] = {k: v for k, v in content.items() if isinstance(v, np.ndarray)}
    fields = {key: value for key, value in content.items() if key not in arrays}
    header = json.dumps({"format": f"vrsel {kind}", "version": FORMAT_VERSION, "content": fields})
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.draft.npz")  # the next write reuses a stale one
    try:
        np.savez_compressed(temporary_path, header=header, **arrays)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def read_archive(path: str | PathLike, kind: str) -> dict[str, Any]:
    """Return the ``content`` that `write_archive` wrote. Nothing in the file is ever executed."""
    with Path(path).expanduser().open("rb") as file:
        try:
            with NpzFile(file) as archive:
                header = json.loads(str(archive["header"]))
                file_format, version = header["format"], int(header["version"])
                if file_format == f"vrsel {kind}" and version <= FORMAT_VERSION:
                    return header["content"] | {k: archive[k] for k in archive if k != "header"}
        except Exception as error:  # zipfile, zlib, NumPy and json each have their own
            raise ValueError(
                f"{path} is not a vrsel {kind} file, or it is truncated or damaged ({error}). Copy "
                f"it again, or run the {kind} afresh."
            ) from error
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this vrsel reads up to version "
            f"{FORMAT_VERSION}. Upgrade vrsel to open it."
        )
    raise ValueError(f"{path} holds a {file_format}, not a vrsel {kind}.")


@contextmanager
def lock_checkpoint(path: str | PathLike | None) -> Iterator[None]:
    """Keep other runs away from a checkpoint. The system releases the lock if this run dies."""
    with ExitStack() as stack:
        if path is not None:
            # The lock file is kept apart, so that the user's directory holds only the checkpoint.
            digest = sha256(bytes(Path(path).expanduser().resolve())).hexdigest()
            lock_path = Path(gettempdir(), f"vrsel-{digest[:16]}.lock")
            try:
                stack.enter_context(FileLock(lock_path, timeout=0, mode=0o666))
            except Timeout:
                raise ValueError(
                    f"checkpoint={str(path)!r} is in use by a run that is still running, and was "
                    "left as it is. Give another checkpoint, or wait for that run to end."
                ) from None
        yield
