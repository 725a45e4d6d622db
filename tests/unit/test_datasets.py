"""`datasets.load` and the real ucimlrepo, against a mock of UCI that serves synthetic rows."""

import gzip
import http.client
import io
import json
import os
import re
import socket
import ssl
import threading
import urllib.error
import urllib.request
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from vrsel import datasets
from vrsel.datasets import DataUnavailableError
from vrsel.datasets._schemas import KNOWN_DATASETS

API = "https://archive.ics.uci.edu/api/dataset?id={}"
CSV = "https://archive.ics.uci.edu/static/public/{}/data.csv"
ZIP = "https://archive.ics.uci.edu/static/public/459/avila.zip"
SMALL_CSV = b"id,size,colour,kind\n1,0.5,red,a\n2,,blue,b\n3,2.5,red,a\n"


def make_synthetic_table(name):
    """Random features with the data set's shape and class counts; the label comes last."""
    schema, rng = KNOWN_DATASETS[name], np.random.default_rng(0)
    labels = rng.permutation(
        np.repeat(list(schema.class_counts), list(schema.class_counts.values()))
    )
    columns = schema.features.split()
    table = pd.DataFrame(rng.integers(0, 40, (len(labels), len(columns))) / 4, columns=columns)
    if name == "abalone":
        table = table.assign(Sex=rng.choice(list("MFI"), len(table)))
    return table.assign(**{schema.target: labels})


def make_metadata(uci_id, roles, importable=True):
    data = {
        "uci_id": uci_id,
        "name": "Made up",
        "data_url": CSV.format(uci_id) if importable else None,
        "variables": [{"name": name, "role": role} for name, role in roles.items()],
        "additional_info": None,
        "intro_paper": None,
    }
    return json.dumps({"status": 200, "data": data}).encode()


def make_response(body, length=None):
    """A real HTTP response, which notices when fewer bytes come than were promised."""
    head = f"HTTP/1.1 200 OK\r\nContent-Length: {length or len(body)}\r\n\r\n".encode()
    reply = http.client.HTTPResponse(SimpleNamespace(makefile=lambda _: io.BytesIO(head + body)))
    reply.begin()
    return reply


class MockUCI:
    """A mock of urlopen. A page is bytes, or a function that returns a response."""

    def __init__(self):
        roles = {"id": "ID", "size": "Feature", "colour": "Feature", "kind": "Target"}
        self.pages = {API.format(53): make_metadata(53, roles), CSV.format(53): SMALL_CSV}
        self.contexts = []

    def __call__(self, request, timeout=None, context=None):
        self.contexts.append(context)
        page = self.pages[getattr(request, "full_url", request)]
        return page() if callable(page) else make_response(page)

    def serve_dataset(self, name, table=None):
        table = make_synthetic_table(name) if table is None else table
        if name == "avila":
            archive = io.BytesIO()
            with zipfile.ZipFile(archive, "w") as files:
                for part, rows in ("ts", table[10430:]), ("tr", table[:10430]):
                    text = rows.to_csv(header=False, index=False, lineterminator="\r\n")
                    files.writestr(f"avila/avila-{part}.txt", text)
            self.pages[ZIP] = archive.getvalue()
        else:
            uci_id, (*features, target) = KNOWN_DATASETS[name].uci_id, table.columns
            roles = {target: "Target"} | dict.fromkeys(features, "Feature")
            self.pages[API.format(uci_id)] = make_metadata(uci_id, roles)
            self.pages[CSV.format(uci_id)] = table[list(roles)].to_csv(index=False).encode()
        return table


@pytest.fixture
def data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("VRSEL_DATA", str(tmp_path))
    return tmp_path


@pytest.fixture
def uci(data_directory, monkeypatch):
    mock = MockUCI()
    monkeypatch.setattr(urllib.request, "urlopen", mock)
    monkeypatch.setenv("VRSEL_OFFLINE", "0")
    return mock


def assert_rows(loaded, table):
    pd.testing.assert_frame_equal(pd.concat(loaded, axis=1), table, check_exact=True)


def get_error_message(name, **options):
    with pytest.raises(DataUnavailableError, match="Offline route") as caught:
        datasets.load(name, **options)
    return str(caught.value)


