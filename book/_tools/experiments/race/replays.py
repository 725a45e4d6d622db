"""Races on predictions that are already made, so that many draws and limits cost no further fit."""

from dataclasses import replace

import numpy as np

from book._tools.experiments.everyday.predictions import get_draw
from book._tools.experiments.prediction_arrays import (
    HALF_SPLITS,
    Arrays,
    fit_pool,
    make_cv_results,
    make_refit_designs,
)
from book._tools.experiments.race import plan
from book._tools.experiments.race.searches import Row
from vrsel import BlockedCV
from vrsel._cross_validation.results import CVResults
from vrsel._inference.racing import ContenderRace, WinnerRace
from vrsel._scoring.resolver import resolve_metric

Z_VALUES = 0, 1, 1.75, 2.25, 2.73, 3.5, np.inf  # 2.73 is the default for 200 rows
LAM = 1  # the selector's default


def fit_simulated_draw(draw_index: int) -> Arrays:
    """Return a simulated draw's predictions, in the everyday benchmark's format."""
    n, pool = plan.REPLAY_ROW_COUNT, plan.make_steep_models()
    X, y = plan.simulate_rows(n, draw_index)
    designs = {
        "extended": list(BlockedCV(extended=True, random_state=draw_index).split(X[:n], y[:n])),
        "new": make_refit_designs(n, len(y))["new"],
    }
    draw = {"y": y[:n], "y new": y[n:], "candidates": np.array([*pool])}
    for design, splits in designs.items():
        arrays = fit_pool(pool, X, y, splits, seed=0)
        draw["methods"] = arrays.pop("methods")
        draw |= {f"{design} {key}": array for key, array in arrays.items()}
    return draw


def _select_half_splits(results: CVResults) -> CVResults:
    splits = [results.splits[split] for split in HALF_SPLITS]
    fits = {key: fit for key, fit in results.fits.items() if key[1] in HALF_SPLITS}
    targets = replace(results.targets, test_indices=[test for _, test in splits])
    return CVResults(results.names, splits, fits, targets)


def replay_races(name: str, draw_index: int) -> tuple[list[Row], Row]:
    """Return the selector's fits and regret at each z, and what the race in `compare` kept.

    An infinite z stands for no race.
    """
    n = plan.REPLAY_ROW_COUNT
    is_simulated = name == plan.SIMULATED
    draw = fit_simulated_draw(draw_index) if is_simulated else get_draw(name, n, draw_index)
    names = draw["candidates"].tolist()
    true_errors = np.mean(draw["new labels"] != draw["y new"], axis=1)
    regrets = dict(zip(names, (true_errors - true_errors.min()).round(6), strict=True))
    results = make_cv_results(draw, "extended", dict(enumerate(names)), draw["y"], n)
    metric = resolve_metric("accuracy", results.targets.classes, None)
    halves = _select_half_splits(results).score_fits(metric)
    key: Row = {"data": name, "draw": draw_index}

    selector_rows = []
    for z in Z_VALUES:
        if np.isinf(z):
            errors = halves.get_fold_errors(metric)
        else:
            errors = WinnerRace(metric, halves, LAM, z=z).run().get_fold_errors(metric)
        fit_count = int(errors.table.count().sum())
        selector_rows.append(
            key | {"z": z, "fits": fit_count, "regret": regrets[errors.select(LAM)]}
        )

    race = ContenderRace(metric, results).run()
    finishers = [name for name in names if name not in race.eliminated_names]
    return selector_rows, key | {
        "fits": int(race.outcomes["splits"].sum()),
        "finishers": len(finishers),
        "best finished": int(min(regrets[name] for name in finishers) == 0),
    }
