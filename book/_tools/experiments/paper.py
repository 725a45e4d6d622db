"""Recompute the stored results of the paper's experiments. Run it again to resume."""

from functools import partial

from book._tools.experiments.stored_studies import recompute_studies, require_data_sets
from vrsel.studies._experiments import EXPERIMENTS, compute_experiment
from vrsel.studies._lineups import LINEUPS


def main() -> None:
    """Replace the stored study of each experiment, for each lineup."""
    require_data_sets()
    study_functions = {
        f"{lineup}/{name}": partial(compute_experiment, name, lineup)
        for lineup in LINEUPS
        for name in EXPERIMENTS
    }
    recompute_studies(study_functions)


if __name__ == "__main__":
    main()
