"""Run fits in loky processes, so that one which passes its timeout can be killed."""

import os
from collections.abc import Iterator
from queue import SimpleQueue

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor
from sklearn import get_config, set_config

from vrsel._cross_validation.results import FitResult
from vrsel._cross_validation.worker import Batch, iter_fits

_THREAD_VARIABLES = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"
_process_state: dict[str, Iterator[FitResult]] = {}  # in each child: the rest of its batch


def _start_batch(sklearn_config: dict, *arguments: object) -> None:
    set_config(**sklearn_config)
    _process_state["fits"] = iter_fits(*arguments)  # type: ignore[arg-type]


def _fit_next() -> FitResult:
    return next(_process_state["fits"])


def describe_timeout(timeout: float | None) -> str:
    """Return the failure message of a fit that was stopped."""
    return f"{TimeoutError.__name__}: A fit took longer than timeout={timeout} s, and was stopped."


class TimeoutPool:
    """One single-process executor for each job, so that killing a fit disturbs no other."""

    def __init__(self, timeout: float, worker_count: int):
        self.timeout, self.worker_count = timeout, worker_count
        self.timed_out_names: set[str] = set()
        self.executors: list[ProcessPoolExecutor] = []
        self.idle_executors: SimpleQueue[ProcessPoolExecutor] = SimpleQueue()
        for _ in range(worker_count):
            self.idle_executors.put(self._make_executor())

    def _make_executor(self) -> ProcessPoolExecutor:
        thread_count = str(max(cpu_count() // self.worker_count, 1))
        environment = {name: os.environ.get(name, thread_count) for name in _THREAD_VARIABLES}
        self.executors.append(ProcessPoolExecutor(1, env=environment))
        return self.executors[-1]

    def iter_fits(self, batch: Batch, *arguments: object) -> Iterator[FitResult]:
        """Do what `iter_fits` does. A candidate that has timed out is not fitted again."""
        executor, is_started = self.idle_executors.get(), False
        try:
            for index, (candidate, _) in enumerate(batch):
                fit = FitResult(failure=describe_timeout(self.timeout))
                if candidate.name in self.timed_out_names:
                    is_started = False
                    yield fit
                    continue
                if not is_started:  # starting the process and sending the data are not timed
                    executor.submit(_start_batch, get_config(), batch[index:], *arguments).result()
                    is_started = True
                try:
                    fit = executor.submit(_fit_next).result(self.timeout)
                except TimeoutError:
                    self.timed_out_names.add(candidate.name)
                    executor.shutdown(kill_workers=True)
                    executor, is_started = self._make_executor(), False
                yield fit
        finally:
            self.idle_executors.put(executor)

    def close(self) -> None:
        """Kill every process."""
        for executor in self.executors:
            executor.shutdown(kill_workers=True)
