"""`compare`: cross-validate the candidates once, and return a `Comparison`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from os import PathLike
from pathlib import Path

import numpy as np

from vrsel._cross_validation.checkpoint import load_seed
from vrsel._cross_validation.fitting import FitRunner
from vrsel._cross_validation.task import (
    CVTask,
    check_can_rank,
    disable_routing,
    get_seed,
    make_task,
)
from vrsel._cross_validation.thresholds import check_threshold_labels
from vrsel._inference.racing import OUTCOME_COLUMNS, ContenderRace
from vrsel._inference.summary import COLUMNS
from vrsel._predictions_table import check_columns_for_metrics, read_predictions
from vrsel._raced_comparison import RacedComparison
from vrsel._scoring.metric import Metric
from vrsel._scoring.resolver import check_metric, resolve_metric
from vrsel._scoring.responses import ALL_METHODS, PREDICT
from vrsel._utils.indexing import take_rows
from vrsel._utils.types import CV, Candidates, Data, Label, Scoring, Seed
from vrsel._utils.validation import check_boolean, draw_seed
from vrsel.blocks import BlockedCV
from vrsel.committee import CommitteeClassifier
from vrsel.comparison import BASELINE, Comparison

type Scorings = Scoring | Sequence[Scoring] | Mapping[str, Scoring]


def compare(
    candidates: Candidates,
    X: Data,
    y: Data,
    *,
    scoring: Scorings = "accuracy",
    cv: CV = None,
    groups: Data = None,
    sample_weight: Data = None,
    pos_label: Label | None = None,
    race: bool = False,
    checkpoint: str | PathLike | None = None,
    timeout: float | None = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
    progress: bool | None = None,
) -> Comparison:
    """Cross-validate the candidates once, and return all that can be said about them.

    Parameters
    ----------
    candidates : dict, or list of (name, classifier)
        The classifiers to compare. They are copied, and never fitted themselves.
    X : array-like, sparse matrix or data frame
        The features, in any form that the candidates accept. The result keeps a copy, to refit on.
    y : array-like of shape (n_samples,)
        The class of each row.
    scoring : str or scorer, or a list of them, or a dict of them by name, default="accuracy"
        The :ref:`metrics <metrics>` to report. The first one chooses the winner.
    cv : splitter, iterable of splits, int or None, default=None
        None is ``BlockedCV(extended=True)``, whose two sizes of training set show how much the
        refit on all the rows will gain. An integer K is stratified K-fold. Both shuffle the rows,
        and so refuse a data frame that is sorted by date.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group stay on the same side of each split. The confidence intervals then treat
        groups, and not rows, as independent.
    sample_weight : array-like of shape (n_samples,), default=None
        Passed to each fit (in a pipeline, to its classifier) and to each metric.
    pos_label : label, default=None
        The class that F1, sensitivity and the like are about. Labels 0 and 1 do not need it.
    race : bool, default=False
        Whether to stop fitting a candidate once it is clearly behind on the first metric. The
        others run every split. The result is then a `RacedComparison`.
    checkpoint : path, default=None
        A directory in which each finished fit's predictions are saved. A later call makes only the
        fits that it lacks: after an interruption, or for a new or changed candidate. A fit is
        reused only for the same data, split, seed, hyperparameters, library versions and code of
        your own. Files and environment variables that a candidate reads are not checked, nor is a
        module that it imports inside a function. The directory holds no features and no model.
    timeout : float, default=None
        The most seconds for one fit and its predictions. A candidate that takes longer is stopped
        and left out. The fits then run in separate processes, which take a second or two to start.
        It does not apply to the refit. Dask cannot stop a task, so there it is refused.
    n_jobs : int, default=None
        The number of joblib workers; -1 uses every core. It never changes the result.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the splits, and any ``random_state`` left at None inside a candidate. If None, the
        seed is that of ``cv`` or of ``checkpoint``, or a new one. ``Comparison.random_state``
        records it.
    progress : bool or None, default=None
        Whether to show a progress bar, which counts fits and names a slow one. None shows it after
        3 seconds, in a terminal or a notebook.

    Returns
    -------
    Comparison
        The table of scores, the contenders, and confidence intervals.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> candidates = {"LDA": LinearDiscriminantAnalysis(), "tree": DecisionTreeClassifier()}
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = compare(candidates, X, y, scoring=["roc_auc", "recall"], random_state=0)
    >>> result.best_name, result.contenders()
    ('LDA', ['LDA'])
    >>> list(result.performance())
    ['estimate', 'low', 'high']
    """
    check_boolean(race=race)
    if timeout is not None and not (isinstance(timeout, Real) and 0 < timeout < 1e9):
        raise ValueError(f"timeout must be a positive number of seconds, or None; got {timeout!r}.")
    directory = None if checkpoint is None else Path(checkpoint).expanduser().resolve()
    if directory and directory.is_file():
        raise ValueError(f"checkpoint must be a directory; {str(checkpoint)!r} is a file.")
    cv = list(cv) if isinstance(cv, Iterator) else cv  # a generator cannot be pickled
    seed = get_seed(random_state, cv)
    if seed is None:
        seed = load_seed(directory) if directory else draw_seed(None)
    with disable_routing(sample_weight):
        task = make_task(
            candidates,
            X,
            y,
            cv=cv,
            default_cv=BlockedCV(extended=True),
            groups=groups,
            sample_weight=sample_weight,
            n_jobs=n_jobs,
            random_state=seed,
            progress=progress,
        )
        task = replace(_copy_data(task), checkpoint=directory, timeout=timeout)
        if BASELINE in task.empty_results.names:
            raise ValueError(f"The name {BASELINE!r} is taken. Rename that candidate.")
        metrics = resolve_metrics(scoring, lambda each: task.resolve_metric(each, pos_label))
        check_threshold_labels(dict(candidates), task.targets.classes, pos_label)
        # The committee reads each candidate's most informative response.
        keep = [(PREDICT,), ALL_METHODS, *(r for m in metrics for r in m.required_responses)]
        with FitRunner(task, keep) as runner:
            if race:
                race_result = ContenderRace(metrics[0], task.empty_results).run(
                    runner.fit_candidates
                )
            cv_results = race_result.cv_results if race else runner.fit_candidates()
    cv_results.score_fits(metrics[0]).report_problems()
    committee = CommitteeClassifier(
        {candidate.name: candidate.whole.estimator for candidate in task.candidates},
        scoring=_list_scorings(scoring)[0],
        pos_label=pos_label,
        cv=cv,
        n_jobs=n_jobs,
        random_state=seed,
    )
    if race:
        return RacedComparison(race_result, metrics, task, committee, keep)
    return Comparison(cv_results, metrics, task, committee)


def compare_predictions(
    table: Data, *, scoring: Scorings = "accuracy", pos_label: Label | None = None
) -> Comparison:
    """Compare candidates by a table of their held-out predictions, from any tool.

    Parameters
    ----------
    table : data frame
        A record for each prediction, in the :ref:`documented columns <predictions-table>`.
        `Comparison.get_predictions` returns such a table.
    scoring : str or scorer, or a list of them, or a dict of them by name, default="accuracy"
        As in `compare`. The first one chooses the winner.
    pos_label : label, default=None
        As in `compare`.

    Returns
    -------
    Comparison
        It cannot refit, and it has no notes about the features.

    Raises
    ------
    ValueError
        If two candidates differ in their rows, splits or true labels. The message names them.

    Examples
    --------
    >>> import pandas as pd
    >>> y_true = [0, 1] * 20
    >>> rows = pd.DataFrame({"split": [0] * 20 + [1] * 20, "row": range(40), "y_true": y_true})
    >>> network = rows.assign(candidate="network", y_pred=[1, 1] * 4 + [0, 1] * 16)
    >>> rule = rows.assign(candidate="rule", y_pred=[0, 0] * 12 + [0, 1] * 8)
    >>> compare_predictions(pd.concat([network, rule])).table["accuracy"].to_dict()
    {'network': 0.9, 'rule': 0.7, '(baseline)': 0.5}
    """
    cv_results = read_predictions(table)
    targets = cv_results.targets
    if BASELINE in cv_results.names:
        raise ValueError(f"The name {BASELINE!r} is taken. Rename that candidate.")

    def resolve_scoring(each: Scoring) -> Metric:
        metric = resolve_metric(each, targets.classes, pos_label)
        return check_metric(metric, targets, "the table", is_replayed=True)

    metrics = resolve_metrics(scoring, resolve_scoring)
    check_columns_for_metrics(cv_results, metrics)
    cv_results.score_fits(metrics[0]).report_problems()
    committee = CommitteeClassifier({}, scoring=_list_scorings(scoring)[0], pos_label=pos_label)
    return Comparison(cv_results, metrics, None, committee)


def resolve_metrics(scoring: Scorings, resolve: Callable[[Scoring], Metric]) -> list[Metric]:
    """Resolve each scoring, and give each metric a name that no other column of the table has."""
    metrics = [resolve(each) for each in _list_scorings(scoring)]
    if not metrics:
        raise ValueError("scoring is empty. Name at least one metric, such as 'accuracy'.")
    check_can_rank(metrics[0])
    names = [*scoring] if isinstance(scoring, Mapping) else [metric.name for metric in metrics]
    for index, name in enumerate(names):
        use_count = names[:index].count(name) + (name in (*COLUMNS, *OUTCOME_COLUMNS))
        metrics[index] = replace(
            metrics[index], name=f"{name} {use_count + 1}" if use_count else name
        )
    return metrics


def _list_scorings(scoring: Scorings) -> list:
    if isinstance(scoring, Mapping):
        return list(scoring.values())
    return list(scoring) if isinstance(scoring, list | tuple) else [scoring]


def _copy_data(task: CVTask) -> CVTask:
    """Return the task with its own X and y, which the caller's later edits cannot change."""
    X, y = task.targets.X, task.targets.y
    rows = np.arange(y.shape[0])
    X_copy = type(X)(take_rows(X, rows)) if isinstance(X, list) else take_rows(X, rows)
    targets = replace(task.targets, X=X_copy, y=take_rows(y, rows))
    return replace(task, empty_results=replace(task.empty_results, targets=targets))