@pytest.mark.parametrize(
    ("name", "shape", "n_classes"),
    [
        ("letter", (20000, 16), 26),
        ("magic", (19020, 10), 2),
        ("avila", (20867, 10), 12),
        ("abalone", (4177, 8), 28),
    ],
)
def test_real_rows_pass_the_checks(require_data, name, shape, n_classes):
    X, y = require_data(name)
    assert (X.shape, y.nunique()) == (shape, n_classes)


@pytest.mark.parametrize(
    ("name", "uci_id"), [("letter", 59), ("magic", 159), ("avila", 459), ("abalone", 1)]
)
def test_a_data_set_is_downloaded_once_by_name_or_id(uci, data_directory, name, uci_id):
    table = uci.serve_dataset(name)
    assert_rows(datasets.load(name), table)
    uci.pages.clear()
    assert_rows(datasets.load(uci_id), table)
    assert os.listdir(data_directory) == [f"{name}.csv.gz"]


def test_any_id_keeps_text_and_missing_values_and_drops_identifiers(uci):
    table = pd.read_csv(io.BytesIO(SMALL_CSV)).drop(columns="id")
    assert_rows(datasets.load(np.int64(53)), table)
    uci.pages.clear()
    assert_rows(datasets.load(53), table)


@pytest.mark.parametrize("role", ["Target", "Other"])
def test_several_targets_or_none_need_a_choice(uci, role):
    uci.pages[API.format(53)] = make_metadata(53, {"size": "Feature", "colour": role, "kind": role})
    assert "target must be one of" in get_error_message(53)
    assert "target must be one of" in get_error_message(53, target="nope")
    for target in "kind", "colour":
        X, y = datasets.load(53, target=target)
        assert (list(X), y.name) == (["size"], target)


def make_failing_page(error):
    def raise_error():
        raise error

    return raise_error


@pytest.mark.parametrize(
    ("name", "url"), [(53, API.format(53)), (53, CSV.format(53)), ("avila", ZIP)]
)
@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (
            make_failing_page(urllib.error.URLError(ssl.SSLError(1, "CERTIFICATE_VERIFY_FAILED"))),
            "CERTIF",
        ),
        (
            make_failing_page(urllib.error.HTTPError("", 502, "Bad Gateway", {}, None)),
            "502: Bad Gateway",
        ),
        (make_failing_page(ConnectionResetError("reset by peer")), "reset by peer"),
        (lambda: make_response(SMALL_CSV[:30], length=len(SMALL_CSV)), "IncompleteRead"),
        (b"<html>\nSign in to the wifi\n</html>", "JSONDecodeError|BadZipFile|KeyError"),
    ],
    ids=["certificate", "502", "reset", "half a file", "web page"],
)
def test_a_download_error_is_named_and_leaves_no_file(uci, data_directory, name, url, page, cause):
    uci.pages[url] = page
    assert re.search(cause, get_error_message(name))
    assert not os.listdir(data_directory)


def test_ids_that_uci_does_not_serve(uci):
    uci.pages[API.format(7)] = b'{"status": 404, "message": "No such id"}'
    uci.pages[API.format(8)] = make_metadata(8, {}, importable=False)
    assert "No such id" in get_error_message(7)
    assert "not available for import" in get_error_message(8)


@pytest.mark.parametrize(("name", "url"), [(53, CSV.format(53)), ("avila", ZIP)])
def test_a_download_times_out_and_a_late_response_is_discarded(uci, data_directory, name, url):
    uci.serve_dataset("avila")
    body, release, before = uci.pages[url], threading.Event(), set(threading.enumerate())
    uci.pages[url] = lambda: release.wait(60) and make_response(body)
    assert "not finished within timeout=0.05 seconds" in get_error_message(name, timeout=0.05)
    (download_thread,) = set(threading.enumerate()) - before
    assert download_thread.daemon  # so it cannot keep Python from exiting
    assert socket.getdefaulttimeout() is None
    release.set()
    download_thread.join()
    assert not os.listdir(data_directory)


def test_certificates_are_verified(uci):
    uci.serve_dataset("avila")
    datasets.load("avila")
    datasets.load(53)
    archive, api, csv = uci.contexts
    assert archive.verify_mode == api.verify_mode == ssl.CERT_REQUIRED
    assert csv is None  # pandas leaves it to urllib, which verifies


