"""Nearest rows over the columns of a mask, for many masks at once."""

import math
from collections.abc import Callable

import numpy as np

from evofs.core.errors import InputError, suggest
from evofs.core.loss import Loss

Finder = Callable[[np.ndarray], np.ndarray]
_METRICS = ("euclidean", "manhattan")
# A screen may pay for masks of this many columns and terms, in tables of no more row pairs.
# It takes 12 bytes a pair.
_MANY_COLUMNS, _MANY_TERMS, _MOST_PAIRS = 40, 400_000, 32_000_000


class Neighbours:
    """The known `rows` of `X`, all by default, ready to be searched.

    The `metric` is "euclidean" or "manhattan". Distances are single precision, and of equally
    distant rows the earlier in `rows` wins.
    """

    def __init__(
        self, X: np.ndarray, rows: np.ndarray | None = None, metric: str = "euclidean"
    ) -> None:
        if metric not in _METRICS:
            raise InputError(f"the metric cannot be {metric!r}. {suggest(metric, _METRICS)}")
        self._manhattan = metric == "manhattan"
        self._X = X = np.asarray(X, dtype=np.float64)
        self._rows = rows = np.arange(len(X)) if rows is None else rows
        # Centring keeps a timestamp's digits; using a value from the column keeps whole numbers
        # whole, and so ties tied. Scaling by a power of two changes no digit.
        self._centre = _middle(*(X[rows[place % len(rows)]] for place in range(3)))
        self._scale = math.ldexp(1.0, min(32 - math.frexp(_largest(X))[1], 1000))
        self._blocks = self._pack(X, rows)

    def _pack(self, X: np.ndarray, rows: np.ndarray) -> np.ndarray:
        from evofs.toolkit.models.kernels.lanes import LANES, aligned_zeros
        from evofs.toolkit.models.kernels.neighbours import pack

        shape = -(-len(rows) // LANES), X.shape[1], LANES
        blocks = aligned_zeros(math.prod(shape), np.float32).reshape(shape)
        pack(X, np.ascontiguousarray(rows, np.intp), self._centre, self._scale, blocks)
        return blocks

    def around_rows(
        self, rows: np.ndarray, k: int, parts: np.ndarray, repeated: bool = False
    ) -> Finder:
        """A function from masks to [mask, rank, query] positions among the known rows.

        The queries are `rows` of the same table. `parts` numbers every row of the table, and no
        neighbour comes from the query's own part; at least k rows must be outside it. Say
        `repeated` if many similar masks will follow: their distances are then kept in memory.
        """
        return self._finder(self._queries(rows), parts[rows], parts[self._rows], k, repeated)

    def vote_loss(
        self,
        rows: np.ndarray,
        k: int,
        parts: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        brier: bool = False,
    ) -> Loss:
        """A function from masks to the weighted mean error of `rows`, or their Brier score.

        Their neighbours vote, as `around_rows` finds them, and a tie goes to the lowest class.
        `y` numbers the class of every row of the table from 0, and each of `rows` has a weight.
        """
        from evofs.toolkit.models.kernels import tallies

        known, n_classes, weights = self._rows, int(y.max()) + 1, np.array(weights, float)
        if weights.shape != rows.shape or y.min() < 0:  # the kernels check no index
            raise InputError("each row needs one weight, and classes are numbered from 0.")
        width = self._X.shape[1]
        is_direct = tallies.is_direct(k, n_classes, len(known), rows is known)
        if not is_direct or width > _many_columns(len(rows), len(known)):
            from evofs.toolkit.models.kernels.listed_votes import listed_losses

            find, y = self.around_rows(rows, k, parts, repeated=True), y.astype(np.intp)
            given = y[known], y[rows], weights, n_classes, brier
            return lambda masks: listed_losses(find(masks), *given)
        from evofs.toolkit.models.kernels.direct_votes import direct_losses

        queries, labels = self._queries(rows), np.array((parts, y), np.int32)
        padded = rows.take(np.arange(len(queries) * queries.shape[2]), mode="clip")
        share_parts = not set(parts[rows].tolist()).isdisjoint(parts[known].tolist())
        fixed = (
            *(queries, labels.take(padded, 1), self._blocks, labels.take(known, 1)),
            *(weights, k, n_classes, brier, self._manhattan, share_parts),
        )

        def loss(masks: np.ndarray) -> np.ndarray:
            losses = np.empty(len(masks))  # numba is slow to hand back an array of its own
            direct_losses(_checked(masks, width), losses, *fixed)
            return losses

        return loss

    def _queries(self, rows: np.ndarray) -> np.ndarray:
        return self._blocks if rows is self._rows else self._pack(self._X, rows)

    def around(self, X: np.ndarray, k: int) -> Finder:
        """As `around_rows`, for queries that are the rows of another table."""
        X = np.asarray(X, dtype=np.float64)
        if X.shape[1:] != self._centre.shape:
            raise InputError(f"the rows have {X.shape[1:]} columns, not {len(self._centre)}.")
        _largest(X)
        queries = self._pack(X, np.arange(len(X)))
        return self._finder(queries, np.ones(len(X)), np.zeros(len(self._rows)), k, False)

    def _finder(
        self, queries: np.ndarray, parts: np.ndarray, known_parts: np.ndarray, k: int, reuse: bool
    ) -> Finder:
        from evofs.toolkit.models.kernels.neighbours import nearest

        (blocks, width, lanes), count = queries.shape, len(parts)
        padded = parts.take(np.arange(blocks * lanes), mode="clip").astype(np.int32)
        fixed = (
            *(queries, padded[:count], self._blocks, known_parts.astype(np.int32)),
            *(k, self._manhattan, queries is self._blocks),
        )
        is_wide = width > _many_columns(count, len(known_parts))
        pairs = count * len(known_parts) // (2 if queries is self._blocks else 1)
        if reuse and is_wide and pairs <= _MOST_PAIRS:
            from evofs.toolkit.models.screen import Screen

            screen = Screen(*fixed)
            return lambda masks: screen.nearest(_checked(masks, width))
        return lambda masks: nearest(_checked(masks, width), *fixed)


def _many_columns(n_queries: int, n_known: int) -> int:
    return max(_MANY_COLUMNS, _MANY_TERMS // (max(n_queries, 32) * n_known))


def _checked(masks: np.ndarray, width: int) -> np.ndarray:
    if masks.shape[1] != width:  # the kernels check no index
        raise InputError(f"the masks have {masks.shape[1]} columns, not {width}.")
    return np.ascontiguousarray(masks, bool)


def _middle(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))


def _largest(X: np.ndarray) -> float:
    largest = float(max(X.max(), -X.min()))
    if not math.isfinite(largest):
        raise InputError("nearest neighbours need finite numbers, but the table has NaN or inf.")
    return largest
