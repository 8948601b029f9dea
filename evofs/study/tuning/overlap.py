"""Whether two data sets share rows, whatever their names, formats and order.

Rows and columns may be a subset. Columns are matched by position, name or content. A rescaled copy
is seen only if it is whole. Where columns have few values, rows are equal by chance, so it may miss
an overlap of a few dozen rows, or a part of a table whose columns were also renamed and moved.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from evofs.data import Dataset
from evofs.data.leaks.copies import row_keys

_COMPARED = 32  # columns; with more, rounding would tell too many copies apart
_ENOUGH_COLUMNS = 16  # or half of the narrower set's: fewer may be only a shared design
_DROPPED_BITS = 9  # of a float32, which leaves four digits: files are written with different ones
_MISSING = -1.2345e30
_RARE_VALUES = 5  # that a row must have, for its one twin to be no accident
_MANY_VALUES = 16  # that a column must have, for any of them to count as rare
_FEWEST_KINDS = 8  # of rows, for equal counts of them all to be no accident
_LEVEL = 1e-4

Columns = list[tuple[int, int]]  # pairs of positions, one in each set


class Rows:
    """A data set's cells, in the forms that are compared."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        with np.errstate(over="ignore"):
            self.cells = dataset.values.astype(np.float32, order="C")
        for at, levels in dataset.levels.items():  # a code depends on which levels are present
            words = np.array([zlib.crc32(level.encode(errors="replace")) for level in levels])
            known = ~np.isnan(self.cells[:, at])
            self.cells[known, at] = words[self.cells[known, at].astype(int)]
        self.cells[np.isnan(self.cells)] = _MISSING
        self.cells += 0  # -0 becomes 0

    @cached_property
    def sorted_rows(self) -> np.ndarray:
        return np.sort(self.cells, axis=1)

    @cached_property
    def column_keys(self) -> np.ndarray:
        """A hash of each column's values, in any order."""
        return _unordered_keys(_rounded(self.cells).T)

    @cached_property
    def column_keys_by_rows(self) -> np.ndarray:
        """These also tell apart columns of the same values, by the kinds of row that hold them."""
        cells = _rounded(self.cells)
        rows = _unordered_keys(cells + _as_high_bits(self.column_keys))
        return _unordered_keys(cells.T + _as_high_bits(rows))

    @cached_property
    def single_values(self) -> tuple[np.ndarray, np.ndarray]:
        """The values that occur once in the whole table, and their columns."""
        values, first, counts = np.unique(self.cells, return_index=True, return_counts=True)
        return values[counts == 1], first[counts == 1] % self.cells.shape[1]

    @cached_property
    def ranks(self) -> np.ndarray:
        """A hash of each row's ranks in the columns, which no scaling changes. They are sorted."""
        import pandas as pd

        ranks = pd.DataFrame(self.dataset.values[:, :_COMPARED]).rank(na_option="top").to_numpy()
        is_telling = np.unique(ranks, axis=1).shape[1] > 1  # any two orders of one column match
        return np.sort(row_keys(ranks, np.arange(ranks.shape[1]))) if is_telling else np.empty(0)

    @cached_property
    def sameness(self) -> np.ndarray:
        """By column, about how often two rows agree."""
        others = np.random.default_rng(0).permutation(len(self.cells))
        return (self.cells == self.cells[others]).mean(axis=0)


def repeated_tables(datasets: list[Dataset]) -> Iterator[list[str]]:
    """The names of sets that are one whole table, perhaps rescaled, reordered or relabelled."""
    shapes, names = Counter(it.values.shape for it in datasets), defaultdict(list)
    for dataset in (it for it in datasets if shapes[it.values.shape] > 1):
        if len(np.unique(ranks := Rows(dataset).ranks)) >= _FEWEST_KINDS:
            target = np.sort(np.bincount(dataset.y) if dataset.classes else dataset.y)
            names[dataset.values.shape, ranks.tobytes(), target.tobytes()].append(dataset.name)
    yield from (same for same in names.values() if len(same) > 1)


