"""Imputation, scaling and one-hot encoding, learnt from training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, get_args

import numpy as np

from evofs.core.errors import InputError, suggest
from evofs.toolkit.models.robust import RobustScale

Scale = Literal["minmax", "standard", "robust", "none"]
SCALES = get_args(Scale)
MOST_LEVELS = 64  # Rarer levels get no column, so that a category cannot fill the memory.
_HOT = np.sqrt(0.5)  # Two levels differ in two columns, and so lie at distance 1.
_BLANK = -1


def check_scale(scale: str) -> None:
    if scale not in SCALES:
        raise InputError(f"Unknown scale {scale!r}. {suggest(scale, SCALES)}")


@dataclass(frozen=True, eq=False)
class Preparation:
    """A missing number becomes its column's mean, or under the robust scale its median.

    A blank is a level of its category, or the commonest level if no training row is blank. A
    category of two levels stays one column of 0 and 1. A level that the training rows lack is
    equally far from all that they have.
    """

    fill: np.ndarray
    shift: np.ndarray
    spread: np.ndarray
    levels: dict[int, np.ndarray]
    owners: np.ndarray | None
    """The feature that each output column belongs to, or None if they map one to one."""
    robust: RobustScale | None = None

    @classmethod
    def fit(cls, values: Any, categorical: Sequence[int] = (), scale: str = "minmax") -> Self:
        """Learn from training rows how to fill, scale and encode. `categorical` holds positions."""
        check_scale(scale)
        width = values.shape[1]
        if not isinstance(values, np.ndarray):
            return cls(np.zeros(width), np.zeros(width), _sparse_spread(values, scale), {}, None)
        fill = values.sum(axis=0) / len(values)
        if np.isnan(fill).any():
            known = ~np.isnan(values)
            fill = values.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
        shift, spread = np.zeros(width), np.ones(width)
        if scale in ("minmax", "standard"):
            low, high = np.fmin.reduce(values), np.fmax.reduce(values)
            varies = high > low
            shift = np.where(varies, low, fill) if scale == "minmax" else fill.copy()
            size = high - low if scale == "minmax" else _deviation(values, fill)
            spread = np.where(varies & (size > 0), size, 1.0)
        levels, widths = {}, np.ones(width, np.intp)
        for feature in categorical:
            counts = np.bincount(np.fmax(values[:, feature], _BLANK).astype(np.intp) - _BLANK)
            commonest = (-counts).argsort(kind="stable")[: np.count_nonzero(counts)] + _BLANK
            levels[feature] = np.sort(commonest[:MOST_LEVELS])
            fill[feature] = _BLANK if counts[0] else commonest[0]
            shift[feature], spread[feature] = 0, 1
            if len(commonest) > 2:
                widths[feature] = len(levels[feature])
        owners = np.repeat(np.arange(width), widths) if levels and widths.max() > 1 else None
        robust = RobustScale(_numbers(values, levels)) if scale == "robust" else None
        return cls(fill, shift, spread, levels, owners, robust)

    def transform(self, values: Any) -> Any:
        """A new float64 matrix with no missing cell. A sparse one is divided but not shifted."""
        if not isinstance(values, np.ndarray):
            scaled = values.copy()
            scaled.data /= self.spread[scaled.indices]
            return scaled
        owners = slice(None) if self.owners is None else self.owners
        shift, spread = self.shift[owners], self.spread[owners]
        if self.owners is None:
            matrix = values - shift
        else:
            matrix = values.take(self.owners, axis=1)
            matrix -= shift
        np.copyto(matrix, self.fill[owners] - shift, where=np.isnan(matrix))
        matrix /= spread
        if self.robust:
            numeric = ~np.isin(np.arange(len(self.fill))[owners], list(self.levels))
            matrix[:, numeric] = self.robust(_numbers(values, self.levels)).T
        for feature, levels in self.levels.items():
            start = feature if self.owners is None else int(self.owners.searchsorted(feature))
            if len(levels) > 2:
                block = matrix[:, start : start + len(levels)]
                np.multiply(block == levels, _HOT, out=block)
            else:
                codes = matrix[:, start]
                codes[:] = np.where(codes == levels[0], 0, np.where(codes == levels[-1], 1, 0.5))
        return matrix


def _numbers(values: np.ndarray, levels: dict[int, np.ndarray]) -> np.ndarray:
    """The columns that are no categories, as [column, row]."""
    return np.ascontiguousarray(np.delete(values.T, list(levels), axis=0), float)


def _deviation(values: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Each column's standard deviation once its gaps are filled, without copying the table."""
    squares = np.zeros(len(mean))
    step = max(1, 2**20 // len(mean))
    for start in range(0, len(values), step):
        squares += np.fmax((values[start : start + step] - mean) ** 2, 0).sum(axis=0)
    return np.sqrt(squares / len(values))


def _sparse_spread(X: Any, scale: str) -> np.ndarray:
    """What the columns of a CSR matrix are divided by."""
    from sklearn.utils.sparsefuncs import mean_variance_axis

    if scale == "none":
        return np.ones(X.shape[1])
    if scale == "standard":
        spread = np.sqrt(mean_variance_axis(X, axis=0)[1])
    elif scale == "robust":  # the geometric mean of the cells that are not 0
        columns, sizes = X.indices[X.data != 0], np.abs(X.data[X.data != 0])
        counts = np.bincount(columns, minlength=X.shape[1]).clip(1)
        spread = np.exp(np.bincount(columns, np.log(sizes), X.shape[1]) / counts)
    else:
        spread = (X.max(axis=0) - X.min(axis=0)).toarray().ravel()
    return np.where(spread > 0, spread, 1)
