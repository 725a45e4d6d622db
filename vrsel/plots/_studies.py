"""Figures of studies and benchmarks."""

from collections.abc import Iterable, Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from seaborn.utils import relative_luminance

from vrsel import _captions
from vrsel.criterion import Penalty
from vrsel.plots._style import INK, LEGEND_ABOVE, TEST, TRAIN, add_legend, colours, escape_text
from vrsel.studies import Benchmark, Study
from vrsel.studies._report import Rule
from vrsel.studies._study import round_counts


def counts_and_regret(
    study: Study,
    rules: Sequence[Rule] | Mapping[str, Rule] = ((0, "variance"), (10, "variance"), (1, "std")),
) -> Figure:
    """Draw how often each rule picks each candidate, beside the rule's mean regret.

    The error bars are two Monte Carlo errors each way. All rules see the same samples, so their
    differences are far more precise than these bars suggest. `sweep` draws the differences.

    Parameters
    ----------
    study : Study
        The results.
    rules : sequence of (lam, penalty), or dict from labels to such pairs
        By default criterion 1, criterion 2 at λ = 10 and criterion 3 at λ = 1.

    Returns
    -------
    Figure
        A new figure with two axes.
    """
    if not rules:
        raise ValueError(f"rules must hold at least one (lam, penalty); got {rules!r}.")
    pairs = list(rules.values() if isinstance(rules, Mapping) else rules)
    counts = pd.DataFrame([round_counts(study.counts(*rule)) for rule in pairs])
    regret = 100 * pd.concat(study.sweep([lam], penalty).regret for lam, penalty in pairs)
    labels = rules if isinstance(rules, Mapping) else [_format_rule(*rule) for rule in pairs]

    figure = plt.figure(figsize=(6.8, 1.5 + 0.55 * len(pairs)), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    counts, positions, handles = _captions.merge_rare_candidates(counts), range(len(pairs)), {}
    starts = counts.cumsum(axis=1) - counts
    for name, colour in colours(counts.columns).items():
        bars = left.barh(positions, counts[name], 0.7, starts[name], color=colour)
        texts = [str(count) if count > 0.12 * study.repetitions else "" for count in counts[name]]
        text_colour = INK if relative_luminance(colour) > 0.22 else "white"
        left.bar_label(bars, texts, label_type="center", color=text_colour, fontsize=10)
        handles[name] = bars[0]
    left.set_yticks(positions, map(escape_text, labels))
    left.invert_yaxis()
    left.set(xlabel=_captions.format_count_label(study), ylabel="rule", xlim=(0, study.repetitions))
    if study.has_true_errors:
        bars = right.barh(positions, regret["mean"], 0.7, xerr=2 * regret["error"], color=TRAIN)
        right.bar_label(bars, fmt="%.2f", padding=3, fontsize=10)
    right.set(xmargin=0.3, xlabel=_captions.format_regret_label(study, "regret"), xlim=(0, None))
    for ax in left, right:
        ax.grid(False, axis="y")
    add_legend(figure, handles, **LEGEND_ABOVE)
    return figure


def sweep(study: Study, lams: Iterable[float], penalty: Penalty = "variance") -> Figure:
    """Draw the counts against λ, beside the change in regret from λ = 0.

    The bands are two Monte Carlo errors each way. For regret, that is of the paired change.

    Parameters
    ----------
    study : Study
        The results.
    lams : iterable of float
        The weights of the penalty.
    penalty : {"variance", "std", "exp"} or callable, default="variance"
        The function g of the variance estimate.

    Returns
    -------
    Figure
        A new figure with two axes.
    """
    results = study.sweep(sorted(set(lams)), penalty)
    counts, regret = _captions.merge_rare_candidates(results.counts), 100 * results.regret
    figure, (left, right) = plt.subplots(1, 2, figsize=(6.8, 3.6), layout="constrained")
    handles = {
        name: _draw_band(left, counts[name], results.counts_error.get(name, 0), colour)
        for name, colour in colours(counts.columns).items()
    }
    xlabel = _captions.format_lam_label(penalty)
    left.set(xlabel=xlabel, ylabel=_captions.format_count_label(study), ylim=(0, None))
    right.axhline(0, color="0.5", linewidth=1)
    _draw_band(right, regret["change"], regret["change_error"], INK)
    right.set(xlabel=xlabel, ylabel=_captions.format_regret_label(study, "change in regret"))
    add_legend(figure, handles, **LEGEND_ABOVE)
    return figure


def rules(
    benchmark: Benchmark,
    names: Sequence[str],
    *,
    n: int = 200,
    pool: str | None = None,
    baseline: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw some rules' mean regret in a benchmark, or its change from a baseline rule.

    Each stage has its own marker, with bars of two Monte Carlo errors each way.

    Parameters
    ----------
    benchmark : Benchmark
        The stored results.
    names : list of str
        The rules to draw.
    n : int, default=200
        The sample size.
    pool : str, optional
        One pool of candidates. By default, the mean over the pools.
    baseline : str, optional
        Draw each rule's change from this rule.
    ax : Axes, optional
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from vrsel import studies
    >>> ax = rules(studies.benchmark(), ["5-fold", "committee"])
    >>> ax.get_xlabel()
    'mean regret (points)'
    >>> plt.close(ax.figure)
    """
    ax = ax or plt.subplots(figsize=(6.8, 1.3 + 0.38 * len(names)))[1]
    column = "regret" if baseline is None else "change"
    stages = {"development": ("o", "white", -0.15), "confirmation": ("s", TEST, 0.15)}
    for stage, (marker, fill, offset) in stages.items():
        table = benchmark.compare(names, stage, n, pool, baseline=baseline)
        x, y, margin = table[column], np.arange(len(names)) + offset, 2 * table[f"{column} error"]
        ax.errorbar(x, y, xerr=margin, fmt=marker, color=TEST, mfc=fill, label=f"{stage} sets")
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.locator_params(axis="x", nbins=6)
    ax.set_yticks(range(len(names)), map(escape_text, names))
    label = "mean regret" if baseline is None else f"change in regret from {escape_text(baseline)}"
    ax.set(xlabel=f"{label} (points)", ylabel="rule", ylim=(len(names) - 0.5, -0.5))
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return ax


def _format_rule(lam: float, penalty: Penalty) -> str:
    name = _captions.PENALTY_LABELS.get(str(penalty), "own penalty")
    return f"{name}\nλ = {lam:g}" if lam else "criterion 1"


def _draw_band(ax: Axes, y: pd.Series, error: pd.Series, colour: str) -> Line2D:
    ax.fill_between(y.index, y - 2 * error, y + 2 * error, color=colour, alpha=0.18, linewidth=0)
    return ax.plot(y, color=colour, marker="o" if len(y) <= 12 else "", ms=4)[0]
