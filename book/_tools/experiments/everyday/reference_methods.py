"""The reference methods, which do not use vrsel, computed from one draw's cached predictions.

No method reads the classes of the new rows. A candidate with a failed fit is left out.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from arch.bootstrap import MCS
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from book._tools.experiments.everyday import calibration, greedy
from book._tools.experiments.everyday.metrics import (
    FALSE_NEGATIVE_COST,
    compute_score,
    convert_to_loss,
)
from book._tools.experiments.prediction_arrays import Arrays

NESTED_METRICS = ("accuracy", "balanced accuracy", "AUC")
THRESHOLD_METRICS = ("balanced accuracy", "F1", "cost")  # tuning does not help accuracy
STACKING_C = (0.003, 0.01, 0.03, 0.1, 0.3, 1, 10)


class Prediction(NamedTuple):
    """A method's output on the new rows. For AUC, a single SVM gives its decision scores."""

    labels: np.ndarray
    probabilities: np.ndarray


def get_fold_slices(draw: Arrays, design: str) -> list[slice]:
    """Return each split's slice in a design's arrays."""
    ends = np.cumsum(draw[f"{design} sizes"])
    return [slice(start, end) for start, end in zip([0, *ends[:-1]], ends, strict=True)]


def tune_threshold(
    scores: np.ndarray, y: np.ndarray, fold_slices: list[slice], metric: str
) -> tuple[float, float]:
    """Return the threshold that ``TunedThresholdClassifierCV`` finds, and its mean loss.

    Both are NaN where that class refuses: when the scores of some fold are all equal.
    """
    thresholds = np.linspace(scores.min(), scores.max(), 100)
    curves = []
    for fold in fold_slices:
        fold_thresholds = np.linspace(scores[fold].min(), scores[fold].max(), 100)
        if np.isclose(fold_thresholds[0], fold_thresholds[-1]):
            return np.nan, np.nan
        curve = compute_score(metric, y[fold], scores[fold] >= fold_thresholds[:, None], 2)
        curves.append(np.interp(thresholds, fold_thresholds, curve))
    losses = convert_to_loss(metric, np.mean(curves, axis=0))
    return float(thresholds[losses.argmin()]), float(losses.min())


