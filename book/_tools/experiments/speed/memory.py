"""The peak memory of each method of selection, in a process of its own."""

import multiprocessing
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import pandas as pd

from book._tools.experiments.speed.inputs import Pool
from book._tools.experiments.speed.selection import make_selection_methods

MEGABYTE = 1e6 if sys.platform == "darwin" else 1e6 / 1024  # in the units of ru_maxrss


def measure_memory(pool: Pool, make_data: Callable[[int], tuple], n: int) -> pd.DataFrame:
    """Return each method's peak resident memory, in megabytes."""
    context = multiprocessing.get_context("forkserver")  # a spawned child inherits our own peak
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as executor:
        peaks = {
            method: executor.submit(_measure_peak, method, pool, make_data, n).result()
            for method in ("vrsel", "GridSearchCV")
        }
    return pd.DataFrame([peaks])


def _measure_peak(method: str, pool: Pool, make_data: Callable[[int], tuple], n: int) -> float:
    import resource  # Windows has none, and the tests import this file

    make_selection_methods(pool, *make_data(n))[method]()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MEGABYTE
