"""Run the cells on the shared cache. The fits are cached apart, so a new estimator costs no fit."""

from pathlib import Path

import pandas as pd

import vrsel._ensemble
import vrsel._inference
import vrsel._scoring
import vrsel.blocks
import vrsel.comparison
from book._tools.experiments import coverage
from book._tools.experiments.cache import Cache
from book._tools.experiments.coverage import learners, populations, samples, scores
from book._tools.experiments.coverage.evaluation import Record, SampleEvaluation
from book._tools.experiments.coverage.grid import CELLS, SAMPLE_SIZE_CHECK_COUNT, Cell
from book._tools.experiments.coverage.summaries import KEYS, summarize_records
from book._tools.experiments.runner import run_tasks

FIRST_SAMPLES_PATH = Path(__file__).with_name("first-samples.csv")
BATCH_SIZE = 20
MAX_CACHED_ROWS = 5000  # larger samples take longer to store than to fit

FIT_CACHE = Cache("coverage/fits", modules=[learners, populations, samples, scores, vrsel.blocks])
RECORD_CACHE = Cache(
    "coverage/records",
    modules=[coverage, vrsel._scoring, vrsel._inference, vrsel._ensemble, vrsel.comparison],
)


def evaluate_sample(cell: Cell, seed: int, cache: Cache | None = None) -> list[Record]:
    """Return the records of sample number ``seed``. ``cache`` holds its fits."""
    arguments = cell.get_population(seed), cell.design, seed
    if cache and (cell.design.n_rows or 0) <= MAX_CACHED_ROWS:
        fits = cache.get_or_compute(samples.fit_sample, *arguments)
    else:
        fits = samples.fit_sample(*arguments)
    evaluation = SampleEvaluation(cell, seed, fits)
    records = list(evaluation.iter_records())
    if cell.margin and seed < SAMPLE_SIZE_CHECK_COUNT:
        records.append(evaluation.check_sample_size())
    return [{"cell": cell.name, "population": arguments[0], "seed": seed} | r for r in records]


def evaluate_batch(cell_name: str, start: int) -> list[Record]:
    """Return the records of `BATCH_SIZE` samples."""
    seeds = range(start, start + BATCH_SIZE)
    return [r for seed in seeds for r in evaluate_sample(CELLS[cell_name], seed, FIT_CACHE)]


def select_comparable_columns(records: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that a test recomputes. A list of contenders becomes its length."""
    records = records.reindex(columns=["cell", *KEYS, "estimate", "low", "high", "true", "is_kept"])
    return records.assign(
        contenders=records.pop("is_kept").map(sum, na_action="ignore").astype(float)
    )


def run_benchmark(cells: list[Cell], n_jobs: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the summary of ``cells``, and the records of each cell's first sample."""
    tasks = [(cell.name, start) for cell in cells for start in range(0, cell.n_samples, BATCH_SIZE)]
    batches = run_tasks(evaluate_batch, tasks, cache=RECORD_CACHE, n_jobs=n_jobs)
    records = pd.DataFrame([record for batch in batches for record in batch])
    summaries = {
        (CELLS[name].family, name): summarize_records(group)
        for name, group in records.groupby("cell", sort=False)
    }
    table = pd.concat(summaries, names=["family", "cell"]).reset_index(["family", "cell"])
    return table, select_comparable_columns(records[records["seed"] == 0])
