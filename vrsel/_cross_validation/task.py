"""Check one call's inputs, and gather them into the task that the fitting loop takes."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path

import numpy as np
from sklearn import config_context, get_config
from sklearn.utils import check_consistent_length
from sklearn.utils.metadata_routing import MetadataRequest, MetadataRouter, MethodMapping

from vrsel._cross_validation.candidates import (
    Candidate,
    check_candidates,
    convert_to_dict,
    get_weight_parameter,
)
from vrsel._cross_validation.inner_splits import use_group_splits
from vrsel._cross_validation.results import CVResults
from vrsel._cross_validation.splits import make_splits, resolve_splitter
from vrsel._scoring.metric import Metric
from vrsel._scoring.resolver import check_metric, resolve_metric
from vrsel._scoring.responses import encode_labels
from vrsel._scoring.targets import Targets
from vrsel._utils.types import CV, Candidates, Data, Label, Params, Scoring, Seed, Split
from vrsel._utils.validation import (
    check_data,
    check_index_alignment,
    check_weights,
    draw_seed,
    encode_groups,
)
from vrsel.blocks import BlockedCV


@dataclass(frozen=True, eq=False)
class CVTask:
    """The candidates, the ``empty_results`` that their fits will join, and how to run the fits.

    With a ``metric``, each fit is scored where it runs. Without one, only responses are stored.
    """

    candidates: Sequence[Candidate]
    empty_results: CVResults
    seed: int | None
    metric: Metric | None = None
    n_jobs: int | None = 1
    progress: bool | None = False
    checkpoint: Path | None = None
    timeout: float | None = None
    cv_name: str = "the splits"

    @property
    def targets(self) -> Targets:
        """The data, and the test rows of each split."""
        return self.empty_results.targets

    def resolve_metric(
        self, scoring: Scoring, pos_label: Label | None = None, *, is_replayed: bool = True
    ) -> Metric:
        """Return the metric, after `check_metric` has checked it against the splits."""
        if is_replayed and not len(self.targets.classes):
            raise ValueError(
                f"This takes one label for each row, and y has shape {self.targets.y.shape}. For "
                "several outputs, take them one at a time, or use "
                "sklearn.multioutput.MultiOutputClassifier."
            )
        metric = resolve_metric(scoring, self.targets.classes, pos_label)
        return check_metric(metric, self.targets, self.cv_name, is_replayed)

    def set_metric(
        self, scoring: Scoring, pos_label: Label | None = None, *, is_replayed: bool = False
    ) -> CVTask:
        """Return the task in which each fit is scored, in order to choose among the candidates."""
        metric = self.resolve_metric(scoring, pos_label, is_replayed=is_replayed)
        check_can_rank(metric)
        if pos_label is not None and metric.formula and metric.positive_index is None:
            raise ValueError(
                f"scoring={metric.name!r} is not about one class, so it takes no "
                f"pos_label={pos_label!r}. Leave it out."
            )
        return replace(self, metric=metric)


def check_can_rank(metric: Metric) -> None:
    """Refuse a metric by which no candidate can be chosen."""
    if not metric.can_rank:
        raise ValueError(
            f"scoring={metric.name!r} cannot choose a candidate, because a larger value is not "
            "a better one. In compare, list it after another metric, such as 'log_loss'."
        )


def disable_routing(sample_weight: Data) -> AbstractContextManager:
    """Return a context in which a function's ``sample_weight`` needs no metadata request."""
    return nullcontext() if sample_weight is None else config_context(enable_metadata_routing=False)


def make_router(
    candidates: Candidates, scoring: Scoring, cv: CV, owner: str = "vrsel"
) -> MetadataRouter:
    """Route metadata to the candidates, the scorer and the splitter."""

    def map_methods(callee: str, *callers: str) -> MethodMapping:
        mapping = MethodMapping()
        for caller in callers:
            mapping.add(caller=caller, callee=callee)
        return mapping

    own = MetadataRequest(owner=owner)  # named metrics and the default splits need no request
    own.score.add_request(param="sample_weight", alias=True)
    own.split.add_request(param="groups", alias=True)
    members = {f"candidate {name}": c for name, c in convert_to_dict(candidates).items()}
    scorer = scoring if callable(scoring) else own
    splitter = cv if hasattr(cv, "split") else own
    return (
        MetadataRouter(owner=owner)
        .add(method_mapping=map_methods("fit", "fit"), **members)
        .add(method_mapping=map_methods("score", "fit", "score"), scorer=scorer)
        .add(method_mapping=map_methods("split", "fit"), splitter=splitter)
        .add(method_mapping=map_methods("split", "fit"), guard=own)
    )


