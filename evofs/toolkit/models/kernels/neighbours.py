"""The compiled search for nearest rows.

A table is stored in float32 as [block of rows, column, row in block], so that one column of one
block is one vector. Each lane follows one query row past the known rows, a stretch at a time:
`accumulate` fills a tile with their distances, and `keep_nearest` picks out the few that beat a
query's k-th best so far.

A query's best rows are sorted keys: a distance's bits, which order as the distance does, above
the row's number. So of equals the earlier row wins. Rows reach each query in order.
"""

from typing import Any

import numpy as np

from evofs.toolkit.models.compiling import compiled
from evofs.toolkit.models.kernels import lanes as v
from evofs.toolkit.models.kernels.lanes import KEYS, LANES, at, helper, inline, load, spread, store

STRETCH = 256  # known rows whose distances are held at once
FAR = 0x7F000000  # the bits of a distance beyond any other
_COLUMNS_IN_CACHE = 64
# Queries and known rows, each with its parts; k; Manhattan; whether the queries are the known rows.
SETTING = "f4[:, :, ::1], i4[::1], f4[:, :, ::1], i4[::1], intp, b1, b1"


@compiled("void(Array(f8, 2, 'A', True), intp[::1], f8[::1], f8, f4[:, :, ::1])")
def pack(X: Any, rows: Any, centre: Any, scale: float, blocks: Any) -> None:
    """Fill `blocks` with (X[rows] - centre) * scale, bounded so that no distance overflows."""
    for block in range(len(blocks)):
        for column in range(X.shape[1]):
            for lane in range(LANES):
                row = rows[min(block * LANES + lane, len(rows) - 1)]
                value = (X[row, column] - centre[column]) * scale
                blocks[block, column, lane] = max(-(2.0**50), min(value, 2.0**50))


@inline
def accumulate(
    add: Any, tile: Any, base: Any, queries: Any, known: Any, rows: int, terms: Any
) -> None:
    """Fill `tile` with `base` plus each column's term, in order."""
    columns, count = terms
    first = 0
    while True:
        last = min(first + _COLUMNS_IN_CACHE, count)
        for row in range(0, rows, v.ROWS):
            sums, before = at(tile, row * LANES), at(base, row * LANES)
            add(sums, before, queries, at(known, row), columns, first, last)
        if last == count:
            return
        base, first = tile, last


@inline
def list_columns(mask: Any, width: int, columns: Any) -> int:
    """Write down where each of the mask's columns begins in a block, and give their count."""
    count = 0
    for column in range(width):
        columns[count] = column * LANES
        count += mask[column]
    return count


@inline
def fill_distances(
    tile: Any, zeros: Any, queries: Any, known: Any, rows: int, terms: Any, manhattan: bool
) -> None:
    if manhattan:
        accumulate(v.add_absolute_gaps, tile, zeros, queries, known, rows, terms)
    else:
        accumulate(v.add_squared_gaps, tile, zeros, queries, known, rows, terms)


@inline
def places_for(k: int) -> int:
    return (k + KEYS - 1) // KEYS * KEYS


@inline
def lists_at(keys: Any, n_queries: int, k: int) -> Any:
    """Each query's best keys, and after them each one's k-th distance: its bound."""
    return keys, v.as_integers(at(keys, n_queries * places_for(k)))


@inline
def _first_bounds(lists: Any, setting: Any, block: int, tiles: Any, rows: int) -> None:
    """Start each query's list just above the k-th least of some groups' least distances.

    At least k rows are that near, and seldom many more.
    """
    (best, bounds), (query_parts, n_queries, known_parts, k, _, least) = lists, setting
    far, parts, groups = spread(np.int32(FAR)), load(query_parts, block), min(rows, 3 * k + 1)
    depth, places = min(k, groups + 1), places_for(k)
    for place in range(depth):
        store(least, place, far)
    for group in range(groups):
        passing = far
        for row in range(group, rows, groups):
            passing = v.lesser(passing, v.if_equal(parts, known_parts[row], far, load(tiles, row)))
        for place in range(depth):
            held = load(least, place)
            store(least, place, v.lesser(held, passing))
            passing = v.greater(held, passing)
    for lane in range(LANES):
        query = block * LANES + lane
        bounds[query] = least[(depth - 1) * LANES + lane] + 1 if query < n_queries else 0
        v.fill_keys(at(best, query * places), places, np.int64(bounds[query]) << 32)


