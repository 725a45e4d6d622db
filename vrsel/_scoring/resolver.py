"""The one place that turns a ``scoring`` argument into a `Metric`.

A name is looked up as a scorer, and a scorer is read for its function and options. So a name and
its ``make_scorer`` twin take the same path. Nothing is inferred from a scorer's values.
"""

import warnings
from copy import copy
from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np
from sklearn.metrics import cohen_kappa_score, get_scorer, get_scorer_names, make_scorer

from vrsel._scoring import catalog
from vrsel._scoring.custom_scorer import call_scorer
from vrsel._scoring.metric import Metric
from vrsel._scoring.responses import ALL_METHODS, DECISION_FUNCTION, PREDICT, PREDICT_PROBA
from vrsel._scoring.targets import Targets
from vrsel._utils.types import Label, Scorer, Scoring

_KAPPA_SCORER = make_scorer(cohen_kappa_score)
_SYNONYMS = {
    "log_loss": "neg_log_loss",
    "brier_score": "neg_brier_score",
    "negative_likelihood_ratio": "neg_negative_likelihood_ratio",
    "sensitivity": "recall",
    "positive_predictive_value": "precision",
    "cohen_kappa": _KAPPA_SCORER,
}
_OWN_METRICS = {  # those that scikit-learn lacks, with the method that each reads
    "specificity": PREDICT,
    "negative_predictive_value": PREDICT,
    "calibration_slope": PREDICT_PROBA,
}


def resolve_metric(scoring: Scoring, classes: np.ndarray, pos_label: Label | None = None) -> Metric:
    """Return the metric that ``scoring`` stands for. ``classes`` is empty for a 2-D y."""
    scoring = "accuracy" if scoring is None else scoring
    if pos_label is not None and pos_label not in classes.tolist():
        raise ValueError(f"pos_label={pos_label!r} is not one of the classes, {classes.tolist()}.")
    if isinstance(scoring, str) and scoring in _OWN_METRICS:
        metric = Metric(scoring, (_OWN_METRICS[scoring],), can_rank=scoring != "calibration_slope")
        return _add_formula(replace(metric, function_name=scoring), {}, classes, pos_label)
    scorer = _get_scorer(scoring)
    if not isinstance(scorer, type(_KAPPA_SCORER)):
        name = getattr(scorer, "__name__", "score")
        return Metric(name, ALL_METHODS, scorer=scorer, reads_features=True)

    # A scorer shows these attributes in its repr, and has no public way to read them.
    function, options, sign = scorer._score_func, dict(scorer._kwargs), scorer._sign
    methods = tuple(np.atleast_1d(scorer._response_method).tolist())
    is_preset = "pos_label" in getattr(function, "keywords", ())  # by functools.partial
    takes_pos_label = "pos_label" in signature(function).parameters and not is_preset
    if takes_pos_label and pos_label is not None and "pos_label" not in options:
        scorer = copy(scorer)
        scorer._kwargs = options | {"pos_label": pos_label}
    pos_label = options.pop("pos_label", pos_label)
    if isinstance(scoring, str):
        name = scoring.removeprefix("neg_")
    else:
        name = "score" if sign > 0 else "loss"
        if pos_label is None and takes_pos_label and len(classes) == 2 and 1 in classes.tolist():
            pos_label = 1  # the default in the signature of scikit-learn's functions
    is_scikit_learn = getattr(function, "__module__", "").startswith("sklearn.metrics")
    function_name = function.__name__ if is_scikit_learn else ""
    is_named_auc = isinstance(scoring, str) and function_name == "roc_auc_score"
    if is_named_auc and (len(classes) > 2 or methods == (PREDICT_PROBA,)):
        methods = PREDICT_PROBA, DECISION_FUNCTION
    methods = tuple(method.replace("_log_", "_") for method in methods)
    metric = Metric(name, methods, None, scorer, sign > 0, function_name=function_name)
    if "predict_log_proba" in np.atleast_1d(scorer._response_method):
        return replace(metric, function_name="")
    return _add_formula(metric, options, classes, pos_label)


def _get_scorer(scoring: str | Scorer) -> Any:
    if isinstance(scoring, str):
        if scoring not in (*_SYNONYMS, *get_scorer_names()):
            raise ValueError(
                f"scoring={scoring!r} is not a known metric. Use one of "
                f"sklearn.metrics.get_scorer_names(), or one of {[*_SYNONYMS, *_OWN_METRICS]}."
            )
        return get_scorer(_SYNONYMS.get(scoring, scoring))
    if not callable(scoring):
        raise ValueError(f"scoring must be one scorer or its name; got {scoring!r}.")
    kinds = {name: parameter.kind.name for name, parameter in signature(scoring).parameters.items()}
    positional_count = sum(kind != "KEYWORD_ONLY" for kind in kinds.values())
    has_too_few = positional_count < 3 and "VAR_POSITIONAL" not in kinds.values()
    if has_too_few or next(iter(kinds)) in ("y", "y_true"):
        name = getattr(scoring, "__name__", "metric")
        raise TypeError(
            f"scoring={name} is a metric, and a scorer takes (model, X, y). Pass "
            f"make_scorer({name}), with greater_is_better=False if it is a loss."
        )
    return get_scorer(scoring)


