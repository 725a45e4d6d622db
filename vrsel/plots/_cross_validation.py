"""Figures of one cross-validation: its splits, its fold errors and its λ path."""

from collections.abc import Iterable

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from vrsel import _captions
from vrsel.criterion import Penalty
from vrsel.fold_errors import FoldErrors
from vrsel.plots._style import INK, LEGEND_BESIDE, TEST, TRAIN, add_legend, colours, escape_text

_ROLE_COLOURS = {"unused": "white", "train": TRAIN, "test": TEST}


def splits(
    pairs: Iterable[tuple[ArrayLike, ArrayLike]],
    *,
    blocks: ArrayLike | None = None,
    title: str | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw which rows each split trains on and tests on.

    Parameters
    ----------
    pairs : iterable of (train, test)
        Row indices, as any splitter's ``split`` yields them.
    blocks : array-like, optional
        Each row's block, as from ``BlockedCV.assign``. Rows are then drawn block by block,
        and the blocks are numbered from 1.
    title : str, optional
        A title above the figure.
    legend : bool, default=True
        Whether to draw the legend.
    ax : Axes, optional
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    roles = _encode_roles(pairs, blocks)
    split_count, row_count = roles.shape
    ax = ax or plt.subplots(figsize=(6.8, min(1.3 + 0.28 * split_count, 8)))[1]
    cmap = ListedColormap(list(_ROLE_COLOURS.values()))
    extent = 0, row_count, split_count + 0.5, 0.5
    ax.imshow(roles, cmap, vmin=0, vmax=2, aspect="auto", interpolation="nearest", extent=extent)
    ax.set(xlabel="row", ylabel="split", frame_on=False)
    ax.set_title(escape_text(title or ""), loc="left")
    ax.grid(False)
    if split_count <= 30:
        ax.hlines(np.arange(1.5, split_count), 0, row_count, color="white", linewidth=3)
        ax.set_yticks(range(1, split_count + 1))
    if blocks is not None:
        sizes = np.unique_counts(blocks).counts
        ends = np.cumsum(sizes)
        ax.vlines(ends[:-1], 0.5, split_count + 0.5, color="white", linewidth=1.5)
        ax.set_xlabel("rows, sorted by block")
        ax.set_xticks(ends - sizes / 2, map(str, range(1, len(sizes) + 1)))
    if legend:
        used = np.array(list(_ROLE_COLOURS))[np.unique(roles)]
        handles = {role: Patch(facecolor=_ROLE_COLOURS[role], edgecolor="0.6") for role in used}
        add_legend(ax, handles, **LEGEND_BESIDE)
    return ax


def _encode_roles(pairs: Iterable, blocks: ArrayLike | None) -> np.ndarray:
    """Return each row's index into `_ROLE_COLOURS`, by split, with the rows sorted by block."""
    pairs = [(np.asarray(train), np.asarray(test)) for train, test in pairs]
    if not pairs:
        raise ValueError("pairs holds no splits. A generator of splits can be read only once.")
    indices = np.concatenate([rows for pair in pairs for rows in pair])
    if indices.dtype.kind not in "iu":
        raise ValueError(f"pairs must hold arrays of row indices; got dtype {indices.dtype}.")
    blocks = np.zeros(indices.max() + 1) if blocks is None else np.asarray(blocks)
    if len(blocks) <= indices.max():
        raise ValueError(f"The splits use {indices.max() + 1} rows, but blocks has {len(blocks)}.")
    roles = np.zeros((len(pairs), len(blocks)), int)
    for split_roles, (train, test) in zip(roles, pairs, strict=True):
        split_roles[train], split_roles[test] = 1, 2
    return roles[:, np.argsort(blocks, kind="stable")]


def fold_errors(
    errors: FoldErrors,
    lam: float = 0.0,
    penalty: Penalty = "variance",
    *,
    top: int = 15,
    ax: Axes | None = None,
) -> Axes:
    """Draw each candidate's fold errors, estimate and criterion, with the winner first.

    Parameters
    ----------
    errors : FoldErrors
        The fold errors.
    lam : float, default=0
        The weight of the penalty. At 0 the criterion is the estimate, and is not drawn again.
    penalty : {"variance", "std", "exp"} or callable, default="variance"
        The function g of the variance estimate.
    top : int, default=15
        Draw at most this many candidates. Failed ones come last, and are marked.
    ax : Axes, optional
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    ranking = errors.ranking(lam, penalty)
    shown = _captions.select_top(ranking, top)
    palette = colours(_captions.sort_as_listed(errors, shown.index))
    ax = ax or plt.subplots(figsize=(6.8, 1.5 + 0.42 * len(shown)))[1]
    positions = np.arange(len(shown))
    offsets = np.linspace(-0.2, 0.2, errors.table.shape[1])  # equal errors must not overlap
    for position, (name, row) in enumerate(errors.table.loc[shown.index].iterrows()):
        ax.scatter(row, position + offsets, s=45, color=palette[name], edgecolor="white")
    handles = {"fold error": Line2D([], [], color="0.5", marker="o", linestyle="")}
    (handles["estimate"],) = ax.plot(shown["mean"], positions, "|", color=INK, ms=20, mew=2)
    if lam:
        ax.hlines(positions, shown["mean"], shown["criterion"], color=INK, linewidth=1)
        (handles[f"criterion, λ = {lam:g}"],) = ax.plot(shown["criterion"], positions, "D", c=INK)
    has_failed = ranking["mean"].isna()
    labels = [escape_text(name) + (" (failed)" if has_failed[name] else "") for name in shown.index]
    ax.set_yticks(positions, labels)
    ax.set(xlabel="error", ylabel="candidate", ylim=(len(shown) - 0.5, -0.5))
    if len(ranking) > top:
        note = f" ({has_failed.sum()} failed)" if has_failed.any() else ""
        ax.set_ylabel(f"best {top} of {len(ranking)}{note}")
    ax.grid(False, axis="y")
    add_legend(ax, handles, loc="lower right", bbox_to_anchor=(1, 1), ncols=3, handletextpad=0.1)
    return ax


def path(
    errors: FoldErrors,
    penalty: Penalty = "variance",
    *,
    lam_max: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each candidate's criterion against λ, in bold where it wins.

    Among more than eight candidates, those that never win are grey and unnamed.

    Parameters
    ----------
    errors : FoldErrors
        The fold errors.
    penalty : {"variance", "std", "exp"} or callable, default="variance"
        The function g of the variance estimate. ``"exp"`` adds about λ to every candidate, so λ
        is subtracted in the figure.
    lam_max : float, optional
        The end of the λ axis. By default, 1.5 times the λ of the last change of winner.
    ax : Axes, optional
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    intervals = errors.path(penalty)
    if lam_max is None:
        lam_max = 1.5 * intervals["lam_from"].max() or (2.0 if penalty == "std" else 10.0)
    if not 0 < lam_max < np.inf:
        raise ValueError(f"lam_max must be a positive number; got {lam_max}.")
    intervals = intervals[intervals["lam_from"] < lam_max]
    mean = errors.mean.dropna()
    slope = errors.criterion(1.0, penalty) - mean - (1 if penalty == "exp" else 0)
    named = mean.index if len(mean) <= _captions.MAX_NAMED_CANDIDATES else intervals["candidate"]
    palette = colours(_captions.sort_as_listed(errors, named))

    ax = ax or plt.subplots()[1]
    handles = {name: Line2D([], [], color=colour) for name, colour in palette.items()}
    for name in mean.index:
        ends = [mean[name], mean[name] + lam_max * slope[name]]
        ax.plot([0, lam_max], ends, c=palette.get(name, "0.85"), zorder=2 if name in palette else 1)
    for name, lam_from, lam_to in intervals[["candidate", "lam_from", "lam_to"]].to_numpy():
        lams = np.array([lam_from, min(lam_to, lam_max)])
        ax.plot(lams, mean[name] + lams * slope[name], color=palette[name], linewidth=4.5)
        if lam_from:
            ax.axvline(lam_from, color="0.4", linestyle=":", linewidth=1)
    if failure_count := errors.mean.isna().sum():
        handles[f"({failure_count} failed)"] = Line2D([], [], linestyle="")
    ylabel = "criterion − λ" if penalty == "exp" else "criterion"
    ax.set(xlabel=_captions.format_lam_label(penalty), ylabel=ylabel, xlim=(0, lam_max))
    add_legend(ax, handles, **LEGEND_BESIDE)
    return ax
