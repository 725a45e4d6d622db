"""Ask `vrsel.Comparison` and the reference methods about one sample, and record the truth."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.metrics import make_scorer

from book._tools.experiments.coverage import reference_methods
from book._tools.experiments.coverage.grid import MAIN_METRICS, Cell
from book._tools.experiments.coverage.learners import POOLS
from book._tools.experiments.coverage.populations import Population, load_population
from book._tools.experiments.coverage.samples import (
    Fits,
    Sample,
    draw_sample,
    predict_held_out,
    predict_pool,
)
from book._tools.experiments.coverage.scores import MISS_COST, compute_scores
from vrsel import Comparison
from vrsel._cross_validation.results import CVResults, FitResult
from vrsel._ensemble.cross_fitting import fit_committee
from vrsel._ensemble.stacking import adapt_to_refits
from vrsel._inference.intervals import Interval
from vrsel._inference.racing import replay_race
from vrsel._inference.units import find_rare_classes
from vrsel._scoring.metric import Metric
from vrsel._scoring.resolver import resolve_metric
from vrsel._scoring.responses import Responses
from vrsel._scoring.targets import Targets

type Record = dict[str, object]

COMMITTEE_METRICS = ("accuracy", "roc_auc", "log_loss")


def compute_negative_cost(y_true: np.ndarray, y_pred: np.ndarray) -> float:
    """Return the custom score, of which vrsel knows neither the formula nor the range."""
    return -np.mean(MISS_COST * (y_true > y_pred) + (y_true < y_pred))


def _convert_to_responses(y_proba: np.ndarray) -> Responses:
    return {"predict": y_proba.argmax(axis=1), "predict_proba": y_proba}


def make_cv_results(
    population: Population, pool: str, sample: Sample, y_proba: np.ndarray
) -> CVResults:
    """Return the held-out probabilities of ``pool`` as vrsel's fitting loop would store them."""
    tests = [test for _, test in sample.splits]
    ends = np.cumsum([len(test) for test in tests])[:-1]
    fits = {
        (name, split): FitResult(_convert_to_responses(part))
        for name, candidate_proba in zip(POOLS[pool], y_proba, strict=True)
        for split, part in enumerate(np.split(candidate_proba, ends))
    }
    weight = population.weight
    params = {} if weight is None else {"sample_weight": weight[sample.points]}
    targets = Targets(np.arange(y_proba.shape[-1]), sample.y, tests, params, sample.group_index)
    return CVResults(list(POOLS[pool]), sample.splits, fits, targets)


