"""The criterion as a scikit-learn classifier."""

from collections.abc import Callable
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from vrsel._cross_validation.fitting import FitRunner, fit_candidates, refit_candidates
from vrsel._cross_validation.meta_estimator import CandidateEstimator
from vrsel._cross_validation.task import CVTask
from vrsel._inference.racing import OUTCOME_COLUMNS, WinnerRace
from vrsel._scoring.metric import Metric
from vrsel._scoring.responses import DECISION_FUNCTION, PREDICT, PREDICT_PROBA
from vrsel._utils.types import CV, Candidates, Data, Label, Scoring, Seed
from vrsel._utils.validation import check_boolean, check_weights
from vrsel.criterion import Penalty
from vrsel.evaluation import check_error_score
from vrsel.fold_errors import FoldErrors
from vrsel.tuning import check_rule, resolve_lam


def _make_method_check(method: str) -> Callable[[VarianceRegularizedSelector], bool]:
    """Return a check that the winner has ``method`` or, before ``fit``, that any winner will."""

    def has_method(selector: VarianceRegularizedSelector) -> bool:
        if not selector.refit:
            raise AttributeError(f"With refit=False there is no model, and so no {method}.")
        if method == PREDICT:
            return True
        members = selector._get_members().values()
        models = [selector.best_estimator_] if hasattr(selector, "best_estimator_") else members
        # Where only some give probabilities, decision scores are the output that all can share.
        if method == DECISION_FUNCTION and not all(hasattr(m, PREDICT_PROBA) for m in members):
            return all(hasattr(m, method) or hasattr(m, PREDICT_PROBA) for m in models)
        return all(hasattr(model, method) for model in models)

    return has_method


