"""The criterion inside scikit-learn's own searches."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from vrsel import criterion, estimates, tuning
from vrsel._cross_validation.results import report_failures
from vrsel.criterion import Penalty


@dataclass(frozen=True)
class RefitRule:
    """A ``refit=`` callable: from ``cv_results_`` to the index of the best setting."""

    lam: float | str
    penalty: Penalty
    metric: str

    def __call__(self, results: Mapping[str, Any]) -> int:
        pattern = re.compile(rf"split\d+_test_{re.escape(self.metric)}")
        columns = [results[key] for key in results if pattern.fullmatch(key)]
        if not columns:
            metric_names = [
                key.removeprefix("split0_test_") for key in results if "split0_test_" in key
            ]
            raise ValueError(
                f"Name the scorer to select by: refit_rule(metric=...), one of {metric_names}."
            )
        if len(columns) < 2:
            raise ValueError("A variance needs at least 2 splits; cv gave 1.")
        errors = -np.transpose(columns)
        failed = ~np.isfinite(errors)
        self._report_failures(results, failed)
        errors[failed] = np.nan
        variance = estimates.variance(errors)
        lam = tuning.resolve_lam(self.lam, errors, self.penalty)
        values = criterion.values(estimates.mean(errors), variance, lam, self.penalty)
        return int(criterion.winner(values, variance))

    def _report_failures(self, results: Mapping[str, Any], failed: np.ndarray) -> None:
        """Name the settings that failed. A search does not pass on their exceptions."""
        reports = [
            f"{results['params'][i]} failed on {failed[i].sum()} of {failed.shape[1]} splits"
            for i in np.flatnonzero(failed.any(axis=1))
        ]
        cause = "The search's own warning has the cause; error_score='raise' stops at it."
        report_failures(reports, len(reports) == len(failed), f"It is left out. {cause}")


def refit_rule(
    lam: float | str = 0.0, penalty: Penalty = "variance", *, metric: str = "score"
) -> RefitRule:
    """Return a ``refit=`` for ``GridSearchCV`` or ``RandomizedSearchCV`` that uses the criterion.

    Parameters
    ----------
    lam : float or "auto", default=0.0
        The weight of the penalty. The rule cannot see the scorer's unit, so it is 0 by default.
        "auto" chooses it as `vrsel.tuning.choose_lam` does.
    penalty : {"variance", "std", "exp"} or callable, default="variance"
        The function g of the variance v: v, √v, exp(v), or your own.
    metric : str, default="score"
        In a search with several scorers, the name of the one to select by.

    Returns
    -------
    callable
        A function from ``cv_results_`` to the index of the best hyperparameters.

    Notes
    -----
    As with any callable ``refit``, the search has ``best_params_`` and ``best_estimator_``, but no
    ``best_score_``. With several scorers, scikit-learn's ``search.score`` does not work. The
    halving searches never call the rule.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn.svm import SVC
    >>> from vrsel import BlockedCV
    >>> search = GridSearchCV(
    ...     SVC(), {"C": [0.01, 10]}, cv=BlockedCV(random_state=0), refit=refit_rule(lam=5)
    ... )
    >>> search.fit(*load_iris(return_X_y=True)).best_params_
    {'C': 10}
    """
    tuning.check_rule(lam, penalty)
    return RefitRule(lam, penalty, metric)
