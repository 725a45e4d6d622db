"""The stored results of the coverage benchmark."""

import pandas as pd

from vrsel.studies._experiments import RESULTS_DIRECTORY

COVERAGE_PATH = RESULTS_DIRECTORY / "coverage.csv"


def load_coverage() -> pd.DataFrame:
    """Return how often the statements of `~vrsel.compare` were true in the coverage benchmark.

    Each *cell* draws samples from a population on which every model's true score is exact. All
    intervals and lists of contenders are at the 95% level.

    Returns
    -------
    DataFrame
        A row for each cell, statement, metric and method, with these columns. Shares are fractions.

        - ``family``: ``"confirmation"`` for real tables. For a simulation, what it varies:
          ``"rows"``, ``"groups"``, ``"classes"``, ``"learners"`` or ``"splits"``.
        - ``cell``, ``metric``, ``samples``: the cell's name, the metric, and the number of samples.
        - ``statement``: ``"winner"``, ``"named candidate"``, ``"committee"``, ``"subgroup"`` or
          ``"difference"`` for an interval; or ``"contenders"``; or ``"sample size"``.
        - ``method``: ``"vrsel"``, ``"vrsel, race"``, or a reference method. ``"fixed factor"`` is
          the method of version 0.2.
        - ``no interval``: the share of the samples that got no interval.
        - ``coverage``: the share of the intervals that held the true value, or of the lists that
          held the best refitted model. ``lowest coverage`` is that of the cell's worst table.
        - ``width``, ``median width``: the mean and the median width of the intervals.
        - ``bias``, ``rmse``: the mean and the root mean square of the estimate less the true value.
        - ``contenders``, ``candidates``: the mean length of the list, and the size of the pool.
        - ``average best kept``: the share of the lists that held the candidate that is best on
          average over the samples.
        - ``width / margin``: the median half-width of a difference's interval over the margin, in a
          new sample of the estimated size.

    Examples
    --------
    >>> load_coverage().query("cell == 'stable rule'")["samples"].unique().tolist()
    [400]
    """
    return pd.read_csv(COVERAGE_PATH)
