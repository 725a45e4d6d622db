"""The stored studies of the paper's experiments are what the current definitions give."""

import numpy as np
import pytest

from tests.helpers.definitions import update_descriptions
from vrsel import studies
from vrsel.studies._runner import describe_params

REAL_DATASETS = ("letter", "magic", "avila")
STALE = "The definition has changed without its results: run `make results`."
REPETITIONS = 5


@pytest.mark.parametrize("name", studies.EXPERIMENTS)
@pytest.mark.parametrize("lineup", ["paper", "modern"])
def test_stored_settings_equal_the_current_ones(name, lineup):
    study, candidates = studies.paper(name, lineup), studies.lineup(name, lineup)
    assert study.names == list(candidates), STALE
    stored = update_descriptions(study.settings["candidates"])
    assert stored == {k: describe_params(c) for k, c in candidates.items()}, STALE
    assert study.settings["n_samples"] == studies.EXPERIMENTS[name].n_samples, STALE
    assert study.errors.shape == (1000, len(candidates), 6)
    assert study.counts(5, "std").sum() == pytest.approx(1000)
    assert set(study.causes) == set(study.failures.index[study.failures > 0])


@pytest.mark.parametrize("name", studies.EXPERIMENTS)
@pytest.mark.parametrize("lineup", ["paper", "modern"])
def test_the_first_repetitions_are_reproduced(name, lineup, require_data):
    if name in REAL_DATASETS:
        require_data(name)
    stored = studies.paper(name, lineup, repetitions=REPETITIONS)
    recomputed = studies.paper(name, lineup, repetitions=REPETITIONS, recompute=True)
    for key in ("n_samples", "test_size", "n_repeats", "stratify", "seed"):
        assert recomputed.settings[key] == stored.settings[key], STALE
    for i, candidate in enumerate(stored.names):
        actual, expected = (
            np.column_stack([s.errors[:, i], s.truth[:, i]]) for s in (recomputed, stored)
        )
        if candidate == "network":  # its optimiser magnifies a processor's rounding
            assert np.median(np.abs(actual - expected)) <= 0.021, STALE
        else:
            np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-12, err_msg=STALE)