def make_task(
    candidates: Candidates,
    X: Data,
    y: Data,
    *,
    cv: CV = None,
    default_cv: BlockedCV = BlockedCV(),  # noqa: B008  (it is copied)
    scoring: Scoring = None,
    groups: Data = None,
    sample_weight: Data = None,
    params: Params = frozendict(),
    n_jobs: int | None = None,
    random_state: Seed = None,
    progress: bool | None = False,
) -> CVTask:
    """Check the inputs, route the metadata, and list the splits.

    ``scoring`` serves only to route metadata. ``default_cv`` is what ``cv=None`` stands for.
    """
    candidates = check_candidates(candidates)
    check_index_alignment(X=X, y=y, groups=groups, sample_weight=sample_weight)
    X, y = check_data(X, y)
    score_params: Params = check_weights(sample_weight, X)
    split_params = {} if groups is None else {"groups": groups}
    if get_config()["enable_metadata_routing"]:
        router = make_router(candidates, scoring, cv)
        metadata = {**params, **score_params, **split_params}
        router.validate_metadata(method="fit", params=metadata)
        routed = router.route_params(caller="fit", params=metadata)
        fit_params = {name: routed[f"candidate {name}"]["fit"] for name in candidates}
        score_params, split_params = routed["scorer"]["score"], routed["splitter"]["split"]
        groups = split_params.get("groups", groups)
    elif params:
        raise TypeError(
            f"fit takes {list(params)} only with metadata routing. Turn it on with "
            "sklearn.set_config(enable_metadata_routing=True)."
        )
    else:
        fit_params = {
            name: {get_weight_parameter(name, estimator): w for w in score_params.values()}
            for name, estimator in candidates.items()
        }
    group_index = None if groups is None else encode_groups(groups)
    check_consistent_length(X, group_index)

    seed = get_seed(random_state, cv)
    cv = resolve_splitter(cv, X, y, group_index is not None, seed, default_cv)
    splits = make_splits(cv, X, y, group_index, split_params)
    if len(splits) < 2:
        raise ValueError(f"A variance needs at least 2 splits; cv gave {len(splits)}.")
    prepared = [Candidate(name, c, fit_params[name]) for name, c in candidates.items()]
    check_inner_splits(prepared, y, group_index)
    empty_results = make_empty_results([*candidates], X, y, splits, score_params, group_index)
    cv_name = f"{type(cv).__name__}()" if hasattr(cv, "split") else "your splits"
    return CVTask(prepared, empty_results, seed, None, n_jobs, progress, cv_name=cv_name)


def get_seed(random_state: Seed, cv: CV) -> int | None:
    """Return the seed of a run: the caller's, else the splitter's, else None."""
    seed = getattr(cv, "random_state", None) if random_state is None else draw_seed(random_state)
    return int(seed) if isinstance(seed, Integral) else None


def check_inner_splits(
    candidates: Sequence[Candidate], y: Data, group_index: np.ndarray | None
) -> None:
    """Refuse a candidate that would let groups leak inside its own ``fit``."""
    for candidate in candidates if group_index is not None else ():
        try:
            with use_group_splits(candidate.whole.clone_with_seed(0), y, group_index):
                pass
        except ValueError as error:
            raise ValueError(f"Candidate {candidate.name!r} would leak: {error}") from error


def make_empty_results(
    names: list[str],
    X: Data,
    y: Data,
    splits: Sequence[Split],
    score_params: Params = frozendict(),
    group_index: np.ndarray | None = None,
) -> CVResults:
    """Return the results of a task before any fit."""
    classes = y_true = np.array([])
    if np.ndim(y) == 1:
        classes = np.unique(np.asarray(y))
        y_true = encode_labels(np.asarray(y), classes)
    test_indices = [test for _, test in splits]
    targets = Targets(classes, y_true, test_indices, score_params, group_index, X, y)
    return CVResults(names, splits, {}, targets)
