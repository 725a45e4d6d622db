"""The paper's UCI data sets, and any other that ucimlrepo can import: fetched once, and checked."""

import io
import math
import os
import tempfile
from numbers import Integral, Real
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from vrsel._utils.formatting import emit_warning
from vrsel.datasets import _uci
from vrsel.datasets._schemas import KNOWN_DATASETS, split_table

__all__ = ["DataUnavailableError", "load"]


class DataUnavailableError(OSError):
    """A data set cannot be read or downloaded. The message gives the cause and the remedy."""


def load(
    name: str | int,
    *,
    target: str | None = None,
    folder: str | os.PathLike[str] | None = None,
    timeout: float = 60,
) -> tuple[pd.DataFrame, pd.Series]:
    """Return a UCI data set's features and labels, downloading it the first time.

    The four named sets are checked against their known shape and class counts on every call.
    Setting the environment variable ``VRSEL_OFFLINE=1`` forbids downloads.

    Parameters
    ----------
    name : {"letter", "magic", "avila", "abalone"} or int
        A name, or the UCI id of any data set that ucimlrepo can import.
    target : str, optional
        The column to predict, for an id where UCI marks no target or several.
    folder : path-like, optional
        The directory of the cached files. By default the environment variable ``VRSEL_DATA``, or
        else ``~/.cache/vrsel``. It may be read-only.
    timeout : float, default=60
        The time limit for the whole download, in seconds.

    Returns
    -------
    X : pandas.DataFrame
        The features, in UCI's row order.
    y : pandas.Series
        The original labels: Letter has 26, not the paper's two groups.

    Raises
    ------
    DataUnavailableError
        If the download fails or is forbidden, or if the file in ``folder`` is damaged.
    """
    stem, uci_id = _resolve_name(name, target)
    if not (isinstance(timeout, Real) and 0 < timeout < math.inf):
        raise ValueError(f"timeout must be a positive number of seconds; got {timeout!r}.")
    directory = Path(folder or os.environ.get("VRSEL_DATA") or "~/.cache/vrsel").expanduser()
    cache_path = directory.absolute() / f"{stem}.csv.gz"
    schema, url = KNOWN_DATASETS.get(stem), _uci.get_file_url(uci_id)
    manual_path = cache_path.with_name(stem + Path(url).suffix)  # a copy saved from a browser

    arguments = f"{name!r}" if isinstance(name, str) else f"{uci_id}, target={target!r}"
    remedy = (
        "Offline route: on a machine that can reach UCI, run this in Python:\n"
        f"    from vrsel import datasets; datasets.load({arguments}, folder='.')\n"
        f"That writes {cache_path.name} in the current folder. Copy it into {cache_path.parent}\n"
        + (f"Or fetch {url} in a browser and save it as {manual_path}\n" if schema else "")
        + "Create that folder if need be, or set VRSEL_DATA to another."
    )
    paths = [cache_path, manual_path] if schema else [cache_path]
    path = next(filter(os.path.exists, paths), None)
    if path is None and os.environ.get("VRSEL_OFFLINE", "") not in ("", "0"):
        raise DataUnavailableError(f"There is no {cache_path}, and VRSEL_OFFLINE is set.\n{remedy}")
    try:
        if path is not None:
            return split_table(_read_table(path), schema)
        table = _uci.download_table(uci_id, schema.target if schema else target, timeout)
        # Parse the values as later calls will, when they read the cached file.
        table = pd.read_csv(io.StringIO(table.to_csv(index=False)), low_memory=False)
        X, y = split_table(table, schema)
    except Exception as error:  # gzip, zlib, zipfile, pandas and ucimlrepo share no base class
        cause = f"{type(error).__name__}: {str(error).strip()}"
        cause += f" ({error.__cause__})" if error.__cause__ else ""
        message = f"Cannot download UCI data set {name}: {cause}"
        if path is not None:
            message = f"Cannot use {path}: {cause}\nMove or delete that file to download it again."
        raise DataUnavailableError(f"{message}\n{remedy}") from error
    _write_table(table, cache_path)
    return X, y


def _resolve_name(name: str | int, target: str | None) -> tuple[str, int]:
    """Return the stem of a data set's file name, and its UCI id."""
    is_id = isinstance(name, Integral) and not isinstance(name, bool) and int(name) > 0
    if not (is_id or (isinstance(name, str) and name in KNOWN_DATASETS)):
        raise ValueError(f"name must be in {list(KNOWN_DATASETS)} or a UCI id; got {name!r}.")
    for stem, schema in KNOWN_DATASETS.items():
        if name in (stem, schema.uci_id):
            if target is not None:
                raise ValueError(f"{stem!r} has a fixed target; omit target={target!r}.")
            return stem, schema.uci_id
    return f"uci-{name}" + ("" if target is None else f"-{quote(target, safe='')}"), int(name)


def _read_table(path: Path) -> pd.DataFrame:
    return _uci.read_avila(path) if path.suffix == ".zip" else pd.read_csv(path, low_memory=False)


def _write_table(table: pd.DataFrame, path: Path) -> None:
    """Write the file atomically. Warn if its directory is not writable."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as temporary_directory:
            table.to_csv(Path(temporary_directory, path.name), index=False)
            Path(temporary_directory, path.name).replace(path)
    except OSError as error:
        emit_warning(f"Could not cache {path} ({error}). Set VRSEL_DATA to a writable directory.")
