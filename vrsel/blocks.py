"""The blocked m×2 design: cut the rows into blocks, then pair the blocks."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import indexable

from vrsel._utils.formatting import emit_warning, join_truncated
from vrsel._utils.indexing import count_rows
from vrsel._utils.stratification import assign_stratified_blocks, balance_blocks
from vrsel._utils.types import Data, Seed, Split
from vrsel._utils.validation import factorize_labels

MAX_PAIRING_COUNT = 255


class BlockedCV(BaseCrossValidator):
    """Blocked m×2 cross-validation, for any ``cv=`` in scikit-learn.

    With the default m = 3, the rows are cut into four blocks, the blocks are paired in the three
    possible ways (13|24, 12|34, 14|23), and each pairing is used in both directions. Training sets
    of different pairings share a quarter of the rows.

    Parameters
    ----------
    n_repeats : int, default=3
        The number of pairings, m, up to 255. There are 2m splits.
    stratify : bool, default=True
        Spread each class evenly over the blocks, whenever ``y`` is given.
    extended : bool, default=False
        After the 2m splits, test on each block in turn, training on all the others. The larger
        training sets offset the bias of training on halves. The t test does not apply.
    random_state : int, RandomState, Generator or None, default=None
        An integer gives the same splits on every call.

    Notes
    -----
    Given ``groups``, each group stays whole inside one block.

    Examples
    --------
    >>> import numpy as np
    >>> splits = list(BlockedCV(random_state=0).split(np.zeros((20, 1))))
    >>> len(splits)
    6
    >>> len(np.intersect1d(splits[0][0], splits[2][0]))
    5
    """

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(
        self,
        n_repeats: int = 3,
        *,
        stratify: bool = True,
        extended: bool = False,
        random_state: Seed = None,
    ):
        if not isinstance(n_repeats, int | np.integer) or not 1 <= n_repeats <= MAX_PAIRING_COUNT:
            raise ValueError(
                f"n_repeats must be a whole number from 1 to {MAX_PAIRING_COUNT}; "
                f"got {n_repeats!r}."
            )
        self.n_repeats = n_repeats
        self.stratify = stratify
        self.extended = extended
        self.random_state = random_state

    def get_n_splits(self, X: Data = None, y: Data = None, groups: Data = None) -> int:
        """Count the splits.

        Parameters
        ----------
        X, y, groups : object, optional
            Ignored. They exist for compatibility with scikit-learn.

        Returns
        -------
        int
            2m, and one more for each block if ``extended``.
        """
        pairing_count, block_count = make_pairings(self.n_repeats).shape
        return 2 * pairing_count + (block_count if self.extended else 0)

    def split(self, X: Data, y: Data = None, groups: Data = None) -> Iterator[Split]:
        """Generate the splits: each pairing, then the same pairing with its sides swapped.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The data. Only its number of rows is used.
        y : array-like of shape (n_samples,), optional
            The classes to stratify by.
        groups : array-like of shape (n_samples,), optional
            The group of each row. A group stays on one side of every split.

        Yields
        ------
        train, test : ndarray
            The indices of the training rows and of the test rows.
        """
        block_index = self.assign(X, y, groups)
        for side in make_pairings(self.n_repeats):
            first, second = np.flatnonzero(~side[block_index]), np.flatnonzero(side[block_index])
            yield first, second
            yield second, first
        if self.extended:
            yield from make_leave_one_block_out_splits(block_index)

    def assign(self, X: Data, y: Data = None, groups: Data = None) -> np.ndarray:
        """Assign each row to a block.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The data. Only its number of rows is used.
        y : array-like of shape (n_samples,), optional
            The classes to stratify by.
        groups : array-like of shape (n_samples,), optional
            The group of each row. A group stays inside one block.

        Returns
        -------
        ndarray of shape (n_samples,)
            The block of each row, numbered from 0.
        """
        X, y, groups = indexable(X, y, groups)
        sides = make_pairings(self.n_repeats)
        block_count = sides.shape[1]
        if not self.stratify or y is None:
            one_class = np.zeros(count_rows(X), int)
            return assign_stratified_blocks(one_class, block_count, self.random_state, groups)
        class_index, labels = factorize_labels(y)
        block_index = assign_stratified_blocks(class_index, block_count, self.random_state, groups)
        class_counts = np.zeros((block_count, len(labels)), int)
        np.add.at(class_counts, (block_index, class_index), 1)
        permutation = balance_blocks(class_counts, sides)
        side_counts = sides[:, permutation] @ class_counts
        is_on_one_side = (side_counts % class_counts.sum(axis=0) == 0).any(axis=0)
        if rare_labels := [repr(labels[index]) for index in np.flatnonzero(is_on_one_side)]:
            emit_warning(
                f"Too few rows or groups of class {join_truncated(rare_labels)} to reach every "
                "training set. The candidates cannot learn a class on the splits that lack it."
            )
        return permutation[block_index]


def make_pairings(m: int) -> np.ndarray:
    """Return the side of each block (columns) in each pairing (rows): a Hadamard matrix's rows."""
    blocks = range(2 ** int(m).bit_length())
    return np.array([[(b & i).bit_count() % 2 for b in blocks] for i in range(1, m + 1)], bool)


def make_leave_one_block_out_splits(block_index: np.ndarray) -> list[Split]:
    """Return the splits that test on each block in turn."""
    masks = (block_index == block for block in np.unique(block_index))
    return [(np.flatnonzero(~is_test), np.flatnonzero(is_test)) for is_test in masks]
