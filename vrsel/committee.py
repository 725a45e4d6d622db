"""A weighted committee of the candidates, for when the data cannot tell them apart."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from vrsel._cross_validation.fitting import fit_candidates, refit_candidates
from vrsel._cross_validation.meta_estimator import CandidateEstimator
from vrsel._cross_validation.results import CVResults
from vrsel._cross_validation.task import CVTask
from vrsel._ensemble import decisions
from vrsel._ensemble.cross_fitting import fit_committee
from vrsel._ensemble.decisions import Costs
from vrsel._ensemble.stacking import adapt_to_refits
from vrsel._scoring.metric import Metric
from vrsel._scoring.responses import ALL_METHODS, PREDICT, ModelResponses, Responses
from vrsel._utils.indexing import take_rows
from vrsel._utils.types import CV, Candidates, Data, Label, Scoring, Seed
from vrsel._utils.validation import check_labels, check_weights

MIN_ONE_PAIRING_SIZE = 2000  # rows, or groups; with so many, further pairings add little


class CommitteeClassifier(CandidateEstimator):
    """Combine the candidates' probabilities, and predict the label that is best for your metric.

    This is van der Laan, Polley and Hubbard's super learner, on the blocked design. Each
    candidate's held-out scores are calibrated, the weights are their non-negative ridge fit to the
    labels, and the weighted mean is calibrated in turn. The metric decides only how probabilities
    become labels.

    Parameters
    ----------
    candidates : dict, or list of (name, classifier)
        The unfitted classifiers. One that fails on any split is left out, with a warning.
    scoring : str or scorer, optional
        The :ref:`metric <metrics>` that `predict` optimizes: by default, accuracy. A named metric
        of labels has an exact rule, and so has a scorer that adds up a cost for each kind of error.
        For any other scorer of labels, thresholds are searched on the held-out predictions. A
        metric of scores, such as ``"roc_auc"``, leaves the most probable class. A metric that
        counts only one kind of error, such as ``"recall"``, is refused.
    costs : dict, optional
        In place of ``scoring``: the cost of each ``(true, predicted)`` pair of labels. An error
        that is not listed costs 1, and a correct prediction 0.
    pos_label : label, optional
        The positive class of a metric such as ``"f1"``, unless the labels are 0 and 1.
    cv : splitter, iterable of splits, int or None, default=None
        None is blocked 3×2 cross-validation. With 2,000 rows or more (or groups, if there are
        any), only its first pairing is fitted. An integer is a number of shuffled folds.
    n_jobs : int, optional
        The number of parallel workers; -1 uses every core.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the splits, and every candidate that has no seed of its own.
    progress : bool or None, default=None
        Whether to show a progress bar. None shows one for a long run in a terminal or notebook.

    Attributes
    ----------
    weights_ : Series
        Each candidate's weight. They sum to 1, and at most ten are above 0.
    estimators_ : dict
        The candidates that have weight, fitted on all the rows. The others are not refitted.
    sharpness_ : dict
        The factor on each member's decision scores, or the power of its probabilities.
    gains_ : ndarray of shape (n_classes, n_classes)
        The decision rule, by true and predicted class. `predict` takes the largest entry of
        ``predict_proba(X) @ gains_``.
    errors_ : FoldErrors
        Each candidate's own fold errors on the metric; NaN if it lacks the output that this needs.
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of `predict_proba`.

    Notes
    -----
    The held-out scores take 8 bytes for each candidate, class and test row. Over 4 GB is refused.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from vrsel import CommitteeClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> candidates = {"naive Bayes": GaussianNB(), "baseline": DummyClassifier()}
    >>> model = CommitteeClassifier(candidates, scoring="balanced_accuracy", random_state=0)
    >>> model.fit(X, y).weights_.idxmax(), model.predict_proba(X).shape
    ('naive Bayes', (178, 3))
    """

    def __init__(
        self,
        candidates: Candidates,
        *,
        scoring: Scoring = None,
        costs: Costs | None = None,
        pos_label: Label | None = None,
        cv: CV = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        progress: bool | None = None,
    ):
        self.candidates = candidates
        self.scoring = scoring
        self.costs = costs
        self.pos_label = pos_label
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.progress = progress

    def fit(
        self, X: Data, y: Data, *, sample_weight: Data = None, groups: Data = None, **params: Data
    ) -> Self:
        """Cross-validate the candidates, weight them, and refit those that have weight.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The features, in any form that the candidates accept.
        y : array-like of shape (n_samples,)
            The labels.
        sample_weight : array-like of shape (n_samples,), optional
            Passed to each candidate's ``fit``. The committee itself uses only their ratios, so a
            weight of 2 is not the same as a repeated row.
        groups : array-like of shape (n_samples,), optional
            Rows of one group stay on the same side of every split.
        **params : dict
            Further metadata, which needs scikit-learn's metadata routing.

        Returns
        -------
        CommitteeClassifier
            The fitted committee.
        """
        task = self._make_task(X, y, sample_weight=sample_weight, groups=groups, params=params)
        metric = self._resolve_objective(task)
        if self.cv is None:
            task = _limit_pairings(task)
        keep = [(PREDICT,), ALL_METHODS, *metric.required_responses]
        cv_results = fit_candidates(task, keep=keep)
        cv_results.report_problems()
        return self._fit_from_results(task, cv_results, range(len(cv_results.splits)))

    def _fit_from_results(self, task: CVTask, cv_results: CVResults, splits: Sequence[int]) -> Self:
        """Do what follows the cross-validation, from the held-out responses of ``splits``."""
        metric, targets = self._resolve_objective(task), cv_results.targets
        if self.scoring is None and self.costs is None:
            for candidate in task.candidates:
                if candidate.name not in cv_results.failures:
                    decisions.check_no_own_threshold(cv_results, candidate)
        mixture, gains = fit_committee(cv_results, metric, splits, targets.sample_weight)
        names = list(mixture.weights)
        estimators = dict(zip(names, refit_candidates(task, names), strict=True))

        def get_refit_responses(name: str, rows: np.ndarray) -> Responses:
            return ModelResponses(estimators[name], take_rows(targets.X, rows), targets.classes)

        self._mixture = adapt_to_refits(mixture, cv_results, splits, get_refit_responses)
        self.estimators_, self.classes_, self.gains_ = estimators, targets.classes, gains
        self.sharpness_ = {name: self._mixture.calibrations[name].sharpness for name in names}
        weights = pd.Series(mixture.weights, name="weight").rename_axis("candidate")
        self.weights_ = weights.reindex(cv_results.names, fill_value=0.0)
        self.errors_ = cv_results.measure_fold_errors(metric, splits)
        return self

    def predict_proba(self, X: Data) -> np.ndarray:
        """Return calibrated probabilities, which do not depend on the metric.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The probabilities, in the order of ``classes_``.
        """
        check_is_fitted(self, "weights_")
        models = self.estimators_.items()
        responses = {name: ModelResponses(model, X, self.classes_) for name, model in models}
        return self._mixture.predict_proba(responses)

    def predict(self, X: Data) -> np.ndarray:
        """Return the labels with the least expected loss: by default, the most probable.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        expected_gains = self.predict_proba(X) @ self.gains_
        return self.classes_[expected_gains.argmax(axis=1)]

    def score(self, X: Data, y: Data, sample_weight: Data = None) -> float:
        """Return ``scoring`` on these rows, or minus the mean cost: by default, the accuracy.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The true labels. A class that was not in the training rows has probability 0. With
            ``costs``, it is refused.
        sample_weight : array-like of shape (n_samples,), optional
            The weight of each row.

        Returns
        -------
        float
            The score. A larger one is better.
        """
        check_is_fitted(self, "weights_")
        if self.costs is not None and len(unknown := np.setdiff1d(check_labels(y), self.classes_)):
            raise ValueError(f"costs cannot score class {unknown[0]} of y, which fit did not see.")
        return self._score_model(self, X, y, check_weights(sample_weight, X))

    def _resolve_objective(self, task: CVTask) -> Metric:
        """Return the metric that `predict` optimizes, checked against the task's splits."""
        metric = task.resolve_metric(self.scoring, self.pos_label)
        decisions.check_objective(metric)
        return metric if self.costs is None else self._resolve_metric(task.targets.classes)

    def _resolve_metric(self, classes: np.ndarray) -> Metric:
        if self.costs is None:
            return super()._resolve_metric(classes)
        if self.scoring is not None:
            raise ValueError(
                f"Pass either scoring or costs; got both, with scoring={self.scoring!r}."
            )
        return decisions.make_cost_metric(self.costs, classes)


def _limit_pairings(task: CVTask) -> CVTask:
    """Return the task with only the first pairing of its blocked design, if the sample is large."""
    targets = task.targets
    units = np.arange(len(targets.y_true)) if targets.group_index is None else targets.group_index
    if len(np.unique(units[targets.sample_weight > 0])) < MIN_ONE_PAIRING_SIZE:
        return task
    targets = replace(targets, test_indices=targets.test_indices[:2])
    results = replace(task.empty_results, splits=task.empty_results.splits[:2], targets=targets)
    return replace(task, empty_results=results)
