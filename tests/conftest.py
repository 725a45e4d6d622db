"""Shared by all tests: no downloads, and one way to ask for a real data set."""

import os
import signal

import pytest

from vrsel import datasets

# Set at import, so that it also holds during collection and in worker processes.
os.environ["VRSEL_OFFLINE"] = "1"

collect_ignore = [
    "site/settings",  # cells for notebooks, not modules
    "oldest",  # `make test-oldest` runs these, in an environment of their own
]


@pytest.fixture
def default_interrupt_handler():
    """Make SIGINT raise KeyboardInterrupt. A shell's background job starts with it ignored."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)


@pytest.fixture(scope="session")
def require_data():
    """Call with a data set's name to get (X, y). Without its rows: skip, or in CI, fail."""

    def load_data(name):
        try:
            return datasets.load(name)
        except datasets.DataUnavailableError as error:
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop(f"needs the rows of {name!r}: {str(error).splitlines()[0]}")

    return load_data


@pytest.fixture(scope="session")
def require_files():
    """Call with a path and the command that makes it. Without it: skip, or in CI, fail."""

    def check_path(path, command):
        if not path.exists():
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop(f"needs the rows in {path}: run `{command}`")

    return check_path
