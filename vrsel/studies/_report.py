"""Tables of a study's counts and regret, beside the paper's counts."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from vrsel.criterion import Penalty, check_lam
from vrsel.studies._experiments import PUBLISHED, origin, paper
from vrsel.studies._study import TOO_FEW_TEST_ROWS, Study, round_counts

type Rule = tuple[float, Penalty]

# Each penalty's criterion number, and the λ that the book uses where the paper's is lost.
_CRITERIA: dict[Penalty, tuple[int, float]] = {"variance": (2, 10), "std": (3, 1)}


def published(
    study: Study, experiment: str, lam: float = 0, penalty: Penalty = "variance"
) -> float:
    """Return the target's published count for a study and a rule.

    Parameters
    ----------
    study : Study
        Only the whole of ``paper(experiment)`` has published counts.
    experiment : {"data1", "data2", "letter", "magic", "avila"}
        The paper's experiment.
    lam : float, default=0
        The weight of the penalty. Avila's two values are lost, so its counts are returned for
        the book's: 10 for criterion 2, and 1 for criterion 3.
    penalty : {"variance", "std", "exp"} or callable, default="variance"
        The function g of the variance estimate.

    Returns
    -------
    float
        The count in 1,000 repetitions, or NaN if the paper has none for these settings.

    Examples
    --------
    >>> study = paper("letter")
    >>> published(study, "letter", 5, "std"), published(study, "letter", 0.5, "std")
    (630.0, nan)
    """
    column, _ = _find_published_rule(experiment, lam, penalty)
    settings = paper(experiment).settings
    keys = settings.keys() - {"versions", "stored"}
    is_same = study.repetitions == 1000 and all(study.settings.get(k) == settings[k] for k in keys)
    return float(PUBLISHED.loc[experiment, column]) if is_same and column else np.nan


def report(
    study: Study,
    rules: Mapping[str, Rule] | Iterable[float],
    experiment: str | None = None,
    *,
    penalty: Penalty = "variance",
    target: str | None = None,
    most_stable: bool = False,
) -> pd.DataFrame:
    """Tabulate a study's counts and regret, as in the paper's Tables 3 to 8.

    Parameters
    ----------
    study : Study
        The results.
    rules : dict or list of float
        A dict from each column's name to its ``(lam, penalty)``, or the values of λ.
    experiment : {"data1", "data2", "letter", "magic", "avila"}, optional
        Add the target's count in the paper, wherever `published` gives one.
    penalty : {"variance", "std", "exp"} or callable, default="variance"
        The penalty for a list of λ.
    target : str, optional
        The candidate whose change in count is shown. By default it is the experiment's target,
        or else the candidate that is picked most often at λ = 0.
    most_stable : bool, default=False
        Add a column of `Study.smallest_variance_counts`.

    Returns
    -------
    DataFrame
        Text, with a column for each rule. Each number has its Monte Carlo error after ±. The
        counts are rounded so that they sum to the repetitions, and regret is in percentage
        points. Changes are from λ = 0.

    Examples
    --------
    >>> table = report(paper("letter"), [0, 5], "letter", penalty="std")
    >>> table.loc["SVM, published"].tolist()
    ['473', '630']
    """
    if not (has_names := isinstance(rules, Mapping)):
        rules = {f"λ = {lam:.12g}": (lam, penalty) for lam in check_lam(list(rules)).ravel()}
    paper_target = PUBLISHED["target"].get(experiment)
    if target is None:
        target = paper_target if paper_target in study.names else study.counts().idxmax()
    elif target not in study.names:
        raise ValueError(f"target must be one of {study.names}; got {target!r}.")

    columns = {}
    for name, rule in rules.items():
        _, lam_note = _find_published_rule(experiment, *rule) if experiment else (None, "")
        count_cells, regret_cells = _format_results(study, rule, target)
        if experiment and target == paper_target:
            count_cells[f"{target}, published"] = _format_published(study, experiment, rule)
        lam_cell = {"λ": f"{rule[0]:g}{lam_note}"} if has_names else {}
        columns[name] = lam_cell | count_cells | regret_cells
    if most_stable:
        counts = study.smallest_variance_counts()
        binomial_errors = np.sqrt(counts * (study.repetitions - counts) / (study.repetitions - 1))
        columns["most stable"] = _format_counts(counts, binomial_errors)
    return pd.DataFrame(columns).fillna("").rename_axis(columns=origin(study))


def _format_results(study: Study, rule: Rule, target: str) -> tuple[dict[str, str], dict[str, str]]:
    """Return the cells of one rule's counts, and those of its regret."""
    lam, penalty = rule
    sweep = study.sweep([lam], penalty)
    counts, regret = sweep.counts.iloc[0], 100 * sweep.regret.iloc[0]
    change = round_counts(counts)[target] - round_counts(study.counts())[target]
    count_cells = _format_counts(counts, sweep.counts_error.iloc[0])
    count_change = f"{change:+} ± {sweep.count_change_error[target].iloc[0]:.0f}"
    count_cells[f"{target}, change"] = count_change if lam else ""
    if not study.has_true_errors:
        return count_cells, {"regret (points)": TOO_FEW_TEST_ROWS}
    return count_cells, {
        "regret (points)": f"{regret['mean']:.2f} ± {regret['error']:.2f}",
        "regret, change": f"{regret['change']:+z.2f} ± {regret['change_error']:.2f}" if lam else "",
    }


def _format_counts(counts: pd.Series, errors: pd.Series) -> dict[str, str]:
    return {name: f"{count} ± {errors[name]:.0f}" for name, count in round_counts(counts).items()}


def _format_published(study: Study, experiment: str, rule: Rule) -> str:
    count = published(study, experiment, *rule)
    if np.isnan(count):
        return "–"
    note = {"data1": " (derived)" if rule[1] == "variance" else "", "avila": " (λ unknown)"}
    return f"{count:.0f}{note.get(experiment, '') if rule[0] else ''}"


def _find_published_rule(experiment: str, lam: float, penalty: Penalty) -> tuple[str | None, str]:
    """Return the column of `PUBLISHED` for a rule, if it has one, and a note on whose λ it is."""
    if experiment not in PUBLISHED.index:
        raise ValueError(f"experiment must be one of {list(PUBLISHED.index)}; got {experiment!r}.")
    if lam == 0:
        return "criterion 1", ""
    if penalty in _CRITERIA:
        number, default_lam = _CRITERIA[penalty]
        paper_lam = PUBLISHED.loc[experiment, f"lam {number}"]
        if lam == paper_lam or (np.isnan(paper_lam) and lam == default_lam):
            return f"criterion {number}", " (the paper's)" if lam == paper_lam else " (ours)"
    return None, " (yours)"
