"""The compiled loss of a few neighbours' votes, with no list of the neighbours.

Votes need no order, so it finds each query's k-th distance, and then tallies the rows within it,
all lanes at once.
"""

from typing import Any

import numpy as np

from evofs.toolkit.models.compiling import compiled
from evofs.toolkit.models.kernels import lanes as v
from evofs.toolkit.models.kernels.lanes import LANES, at, inline, load, spread, store
from evofs.toolkit.models.kernels.neighbours import FAR, fill_distances, list_columns
from evofs.toolkit.models.kernels.tallies import MOST_K, MOST_ROWS, cost, read

_BITS = 3  # of a count of votes
_ALL_KEPT = 128  # of so many first rows, nearly each is near to some query of a block


@inline
def _keep_near(tiles: Any, votes: Any, start: int, stop: int, bound: Any) -> int:
    """Close up the rows from `start` to `stop` over those beyond every lane's `bound`."""
    count = start
    for place in range(start, stop):
        distances = load(tiles, place)
        store(tiles, count, distances)
        votes[count] = votes[place]
        count += v.less_bits(distances, bound) != 0
    return count


@inline
def _sort_in(least: Any, tiles: Any, start: int, stop: int) -> None:
    """Bring each lane's five `least` distances up to date."""
    a, b, c, d, e = load(least, 0), load(least, 1), load(least, 2), load(least, 3), load(least, 4)
    for place in range(start, stop):
        new = load(tiles, place)
        e = v.lesser(e, v.greater(d, new))
        d = v.lesser(d, v.greater(c, new))
        c = v.lesser(c, v.greater(b, new))
        b = v.lesser(b, v.greater(a, new))
        a = v.lesser(a, new)
    for rank, distances in enumerate((a, b, c, d, e)):
        store(least, rank, distances)


@inline
def _tally(least: Any, k: int, tiles: Any, votes: Any, count: int) -> Any:
    """The votes of the rows that are nearer than the k-th distance, and of the first ones at it."""
    kth, one, minus_one = load(least, k - 1), spread(np.int32(1)), spread(np.int32(-1))
    tally, room = spread(np.int32(0)), kth  # above `kth` by the ties that may still vote
    for rank in range(k):
        room = v.if_equal(load(least, rank), kth, v.add_bits(room, one), room)
    for place in range(count):
        distances, bound = load(tiles, place), v.lesser(room, v.add_bits(kth, one))
        tally = v.if_less(distances, bound, v.add_bits(tally, spread(votes[place])), tally)
        room = v.if_equal(distances, kth, v.greater(v.add_bits(room, minus_one), kth), room)
    return tally


@compiled(
    "void(b1[:, ::1], f8[::1], f4[:, :, ::1], i4[:, ::1], f4[:, :, ::1], i4[:, ::1], f8[::1], "
    "intp, intp, b1, b1, b1)"
)
def direct_losses(
    masks: Any,
    losses: Any,
    queries: Any,
    query_labels: Any,
    known: Any,
    known_labels: Any,
    weights: Any,
    k: int,
    n_classes: int,
    brier: bool,
    manhattan: bool,
    share_parts: bool,
) -> None:
    """Fill in the `losses` that `listed_losses` would give. Labels are parts, and then classes."""
    width, n_known, far = masks.shape[1], known_labels.shape[1], spread(np.int32(FAR))
    columns, distances = np.empty(width + 1, np.int64), v.scratch(np.float32, MOST_ROWS)
    tiles, votes = v.as_integers(distances), v.scratch(np.int32, MOST_ROWS // LANES)
    parts, classes = at(known_labels, 0), at(known_labels, n_known)
    least, zeros = v.scratch(np.int32, MOST_K), v.scratch(np.float32, LANES)
    for row in range(LANES):
        store(zeros, row, spread(np.float32(0)))
    for member in range(len(masks)):
        count = list_columns(at(masks, member * width), width, at(columns, 0))
        terms, total, weight = (at(columns, 0), count), 0.0, 0.0
        for block in range(len(queries)):
            query, own = at(queries, block * width * LANES), load(at(query_labels, 0), block)
            for rank in range(MOST_K):
                store(least, rank, far)
            kept = v.whole(0)
            for first in range(0, n_known, LANES):
                new, tile = min(LANES, n_known - first), at(distances, kept * LANES)
                fill_distances(tile, zeros, query, at(known, first * width), new, terms, manhattan)
                for row in range(new):
                    votes[kept + row] = 1 << _BITS * classes[first + row]
                for row in range(new if share_parts else 0):
                    masked = v.if_equal(own, parts[first + row], far, load(tiles, kept + row))
                    store(tiles, kept + row, masked)
                stop = kept + new
                if first >= _ALL_KEPT:
                    stop = _keep_near(tiles, votes, kept, stop, load(least, k - 1))
                _sort_in(least, tiles, kept, stop)
                kept = stop
            store(least, 0, _tally(least, k, tiles, votes, kept))
            for row in range(block * LANES, min((block + 1) * LANES, len(weights))):
                truth = query_labels[1, np.uint64(row)]
                counts = read(least[row - block * LANES], _BITS, n_classes, truth)
                total += weights[np.uint64(row)] * cost(counts, k, n_classes, truth, brier)
                weight += weights[np.uint64(row)]
        losses[member] = total / weight / (2 * k * k if brier else 1)
    v.keep_alive(columns)