@inline
def _sort_in(
    lists: Any, setting: Any, block: int, tiles: Any, start: int, count: int, mirrored: bool
) -> None:
    """Work off a queue of `count` rows, each with a bit for each lane in which it may be near.

    An entry with more bits goes to the back of the queue, since a branch would be unpredictable.
    """
    (best, bounds), (query_parts, _, known_parts, k, queue, _) = lists, setting
    head, places = 0, places_for(k)
    while head < count:
        entry = queue[head % STRETCH]
        rest, lane, row = entry & (entry - 1), v.lowest_bit(entry), entry >> 32
        queue[count % STRETCH] = rest
        head, count = head + 1, count + (np.uint32(rest) != 0)
        query, neighbour = block * LANES + lane, start + row
        distance = np.int64(tiles[row * LANES + lane])
        distance |= (query_parts[query] == known_parts[neighbour]) * 0x7FFFFFFF
        if mirrored:
            query, neighbour = neighbour, query
        own = at(best, query * places)
        v.insert_key(own, places, distance << 32 | neighbour)
        bounds[query] = own[k - 1] >> 32


@helper
def keep_nearest(
    lists: Any, setting: Any, block: int, tiles: Any, start: int, stop: int, symmetric: bool
) -> None:
    """Offer a block of queries the rows from `start` to `stop`, whose distances are in `tiles`.

    If those rows are `symmetric`, they are queries too, and are offered a block that follows them.
    """
    bounds, (_, n_queries, _, _, queue, _), done = lists[1], setting, 0
    if start == 0:
        _first_bounds(lists, setting, block, tiles, stop)
    while done < stop - start:  # at first in short steps, or every tie would be tried
        end, count = min(stop - start, STRETCH if start else max(32, 3 * done)), v.whole(0)
        bound = load(bounds, block)
        for row in range(done, end):
            lanes = v.less_bits(load(tiles, row), bound)
            queue[count] = row << 32 | lanes
            count += lanes != 0
        _sort_in(lists, setting, block, tiles, start, count, np.bool_(False))
        done = end
    if symmetric and block * LANES >= stop:
        real, count = (1 << min(LANES, n_queries - block * LANES)) - 1, v.whole(0)
        for row in range(stop - start):
            lanes = v.less_bits(load(tiles, row), spread(bounds[start + row])) & real
            queue[count] = row << 32 | lanes
            count += lanes != 0
        _sort_in(lists, setting, block, tiles, start, count, np.bool_(True))


@inline
def hand_over(best: Any, k: int, n_queries: int, found: Any) -> None:
    """Write the rows in `best` to `found`, as [rank, query]."""
    for rank in range(k):
        for query in range(n_queries):
            found[rank * n_queries + query] = best[query * places_for(k) + rank]


@compiled(f"i4[:, :, ::1](b1[:, ::1], {SETTING})")
def nearest(
    masks: Any,
    queries: Any,
    query_parts: Any,
    known: Any,
    known_parts: Any,
    k: int,
    manhattan: bool,
    symmetric: bool,
) -> Any:
    """[mask, rank, query]: the k nearest known rows outside each query's own part."""
    width, n_queries, padded = masks.shape[1], len(query_parts), len(queries) * LANES
    found, columns = np.empty((len(masks), k, n_queries), np.int32), np.empty(width + 1, np.int64)
    keys = np.empty(padded * (places_for(k) + 1) + KEYS, np.int64)
    lists = lists_at(v.next_line(at(keys, 0)), padded, k)
    queue, least = v.scratch(np.int64, STRETCH // LANES), v.scratch(np.int32, STRETCH + 1)
    setting = at(query_parts, 0), n_queries, at(known_parts, 0), k, queue, least
    tiles, zeros = v.scratch(np.float32, STRETCH), v.scratch(np.float32, LANES)
    for row in range(LANES):
        store(zeros, row, spread(np.float32(0)))
    for member in range(len(masks)):
        count = list_columns(at(masks, member * width), width, at(columns, 0))
        terms = at(columns, 0), count
        for start in range(0, len(known_parts), STRETCH):  # it stays in the cache for all queries
            stop = min(start + STRETCH, len(known_parts))
            for block in range(start // LANES if symmetric else 0, len(queries)):
                query = at(queries, block * width * LANES)
                for first in range(start, stop, LANES):
                    rows, others = min(LANES, stop - first), at(known, first * width)
                    tile = at(tiles, (first - start) * LANES)
                    fill_distances(tile, zeros, query, others, rows, terms, manhattan)
                keep_nearest(lists, setting, block, v.as_integers(tiles), start, stop, symmetric)
        hand_over(lists[0], k, n_queries, at(found, member * n_queries * k))
    v.keep_alive((keys, columns))
    return found
