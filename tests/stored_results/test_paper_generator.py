"""The command that recomputes the paper's stored studies."""

import numpy as np

from book._tools.experiments import paper, stored_studies
from vrsel import studies
from vrsel.studies._experiments import compute_experiment


def test_the_command_stores_the_study_of_each_lineup(tmp_path, monkeypatch):
    def compute_two_repetitions(name, lineup, **options):
        return compute_experiment(name, lineup, **options | {"n_jobs": 1, "repetitions": 2})

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(paper, "EXPERIMENTS", ["data2"])
    monkeypatch.setattr(paper, "require_data_sets", lambda: None)
    monkeypatch.setattr(paper, "compute_experiment", compute_two_repetitions)
    monkeypatch.setattr(stored_studies, "RESULTS_DIRECTORY", tmp_path / "results")
    paper.main()
    for lineup in "paper", "modern":
        written = studies.load(tmp_path / "results" / lineup / "data2.npz")
        expected = studies.paper("data2", lineup, repetitions=2, recompute=True)
        np.testing.assert_array_equal(written.errors, expected.errors)
