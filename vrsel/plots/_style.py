"""The style, colours and legends that all the figures share."""

from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Any

import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# From Okabe and Ito's and from Tol's palettes for colour-blind readers.
_CLASSIFIER_COLOURS = {
    "svm": "#0072B2",
    "naive bayes": "#E69F00",
    "tree": "#009E73",
    "network": "#CC79A7",
    "5-nn": "#D55E00",
    "least squares": "#56B4E9",
    "logistic": "#332288",
    "forest": "#999933",
}
# Spare colours, each with the classifier that it could be mistaken for.
_SPARE_COLOURS = {
    "#882255": None,
    "#44AA99": "tree",
    "#DDAA33": "naive bayes",
    "#555555": None,
    "#6699CC": "least squares",
    "#EE8866": "5-nn",
}
INK, TRAIN, TEST = "#262626", "#CBD5DF", "#3B4A6B"
LEGEND_ABOVE = {"loc": "outside upper center", "ncols": 4, "columnspacing": 1.2, "handlelength": 1}
LEGEND_BESIDE = {"loc": "upper left", "bbox_to_anchor": (1, 1)}


def style() -> None:
    """Set matplotlib's and seaborn's defaults to the book's style, for all later figures."""
    sns.set_theme(
        style="whitegrid",
        palette=list(_SPARE_COLOURS),
        rc={
            "figure.figsize": (6.8, 3.6),
            "figure.dpi": 120,
            "figure.constrained_layout.use": True,
            "font.family": "DejaVu Sans",  # ships with matplotlib, and has λ, ρ₁ and V̂
            "axes.spines.top": False,
            "axes.spines.right": False,
            "grid.color": "0.91",
            "legend.frameon": False,
        },
    )


def colours(names: Iterable[str]) -> dict[str, str]:
    """Map candidates' names to colours, for use as seaborn's ``palette=``.

    The book's eight classifiers always get their own colour. Other names take the spare
    colours in order, and colours repeat only beyond 14 names.

    Parameters
    ----------
    names : iterable of str
        The candidates.

    Returns
    -------
    dict
        A hexadecimal colour for each name.

    Examples
    --------
    >>> colours(["SVM", "mine"])
    {'SVM': '#0072B2', 'mine': '#882255'}
    """
    unused = dict(_CLASSIFIER_COLOURS)
    fixed = {name: unused.pop(str(name).lower(), None) for name in dict.fromkeys(names)}
    distinct = [colour for colour, similar in _SPARE_COLOURS.items() if similar in (None, *unused)]
    spare = cycle(dict.fromkeys([*distinct, *unused.values(), *_SPARE_COLOURS]))
    return {name: colour or next(spare) for name, colour in fixed.items()}


def escape_text(name: object) -> str:
    """Keep matplotlib from parsing a name as mathematics."""
    return str(name).replace("$", r"\$")


def add_legend(parent: Axes | Figure, handles: Mapping[str, Artist], **options: Any) -> None:
    """Add a legend that shows each name as it is, even one that starts with an underscore."""
    parent.legend(list(handles.values()), list(map(escape_text, handles)), **options)
