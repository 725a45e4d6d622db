"""Run the coverage benchmark, and store its results in the package. Run it again to resume."""

from argparse import ArgumentParser

from book._tools.experiments.coverage.benchmark import FIRST_SAMPLES_PATH, run_benchmark
from book._tools.experiments.coverage.grid import DEVELOPMENT_CELLS, STORED_CELLS
from book._tools.experiments.coverage.tables import write_tables
from vrsel.studies._coverage import COVERAGE_PATH, load_coverage

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "--development", action="store_true", help="print the development cells, and store nothing"
    )
    if parser.parse_args().development:
        print(run_benchmark(DEVELOPMENT_CELLS, n_jobs=-1)[0].to_string())
    else:
        table, first_samples = run_benchmark(STORED_CELLS, n_jobs=-1)
        table.to_csv(COVERAGE_PATH, index=False, float_format="%.5g")
        first_samples.to_csv(FIRST_SAMPLES_PATH, index=False, float_format="%.7g")
        write_tables(load_coverage())