class ReferenceMethods:
    """The reference methods on one draw. Work that several metrics share is done once."""

    def __init__(self, draw: Arrays):
        self.draw = draw
        self.n_classes = draw["new scores"].shape[-1]
        self.is_decision = draw["methods"] == "decision_function"
        self._calibrated: dict[str, list[np.ndarray]] = {}
        self._greedy: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self._thresholds: dict[str, np.ndarray] = {}

    def get_y_true(self, design: str) -> np.ndarray:
        """Return the classes of a design's test rows."""
        return self.draw["y"][self.draw[f"{design} rows"]]

    def get_successful_mask(self, design: str) -> np.ndarray:
        """Return a mask of the candidates with no failed fit on ``design`` or on all rows."""
        return self.draw[f"{design} failed"].sum(axis=1) + self.draw["new failed"][:, 0] == 0

    def get_probabilities(self, design: str) -> list[np.ndarray]:
        """Return each candidate's probabilities: held out, refitted, and of the five fold models.

        The last two are on the new rows. Decision scores are calibrated on the design's test rows.
        """
        if design not in self._calibrated:
            keys = f"{design} scores", "new scores", "5-fold new scores"
            arrays = [self.draw[key].astype(float) for key in keys]
            for candidate_index in np.flatnonzero(
                self.is_decision & self.get_successful_mask(design)
            ):
                held_out, *others = (array[candidate_index] for array in arrays)
                fitted = calibration.calibrate_decision_scores(
                    held_out, self.get_y_true(design), *others
                )
                for array, probabilities in zip(arrays, fitted, strict=True):
                    array[candidate_index] = probabilities
            self._calibrated[design] = arrays
        return self._calibrated[design]

    # One candidate, chosen by cross-validation

    def compute_fold_scores(self, metric: str, design: str) -> np.ndarray:
        """Return the scores by candidate and split, with NaN where there is none."""
        if metric == "log loss":
            output = self.get_probabilities(design)[0]
        else:
            output = self.draw[f"{design} scores" if metric == "AUC" else f"{design} labels"]
        y = self.get_y_true(design)
        scores = [
            compute_score(metric, y[f], output[:, f], self.n_classes)
            for f in get_fold_slices(self.draw, design)
        ]
        return np.where(self.draw[f"{design} failed"], np.nan, np.transpose(scores))

    def select_candidate(self, metric: str, design: str) -> int:
        """Return the index of the candidate that ``GridSearchCV`` would choose."""
        return _select_best(
            metric, self.compute_fold_scores(metric, design), self.get_successful_mask(design)
        )

    def predict_candidate(
        self, candidate_index: int, metric: str, design: str = "10-fold"
    ) -> Prediction:
        """Return what one candidate predicts, once it is fitted on the whole sample."""
        scores = self.draw["new scores"] if metric == "AUC" else self.get_probabilities(design)[1]
        return Prediction(self.draw["new labels"][candidate_index], scores[candidate_index])

    def predict_selected(self, metric: str, design: str) -> Prediction:
        """Choose by cross-validation, and refit."""
        return self.predict_candidate(self.select_candidate(metric, design), metric, design)

    def predict_thresholded(self, metric: str, tune_first: bool) -> Prediction:
        """Choose by 10-fold and tune the winner's threshold; or tune them all, and then choose."""
        candidate_index = self.select_candidate(metric, "10-fold")
        if self.n_classes > 2 or metric not in THRESHOLD_METRICS:
            return self.predict_candidate(candidate_index, metric)
        if metric not in self._thresholds:
            y, fold_slices = self.get_y_true("10-fold"), get_fold_slices(self.draw, "10-fold")
            held_out = self._get_features("10-fold")[..., 0]
            tuned = np.array(
                [tune_threshold(scores, y, fold_slices, metric) for scores in held_out]
            )
            self._thresholds[metric] = np.where(
                self.get_successful_mask("10-fold"), tuned.T, np.nan
            )
        thresholds, losses = self._thresholds[metric]
        if tune_first and not np.isnan(losses).all():
            candidate_index = int(np.nanargmin(losses))
        labels, probabilities = self.predict_candidate(candidate_index, metric)
        if not np.isnan(thresholds[candidate_index]):
            labels = (
                self._get_features("new")[candidate_index, :, 0] >= thresholds[candidate_index]
            ).astype(int)
        return Prediction(labels, probabilities)

    def estimate_nested_score(self, metric: str) -> tuple[float, int]:
        """Return the estimate of 5×5 nested cross-validation, and the candidate that it refits."""
        if metric not in NESTED_METRICS:
            raise ValueError(f"metric must be in {NESTED_METRICS}; got {metric!r}.")
        inner = np.split(self.compute_fold_scores(metric, "nested"), 5, axis=1)
        failed = np.split(self.draw["nested failed"], 5, axis=1)
        selected = [
            _select_best(metric, s, f.sum(axis=1) == 0) for s, f in zip(inner, failed, strict=True)
        ]
        outer = self.compute_fold_scores(metric, "5-fold")[selected, np.arange(5)]
        return float(np.nanmean(outer)), self.select_candidate(metric, "5-fold")

    def find_confidence_set(self, design: str, level: float = 0.95) -> np.ndarray:
        """Return a mask of the candidates in arch's model confidence set, for the 0-1 loss.

        Its test divides by zero on identical columns, so those are tested as one.
        """
        rows, is_successful = self.draw[f"{design} rows"], self.get_successful_mask(design)
        is_error = self.draw[f"{design} labels"][is_successful] != self.get_y_true(design)
        losses = np.array([np.bincount(rows, w) for w in is_error]) / np.bincount(rows)
        distinct, distinct_index = np.unique(losses, axis=0, return_inverse=True)
        is_included = is_successful.copy()
        if len(distinct) > 1:
            test = MCS(distinct.T, 1 - level, block_size=1, seed=int(self.draw["seed"]))
            test.compute()
            is_included[is_successful] = np.isin(distinct_index, np.array(test.included))
        return is_included

    # Combinations

    def predict_greedy(self, metric: str, always_scale: bool = False) -> Prediction:
        """Combine the averaged fold models by greedy selection, with AutoGluon's defaults.

        At these sample sizes they tune no threshold for accuracy. For log loss they scale by a
        temperature only from 3,000 rows, or from 500 with several classes.
        """
        y, is_successful = self.get_y_true("5-fold"), self.get_successful_mask("5-fold")
        if metric not in self._greedy:
            held_out, _, new = (array[is_successful] for array in self.get_probabilities("5-fold"))
            weights = greedy.select_weights(held_out, y, metric)
            self._greedy[metric] = np.tensordot(weights, held_out, 1), np.tensordot(weights, new, 1)
        held_out, new = self._greedy[metric]
        if metric == "log loss" and (
            always_scale or len(y) >= (3000 if self.n_classes == 2 else 500)
        ):
            new = calibration.scale_temperature(held_out, y, new)
        if self.n_classes == 2 and metric in THRESHOLD_METRICS:
            return Prediction(
                greedy.predict_labels(new, greedy.tune_threshold(held_out[:, 1], y, metric)), new
            )
        return Prediction(greedy.predict_labels(new), new)

    def predict_stacking(self, metric: str, class_weights: bool) -> Prediction:
        """Stack with a logistic regression, whose C has the least cross-validated log loss.

        Its inputs are standardized decision scores and log odds, which did better than plain
        probabilities on the development sets. The metric enters through class weights, or else
        through a tuned threshold.
        """
        X, X_new, C, held_out, new = self._stack
        y = self.get_y_true("5-fold")
        if metric in THRESHOLD_METRICS and class_weights:
            weights = {0: 1, 1: FALSE_NEGATIVE_COST} if metric == "cost" else "balanced"
            new = _make_final_estimator(C, weights).fit(X, y).predict_proba(X_new)
        elif metric in THRESHOLD_METRICS and self.n_classes == 2:
            threshold, _ = tune_threshold(
                held_out[:, 1], y, get_fold_slices(self.draw, "5-fold"), metric
            )
            if not np.isnan(threshold):
                return Prediction((new[:, 1] >= threshold).astype(int), new)
        return Prediction(new.argmax(axis=1), new)

    @cached_property
    def _stack(self) -> tuple[np.ndarray, np.ndarray, float, np.ndarray, np.ndarray]:
        """Return the last step's inputs (sample, new rows), C and outputs (held out, new rows)."""
        y, is_successful = self.get_y_true("5-fold"), self.get_successful_mask("5-fold")
        inputs = [self._get_features(design) for design in ("5-fold", "new")]
        for scores in inputs:
            scores[~self.is_decision] = logit(scores[~self.is_decision].clip(0.01, 0.99))
        X, X_new = (np.hstack(list(scores[is_successful])) for scores in inputs)
        scaler = StandardScaler().fit(X)
        X, X_new = scaler.transform(X), scaler.transform(X_new)
        held_out = np.empty((len(STACKING_C), len(y), self.n_classes))
        for fold in get_fold_slices(self.draw, "5-fold"):
            train = np.delete(X, fold, axis=0), np.delete(y, fold)
            for i, C in enumerate(STACKING_C):
                held_out[i, fold] = _make_final_estimator(C).fit(*train).predict_proba(X[fold])
        i = int(compute_score("log loss", y, held_out, self.n_classes).argmin())
        new = _make_final_estimator(STACKING_C[i]).fit(X, y).predict_proba(X_new)
        return X, X_new, STACKING_C[i], held_out[i], new

    def _get_features(self, design: str) -> np.ndarray:
        """Return the scores as scikit-learn gives them: for two classes, class 1's alone."""
        scores = self.draw[f"{design} scores"].astype(float)
        if self.n_classes > 2:
            return scores
        return scores[..., 1:] * np.where(self.is_decision, 2, 1)[:, None, None]


