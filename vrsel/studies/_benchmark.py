"""The stored results of the regret and everyday benchmarks, and paired comparisons of rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vrsel._utils import storage
from vrsel.studies._experiments import RESULTS_DIRECTORY

LEVELS = ["stage", "n", "data set", "draw", "pool"]


@dataclass(frozen=True, eq=False)
class Benchmark:
    """Each rule's regret, in percentage points, on each sample and pool of candidates.

    `benchmark` and `everyday` return one.

    Attributes
    ----------
    regrets : DataFrame
        A column for each rule, indexed by stage, n, data set, draw and pool. NaN marks a rule
        that does not apply there, or was not run.
    fits : Series
        The cross-validation fits that each rule makes for each candidate.
    settings : dict
        The seed, the sizes, the candidates' hyperparameters and the library versions.
    """

    regrets: pd.DataFrame
    fits: pd.Series
    settings: dict[str, Any]

    def rows(
        self, rules: Sequence[str], stage: str, n: int = 200, pool: str | None = None
    ) -> pd.DataFrame:
        """Return the regrets of some rules, on the samples where all of them were run.

        Parameters
        ----------
        rules : list of str
            Names from ``fits.index``.
        stage : {"development", "confirmation"}
            The group of data sets.
        n : int, default=200
            The sample size: 100, 200 or 1000.
        pool : str, optional
            One pool of candidates. By default, all.

        Returns
        -------
        DataFrame
            The selected rows and columns of ``regrets``.
        """
        if unknown := [rule for rule in rules if rule not in self.fits.index]:
            raise ValueError(f"No rule {unknown[0]!r}. Choose from {self.fits.index.tolist()}.")
        selected = self.regrets[list(dict.fromkeys(rules))].dropna()
        for level, value in {"stage": stage, "n": n, "pool": pool}.items():
            if value is None:
                continue
            level_values = selected.index.get_level_values(level)
            if value not in level_values:
                choices = level_values.unique().tolist()
                raise ValueError(f"For these rules, {level} must be in {choices}; got {value!r}.")
            selected = selected[level_values == value]
        return selected

    def compare(
        self,
        rules: Sequence[str],
        stage: str,
        n: int = 200,
        pool: str | None = None,
        *,
        baseline: str | None = None,
    ) -> pd.DataFrame:
        """Return each rule's mean regret, and its difference from that of a baseline rule.

        Parameters
        ----------
        rules : list of str
            Names from ``fits.index``.
        stage : {"development", "confirmation"}
            The group of data sets. Each data set counts equally.
        n : int, default=200
            The sample size: 100, 200 or 1000.
        pool : str, optional
            One pool of candidates. By default, the mean over all.
        baseline : str, optional
            The rule to compare with. By default, the first of ``rules``.

        Returns
        -------
        DataFrame
            A row for each rule, with its ``fits``, its ``regret`` and the ``change`` from the
            baseline. ``regret error`` and ``change error`` are Monte Carlo standard errors for
            these data sets, the second paired by sample. ``better on`` counts the data sets on
            which the rule's mean regret is below the baseline's. ``worst set`` is the data set with
            its largest mean regret, which is ``worst regret``.
        """
        baseline = rules[0] if baseline is None else baseline
        regrets = self.rows([*rules, baseline], stage, n, pool)
        regrets = regrets.groupby(["data set", "draw"]).mean()  # the pools share a sample
        changes = regrets.sub(regrets[baseline], axis=0)
        columns = {"fits": self.fits}
        for name, values in {"regret": regrets, "change": changes}.items():
            by_set = values.groupby("data set")
            columns[name] = by_set.mean().mean()
            columns[f"{name} error"] = np.sqrt((by_set.sem() ** 2).mean() / by_set.ngroups)
        set_means = regrets.groupby("data set").mean()
        columns["better on"] = set_means.lt(set_means[baseline], axis=0).sum()
        columns |= {"worst set": set_means.idxmax(), "worst regret": set_means.max()}
        table = pd.DataFrame({name: column[list(rules)] for name, column in columns.items()})
        return table.rename_axis("rule")


def benchmark() -> Benchmark:
    """Return the regret benchmark's stored results.

    Returns
    -------
    Benchmark
        The regrets in error rate, for three pools of candidates.

    Examples
    --------
    >>> from vrsel import studies
    >>> studies.benchmark().compare(["5-fold", "committee"], "confirmation")["fits"].tolist()
    [5, 6]
    """
    archive = storage.read_archive(RESULTS_DIRECTORY / "benchmark.npz", "benchmark")
    return _make_benchmark(archive, slice(None))


def everyday(metric: str = "accuracy") -> Benchmark:
    """Return the everyday benchmark's stored results on one metric.

    Parameters
    ----------
    metric : {"accuracy", "balanced accuracy", "AUC", "log loss", "F1", "cost"}
        The metric that each rule optimizes, and by which it is measured.

    Returns
    -------
    Benchmark
        The regrets: 100 times each rule's loss, minus that of the best single candidate.

    Examples
    --------
    >>> from vrsel import studies
    >>> studies.everyday("F1").compare(["greedy", "committee"], "confirmation")["fits"].tolist()
    [5, 6]
    """
    archive = storage.read_archive(RESULTS_DIRECTORY / "everyday.npz", "benchmark")
    metrics = archive["pool"]  # there is one pool, so that level holds the metric
    if metric not in metrics:
        raise ValueError(f"metric must be in {pd.unique(metrics).tolist()}; got {metric!r}.")
    return _make_benchmark(archive, metrics == metric)


def certainty() -> pd.DataFrame:
    """Return what `~vrsel.compare` reported for each sample of the everyday benchmark.

    Returns
    -------
    DataFrame
        A row for each ``stage`` ("development", "confirmation" or "simulation"), ``n``,
        ``data set``, ``draw`` and ``metric``. The other columns are:

        - ``true``, ``estimate``, ``low``, ``high``: the winner's true score, and its 95%
          confidence interval. With the prefix ``committee``: the same for the committee.
        - ``plain``, ``plain low``, ``plain high``: the winner's mean over the splits, with Wilson's
          interval. ``binomial width`` is the width of Wilson's interval around ``estimate``.
        - ``kept``, ``kept best``: the number of contenders, and 1 if they include the candidate
          that is best on average. With the prefix ``MCS``: the same for a model confidence set.
        - ``nested``, ``nested true``: the estimate of nested cross-validation, and the true score.
        - ``committee slope``: the calibration slope of the committee's probabilities.

    Examples
    --------
    >>> from vrsel import studies
    >>> studies.certainty()["stage"].nunique()
    3
    """
    return pd.DataFrame(storage.read_archive(RESULTS_DIRECTORY / "certainty.npz", "table"))


def _make_benchmark(archive: dict[str, Any], rows: slice | np.ndarray) -> Benchmark:
    index = pd.MultiIndex.from_arrays([archive[level][rows] for level in LEVELS], names=LEVELS)
    fits = pd.Series(archive["fits"], name="fits").rename_axis("rule")
    regrets = pd.DataFrame(100 * archive["regrets"][rows].astype(float), index, fits.index)
    return Benchmark(regrets, fits, archive["settings"])
