"""Joins over tables of whole numbers. Grounding makes thousands of small ones, so they stay in numpy."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from kb.inference.part import TooLarge

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


def codes(*tables: Ints) -> list[Ints]:
    """One number for each row of each table, which compares across all of them as the rows do.

    >>> codes(np.array([[1, 7], [0, 9]]), np.array([[1, 7]]))
    [array([3, 2]), array([3])]
    """
    rows = np.concatenate(tables)
    code, size = np.zeros(len(rows), np.int64), 1
    for column in rows.T if len(rows) else ():
        low = int(column.min())
        width = int(column.max()) - low + 1
        if size * width >= 2**62:
            code, column = (np.unique(values, return_inverse=True)[1] for values in (code, column))
            low, size, width = 0, len(rows), len(rows)
        code = code * width + (column - low)
        size *= width
    return np.split(code, np.cumsum([len(table) for table in tables[:-1]], dtype=np.int64))


def distinct(table: Ints) -> tuple[Ints, Ints]:
    """The different rows in order, and where each row of the table is among them."""
    _, first, where = np.unique(codes(table)[0], return_index=True, return_inverse=True)
    return table[first], where


def ranges(starts: Ints, stops: Ints, most: float) -> tuple[Ints, Ints]:
    """Every number of every range, each after the index of its range. Raises TooLarge if they are more than `most`.

    >>> ranges(np.array([5, 0]), np.array([7, 1]), most=3)
    (array([0, 0, 1]), array([5, 6, 0]))
    """
    sizes = np.maximum(stops - starts, 0)
    if sizes.sum(dtype=np.float64) > most:
        raise TooLarge
    owner = np.arange(len(sizes)).repeat(sizes)
    return owner, np.arange(len(owner)) + (starts - sizes.cumsum() + sizes)[owner]


def matches(left: Ints, right: Ints, most: float) -> tuple[Ints, Ints]:
    """The indexes of every pair of equal rows. Tables without columns give their cross product."""
    wanted, offered = codes(left, right)
    order = np.argsort(offered, kind="stable")
    offered = offered[order]
    owner, found = ranges(np.searchsorted(offered, wanted), np.searchsorted(offered, wanted, "right"), most)
    return owner, order[found]


def among(left: Ints, right: Ints) -> Mask:
    """Which rows of the left table are in the right one."""
    wanted, offered = codes(left, right)
    return np.isin(wanted, offered)


def totals(index: Ints, weights: Floats, size: int) -> Floats:
    """For each number below `size`, the sum of the weights at which the index has it."""
    return np.bincount(index, weights, size).astype(np.float64, copy=False)


def components(size: int, left: Ints, right: Ints) -> Ints:
    """For each number below `size`, the least number that some chain of these pairs joins it to.

    >>> components(4, np.array([3, 1]), np.array([2, 3]))
    array([0, 1, 1, 1])
    """
    least = np.arange(size)
    while (apart := least[left] != least[right]).any():
        left, right = least[left[apart]], least[right[apart]]
        np.minimum.at(least, np.maximum(left, right), np.minimum(left, right))
        while (least != (further := least[least])).any():
            least = further
    return least
