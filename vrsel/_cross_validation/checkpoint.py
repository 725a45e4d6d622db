"""A directory of finished fits. Each file is named by a hash of everything that decides the fit."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn import get_config

from vrsel._cross_validation.results import FitResult
from vrsel._cross_validation.task import CVTask
from vrsel._scoring.responses import ALL_METHODS
from vrsel._utils.hashing import CodeHasher, hash_data
from vrsel._utils.storage import read_archive, write_archive
from vrsel._utils.validation import draw_seed

_KIND = "checkpoint"
_LIBRARIES = "vrsel", "scikit-learn", "numpy", "scipy", "pandas"


def load_seed(directory: Path) -> int:
    """Return the seed of a checkpoint's unseeded runs. The first such run draws it."""
    path = directory / "seed.npz"
    if not path.exists():
        write_archive(path, _KIND, {"seed": draw_seed(None)})
    return read_archive(path, _KIND)["seed"]


@dataclass(frozen=True)
class Checkpoint:
    """The file names of one task's fits."""

    directory: Path
    candidate_hashes: dict[str, str]
    split_hashes: list[str]

    @classmethod
    def from_task(cls, task: CVTask, directory: Path) -> Checkpoint:
        """Hash the task's data, splits, seed, candidates and library versions."""
        X, y = task.targets.X, task.targets.y
        schema = getattr(X, "schema", None)
        if isinstance(X, pd.DataFrame):
            schema = [(str(t), getattr(t, "categories", np.array([])).tolist()) for t in X.dtypes]
            schema.append(X.index.to_numpy())
        environment = sys.version, get_config(), *map(version, _LIBRARIES)
        data = X, y, task.targets.group_index
        task_hash = joblib.hash((hash_data(*data), str(type(X)), schema, task.seed, environment))
        split_hashes = [hash_data(task_hash, *split) for split in task.empty_results.splits]
        candidate_hashes = {}
        for candidate in task.candidates:
            try:
                definition = candidate.whole.estimator, candidate.params
                candidate_hashes[candidate.name] = CodeHasher().hash(definition)
            except Exception as error:  # pickle passes on whatever an object raises
                raise ValueError(
                    f"checkpoint cannot tell whether candidate {candidate.name!r} has changed, "
                    f"because it refers to an object that cannot be pickled ({error}). Remove "
                    "that object from it, or leave out checkpoint."
                ) from error
        directory.mkdir(parents=True, exist_ok=True)
        return cls(directory, candidate_hashes, split_hashes)

    def get_path(self, name: str, split: int) -> Path:
        """Return the file of one fit."""
        return self.directory / f"{self.candidate_hashes[name]}-{self.split_hashes[split]}.npz"

    def save_fit(self, name: str, split: int, fit: FitResult) -> None:
        """Write a fit. Of a failure, only the message of a timeout is worth reusing."""
        if fit.failure and not fit.failure.startswith(TimeoutError.__name__):
            return
        messages = [(kind.__module__, kind.__name__, text) for kind, text in fit.caught_warnings]
        fields = {"seconds": fit.seconds, "failure": fit.failure, "warnings": messages}
        write_archive(self.get_path(name, split), _KIND, {**fit.responses, **fields})

    def load_fits(
        self, keys: Iterable[tuple[str, int]], timeout_message: str
    ) -> dict[tuple[str, int], FitResult]:
        """Return those of the fits that are stored. A missing or damaged one is made again."""
        fits = {}
        for key in keys:
            try:
                content = read_archive(self.get_path(*key), _KIND)
            except FileNotFoundError, ValueError:
                continue
            if content["failure"] in (None, timeout_message):
                responses = {method: content[method] for method in ALL_METHODS if method in content}
                caught_warnings = [
                    (getattr(sys.modules.get(module), class_name, UserWarning), text)
                    for module, class_name, text in content["warnings"]
                ]
                seconds, failure = content["seconds"], content["failure"]
                fits[key] = FitResult(responses, np.nan, seconds, failure, caught_warnings)
        return fits
