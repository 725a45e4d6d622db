"""Selection and studies on a real Dask cluster, on loopback."""

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_task_stream
from distributed.comm.tcp import TCP
from joblib import parallel_config
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.random_projection import GaussianRandomProjection
from sklearn.tree import ExtraTreeClassifier

from vrsel import BlockedCV, VarianceRegularizedSelector, compare, simulators, studies

X, Y = simulators.gaussians(200, 0)
CANDIDATES = {
    "tree": make_pipeline(GaussianRandomProjection(3), ExtraTreeClassifier()),
    "bayes": make_pipeline(GaussianRandomProjection(3), GaussianNB()),
    "lambda": make_pipeline(FunctionTransformer(lambda X: X**2), ExtraTreeClassifier()),
}


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "scheduler_port": 0}
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(host="127.0.0.1", **options, **quiet) as cluster, Client(cluster) as client:
        yield client


def test_selection_gives_the_serial_result(client):
    candidates = CANDIDATES | {"500-NN": KNeighborsClassifier(500)}

    def fit(**options):
        model = VarianceRegularizedSelector(candidates, lam=1, random_state=0, **options)
        with pytest.warns(FitFailedWarning, match="'500-NN'.*n_neighbors"):
            return model.fit(X, Y)

    with get_task_stream(client) as stream, parallel_config(backend="dask"):
        remote = fit(n_jobs=-1, progress=True)
    serial = fit()
    assert stream.data
    pd.testing.assert_frame_equal(remote.errors_.table, serial.errors_.table, check_exact=True)
    np.testing.assert_array_equal(remote.predict_proba(X), serial.predict_proba(X))


def test_a_race_gives_the_serial_result(client):
    candidates = CANDIDATES | {"guess": DummyClassifier(), "plain": GaussianNB()}
    model = VarianceRegularizedSelector(candidates, race=True, random_state=0)
    serial = model.fit(X, Y).results_
    with get_task_stream(client) as stream, parallel_config(backend="dask"):
        remote = model.set_params(n_jobs=-1).fit(X, Y).results_
    assert stream.data and serial.loc["guess", "splits"] == 1
    pd.testing.assert_frame_equal(remote, serial, check_exact=True)


def test_a_checkpoint_from_dask_serves_a_serial_run_and_a_timeout_is_refused(client, tmp_path):
    options = {"checkpoint": tmp_path, "random_state": 0, "race": True}
    with parallel_config(backend="dask"):
        remote = compare(CANDIDATES, X, Y, n_jobs=-1, **options)
        with pytest.raises(ValueError, match="timeout=5 cannot be used on Dask"):
            compare(CANDIDATES, X, Y, n_jobs=-1, timeout=5)
    # The times of the fits are equal too, so none was made again.
    pd.testing.assert_frame_equal(compare(CANDIDATES, X, Y, **options).table, remote.table)


@pytest.mark.parametrize("source", [simulators.data2, (X, Y)], ids=["simulator", "rows"])
def test_a_study_gives_the_serial_result_in_a_task_for_each_repetition(client, source):
    options = {"n_samples": 40, "test_size": 50, "repetitions": 6}
    with get_task_stream(client) as stream, parallel_config(backend="dask"):
        remote = studies.run(source, CANDIDATES, n_jobs=-1, **options)
    np.testing.assert_equal(vars(remote), vars(studies.run(source, CANDIDATES, **options)))
    assert 0 < len(stream.data) <= 6


def fit_selector(data):
    model = VarianceRegularizedSelector({"a": DummyClassifier()}, lam=1, cv=BlockedCV(7), n_jobs=-1)
    model.fit(data, Y)


def run_study(data):
    studies.run((data, Y), {"a": DummyClassifier()}, n_samples=20, repetitions=14, n_jobs=-1)


@pytest.mark.parametrize("work", [fit_selector, run_study])
@pytest.mark.parametrize(
    ("container", "max_copies"),
    [
        (np.array, 3.5),
        (pd.DataFrame, 3.5),
        (lambda rows: [row.tobytes() for row in rows], 8),  # an older Dask copies a list more often
    ],
)
def test_large_data_goes_to_each_worker_once(client, container, max_copies, work, monkeypatch):
    """Count the bytes that the client and the scheduler write, and that workers pass on."""
    rows, written, write = np.random.default_rng(0).random((200, 500)), [], TCP.write

    async def write_and_count(*args, **kwargs):
        written.append(await write(*args, **kwargs))
        return written[-1]

    def count_forwarded_bytes():
        totals = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
        return sum(totals.values())

    monkeypatch.setattr(TCP, "write", write_and_count)
    before = count_forwarded_bytes()
    with parallel_config(backend="dask"):
        work(container(rows))
    copies = (sum(written) + count_forwarded_bytes() - before) / rows.nbytes
    assert 1 <= copies < max_copies  # for 14 tasks: one to the scheduler, and one to each worker
