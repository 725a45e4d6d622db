"""Figures of what `vrsel.compare` found. None of them fits anything."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import stats
from sklearn.metrics import precision_recall_curve, roc_curve

from vrsel import _captions
from vrsel._inference.summary import describe_metric, format_estimate, format_number
from vrsel._scoring.resolver import resolve_metric
from vrsel._scoring.responses import PREDICT_PROBA, select_method
from vrsel._scoring.targets import Targets
from vrsel._utils.formatting import format_label
from vrsel._utils.types import Label
from vrsel.comparison import Comparison
from vrsel.plots._style import INK, LEGEND_BESIDE, add_legend, colours, escape_text

_GRID = np.linspace(0, 1, 501)
_REFERENCE_LINE: dict[str, Any] = {"color": INK, "linewidth": 0.8, "linestyle": ":"}


def comparison(result: Comparison, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """Draw each candidate's gap to the winner, with its 95% confidence interval.

    A filled marker is a contender. The first metric's mean over the splits stands at the right.

    Parameters
    ----------
    result : Comparison
        What `compare` returned.
    top : int, default=20
        The most candidates to draw, best first. The baseline is always drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn in.
    """
    results, ranking = result.record, result.table.iloc[:-1]
    table = result.table.loc[[*_captions.select_top(ranking, top).index, result.table.index[-1]]]
    texts = table.iloc[:, 0].map(format_number).mask(table.iloc[:, 0].isna(), "dropped")
    texts[texts.index.isin(results.failures)] = "failed"
    metric = escape_text(describe_metric(result.metrics[0], results.targets.classes))
    ax = _label_rows(ax, table.index, texts)
    palette = colours(results.names)
    for index, (name, row) in enumerate(table.iterrows()):
        color = palette.get(name, "0.45")
        ax.plot([row["gap low"], row["gap high"]], [index] * 2, color=color)
        ax.plot(row["gap"], index, "o", color=color, mfc=color if row["contender"] else "white")
    ax.axvline(0, color=INK, linewidth=0.8)
    y_label = "candidate" if len(ranking) <= top else f"best {top} of {len(ranking)}"
    ax.set(xlabel=f"gap to the winner, in {metric}", ylabel=y_label)
    ax.child_axes[-1].set_ylabel("mean")
    fills = {"contender": INK, "not a contender": "white"}
    markers = {text: ax.plot([], "o", color=INK, mfc=fill)[0] for text, fill in fills.items()}
    add_legend(ax, markers, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return ax


def forest(table: pd.DataFrame, *, reference: float | None = None, ax: Axes | None = None) -> Axes:
    """Draw a forest plot: each row's estimate and interval, with their values at the right.

    Parameters
    ----------
    table : DataFrame
        Has the columns ``estimate``, ``low`` and ``high``, as from `Comparison.performance` or
        `Comparison.estimate_difference`. Its index labels the rows. They share one axis, so select
        one metric, as with ``table.xs("roc_auc", level="metric")``, if the units differ.
    reference : float, optional
        Where to draw a vertical line, such as 0 for differences.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn in.
    """
    columns = ["estimate", "low", "high"]
    if not isinstance(table, pd.DataFrame) or table.empty or not set(columns) <= set(table):
        raise ValueError(f"table must have rows and the columns {columns}, as performance() gives.")
    rows = table[columns].to_numpy(float)
    keys = table.index.to_frame().to_numpy(object, na_value="(missing)")
    labels = [", ".join(map(format_label, key)) for key in keys]
    ax = _label_rows(ax, labels, [format_estimate(row) for row in rows])
    ax.hlines(range(len(rows)), rows[:, 1], rows[:, 2], color=INK)
    ax.plot(rows[:, 0], range(len(rows)), "s", color=INK)
    if reference is not None:
        ax.axvline(reference, **_REFERENCE_LINE)
    ax.set(xlabel="estimate", ylabel=escape_text(", ".join(filter(None, table.index.names))))
    return ax


def _label_rows(ax: Axes | None, labels: list[str], texts: list[str]) -> Axes:
    """Prepare axes that have a row for each label, with its text at the right."""
    ax = ax or plt.subplots(figsize=(6.8, 1.4 + 0.34 * len(labels)))[1]
    ax.set_yticks(range(len(labels)), map(escape_text, labels))
    ax.set_ylim(len(labels) - 0.5, -0.5)
    right = ax.secondary_yaxis("right")
    right.set_yticks(range(len(labels)), texts)
    right.tick_params(length=0)
    right.spines["right"].set_visible(False)
    return ax


def roc(
    result: Comparison, *, pos_label: Label | None = None, top: int = 5, ax: Axes | None = None
) -> Axes:
    """Draw the best candidates' ROC curves, each the mean over the splits, with their mean AUCs.

    Scores of different fits are never ranked together, so some test split must hold both classes.

    Parameters
    ----------
    result : Comparison
        What `compare` returned.
    pos_label : label, optional
        The class to set against the rest. By default, that of `compare`, or the last of two.
    top : int, default=5
        The most candidates to draw, best first. Those that give no scores are left out.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn in.
    """
    targets, label = _binarize_targets(result, pos_label)
    ax, legend_options = _prepare_axes(ax, "false positive rate", f"true positive rate, {label}")
    ax.plot([0, 1], [0, 1], **_REFERENCE_LINE)
    lines = {}
    for name, color, auc, splits in _iter_rankings(result, targets, "roc_auc", pos_label, top):
        curves = [np.interp(_GRID, *roc_curve(y, s, sample_weight=w)[:2]) for y, s, w in splits]
        points = np.r_[0, _GRID], np.r_[0, np.mean(curves, axis=0)]
        lines[f"{name} (AUC {auc:.3f})"] = ax.plot(*points, color=color)[0]
    add_legend(ax, lines, **legend_options)
    return ax


def precision_recall(
    result: Comparison, *, pos_label: Label | None = None, top: int = 5, ax: Axes | None = None
) -> Axes:
    """Draw the best candidates' precision against recall, each curve the mean over the splits.

    The legend gives the mean average precision (AP). The dotted line is the class's prevalence,
    which is the precision of a guess.

    Parameters
    ----------
    result : Comparison
        What `compare` returned.
    pos_label : label, optional
        The class to set against the rest. By default, that of `compare`, or the last of two.
    top : int, default=5
        The most candidates to draw, best first. Those that give no scores are left out.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn in.
    """
    targets, label = _binarize_targets(result, pos_label)
    ax, legend_options = _prepare_axes(ax, f"recall, {label}", "precision")
    ax.axhline(targets.class_weights[:, 1].sum() / targets.class_weights.sum(), **_REFERENCE_LINE)
    lines, rankings = {}, _iter_rankings(result, targets, "average_precision", pos_label, top)
    for name, color, average_precision, splits in rankings:
        curves = []
        for y_true, scores, weights in splits:
            precision, recall, _ = precision_recall_curve(y_true, scores, sample_weight=weights)
            curves.append(precision[::-1][np.searchsorted(recall[::-1], _GRID[1:])])
        line = ax.plot(_GRID[1:], np.mean(curves, axis=0), color=color)[0]
        lines[f"{name} (AP {average_precision:.3f})"] = line
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    add_legend(ax, lines, **legend_options)
    return ax


def calibration(
    result: Comparison, *, pos_label: Label | None = None, top: int = 5, ax: Axes | None = None
) -> Axes:
    """Draw how often a class occurs against its held-out probability. The diagonal is right.

    Each point has about an equal share of the predictions, and equal probabilities stay together.
    Its bar is Wilson's 95% interval, in which a row or a group counts once, however often it was
    predicted. The axes fit the range of the points.

    Parameters
    ----------
    result : Comparison
        What `compare` returned.
    pos_label : label, optional
        The class to set against the rest. By default, that of `compare`, or the last of two.
    top : int, default=5
        The most candidates to draw, best first. Those that give no probabilities are left out.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn in.
    """
    targets, label = _binarize_targets(result, pos_label)
    ax, legend_options = _prepare_axes(ax, "predicted probability", f"observed share, {label}")
    diagonal, lines = ax.plot([], **_REFERENCE_LINE)[0], {}
    for name, color, scores in _iter_scores(result, (PREDICT_PROBA,), pos_label, top):
        predicted, observed, low, high = _compute_calibration(targets, np.concatenate(scores))
        ax.vlines(predicted, low, high, color=color, linewidth=1, alpha=0.6)
        lines[name] = ax.plot(predicted, observed, "o-", color=color, ms=4, linewidth=1)[0]
    low, high = np.min(ax.dataLim.extents), np.max(ax.dataLim.extents)
    limits = low - 0.04 * (high - low), high + 0.04 * (high - low)
    diagonal.set_data(limits, limits)
    ax.set(xlim=limits, ylim=limits)
    add_legend(ax, lines, **legend_options)
    return ax


def _compute_calibration(targets: Targets, y_proba: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each bin's mean probability, its observed share, and that share's interval."""
    rows = np.concatenate(targets.test_indices)
    bin_count = np.clip(len(targets.y_true) // 40, 3, 10)
    values, bins = np.unique(y_proba, return_inverse=True)
    if len(values) > bin_count:  # tied values share their mean rank, and so their bin
        bins = (stats.rankdata(y_proba) - 0.5) * bin_count // len(rows)
    weight = targets.sample_weight[rows]
    terms = np.c_[weight, weight * y_proba, weight * targets.y_true[rows]]
    units = rows if targets.group_index is None else targets.group_index[rows]
    by_unit = pd.DataFrame(terms).groupby([bins, units]).sum()
    totals = by_unit.assign(squares=by_unit[0] ** 2).groupby(level=0).sum()
    weight, predicted, observed, squares = totals[totals[0] > 0].to_numpy().T
    share, margin = observed / weight, stats.norm.ppf(0.975) ** 2 * squares / weight**2
    center = (share + margin / 2) / (1 + margin)
    half_width = np.sqrt(margin * share * (1 - share) + margin**2 / 4) / (1 + margin)
    return predicted / weight, share, center - half_width, center + half_width


def _get_positive_index(result: Comparison, pos_label: Label | None) -> int:
    classes = result.record.targets.classes.tolist()
    pos_label = result.pos_label if pos_label is None else pos_label
    if pos_label is None and len(classes) == 2:
        return 1
    if pos_label not in classes:
        raise ValueError(f"A curve is for one class: pos_label={pos_label!r} must be in {classes}.")
    return classes.index(pos_label)


def _binarize_targets(result: Comparison, pos_label: Label | None) -> tuple[Targets, str]:
    """Return the targets of one class against the rest, and that class's text for an axis."""
    targets, index = result.record.targets, _get_positive_index(result, pos_label)
    binary = replace(targets, classes=np.arange(2), y_true=(targets.y_true == index).astype(int))
    return binary, f"class {escape_text(format_label(targets.classes[index]))}"


def _prepare_axes(ax: Axes | None, x_label: str, y_label: str) -> tuple[Axes, Mapping]:
    """Return square axes and their legend's options. The caller's axes keep the legend inside."""
    legend_options = LEGEND_BESIDE if ax is None else {"fontsize": "x-small"}
    ax = ax or plt.subplots(figsize=(6.8, 4.2))[1]
    ax.set(xlabel=x_label, ylabel=y_label, aspect="equal")
    return ax, legend_options


def _iter_scores(
    result: Comparison, methods: tuple[str, ...], pos_label: Label | None, top: int
) -> Iterator[tuple[str, str, list[np.ndarray]]]:
    """Yield the best candidates' names, colours, and scores for the positive class by split."""
    results, index = result.record, _get_positive_index(result, pos_label)
    ranking = result.table.iloc[:-1].dropna(subset=result.table.columns[0])
    has_scores = [select_method(results.fits[name, 0].responses, methods) for name in ranking.index]
    if not any(has_scores):
        raise ValueError(f"This figure needs a candidate that has {' or '.join(methods)}.")
    palette = colours(results.names)
    for name in _captions.select_top(ranking[pd.notna(has_scores)], top).index:
        splits = results.get_responses(name).values()
        scores = [each[str(select_method(each, methods))][:, index] for each in splits]
        yield name, palette[name], [np.nan_to_num(each, neginf=-1e30) for each in scores]


def _iter_rankings(
    result: Comparison, targets: Targets, scoring: str, pos_label: Label | None, top: int
) -> Iterator[tuple[str, str, float, list[tuple]]]:
    """Yield names, colours, the metric's values, and each split's labels, scores and weights."""
    has_both_classes = targets.class_weights.all(axis=1)
    if not has_both_classes.any():
        raise ValueError("This curve needs a test split that holds both classes. Use another cv.")
    methods = resolve_metric("roc_auc", result.record.targets.classes).response_methods
    metric = resolve_metric(scoring, targets.classes)
    for name, color, scores in _iter_scores(result, methods, pos_label, top):
        responses = {i: {PREDICT_PROBA: np.c_[-each, each]} for i, each in enumerate(scores)}
        splits = [
            (targets.y_true[test], scores[index], targets.sample_weight[test])
            for index, test in enumerate(targets.test_indices)
            if has_both_classes[index]
        ]
        yield name, color, metric.measure(targets, responses, False).score, splits
