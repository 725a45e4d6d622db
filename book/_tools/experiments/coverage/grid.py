"""The cells of the benchmark. They were declared before the estimator was tuned."""

from dataclasses import dataclass
from typing import Any

from book._tools.experiments.coverage.populations import (
    CONFIRMATION_TABLES,
    DEVELOPMENT_TABLES,
    GROUPED_TABLES,
)

MAIN_METRICS = ("accuracy", "balanced_accuracy", "roc_auc")
ALL_METRICS = (*MAIN_METRICS, "average_precision", "f1", "log_loss", "custom")
CLINICAL_METRICS = (
    *("sensitivity", "specificity", "positive_predictive_value", "negative_predictive_value"),
    *("matthews_corrcoef", "cohen_kappa", "calibration_slope"),
)
COMMITTEE_CELLS = ("confirmation, 200 rows", "confirmation, 1,000 rows", "200 rows", "40 subjects")
RACE_CELLS = (
    *("2,000 rows", "12 unequal sites", "8 sites, equal rules", "3% of 400 rows"),
    *("late tree and LDA", "2 equal 1-NN", "time series"),
)
MARGINS = {"confirmation, 200 rows": 0.04, "200 rows": 0.03, "40 subjects": 0.06}
SAMPLE_SIZE_CHECK_COUNT = 60  # the first samples of each cell with a margin


@dataclass(frozen=True)
class Design:
    """How a cell's samples are drawn, split and scored.

    ``n_groups`` groups share the ``n_rows`` rows, in equal or log-normal parts. Without ``n_rows``,
    each group is drawn whole. Each of ``metrics`` chooses a winner of its own, and
    ``secondary_metrics`` are reported for the winner of the last.
    """

    n_rows: int | None
    pool: str = "mixed"
    metrics: tuple[str, ...] = ("accuracy", "roc_auc")
    secondary_metrics: tuple[str, ...] = ()
    cv: str = "default"
    n_groups: int | None = None
    has_equal_groups: bool = True
    has_subgroup: bool = False
    has_nested_cv: bool = False


@dataclass(frozen=True)
class Cell:
    """A design, and the populations from which its samples are drawn in turn."""

    family: str
    name: str
    populations: tuple[str, ...]
    design: Design
    n_samples: int = 400

    def get_population(self, seed: int) -> str:
        """Return the name of the population of sample number ``seed``."""
        return self.populations[seed % len(self.populations)]

    @property
    def race_metrics(self) -> tuple[str, ...]:
        """The metrics on which the race is replayed."""
        if self.family == "confirmation":
            return "accuracy", "roc_auc"
        return self.design.metrics[:1] if self.name in RACE_CELLS else ()

    @property
    def has_committee(self) -> bool:
        """Whether the committee's interval is checked."""
        return self.name in COMMITTEE_CELLS

    @property
    def margin(self) -> float | None:
        """The margin for which a sample size is estimated, if it is."""
        return MARGINS.get(self.name)


def _make_cell(family: str, name: str, population: str, n_rows: int, **options: Any) -> Cell:
    return Cell(family, name, (population,), Design(n_rows, **options))


def _make_real_cells(stage: str, tables: tuple[str, ...]) -> list[Cell]:
    small = Design(200, "real", ALL_METRICS, has_nested_cv=True)
    large = Design(1000, "real", ALL_METRICS)
    return [
        Cell(stage, f"{stage}, 200 rows", tables, small, n_samples=600),
        Cell(stage, f"{stage}, 1,000 rows", tables, large, n_samples=300),
    ]


_ACCURACY = ("accuracy",)
_RARE_CLASS_METRICS = ("balanced_accuracy", "roc_auc", "average_precision", "f1")

