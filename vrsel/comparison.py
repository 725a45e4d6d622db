"""`Comparison`: what `compare` found. It holds the inputs, and ``_inference`` computes."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from numbers import Real
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.utils.validation import validate_data

from vrsel import criterion
from vrsel._cross_validation.fitting import refit_candidates
from vrsel._cross_validation.results import CVResults
from vrsel._cross_validation.splits import count_half_splits
from vrsel._cross_validation.task import CVTask, disable_routing
from vrsel._ensemble.cross_fitting import cross_fit_responses
from vrsel._ensemble.decisions import check_objective
from vrsel._inference import summary
from vrsel._inference.analysis import HeldOutResponses, MetricAnalysis, Ranking
from vrsel._inference.baseline import make_baseline_responses
from vrsel._inference.design import describe_design
from vrsel._inference.diagnostics import Note, find_notes
from vrsel._inference.intervals import Difference, Interval, classify_difference
from vrsel._inference.subgroups import estimate_by_subgroup
from vrsel._inference.units import MIN_CLASS_COUNT, assign_folds
from vrsel._predictions_table import write_predictions
from vrsel._scoring.metric import Metric
from vrsel._utils.formatting import join_truncated
from vrsel._utils.types import Data, Label
from vrsel.committee import CommitteeClassifier
from vrsel.estimates import TOLERANCE
from vrsel.fold_errors import FoldErrors

BASELINE = "(baseline)"


class SampleSize(int):
    """A number of rows. With groups, ``n_groups`` says how many groups hold that many rows."""

    n_groups: int | None

    def __new__(cls, n_rows: int, n_groups: int | None = None) -> Self:
        """Return ``n_rows``, with ``n_groups`` attached."""
        size = super().__new__(cls, n_rows)
        size.n_groups = n_groups
        return size

    def __repr__(self) -> str:
        return f"{self:d}" if self.n_groups is None else f"{self:d} rows in {self.n_groups} groups"


class Comparison:
    """What `compare` found. Only `refit` fits anything more.

    Every interval is about the models as refitted on all the rows. Where a method takes the name of
    a model, ``"winner"`` and ``"committee"`` always mean those two. To name a candidate that is
    called so, put its name in a list. A pickled result holds every row of X and y: to share a
    result without them, use `get_predictions`.

    Parameters
    ----------
    cv_results : CVResults
        The held-out predictions. `compare` and `compare_predictions` supply all four arguments.
    metrics : sequence of Metric
        The first one chooses the winner.
    task : CVTask, optional
        The candidates and the data, for `refit`.
    committee : CommitteeClassifier, optional
        An unfitted committee of the candidates, for `refit`.

    Attributes
    ----------
    best_name : str
        The winner: the candidate with the best mean of the first metric over the splits.
    """

    def __init__(
        self,
        cv_results: CVResults,
        metrics: Sequence[Metric],
        task: CVTask | None = None,
        committee: CommitteeClassifier | None = None,
    ):
        self._member_results = cv_results  # a committee can use a candidate without this metric
        self.record = cv_results.score_fits(metrics[0])
        self.metrics, self._task, self._committee = metrics, task, committee
        self._splits = range(len(cv_results.splits))
        names, fits = self.record.successful_names, self.record.fits
        scores = np.array([[fits[name, split].score for split in self._splits] for name in names])
        order = criterion.sort_candidates(-scores.mean(axis=1), scores.var(axis=1))
        self._names, self._cv_scores = [names[i] for i in order], scores.mean(axis=1)[order]
        self.best_name: str = self._names[0]

        targets = cv_results.targets
        design = describe_design(cv_results.splits, len(targets.y_true))
        if targets.group_index is None:
            targets = replace(targets, group_index=design.time_block_index)
        self._analyses = [MetricAnalysis(metric, targets, design) for metric in metrics]

    @property
    def pos_label(self) -> Label | None:
        """The positive class that `compare` was given, if any."""
        return getattr(self._committee, "pos_label", None)

    @property
    def random_state(self) -> int | None:
        """The seed that was used, also when none was passed."""
        return getattr(self._task, "seed", None)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each candidate, best first, then one for the baseline.

        The baseline is the best rule that ignores the features. Each metric is the plain mean over
        the splits, in its own units: report `performance` instead. ``gap`` is the distance behind
        the winner on the first metric. From ``gap low`` to ``gap high`` runs a 95% confidence
        interval for that gap after the refit, which allows for the choice of the winner. A
        candidate is a ``contender`` unless its interval lies above 0. ``fit seconds`` is for one
        split.
        """
        targets, (first, *others) = self.record.targets, self.metrics
        scores = np.r_[self._cv_scores, first.measure(targets, self._baseline, False).score]
        models = [*map(self.record.get_responses, self._names), self._baseline]
        columns: dict[str, object] = {first.name: first.sign * scores}
        for metric in others:
            values = [metric.measure(targets, model, False).score for model in models]
            columns[metric.name] = metric.sign * np.array(values)
        gap = (scores[0] - scores).round(12).clip(np.r_[np.zeros(len(self._names)), -np.inf])
        critical_value = self._ranking.compute_critical_values(0.95).max()
        baseline_limits = self._baseline_gap.compute_limits(0.95, critical_value)
        low, high = np.hstack([self._ranking.compute_gap_limits(0.95), baseline_limits])
        fits = self.record.fits
        seconds = [np.mean([fits[name, s].seconds for s in self._splits]) for name in self._names]
        extra: tuple = gap, np.minimum(low, gap), np.maximum(high, gap), False, [*seconds, 0.0]
        columns |= dict(zip(summary.COLUMNS, extra, strict=True))
        rows = pd.Index([*self._names, *self.record.failures, BASELINE], name="candidate")
        table = pd.DataFrame(columns, [*self._names, BASELINE]).reindex(rows)
        return table.assign(contender=rows.isin(self.contenders()))

    @cached_property
    def errors(self) -> FoldErrors:
        """The first metric's fold errors. Of an extended design, these are the halves alone."""
        splits = range(count_half_splits(self.record.splits)) or self._splits
        return self.record.measure_fold_errors(self.metrics[0], splits)

    @property
    def notes(self) -> list[str]:
        """Anything that could make the result misleading."""
        return [" ".join(note).strip() for note in self._notes]

    def contenders(self, level: float = 0.95) -> list[str]:
        """Return the candidates that could be the best on the first metric.

        Parameters
        ----------
        level : float, default=0.95
            The probability that the list holds the candidate whose refitted model is best.

        Returns
        -------
        list of str
            The names, in the order of `table`. The winner is always one of them.
        """
        low = self._ranking.compute_gap_limits(_check_level(level))[0]
        is_ruled_out = np.minimum(low, (self._cv_scores[0] - self._cv_scores).round(12)) > 0
        return [self._names[index] for index in np.flatnonzero(~is_ruled_out)]

    def performance(
        self, level: float = 0.95, *, of: str | Sequence[str] = "winner", by: Data = None
    ) -> pd.DataFrame:
        """Estimate a refitted model's scores on new rows, with confidence intervals.

        The estimates allow for the smaller training sets of the splits. The winner's also allow for
        its choice among the candidates, whether you call it ``"winner"`` or by its name.

        Parameters
        ----------
        level : float, default=0.95
            The confidence level of each interval.
        of : str or list of str, default="winner"
            ``"winner"``, ``"committee"``, a candidate's name, or a list of candidates' names.
        by : array-like of shape (n_rows,), optional
            The subgroup of each row of X, such as its site. Each subgroup is then scored apart.

        Returns
        -------
        DataFrame
            The columns ``estimate``, ``low`` and ``high``, in each metric's own units. The index is
            the metric, after the candidate if ``of`` is a list, and after the subgroup with ``by``.
            With ``by``, further columns count the rows in all and of each class. The limits are NaN
            where a class that the metric needs has fewer than 5 rows or groups.
        """
        _check_level(level)
        if not isinstance(of, str) and np.iterable(of) and len(of):
            tables = {name: self._estimate_performance(level, [name], by) for name in of}
            return pd.concat(tables, names=["candidate"])
        return self._estimate_performance(level, of, by)

    def estimate_difference(
        self,
        first: str | Sequence[str],
        second: str | Sequence[str],
        *,
        margin: float | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Estimate the difference between two refitted models, on every metric.

        If one of them is the winner, the limit that favors it allows for its choice. So on the
        first metric the interval excludes 0 in its favor when the other is not a contender.

        Parameters
        ----------
        first, second : str
            A candidate's name, ``"winner"`` or ``"committee"``.
        margin : float, optional
            The largest difference that does not matter, in the metrics' own units.
        level : float, default=0.95
            The confidence level of each interval.

        Returns
        -------
        DataFrame
            ``first`` minus ``second``: a row for each metric, with the columns ``estimate``,
            ``low`` and ``high``. With a margin, ``conclusion`` says what the interval shows about
            ``first``. It is the first of these that holds: ``"equivalent"`` (the interval lies
            within ± margin), ``"better"`` or ``"worse"`` (it excludes 0), ``"not worse"`` (by as
            much as the margin), ``"undecided"``.
        """
        names, sign, critical_value = self._order_pair(first, second, level)
        ranking = self._ranking if names[0] == self.best_name and names[1] is not None else None
        models = self._get_responses(names[0]), self._get_responses(names[1])
        intervals = [
            analysis.estimate_difference(*models, level, ranking, critical_value).scale_by(sign)
            for analysis in self._analyses
        ]
        pairs = list(zip(intervals, self.metrics, strict=True))
        table = self._make_table([interval.scale_by(metric.sign) for interval, metric in pairs])
        if margin is not None:
            _check_margin(margin)
            table["conclusion"] = [classify_difference(i, margin, m.can_rank) for i, m in pairs]
        return table

    def estimate_sample_size(
        self,
        first: str | Sequence[str],
        second: str | Sequence[str],
        *,
        margin: float,
        level: float = 0.95,
    ) -> int:
        """Estimate the rows at which `estimate_difference` would be ± margin on the first metric.

        This assumes that the two models will disagree as often as they do now. With more rows
        their fits usually become more stable, so a large answer tends to be too large. It also
        assumes the same class shares and group sizes. The difference itself may change, because the
        two learning curves need not be parallel.

        Parameters
        ----------
        first, second : str
            A candidate's name, ``"winner"`` or ``"committee"``.
        margin : float
            The half-width of the interval, in the first metric's own units.
        level : float, default=0.95
            The confidence level of the interval.

        Returns
        -------
        int
            The number of rows in all. With groups, its attribute ``n_groups`` is the number of
            groups, and it prints as both.
        """
        names, _, critical_value = self._order_pair(first, second, level)
        difference = self._analyses[0].subtract_models(*map(self._get_responses, names))
        if not np.ptp(difference.compute_limits(level)) > 0:
            raise ValueError(
                f"The variance of the difference in {self.metrics[0].name!r} cannot be measured: a "
                f"class has fewer than {MIN_CLASS_COUNT} rows or groups, or the two scores are "
                "identical or undefined."
            )
        growth = difference.solve_growth(level, critical_value, _check_margin(margin))
        targets = self.record.targets
        if targets.group_index is None:
            return int(np.ceil(growth * len(targets.y_true)))
        group_count = int(targets.group_index.max()) + 1
        n_groups = int(np.ceil(growth * group_count))
        return SampleSize(round(n_groups * len(targets.y_true) / group_count), n_groups)

    def refit(self, *, of: str | Sequence[str] = "winner") -> BaseEstimator:
        """Fit a model on all the rows.

        Parameters
        ----------
        of : str, default="winner"
            ``"winner"``, ``"committee"`` (for the first metric) or a candidate's name.

        Returns
        -------
        estimator
            A new, fitted model.
        """
        name = self._resolve_name(of, "of")
        if self._task is None or self._committee is None:
            raise ValueError(
                "This comparison was made from predictions, so it has no model to fit."
            )
        with disable_routing(self.record.targets.score_params.get("sample_weight")):
            if name is not None:
                return refit_candidates(self._task, [name])[0]
            model = copy(self._committee)
            validate_data(model, self.record.targets.X, skip_check_array=True)
            return model._fit_from_results(self._task, self._member_results, self._committee_splits)

    def summary(self, level: float = 0.95, *, of: str | Sequence[str] = "winner") -> str:
        """Write a paragraph for a report: what was done, and what was found.

        Parameters
        ----------
        level : float, default=0.95
            The confidence level.
        of : str, default="winner"
            ``"winner"``, ``"committee"`` or a candidate's name.

        Returns
        -------
        str
            One paragraph.
        """
        return summary.write_summary(
            self.record,
            self.metrics,
            self.table,
            self.contenders(level),
            self._estimate_performance(level, of, None),
            level=level,
            subject=self._resolve_name(of, "of"),
            facts=[note.fact for note in self._notes],
        )

    def get_predictions(self) -> pd.DataFrame:
        """Return the held-out predictions as a plain table, which holds no feature values.

        Share this table, and not a pickled `Comparison`, which holds every row of X and y.

        Returns
        -------
        DataFrame
            A record for each prediction, in the :ref:`documented columns <predictions-table>`,
            for `compare_predictions`. Candidates that failed or left a race are left out.
        """
        return write_predictions(self.record)

    def __repr__(self) -> str:
        return summary.format_text(self.table, self.performance(), self.notes)

    def _repr_html_(self) -> str:
        return summary.format_html(self.table, self.performance(), self.notes)

    def _resolve_name(self, model: str | Sequence[str], parameter: str) -> str | None:
        """Return the candidate that ``model`` stands for, or None for the committee."""
        if isinstance(model, str) and model in ("winner", "committee"):
            return self.best_name if model == "winner" else None
        is_listed = isinstance(model, list | tuple) and len(model) == 1
        name = model[0] if is_listed else model
        if not isinstance(name, str) or name not in self.record.names:
            raise ValueError(
                f"{parameter} must be 'winner' or 'committee', or a candidate's name "
                f"({join_truncated([*map(repr, self._names)])}); got {name!r}. A list holds only "
                "candidates' names."
            )
        if causes := self.record.failures.get(name):
            raise ValueError(f"{parameter}={name!r} failed in the cross-validation: {causes[0]}")
        return name

    def _order_pair(
        self, first: str | Sequence[str], second: str | Sequence[str], level: float
    ) -> tuple[list[str | None], int, float]:
        """Return the names with the winner first, -1 if that swapped them, and a critical value."""
        names = [self._resolve_name(first, "first"), self._resolve_name(second, "second")]
        if names[0] == names[1]:
            raise ValueError(f"first={first!r} and second={second!r} are the same model.")
        sign, critical_value = -1 if names[1] == self.best_name else 1, 0.0
        leader, rival = names[::sign]
        critical_values = self._ranking.compute_critical_values(_check_level(level))
        if leader == self.best_name and rival is not None:
            critical_value = critical_values[self._names.index(rival)]
        return [leader, rival], sign, critical_value

    def _get_responses(self, name: str | None) -> HeldOutResponses:
        return self._committee_responses if name is None else self.record.get_responses(name)

    def _estimate_performance(
        self, level: float, of: str | Sequence[str], by: Data
    ) -> pd.DataFrame:
        name = self._resolve_name(of, "of")
        ranking = self._ranking if name == self.best_name else None

        def make_table(analyses: Sequence[MetricAnalysis], model: HeldOutResponses) -> pd.DataFrame:
            return self._make_table([a.estimate_interval(model, level, ranking) for a in analyses])

        if by is None:
            return make_table(self._analyses, self._get_responses(name))
        return estimate_by_subgroup(make_table, self._analyses, self._get_responses(name), by)

    def _make_table(self, intervals: Sequence[Interval]) -> pd.DataFrame:
        index = pd.Index([metric.name for metric in self.metrics], name="metric")
        return pd.DataFrame(np.array(intervals), index, Interval._fields)

    @cached_property
    def _ranking(self) -> Ranking:
        analysis = self._analyses[0]
        models = [*map(self.record.get_responses, self._names)]
        return Ranking(analysis, self._cv_scores, analysis.estimate_scores(models), models[0])

    @cached_property
    def _baseline(self) -> HeldOutResponses:
        return make_baseline_responses(self.metrics[0], self.record)

    @cached_property
    def _baseline_gap(self) -> Difference:
        return self._ranking.subtract_from_winner(
            self._analyses[0].estimate_scores([self._baseline])
        )

    @property
    def _committee_splits(self) -> range:
        half_splits = range(count_half_splits(self.record.splits))
        has_default_cv = getattr(self._committee, "cv", None) is None
        return half_splits if has_default_cv and half_splits else self._splits

    @cached_property
    def _committee_responses(self) -> HeldOutResponses:
        metric, folds = self.metrics[0], assign_folds(self._analyses[0].targets)
        check_objective(metric)
        return cross_fit_responses(self._member_results, metric, self._committee_splits, folds)

    @cached_property
    def _notes(self) -> list[Note]:
        targets, candidates = self.record.targets, self._task.candidates if self._task else []
        standard_error = max(np.sqrt(self._baseline_gap.compute_variance()[0]), TOLERANCE)
        notes = find_notes(
            self.record,
            self.metrics[0],
            targets.X,
            best_name=self.best_name,
            best_score=self._cv_scores[0],
            baseline_t_statistic=self._baseline_gap.estimates.score[0] / standard_error,
            dummy_names=[c.name for c in candidates if type(c.final.estimator) is DummyClassifier],
        )
        lacks_interval = self._estimate_performance(0.95, "winner", None)["low"].isna()
        for analysis in (a for a in self._analyses if lacks_interval[a.metric.name]):
            name = summary.describe_metric(analysis.metric, targets.classes)
            cause = analysis.explain_missing(self._get_responses(self.best_name))
            notes.append(Note(f"The {name} has no interval, because {cause}."))
        return notes


def _check_level(level: float) -> float:
    if not (isinstance(level, Real) and 0 < level < 1):
        raise ValueError(f"level must be between 0 and 1, such as 0.95; got {level!r}.")
    return level


def _check_margin(margin: float) -> float:
    if not (isinstance(margin, Real) and 0 < margin < np.inf):
        raise ValueError(f"margin must be a positive number, such as 0.01; got {margin!r}.")
    return margin
