"""Gradient-boosted trees on columns that are cut into bins."""

import numpy as np

from evofs.core.errors import InputError

_EDGES = 30  # with the bin of gaps, they make 32
_TURN = 3  # trees that share a pool


class Bins:
    """Learns from a [column, row] array, and then gives the bins of any such array.

    A column has up to 31 bins of about equally many rows, and bin 0 for its gaps.
    """

    def __init__(self, columns: np.ndarray) -> None:
        from evofs.toolkit.models.kernels.trees import find_edges

        self._edges = np.full((len(columns), _EDGES), np.inf)
        find_edges(np.sort(np.ascontiguousarray(columns, float), axis=1), self._edges)

    def __call__(self, columns: np.ndarray) -> np.ndarray:
        """The [column, row] bins, as `Booster` takes them."""
        from evofs.toolkit.models.kernels.trees import find_bins

        _check_width(columns, len(self._edges))
        bins = np.empty(columns.shape, np.uint8)
        find_bins(np.ascontiguousarray(columns, float), self._edges, bins)
        return bins


class Booster:
    """A series of trees for each of the [output, row] `outputs`, on the `bins` of shuffled rows.

    The outputs are standardised quantities or, if `logistic`, 0 and 1. The first tree tries every
    column. Later ones try a `pool` of those whose best split gained most when it was last tried,
    so a column that is used up makes room for the next.

    `gains` has each column's fall in loss on the rows that a tree did not learn from, and then on
    those that it did. `residuals` are what the last tree had left to learn.
    """

    def __init__(
        self,
        bins: np.ndarray,
        outputs: np.ndarray,
        logistic: bool,
        trees: int = 40,
        leaves: int = 8,
        rate: float = 0.15,
        leaf_rows: int = 10,
        pool: int = 64,
    ) -> None:
        from evofs.toolkit.models.kernels.trees import grow

        (self._width, n_rows), n_bins = bins.shape, int(bins.max()) + 1
        if outputs.shape[1:] != (n_rows,) or not 2 <= leaves <= 255:  # the kernel checks no index
            raise InputError("each row needs its outputs, and a tree from 2 to 255 leaves.")
        self._splits = np.full((len(outputs), trees, leaves - 1, 3), -1, np.int32)
        self._values = np.zeros((len(outputs), trees, leaves), np.float32)
        self._starts, curvatures = outputs.mean(axis=1, dtype=float), np.ones(len(outputs))
        if logistic:
            shares = (self._starts * n_rows + 0.01) / (n_rows + 0.02)
            self._starts, curvatures = np.log(shares / (1 - shares)), shares * (1 - shares)
        least = curvatures * max(0, min(leaf_rows, n_rows // 8) / 2 - 0.25)  # of half the rows
        of_rows = np.empty((len(outputs), 2, n_rows), np.float32)
        of_rows[:, 0] = self._starts[:, None]
        of_columns, every = np.zeros((3, self._width)), np.arange(self._width)
        stops = [*range(1, trees, _TURN), trees] if self._width > pool else [trees]
        for at, output in enumerate(outputs):
            first, chosen = 0, every
            for stop in stops:
                if first:
                    chosen = _highest(of_columns[2], pool)
                series = self._splits[at, :stop], self._values[at, :stop], of_rows[at], of_columns
                grow(bins, chosen, n_bins, output, logistic, rate, least[at], first, *series)
                first = stop
        self.gains, self.residuals = of_columns[:2], of_rows[:, 1]

    def __call__(self, bins: np.ndarray) -> np.ndarray:
        """[output, row] predictions: log odds, if they are `logistic`."""
        from evofs.toolkit.models.kernels.trees import apply

        _check_width(bins, self._width)
        scores = self._starts[:, None].repeat(bins.shape[1], axis=1)
        leaves = np.zeros(bins.shape[1], np.uint8)
        for splits, values, own in zip(self._splits, self._values, scores, strict=True):
            apply(bins, splits, values, own, leaves)
        return scores


def _check_width(columns: np.ndarray, width: int) -> None:
    if len(columns) != width:  # the kernels check no index
        raise InputError(f"there are {len(columns)} columns, not {width}.")


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    """Their positions, in order. Ties go to the first: argpartition's vary with the processor."""
    lowest = np.partition(values, -count)[-count]
    taken = values > lowest
    taken[np.flatnonzero(values == lowest)[: count - np.count_nonzero(taken)]] = True
    return np.flatnonzero(taken)
