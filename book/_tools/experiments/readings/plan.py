"""The readings of the paper that we try, and the rule that chooses one. Fixed before the run.

A reading is one value for each of the four settings below: 54 in all. A pilot, with the published
figures in view, had already tried some 60 combinations, and it suggested these values.

The rule: for each of the five experiments, take the target's count per 1,000 under criterion 1,
less the published count. Choose the reading whose five gaps have the least root mean square.
No other figure takes part. That reading then runs for 1,000 repetitions on other seeds, and is
reported whatever it gives.
"""

from functools import partial
from typing import Any

from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from vrsel import simulators, studies

KERNELS = ("sigmoid", "rbf", "linear")
UNITS = (2, 3, 5)
INPUTS = ("unscaled", "scaled")  # the network's
LABELS = ("balanced", "zero", "drawn")  # Data 1's

REPETITIONS = 200
TEST_SIZE = 2000
FIRST_SEED = 100

#: One study for each source of data. It holds every learner that some reading needs.
STUDIES = [*(f"data1-{label}" for label in LABELS), "data2", "letter", "magic", "avila"]


def make_candidates(experiment: str) -> dict[str, Any]:
    """Return an experiment's candidates, with every variant of its network and its SVM."""
    pool = studies.lineup(experiment)
    del pool["network"]
    for units in UNITS:
        network = MLPClassifier((units,), activation="logistic", solver="lbfgs", max_iter=100)
        variants = (network, make_pipeline(StandardScaler(), network))
        pool |= {f"network {units} {i}": v for i, v in zip(INPUTS, variants, strict=True)}
    if pool.pop("SVM", None) is not None:
        for kernel in KERNELS:
            pool[f"SVM {kernel}"] = make_pipeline(
                StandardScaler(), SVC(kernel=kernel, gamma="auto")
            )
    return pool


def run_study(name: str, repetitions: int = REPETITIONS, **options: Any) -> studies.Study:
    """Run one of `STUDIES`."""
    experiment, _, label = name.partition("-")
    return studies.run(
        partial(simulators.data1, label=label) if label else studies.source(experiment),
        make_candidates(experiment),
        n_samples=studies.EXPERIMENTS[experiment].n_samples,
        repetitions=repetitions,
        test_size=TEST_SIZE,
        random_state=FIRST_SEED + STUDIES.index(name),
        **options,
    )
