"""What the selector and the committee share: being a scikit-learn estimator made of candidates."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.utils import Tags, check_consistent_length, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, process_routing
from sklearn.utils.validation import validate_data

from vrsel._cross_validation.candidates import convert_to_dict
from vrsel._cross_validation.task import CVTask, make_router, make_task
from vrsel._scoring.metric import Metric
from vrsel._scoring.resolver import resolve_metric
from vrsel._scoring.responses import ModelResponses
from vrsel._scoring.targets import Targets
from vrsel._utils.types import Candidates, Data, Params
from vrsel._utils.validation import check_labels
from vrsel.blocks import BlockedCV


class CandidateEstimator(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """A classifier that cross-validates named candidates."""

    candidates: Candidates

    @property
    def default_cv(self) -> BlockedCV:
        """The design that ``cv=None`` stands for."""
        return BlockedCV(random_state=self.random_state)

    def _make_task(self, X: Data, y: Data, **options: Data) -> CVTask:
        names = "cv", "scoring", "n_jobs", "random_state", "progress"
        task = make_task(self.candidates, X, y, **{n: getattr(self, n) for n in names}, **options)
        validate_data(self, task.targets.X, skip_check_array=True)  # records the feature names
        return task

    def _resolve_metric(self, classes: np.ndarray) -> Metric:
        return resolve_metric(self.scoring, classes, self.pos_label)

    def _score_model(self, model: BaseEstimator, X: Data, y: Data, params: Params) -> float:
        """Return ``scoring`` on these rows, which may hold a class that the fit never saw."""
        labels = check_labels(y)
        check_consistent_length(X, labels)
        classes = np.array([])
        if labels.size == len(labels):
            classes = np.union1d(self.classes_, labels)
            y = y if np.ndim(y) == 1 else labels.ravel()
        if get_config()["enable_metadata_routing"]:
            params = process_routing(self, "score", **params)["scorer"]["score"]
        responses = ModelResponses(model, X, classes, copy=False)
        metric = self._resolve_metric(classes)
        score = metric.score_model(responses, Targets.from_labels(y, classes, params))
        return float(metric.sign * metric.undefined_value if np.isnan(score) else score)

    def get_metadata_routing(self) -> MetadataRouter:
        """Route metadata to the candidates, the scorer and the splitter."""
        return make_router(self.candidates, self.scoring, self.cv, type(self).__name__)

    def _get_members(self) -> dict[str, BaseEstimator]:
        """Return the candidates that are estimators. ``fit`` reports any that is invalid."""
        try:
            candidates = convert_to_dict(self.candidates)
        except TypeError, ValueError:
            return {}
        return {
            name: c
            for name, c in candidates.items()
            if hasattr(c, "__sklearn_tags__") and not isinstance(c, type)
        }

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters: with ``deep``, also each candidate and its own, by name."""
        params = super().get_params(deep=deep)
        for name, candidate in self._get_members().items() if deep else ():
            if name not in params and "__" not in name:
                params[name] = candidate
                params |= {f"{name}__{k}": v for k, v in candidate.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. ``svm=`` replaces the candidate "svm"; ``svm__C=`` reaches into it."""
        self.candidates = params.pop("candidates", self.candidates)
        names = (params.keys() & self._get_members().keys()) - self.get_params(deep=False).keys()
        if names:
            updated = convert_to_dict(self.candidates) | {name: params.pop(name) for name in names}
            as_dict = isinstance(self.candidates, Mapping)
            self.candidates = updated if as_dict else list(updated.items())
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if members := [get_tags(member).input_tags for member in self._get_members().values()]:
            # An input is accepted if any candidate accepts it: the others fail, and are left out.
            tags.input_tags.sparse = any(member.sparse for member in members)
            tags.input_tags.allow_nan = any(member.allow_nan for member in members)
            tags.input_tags.positive_only = all(member.positive_only for member in members)
            tags.input_tags.pairwise = all(member.pairwise for member in members)
        return tags