def _make_final_estimator(C: float, class_weight: object = None) -> LogisticRegression:
    return LogisticRegression(alpha=1 / C, class_weight=class_weight, max_iter=1000)


def _select_best(metric: str, fold_scores: np.ndarray, is_successful: np.ndarray) -> int:
    """Return the first with the best mean. A fold with one class has no AUC, and is skipped."""
    means = np.nanmean(fold_scores[is_successful], axis=1)
    return int(np.flatnonzero(is_successful)[convert_to_loss(metric, means).argmin()])


REFERENCE_METHODS: dict[str, Callable[[ReferenceMethods, str], Prediction]] = {
    "5-fold": lambda methods, metric: methods.predict_selected(metric, "5-fold"),
    "10-fold": lambda methods, metric: methods.predict_selected(metric, "10-fold"),
    "10-fold, then threshold": lambda methods, metric: methods.predict_thresholded(
        metric, tune_first=False
    ),
    "threshold, then 10-fold": lambda methods, metric: methods.predict_thresholded(
        metric, tune_first=True
    ),
    "greedy": lambda methods, metric: methods.predict_greedy(metric),
    "greedy, temperature": lambda methods, metric: methods.predict_greedy(
        metric, always_scale=True
    ),
    "stacking, threshold": lambda methods, metric: methods.predict_stacking(
        metric, class_weights=False
    ),
    "stacking, class weights": lambda methods, metric: methods.predict_stacking(
        metric, class_weights=True
    ),
}
