import os
import sys
import zipfile
from pathlib import Path

import pytest

from book._tools.grader import GraderError
from book._tools.grader.__main__ import main
from book._tools.grader.execute import autograde, student_sample
from book._tools.grader.execute.sandbox import Sandbox
from book._tools.grader.release import assignment
from tests.helpers.course import SOURCE, run_in_process


@pytest.fixture(scope="session", autouse=True)
def not_on_windows():
    if sys.platform == "win32":
        pytest.skip("the grader is supported on Linux, macOS and WSL, but not on Windows itself")


@pytest.fixture
def released(tmp_path):
    """The files that each release wrote, in 0.1/ and 0.2/. See tests/fixtures/course/README.md."""
    for version in ("0.1", "0.2"):
        path = Path(__file__).parents[1] / f"fixtures/course/release-{version}.zip"
        with zipfile.ZipFile(path) as archive:
            archive.extractall(tmp_path / version)
    return tmp_path


@pytest.fixture(scope="session")
def sandbox_error():
    """Why the sandbox cannot start on this machine, or None. In CI it must start."""
    try:
        Sandbox().check_available()
    except GraderError as error:
        if os.environ.get("REQUIRE_SANDBOX"):
            raise
        return str(error).splitlines()[0]
    return None


@pytest.fixture(scope="session")
def assignments():
    """The book's six, by number."""
    return {int(each.name[0]): each for each in assignment.load_assignments()}


@pytest.fixture
def no_kernel(monkeypatch):
    monkeypatch.setattr(autograde, "run_cells", run_in_process)
    monkeypatch.setattr(student_sample, "run_cells", run_in_process)


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "sources" / "sums.md"
    path.parent.mkdir()
    path.write_text(SOURCE)
    return path


@pytest.fixture
def sums(source):
    return assignment.load_assignment(source)


@pytest.fixture
def grade(tmp_path, source, no_kernel):
    """Run the command on an export in tmp_path, and return the path of grades.csv."""

    def run(*options, export="in", sources=source.parent):
        usual = [f"--grades={tmp_path / 'in-graded'}", "--jobs=1", "--no-sandbox"]
        usual += [f"--sources={sources}"] if sources else []
        main(["grade", str(tmp_path / export), *usual, *options])
        return tmp_path / "in-graded" / "grades.csv"

    return run
