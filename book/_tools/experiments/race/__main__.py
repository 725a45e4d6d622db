"""Run the benchmark, and rewrite its stored tables. An interrupted run resumes from its cache."""

from importlib.resources import files
from pathlib import Path

import pandas as pd

import vrsel
from book._tools.experiments import everyday, prediction_arrays
from book._tools.experiments.cache import Cache, get_library_versions
from book._tools.experiments.race import plan, replays, searches
from book._tools.experiments.runner import run_tasks

RESULTS_DIRECTORY = Path(str(files("vrsel") / "results"))


def write_table(file_name: str, rows: list[searches.Row]) -> None:
    """Write ``rows`` as CSV, under a line with the format's version and the libraries."""
    libraries = ", ".join(f"{name} {version}" for name, version in get_library_versions().items())
    text = pd.DataFrame(rows).to_csv(index=False, lineterminator="\n")
    (RESULTS_DIRECTORY / file_name).write_text(f"# format 1; {libraries}\n{text}", "utf-8")


def write_runs() -> None:
    """Time every run of the plan, in one process. A change to vrsel repeats only its own runs."""
    modules = [plan, searches, everyday.plan]
    reference_cache = Cache("race/reference", modules=modules)
    vrsel_cache = Cache("race/runs", modules=[*modules, vrsel])
    searches.time_method("steep curves", plan.SIMULATED, 0, "compare, race")  # loads the libraries
    rows = []
    for run in plan.list_runs():
        cache = reference_cache if run[-1] in searches.REFERENCE_METHODS else vrsel_cache
        rows.append(cache.get_or_compute(searches.time_method, *run))
    write_table("race-runs.csv", rows)


def write_replays() -> None:
    """Replay both races on real and on simulated draws."""
    cache = Cache("race/replays", modules=[plan, replays, everyday, prediction_arrays, vrsel])
    real = run_tasks(replays.replay_races, plan.REAL_REPLAYS, cache=cache)
    simulated = run_tasks(replays.replay_races, plan.SIMULATED_REPLAYS, cache=cache)
    write_table("race-replays.csv", [row for rows, _ in real for row in rows])
    write_table("race-steep-replays.csv", [row for rows, _ in simulated for row in rows])
    write_table("race-finishers.csv", [row for _, row in [*real, *simulated]])


if __name__ == "__main__":
    write_runs()
    write_replays()
