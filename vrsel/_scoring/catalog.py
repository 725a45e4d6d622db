"""The metric functions whose formula or range is known, by the function's name."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from vrsel._scoring import count_formulas, formulas
from vrsel._scoring.formulas import Formula
from vrsel._scoring.responses import DECISION_FUNCTION, PREDICT, PREDICT_PROBA

_LABELS, _PROBABILITIES, _SCORES = {PREDICT}, {PREDICT_PROBA}, {PREDICT_PROBA, DECISION_FUNCTION}
_UNIT, _SIGNED, _NONNEGATIVE, _AT_MOST_ONE = (0, 1), (-1, 1), (0, np.inf), (-np.inf, 1)
_RATIO_OPTIONS = {"average", "beta", "zero_division"}


class Definition(NamedTuple):
    """A function's range and, if it has a formula, what that reads and which options it takes."""

    bounds: tuple[float, float]
    response_methods: set[str] = set()  # noqa: RUF012
    options: set[str] = set()  # noqa: RUF012
    has_positive_class: bool = False
    is_row_mean: bool = False


DEFINITIONS = {
    "accuracy_score": Definition(_UNIT, _LABELS, is_row_mean=True),
    "log_loss": Definition(_NONNEGATIVE, _PROBABILITIES, is_row_mean=True),
    "brier_score_loss": Definition(_NONNEGATIVE, _PROBABILITIES, is_row_mean=True),
    "balanced_accuracy_score": Definition(_UNIT, _LABELS),
    "matthews_corrcoef": Definition(_SIGNED, _LABELS),
    "cohen_kappa_score": Definition(_SIGNED, _LABELS),
    "d2_log_loss_score": Definition(_AT_MOST_ONE, _PROBABILITIES),
    "d2_brier_score": Definition(_AT_MOST_ONE, _PROBABILITIES),
    "roc_auc_score": Definition(_UNIT, _SCORES, {"average", "multi_class"}),
    "average_precision_score": Definition(_UNIT, _SCORES, {"average"}, True),
    "calibration_slope": Definition((-np.inf, np.inf), _PROBABILITIES, set(), True),
    **dict.fromkeys(
        ["recall_score", "precision_score", "f1_score", "fbeta_score", "jaccard_score"],
        Definition(_UNIT, _LABELS, _RATIO_OPTIONS, True),
    ),
    **dict.fromkeys(
        ["specificity", "negative_predictive_value"], Definition(_UNIT, _LABELS, set(), True)
    ),
    **dict.fromkeys(
        ["positive_likelihood_ratio", "negative_likelihood_ratio"],
        Definition(_NONNEGATIVE, _LABELS, set(), True),
    ),
    **dict.fromkeys(
        ["top_k_accuracy_score", "rand_score", "fowlkes_mallows_score", "v_measure_score"],
        Definition(_UNIT),
    ),
    **dict.fromkeys(
        ["homogeneity_score", "completeness_score", "normalized_mutual_info_score"],
        Definition(_UNIT),
    ),
    **dict.fromkeys(
        ["adjusted_rand_score", "adjusted_mutual_info_score", "d2_absolute_error_score"],
        Definition(_AT_MOST_ONE),
    ),
    **dict.fromkeys(["r2_score", "explained_variance_score"], Definition(_AT_MOST_ONE)),
}


def get_definition(function_name: str, options: Mapping[str, Any]) -> Definition:
    """Return what is known of a function of scikit-learn or of vrsel, with these options."""
    if not options.get("normalize", True) or options.get("adjusted"):  # these change the range
        return Definition((-np.inf, 1 if options.get("adjusted") else np.inf))
    is_loss = function_name.endswith(("_error", "_loss", "_deviance"))
    default = Definition(_NONNEGATIVE if is_loss else (-np.inf, np.inf))
    return DEFINITIONS.get(function_name, default)


def make_formula(
    function_name: str, options: Mapping[str, Any], positive_index: int | None, class_count: int
) -> Formula:
    """Return the formula of a function that has one."""
    average = options.get("average", "macro")
    ranking = partial(formulas.compute_ranking_score, is_weighted=average == "weighted")
    match function_name:
        case "accuracy_score":
            return formulas.compute_accuracy
        case "log_loss":
            return formulas.compute_log_loss
        case "brier_score_loss":
            return formulas.compute_brier_score
        case "d2_log_loss_score":
            return partial(formulas.compute_d2_score, compute_loss=formulas.compute_log_loss)
        case "d2_brier_score":
            return partial(formulas.compute_d2_score, compute_loss=formulas.compute_brier_score)
        case "calibration_slope":
            assert positive_index is not None
            return partial(formulas.compute_calibration_slope, positive_index=positive_index)
        case "roc_auc_score":
            return partial(
                ranking,
                compute_binary=formulas.compute_binary_auc,
                positive_index=1 if class_count == 2 else None,
                is_one_vs_one=options.get("multi_class") == "ovo" and class_count > 2,
            )
        case "average_precision_score":
            compute_binary = formulas.compute_binary_average_precision
            return partial(ranking, compute_binary=compute_binary, positive_index=positive_index)
    function = _make_count_function(function_name, options, positive_index)
    return partial(count_formulas.compute_from_counts, function=function, class_count=class_count)


def _make_count_function(
    function_name: str, options: Mapping[str, Any], positive_index: int | None
) -> Callable[..., np.ndarray]:
    get_ratio: Callable[..., count_formulas.Ratio]
    match function_name:
        case "balanced_accuracy_score":
            return count_formulas.compute_balanced_accuracy
        case "matthews_corrcoef":
            return count_formulas.compute_matthews_correlation
        case "cohen_kappa_score":
            return count_formulas.compute_cohen_kappa
        case "positive_likelihood_ratio" | "negative_likelihood_ratio":
            assert positive_index is not None
            return partial(
                count_formulas.compute_likelihood_ratio,
                positive_index=positive_index,
                is_positive=function_name.startswith("positive"),
            )
        case "jaccard_score":
            get_ratio = count_formulas.get_jaccard_ratio
        case "specificity" | "negative_predictive_value":
            recall_weight = float(function_name == "specificity")
            get_ratio = partial(count_formulas.get_negative_ratio, recall_weight=recall_weight)
        case _:
            recall_weight = get_recall_weight(function_name, options.get("beta", 1))
            get_ratio = partial(count_formulas.get_f_ratio, recall_weight=recall_weight)
    return partial(
        count_formulas.average_ratio,
        get_ratio=get_ratio,
        average=options.get("average", "macro"),
        positive_index=positive_index,
    )


def get_recall_weight(function_name: str, beta: float = 1) -> float:
    """Return the weight of recall in an F score: 1 for recall itself, and 0 for precision."""
    return {"recall_score": 1.0, "precision_score": 0.0}.get(function_name, 1 - 1 / (1 + beta**2))
