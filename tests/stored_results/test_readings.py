"""The stored grid of readings is what its plan gives, and its rule chooses the `paper` pool."""

import inspect
from itertools import product

import numpy as np
import pytest

from book._tools.experiments.readings import clusters, plan
from tests.helpers.definitions import update_descriptions
from vrsel import simulators, studies
from vrsel.studies._runner import describe_params

STALE = "The definition has changed without its results: run `make results`."
FILES = [("readings", name) for name in plan.STUDIES] + [("clusters", n) for n in clusters.STUDIES]


@pytest.mark.parametrize(("directory", "name"), FILES)
def test_the_first_repetition_is_reproduced(directory, name, require_data):
    experiment = "avila" if directory == "clusters" else name.partition("-")[0]
    if not experiment.startswith("data"):
        require_data(experiment)
    module = clusters if directory == "clusters" else plan
    stored, recomputed = studies.stored(f"{directory}/{name}"), module.run_study(name, 1)
    assert stored.repetitions == module.REPETITIONS and not stored.failures.any(), STALE
    for key in ("candidates", "n_samples", "test_size", "n_repeats", "stratify", "seed"):
        assert recomputed.settings[key] == update_descriptions(stored.settings[key]), STALE
    differences = np.abs(
        np.c_[recomputed.errors[0] - stored.errors[0], recomputed.truth[0] - stored.truth[0]]
    )
    network = np.array([candidate.startswith("network") for candidate in stored.names])
    assert differences[~network].max() < 1e-12, STALE
    assert np.median(differences[network]) <= 0.021, STALE  # its optimiser magnifies rounding


def map_variant_names(experiment, kernel, units, inputs):
    names = {"SVM": f"SVM {kernel}", "network": f"network {units} {inputs}"}
    return {names.get(name, name): name for name in studies.EXPERIMENTS[experiment].candidates}


def test_the_declared_rule_chooses_the_paper_pool():
    grid = {name: studies.stored(f"readings/{name}") for name in plan.STUDIES}

    def compute_distance(reading):
        *learners, label = reading
        differences = []
        for name, row in studies.PUBLISHED.iterrows():
            study = grid.get(name) or grid[f"{name}-{label}"]
            count = study.subset(map_variant_names(name, *learners)).counts()[row["target"]]
            differences.append(1000 * count / study.repetitions - row["criterion 1"])
        return np.linalg.norm(differences)

    *learners, label = min(
        product(plan.KERNELS, plan.UNITS, plan.INPUTS, plan.LABELS), key=compute_distance
    )
    for function in (simulators.data1, studies.source, studies.experiment):
        assert inspect.signature(function).parameters["label"].default == label
    for name in studies.PUBLISHED.index:
        pool = plan.make_candidates(name)
        chosen = {
            new: describe_params(pool[old])
            for old, new in map_variant_names(name, *learners).items()
        }
        final = update_descriptions(studies.paper(name).settings)
        assert final["candidates"] == chosen
        assert final["seed"] not in [study.settings["seed"] for study in grid.values()]


def test_an_unknown_stored_study_is_named():
    with pytest.raises(
        ValueError, match=r"name must be a stored study.*'readings/letter'.*got 'letter'"
    ):
        studies.stored("letter")
