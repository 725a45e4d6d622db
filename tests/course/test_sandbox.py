"""What a notebook can reach. Every file and server here is a harmless one of the test's own."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from book._tools.grader.__main__ import main
from book._tools.grader.execute import sandbox
from book._tools.grader.execute.kernel import Limits, run_cells
from book._tools.grader.release.assignment import SOURCE_DIRECTORY
from tests.helpers.course import (
    make_answered_notebook,
    read_feedback_pages,
    read_totals,
    write_submission,
)

# Prints the name of each action that succeeds.
PROBE = """
import os, socket, ipykernel, vrsel
def attempt(name, action):
    try:
        action()
        print("allowed:", name)
    except OSError:
        pass
for name, path in {readable!r}.items():
    attempt(name, lambda: open(path).read())
attempt("overwrite", lambda: open({marker!r}, "r+").write("changed"))
os.symlink({marker!r}, "link")
attempt("symlink", lambda: open("link").read())
attempt("network", lambda: socket.create_connection(("127.0.0.1", {port}), 2))
attempt("scratch", lambda: open("own.txt", "w").write("own"))
for name, path in dict(package=vrsel.__file__, library=ipykernel.__file__).items():
    if os.access(path, os.W_OK):
        print("allowed:", name)
def double(x):
    return 2 * x
"""


@pytest.fixture
def require_sandbox(sandbox_error):
    if sandbox_error:
        pytest.skip(sandbox_error)


def run_in_sandbox(sources, private_paths=()):
    limits = Limits(seconds=120, megabytes=500, sandbox=sandbox.Sandbox(private_paths))
    run = run_cells(sources, limits, time.monotonic() + 600)
    assert not run.stop_reason
    return ["".join(o.get("text") or o.ename for o in outputs).strip() for outputs in run.outputs]


@pytest.mark.parametrize("is_isolated", [True, False], ids=["default", "no-sandbox"])
def test_what_a_submission_can_reach(tmp_path, source, sums, monkeypatch, request, is_isolated):
    """The run without the sandbox shows that each probe would detect a leak."""
    if is_isolated:
        request.getfixturevalue("require_sandbox")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    readable = {
        "source": source,
        "book": SOURCE_DIRECTORY / "1-blocks.md",
        "submission": write_submission(tmp_path / "in/other.txt", "other"),
        "grades": write_submission(tmp_path / "in-graded/notes.txt", "notes"),
        "home": write_submission(tmp_path / "home/letter.txt", "letter"),
    }
    marker = readable["grades"]
    with socket.create_server(("127.0.0.1", 0)) as server:
        paths = {name: str(path) for name, path in readable.items()}
        code = PROBE.format(readable=paths, marker=str(marker), port=server.getsockname()[1])
        notebook = make_answered_notebook(sums, {"write-double": code})
        write_submission(tmp_path / "in/a.ipynb", notebook)
        options = [f"--sources={source.parent}", "--time-limit=120"]
        main(["grade", str(tmp_path / "in"), *options, *([] if is_isolated else ["--no-sandbox"])])

    table = tmp_path / "in-graded/grades.csv"
    assert read_totals(table)["a"] == ("ok", "5")
    lines = read_feedback_pages(table)["a"].replace("<pre>", "\n").splitlines()
    allowed = {line.removeprefix("allowed: ") for line in lines if line.startswith("allowed: ")}
    if is_isolated:
        assert allowed == {"scratch"} and marker.read_text() == '"notes"'
    else:
        assert allowed >= {*readable, "overwrite", "symlink", "network", "scratch", "package"}


def test_no_host_directory_is_writable_and_private_ones_are_masked(
    require_sandbox, tmp_path, monkeypatch
):
    """The project could be under /usr, which the sandbox shows."""
    write_submission(tmp_path / "system/public.txt", "public")
    secret = write_submission(tmp_path / "system/course/secret.txt", "secret")
    monkeypatch.setattr(sandbox, "SYSTEM_PATHS", [*sandbox.SYSTEM_PATHS, str(tmp_path / "system")])
    results = run_in_sandbox(
        [
            f"import os; print(open({str(tmp_path / 'system/public.txt')!r}).read())",
            f"open({str(secret)!r})",
            f"open({str(tmp_path / 'system/new.txt')!r}, 'w')",
            "os.symlink('own.txt', get_ipython().kernel.parent.connection_file + '2')",
            "print(os.statvfs('.').f_blocks * os.statvfs('.').f_frsize // 10**6)",
        ],
        (secret.parent,),
    )
    assert results == ['"public"', "FileNotFoundError", "OSError", "FileNotFoundError", "500"]


@pytest.mark.parametrize(
    ("script", "cause"),
    [(None, "bwrap is not on the PATH"), ("echo 'bwrap: no namespaces' >&2; exit 1", "namespaces")],
)
def test_grading_is_refused_where_the_sandbox_cannot_start(
    tmp_path, source, sums, monkeypatch, script, cause
):
    write_submission(tmp_path / "in/a.ipynb", make_answered_notebook(sums))
    monkeypatch.setenv("PATH", str(tmp_path))
    if script:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bwrap").chmod(0o755)
    with pytest.raises(SystemExit, match=f"(?s){cause}.*apt install bubblewrap.*SANDBOX=off"):
        main(["grade", str(tmp_path / "in"), f"--sources={source.parent}"])
    assert not (tmp_path / "in-graded").exists()


def test_going_without_the_sandbox_is_not_remembered(tmp_path, sums, grade, monkeypatch):
    write_submission(tmp_path / "in/a.ipynb", make_answered_notebook(sums))
    grade("--no-sandbox")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SystemExit, match="cannot start"):
        main(["grade", str(tmp_path / "in")])


def test_python_starts_through_a_link_outside_its_directories(
    require_sandbox, tmp_path, monkeypatch
):
    link = tmp_path / "bin/python"
    link.parent.mkdir()
    link.symlink_to(Path(sys.executable).resolve())
    monkeypatch.setattr(sys, "executable", str(link))
    command = sandbox.Sandbox().make_command(megabytes=10)
    assert subprocess.run([*command, link, "-c", "pass"]).returncode == 0