def _iter_intervals(table: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    return zip(table.index, table.to_numpy(), strict=True)


def _make_record(
    statement: str, metric: str, method: str, interval: Iterable[float], true: float
) -> Record:
    values = dict(zip(("estimate", "low", "high"), interval, strict=True))
    return {"statement": statement, "metric": metric, "method": method, **values, "true": true}


@dataclass
class SampleEvaluation:
    """The statements about sample number ``seed`` of ``cell``."""

    cell: Cell
    seed: int
    fits: Fits

    def __post_init__(self) -> None:
        self.design, population_name = self.cell.design, self.cell.get_population(self.seed)
        self.population = load_population(population_name)
        self.sample = draw_sample(population_name, self.design, self.seed)
        self.results = make_cv_results(
            self.population, self.design.pool, self.sample, self.fits.y_proba
        )
        self.names = self.results.names

    def resolve_metric(self, name: str) -> Metric:
        """Return vrsel's metric for one of the benchmark's."""
        scoring = make_scorer(compute_negative_cost) if name == "custom" else name
        return replace(resolve_metric(scoring, self.results.targets.classes), name=name)

    @cached_property
    def true_scores(self) -> dict[str, np.ndarray]:
        """Each candidate's true score, by metric."""
        metrics = self.design.metrics + self.design.secondary_metrics
        return dict(zip(metrics, self.fits.true_scores.T, strict=True))

    def iter_records(self) -> Iterator[Record]:
        """Yield a record for each statement, metric and method."""
        for name in self.design.metrics:
            secondary = self.design.secondary_metrics if name == self.design.metrics[-1] else ()
            result = Comparison(self.results, [*map(self.resolve_metric, (name, *secondary))])
            yield from self._iter_winner_records(result, "vrsel")
            yield from self._iter_named_records(result)
            if name != "custom":
                yield from self._iter_reference_records(result)
            if name in self.cell.race_metrics:
                finishers = replay_race(result.record, result.metrics[0])
                if finishers.names != self.names:
                    result = Comparison(finishers, result.metrics)
                yield from self._iter_winner_records(result, "vrsel, race")
        if self.cell.has_committee:
            yield from self._iter_committee_records()

    def _record_contenders(self, metric: Metric, method: str, is_kept: np.ndarray) -> Record:
        record = {"statement": "contenders", "metric": metric.name, "method": method}
        return record | {"is_kept": is_kept, "scores": metric.sign * self.true_scores[metric.name]}

    def _iter_winner_records(self, result: Comparison, method: str) -> Iterator[Record]:
        winner = self.names.index(result.best_name)
        for name, interval in _iter_intervals(result.performance()):
            yield _make_record("winner", name, method, interval, self.true_scores[name][winner])
        if len(self.names) > 1:
            is_kept = np.isin(self.names, result.contenders())
            yield self._record_contenders(result.metrics[0], method, is_kept)

    def _iter_named_records(self, result: Comparison) -> Iterator[Record]:
        """Ask for a subgroup, for each candidate in turn, and for the first two's difference."""
        if self.design.has_subgroup:
            table = result.performance(by=self.population.is_in_subgroup[self.sample.points])
            winner, name = self.names.index(result.best_name), result.metrics[0].name
            assert self.fits.true_subgroup_scores is not None
            true = self.fits.true_subgroup_scores[winner, self.design.metrics.index(name)]
            yield _make_record("subgroup", name, "vrsel", table.loc[(True, name)].iloc[:3], true)
        if len(self.names) == 1:
            return
        index = self.seed // len(self.cell.populations) % len(self.names)
        for name, interval in _iter_intervals(result.performance(of=self.names[index])):
            true = self.true_scores[name][index]
            yield _make_record("named candidate", name, "vrsel", interval, true)
        for name, interval in _iter_intervals(result.estimate_difference(*self.names[:2])):
            true = self.true_scores[name][0] - self.true_scores[name][1]
            yield _make_record("difference", name, "vrsel", interval, true)

    def _iter_reference_records(self, result: Comparison) -> Iterator[Record]:
        metric, winner = result.metrics[0], self.names.index(result.best_name)
        name, true = metric.name, self.true_scores[metric.name][winner]
        fixed_factor = reference_methods.FixedFactorMethod(self.results, metric, winner)
        intervals = {
            "fixed factor": fixed_factor.estimate_interval(),
            "BBC percentile": reference_methods.compute_bbc_interval(fixed_factor),
        }
        contenders = {"fixed factor": fixed_factor.find_contenders()}
        if find_rare_classes(metric, self.results.targets):  # version 0.2 made no statement then
            intervals["fixed factor"] = Interval(intervals["fixed factor"].estimate)
            contenders["fixed factor"][:] = True
        if self.design.has_nested_cv and name == "accuracy":
            learner, X = POOLS[self.design.pool][result.best_name], self.population.X
            intervals["corrected t"] = reference_methods.compute_corrected_t_interval(
                learner, X[self.sample.points], self.sample.y
            )
            is_kept = reference_methods.find_model_confidence_set(fixed_factor.mean)
            contenders["model confidence set"] = is_kept
        for method, interval in intervals.items():
            yield _make_record("winner", name, method, interval.scale_by(metric.sign), true)
        for method, is_kept in contenders.items() if len(self.names) > 1 else ():
            yield self._record_contenders(metric, method, is_kept)
        if self.design.has_nested_cv and name in MAIN_METRICS:
            assert self.fits.nested_cv is not None
            estimate, true = self.fits.nested_cv[MAIN_METRICS.index(name)]
            yield _make_record("winner", name, "nested CV", Interval(estimate), true)

    def _iter_committee_records(self) -> Iterator[Record]:
        """Build the committee as `CommitteeClassifier.fit` does, and score it exactly."""
        metrics, results = [*map(self.resolve_metric, COMMITTEE_METRICS)], self.results
        population, sample, halves = self.population, self.sample, range(6)
        mixture, gains = fit_committee(results, metrics[0], halves, results.targets.sample_weight)
        y_proba = predict_pool(population, self.design.pool, sample.points, sample.y, population.X)
        refitted = dict(zip(self.names, y_proba, strict=True))
        mixture = adapt_to_refits(
            mixture,
            results,
            halves,
            lambda name, rows: _convert_to_responses(refitted[name][sample.points[rows]]),
        )
        y_proba = mixture.predict_proba({n: _convert_to_responses(p) for n, p in refitted.items()})
        y_pred = (y_proba @ gains).argmax(axis=1)
        true_scores = compute_scores(COMMITTEE_METRICS, y_proba, population.mass, y_pred)
        table = Comparison(results, metrics).performance(of="committee")
        for (name, interval), true in zip(_iter_intervals(table), true_scores, strict=True):
            yield _make_record("committee", name, "vrsel", interval, true)

    def check_sample_size(self) -> Record:
        """Draw as many rows as `estimate_sample_size` asks for, and measure the half-width."""
        metrics, margin = [self.resolve_metric("accuracy")], self.cell.margin
        assert margin is not None
        pilot = Comparison(self.results, metrics)
        n_rows = pilot.estimate_sample_size(*self.names[:2], margin=margin)
        design = replace(
            self.design, n_rows=int(n_rows), n_groups=getattr(n_rows, "n_groups", None)
        )
        sample = draw_sample(self.cell.get_population(self.seed), design, self.seed)
        y_proba = predict_held_out(self.population, design.pool, sample)
        result = Comparison(make_cv_results(self.population, design.pool, sample, y_proba), metrics)
        _, low, high = result.estimate_difference(*self.names[:2]).iloc[0]
        record = {"statement": "sample size", "metric": "accuracy", "method": "vrsel"}
        return record | {"width_ratio": (high - low) / (2 * margin)}
