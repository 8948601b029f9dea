"""Standard scaling that one wild cell or a long tail cannot upset."""

from statistics import NormalDist

import numpy as np

_TAIL = 0.01
_LONG = 3  # a tail is long if it makes the deviation this many times what the quartiles imply
_SCORES = np.linspace(-2.25, 2.25, 19)
_SHARES = np.array([NormalDist().cdf(score) for score in _SCORES])


class RobustScale:
    """Learns from a [column, row] array, and is then called on any such array.

    A gap becomes the median. A value is cut off where it lies beyond the 1st or 99th percentile by
    half the distance between them. A column with a long tail is replaced by its normal scores.
    """

    def __init__(self, columns: np.ndarray) -> None:
        ordered = np.sort(columns, axis=1)
        last = np.count_nonzero(columns == columns, axis=1)[:, None] - 1
        tail = np.minimum(np.ceil(_TAIL * last).astype(np.intp), last // 2)
        places = np.hstack((tail, last // 4, last // 2, last - last // 4, last - tail))
        marks = np.nan_to_num(np.take_along_axis(ordered, places, 1))
        low, first, self._middle, third, high = marks.T[:, :, None]
        reach = np.where(high > low, (high - low) / 2, np.inf)  # rare values may be all that varies
        self._low, self._high = low - reach, high + reach
        self._knots: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        cut, count = self._centred(columns), columns.shape[1]
        self._mean = cut.sum(axis=1, keepdims=True) / count
        cut -= self._mean
        spread = np.sqrt(np.einsum("ij,ij->i", cut, cut) / count)[:, None]
        self._spread = np.where(spread > 0, spread, 1)
        for column in np.flatnonzero((third > first) & (spread > _LONG * (third - first) / 1.349)):
            quantiles = ordered[column, (_SHARES * last[column]).round().astype(np.intp)]
            knots, same = np.unique(quantiles, return_inverse=True)
            self._knots[int(column)] = knots, np.bincount(same, _SCORES) / np.bincount(same)

    def cut(self, columns: np.ndarray) -> np.ndarray:
        """The values in their own units, with only the far tails cut off."""
        values = np.maximum(columns, self._low)
        return np.minimum(values, self._high, out=values)

    def _centred(self, columns: np.ndarray) -> np.ndarray:
        values = self.cut(columns)
        values -= self._middle
        np.copyto(values, 0, where=np.isnan(values))
        return values

    def __call__(self, columns: np.ndarray) -> np.ndarray:
        """A new array, in which each column has a mean near 0 and a deviation near 1."""
        values = self._centred(columns)
        scores = {
            at: np.interp(values[at], knots - self._middle[at], own)
            for at, (knots, own) in self._knots.items()
        }
        values -= self._mean
        values /= self._spread
        for at, own in scores.items():
            values[at] = own
        return values
