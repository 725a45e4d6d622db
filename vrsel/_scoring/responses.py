"""A fitted model's responses, aligned with all the classes; and a classifier that replays them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from functools import cached_property

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from vrsel._utils.estimators import iter_nested
from vrsel._utils.indexing import take_rows
from vrsel._utils.types import Data

PREDICT, PREDICT_PROBA, DECISION_FUNCTION = "predict", "predict_proba", "decision_function"
ALL_METHODS = PREDICT_PROBA, DECISION_FUNCTION, PREDICT  # the most informative first

# Each of these scikit-learn classes predicts the class with the largest score, unless there is a
# tie, and computing its scores is slow. A subclass may predict otherwise, and has another name.
ARGMAX_CLASSIFIERS = {
    *("KNeighborsClassifier", "SVC", "RandomForestClassifier", "ExtraTreesClassifier"),
    "HistGradientBoostingClassifier",
}

# One fit's responses by method: encoded labels for PREDICT, else a column for each class.
type Responses = Mapping[str, np.ndarray]


def select_method(responses: Responses, response_methods: Sequence[str]) -> str | None:
    """Return the first of ``response_methods`` that ``responses`` has."""
    return next((method for method in response_methods if method in responses), None)


def encode_labels(labels: Data, classes: np.ndarray) -> np.ndarray:
    """Return each label's index in the sorted ``classes``, or -1."""
    labels = np.ravel(labels)
    index = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
    return np.where(classes[index] == labels, index, -1).astype(np.min_scalar_type(-len(classes)))


class ModelResponses(Mapping[str, np.ndarray]):
    """A fitted model's `Responses` for X. Each is computed once, when it is first read."""

    def __init__(self, model: BaseEstimator, X: Data, classes: np.ndarray, copy: bool = True):
        self.model, self.X, self.classes = model, X, classes
        self.copy = copy  # a model may write into its input
        self.computed: dict[str, np.ndarray] = {}

    @cached_property
    def available_methods(self) -> list[str]:
        """The methods that give labels or a score for each class, the most informative first."""
        if not hasattr(self.model, "classes_"):
            return [PREDICT]
        methods = [m for m in (PREDICT_PROBA, DECISION_FUNCTION) if hasattr(self.model, m)]
        if DECISION_FUNCTION in methods and len(self.classes) > 2:
            parts = (part for part, _ in iter_nested(self.model))
            if any(getattr(part, "decision_function_shape", None) == "ovo" for part in parts):
                methods.remove(DECISION_FUNCTION)  # it has a column for each pair of classes
        return [*methods, PREDICT]

    def __contains__(self, method: object) -> bool:
        return method == PREDICT or method in self.available_methods

    def __iter__(self) -> Iterator[str]:
        return iter(self.available_methods)

    def __len__(self) -> int:
        return len(self.available_methods)

    def __getitem__(self, method: str) -> np.ndarray:
        if method == PREDICT and method not in self.computed:
            self._derive_labels()
        if method not in self.computed:
            output = getattr(self.model, method)(deepcopy(self.X) if self.copy else self.X)
            self.computed[method] = self._align_output(method, np.asarray(output))
        return self.computed[method]

    def _derive_labels(self) -> None:
        """If scores are computed already, call ``predict`` only for the rows where they tie."""
        model_type = type(self.model)
        is_known = model_type.__module__.startswith("sklearn.") and hasattr(self.X, "take")
        if not (is_known and model_type.__name__ in ARGMAX_CLASSIFIERS):
            return
        is_svc = model_type.__name__ == "SVC"
        scores = self.computed.get(DECISION_FUNCTION if is_svc else PREDICT_PROBA)
        if scores is None:
            return
        second, first = np.sort(scores, axis=1)[:, -2:].T
        is_tied = first - second < 1e-6
        if is_svc and len(self.model.classes_) > 2:  # a vote count, plus or minus at most 1/3
            is_tied = (first.round() == second.round()) | (first == first.round())
        y_pred = encode_labels(self.classes[scores.argmax(axis=1)], self.classes)
        if is_tied.any():
            tied_labels = self.model.predict(take_rows(self.X, np.flatnonzero(is_tied)))
            y_pred[is_tied] = encode_labels(tied_labels, self.classes)
        self.computed[PREDICT] = y_pred

    def _align_output(self, method: str, output: np.ndarray) -> np.ndarray:
        """A class that the model was not fitted on has probability 0, and a decision of -inf."""
        if method == PREDICT:
            if ((y_pred := encode_labels(output, self.classes)) < 0).any():
                raise ValueError(f"predict returned {output.ravel()[y_pred.argmin()]}, not in y.")
            return y_pred
        if not np.isfinite(output).all():
            raise ValueError(f"{method} returned NaN or infinity.")
        if ((columns := encode_labels(self.model.classes_, self.classes)) < 0).any():
            raise ValueError("classes_ holds a label that is not in y.")
        if len(columns) == 2 and output.size == len(output):  # one column, for the second class
            pair = (1 - output, output) if method == PREDICT_PROBA else (-output / 2, output / 2)
            output = np.column_stack(pair)
        if output.shape[1:] != columns.shape:
            raise ValueError(f"{method} returned shape {output.shape} for {len(columns)} classes.")
        fill_value = 0.0 if method == PREDICT_PROBA else -np.inf
        dtype = np.result_type(output, np.float32)
        aligned = np.full((len(output), len(self.classes)), fill_value, dtype)
        aligned[:, columns] = output
        return aligned


class ReplayClassifier(ClassifierMixin, BaseEstimator):
    """What a scorer receives in place of a model: the ``responses`` at ``indices``, for X alone."""

    def __init__(
        self, classes: np.ndarray, responses: Responses, X: Data, indices: np.ndarray | slice
    ):
        self.classes, self.responses, self.X, self.indices = classes, responses, X, indices
        self.classes_ = classes
        self.called_methods_: set[str] = set()

    def __getattr__(self, method: str) -> Callable[[Data], np.ndarray]:
        source_method = method.replace("_log_", "_")
        if source_method not in vars(self).get("responses", ()):
            raise AttributeError(f"The candidate has no {method}.")

        def replay_response(X: Data) -> np.ndarray:
            if X is not self.X:
                raise ValueError("Only the predictions for the test rows themselves are stored.")
            self.called_methods_.add(source_method)
            response = self.responses[source_method][self.indices]
            if method == PREDICT:
                return self.classes[response]
            if method == DECISION_FUNCTION:
                response = np.nan_to_num(response, neginf=-1e30)
                return response[:, 1] - response[:, 0] if len(self.classes) == 2 else response
            return response.copy() if method == source_method else np.log(response)

        replay_response.__name__ = method
        return replay_response
