"""The results of cross-validation. Everything after the fits is a function of them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.exceptions import FitFailedWarning

from vrsel._cross_validation.splits import is_blocked
from vrsel._scoring.metric import Metric
from vrsel._scoring.responses import Responses, select_method
from vrsel._scoring.targets import Targets
from vrsel._utils.formatting import emit_warning, join_truncated
from vrsel._utils.types import Split
from vrsel.fold_errors import FoldErrors

type Fits = Mapping[tuple[str, int], FitResult]  # by the candidate's name and the split's index


class AllFailedError(ValueError, TypeError):
    """No candidate is left to choose from. The causes may be of either base class."""


@dataclass(frozen=True)
class FitResult:
    """What one candidate did on one split's test rows.

    ``score`` is NaN until the fit is scored. A fit that raised an exception has only its
    ``failure``.
    """

    responses: Responses = field(default_factory=dict)
    score: float = np.nan
    seconds: float = np.nan
    failure: str | None = None
    caught_warnings: Sequence[tuple[type[Warning], str]] = ()


@dataclass(frozen=True, eq=False)
class CVResults:
    """The fits made so far, with the splits and the targets that they belong to."""

    names: list[str]
    splits: Sequence[Split]
    fits: Fits
    targets: Targets

    @cached_property
    def failures(self) -> dict[str, list[str]]:
        """The causes, for each candidate that failed on any split."""
        causes: dict[str, list[str]] = {name: [] for name in self.names}
        for (name, _), fit in self.fits.items():
            if fit.failure:
                causes[name].append(fit.failure)
        return {name: messages for name, messages in causes.items() if messages}

    @cached_property
    def successful_names(self) -> list[str]:
        """The candidates that failed on no split."""
        return [name for name in self.names if name not in self.failures]

    def add_fits(self, fits: Fits) -> CVResults:
        """Return the results with these fits too: those of further splits or candidates."""
        names = list(dict.fromkeys([*self.names, *(name for name, _ in fits)]))
        return replace(self, names=names, fits={**self.fits, **fits})

    def drop_candidates(self, names: Collection[str]) -> CVResults:
        """Return the results without these candidates."""
        fits = {key: fit for key, fit in self.fits.items() if key[0] not in names}
        return replace(self, names=[name for name in self.names if name not in names], fits=fits)

    def get_responses(self, name: str, splits: Iterable[int] | None = None) -> dict[int, Responses]:
        """Return a candidate's responses on ``splits``: by default, on all."""
        splits = range(len(self.splits)) if splits is None else splits
        return {split: self.fits[name, split].responses for split in splits}

    def select_rows(self, mask: np.ndarray) -> CVResults:
        """Return the results in which only the rows of ``mask`` are tested."""
        masks = [mask[test] for _, test in self.splits]
        fits = {
            (name, split): replace(
                fit, responses={m: r[masks[split]] for m, r in fit.responses.items()}, score=np.nan
            )
            for (name, split), fit in self.fits.items()
        }
        splits = [(train, test[mask[test]]) for train, test in self.splits]
        return CVResults(self.names, splits, fits, self.targets.select_rows(mask))

    def score_fits(self, metric: Metric) -> CVResults:
        """Score, from its responses, each candidate that has an unscored fit.

        A candidate for which the metric cannot be computed is marked as failed.
        """
        successful_splits: dict[str, list[int]] = {name: [] for name in self.names}
        for name, split in sorted(key for key, fit in self.fits.items() if not fit.failure):
            successful_splits[name].append(split)
        fits = {}
        for name, splits in successful_splits.items():
            if not any(np.isnan(self.fits[name, split].score) for split in splits):
                continue
            responses, failure = self.get_responses(name, splits), None
            scores = metric.measure(self.targets, responses, with_influence=False).split_scores
            if not all(select_method(r, metric.response_methods) for r in responses.values()):
                failure = metric.describe_missing_response(name)
            elif np.isnan(scores).any():
                failure = f"scoring={metric.name!r} is undefined or infinite for its predictions."
            for split, score in zip(splits, scores, strict=True):
                fits[name, split] = replace(self.fits[name, split], score=score, failure=failure)
        return self.add_fits(fits)

    def get_errors(self, metric: Metric, error_score: float = np.nan) -> np.ndarray:
        """Return the errors of scored fits, by candidate and split. NaN marks a missing fit."""
        scores = np.full((len(self.names), len(self.splits)), np.nan)
        row_index = {name: index for index, name in enumerate(self.names)}
        for (name, split), fit in self.fits.items():
            scores[row_index[name], split] = error_score if fit.failure else fit.score
        return metric.convert_to_errors(scores)

    def get_fold_errors(self, metric: Metric, error_score: float = np.nan) -> FoldErrors:
        """Return the errors of scored fits as a `FoldErrors`."""
        table = pd.DataFrame(self.get_errors(metric, error_score), self.names)
        return FoldErrors.from_errors(table, blocked=is_blocked(self.splits))

    def measure_fold_errors(self, metric: Metric, splits: Sequence[int]) -> FoldErrors:
        """Return the errors of any metric on ``splits``, computed from the stored responses."""
        scores = np.full((len(self.names), len(splits)), np.nan)
        for index, name in enumerate(self.names):
            responses = self.get_responses(name, splits)
            scores[index] = metric.measure(self.targets, responses, False).split_scores
        table = pd.DataFrame(metric.convert_to_errors(scores), self.names)
        return FoldErrors.from_errors(table, is_blocked([self.splits[split] for split in splits]))

    def report_problems(self, error_score: float = np.nan) -> None:
        """Emit each kind of warning from the fits once, then `report_failures`."""
        kinds: dict[tuple, tuple[str, dict[str, None]]] = {}
        for (name, _), fit in self.fits.items():
            for category, text in fit.caught_warnings:
                kind = category, re.sub(r"\d+|\[.*\]", "", text.partition("\n")[0])
                kinds.setdefault(kind, (text, {}))[1][repr(name)] = None
        for (category, _), (text, names) in kinds.items():
            emit_warning(
                f"{text}\nThis came from the fits of {join_truncated([*names])}.", category
            )
        fit_counts, failures = Counter(name for name, _ in self.fits), self.failures
        reports = [
            f"{name!r} failed on {len(causes)} of {fit_counts[name]} splits: {causes[0]}"
            for name, causes in failures.items()
        ]
        if np.isnan(error_score):
            report_failures(reports, not self.successful_names, "It is left out.")
        else:
            all_failed = all(len(failures.get(name, ())) == fit_counts[name] for name in self.names)
            report_failures(reports, all_failed, f"Those splits score {error_score}.")


def report_failures(reports: Sequence[str], all_failed: bool, outcome: str) -> None:
    """Warn once of each candidate that failed, or raise an error if none is left to choose."""
    if all_failed:
        raise AllFailedError("Every candidate failed.\n  " + join_truncated(reports, 5, "\n  "))
    for report in reports[:10]:
        emit_warning(f"Candidate {report}\n{outcome}", FitFailedWarning)
    if reports[10:]:
        message = f"{len(reports) - 10} more candidates failed, from {reports[10]}"
        emit_warning(message, FitFailedWarning)
