"""The figures that the book draws more than once. Needs the ``plots`` extra."""

from vrsel import _captions

try:
    from vrsel.plots._comparison import calibration, comparison, forest, precision_recall, roc
    from vrsel.plots._cross_validation import fold_errors, path, splits
    from vrsel.plots._studies import counts_and_regret, rules, sweep
    from vrsel.plots._style import colours, style
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}. {_captions.INSTALL_HINT}", name=error.name) from error

__all__ = [
    "calibration",
    "colours",
    "comparison",
    "counts_and_regret",
    "fold_errors",
    "forest",
    "path",
    "precision_recall",
    "roc",
    "rules",
    "splits",
    "style",
    "sweep",
]
