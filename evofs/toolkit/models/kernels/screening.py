"""The compiled steps of a `Screen`: from rough distances to the plain kernel's very neighbours.

A pair of rows has a lower bound on its distance, and each row a `slack`. The upper bound is the
lower one plus twice the slack of both. A query's limit is its k-th least upper bound, times a
`margin` for the plain kernel's own rounding.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from evofs.toolkit.models.compiling import compiled
from evofs.toolkit.models.kernels import lanes as v
from evofs.toolkit.models.kernels.lanes import LANES, at, helper, inline, load, spread

# The slack and the margin; each query's limit, k least upper bounds and latest candidate; the
# candidates' lower bounds; and for each its row and the query's candidate before it. Entry 0 of
# those counts them.
_LISTS = "f4[::1], f4, f4[::1], f4[:, ::1], i4[::1], f4[::1], i4[:, ::1]"


def in_both_precisions(signature: str) -> Callable[[Any], dict[type, Any]]:
    """Kernels by their type of float, for which the `signature` has an F."""
    kinds = {np.float32: "f4", np.float64: "f8"}
    return lambda function: {
        kind: compiled(signature.replace("F", name))(function) for kind, name in kinds.items()
    }


@in_both_precisions("void(f4[:, ::1], i1[::1], b1, F[:, ::1], F[:, ::1], F[::1], F[::1])")
def gather(
    table: Any, signs: Any, manhattan: bool, values: Any, signed: Any, own: Any, lengths: Any
) -> None:
    """Copy the columns whose sign is not 0, and add their squares to `own` and `lengths`.

    `signed` gets them times -2 and the sign or, for Manhattan distance, just the sign.
    """
    count, rows = 0, table.shape[1]
    for column in range(len(signs)):
        if not signs[column]:
            continue
        sign, source = np.float32(signs[column]), at(table, column * rows)
        copy, factor = at(values, count * rows), at(signed, count * rows)
        if manhattan:
            factor[0] = sign
            for row in range(rows):
                copy[row] = source[row]
                lengths[row] += abs(source[row])
        else:
            for row in range(rows):
                copy[row] = source[row]
                factor[row] = np.float32(-2) * sign * source[row]
            for row in range(rows):
                square = copy[row] * copy[row]
                own[row] += sign * square
                lengths[row] += square
        count += 1


@inline
def _offer(query: int, row: int, low: Any, high: Any, margin: Any, k: int, lists: Any) -> None:
    limits, highs, latest, lows, links, room = lists
    if low >= limits[query]:
        return
    entry = links[0] = min(links[0] + 1, room - 1)
    lows[entry], links[2 * entry], links[2 * entry + 1] = low, row, latest[query]
    latest[query] = entry
    own = at(highs, query * k)
    for rank in range(k):
        own[rank], high = min(own[rank], high), max(own[rank], high)
    limits[query] = min(limits[query], own[k - 1] * margin)


@helper
def _kth_of_lanes(line: Any, slack: Any, parts: Any, width: int, part: Any, k: int) -> Any:
    """The k-th least of the lanes' least `line` + 2 `slack`, over the rows outside this `part`.

    At least k rows are that near, so few others need be offered.
    """
    least = far = spread(np.float32(np.inf))
    for number in range(width // LANES):
        highs = v.multiply_add(load(slack, number), np.float32(2), load(line, number))
        least = v.lesser(least, v.if_equal(load(parts, number), part, far, highs))
    lanes, kth = v.scratch(np.float32, 1), np.float32(np.inf)
    v.store(lanes, 0, least)
    for lane in range(LANES):
        as_near = 0
        for other in range(LANES):
            as_near += lanes[other] <= lanes[lane]
        kth = lanes[lane] if (as_near >= k) & (lanes[lane] < kth) else kth
    return kth


@compiled(f"void(f4[:, ::1], f4[:, ::1], f4[::1], intp, intp, b1, i4[::1], {_LISTS})")
def offer_tile(
    change: Any,
    base: Any,
    own: Any,
    first_query: int,
    first_known: int,
    symmetric: bool,
    parts: Any,
    slack: Any,
    margin: Any,
    limits: Any,
    highs: Any,
    latest: Any,
    lows: Any,
    links: Any,
) -> None:
    """List the pairs of a tile that may be near, whose distances are `base` + `change` + `own`.

    An empty `base` counts as zeros. If the known rows are `symmetric`, they are queries too.
    """
    (height, width), k = change.shape, highs.shape[1]
    lists = at(limits, 0), at(highs, 0), at(latest, 0), at(lows, 0), at(links, 0), len(lows)
    line, theirs = np.full(width + LANES, np.float32(np.inf)), np.empty(width, np.float32)
    for place in range(width):
        theirs[place] = own[first_known + place] - slack[first_known + place]
    bits, limit_bits = v.as_integers(at(line, 0)), v.as_integers(at(limits, 0))
    for step in range(height):
        query = first_query + step
        ours = own[query] - slack[query]
        changed, before = at(change, step * width), at(base, step * width)
        if len(base):
            for place in range(width):
                line[place] = changed[place] + ours + theirs[place] + before[place]
        else:
            for place in range(width):
                line[place] = changed[place] + ours + theirs[place]
        if k > 1 and not latest[query]:
            others = at(slack, first_known), at(parts, first_known)
            kth = _kth_of_lanes(at(line, 0), *others, width, parts[query], k)
            high = max(kth + np.float32(2) * slack[query], slack[query])
            limits[query] = min(limits[query], high * margin)
        for start in range(max(0, query + 1 - first_known) if symmetric else 0, width, LANES):
            bound = spread(limit_bits[query])
            if symmetric:
                bound = v.greater(bound, load(at(limit_bits, first_known + start), 0))
            near = v.less_bits(load(at(bits, start), 0), bound)
            while near:
                place, near = start + v.lowest_bit(near), near & (near - 1)
                row, low = first_known + place, line[place]
                if parts[query] != parts[row]:
                    high = max(low + np.float32(2) * (slack[query] + slack[row]), slack[query])
                    _offer(query, row, low, high, margin, k, lists)
                    if symmetric:
                        _offer(row, query, low, high, margin, k, lists)
    v.keep_alive(line)


@helper
def _sort_in(values: Any, rows: Any, first: int, place: int, ranks: Any) -> None:
    """Move the entry at `place` down among the sorted ones from `first`. Ties go by `ranks`."""
    value, row = values[place], rows[place]
    while place > first and (value, ranks[row]) < (values[place - 1], ranks[rows[place - 1]]):
        values[place], rows[place] = values[place - 1], rows[place - 1]
        place -= 1
    values[place], rows[place] = value, row


@compiled(f"b1(f4[:, ::1], b1[::1], b1, i4[::1], intp, i4[:, ::1], {_LISTS})")
def settle(
    table: Any,
    mask: Any,
    manhattan: bool,
    ranks: Any,
    most_checks: int,
    found: Any,
    slack: Any,
    margin: Any,
    limits: Any,
    highs: Any,
    latest: Any,
    lows: Any,
    links: Any,
) -> bool:
    """Fill `found` with each query's nearest candidates, unless too many are in doubt.

    Those whose bounds overlap get the plain kernel's own distance, by the same arithmetic. `ranks`
    has each row's position among the queries or the known rows, as the caller ordered them.
    """
    (k, n_queries), listed = found.shape, links[0, 0]
    if listed >= len(lows) - 1:
        return False
    values, rows = np.empty(listed, np.float32), np.empty(listed, np.int32)
    ends, doubts = np.empty(n_queries, np.int32), np.empty((listed, 3), np.int32)
    count = checks = 0
    for query in range(n_queries):
        first, entry = count, latest[query]
        while entry:
            if lows[entry] < limits[query]:
                values[count], rows[count] = lows[entry], links[entry, 0]
                _sort_in(at(values, 0), at(rows, 0), first, count, at(ranks, 0))
                count += 1
            entry = links[entry, 1]
        ends[query], reach = count, -np.inf
        for place in range(first, count):
            high = (values[place] + 2 * (slack[query] + slack[rows[place]])) * margin
            if values[place] <= reach or (place + 1 < count and values[place + 1] <= high):
                doubts[checks, 0], doubts[checks, 1], doubts[checks, 2] = place, query, rows[place]
                checks += 1
            reach = max(reach, high)
        if checks > most_checks or count - first < k:
            return False

    exact = np.empty(checks, np.float32)
    for check in range(checks):
        exact[check] = 0
    for column in range(len(mask) if checks else 0):
        if mask[column]:
            cells = at(table, column * table.shape[1])
            for check in range(checks):
                gap, total = cells[doubts[check, 1]] - cells[doubts[check, 2]], exact[check]
                exact[check] = total + abs(gap) if manhattan else v.add_square(total, gap)
    for check in range(checks):
        values[doubts[check, 0]] = exact[check]

    first = 0
    for query in range(n_queries):
        for place in range(first + 1, ends[query]):
            _sort_in(at(values, 0), at(rows, 0), first, place, at(ranks, 0))
        for rank in range(k):
            found[rank, ranks[query]] = ranks[rows[first + rank]]
        first = ends[query]
    return True
