"""Logistic regression on the columns of a mask, fitted once for each part of the rows."""

import math
from functools import cached_property

import numpy as np

from evofs.core.errors import InputError

_FEW_ROWS = 400  # up to here, a wide mask is swapped for as many columns as rows


class LogisticFits:
    """The `rows` of `X`, ready for scikit-learn's `LogisticRegression(C=C)` on any columns.

    `y` holds class numbers. Each of `rows` has a weight, which is 0 if nothing may learn from it,
    and a part. `rows[bounds[p]:bounds[p + 1]]` are predicted from the rows outside part p.
    """

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        rows: np.ndarray,
        weights: np.ndarray,
        parts: np.ndarray,
        bounds: np.ndarray,
        C: float = 1.0,
    ) -> None:
        # Single precision needs columns that are centred and of one size. The penalties undo that.
        some = X[rows[:: max(1, len(rows) // 5)]]
        self._centre = np.sort(some, axis=0)[len(some) // 2]
        self._scale = np.maximum(X.max(axis=0) - self._centre, self._centre - X.min(axis=0))
        if not np.isfinite(self._scale).all():
            raise InputError(
                "logistic regression needs finite numbers, but the table has NaN or inf."
            )
        self._scale.clip(1e-30, out=self._scale)
        self._X, self._rows, self._y = X, rows, y
        self._weights, self._parts, self._bounds, self._C = weights, parts, bounds, C
        self._is_wide = len(rows) < min(_FEW_ROWS, X.shape[1]) and C * (self._scale**2).sum() < 1e9

    @cached_property
    def _packed(self) -> tuple[np.ndarray, ...]:
        """The kernel's arguments that no mask changes."""
        from evofs.toolkit.models.kernels.lanes import aligned_zeros
        from evofs.toolkit.models.kernels.logistic import BLOCK

        X, rows, y = self._X, self._rows, self._y[self._rows]
        shape = -(-len(rows) // BLOCK), 1 + X.shape[1], BLOCK
        table = aligned_zeros(math.prod(shape), np.float32).reshape(shape)
        table[:, 0] = 1
        for number, block in enumerate(table):
            values = (X[rows[number * BLOCK :][:BLOCK]] - self._centre) / self._scale
            block[1:, : len(values)] = values.T
        padded = [np.zeros(len(table) * BLOCK, kind) for kind in (np.int32, np.float32, np.int32)]
        for target, source in zip(padded, (y, self._weights, self._parts), strict=True):
            target[: len(rows)] = source
        penalties = np.append(0, np.maximum(self._scale**-2.0 / self._C, 1e-30))
        priors = np.log(np.bincount(y, self._weights, max(2, self._y.max() + 1)) + 0.5)
        intercepts = priors[1:] - priors[0] if len(priors) == 2 else priors - priors.mean()
        return table, *padded, penalties, intercepts, self._bounds

    def _fit(self, mask: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
        from evofs.toolkit.models.kernels.logistic import fit_parts

        scores = np.zeros((max(2, len(self._packed[-2])), self._bounds[-1]))
        chosen = np.concatenate(([True], mask)).nonzero()[0]
        return scores, fit_parts(chosen, *self._packed, tolerance, scores)

    @cached_property
    def _columns(self) -> np.ndarray:
        return np.ascontiguousarray(self._X[self._rows].T) - self._centre[:, None]

    def _narrowed(self, mask: np.ndarray) -> "LogisticFits | None":
        """A fit depends only on the products of rows, which their Cholesky factor shares."""
        if len(mask) != len(self._scale):  # the kernel checks no index
            raise InputError(f"the mask has {len(mask)} columns, not {len(self._scale)}.")
        if not self._is_wide or np.count_nonzero(mask) <= len(self._rows):
            return None
        values, every = self._columns[mask], np.arange(len(self._rows))
        products = values.T @ values
        products[every, every] += 1e-14 * products.trace() + 1e-30
        others = self._weights, self._parts, self._bounds, self._C
        return LogisticFits(np.linalg.cholesky(products), self._y[self._rows], every, *others)

    def scores(self, mask: np.ndarray) -> np.ndarray:
        """[class, row of a part]: log probabilities, but for a constant in each row."""
        if narrow := self._narrowed(mask):
            return narrow.scores(np.ones(len(self._rows), bool))
        return self._fit(mask, 1e-3)[0]

    def coefficients(self, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The last part's weights and intercepts, as scikit-learn's `coef_` and `intercept_`."""
        if narrow := self._narrowed(mask):
            weights, intercepts = narrow.coefficients(np.ones(len(self._rows), bool))
            weights = (self._columns @ np.linalg.solve(narrow._X.T, weights.T))[mask].T
        else:
            found = self._fit(mask, 1e-7)[1]
            weights, intercepts = found[:, 1:] / self._scale[mask], found[:, 0]
        return weights, intercepts - weights @ self._centre[mask]
