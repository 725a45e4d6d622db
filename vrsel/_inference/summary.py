"""A comparison in words: the paragraph for a report, and the display."""

from collections.abc import Iterator, Sequence
from html import escape

import numpy as np
import pandas as pd

from vrsel._cross_validation.results import CVResults
from vrsel._cross_validation.splits import count_half_splits, is_blocked
from vrsel._inference.design import describe_design, is_time_ordered
from vrsel._scoring.metric import Metric
from vrsel._utils.formatting import escape_math, format_html_table, format_label, join_truncated

COLUMNS = "gap", "gap low", "gap high", "contender", "fit seconds"
MAX_DISPLAYED_ROWS = 30

_METRIC_NAMES = {"roc_auc": "AUC", "brier_score": "Brier score", "f1": "F1"}
_METRIC_NAMES |= {"roc_auc_ovr": "one-vs-rest AUC", "roc_auc_ovo": "one-vs-one AUC"}
_METRIC_NAMES |= {"matthews_corrcoef": "Matthews correlation", "cohen_kappa": "Cohen's kappa"}
_AVERAGE_NAMES = {"macro": "macro-averaged", "micro": "micro-averaged", "weighted": "weighted"}


def describe_metric(metric: Metric, classes: np.ndarray, known_label: str | None = None) -> str:
    """Name a metric as a report would, with its positive class unless that is ``known_label``."""
    base, _, average = str(metric.name).rpartition("_")
    if not base or average not in _AVERAGE_NAMES:
        base, average = str(metric.name), ""
    if base == "roc_auc" and len(classes) > 2:
        base = "roc_auc_ovr"
    text = _METRIC_NAMES.get(base, base.replace("_", " "))
    if metric.positive_index is None:
        return f"{_AVERAGE_NAMES[average]} {text}" if average else text
    label = format_label(classes[metric.positive_index])
    return text if label == known_label else f"{text} for positive class {label}"


def describe_classes(classes: Sequence | np.ndarray) -> str:
    """Return text such as ``class 1`` or ``classes 0 and 2``."""
    noun = "class" if len(classes) == 1 else "classes"
    return f"{noun} {join_words([format_label(label) for label in classes])}"


def join_words(items: Sequence[str], max_count: int = 12) -> str:
    """Join items as a sentence would, with "and" before the last."""
    if not 2 <= len(items) <= max_count:
        return join_truncated(items, max_count)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def format_number(value: float) -> str:
    """Return three decimals, or fewer for a large value. Zero has no sign."""
    return f"{value:z,.{_count_decimals(abs(value))}f}"


def format_estimate(row: np.ndarray, prefix: str = "") -> str:
    """Return text such as ``0.800 (0.750 to 0.900)``, with ``prefix`` before the interval."""
    estimate, low, high = row
    if np.isnan(estimate):
        return "undefined"
    interval = f"{prefix}{format_number(low)} to {format_number(high)}"
    return f"{format_number(estimate)} ({'no interval' if np.isnan(low) else interval})"


def _count_decimals(magnitude: float) -> int:
    return 0 if magnitude >= 1000 else 1 if magnitude >= 10 else 3


def write_summary(
    results: CVResults,
    metrics: Sequence[Metric],
    table: pd.DataFrame,
    contenders: Sequence[str],
    performance: pd.DataFrame,
    *,
    level: float,
    subject: str | None,
    facts: Sequence[str],
) -> str:
    """Write the paragraph for a report.

    Parameters
    ----------
    results : CVResults
        The held-out predictions of the candidates that were not dropped from a race.
    metrics : sequence of Metric
        The first one chose the winner.
    table : DataFrame
        ``Comparison.table``: the winner first, and the baseline last.
    contenders : sequence of str
        The contenders at ``level``, the winner first.
    performance : DataFrame
        The estimates and intervals of ``subject`` at ``level``, a row for each metric.
    level : float
        The confidence level.
    subject : str or None
        The candidate to report on, or None for the committee.
    facts : sequence of str
        The facts of the notes.

    Returns
    -------
    str
        One paragraph, without line breaks.
    """
    classes = results.targets.classes
    indices = [metric.positive_index for metric in metrics if metric.positive_index is not None]
    label = format_label(classes[indices[0]]) if len(set(indices)) == 1 else None
    names = [describe_metric(metric, classes, label) for metric in metrics]
    prefix = f"{100 * level:g}% CI "
    values = [format_estimate(row, prefix) for row in performance.to_numpy()]
    estimates = [f"{name} = {value}" for name, value in zip(names, values, strict=True)]
    model = subject or "a weighted committee of the classifiers (a super learner)"
    baseline = format_number(table.iloc[-1, 0])
    sentences = [
        *_describe_comparison(results, names[0], table, contenders, level),
        *([] if label is None else [f"The positive class is {label}."]),
        f"For {model}, we estimate {join_words(estimates, len(estimates))}.",
        *_describe_method(results, subject, contenders[0], performance["low"].notna().any()),
        f"The {names[0]} of a baseline that ignores the features was {baseline}.",
    ]
    return " ".join([*sentences, *facts])


