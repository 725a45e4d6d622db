"""Turn the stored measurements into the tables of the book's page on speed."""

import platform
import re
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from book._tools.experiments.cache import get_library_versions
from book._tools.experiments.speed import plan

type Row = dict[str, str]

TIMINGS_PATH = Path(__file__).with_name("timings.csv")
PAGE_PATH = Path(__file__).parents[3] / "practice/speed-results.md"
RACE_TITLES = {
    "race": "The selector with a race",
    "compare, race": "A comparison with a race",
    "compare, race, cv=4": "A comparison with a race and four folds",
}


def read_timings() -> pd.DataFrame:
    """Return the stored values by table, job and round, with a column for each method."""
    table = pd.read_csv(TIMINGS_PATH, skiprows=1)
    return table.pivot_table("value", ["table", "job", "round"], "method", sort=False)


def read_race_runs(column: str) -> pd.DataFrame:
    """Return a column of the race benchmark by case and draw, with a column for each method."""
    table = pd.read_csv(str(files("vrsel") / "results/race-runs.csv"), skiprows=1)
    return table.pivot_table(column, ["case", "data", "draw"], "method", sort=False)


def format_ratio(numerators: pd.Series, denominators: pd.Series) -> str:
    """Return the ratio of two total times, with its standard error if there are 3 runs or more."""
    ratio = numerators.sum() / denominators.sum()
    if len(numerators) < 3:
        return f"{ratio:.1f}"
    standard_error = (numerators - ratio * denominators).sem() / denominators.mean()
    return f"{ratio:.1f} ± {np.ceil(10 * standard_error) / 10:.1f}"


def _iter_race_rows(method: str) -> Iterator[Row]:
    references = ["GridSearchCV"] if method == "race" else ["GridSearchCV", "nested search"]
    for case, runs in read_race_runs("seconds").groupby("case", sort=False):
        seconds = runs.dropna(axis=1)
        if method in seconds:
            row = {"Job": str(case), "vrsel, s": f"{seconds[method].mean():.2f}"}
            for name in references:
                is_timed = name in seconds
                ratio = format_ratio(seconds[name], seconds[method]) if is_timed else "–"
                row[f"against {name}"] = ratio
            yield row


def _iter_timed_rows(rounds: pd.DataFrame) -> Iterator[Row]:
    for job, job_rounds in rounds.groupby("job", sort=False):
        values = job_rounds.dropna(axis=1)
        row = {"Job": str(job), "vrsel, s": f"{values['vrsel'].median():.2f}"}
        for method in sorted(values.columns.drop("vrsel"), key=lambda name: name == "bare fits"):
            if method.endswith("error"):
                row[f"{method}, %"] = f"{100 * values[method].iloc[0]:.1f}"
            else:
                row[f"against {method}"] = format_ratio(values[method], values["vrsel"])
        yield row


def _iter_memory_rows(peaks: pd.DataFrame) -> Iterator[Row]:
    for job, peak in peaks.dropna(axis=1).droplevel("round").iterrows():
        yield {"Job": str(job)} | {f"{method}, MB": f"{mb:.0f}" for method, mb in peak.items()}


def _format_section(title: str, rows: Iterable[Row]) -> str:
    table = list(rows)
    alignments = [":--"] + ["--:"] * (len(table[0]) - 1)
    lines = [table[0], alignments, *(row.values() for row in table)]
    return "\n".join([f"### {title}\n", *(f"| {' | '.join(cells)} |" for cells in lines)])


def format_page() -> str:
    """Return the text of the page's tables."""
    timings = read_timings()
    parts = [
        "<!-- Written by `make bench`. Do not edit. -->",
        TIMINGS_PATH.read_text("utf-8").partition("\n")[0].removeprefix("# "),
        *(_format_section(title, _iter_race_rows(method)) for method, title in RACE_TITLES.items()),
    ]
    for title in plan.TABLES:
        iter_rows = _iter_memory_rows if title == plan.MEMORY else _iter_timed_rows
        parts.append(_format_section(title, iter_rows(timings.xs(title))))
    return "\n\n".join(parts) + "\n"


def describe_machine() -> str:
    """Name the processor, the system and the libraries."""
    versions = ", ".join(f"{name} {version}" for name, version in get_library_versions().items())
    cpu_info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpu_info.read_text() if cpu_info.exists() else "")
    return (
        f"Measured on one core ({model[1] if model else platform.machine()}, {platform.system()}), "
        f"with Python {platform.python_version()}, {versions}."
    )