class VarianceRegularizedSelector(CandidateEstimator):
    """Pick the candidate with the smallest ``error + lam * g(variance)``, and refit it.

    Parameters
    ----------
    candidates : dict, or list of (name, classifier)
        The classifiers to choose from. They are copied, and never fitted themselves.
    lam : float, "auto" or None, default=None
        The weight λ of the penalty. 0 is plain cross-validation. None is 1 for the error rate,
        where it only settles near ties, and 0 for any other metric. "auto" chooses λ from the fold
        errors, with no further fit.
    penalty : {"variance", "std", "exp"} or callable, default="variance"
        The function g of the variance estimate: the variance itself (the paper's criterion 2), its
        square root (criterion 3), its exponential, or your own function of one variance.
    cv : splitter, iterable of splits, int or None, default=None
        None is stratified blocked 3×2. An integer K is stratified K-fold. Both shuffle the rows,
        and so refuse a data frame that is sorted by date.
    scoring : str or scorer, default=None
        A :ref:`metric <metrics>`. None is the error rate. A metric whose best value is known to be
        1 becomes 1 - score. Any other changes its sign, so that a loss is its own error.
    pos_label : label, default=None
        The class that F1, recall and the like are about. Labels 0 and 1 do not need it.
    race : bool, default=False
        Whether to stop fitting the candidates that are clearly behind, starting with the largest
        training set. One leaves only if it would be behind with no penalty of its own, and the
        leader's in full. The criterion chooses among those that ran the last split;
        ``lam="auto"`` plays no part before that.
    refit : bool, default=True
        Whether to fit the winner on all the rows. Without that there is no ``predict``.
    error_score : float or "raise", default=nan
        The score of a failed fit. With NaN, a candidate that fails on any split is left out. A
        race takes only NaN or "raise".
    n_jobs : int, default=None
        The number of joblib workers; -1 uses every core. It never changes a seeded result.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the splits, and any ``random_state`` left at None inside a candidate. If None, the
        seed of ``cv`` is used.
    progress : bool or None, default=None
        Whether to show a progress bar. None shows one after 3 seconds, in a terminal or a notebook.

    Attributes
    ----------
    best_name_ : str
        The winner's name.
    best_estimator_ : classifier
        The winner, fitted on all the rows.
    errors_ : FoldErrors
        The fold errors, for trying any other λ or penalty without a fit. After a race, it has
        the splits that were run, and NaN where a candidate had left.
    results_ : DataFrame
        The candidates, ranked, as by `FoldErrors.ranking`, whose ``mean`` is an error. The next
        column, named for the metric, is that mean in the metric's own units. After a race,
        ``splits`` and ``outcome`` say when each candidate left, and why. Those that missed a split
        come last, with no mean.
    lam_ : float
        The λ that was used.
    classes_ : ndarray
        The class labels, in the order of the columns of ``predict_proba``.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> candidates = {"tree": DecisionTreeClassifier(), "naive Bayes": GaussianNB()}
    >>> model = VarianceRegularizedSelector(candidates, random_state=0).fit(X, y)
    >>> model.best_name_, model.predict(X[:3])
    ('naive Bayes', array([0, 0, 0]))
    """

    def __init__(
        self,
        candidates: Candidates,
        *,
        lam: float | str | None = None,
        penalty: Penalty = "variance",
        cv: CV = None,
        scoring: Scoring = None,
        pos_label: Label | None = None,
        race: bool = False,
        refit: bool = True,
        error_score: float | str = np.nan,
        n_jobs: int | None = None,
        random_state: Seed = None,
        progress: bool | None = None,
    ):
        self.candidates = candidates
        self.lam = lam
        self.penalty = penalty
        self.cv = cv
        self.scoring = scoring
        self.pos_label = pos_label
        self.race = race
        self.refit = refit
        self.error_score = error_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.progress = progress

    def fit(
        self, X: Data, y: Data, *, sample_weight: Data = None, groups: Data = None, **params: Data
    ) -> Self:
        """Cross-validate the candidates, pick one, and refit it.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The features, in any form that the candidates accept.
        y : array-like of shape (n_samples,)
            The class of each row.
        sample_weight : array-like of shape (n_samples,), default=None
            Passed to each fit (in a pipeline, to its classifier) and to the score.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay on the same side of each split.
        **params : dict
            Other metadata. They need scikit-learn's metadata routing.

        Returns
        -------
        VarianceRegularizedSelector
            This selector, fitted.
        """
        lam = float(self.scoring in (None, "accuracy")) if self.lam is None else self.lam
        check_rule(lam, self.penalty)
        check_boolean(race=self.race, refit=self.refit)
        catch_errors, error_score = check_error_score(self.error_score)
        if self.race and not np.isnan(error_score):
            raise ValueError(
                f"race=True cannot use error_score={self.error_score!r}, because a failed fit has "
                "no predictions to compare. Leave out error_score."
            )
        task = self._make_task(X, y, sample_weight=sample_weight, groups=groups, params=params)
        task = task.set_metric(self.scoring, self.pos_label, is_replayed=self.race)
        metric, outcomes = task.metric, None
        assert metric is not None
        if self.race:
            errors, outcomes = self._run_race(task, metric, lam, catch_errors)
        else:
            cv_results = fit_candidates(task, catch_errors=catch_errors)
            cv_results.report_problems(error_score)
            errors = cv_results.get_fold_errors(metric, error_score)
        lam = resolve_lam(lam, errors.table, self.penalty)
        results = errors.ranking(lam, self.penalty)
        column = f"{metric.name} 2" if metric.name in (*results, *OUTCOME_COLUMNS) else metric.name
        results[column] = metric.convert_from_errors(results["mean"].to_numpy())
        if outcomes is not None:
            results = results.join(outcomes).sort_values(
                ["rank", "splits"], ascending=[True, False]
            )
        for attribute in ("best_estimator_", "classes_"):
            self.__dict__.pop(attribute, None)
        # These are set first, so that a failed refit does not lose the cross-validation.
        self.errors_, self.results_, self.best_name_ = errors, results, results.index[0]
        self.lam_ = lam
        if self.refit:
            (self.best_estimator_,) = refit_candidates(task, [self.best_name_])
            classes = getattr(self.best_estimator_, "classes_", None)
            self.classes_ = np.unique(task.targets.y) if classes is None else classes
        return self

    def _run_race(
        self, task: CVTask, metric: Metric, lam: float | str, catch_errors: bool
    ) -> tuple[FoldErrors, pd.DataFrame]:
        """Return the fold errors, with NaN after a candidate left, and the race's outcomes."""
        lam = 0 if isinstance(lam, str) else lam
        with FitRunner(task, metric.required_responses, catch_errors) as runner:
            race = WinnerRace(metric, task.empty_results, lam, self.penalty)
            result = race.run(runner.fit_candidates)
        result.cv_results.score_fits(metric).report_problems()
        return result.get_fold_errors(metric), result.outcomes

    @available_if(_make_method_check(PREDICT))
    def predict(self, X: Data) -> np.ndarray:
        """Return the winner's labels.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The features of new rows, in the form that ``fit`` was given.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predicted class of each row.
        """
        return self._get_winner().predict(X)

    @available_if(_make_method_check(PREDICT_PROBA))
    def predict_proba(self, X: Data) -> np.ndarray:
        """Return the winner's probabilities.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The features of new rows, in the form that ``fit`` was given.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            A column for each of ``classes_``.
        """
        return self._get_winner().predict_proba(X)

    @available_if(_make_method_check("predict_log_proba"))
    def predict_log_proba(self, X: Data) -> np.ndarray:
        """Return the logarithms of the winner's probabilities.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The features of new rows, in the form that ``fit`` was given.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            A column for each of ``classes_``.
        """
        return self._get_winner().predict_log_proba(X)

    @available_if(_make_method_check(DECISION_FUNCTION))
    def decision_function(self, X: Data) -> np.ndarray:
        """Return the winner's decision scores or, if it has only probabilities, their log odds.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The features of new rows, in the form that ``fit`` was given.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            With two classes, one score for each row: that of the second class.
        """
        winner = self._get_winner()
        if hasattr(winner, DECISION_FUNCTION):
            return winner.decision_function(X)
        log_proba = np.log(winner.predict_proba(X).clip(1e-15))
        return log_proba[:, 1] - log_proba[:, 0] if log_proba.shape[1] == 2 else log_proba

    @available_if(_make_method_check(PREDICT))
    def score(self, X: Data, y: Data, sample_weight: Data = None, **params: Data) -> float:
        """Return the winner's ``scoring`` on these rows: by default, its accuracy.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The features of new rows, in the form that ``fit`` was given.
        y : array-like of shape (n_samples,)
            The true class of each row.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.
        **params : dict
            Other metadata for the scorer. They need scikit-learn's metadata routing.

        Returns
        -------
        float
            The score. Larger is better, so a loss has a minus sign.
        """
        params |= check_weights(sample_weight, X)
        return self._score_model(self._get_winner(), X, y, params)

    def _get_winner(self) -> BaseEstimator:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_