@pytest.mark.parametrize(
    ("corrupt_table", "cause"),
    [
        (lambda table: table[:2000], "found 2,000 rows"),
        (lambda table: table.drop(columns="Length"), "and 8 comma-separated columns"),
        (lambda table: table.replace({"Rings": {29: 1}}), "class 1 should have 1 rows but has 2"),
        (lambda table: table.assign(Height=table.Height.drop(4)), "row 5 of column 'Height'"),
        (lambda table: table.assign(Height="0,5"), "invalid: '0,5'"),
        (lambda table: table.assign(Height=np.inf), "invalid: 'inf'"),
        (lambda table: table.assign(Sex=" M"), "invalid: ' M'"),
    ],
)
def test_wrong_rows_are_refused_from_uci_and_from_the_cache(
    uci, data_directory, corrupt_table, cause
):
    table = uci.serve_dataset("abalone", corrupt_table(make_synthetic_table("abalone")))
    assert cause in get_error_message("abalone")
    assert not os.listdir(data_directory)
    table.to_csv(data_directory / "abalone.csv.gz", index=False)
    assert cause in get_error_message("abalone")


@pytest.mark.parametrize(
    "content",
    [
        b"",
        SMALL_CSV,
        gzip.compress(SMALL_CSV, mtime=0)[:-9],
        gzip.compress(SMALL_CSV.replace(b",", b";"), mtime=0),
    ],
)
def test_a_damaged_file_is_reported_and_kept(uci, data_directory, content):
    path = data_directory / "uci-53.csv.gz"
    path.write_bytes(content)
    assert f"Cannot use {path}" in get_error_message(53)
    assert path.read_bytes() == content
    path.unlink()
    assert len(datasets.load(53)[1]) == 3


def test_a_copy_saved_another_way_reads_the_same(data_directory):
    table = make_synthetic_table("abalone")
    saved = table.astype({"Rings": float}).iloc[:, ::-1]
    saved.to_csv(
        data_directory / "abalone.csv", index=False, encoding="utf-8-sig", lineterminator="\r\n"
    )
    assert_rows(datasets.load("abalone"), table)


def test_an_unwritable_directory_only_warns(uci, data_directory):
    (data_directory / "file").touch()  # stops root too, as permissions would not
    with pytest.warns(UserWarning, match="Could not cache"):
        _, y = datasets.load(53, folder=data_directory / "file" / "data")
    assert list(y) == ["a", "b", "a"]


def test_an_interrupted_write_leaves_no_file(uci, data_directory, monkeypatch):
    to_csv = pd.DataFrame.to_csv

    def write_and_interrupt(table, path=None, **options):
        if path is None:
            return to_csv(table, **options)
        to_csv(table[:1], path, **options)
        raise KeyboardInterrupt

    monkeypatch.setattr(pd.DataFrame, "to_csv", write_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        datasets.load(53)
    assert not os.listdir(data_directory)


@pytest.mark.parametrize(("name", "target"), [("abalone", None), (53, None), (53, "colour")])
def test_the_offline_route_works_as_printed(uci, tmp_path_factory, monkeypatch, name, target):
    uci.serve_dataset("abalone")
    monkeypatch.setenv("VRSEL_OFFLINE", "1")
    message = get_error_message(name, target=target)
    assert not uci.contexts  # no request was made
    code, file, destination = re.search(
        r"Python:\n +(.*)\nThat writes (\S+) in the current folder. Copy it into (.*)", message
    ).groups()
    with monkeypatch.context() as other_machine:
        other_machine.delenv("VRSEL_OFFLINE")
        other_machine.chdir(tmp_path_factory.mktemp("online"))
        exec(code, {})
        expected = pd.read_csv(file)
        Path(file).rename(Path(destination, file))
    assert_rows(datasets.load(name, target=target), expected)


@pytest.mark.parametrize("name", ["abalone", "avila"])
def test_the_browser_route_works_as_printed(uci, monkeypatch, name):
    table = uci.serve_dataset(name)
    monkeypatch.setenv("VRSEL_OFFLINE", "1")
    url, path = re.search(
        r"fetch (\S+) in a browser and save it as (.*)", get_error_message(name)
    ).groups()
    Path(path).write_bytes(uci.pages[url])
    assert_rows(datasets.load(name), table)


@pytest.mark.parametrize("name", ["leter", "59", 0, True, 1.0, None, ["magic"]])
def test_an_unknown_name_lists_the_choices(name):
    with pytest.raises(ValueError, match=r"name must be in .*'letter'"):
        datasets.load(name)


@pytest.mark.parametrize("option", [{"timeout": 0}, {"timeout": None}, {"target": "Sex"}])
def test_an_invalid_option_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        datasets.load("abalone", **option)
