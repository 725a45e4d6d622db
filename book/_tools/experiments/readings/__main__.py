"""Recompute the grid of readings and Avila's clusters. Run it again to resume."""

from functools import partial

from book._tools.experiments.readings import clusters, plan
from book._tools.experiments.stored_studies import recompute_studies, require_data_sets


def main() -> None:
    """Replace the stored studies in ``readings/`` and ``clusters/``."""
    require_data_sets()
    study_functions = {
        f"{directory}/{name}": partial(module.run_study, name)
        for directory, module in {"readings": plan, "clusters": clusters}.items()
        for name in module.STUDIES
    }
    recompute_studies(study_functions, modules=[plan, clusters])


if __name__ == "__main__":
    main()