def _add_formula(
    metric: Metric, options: dict[str, Any], classes: np.ndarray, pos_label: Label | None
) -> Metric:
    """Give the metric its range and, if the function and all its options are known, its formula."""
    function_name = metric.function_name
    definition = catalog.get_definition(function_name, options)
    is_ranking = DECISION_FUNCTION in definition.response_methods
    average = options.get("average", "macro" if is_ranking else "binary")
    if not (
        len(classes)
        and set(metric.response_methods) <= definition.response_methods
        and options.keys() <= definition.options
        and average in ("macro", "weighted", *(() if is_ranking else ("binary", "micro")))
        and options.get("zero_division", "warn") == "warn"
    ):
        return replace(metric, bounds=definition.bounds, function_name="")
    positive_index = None
    is_binary_ranking = is_ranking and (len(classes) == 2 or pos_label is not None)
    if definition.has_positive_class and (average == "binary" or is_binary_ranking):
        positive_index = _find_positive_index(metric.name, classes.tolist(), pos_label)
    # scikit-learn gives a precision of 0 to a candidate that never predicts the class.
    has_zero_default = "zero_division" in definition.options and "predictive" not in metric.name
    return replace(
        metric,
        formula=catalog.make_formula(function_name, options, positive_index, len(classes)),
        bounds=definition.bounds,
        needs_every_class=not definition.is_row_mean,
        positive_index=positive_index,
        average=average if "average" in definition.options else None,
        undefined_value=0.0 if has_zero_default else np.nan,
    )


def _find_positive_index(name: str, classes: list[Label], pos_label: Label | None) -> int:
    if pos_label is None and classes in ([0, 1], [-1, 1]):
        return 1
    if pos_label in classes:
        return classes.index(pos_label)
    remedy = f"Name it, as in pos_label={classes[-1]!r}"
    if f"{name}_macro" in get_scorer_names():
        remedy += f", or take the mean over the classes with '{name}_macro'"
    raise ValueError(f"scoring={name!r} is about one class of {classes}. {remedy}.")


def check_metric(metric: Metric, targets: Targets, cv_name: str, is_replayed: bool) -> Metric:
    """Refuse, before any fit, a metric that cannot be computed on these splits.

    ``is_replayed`` says that it will be computed from stored responses. Random responses serve as
    the trial. They show only whether the metric can be computed, and which methods it calls.
    """
    if not len(targets.classes) or not metric.can_rank:
        return metric
    if metric.formula is not None and not metric.is_pooled(targets):
        return metric
    rng, class_count = np.random.default_rng(0), len(targets.classes)
    y_proba = rng.dirichlet(np.ones(class_count), len(targets.y_true))
    trial = {PREDICT: y_proba.argmax(axis=1), PREDICT_PROBA: y_proba, DECISION_FUNCTION: y_proba}
    class_counts = np.count_nonzero(targets.class_weights, axis=1)
    is_pooled_by_label = metric.response_methods == (PREDICT,)
    splits = range(len(class_counts)) if metric.formula else [int(class_counts.argmax())]
    responses = {s: {m: r[targets.test_indices[s]] for m, r in trial.items()} for s in splits}
    try:
        if metric.formula is not None:
            score = metric.measure(targets, responses).score
        else:
            part = metric.bind_scorer(targets, responses)
            classifier, y, params = part.replay_rows(np.arange(len(part.row_indices)))
            with warnings.catch_warnings(action="ignore"):
                score = call_scorer(part.scorer, classifier, y, params, not metric.reads_features)
            if classifier.called_methods_ == {PREDICT}:
                metric, is_pooled_by_label = replace(metric, response_methods=(PREDICT,)), True
    except Exception as error:
        if metric.reads_features and not is_replayed:  # the scorer may need the real model
            return replace(metric, response_methods=())
        if class_counts.max() > 1 or not isinstance(error, ValueError):
            raise ValueError(_describe_scorer_error(metric, targets, error)) from error
        score = np.nan
    if np.isnan(score) and class_counts.max() < 2 and not is_pooled_by_label:
        raise ValueError(
            f"scoring={metric.name!r} compares rows of different classes, and no test split of "
            f"cv={cv_name} holds two classes. Use a splitter with larger test splits, such as the "
            "default, or a metric such as 'balanced_accuracy' or 'log_loss'."
        )
    return metric


def _describe_scorer_error(metric: Metric, targets: Targets, error: Exception) -> str:
    classes, cause = targets.classes.tolist(), f"{type(error).__name__}: {error}"
    if metric.reads_features:
        return (
            f"scoring={metric.name} must work from the test rows' predictions alone, as "
            f"make_scorer's do. It raised {cause}"
        )
    if "pos_label" in cause:
        return (
            f"The scorer needs to know which of {classes} is the positive class. Name it, as in "
            f"make_scorer(recall_score, pos_label={classes[-1]!r})."
        )
    return f"scoring={metric.name!r} does not suit y. It raised {cause}"
