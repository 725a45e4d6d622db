"""From candidates and data to a table of fold errors."""

from numbers import Real

import numpy as np

from vrsel._cross_validation.fitting import fit_candidates
from vrsel._cross_validation.task import disable_routing, make_task
from vrsel._utils.types import CV, Candidates, Data, Label, Scoring, Seed
from vrsel.fold_errors import FoldErrors


def evaluate(
    candidates: Candidates,
    X: Data,
    y: Data,
    *,
    cv: CV = None,
    scoring: Scoring = None,
    pos_label: Label | None = None,
    groups: Data = None,
    sample_weight: Data = None,
    error_score: float | str = np.nan,
    n_jobs: int | None = None,
    random_state: Seed = None,
    progress: bool | None = None,
) -> FoldErrors:
    """Fit every candidate on the same splits, and return their fold errors.

    Parameters
    ----------
    candidates : dict, or list of (name, classifier)
        The classifiers to evaluate. They are copied, and never fitted themselves.
    X : array-like, sparse matrix or data frame
        The features, in any form that the candidates accept.
    y : array-like of shape (n_samples,)
        The class of each row.
    cv : splitter, iterable of splits, int or None, default=None
        None is stratified blocked 3×2. An integer K is stratified K-fold. Both shuffle the rows,
        and so refuse a data frame that is sorted by date.
    scoring : str or scorer, default=None
        A :ref:`metric <metrics>`. None is the error rate. A metric whose best value is known to be
        1 becomes 1 - score. Any other changes its sign, so that a loss is its own error.
    pos_label : label, default=None
        The class that F1, recall and the like are about. Labels 0 and 1 do not need it.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group stay on the same side of each split, also in a candidate's own ``cv``.
    sample_weight : array-like of shape (n_samples,), default=None
        Passed to each fit (in a pipeline, to its classifier) and to the score.
    error_score : float or "raise", default=nan
        The score of a failed fit. With NaN, a candidate that fails on any split is left out.
    n_jobs : int, default=None
        The number of joblib workers; -1 uses every core. It never changes a seeded result.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the splits, and any ``random_state`` left at None inside a candidate. If None, the
        seed of ``cv`` is used. Code that draws from NumPy's global stream is seeded too, except
        on threads and on Dask.
    progress : bool or None, default=None
        Whether to show a progress bar. None shows one after 3 seconds, in a terminal or a notebook.

    Returns
    -------
    FoldErrors
        Each candidate's error on each split.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> candidates = {"naive Bayes": GaussianNB(), "5-NN": KNeighborsClassifier()}
    >>> errors = evaluate(candidates, X, y, random_state=0)
    >>> errors.table.shape, errors.select(lam=5)
    ((2, 6), 'naive Bayes')
    """
    catch_errors, failure_score = check_error_score(error_score)
    with disable_routing(sample_weight):
        task = make_task(
            candidates,
            X,
            y,
            cv=cv,
            groups=groups,
            sample_weight=sample_weight,
            n_jobs=n_jobs,
            random_state=random_state,
            progress=progress,
        ).set_metric(scoring, pos_label)
        cv_results = fit_candidates(task, catch_errors=catch_errors)
    cv_results.report_problems(failure_score)
    assert task.metric is not None
    return cv_results.get_fold_errors(task.metric, failure_score)


def check_error_score(error_score: float | str) -> tuple[bool, float]:
    """Return whether to continue after a failed fit, and the score that such a fit gets."""
    if error_score == "raise":
        return False, np.nan
    if not isinstance(error_score, Real) or np.isinf(float(error_score)):
        raise ValueError(f"error_score must be 'raise', NaN or finite; got {error_score!r}.")
    return True, float(error_score)
