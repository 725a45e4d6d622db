"""Track which fits are running, in any worker, and show that in one progress bar."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import parent_process
from pathlib import Path
from threading import Event, Lock, Thread, current_thread, get_ident, main_thread
from time import time
from typing import TextIO

from tqdm import tqdm

DELAY_SECONDS = 3.0  # before a bar appears by itself, and before it names a running fit
_REFRESH_SECONDS = 0.5
_automatic_bar_lock = Lock()  # a candidate may itself cross-validate


@dataclass(frozen=True)
class ActivityLog:
    """A directory with a file for each worker, and in it a line for each start and end of a fit."""

    directory: Path

    def append_line(self, name: str | None) -> None:
        """Record that a candidate's fit starts or, for None, that the running fit has ended."""
        path = self.directory / f"{os.getpid()}-{get_ident()}"
        with suppress(OSError), path.open("a") as file:  # a remote worker lacks the directory
            file.write(json.dumps([name, time()]) + "\n")

    def append_finished(self, fit_count: int) -> None:
        """Record fits that were finished earlier."""
        with (self.directory / "checkpoint").open("a") as file:
            file.write("\n\n" * fit_count)

    def read_state(self) -> tuple[int, list[tuple[str, float]]]:
        """Return the number of finished fits, and each running fit's name and age, oldest first."""
        logs = [path.read_text().split("\n")[:-1] for path in self.directory.iterdir()]
        starts = [json.loads(lines[-1]) for lines in logs if len(lines) % 2]
        running = [(name, time() - start) for name, start in starts if name is not None]
        return sum(len(lines) // 2 for lines in logs), sorted(running, key=lambda fit: -fit[1])


def get_progress_stream(progress: bool | None) -> TextIO | None:
    """Return where to draw the bar. By default there is one only where a person is watching."""
    ipython = sys.modules.get("IPython")
    kernel = getattr(ipython and ipython.get_ipython(), "kernel", None)
    if progress is None:
        is_outermost = parent_process() is None and current_thread() is main_thread()
        # A front end accepts input for a cell. A tool that executes a notebook in batch does not.
        request = kernel.get_parent().get("content", {}) if kernel else {}
        is_watched = request.get("allow_stdin") if kernel else sys.stderr and sys.stderr.isatty()
        progress = is_outermost and bool(is_watched) and not _automatic_bar_lock.locked()
    if not progress:
        return None
    return sys.stdout if kernel else sys.stderr  # JupyterLab shows stderr in a red box


@contextmanager
def show_progress(
    log: ActivityLog, stream: TextIO, total: int, is_automatic: bool, returned_fits: dict
) -> Iterator[None]:
    """Draw the bar from a thread, so that it moves during a long fit.

    ``returned_fits`` also counts the fits of remote workers, which have no log.
    """
    delay = DELAY_SECONDS if is_automatic else 0
    bar = tqdm(
        total=total, unit="fit", file=stream, delay=delay, leave=not is_automatic, miniters=0
    )
    has_ended = Event()

    def update_bar() -> None:
        while not has_ended.wait(_REFRESH_SECONDS):
            finished_count, running = log.read_state()
            slow_fits = [f"{name!r}: {age:.0f} s" for name, age in running if age >= DELAY_SECONDS]
            bar.set_postfix_str(", ".join(slow_fits[:2]), refresh=False)
            bar.update(max(finished_count, len(returned_fits), bar.n) - bar.n)

    thread = Thread(target=update_bar, daemon=True)
    has_lock = _automatic_bar_lock.acquire(blocking=False)
    thread.start()
    try:
        yield
        bar.total = len(returned_fits)  # a race makes fewer
    finally:
        has_ended.set()
        thread.join()
        if has_lock:
            _automatic_bar_lock.release()
        bar.n = len(returned_fits)
        bar.set_postfix_str("", refresh=False)
        bar.close()
