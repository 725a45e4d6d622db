"""A study's checkpoint: it resumes, loses nothing, and holds only finished fits."""

import signal
import subprocess
import sys

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from tests.helpers.studies import FIXTURES, X, Y, assert_studies_equal, run_small_study
from vrsel import simulators, studies
from vrsel.studies._sampling import draw_sample, make_generator


def test_interrupt_and_resume(tmp_path):
    path, drawn = tmp_path / "checkpoint.npz", []

    def simulate_rows(n, rng, stop_at=None):
        drawn.append(rng.bit_generator.seed_seq.entropy[1])
        if drawn[-1] == stop_at:
            raise KeyboardInterrupt
        return simulators.data2(n, rng)

    with pytest.raises(KeyboardInterrupt):
        run_small_study(
            lambda n, rng: simulate_rows(n, rng, stop_at=4), repetitions=7, checkpoint=path
        )
    assert studies.load(path).repetitions == 4
    drawn.clear()
    resumed = run_small_study(simulate_rows, repetitions=7, checkpoint=path)
    assert set(drawn) == {0, 4, 5, 6}  # the first, to check that this is the same study
    assert_studies_equal(resumed, run_small_study(simulators.data2, repetitions=7))
    assert_studies_equal(studies.load(path), resumed)


def test_a_checkpoint_is_extended_and_never_shortened(tmp_path):
    path = tmp_path / "checkpoint.npz"
    run_small_study(repetitions=2, checkpoint=path)
    assert_studies_equal(
        run_small_study(repetitions=5, checkpoint=path, n_jobs=2), run_small_study(repetitions=5)
    )
    assert_studies_equal(
        run_small_study(repetitions=1, checkpoint=path), run_small_study(repetitions=1)
    )
    assert studies.load(path).repetitions == 5


# A row that the first repetition does not draw.
DRAWN_ROWS = draw_sample(np.arange(300), Y, None, 24, 50, make_generator(0, 0))[0]
UNDRAWN_ROW = min(set(range(300)) - set(DRAWN_ROWS))


def make_column_candidates(k):
    return {"a": make_pipeline(FunctionTransformer(lambda X: X[:, :k]), GaussianNB())}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"random_state": 1}, "seed"),
        ({"n_samples": 28}, "n_samples"),
        ({"stratify": True}, "stratify"),
        ({"n_repeats": 5}, "n_repeats"),
        ({"candidates": {"a": GaussianNB()}}, "candidates"),
        ({"candidates": make_column_candidates(4)}, "results of the first repetition"),
        ({"source": simulators.gaussians}, "the data"),
        ({"groups": np.arange(300) // 2}, "the data"),
        ({"source": (X, np.where(np.arange(300) == UNDRAWN_ROW, 1 - Y, Y))}, "the data"),
    ],
)
def test_a_checkpoint_of_another_study_is_refused_and_left_intact(change, message, tmp_path):
    path = tmp_path / "checkpoint.npz"
    run_small_study(candidates=make_column_candidates(1), repetitions=1, checkpoint=path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=f"different study.*{message}"):
        run_small_study(**{"candidates": make_column_candidates(1), "checkpoint": path} | change)
    assert path.read_bytes() == before


class Unrepeatable(DummyClassifier):
    stream = np.random.default_rng(0)

    def predict(self, X):
        return self.stream.integers(2, size=len(X))


def test_a_nondeterministic_candidate_can_resume(tmp_path):
    options = {"candidates": {"a": Unrepeatable()}, "checkpoint": tmp_path / "checkpoint.npz"}
    first = run_small_study(repetitions=1, **options)
    np.testing.assert_array_equal(
        run_small_study(repetitions=2, **options).errors[:1], first.errors
    )


def test_a_checkpoint_in_use_is_refused_and_nothing_is_lost(tmp_path):
    path, refused = tmp_path / "checkpoint.npz", []

    def simulate_rows(n, rng):
        if rng.bit_generator.seed_seq.entropy[1] == 1:
            with pytest.raises(ValueError, match="still running") as caught:
                run_small_study(random_state=5, checkpoint=path)
            refused.append(caught)
        return simulators.data2(n, rng)

    first = run_small_study(simulate_rows, checkpoint=path)
    assert refused and list(tmp_path.iterdir()) == [path]
    assert_studies_equal(studies.load(path), first)


def test_a_run_killed_while_saving_leaves_no_temporary_file_after_resuming(tmp_path):
    code = f"""
import os, pathlib
from tests.helpers.studies import run_small_study
pathlib.Path.replace = lambda *_: os._exit(9)
run_small_study(checkpoint={str(tmp_path / "a.npz")!r})
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=FIXTURES.parents[1]).returncode == 9
    assert [path.is_dir() for path in tmp_path.iterdir()] == [False]
    assert_studies_equal(run_small_study(checkpoint=tmp_path / "a.npz"), run_small_study())
    assert list(tmp_path.iterdir()) == [tmp_path / "a.npz"]


class InterruptedNetwork(MLPClassifier):
    """Receives Ctrl-C in one epoch of one fit. `MLPClassifier` catches that, and returns."""

    epochs_until_interrupt = np.inf

    def _update_no_improvement_count(self, *args):
        InterruptedNetwork.epochs_until_interrupt -= 1
        if InterruptedNetwork.epochs_until_interrupt == 0:
            signal.raise_signal(signal.SIGINT)
        return super()._update_no_improvement_count(*args)


@pytest.mark.usefixtures("default_interrupt_handler")
@pytest.mark.parametrize("fit_index", [2, 6], ids=["a split", "the refit"])
def test_ctrl_c_inside_a_fit_stores_no_partly_trained_model(fit_index, tmp_path, monkeypatch):
    path = tmp_path / "checkpoint.npz"
    options = {"candidates": {"network": InterruptedNetwork(max_iter=5)}, "repetitions": 3}
    # A repetition has 7 fits of 5 epochs. Interrupt the second repetition.
    monkeypatch.setattr(InterruptedNetwork, "epochs_until_interrupt", 5 * (7 + fit_index) + 1)
    with pytest.raises(KeyboardInterrupt):
        run_small_study(checkpoint=path, **options)
    assert studies.load(path).repetitions == 1
    assert_studies_equal(run_small_study(checkpoint=path, **options), run_small_study(**options))
