"""The page on speed says what the stored timings say, and the harness works. Nothing is timed."""

from itertools import count

import numpy as np
import pandas as pd
import pytest

from book._tools.experiments.speed import comparison, inputs, plan, report, selection, study, timing

TEXT = report.PAGE_PATH.with_name("speed.md").read_text("utf-8")
PIPELINES = "12 pipelines, 200 rows, frame"


def compute_speeds(table, reference):
    totals = report.read_timings().xs(table).groupby("job").sum()
    return totals[reference] / totals["vrsel"]


def compute_race_speeds(method, cases, reference="GridSearchCV"):
    totals = report.read_race_runs("seconds").groupby("case").sum().loc[cases]
    return totals[reference] / totals[method]


def format_range(ratios):
    return " to ".join(dict.fromkeys(f"{end:.1f}" for end in (ratios.min(), ratios.max())))


def test_the_timings_cover_the_plan():
    expected = {(table, job) for table, jobs in plan.TABLES.items() for job in jobs}
    assert set(report.read_timings().index.droplevel("round")) == expected


def test_the_tables_are_the_stored_timings():
    assert report.PAGE_PATH.read_text("utf-8") == report.format_page()


def test_the_summary_is_the_stored_timings():
    selector = compute_speeds(plan.SELECTOR, "GridSearchCV")
    nested = compute_speeds(plan.COMPARISON, "nested search")
    raced_nested = compute_race_speeds("compare, race", ["2,500 rows, arrays"], "nested search")
    committee = compute_speeds(plan.COMMITTEE, "stacking")
    has_forest = committee.index.str.contains("forest")
    expected = [
        compute_race_speeds("race", ["1,000 rows", "2,500 rows"]),
        compute_race_speeds("race", ["2,500 rows, arrays"]),
        compute_race_speeds("race", ["100 settings"]),
        selector[[PIPELINES]],
        selector.drop(PIPELINES),
        compute_race_speeds("compare, race", ["2,500 rows", "2,500 rows, arrays"]),
        compute_race_speeds("compare, race", ["100 settings"]),
        pd.concat([nested.drop(PIPELINES), raced_nested]),
        nested[[PIPELINES]],
        committee[has_forest],
        committee[~has_forest],
    ]
    cells = [line.split(" | ")[-1] for line in TEXT.splitlines() if line.endswith(" times |")]
    assert cells == [f"{format_range(ratios)} times |" for ratios in expected]


def test_the_other_figures_are_the_stored_timings():
    statistics = compute_speeds(plan.STATISTICS, "its fits")
    assert statistics[~statistics.index.str.contains("custom")].min() >= 3
    errors = report.read_timings().xs(plan.COMMITTEE).groupby("job").first()
    excess = 100 * (errors["vrsel error"] - errors["stacking error"]).sort_values()
    assert excess.iloc[-2] < 0.5 and round(excess.iloc[-1]) == 2 and "diamonds" in excess.index[-1]
    peaks = report.read_timings().xs(plan.MEMORY)
    plain, shared = peaks["vrsel"] / peaks["GridSearchCV"] - 1
    assert plain == pytest.approx(0, abs=0.05) and f"{shared:.0%} more in our test" in TEXT


def test_methods_take_turns_to_go_first():
    calls, ticks = [], count()
    methods = {name: lambda name=name: calls.append(name) for name in "abc"}
    seconds = timing.time_methods(methods, clock=lambda: 0.1 * next(ticks))
    assert "".join(calls) == "abcbcacab"
    np.testing.assert_allclose(seconds, np.full((2, 3), 0.1))


def test_the_slightest_disagreement_stops_the_run():
    methods = {"vrsel": lambda: [0.1], "other": lambda: [np.nextafter(0.1, 1)]}
    with pytest.raises(AssertionError, match="other disagrees"):
        timing.time_methods(methods, must_agree=True)


def test_a_ratio_has_the_standard_error_of_its_rounds():
    assert report.format_ratio(pd.Series([2.0, 4, 6]), pd.Series([2.0, 2, 2])) == "2.0 ± 0.6"
    assert report.format_ratio(pd.Series([3.0]), pd.Series([2.0])) == "1.5"


def test_the_methods_of_a_job_give_the_same_errors():
    for methods in (
        selection.make_selection_methods(inputs.LINEAR, *inputs.make_frame(60)),
        study.make_study_methods("data2", 1),
    ):
        first, *others = (run() for run in methods.values())
        np.testing.assert_array_equal(others, [first, first])


def test_the_statistics_are_timed_apart_from_the_fits(monkeypatch):
    monkeypatch.setattr(comparison, "process_time", iter([1, 6, 8]).__next__)
    seconds = comparison.measure_statistics(inputs.make_bayes_pool(2), *inputs.make_arrays(60))
    assert seconds.iloc[0].to_dict() == {"vrsel": 2, "its fits": 5}
