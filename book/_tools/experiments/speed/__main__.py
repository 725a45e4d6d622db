"""Run the speed benchmark, store its timings, and rewrite the tables of the page on speed."""

import argparse
import warnings

import pandas as pd

import vrsel
from book._tools.experiments import speed
from book._tools.experiments.cache import Cache
from book._tools.experiments.runner import run_tasks
from book._tools.experiments.speed import plan, report

type Record = tuple[str, str, int, str, float]

COLUMNS = ["table", "job", "round", "method", "value"]


def measure_job(title: str, job: str) -> list[Record]:
    """Return a record for each round and method of a job."""
    with warnings.catch_warnings(action="ignore"):  # stacking's last step does not always converge
        values = plan.TABLES[title][job]()
    return [(title, job, index, method, value) for (index, method), value in values.stack().items()]


def write_timings(records: list[Record]) -> None:
    """Write ``records`` as CSV, under a line that describes the machine."""
    table = pd.DataFrame(records, columns=COLUMNS)
    text = table.to_csv(index=False, float_format="%.5g", lineterminator="\n")
    report.TIMINGS_PATH.write_text(f"# {report.describe_machine()}\n{text}", "utf-8")


def main() -> None:
    """Measure every job, in one process, and write the page."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--page-only", action="store_true", help="use the stored timings")
    if not parser.parse_args().page_only:
        tasks = [(title, job) for title, jobs in plan.TABLES.items() for job in jobs]
        results = run_tasks(measure_job, tasks, cache=Cache("speed", modules=[speed, vrsel]))
        write_timings([record for records in results for record in records])
    report.PAGE_PATH.write_text(report.format_page(), "utf-8")


if __name__ == "__main__":
    main()
