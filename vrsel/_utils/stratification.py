"""Assign rows, or whole groups, to blocks that are balanced in size and in class."""

import numpy as np

from vrsel._utils.types import Data, Seed
from vrsel._utils.validation import draw_seed, encode_groups


def assign_stratified_blocks(
    class_index: np.ndarray, block_count: int, random_state: Seed, groups: Data = None
) -> np.ndarray:
    """Shuffle the rows of each class, assign them round-robin, and return each row's block."""
    rng = np.random.default_rng(draw_seed(random_state))
    if groups is not None:
        return _assign_groups(class_index, block_count, rng, encode_groups(groups))
    _check_unit_count(block_count, len(class_index), "rows")
    order = rng.permutation(len(class_index))
    order = order[np.argsort(class_index[order], kind="stable")]
    block_index = np.empty(len(class_index), int)
    block_index[order] = np.arange(len(class_index)) % block_count
    return block_index


def _assign_groups(
    class_index: np.ndarray, block_count: int, rng: np.random.Generator, group_index: np.ndarray
) -> np.ndarray:
    """Give each group, largest first, to the block that has least of the group's classes."""
    group_sizes = np.bincount(group_index)
    _check_unit_count(block_count, len(group_sizes), "groups")
    sorted_classes = class_index[np.argsort(group_index, kind="stable")]
    classes_by_group = np.split(sorted_classes, np.cumsum(group_sizes)[:-1])
    class_totals = np.bincount(class_index)
    class_counts = np.zeros((len(class_totals), block_count), int)
    block_sizes = np.zeros(block_count, int)
    block_by_group = np.empty(len(group_sizes), int)
    order = rng.permutation(len(group_sizes))
    for group in order[np.argsort(-group_sizes[order], kind="stable")]:
        classes = classes_by_group[group]
        load = (1 / class_totals[classes]) @ class_counts[classes]
        block = block_by_group[group] = np.lexsort((block_sizes, load.round(9)))[0]
        np.add.at(class_counts[:, block], classes, 1)
        block_sizes[block] += group_sizes[group]
    return block_by_group[group_index]


def balance_blocks(class_counts: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Return a permutation of the blocks with which each pairing nearly halves each class.

    ``class_counts`` is by block and class. Two blocks are swapped for as long as that helps.
    """
    permutation, totals = np.arange(len(class_counts)), class_counts.sum(axis=0)

    def compute_cost(imbalance: np.ndarray) -> np.ndarray:  # worst is a side that lacks a class
        missing_count = (np.abs(imbalance) == totals).sum(axis=(-2, -1))
        squares = (imbalance**2 / totals).sum(axis=(-2, -1))
        return missing_count + squares / (len(sides) * totals.sum())

    has_improved = len(sides) != 3  # the three pairings of four blocks are all that there are
    while has_improved:
        has_improved = False
        for block in range(len(class_counts)):
            signs = np.where(sides[:, permutation], 1, -1).T
            count_changes = (class_counts - class_counts[block])[:, None]
            changes = (signs - signs[block])[:, :, None] * count_changes
            costs = compute_cost(signs.T @ class_counts - changes)
            if costs.min() < costs[block] - 1e-12:
                other = int(costs.argmin())
                permutation[[block, other]] = permutation[[other, block]]
                has_improved = True
    return permutation


def _check_unit_count(block_count: int, unit_count: int, unit_name: str) -> None:
    if unit_count < block_count:
        raise ValueError(
            f"The design has {block_count} blocks, so it needs at least {block_count} {unit_name}; "
            f"got {unit_count}. Use more {unit_name}, or a design with fewer blocks."
        )