SIMULATED_CELLS = [
    _make_cell("rows", "50 rows", "gaussians", 50, metrics=("accuracy", "roc_auc", "log_loss")),
    _make_cell("rows", "200 rows", "gaussians", 200, has_subgroup=True),
    _make_cell("rows", "2,000 rows", "gaussians", 2000, pool="Gaussian", has_subgroup=True),
    _make_cell("rows", "20,000 rows", "gaussians", 20_000, pool="Gaussian", metrics=_ACCURACY),
    _make_cell("groups", "5 sites", "sites", 200, n_groups=5),
    _make_cell("groups", "8 sites", "sites", 240, n_groups=8),
    _make_cell("groups", "12 unequal sites", "sites", 300, n_groups=12, has_equal_groups=False),
    _make_cell("groups", "8 sites, equal rules", "sites", 320, n_groups=8, pool="5 equal rules"),
    _make_cell(
        "groups",
        "100 unequal sites",
        "sites",
        1000,
        pool="Gaussian",
        n_groups=100,
        has_equal_groups=False,
        has_subgroup=True,
    ),
    _make_cell("groups", "40 subjects", "subjects", 200, n_groups=40),
    _make_cell("groups", "18 subjects, few errors", "easy subjects", 360, n_groups=18),
    _make_cell("classes", "7% of 200 rows", "7% positive", 200, metrics=_RARE_CLASS_METRICS),
    _make_cell("classes", "3% of 400 rows", "3% positive", 400, metrics=_RARE_CLASS_METRICS),
    _make_cell(
        "classes",
        "10 classes",
        "ten classes",
        300,
        pool="Gaussian",
        metrics=("accuracy", "balanced_accuracy", "log_loss"),
    ),
    _make_cell("classes", "weighted rows", "weighted gaussians", 400, pool="Gaussian"),
    _make_cell(
        "classes",
        "clinical metrics",
        "25% positive",
        300,
        pool="Gaussian",
        metrics=("roc_auc",),
        secondary_metrics=CLINICAL_METRICS,
    ),
    _make_cell("learners", "stable rule", "gaussians", 200, pool="fixed rule"),
    _make_cell("learners", "stable rule, few errors", "easy gaussians", 100, pool="fixed rule"),
    _make_cell("learners", "unstable tree", "gaussians", 200, pool="full tree", metrics=_ACCURACY),
    _make_cell("learners", "late tree", "one feature of 8", 70, pool="late tree"),
    _make_cell("learners", "late tree and LDA", "one feature of 8", 70, pool="late tree and LDA"),
    _make_cell(
        "learners",
        "QDA on wide data",
        "5 features of 20",
        100,
        pool="QDA",
        metrics=("accuracy", "log_loss"),
    ),
    _make_cell(
        "learners",
        "2 equal 1-NN",
        "mislabeled clusters",
        200,
        pool="2 equal 1-NN",
        metrics=_ACCURACY,
    ),
    _make_cell("learners", "2 equal LDA, 7% positive", "7% positive", 200, pool="2 equal LDA"),
    _make_cell(
        "learners",
        "100 equal rules",
        "100 features",
        200,
        pool="100 equal rules",
        metrics=_ACCURACY,
    ),
    _make_cell("splits", "5-fold", "gaussians", 200, cv="5-fold"),
    _make_cell("splits", "5-fold, 3 repeats", "gaussians", 200, cv="repeated"),
    _make_cell("splits", "leave one site out", "sites", 200, cv="leave one group out", n_groups=10),
    _make_cell("splits", "time series", "sites", 600, cv="time series", n_groups=60),
]
GROUPED_CELL = Cell(
    "confirmation",
    "confirmation, 24 groups",
    tuple(GROUPED_TABLES),
    Design(None, "real", n_groups=24),
    n_samples=300,
)
STORED_CELLS = [
    *_make_real_cells("confirmation", tuple(CONFIRMATION_TABLES)),
    GROUPED_CELL,
    *SIMULATED_CELLS,
]
DEVELOPMENT_CELLS = _make_real_cells("development", DEVELOPMENT_TABLES)  # for tuning the estimator
CELLS = {cell.name: cell for cell in STORED_CELLS + DEVELOPMENT_CELLS}
