"""Type aliases for what callers pass."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import BaseCrossValidator

type Data = Any  # any container that a candidate accepts: array, sparse matrix, data frame or list
type FilePath = str | PathLike[str]
type Label = str | float | bool
type Seed = int | np.random.RandomState | np.random.Generator | None
type Split = tuple[np.ndarray, np.ndarray]  # the training indices and the test indices
type CV = int | BaseCrossValidator | Iterable[Split] | None
type Scorer = Callable[..., float]  # (model, X, y, **params) -> score; larger is better
type Scoring = str | Scorer | None
type Candidates = Mapping[str, BaseEstimator] | Sequence[tuple[str, BaseEstimator]]
type Params = Mapping[str, Data]  # keyword arguments of a fit, a scorer or a splitter
