"""Download tables from the UCI Machine Learning Repository."""

import io
import ssl
import threading
import urllib.request
import zipfile
from concurrent.futures import Future
from pathlib import Path

import pandas as pd
from ucimlrepo import fetch_ucirepo

AVILA_ID = 459  # ucimlrepo cannot import this one


def get_file_url(uci_id: int) -> str:
    """Return the URL of a data set's file."""
    file_name = "avila.zip" if uci_id == AVILA_ID else "data.csv"
    return f"https://archive.ics.uci.edu/static/public/{uci_id}/{file_name}"


def download_table(uci_id: int, target: str | None, timeout: float) -> pd.DataFrame:
    """Return a data set's features and then its target, waiting at most `timeout` seconds.

    ucimlrepo takes no timeout, and a socket timeout would not stop a very slow response. So the
    download runs in a daemon thread, which writes nothing and can be abandoned.
    """
    future: Future[pd.DataFrame] = Future()

    def fetch_table() -> None:
        try:
            table = _fetch_avila(timeout) if uci_id == AVILA_ID else _fetch_by_id(uci_id, target)
            future.set_result(table)
        except Exception as error:
            error.__cause__ = error.__context__  # ucimlrepo's own messages hide the reason
            future.set_exception(error)

    thread = threading.Thread(target=fetch_table, daemon=True)
    thread.start()
    thread.join(timeout)
    if not future.done():
        raise TimeoutError(f"not finished within timeout={timeout:g} seconds")
    return future.result()


def read_avila(archive: Path | io.BytesIO) -> pd.DataFrame:
    """Return the rows of Avila's archive: the training part, then the test part."""
    names = [*(f"F{i}" for i in range(1, 11)), "Class"]
    with zipfile.ZipFile(archive) as files:
        parts = [files.read(f"avila/avila-{part}.txt") for part in ("tr", "ts")]
    return pd.concat([pd.read_csv(io.BytesIO(p), names=names) for p in parts], ignore_index=True)


def _fetch_avila(timeout: float) -> pd.DataFrame:
    url, context = get_file_url(AVILA_ID), ssl.create_default_context()
    with urllib.request.urlopen(url, timeout=timeout, context=context) as response:
        return read_avila(io.BytesIO(response.read()))


def _fetch_by_id(uci_id: int, target: str | None) -> pd.DataFrame:
    data = fetch_ucirepo(id=uci_id).data
    targets = [] if data.targets is None else list(data.targets)
    features = [] if data.features is None else list(data.features)
    if target is None and len(targets) == 1:
        target = targets[0]
    if target not in data.original:
        raise LookupError(
            f"target must be one of the columns {list(data.original)}; got {target!r}. "
            f"UCI marks these as targets: {targets}"
        )
    return data.original[[*(name for name in features if name != target), target]]
