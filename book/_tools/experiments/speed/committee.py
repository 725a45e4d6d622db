"""The committee and stacking, each with its default splits."""

import numpy as np
import pandas as pd
from sklearn.ensemble import StackingClassifier

from book._tools.experiments.speed.inputs import Pool
from book._tools.experiments.speed.timing import time_methods
from vrsel import CommitteeClassifier
from vrsel._utils.types import Data

TEST_SIZE = 3000


def measure_committee(pool: Pool, X: Data, y: Data) -> pd.DataFrame:
    """Return each method's seconds for a fit, and its error rate on the last `TEST_SIZE` rows."""
    pairs = list(pool.candidates.items())
    committee = CommitteeClassifier(pairs, random_state=0, progress=False)
    stacking = StackingClassifier(pairs)
    sample = X[:-TEST_SIZE], y[:-TEST_SIZE]
    table = time_methods(
        {"vrsel": lambda: committee.fit(*sample), "stacking": lambda: stacking.fit(*sample)}
    )
    for name, model in {"vrsel": committee, "stacking": stacking}.items():
        table[f"{name} error"] = np.mean(model.predict(X[-TEST_SIZE:]) != y[-TEST_SIZE:])
    return table
