"""Choose or combine classifiers when cross-validation is noisy.

The paper's algorithm is five short modules. Read them in this order: ``blocks`` (the splits),
``estimates`` (equations 2, 4 and 5), ``criterion`` (equation 6), ``tuning`` (λ) and
``fold_errors``.

The rest is in layers, each of which imports only from those before it: ``_scoring``,
``_cross_validation``, ``_inference`` and ``_ensemble``; then what users call; then ``studies``,
``plots`` and ``sliders``. A name that begins with an underscore is private.
"""

from importlib import import_module
from importlib.metadata import version
from types import ModuleType
from typing import TYPE_CHECKING

from vrsel import datasets, simulators, studies
from vrsel._compare import compare, compare_predictions
from vrsel._raced_comparison import RacedComparison
from vrsel._table_reader import read_table
from vrsel.blocks import BlockedCV
from vrsel.committee import CommitteeClassifier
from vrsel.comparison import Comparison
from vrsel.evaluation import evaluate
from vrsel.fold_errors import FoldErrors
from vrsel.grid_search import refit_rule
from vrsel.selector import VarianceRegularizedSelector

if TYPE_CHECKING:
    from vrsel import plots as plots
    from vrsel import sliders as sliders

__version__ = version("vrsel")
__all__ = [
    "BlockedCV",
    "CommitteeClassifier",
    "Comparison",
    "FoldErrors",
    "RacedComparison",
    "VarianceRegularizedSelector",
    "compare",
    "compare_predictions",
    "datasets",
    "evaluate",
    "read_table",
    "refit_rule",
    "simulators",
    "studies",
]


def __getattr__(name: str) -> ModuleType:
    """Load the plotting libraries only for those who plot."""
    if name in ("plots", "sliders"):
        return import_module(f"vrsel.{name}")
    raise AttributeError(f"module 'vrsel' has no attribute {name!r}")
