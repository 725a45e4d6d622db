"""Write the tables at the end of the benchmark's page."""

from pathlib import Path

import pandas as pd

PAGE_PATH = Path("book/reference/coverage.md")
MARKER = "<!-- `make coverage` writes the rest of this page. -->\n"


def _format_markdown(table: pd.DataFrame) -> str:
    table = table.reset_index()
    rows = [list(table), ["---"] * table.shape[1], *table.fillna("–").astype(str).to_numpy()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _format_values(values: pd.Series, factor: float = 100, digits: int = 1) -> pd.Series:
    return (factor * values).map(f"{{:.{digits}f}}".format, na_action="ignore")


def _select_rows(table: pd.DataFrame, statement: str, method: str = "vrsel") -> pd.DataFrame:
    rows = table[(table["statement"] == statement) & (table["method"] == method)]
    return rows.set_index(["cell", "metric"])


def _join_columns(columns: dict[str, pd.Series]) -> str:
    index = next(iter(columns.values())).index
    return _format_markdown(pd.DataFrame(columns).reindex(index))


def _format_intervals(real: pd.DataFrame) -> str:
    winner, fixed = _select_rows(real, "winner"), _select_rows(real, "winner", "fixed factor")
    nested = _select_rows(real, "winner", "nested CV")
    bbc = _select_rows(real, "winner", "BBC percentile")
    return _join_columns(
        {
            "coverage": _format_values(winner["coverage"]),
            "worst table": _format_values(winner["lowest coverage"], digits=0),
            "fixed factor": _format_values(fixed["coverage"]),
            "BBC": _format_values(bbc["coverage"]),
            "width ratio": _format_values(winner["width"] / fixed["width"], 1, 2),
            "RMSE": _format_values(winner["rmse"]),
            "nested RMSE": _format_values(nested["rmse"]),
        }
    )


def _format_contenders(real: pd.DataFrame) -> str:
    lists = _select_rows(real, "contenders")
    fixed = _select_rows(real, "contenders", "fixed factor")
    return _join_columns(
        {
            "best kept": _format_values(lists["coverage"]),
            "fixed factor": _format_values(fixed["coverage"]),
            "best on average kept": _format_values(lists["average best kept"]),
            "contenders": _format_values(lists["contenders"], 1),
            "with the fixed factor": _format_values(fixed["contenders"], 1),
        }
    )


def _format_lowest_coverages(table: pd.DataFrame) -> str:
    statements = {
        "winner": ("winner", "vrsel"),
        "fixed factor": ("winner", "fixed factor"),
        "BBC": ("winner", "BBC percentile"),
        "named": ("named candidate", "vrsel"),
        "difference": ("difference", "vrsel"),
        "best kept": ("contenders", "vrsel"),
    }
    by_cell = {
        name: _select_rows(table, *key).groupby("cell", sort=False)
        for name, key in statements.items()
    }
    columns = {name: _format_values(rows["coverage"].min()) for name, rows in by_cell.items()}
    no_interval = _format_values(by_cell["winner"]["no interval"].max())
    return _join_columns(columns | {"no interval": no_interval})


def _format_other_statements(table: pd.DataFrame) -> str:
    is_other = table["statement"].isin(["committee", "subgroup"])
    is_other |= table["method"].isin(["vrsel, race", "corrected t", "model confidence set"])
    rows = table[is_other].groupby(["statement", "method", "cell"])
    return _join_columns({"coverage": _format_values(rows["coverage"].min())})


def format_tables(table: pd.DataFrame) -> str:
    """Return the Markdown for the results of `vrsel.studies.load_coverage`."""
    real = table[table["family"] == "confirmation"]
    real = real.assign(cell=real["cell"].str.removeprefix("confirmation, "))
    ratios = _select_rows(table, "sample size")["width / margin"]
    sections = {
        "The winner's interval on real tables": _format_intervals(real),
        "The contenders on real tables": _format_contenders(real),
        "The lowest coverage in each cell": _format_lowest_coverages(table),
        "Committees, subgroups, races and other methods": _format_other_statements(table),
        "Sample sizes": _join_columns({"half-width / margin": _format_values(ratios, 1, 2)}),
    }
    return "".join(f"\n### {title}\n\n{text}\n" for title, text in sections.items())


def write_tables(table: pd.DataFrame) -> None:
    """Replace everything after `MARKER` on the page."""
    text = PAGE_PATH.read_text("utf-8").partition(MARKER)[0]
    PAGE_PATH.write_text(text + MARKER + format_tables(table), "utf-8")
