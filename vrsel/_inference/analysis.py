"""The estimates and intervals of one metric on one set of test rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vrsel._inference import choice
from vrsel._inference.design import Design
from vrsel._inference.extrapolation import extrapolate_scores
from vrsel._inference.intervals import (
    Bounds,
    Difference,
    Interval,
    compute_score_interval,
    subtract_scores,
)
from vrsel._inference.summary import describe_classes
from vrsel._inference.units import MIN_CLASS_COUNT, Units, make_units
from vrsel._inference.variance import Estimates, count_denominator, measure_candidates
from vrsel._scoring.metric import Metric
from vrsel._scoring.responses import Responses, select_method
from vrsel._scoring.targets import Targets

type HeldOutResponses = Mapping[int, Responses]  # one model's, by the index of the split


@dataclass(frozen=True)
class MetricAnalysis:
    """A metric, with the test rows and the design on which it is measured."""

    metric: Metric
    targets: Targets
    design: Design

    @cached_property
    def units(self) -> Units:
        """The independent units of the test rows."""
        return make_units(self.metric, self.targets)

    @property
    def bounds(self) -> Bounds:
        """The range of the score, on which larger is better."""
        low, high = sorted(self.metric.sign * bound for bound in self.metric.bounds)
        return low, high

    def estimate_scores(
        self, models: Sequence[HeldOutResponses], units: Units | None = None
    ) -> Estimates:
        """Estimate the score of each model after a refit on all the rows."""
        units = units or self.units
        estimates = measure_candidates(self.metric, self.targets, self.design, units, models)
        return extrapolate_scores(estimates, self.design, self.bounds)

    def explain_missing(self, model: HeldOutResponses) -> str:
        """Say why a model has no interval."""
        if not select_method(model[0], self.metric.response_methods):
            return f"the winner has no {' or '.join(self.metric.response_methods)}"
        if not self.units.rare_classes:
            return "it is undefined or constant on the held-out predictions"
        noun = "rows" if self.targets.group_index is None else "groups or blocks of rows"
        classes = describe_classes(self.units.rare_classes)
        return f"fewer than {MIN_CLASS_COUNT} {noun} have {classes}"

    def get_model_units(self, *models: HeldOutResponses) -> Units:
        """Return the units, counting for a predictive value only the rows that the models flag."""
        count = min(count_denominator(self.metric, self.targets, model) for model in models)
        return replace(
            self.units,
            effective_count=float(np.clip(count, 1, self.units.effective_count)),
            effective_row_count=float(np.clip(count, 1, self.units.effective_row_count)),
        )

    def estimate_interval(
        self, model: HeldOutResponses, level: float, ranking: Ranking | None
    ) -> Interval:
        """Return a model's interval in the metric's own units. Pass ``ranking`` if it won that."""
        if count_denominator(self.metric, self.targets, model) == 0:
            return Interval(np.nan)
        estimates, optimism = self._estimate_with_optimism(model, ranking)
        units = self.get_model_units(model)
        interval = compute_score_interval(estimates, units, self.bounds, level, optimism)
        return interval.scale_by(self.metric.sign)

    def subtract_models(self, first: HeldOutResponses, second: HeldOutResponses) -> Difference:
        """Return the difference of two models' scores."""
        estimates, units = (
            self.estimate_scores([first, second]),
            self.get_model_units(first, second),
        )
        return subtract_scores(estimates[:1], estimates[1:], units, self.bounds)

    def estimate_difference(
        self,
        first: HeldOutResponses,
        second: HeldOutResponses,
        level: float,
        ranking: Ranking | None,
        critical_value: float,
    ) -> Interval:
        """Return the interval for a difference of scores. Pass ``ranking`` if ``first`` won that.

        The limit that favors the winner then allows for the choice. On the metric that made the
        choice it uses ``critical_value``, as the winner's gaps do.
        """
        difference = self.subtract_models(first, second)
        score = difference.estimates.score[0]
        optimism = self._estimate_with_optimism(first, ranking)[1] if ranking else 0.0
        if ranking and ranking.analysis is self:
            low, high = np.ravel(difference.compute_limits(level, critical_value))
        else:
            low, high = np.ravel(difference.compute_limits(level))
            low, high = low - max(optimism, 0), high - min(optimism, 0)
        estimate = np.fmin(np.fmax(score - optimism, low), high)
        span = np.ptp(self.bounds)
        return Interval(*np.clip([estimate, low, high], -span, span).tolist())

    def _estimate_with_optimism(
        self, model: HeldOutResponses, ranking: Ranking | None
    ) -> tuple[Estimates, float]:
        """Another metric or a subgroup gets the optimism that its regression on the first gives."""
        if ranking and ranking.analysis is self:
            return ranking.estimates[:1], ranking.optimism
        estimates = self.estimate_scores([model])
        if not ranking or not ranking.optimism:
            return estimates, 0.0
        own, first = estimates.influence[0], ranking.estimates.influence[0]
        if len(own) > len(first):  # a custom scorer has influences only by cluster
            own = self.estimate_scores([model], ranking.analysis.units).influence[0]
        elif len(own) < len(first):
            all_rows = [ranking.winner_responses]  # ``model`` may hold only a subgroup's
            first = ranking.analysis.estimate_scores(all_rows, self.units).influence[0]
        return estimates, ranking.optimism * (own @ first) / (first @ first or np.inf)


@dataclass(frozen=True)
class Ranking:
    """The candidates on the metric that chooses the winner, best first by ``cv_scores``."""

    analysis: MetricAnalysis
    cv_scores: np.ndarray
    estimates: Estimates
    winner_responses: HeldOutResponses

    @cached_property
    def optimism(self) -> float:
        """The part of the winner's estimate that it owes to the choice."""
        return choice.estimate_optimism(self.estimates, self.cv_scores)

    @cached_property
    def _largest_leads(self) -> np.ndarray:
        return choice.simulate_largest_leads(self.estimates)

    def compute_critical_values(self, level: float) -> np.ndarray:
        """Return the lead over each candidate that chance exceeds with probability 1 - level."""
        return choice.compute_critical_values(self._largest_leads, len(self.cv_scores), level)

    def subtract_from_winner(self, others: Estimates) -> Difference:
        """Return the winner's gap to each of ``others``."""
        analysis = self.analysis
        return subtract_scores(self.estimates[:1], others, analysis.units, analysis.bounds)

    def compute_gap_limits(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the limits of each gap. A positive lower limit rules the candidate out."""
        gaps = self.subtract_from_winner(self.estimates)
        low, high = gaps.compute_limits(level, self.compute_critical_values(level))
        low[0] = high[0] = 0 * low[0]  # the winner's gap to itself
        return low.round(12) + 0.0, high.round(12) + 0.0
