"""The result of ``compare(race=True)``, which makes a skipped fit when an answer needs it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from vrsel._cross_validation.fitting import FitRunner, refit_candidates
from vrsel._cross_validation.results import CVResults, FitResult
from vrsel._cross_validation.task import CVTask, disable_routing
from vrsel._inference.racing import RaceResult
from vrsel._scoring.metric import Metric
from vrsel._utils.types import Data
from vrsel.committee import CommitteeClassifier
from vrsel.comparison import Comparison

type Model = str | Sequence[str]  # "winner", "committee", a name, or a list of names

MAX_LEVEL = 0.95  # at a higher confidence level, an eliminated candidate could be a contender


class RacedComparison(Comparison):
    """A `Comparison` of the candidates that finished a race. ``compare(race=True)`` returns it.

    Its ``table`` also has the eliminated candidates, with no scores, and the columns ``splits``
    and ``outcome`` say when and why each left. ``errors``, ``get_predictions`` and the plots leave
    them out. A method first makes the skipped fits that it needs: those of an eliminated candidate
    that you name, or all of them for the committee and for contenders at a level above 0.95.

    Parameters
    ----------
    race : RaceResult
        The race's fits and outcomes.
    metrics : sequence of Metric
        The first one ran the race.
    task : CVTask
        The candidates, the data and the splits.
    committee : CommitteeClassifier
        An unfitted committee of all the candidates.
    keep : sequence of tuple of str
        The responses that each fit stores.
    """

    def __init__(
        self,
        race: RaceResult,
        metrics: Sequence[Metric],
        task: CVTask,
        committee: CommitteeClassifier,
        keep: Sequence[tuple[str, ...]],
    ):
        self._race, self._keep, self._arguments = race, keep, (metrics, task, committee)
        self._race_task = task
        super().__init__(_select_complete(race.cv_results, race.eliminated_names), *self._arguments)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The finishers, best first; the eliminated candidates, last to leave first; the rest."""
        table, outcomes = super().table, self._race.outcomes
        eliminated = outcomes[outcomes.index.isin(self._race.eliminated_names)]
        eliminated_names = eliminated.sort_values("splits", ascending=False, kind="stable").index
        finisher_count = len(self.record.successful_names)
        names = [*table.index[:finisher_count], *eliminated_names, *table.index[finisher_count:]]
        table = table.reindex(pd.Index(names, name=table.index.name))
        return table.assign(
            contender=table["contender"].eq(True),
            splits=outcomes["splits"].reindex(names, fill_value=0),
            outcome=outcomes["outcome"].reindex(names, fill_value=""),
        )

    def finish_race(self) -> Comparison:
        """Make the fits that the race skipped. This result does not change.

        Returns
        -------
        Comparison
            What `compare` gives without a race.
        """
        return self._make_comparison(self._race.eliminated_names)

    def contenders(self, level: float = 0.95) -> list[str]:
        """As `Comparison.contenders`."""
        return Comparison.contenders(self._get_comparison(level=level), level)

    def performance(
        self, level: float = 0.95, *, of: Model = "winner", by: Data = None
    ) -> pd.DataFrame:
        """As `Comparison.performance`."""
        return Comparison.performance(self._get_comparison(of), level, of=of, by=by)

    def estimate_difference(self, first: Model, second: Model, **options: Data) -> pd.DataFrame:
        """As `Comparison.estimate_difference`."""
        pair = self._name_winner(first, second)
        return Comparison.estimate_difference(self._get_comparison(*pair), *pair, **options)

    def estimate_sample_size(self, first: Model, second: Model, **options: Data) -> int:
        """As `Comparison.estimate_sample_size`."""
        pair = self._name_winner(first, second)
        return Comparison.estimate_sample_size(self._get_comparison(*pair), *pair, **options)

    def summary(self, level: float = 0.95, *, of: Model = "winner") -> str:
        """As `Comparison.summary`. The paragraph is about this race, or about no race at all."""
        needs_fits = self._list_missing_names([of], level)
        return Comparison.summary(self.finish_race() if needs_fits else self, level, of=of)

    def refit(self, *, of: Model = "winner") -> BaseEstimator:
        """As `Comparison.refit`. A candidate's refit needs no other fit."""
        names = self._list_missing_names([of])
        if _is_keyword(of, "committee") or len(names) != 1:
            return Comparison.refit(self._get_comparison(of), of=of)
        with disable_routing(self._race_task.targets.score_params.get("sample_weight")):
            return refit_candidates(self._race_task, [*names])[0]

    def _name_winner(self, *models: Model) -> list[Model]:
        """Replace "winner" by its name, since further fits could give another winner."""
        return [[self.best_name] if _is_keyword(model, "winner") else model for model in models]

    def _list_missing_names(self, models: Sequence[Model], level: float = MAX_LEVEL) -> set[str]:
        """Return the eliminated candidates that ``models`` or ``level`` need."""
        is_high_level = isinstance(level, Real) and MAX_LEVEL < level < 1
        if is_high_level or any(_is_keyword(model, "committee") for model in models):
            return self._race.eliminated_names
        names = [name for model in self._name_winner(*models) for name in np.ravel(model)]
        return {name for name in self._race.eliminated_names if name in names}

    def _get_comparison(self, *models: Model, level: float = MAX_LEVEL) -> Comparison:
        names = self._list_missing_names(models, level)
        return self._make_comparison(names) if names else self

    def _make_comparison(self, names: set[str]) -> Comparison:
        """Run the eliminated candidates ``names`` on every split, and keep their fits."""
        task, results = self._race_task, self._race.cv_results
        sample_weight = task.targets.score_params.get("sample_weight")
        with disable_routing(sample_weight), FitRunner(task, self._keep) as runner:
            runner.fits.update(results.fits)
            fits = runner.fit_candidates(names).fits
        new_fits = {key: fit for key, fit in fits.items() if key not in results.fits}
        replace(results, fits=new_fits).report_problems()
        self._race = self._race._replace(cv_results=results.add_fits(new_fits))
        results = _select_complete(self._race.cv_results, self._race.eliminated_names - names)
        return Comparison(results, *self._arguments)


def _is_keyword(model: Model, keyword: str) -> bool:
    return isinstance(model, str) and model == keyword


def _select_complete(results: CVResults, eliminated_names: set[str]) -> CVResults:
    """Drop the eliminated candidates, and mark a failed candidate's skipped splits as failed."""
    failed_fits = {
        (name, split): results.fits.get((name, split), FitResult(failure=causes[0]))
        for name, causes in results.failures.items()
        for split in range(len(results.splits))
    }
    return results.add_fits(failed_fits).drop_candidates(eliminated_names)
