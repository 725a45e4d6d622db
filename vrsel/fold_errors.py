"""A table of fold errors, and everything that can be read from it without another fit."""

from collections.abc import Hashable
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vrsel import criterion, estimates, tuning
from vrsel._utils.formatting import format_html_table
from vrsel._utils.tables import check_error_table
from vrsel.criterion import Penalty


class FoldErrors:
    """Each candidate's error on each split.

    Parameters
    ----------
    table : DataFrame, 2-D array or dict of lists
        A row for each candidate (or a dict entry), and a column for each split. Smaller is
        better. A candidate with a NaN has failed: it has no estimate, and is never selected.
    blocked : bool, default=False
        Whether the columns come from a blocked m×2 design, which `ttest` needs.

    Attributes
    ----------
    table : DataFrame
        The fold errors.
    mean : Series
        Each candidate's estimated error, by equation (2).
    variance : Series
        Each candidate's variance estimate, by equation (5).

    Examples
    --------
    >>> errors = FoldErrors({"A": [0.05, 0.15] * 3, "B": [0.12] * 6})
    >>> errors.select(lam=0), errors.select(lam=10)
    ('A', 'B')
    >>> errors.path().round(6)
      candidate  lam_from  lam_to
    0         A       0.0     8.0
    1         B       8.0     inf
    """

    def __init__(self, table: pd.DataFrame | dict | ArrayLike, *, blocked: bool = False):
        self._set_table(check_error_table(table), blocked)

    @classmethod
    def from_errors(cls, table: pd.DataFrame, blocked: bool) -> Self:
        """Wrap a table that the package made, whose layout and sign need no check."""
        errors = cls.__new__(cls)
        errors._set_table(table, blocked)
        return errors

    def _set_table(self, table: pd.DataFrame, blocked: bool) -> None:
        self.table, self.blocked = table, blocked
        table.index = table.index.to_flat_index().rename("candidate")
        table.columns = table.columns.to_flat_index().rename("split")

    @property
    def mean(self) -> pd.Series:
        """Equation (2): each candidate's estimated error."""
        return pd.Series(estimates.mean(self.table.to_numpy()), self.table.index, name="mean")

    @property
    def variance(self) -> pd.Series:
        """Equation (5): the variance estimate of each candidate."""
        variance = estimates.variance(self.table.to_numpy())
        return pd.Series(variance, self.table.index, name="variance")

    def criterion(self, lam: float | str = 0.0, penalty: Penalty = "variance") -> pd.Series:
        """Compute equation (6), ``mean + lam * g(variance)``.

        Parameters
        ----------
        lam : float or "auto", default=0.0
            The weight of the penalty. "auto" chooses it as `vrsel.tuning.choose_lam` does.
        penalty : {"variance", "std", "exp"} or callable, default="variance"
            The function g of the variance v: v, √v, exp(v), or your own.

        Returns
        -------
        Series
            The criterion of each candidate. Smaller is better.
        """
        tuning.check_rule(lam, penalty)
        lam = tuning.resolve_lam(lam, self.table, penalty)
        values = criterion.values(self.mean, self.variance, lam, penalty)
        return pd.Series(values, self.table.index, name="criterion")

    def select(self, lam: float | str = 0.0, penalty: Penalty = "variance") -> Hashable:
        """Select the candidate with the smallest criterion.

        Parameters
        ----------
        lam : float or "auto", default=0.0
            The weight of the penalty. "auto" chooses it as `vrsel.tuning.choose_lam` does.
        penalty : {"variance", "std", "exp"} or callable, default="variance"
            The function g of the variance v: v, √v, exp(v), or your own.

        Returns
        -------
        str
            The winner's name. A tie goes to the smaller variance, then to the first.
        """
        values = self.criterion(lam, penalty).to_numpy()
        return self.table.index.tolist()[criterion.winner(values, self.variance.to_numpy())]

    def ranking(self, lam: float | str = 0.0, penalty: Penalty = "variance") -> pd.DataFrame:
        """Rank the candidates from best to worst. Those that tie share a rank.

        Parameters
        ----------
        lam : float or "auto", default=0.0
            The weight of the penalty. "auto" chooses it as `vrsel.tuning.choose_lam` does.
        penalty : {"variance", "std", "exp"} or callable, default="variance"
            The function g of the variance v: v, √v, exp(v), or your own.

        Returns
        -------
        DataFrame
            The columns are ``rank``, ``mean``, ``std`` (the root of the variance estimate),
            ``variance``, ``penalty`` and ``criterion``.
        """
        values = self.criterion(lam, penalty).to_numpy()
        mean, variance = self.mean.to_numpy(), self.variance.to_numpy()
        columns = {"rank": criterion.rank_candidates(values), "mean": mean}
        columns |= {"std": np.sqrt(variance), "variance": variance}
        columns |= {"penalty": values - mean, "criterion": values}
        order = criterion.sort_candidates(values, variance)
        return pd.DataFrame({k: v[order] for k, v in columns.items()}, self.table.index[order])

    def path(self, penalty: Penalty = "variance") -> pd.DataFrame:
        """Find the exact intervals of λ on which each candidate wins, from λ = 0 up.

        Parameters
        ----------
        penalty : {"variance", "std", "exp"} or callable, default="variance"
            The function g of the variance v: v, √v, exp(v), or your own.

        Returns
        -------
        DataFrame
            The columns are ``candidate``, ``lam_from`` and ``lam_to``. A single row means that λ
            makes no difference to the choice.
        """
        names = self.table.index.tolist()
        intervals = criterion.path(self.mean, self.variance, penalty)
        return pd.DataFrame(
            [(names[index], start, end) for index, start, end in intervals],
            columns=["candidate", "lam_from", "lam_to"],
        )

    def ttest(self, a: Hashable, b: Hashable, form: str = "conservative") -> estimates.TTest:
        """Test whether two candidates have the same error, with the blocked t test.

        Parameters
        ----------
        a, b : str
            The names of the two candidates.
        form : {"conservative", "published"}, default="conservative"
            "published" uses equation (5), as Wang et al. (2014) do, and can reject too often.
            "conservative" is the safer of two tests, so its ``df`` varies.

        Returns
        -------
        TTest
            The ``statistic`` (negative when ``a`` looks better), a two-sided ``pvalue`` and ``df``.
        """
        if not self.blocked:
            raise ValueError(
                "The blocked t test is valid only on the splits of a blocked m×2 design. Evaluate "
                "with cv=BlockedCV(), or pass blocked=True if this table came from one."
            )
        for name in (a, b):
            if name not in self.table.index:
                raise ValueError(f"No candidate {name!r} among {self.table.index.tolist()}.")
            if self.table.loc[[name]].isna().any(axis=None):
                raise ValueError(f"Candidate {name!r} failed on a split, so it cannot be tested.")
        first, second = self.table.loc[[a, b]].to_numpy()
        return estimates.ttest(first - second, form)

    def __repr__(self) -> str:
        return f"FoldErrors\n{self.table.round(4)}"

    def _repr_html_(self) -> str:
        return format_html_table(self.table)
