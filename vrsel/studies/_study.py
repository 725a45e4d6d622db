"""The results of a repeated experiment, and the statistics that follow from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vrsel import criterion, estimates
from vrsel._utils.formatting import emit_warning, format_html_table
from vrsel._utils.storage import read_archive, write_archive
from vrsel._utils.types import FilePath
from vrsel.criterion import Penalty
from vrsel.fold_errors import FoldErrors

ALL_FAILED = "(all failed)"
TOO_FEW_TEST_ROWS = "too few test rows"
# The smallest of several noisy true errors is too small, so few test rows inflate the regret.
MIN_TEST_ROWS, MIN_TEST_GROUPS = 500, 100


class Estimate(NamedTuple):
    """A mean over the repetitions, with its Monte Carlo standard error.

    Parameters
    ----------
    mean : float or ndarray
        The mean.
    error : float or ndarray
        Its standard error, which is NaN for a single repetition.
    """

    mean: estimates.Real
    error: estimates.Real

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        """Estimate the mean of ``values`` along the last axis."""
        degrees_of_freedom = values.shape[-1] - 1 or np.nan
        return cls(values.mean(axis=-1), np.sqrt(values.var(axis=-1) / degrees_of_freedom))


class _Regret(Estimate):
    def __repr__(self) -> str:
        return f"Regret: {100 * self.mean:.2f} ± {100 * self.error:.2f} points"


@dataclass(frozen=True, repr=False)
class Sweep:
    """Counts and regret at many values of λ. Each table has a row for each λ.

    Changes are from λ = 0, and their standard errors are paired by repetition.

    Parameters
    ----------
    counts, counts_error, count_change, count_change_error : DataFrame
        A column for each candidate, as in `Study.counts`. Each ``_error`` is a Monte Carlo
        standard error.
    regret : DataFrame
        The columns ``mean``, ``error``, ``change`` and ``change_error``, as fractions. They are
        NaN unless `Study.has_true_errors`.
    """

    counts: pd.DataFrame
    counts_error: pd.DataFrame
    count_change: pd.DataFrame
    count_change_error: pd.DataFrame
    regret: pd.DataFrame

    def __repr__(self) -> str:
        tables = {"count": self.counts, "regret (points)": 100 * self.regret}
        return repr(pd.concat(tables, axis=1).round(2))


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The fold errors and true errors that `run` measured. No method needs another fit.

    A candidate that failed in a repetition, on any split or on the whole sample, cannot be picked
    in it. Error rates and regret are fractions. Regret is always displayed in percentage points.

    Parameters
    ----------
    names : list of str
        The candidates.
    errors : ndarray of shape (repetitions, candidates, splits)
        The fold errors. NaN marks a failed fit.
    truth : ndarray of shape (repetitions, candidates)
        Each candidate's error rate on the test rows, however few, after a refit on the whole
        sample. NaN marks a failed fit. Prefer `true_errors`.
    settings : dict, optional
        The seed, the sizes, the candidates' hyperparameters and the library versions.
    causes : dict, optional
        For each candidate that failed, the first error message.
    warnings : dict, optional
        Each warning that the fits raised, and the number of repetitions that raised it.
    """

    names: list[str]
    errors: np.ndarray
    truth: np.ndarray
    settings: dict[str, Any] = field(default_factory=dict)  # any JSON value
    causes: dict[str, str] = field(default_factory=dict)
    warnings: dict[str, int] = field(default_factory=dict)

    @property
    def repetitions(self) -> int:
        """The number of repetitions."""
        return len(self.errors)

    @property
    def mean(self) -> pd.DataFrame:
        """The estimates of equation (2), by repetition and candidate."""
        return self._make_frame(estimates.mean(self.errors))

    @property
    def variance(self) -> pd.DataFrame:
        """The variance estimates of equation (5), by repetition and candidate."""
        return self._make_frame(estimates.variance(self.errors))

    @property
    def has_true_errors(self) -> bool:
        """Whether each repetition has at least 500 test rows and, with groups, 100 test groups."""
        # Files of release 0.2 record only test_size, which is an upper bound on the test rows.
        rows = self.settings.get("test_rows", self.settings.get("test_size", np.inf))
        return rows >= MIN_TEST_ROWS and self.settings.get("test_groups", np.inf) >= MIN_TEST_GROUPS

    @property
    def true_errors(self) -> pd.DataFrame:
        """The true errors, by repetition and candidate. They are NaN unless `has_true_errors`."""
        self._warn_without_true_errors()
        return self._make_frame(np.where(self.has_true_errors, self.truth, np.nan))

    @property
    def failures(self) -> pd.Series:
        """The number of repetitions in which each candidate failed."""
        return self._make_frame(self._has_failed).sum().rename("failures")

    def fold_errors(self, repetition: int) -> FoldErrors:
        """Return the fold errors of one repetition.

        Parameters
        ----------
        repetition : int
            Its index, from 0.

        Returns
        -------
        FoldErrors
            A row for each candidate, and a column for each split.
        """
        return FoldErrors(pd.DataFrame(self.errors[repetition], self.names), blocked=True)

    def counts(self, lam: float = 0.0, penalty: Penalty = "variance") -> pd.Series:
        """Count how often the criterion picks each candidate. Ties are shared equally.

        Parameters
        ----------
        lam : float, default=0
            The weight of the penalty.
        penalty : {"variance", "std", "exp"} or callable, default="variance"
            The function g of the variance estimate.

        Returns
        -------
        Series
            The counts, which sum to `repetitions`. Repetitions in which every candidate failed
            are counted under ``"(all failed)"``.
        """
        criterion.check_rule(lam, penalty)
        return self._count_picks(self._compute_shares([lam], penalty))

    def smallest_variance_counts(self) -> pd.Series:
        """Count how often each candidate has the smallest variance estimate: the paper's Table 4.

        Returns
        -------
        Series
            The counts, as in `counts`.
        """
        return self._count_picks(self._compute_shares([1], "std", mean_weight=0))

    def regret(self, lam: float = 0.0, penalty: Penalty = "variance") -> Estimate:
        """Average the pick's true error minus that of the best candidate for the same sample.

        Parameters
        ----------
        lam : float, default=0
            The weight of the penalty.
        penalty : {"variance", "std", "exp"} or callable, default="variance"
            The function g of the variance estimate.

        Returns
        -------
        Estimate
            The mean regret and its standard error, as fractions. Both are NaN, with a warning,
            unless `has_true_errors`.

        Examples
        --------
        >>> from vrsel import studies
        >>> regret = studies.paper("letter").regret()
        >>> round(regret.mean, 4)
        0.0209
        """
        criterion.check_rule(lam, penalty)
        self._warn_without_true_errors()
        regrets = self._compute_regrets(self._compute_shares([lam], penalty))
        return _Regret(*map(float, Estimate.of(regrets[0])))

    def sweep(self, lams: ArrayLike, penalty: Penalty = "variance") -> Sweep:
        """Compute the counts and the regret at each λ, with their Monte Carlo errors.

        Parameters
        ----------
        lams : array-like of float
            The weights of the penalty.
        penalty : {"variance", "std", "exp"} or callable, default="variance"
            The function g of the variance estimate.

        Returns
        -------
        Sweep
            Tables with a row for each λ.
        """
        index = pd.Index(criterion.check_lam(lams).ravel(), name="lam")
        shares = self._compute_shares([0, *index], penalty)  # changes are from λ = 0
        regrets = self._compute_regrets(shares)
        counts = [*Estimate.of(shares[:, 1:]), *Estimate.of(shares[:, 1:] - shares[:, :1])]
        regret = [*Estimate.of(regrets[1:]), *Estimate.of(regrets[1:] - regrets[0])]
        tables = [self.repetitions * pd.DataFrame(x, self._outcomes, index).T for x in counts]
        tables.append(pd.DataFrame(regret, ["mean", "error", "change", "change_error"], index).T)
        return Sweep(*tables)

    def subset(self, names: Sequence[str] | Mapping[str, str]) -> Study:
        """Return the study as if only some of the candidates had taken part.

        Parameters
        ----------
        names : list of str, or dict
            The candidates to keep. A dict maps each one to a new name.

        Returns
        -------
        Study
            The same repetitions, with these candidates in this order.
        """
        new_names = dict(names) if isinstance(names, Mapping) else {name: name for name in names}
        if not new_names or not new_names.keys() <= set(self.names):
            raise ValueError(f"names must be among {self.names}; got {list(new_names)}.")
        if len(set(new_names.values())) < len(new_names):
            raise ValueError(f"names must give each candidate a different name; got {new_names}.")

        def rename_keys(by_name: Mapping[str, str]) -> dict[str, str]:
            return {new: by_name[old] for old, new in new_names.items() if old in by_name}

        indices = [self.names.index(name) for name in new_names]
        errors, truth = self.errors[:, indices], self.truth[:, indices]
        settings = self.settings | {"candidates": rename_keys(self.settings.get("candidates", {}))}
        causes = rename_keys(self.causes)
        return Study(list(new_names.values()), errors, truth, settings, causes, self.warnings)

    def summary(self) -> pd.DataFrame:
        """Average each candidate's results over the repetitions.

        Returns
        -------
        DataFrame
            A row for each candidate: its mean estimate, variance estimate and true error, its
            count at λ = 0, and its failures.
        """
        columns = {
            "estimate": self.mean.mean(),
            "variance estimate": self.variance.mean(),
            "true error": self.true_errors.mean() if self.has_true_errors else np.nan,
            "picked at λ = 0": self.counts()[self.names],
        }
        return pd.DataFrame(columns).assign(failures=self.failures)

    def save(self, path: FilePath) -> None:
        """Write the study to a file that `load` reads.

        Parameters
        ----------
        path : path-like
            The file, which is a NumPy ``.npz`` archive without pickle.
        """
        write_archive(path, "study", vars(self))

    def __repr__(self) -> str:
        return f"{self._title}\n{self.summary().round(4).to_string()}"

    def _repr_html_(self) -> str:
        return f"<p>{self._title}</p>{format_html_table(self.summary())}"

    @property
    def _title(self) -> str:
        note = "" if self.has_true_errors else f", with {TOO_FEW_TEST_ROWS} for true errors"
        return f"Study of {self.repetitions} repetitions{note}"

    @property
    def _has_failed(self) -> np.ndarray:
        return np.isnan(self.errors).any(axis=-1) | np.isnan(self.truth)

    @property
    def _outcomes(self) -> pd.Index:
        """The labels of the counts."""
        no_pick = [ALL_FAILED] if self._has_failed.all(axis=1).any() else []
        return pd.Index([*self.names, *no_pick], name="candidate")

    def _make_frame(self, values: np.ndarray) -> pd.DataFrame:
        frame = pd.DataFrame(values, columns=self.names)
        return frame.rename_axis(index="repetition", columns="candidate")

    def _compute_shares(
        self, lams: Sequence[float], penalty: Penalty, mean_weight: float = 1
    ) -> np.ndarray:
        """Return the shares of the pick, by outcome, λ and repetition. They sum to 1."""
        has_failed = self._has_failed.T
        mean = np.where(has_failed, np.nan, mean_weight * estimates.mean(self.errors).T)
        variance = np.where(has_failed, np.nan, estimates.variance(self.errors).T)
        # A reduction over the first axis of a C-ordered array is the fastest.
        mean, variance = np.ascontiguousarray([mean, variance])[:, :, None]
        values = criterion.values(mean, variance, np.reshape(lams, (-1, 1)), penalty)
        shares = criterion.shares(values, axis=0)
        no_pick = np.broadcast_to(has_failed.all(axis=0), shares[:1].shape)
        return np.concatenate([shares, no_pick]) if no_pick.any() else shares

    def _count_picks(self, shares: np.ndarray) -> pd.Series:
        return pd.Series(shares.sum(axis=(1, 2)), self._outcomes, name="count")

    def _compute_regrets(self, shares: np.ndarray) -> np.ndarray:
        """Return the regret by λ and repetition, for the repetitions that have a pick."""
        true_errors = np.where(self._has_failed, np.nan, self.truth).T
        excess = np.nan_to_num(true_errors - np.fmin.reduce(true_errors, axis=0))
        regrets = np.einsum("clr,cr->lr", shares[: len(self.names)], excess)
        return np.where(self.has_true_errors, regrets[:, ~self._has_failed.all(axis=1)], np.nan)

    def _warn_without_true_errors(self) -> None:
        if not self.has_true_errors:
            sizes = {key: size for key, size in self.settings.items() if key.startswith("test_")}
            emit_warning(
                f"True errors and regret are NaN: they require {MIN_TEST_ROWS} test rows and, with "
                f"groups, {MIN_TEST_GROUPS} test groups; got {sizes}. Use a smaller n_samples, a "
                "larger test_size or more rows."
            )


def load(path: FilePath) -> Study:
    """Read a study that `Study.save` or a checkpoint wrote.

    Parameters
    ----------
    path : path-like
        The file. Nothing in it is executed.

    Returns
    -------
    Study
        The study as it was saved.
    """
    content = read_archive(path, "study")
    try:
        study = Study(**content)
        if study.errors.shape[:-1] == study.truth.shape == (len(study.truth), len(study.names)):
            return study
    except TypeError, AttributeError:
        pass
    raise ValueError(f"{path} is damaged: its tables do not fit together. Run the study again.")


def round_counts(counts: pd.Series) -> pd.Series:
    """Round shared counts to integers with the same sum, by the largest remainder method.

    Among equal remainders, the largest count is rounded up first.
    """
    integers, remainders = divmod(counts.round(6), 1)
    order = np.lexsort([-integers, -remainders.round(6)])
    integers.iloc[order[: round(remainders.sum())]] += 1
    return integers.astype(int)
