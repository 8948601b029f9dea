"""What some columns, added to a mask or dropped from it, do to the distance of each pair of rows.

The change for rows a and b is own[a] + own[b] + their entry in a tile. For Euclidean distance the
tile is a matrix product, since (a - b)² = a² + b² - 2ab.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from evofs.toolkit.models.kernels import screening

_SPARSE = 1 / 16  # the most cells, as a share, of a column whose pairs are taken one by one
_FEWEST_SPARSE_ROWS = 256


class Tile(NamedTuple):
    """The pairs of the rows from `start` to `stop` with all those from `first` on."""

    start: int
    stop: int
    first: int


class Change(NamedTuple):
    """`lengths` are the rows' distances from the origin in the changed columns.

    They bound the rounding errors. Each of `tiles` lasts until the next is made.
    """

    own: np.ndarray
    lengths: np.ndarray
    tiles: Iterator[np.ndarray]


class Changes:
    """For a `table` given as [column, row], in the precision of `kind`."""

    def __init__(self, table: np.ndarray, tiles: list[Tile], manhattan: bool, kind: Any) -> None:
        self._table, self._tiles, self._manhattan, self._kind = table, tiles, manhattan, kind
        rows = table.shape[1]
        self._values = self._signed = np.empty((0, rows), kind)
        self._space = np.empty(max(stop - start for start, stop, _ in tiles) * rows, kind)
        self._dense, self._cells = np.ones(len(table), bool), None
        sparse = np.count_nonzero(table, axis=1) <= _SPARSE * rows
        if rows >= _FEWEST_SPARSE_ROWS and sparse.mean() > 0.5:
            columns, places = ((table != 0) & sparse[:, None]).nonzero()
            starts = columns.searchsorted(np.arange(len(table) + 1))
            self._cells = starts, places.astype(np.int32), table[columns, places]
            self._dense = ~sparse

    def between(self, base: np.ndarray, mask: np.ndarray) -> Change:
        """From the distances under `base` to those under `mask`."""
        signs, rows = mask.view(np.int8) - base.view(np.int8), self._table.shape[1]
        dense = signs if self._cells is None else signs * self._dense
        if (count := np.count_nonzero(dense)) > len(self._values):
            self._values, self._signed = np.empty((2, count + count // 4, rows), self._kind)
        values, signed = self._values[:count], self._signed[:count]
        own, lengths = np.zeros(rows, self._kind), np.zeros(rows, self._kind)
        screening.gather[self._kind](
            self._table, dense, self._manhattan, values, signed, own, lengths
        )
        if self._cells is not None:
            from evofs.toolkit.models.kernels.sparse import add_rows

            add_rows[self._kind](*self._cells, signs, self._manhattan, own, lengths)
        return Change(own, lengths, self._of_pairs(values, signed, signs))

    def _of_pairs(
        self, values: np.ndarray, signed: np.ndarray, signs: np.ndarray
    ) -> Iterator[np.ndarray]:
        for start, stop, first in self._tiles:
            height, width = stop - start, values.shape[1] - first
            tile = self._space[: height * width].reshape(height, width)
            if self._manhattan:
                from evofs.toolkit.models.kernels.manhattan import signed_gaps

                signed_gaps[self._kind](values, signed, start, first, tile)
            else:
                np.matmul(signed[:, start:stop].T, values[:, first:], out=tile)
            if self._cells is not None:
                from evofs.toolkit.models.kernels.sparse import add_pairs

                add_pairs[self._kind](*self._cells, signs, self._manhattan, start, first, tile)
            yield tile
