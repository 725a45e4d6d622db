"""What the splits can show: the slope of the learning curve, and the variation between fits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vrsel._cross_validation.splits import count_half_splits
from vrsel._utils.types import Split

TIME_BLOCK_COUNT = 20
MIN_SIZE_RATIO = 1.2  # between two stages of a time series; closer sizes show no slope


@dataclass(frozen=True)
class Design:
    """The splits, in one *stage* or in two: small training sets, then large ones.

    ``inverse_sizes`` has the mean of n / training size for each stage. If the rows are in time
    order, ``time_block_index`` assigns each row to a block of consecutive rows.
    """

    stages: list[range]
    inverse_sizes: np.ndarray
    time_block_index: np.ndarray | None

    @property
    def large_stage_share(self) -> float:
        """The share of the splits that are in the last stage."""
        return len(self.stages[-1]) / self.stages[-1].stop


def is_time_ordered(splits: Sequence[Split]) -> bool:
    """Tell whether every test row comes after all of its training rows."""
    return all(len(train) and train.max() < test.min() for train, test in splits)


def describe_design(splits: Sequence[Split], row_count: int) -> Design:
    """Return the `Design` of ``splits``. An empty training set stands for all the other rows."""
    sizes = np.array([len(train) or max(row_count - len(test), 1) for train, test in splits])
    boundary, block_index = count_half_splits(splits), None
    if is_time_ordered(splits):
        start = min(test.min() for _, test in splits)
        offset = (np.arange(row_count) - start).clip(0)
        block_index = offset * min(TIME_BLOCK_COUNT, row_count - start) // (row_count - start)
        middle = len(splits) // 2
        if middle and sizes[middle:].mean() > MIN_SIZE_RATIO * sizes[:middle].mean():
            boundary = middle
    stages = [stage for stage in (range(boundary), range(boundary, len(splits))) if stage]
    inverse_sizes = np.array([np.mean(row_count / sizes[stage]) for stage in stages])
    return Design(stages, inverse_sizes, block_index)
