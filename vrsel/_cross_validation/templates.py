"""Copies of an unfitted estimator whose random numbers all follow from one seed."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from threading import current_thread, main_thread

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import TargetEncoder

from vrsel._utils.estimators import iter_nested


class Template:
    """An unfitted estimator, a whole candidate or one step of it, that makes copies of itself.

    Each ``random_state`` left at None has an offset, counted from the start of the candidate. So a
    step gets the same seed whether it is fitted alone or in its pipeline.
    """

    def __init__(self, estimator: BaseEstimator, seed_offset: int = 0):
        self.estimator = estimator
        self.seed_offset = seed_offset
        parts = [part for part, _ in iter_nested(estimator) if not isinstance(part, type)]
        self.unseeded = [part for part in parts if getattr(part, "random_state", 0) is None]
        # Its default splits come from NumPy's global stream, which cannot be seeded on a thread.
        self.target_encoders = [
            part
            for part in parts
            if isinstance(part, TargetEncoder) and isinstance(part.cv, int)
            if {getattr(part, name, "deprecated") for name in ("shuffle", "random_state")}
            == {"deprecated"}
        ]
        self.callbacks = [p._skl_callbacks for p in parts if hasattr(p, "_skl_callbacks")]

    def clone_with_seed(self, seed: int | None) -> BaseEstimator:
        """Return a new copy, in which each ``random_state`` left at None follows from ``seed``."""
        shared = {
            id(callbacks): callbacks for callbacks in self.callbacks
        }  # as `clone` shares them
        originals = self.estimator, self.unseeded, self.target_encoders
        estimator, unseeded, target_encoders = deepcopy(originals, shared)
        if seed is not None:
            for offset, part in enumerate(unseeded, self.seed_offset):
                part.random_state = (seed + offset) % 2**32
            for encoder in target_encoders:
                encoder.cv = StratifiedKFold(encoder.cv, shuffle=True, random_state=seed)
        return estimator

    @contextmanager
    def seed_global_stream(self, seed: int | None) -> Iterator[None]:
        """Seed NumPy's global stream, which the estimator may draw from, and then restore it.

        Threads share that stream, so off the main thread it is left alone.
        """
        if seed is None or current_thread() is not main_thread():
            yield
            return
        state = np.random.get_state(legacy=False)
        np.random.seed([seed, self.seed_offset])
        try:
            yield
        finally:
            np.random.set_state(state)
