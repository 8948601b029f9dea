"""A fold's columns as the compiled models read them. Each is made ready once, when first needed."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from evofs import Table
from evofs.toolkit import Bins, RobustScale, is_continuous
from evofs_plugins.evaluators._level_means import Categories, outputs_of

_CELLS = 2**16  # made at once, so that they stay in the processor's cache


class _OnDemand:
    """A [column, row] array whose columns `make` fills. Most of a wide table's are never read."""

    def __init__(
        self, make: Callable[[np.ndarray], np.ndarray], shape: tuple[int, int], kind: type
    ) -> None:
        self._make, self._missing = make, np.ones(shape[0], bool)
        self._columns: np.ndarray = np.empty(shape, kind)

    def having(self, columns: np.ndarray) -> np.ndarray:
        """The whole array, of which at least these columns are ready."""
        missing, step = columns[self._missing[columns]], max(8, _CELLS // self._columns.shape[1])
        missing.sort()
        for first in range(0, len(missing), step):
            block = missing[first : first + step]
            self._columns[block] = self._make(block)
            self._missing[block] = False
        return self._columns


def _of_numbers(X: np.ndarray, numeric: np.ndarray, scale: type, kind: type) -> _OnDemand:
    def make(columns: np.ndarray) -> np.ndarray:
        block = np.ascontiguousarray(X.T[numeric[columns]])
        return scale(block)(block)

    return _OnDemand(make, (len(numeric), len(X)), kind)


class EncodedTable:
    """A table's columns: first its `n_numbers` numbers, then what its categories become."""

    def __init__(self, table: Table) -> None:
        self.table, self.outputs = table, outputs_of(table.y)
        self.X = np.asarray(table.X, float)
        self.categories = Categories(self.X, table.categorical, len(self.outputs))
        numeric = self.categories.numeric
        sources, self.n_numbers = np.concatenate((numeric, self.categories.owners)), len(numeric)
        self.owners = sources if table.owners is None else table.owners[sources]
        self.bins = _of_numbers(self.X, numeric, Bins, np.uint8)
        self.values = _of_numbers(self.X, numeric, RobustScale, np.float32)


class Fold:
    """One fold's columns, each as a pair: the rows to learn from, and the rows to score."""

    def __init__(self, columns: EncodedTable, known: np.ndarray, scored: np.ndarray) -> None:
        self._columns, self._known, table = columns, known, columns.table
        self.outputs, self.logistic = columns.outputs.take(known, 1), not is_continuous(table.y)
        # Rows of one group, or else of one time, are too alike to vouch for each other's level.
        own = table.grouping.take(known)
        groups = own.times if own.members is None else own.members
        rows = np.concatenate((known, scored))
        parts = [np.empty((0, len(rows)))]
        for at, means in columns.categories.learn(columns.X, known, self.outputs, groups):
            parts.append(np.hstack((means.learnt, means(columns.X[scored, at]))))
        coded = np.concatenate(parts)
        self._rows, self._coded_bins = rows, Bins(coded[:, : len(known)])(coded)
        coded /= np.maximum(coded.std(axis=1, keepdims=True), 1e-9)
        self._coded = coded.astype(np.float32)

    def bins(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        both, count = self._read(self._columns.bins, self._coded_bins, chosen), len(self._known)
        return both[:, :count].copy(), both[:, count:].copy()

    def values(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """On the robust scale, and centred on the rows to learn from."""
        both = self._read(self._columns.values, self._coded, chosen).astype(float)
        count = len(self._known)
        both -= both[:, :count].sum(axis=1, keepdims=True) / count
        return both[:, :count], both[:, count:]

    def _read(self, numbers: _OnDemand, coded: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """The fold's rows of the chosen columns, be they the table's numbers or its own codes."""
        is_number = chosen < self._columns.n_numbers
        own, both = chosen[is_number], np.empty((len(chosen), len(self._rows)), coded.dtype)
        both[is_number] = numbers.having(own)[own].take(self._rows, 1)
        both[~is_number] = coded[chosen[~is_number] - self._columns.n_numbers]
        return both

    @cached_property
    def centred(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The outputs' means, the outputs less those, and their variances."""
        means = self.outputs.mean(axis=1, dtype=float)
        targets = (self.outputs - means[:, None]).astype(np.float32)
        return means, targets, targets.var(axis=1, dtype=float) + 1e-9

    @cached_property
    def squared_correlations(self) -> np.ndarray:
        """Of each column with the outputs, summed over those."""
        table, (_, targets, variances) = self._columns, self.centred
        # Rows outside the fold's own get a target of 0, which spares copying the others out.
        spread = np.array([np.bincount(self._known, own, len(table.X)) for own in targets], "f4")
        numbers = table.values.having(np.arange(table.n_numbers)) @ spread.T
        sums = np.concatenate((numbers, self._coded[:, : len(self._known)] @ targets.T))
        return ((sums.astype(float) / len(self._known)) ** 2 / variances).sum(axis=1)

    def best_correlated(self, chosen: np.ndarray, count: int) -> np.ndarray:
        """The positions among `chosen` of at most `count` columns, in their own order."""
        if len(chosen) <= count:
            return np.arange(len(chosen))
        return np.sort((-self.squared_correlations[chosen]).argpartition(count)[:count])