def share_rows(one: Rows, other: Rows) -> bool:
    """Whether more rows are in both than chance explains."""
    if one.dataset.fingerprint == other.dataset.fingerprint:
        return True
    is_whole = one.cells.shape == other.cells.shape and np.array_equal(one.ranks, other.ranks)
    if is_whole and len(np.unique(one.ranks)) >= _FEWEST_KINDS:
        return True
    widths = one.cells.shape[1], other.cells.shape[1]
    for pairs in _alignments(one, other):
        if len(pairs) >= min(_ENOUGH_COLUMNS, min(widths) / 2):
            telling = sorted(pairs, key=lambda pair: one.sameness[pair[0]])[:_COMPARED]
            ours, theirs = np.transpose(telling)
            if _have_copies(one.cells[:, ours], other.cells[:, theirs]):
                return True
    return widths[0] == widths[1] and _have_copies(one.sorted_rows, other.sorted_rows)


def _alignments(one: Rows, other: Rows) -> Iterator[Columns]:
    """Guesses at which columns are the same: by position, name, all values, and rare values."""
    yield [(at, at) for at in range(min(one.cells.shape[1], other.cells.shape[1]))]
    yield _alike(list(one.dataset.feature_names), list(other.dataset.feature_names))
    if len(one.cells) == len(other.cells):
        yield _alike(one.column_keys.tolist(), other.column_keys.tolist())
    if one.cells.shape == other.cells.shape:
        yield _alike(one.column_keys_by_rows.tolist(), other.column_keys_by_rows.tolist())
    (ours, our_columns), (theirs, their_columns) = one.single_values, other.single_values
    _, here, there = np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)
    votes = Counter(zip(our_columns[here].tolist(), their_columns[there].tolist(), strict=True))
    best: dict[int, int] = {}
    for (our, their), count in votes.most_common(_COMPARED):
        if count > 1 and their not in best.values():
            best.setdefault(our, their)
    yield list(best.items())


def _alike(ours: list[object], theirs: list[object]) -> Columns:
    """The positions of the items that each list has once."""
    counts, places = Counter(ours + theirs), {item: at for at, item in enumerate(theirs)}
    return [(at, places[it]) for at, it in enumerate(ours) if it in places and counts[it] == 2]


def _rounded(cells: np.ndarray) -> np.ndarray:
    bits = (cells.view(np.uint32) + (1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS
    return bits.astype(float)


def _unordered_keys(rows: np.ndarray) -> np.ndarray:
    return row_keys(np.sort(rows, axis=1), np.arange(rows.shape[1]))


def _as_high_bits(keys: np.ndarray) -> np.ndarray:
    """A number for each kind of key, to add to a rounded cell with no loss of either."""
    return np.unique(keys, return_inverse=True)[1] * 2.0 ** (32 - _DROPPED_BITS)


def _have_copies(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Whether equal rows of these aligned tables are copies.

    Among coarse columns, rows are equal by chance. But chance pairs a row with one of its own
    table as readily as with one of the other, and copying pairs it only with the other.
    """
    from scipy.special import bdtrc

    cells = _rounded(np.concatenate((ours, theirs)))
    keys = row_keys(cells, np.arange(cells.shape[1]))
    _, first, kinds = np.unique(keys, return_index=True, return_inverse=True)
    here, there = (np.bincount(it, minlength=len(first)) for it in np.split(kinds, [len(ours)]))
    if not (shared := (here > 0) & (there > 0)).any():
        return False
    if len(first) >= _FEWEST_KINDS and np.array_equal(here, there):
        return True
    rare_values = np.zeros(len(first), int)
    for column in cells[first].T[:: 1 + cells.shape[1] // (2 * _COMPARED)]:
        _, values, counts = np.unique(column, return_inverse=True, return_counts=True)
        if len(counts) >= _MANY_VALUES:
            rare_values += counts[values] == 1
    if rare_values[shared].max() >= _RARE_VALUES:
        return True
    twins = here + there == 2
    chance = 2 * len(ours) * len(theirs) / (len(keys) * (len(keys) - 1))
    return bool(bdtrc(np.sum(twins & shared) - 1, np.sum(twins), chance) < _LEVEL)