def _describe_design(results: CVResults) -> str:
    splits, count = results.splits, len(results.splits)
    if not all(len(train) for train, _ in splits):
        return f"their saved predictions for {count} test {'set' if count == 1 else 'sets'}"
    if half_count := count_half_splits(splits):
        return (
            f"blocked {half_count // 2}×2 cross-validation (Wang et al., 2014), extended by "
            f"leaving out each of its {count - half_count} blocks in turn"
        )
    if count > 2 and is_blocked(splits):
        return f"blocked {count // 2}×2 cross-validation"
    if count == 1:
        return f"testing once, on {len(splits[0][1]):,} held-out rows"
    if is_time_ordered(results.splits):
        return f"testing {count} times on rows that come after the training rows"
    tested = np.concatenate(results.targets.test_indices)
    is_k_fold = (np.bincount(tested, minlength=len(results.targets.y_true)) == 1).all()
    return f"{count}-fold cross-validation" if is_k_fold else f"cross-validation on {count} splits"


def _describe_data(results: CVResults) -> str:
    targets = results.targets
    counts = zip(np.bincount(targets.y_true), map(format_label, targets.classes), strict=True)
    classes = join_words([f"{count:,} of class {label}" for count, label in counts], 6)
    noun = "weighted rows" if "sample_weight" in targets.score_params else "rows"
    groups = "" if targets.group_index is None else f" in {targets.group_index.max() + 1:,} groups"
    return f"{len(targets.y_true):,} {noun} ({classes}){groups} by {_describe_design(results)}"


def _describe_comparison(
    results: CVResults, metric: str, table: pd.DataFrame, contenders: Sequence[str], level: float
) -> Iterator[str]:
    """Say what was compared, who won, and who was or was not ruled out."""
    finishers, contender_set = set(results.successful_names), set(contenders)
    winner, *others = [name for name in table.index[:-1] if name not in results.failures]
    if not others:
        yield f"We evaluated {winner} on {_describe_data(results)}."
        return
    yield f"We compared {len(others) + 1:,} classifiers on {_describe_data(results)}."
    yield f"The best mean {metric} was that of {winner}."
    if dropped := [name for name in others if name not in finishers]:
        yield f"We stopped fitting {join_words(dropped)} early, as clearly behind."
    others = [name for name in others if name in finishers]
    ruled_out = [name for name in others if name not in contender_set]
    outcomes = {"ruled out": ruled_out, "could not rule out": contenders[1:]}
    clauses = ", and ".join(f"{verb} {join_words(x)}" for verb, x in outcomes.items() if x)
    if table.loc[others, "gap low"].notna().any():
        test = f"Testing which is the best at the {100 * (1 - level):.3g}% significance level"
        yield f"{test}, and allowing for the choice of the winner, we {clauses}."
    elif others:
        yield f"The gaps to {join_words(others)} could not be tested."


def _describe_method(
    results: CVResults, subject: str | None, best_name: str, has_interval: bool
) -> Iterator[str]:
    """Say how the model was chosen, and how its estimates and intervals were made."""
    units = "rows" if results.targets.group_index is None else "groups"
    if subject is None:
        yield f"It was tested on {units} that were not used to learn its weights."
    elif subject != best_name:
        yield "It was not the winner: we chose it by name, and made no correction for that choice."
    elif len(results.successful_names) > 1:
        method = f"a bootstrap over the {units} (Tsamardinos et al., 2018)"
        yield f"As it was the winner, the estimates are corrected for that choice by {method}."
    share = np.mean([len(train) for train, _ in results.splits]) / len(results.targets.y_true)
    if len(describe_design(results.splits, len(results.targets.y_true)).stages) > 1:
        yield "The estimates are extrapolated from two training sizes to a fit on all the rows."
    elif share:
        yield f"The models were trained on {share:.0%} of the rows; a fit on all may do better."
    if units == "rows" and is_time_ordered(results.splits):
        units = "rows, taken in consecutive blocks,"
    if has_interval:
        sources = f"the sampling of the test {units} and for the variation between fits"
        yield f"The confidence intervals (CI) use Student's t, and allow for {sources}."


def _format_column(column: pd.Series) -> pd.Series:
    """Return a column of floats as text, all with the same number of decimals."""
    if column.dtype.kind != "f":
        return column
    decimals = _count_decimals(column.abs().max())
    return column.map(lambda value: "–" if np.isnan(value) else f"{value:z,.{decimals}f}")


def _list_display_parts(
    table: pd.DataFrame, performance: pd.DataFrame, notes: Sequence[str]
) -> list[str | pd.DataFrame]:
    contenders = table.index[table["contender"]].tolist()
    heading = "Means over the splits, for ranking. Each gap to the winner has a 95% interval."
    if len(table) > MAX_DISPLAYED_ROWS + 1:
        heading += f" These are the best {MAX_DISPLAYED_ROWS} of {len(table) - 1:,} in .table."
        table = table.iloc[[*range(MAX_DISPLAYED_ROWS), -1]]
    means = table.rename(columns={name: f"mean {name}" for name in performance.index})
    return [
        f"Winner: {table.index[0]}. Contenders at 95%: {join_words(contenders)}.",
        *(f"Caution: {note}" for note in notes),
        heading,
        means.apply(_format_column),
        "Corrected estimates for the winner, with 95% intervals. Report these:",
        performance.apply(_format_column, axis="columns"),
    ]


def format_text(table: pd.DataFrame, performance: pd.DataFrame, notes: Sequence[str]) -> str:
    """Return the display for a terminal, from a comparison's table, performance and notes."""
    parts = _list_display_parts(table, performance, notes)
    return "\n".join(part if isinstance(part, str) else part.to_string() for part in parts)


def format_html(table: pd.DataFrame, performance: pd.DataFrame, notes: Sequence[str]) -> str:
    """Return the display for a notebook, from the arguments of `format_text`."""
    return "".join(
        f"<p>{escape_math(escape(part))}</p>" if isinstance(part, str) else format_html_table(part)
        for part in _list_display_parts(table, performance, notes)
    )
