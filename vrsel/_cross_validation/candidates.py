"""Check the candidates, and take each pipeline apart so that equal steps can be shared."""

import pickle
from collections import Counter
from collections.abc import Hashable, Mapping
from copy import deepcopy
from inspect import signature

from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from vrsel._cross_validation.inner_splits import has_resampling_step
from vrsel._cross_validation.templates import Template
from vrsel._cross_validation.thresholds import forward_weights
from vrsel._utils.estimators import iter_nested
from vrsel._utils.types import Candidates, Params


def convert_to_dict(candidates: Candidates) -> dict[str, BaseEstimator]:
    """Return the candidates by name, after checking the container and the names."""
    pairs = list(candidates.items()) if isinstance(candidates, Mapping) else candidates
    if not isinstance(pairs, list | tuple) or not all(
        isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], str)
        for pair in pairs
    ):
        raise TypeError(
            "candidates must be a dict of classifiers by name, such as {'svm': SVC()}, or a list "
            "of (name, classifier) pairs. The names must be strings."
        )
    if not pairs:
        raise ValueError("There are no candidates. Pass at least one, such as {'svm': SVC()}.")
    duplicates = [name for name, count in Counter(pair[0] for pair in pairs).items() if count > 1]
    if duplicates:
        raise ValueError(f"Duplicate candidate names: {duplicates}. Give each a name of its own.")
    return dict(pairs)


def check_candidates(candidates: Candidates) -> dict[str, BaseEstimator]:
    """Return the candidates by name, after checking that each is a classifier."""
    candidates = convert_to_dict(candidates)
    for name, estimator in candidates.items():
        _check_classifier(name, estimator)
    return candidates


def _check_classifier(name: str, estimator: BaseEstimator) -> None:
    if isinstance(estimator, type):
        raise TypeError(f"Candidate {name!r} is a class. Pass an instance: {estimator.__name__}().")
    is_pipeline = isinstance(estimator, Pipeline)
    if is_pipeline and not estimator.steps:
        raise ValueError(f"Candidate {name!r} is an empty pipeline. End it with a classifier.")
    final = estimator.steps[-1][1] if is_pipeline else estimator
    if not all(hasattr(final, method) for method in ("get_params", "__sklearn_tags__")):
        raise TypeError(
            f"Candidate {name!r} is not a scikit-learn estimator. Its class should inherit from "
            "ClassifierMixin and BaseEstimator (in sklearn.base), in that order."
        )
    estimator_type = get_tags(final).estimator_type
    if estimator_type not in ("classifier", None):
        raise TypeError(f"Candidate {name!r} is a {estimator_type}. Use a classifier in its place.")
    can_predict = hasattr(final, "predict") or hasattr(type(final), "predict")  # an unfitted stack
    if not (hasattr(final, "fit") and can_predict):
        raise TypeError(f"Candidate {name!r} lacks fit or predict. Use a classifier in its place.")


def get_weight_parameter(name: str, estimator: BaseEstimator) -> str:
    """Return the keyword under which the candidate's ``fit`` takes weights for its classifier."""
    parameters = signature(estimator.fit).parameters
    if has_resampling_step(estimator):
        cause = "it resamples the rows, and the new rows would have no weights"
    elif isinstance(estimator, Pipeline):
        step_name, final = estimator.steps[-1]
        return f"{step_name}__{get_weight_parameter(name, final)}"
    elif "sample_weight" in parameters:
        return "sample_weight"
    elif any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        inner = getattr(estimator, "estimator", None)  # a search, for example, forwards keywords
        return "sample_weight" if inner is None else get_weight_parameter(name, inner)
    else:
        cause = f"{type(estimator).__name__}.fit has no such parameter"
    raise TypeError(
        f"Candidate {name!r} cannot take sample_weight: {cause}. Leave out that candidate, or the "
        "weights."
    )


class Candidate:
    """A private copy of a classifier, ``whole``, with ``params``, the keywords for its ``fit``.

    ``steps`` and ``final`` are a plain pipeline's transformers and classifier; anything else has
    no steps. Steps with equal ``step_keys`` do the same work. ``final`` takes ``final_params``.
    """

    def __init__(self, name: str, estimator: BaseEstimator, params: Params):
        self.name = name
        self.params = self.final_params = dict(params)
        copy = forward_weights(clone(estimator)) if params else clone(estimator)
        self.whole = self.final = Template(copy)
        if any(isinstance(part, FrozenEstimator) for part, _ in iter_nested(estimator)):
            self.whole = self.final = Template(deepcopy(self.whole.estimator))  # clone shares those
        self.steps: list[Template] = []
        self.step_keys: list[Hashable] = []
        self.takes_kernel = get_tags(estimator).input_tags.pairwise
        if type(estimator) is Pipeline and self._is_plain(estimator):
            self._split_pipeline(estimator)

    def _is_plain(self, pipeline: Pipeline) -> bool:
        """Tell whether ``Pipeline.fit`` would do no more than fit the steps in turn."""
        names = [name for name, _ in pipeline.steps]
        settings = pipeline.get_params(deep=False)
        return (
            settings == Pipeline(pipeline.steps).get_params(deep=False)
            and not self.whole.callbacks
            and len(set(names)) == len(names)
            and not any("__" in name or name in settings for name in names)
            and all(key.startswith(f"{names[-1]}__") for key in self.params)
        )

    def _split_pipeline(self, original: Pipeline) -> None:
        *steps, (final_name, final) = self.whole.estimator.steps
        seed_offset = 0
        for (_, step), (_, original_step) in zip(steps, original.steps, strict=False):
            if step in (None, "passthrough"):
                continue
            self.steps.append(Template(step, seed_offset))
            seed_offset += len(self.steps[-1].unseeded)
            try:
                self.step_keys.append(pickle.dumps(step))
            except pickle.PicklingError, AttributeError, TypeError:  # it may hold a lambda
                self.step_keys.append(id(original_step))
        self.final = Template(final, seed_offset)
        self.final_params = {k.removeprefix(f"{final_name}__"): v for k, v in self.params.items()}
