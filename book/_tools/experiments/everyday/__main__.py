"""Run the everyday benchmark, and store its results in the package. Run it again to resume."""

from typing import Any

import numpy as np
import pandas as pd

from book._tools.experiments.benchmark_file import Regrets, write_benchmark
from book._tools.experiments.everyday import plan, simulations, vrsel_methods
from book._tools.experiments.everyday.metrics import METRICS, convert_to_loss, list_metrics
from book._tools.experiments.everyday.predictions import get_draw
from book._tools.experiments.everyday.reference_methods import REFERENCE_METHODS
from book._tools.experiments.everyday.reference_scores import (
    CONFIDENCE_SET_DESIGNS,
    get_reference_scores,
)
from book._tools.experiments.everyday.vrsel_methods import Inferences
from book._tools.experiments.prediction_arrays import Arrays
from book._tools.experiments.runner import run_tasks
from vrsel import plots, studies
from vrsel._utils import storage
from vrsel.studies._experiments import RESULTS_DIRECTORY
from vrsel.studies._runner import describe_params

FIT_COUNTS = {
    name: 10 if "10-fold" in name else 5 for name in REFERENCE_METHODS
} | vrsel_methods.FIT_COUNTS
HEADLINE = ["5-fold", "threshold, then 10-fold", "greedy", "stacking, class weights", "committee"]
FIGURE_PATH = "book/_static/regret.png"


def get_settings() -> dict[str, object]:
    """Describe the plan, as it is stored with the results."""
    draw_counts = {
        stage: {str(n): list(counts) for n, counts in counts_by_size.items()}
        for stage, counts_by_size in plan.DRAW_COUNTS.items()
    }
    return {
        "sets": plan.DATA_SETS,
        "draws": draw_counts,
        "simulated draws": simulations.DRAW_COUNT,
        "test_size": plan.TEST_SIZE,
        "seed": plan.SEED,
        "pool": {name: describe_params(model) for name, model in plan.make_pool().items()},
    }


def evaluate_draw(draw: Arrays, reference: Arrays) -> tuple[Arrays, Inferences]:
    """Return one draw's regrets and inferences, both by metric."""
    candidate_scores = reference["candidates"]
    vrsel_scores, inferences = vrsel_methods.evaluate_methods(draw, candidate_scores)
    scores = np.vstack([reference["methods"], vrsel_scores])
    regrets = {}
    for metric in list_metrics(draw["new scores"].shape[-1]):
        column = METRICS.index(metric)
        best_loss = np.nanmin(convert_to_loss(metric, candidate_scores[:, column]))
        regrets[metric] = convert_to_loss(metric, scores[:, column]) - best_loss
        if metric in inferences:
            selection = reference["5-fold selection"][column]
            inferences[metric]["nested"] = reference["nested estimate"][column]
            inferences[metric]["nested true"] = candidate_scores[selection, column]
    for design in CONFIDENCE_SET_DESIGNS:
        inferences["accuracy"][f"MCS {design} kept"] = reference[f"{design} confidence set"]
    return regrets, inferences


def evaluate_sample(stage: str, n: int, name: str, draw_index: int) -> tuple[Arrays, Inferences]:
    """Return the regrets and inferences of a real or simulated sample, both by metric."""
    if stage == "simulation":
        return {}, simulations.run_scenario(name, draw_index)
    return evaluate_draw(get_draw(name, n, draw_index), get_reference_scores(name, n, draw_index))


def list_samples() -> list[tuple[str, int, str, int]]:
    """List the stage, n, data set and draw index of every sample."""
    real_samples = [
        (stage, n, name, draw_index)
        for stage in plan.DATA_SETS
        for name, n, draw_index in plan.list_draws(stage)
    ]
    simulated_samples = [
        ("simulation", simulations.SAMPLE_SIZE, scenario, draw_index)
        for draw_index in range(simulations.DRAW_COUNT)
        for scenario in simulations.SCENARIOS
    ]
    return real_samples + simulated_samples


def make_certainty_table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """Replace each mask of candidates with its size, and whether it includes the best candidate.

    The best candidate has the largest mean true score over the draws of a data set.
    """
    table = pd.DataFrame(rows)
    true_scores = table.groupby(["stage", "n", "data set", "metric"])["true scores"]
    best_indices = true_scores.transform(lambda scores: np.nanmean(list(scores), axis=0).argmax())
    for column in [column for column in table if column.endswith("kept")]:
        summaries = [
            (mask.sum(), mask[best_index]) if np.ndim(mask) else (np.nan, np.nan)
            for mask, best_index in zip(table[column], best_indices.astype(int), strict=True)
        ]
        table[[column, f"{column} best"]] = np.array(summaries, float)
    return table.drop(columns="true scores")


def write_certainty(table: pd.DataFrame) -> None:
    """Store ``table`` for `vrsel.studies.certainty`, with floats in single precision."""
    table = table.astype(dict.fromkeys(table.select_dtypes(float), np.float32))
    columns = {name: np.array(column.tolist()) for name, column in table.items()}
    columns |= {name: column.to_numpy() for name, column in table.select_dtypes("number").items()}
    storage.write_archive(RESULTS_DIRECTORY / "certainty.npz", "table", columns)


def save_figure() -> None:
    """Draw the README's figure from the stored regrets."""
    plots.style()
    ax = plots.rules(studies.everyday(), HEADLINE)
    ax.figure.savefig(FIGURE_PATH)  # type: ignore[union-attr]


def main() -> None:
    """Evaluate every sample, and write both stored files and the figure."""
    samples = list_samples()
    results = run_tasks(evaluate_sample, samples, n_jobs=-1)
    regrets: Regrets = {}
    certainty_rows = []
    for sample, (sample_regrets, inferences) in zip(samples, results, strict=True):
        regrets |= {(*sample, metric): values for metric, values in sample_regrets.items()}
        index = dict(zip(["stage", "n", "data set", "draw"], sample, strict=True))
        certainty_rows += [index | {"metric": name} | row for name, row in inferences.items()]
    write_benchmark("everyday.npz", regrets, FIT_COUNTS, get_settings())
    write_certainty(make_certainty_table(certainty_rows))
    save_figure()


if __name__ == "__main__":
    main()
