"""The race benchmark's stored tables are what today's plan and code give."""

import numpy as np
import pandas as pd
import pytest

from book._tools.experiments.race import plan, replays, searches
from book._tools.experiments.race.__main__ import RESULTS_DIRECTORY
from vrsel import VarianceRegularizedSelector, compare


def read_table(name):
    return pd.read_csv(RESULTS_DIRECTORY / f"race-{name}.csv", skiprows=1)


def list_keys(table, columns):
    return list(table[columns].itertuples(index=False, name=None))


def test_the_tables_cover_the_plan():
    assert list_keys(read_table("runs"), ["case", "data", "draw", "method"]) == plan.list_runs()
    for name, draws in [("replays", plan.REAL_REPLAYS), ("steep-replays", plan.SIMULATED_REPLAYS)]:
        expected = [(*draw, z) for draw in draws for z in replays.Z_VALUES]
        assert list_keys(read_table(name), ["data", "draw", "z"]) == expected
    expected = [*plan.REAL_REPLAYS, *plan.SIMULATED_REPLAYS]
    assert list_keys(read_table("finishers"), ["data", "draw"]) == expected


@pytest.mark.parametrize(
    "run",
    [
        ("steep curves", plan.SIMULATED, 0, "GridSearchCV"),
        *(("steep curves", plan.SIMULATED, draw_index, "race") for draw_index in range(5)),
        ("1,000 rows", "Wells", 0, "race"),
    ],
)
def test_a_run_gives_the_stored_fits_and_error(run):
    table = read_table("runs").set_index(["case", "data", "draw", "method"]).sort_index()
    row = searches.time_method(*run)
    expected = table.loc[run, ["fits", "error"]].tolist()
    assert [row["fits"], row["error"]] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("draw_index", range(6))
def test_a_replay_gives_the_stored_rows(draw_index):
    selector_rows, finisher_row = replays.replay_races(plan.SIMULATED, draw_index)
    for name, rows in [("steep-replays", selector_rows), ("finishers", [finisher_row])]:
        expected = read_table(name).query("data == 'simulated' and draw == @draw_index")
        pd.testing.assert_frame_equal(
            pd.DataFrame(rows), expected.reset_index(drop=True), check_dtype=False, atol=1e-3
        )


def test_a_replay_is_the_real_race():
    pool, X, y, n, seed = plan.draw_sample("steep curves", plan.SIMULATED, 2)
    selector_rows, finisher_row = replays.replay_races(plan.SIMULATED, 2)
    replayed = pd.DataFrame(selector_rows).set_index("z")
    best_accuracy = max(model.fit(X[:n], y[:n]).score(X[n:], y[n:]) for model in pool.values())
    for z, race in [(2.73, True), (np.inf, False)]:
        model = VarianceRegularizedSelector(pool, race=race, random_state=seed).fit(X[:n], y[:n])
        expected = model.errors_.table.count().sum(), best_accuracy - model.score(X[n:], y[n:])
        assert replayed.loc[z, ["fits", "regret"]].tolist() == pytest.approx(expected, abs=1e-6)
    result = compare(pool, X[:n], y[:n], race=True, random_state=seed)
    assert finisher_row["fits"] == result.table["splits"].sum() < 80
