"""Two readings of "new rows" in Avila: from clusters already seen, or from other clusters."""

from typing import Any, cast

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from vrsel import studies

STUDIES = ["random", "grouped"]
REPETITIONS = 10


def make_candidates() -> dict[str, Any]:
    """Return the paper's pool, and a tree that is free to memorise."""
    return studies.lineup("avila") | {"full tree": DecisionTreeClassifier()}


def run_study(name: str, repetitions: int = REPETITIONS, **options: Any) -> studies.Study:
    """Run one of `STUDIES`, as the Avila chapter does for a reader's own settings."""
    X, y = cast(tuple, studies.source("avila"))
    cluster = np.unique(X[:, :5], axis=0, return_inverse=True)[1]
    groups = cluster if name == "grouped" else None
    return studies.run(
        (X, y), make_candidates(), n_samples=4000, repetitions=repetitions, groups=groups, **options
    )
