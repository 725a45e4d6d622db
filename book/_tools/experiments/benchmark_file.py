"""Write a benchmark's regrets in the format that `vrsel.studies.benchmark` reads."""

from collections.abc import Mapping

import numpy as np

from book._tools.experiments.cache import get_library_versions
from vrsel._utils import storage
from vrsel.studies._benchmark import LEVELS
from vrsel.studies._experiments import RESULTS_DIRECTORY

#: The regret of each rule, by stage, n, data set, draw and pool.
type Regrets = dict[tuple[str, int, str, int, str], np.ndarray]


def write_benchmark(
    file_name: str, regrets: Regrets, fit_counts: Mapping[str, int], settings: Mapping[str, object]
) -> None:
    """Replace ``file_name`` in the package's stored results."""
    index_columns = [np.array(values) for values in zip(*regrets, strict=True)]
    versions = get_library_versions(["vrsel", "scikit-learn", "numpy", "scipy"])
    content = {
        **dict(zip(LEVELS, index_columns, strict=True)),
        "regrets": np.array(list(regrets.values()), np.float32),
        "fits": dict(fit_counts),
        "settings": {**settings, "versions": versions},
    }
    storage.write_archive(RESULTS_DIRECTORY / file_name, "benchmark", content)
