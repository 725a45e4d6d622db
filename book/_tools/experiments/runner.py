"""Run the independent tasks of an experiment, with a progress bar and an optional cache."""

from collections.abc import Callable, Sequence
from functools import partial

from joblib import Parallel, delayed
from tqdm import tqdm

from book._tools.experiments.cache import Cache


def run_tasks[Result](
    function: Callable[..., Result],
    tasks: Sequence[tuple[object, ...]],
    *,
    cache: Cache | None = None,
    n_jobs: int = 1,
) -> list[Result]:
    """Return ``function(*task)`` for each of ``tasks``, in their order.

    Parameters
    ----------
    function : callable
        Computes one result. Its random seeds must follow from its arguments.
    tasks : sequence of tuple
        The positional arguments of each call.
    cache : Cache, optional
        Stores each result when it is finished, so that an interrupted run resumes.
    n_jobs : int, default=1
        The number of worker processes; -1 uses every core. With 1, the tasks run in this process.

    Returns
    -------
    list
        One result for each task.
    """
    run_task = function if cache is None else partial(cache.get_or_compute, function)
    results = Parallel(n_jobs, return_as="generator")(delayed(run_task)(*task) for task in tasks)
    return list(tqdm(results, desc=function.__name__, total=len(tasks), unit="task", disable=None))
