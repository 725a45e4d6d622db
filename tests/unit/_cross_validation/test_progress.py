"""The progress bar appears where a person is watching, counts fits and names a slow one."""

import io
import sys
import time
from types import SimpleNamespace

import pytest
from sklearn.naive_bayes import GaussianNB

from vrsel import evaluate, simulators
from vrsel._cross_validation import progress

X, Y = simulators.gaussians(60, 0)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def main_process(monkeypatch):
    monkeypatch.setattr(progress, "parent_process", lambda: None)


def test_a_terminal_gets_a_bar_that_names_the_running_candidate(main_process, monkeypatch):
    terminal = Terminal()
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0.01)

    class WaitsForItsName(GaussianNB):
        def fit(self, X, y):
            deadline = time.monotonic() + 10
            while "'slow'" not in terminal.getvalue() and time.monotonic() < deadline:
                time.sleep(0.05)
            return super().fit(X, y)

    evaluate({"quick": GaussianNB(), "slow": WaitsForItsName()}, X, Y)
    assert "1/12" in terminal.getvalue() and "'slow'" in terminal.getvalue()


def test_a_short_job_is_quiet(main_process, monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(progress, "DELAY_SECONDS", 600)
    evaluate({"a": GaussianNB()}, X, Y)
    assert terminal.getvalue() == ""


def test_a_log_gets_no_bar_unless_it_is_asked_for(main_process, monkeypatch, capsys):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    evaluate({"a": GaussianNB()}, X, Y)
    assert capsys.readouterr().err == ""
    evaluate({"a": GaussianNB()}, X, Y, progress=True)
    assert "6/6" in capsys.readouterr().err


@pytest.mark.parametrize("is_interactive", [True, False])
def test_a_notebook_gets_the_bar_on_stdout_unless_it_runs_in_batch(
    is_interactive, main_process, monkeypatch
):
    kernel = SimpleNamespace(get_parent=lambda: {"content": {"allow_stdin": is_interactive}})
    ipython = SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=kernel))
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    assert progress.get_progress_stream(None) is (sys.stdout if is_interactive else None)
