"""One study, run by vrsel, by a cross_val_score loop and by a bare loop, on the same samples."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from book._tools.experiments.speed.inputs import clone_with_seed
from book._tools.experiments.speed.selection import compute_bare_errors
from book._tools.experiments.speed.timing import Methods
from vrsel import BlockedCV, studies
from vrsel._utils.types import Split
from vrsel.studies._sampling import draw_sample, make_generator

TEST_SIZE = 5000


def make_study_methods(name: str, repetitions: int) -> Methods:
    """Return methods that give, by repetition and candidate, the fold errors and the true error."""
    n, simulator = studies.EXPERIMENTS[name].n_samples, studies.source(name)
    candidates = {key: clone_with_seed(model) for key, model in studies.lineup(name).items()}
    models = list(candidates.values())
    sample, new_rows = np.arange(n), np.arange(n, n + TEST_SIZE)

    def run_study() -> np.ndarray:
        study = studies.run(
            simulator,
            candidates,
            n_samples=n,
            repetitions=repetitions,
            test_size=TEST_SIZE,
            random_state=0,
        )
        return np.dstack([study.errors, study.truth])

    def cross_validate(X: np.ndarray, y: np.ndarray, splits: list[Split]) -> np.ndarray:
        scores = [cross_val_score(model, X[:n], y[:n], cv=splits) for model in models]
        true_scores = [clone(model).fit(X[:n], y[:n]).score(X[n:], y[n:]) for model in models]
        return 1 - np.column_stack([scores, true_scores])

    def run_bare_fits(X: np.ndarray, y: np.ndarray, splits: list[Split]) -> np.ndarray:
        splits = [*splits, (sample, new_rows)]
        return np.transpose([compute_bare_errors(models, X, y, *split) for split in splits])

    def run_loop(compute_errors: Callable[..., np.ndarray]) -> list[np.ndarray]:
        errors = []
        for repetition in range(repetitions):
            rng = make_generator(0, repetition)
            X, y, _ = draw_sample(simulator, None, None, n, TEST_SIZE, rng)
            splits = list(BlockedCV(stratify=False, random_state=rng).split(sample))
            with warnings.catch_warnings(action="ignore"):  # the paper's network seldom converges
                errors.append(compute_errors(X, y, splits))
        return errors

    return {
        "vrsel": run_study,
        "cross_val_score": lambda: run_loop(cross_validate),
        "bare fits": lambda: run_loop(run_bare_fits),
    }
