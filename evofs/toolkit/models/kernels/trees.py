"""Compiled gradient boosting of one output, on columns that are cut into bins.

Columns come as [column, row]. A tree is a list of splits (parent, column, cut). Split s sends those
rows of the leaf `parent` whose bin is above `cut` to the new leaf s + 1, in one vectorised pass.

One int64 holds a sum of slopes above a sum of curvatures, so a histogram's cell costs one addition.
The work is on bare pointers, since numba takes long to compile each use of an array.
"""

from typing import Any

import numpy as np

from evofs.toolkit.models.compiling import compiled
from evofs.toolkit.models.kernels import lanes as v
from evofs.toolkit.models.kernels.lanes import LANES, at, helper, load, spread, store

_PENALTY = 1.0  # on squared leaf values
_GOLDEN = 0.381966  # windows that begin this far apart never line up
_UNIT = 2.0**30  # what the slopes, and the curvatures, of one round add up to at most
_STEEPEST = 4  # classes' slopes, and standardised residuals, average well under this
# A leaf's record: its sums in the tree's window and outside it, its stretch of the window's rows,
# and its best split. Its [bin, column] histogram follows.
_TOTAL, _UNSEEN, _BEGIN, _END, _COLUMN, _CUT, _HISTOGRAM = range(7)


@helper
def _gradients(
    scores: Any, target: Any, logistic: bool, n_rows: int, slopes: Any, packed: Any
) -> None:
    one, unit = np.float32(1), np.float32(_UNIT / n_rows)
    for row in range(n_rows):
        share, curvature = scores[row], one
        if logistic:
            odds = one + share * np.float32(1 / 256)  # exp would not vectorise
            for _ in range(8):
                odds *= odds
            share = odds / (one + odds)
            curvature = share * (one - share)
        slopes[row] = slope = target[row] - share
        high = np.int64(np.int32(slope * (unit / np.float32(_STEEPEST))))
        packed[row] = (high << 32) + np.int32(curvature * unit)


@helper
def _count(table: Any, rows: Any, count: int, packed: Any, histogram: Any) -> None:
    by_row, width, n_bins = table
    for cell in range(n_bins * width):
        histogram[cell] = 0
    for place in range(count):
        bins, value = at(by_row, rows[place] * width), packed[rows[place]]
        for column in range(width):
            histogram[bins[column] * width + column] += value


@helper
def _best_cuts(table: Any, histogram: Any, sums: Any, least: Any, best: Any, cuts: Any) -> None:
    """For each column, the highest sum over both sides of slope² / curvature, and its cut.

    Lanes past the last column read what follows, and are written past its place.
    """
    (_, width, n_bins), (slope, curvature, penalty), zero = table, sums, spread(np.float32(0))
    for first in range(0, width, LANES):
        g = h = most = where = zero
        for cut in range(n_bins - 1):
            more = v.halves(load(at(histogram, cut * width + first), 0))
            g, h = g + more[0], h + more[1]
            G, H = slope - g, curvature - h
            a, b = h + penalty, H + penalty
            gain = v.if_less(v.lesser(h, H), least, zero, (g * g * b + G * G * a) / (a * b))
            where = v.if_less(most, gain, spread(np.float32(cut)), where)
            most = v.greater(most, gain)
        store(at(best, first), 0, most)
        store(at(cuts, first), 0, where)


@helper
def _divide(bins: Any, leaves: Any, n_rows: int, parent: Any, cut: Any, new: Any) -> None:
    for row in range(n_rows):
        leaves[row] = new if (leaves[row] == parent) & (bins[row] > cut) else leaves[row]


@helper
def _split(table: Any, bins: Any, old: Any, new: Any, window: Any, is_last: bool) -> None:
    """Share the rows, sums and histogram of the leaf `old` with the leaf `new`."""
    (_, width, n_bins), (rows, spare, packed) = table, window
    begin, end, cut = old[_BEGIN], old[_END], old[_CUT]
    middle, moved, total = begin, v.whole(0), v.whole(0)
    for place in range(begin, end):
        row = rows[middle] = spare[moved] = rows[place]
        is_above = bins[row] > cut
        middle, moved = middle + 1 - is_above, moved + is_above
    for place in range(moved):
        rows[middle + place] = spare[place]
    for low in range(cut + 1):
        total += old[_HISTOGRAM + low * width + old[_COLUMN]]
    new[_TOTAL], new[_BEGIN], new[_END] = old[_TOTAL] - total, middle, end
    old[_TOTAL], old[_END] = total, middle
    if not is_last:  # count the smaller side, and subtract for the larger
        left, right, swap = at(old, _HISTOGRAM), at(new, _HISTOGRAM), middle - begin < moved
        first, count = (begin, middle - begin) if swap else (middle, moved)
        _count(table, at(rows, first), count, packed, right)
        for cell in range(n_bins * width):
            smaller, larger = right[cell], left[cell] - right[cell]
            left[cell], right[cell] = (smaller, larger) if swap else (larger, smaller)


@compiled(
    "void(u1[:, ::1], intp[::1], intp, f4[::1], b1, f8, f8, intp, i4[:, :, ::1], f4[:, ::1], "
    "f4[:, ::1], f8[:, ::1])"
)
def grow(
    columns: Any,
    chosen: Any,
    n_bins: int,
    target: Any,
    logistic: bool,
    rate: float,
    least_curvature: float,
    first_tree: int,
    all_splits: Any,
    all_values: Any,
    of_rows: Any,
    of_columns: Any,
) -> None:
    """Fill the [tree, split] and [tree, leaf] arrays from `first_tree` on, by `chosen` columns.

    The rows must be shuffled: each tree learns from a window of half of them. `of_rows` holds their
    scores, and the last residuals. `of_columns` adds up the fall in loss that a column's splits
    bring outside the windows, where luck earns nothing, and that inside. Third comes the best split
    that it offers, taken or not.
    """
    width, n_rows, (n_trees, n_leaves) = len(chosen), len(target), all_values.shape
    size, stride, names = (n_rows + 1) // 2, _HISTOGRAM + n_bins * width, at(chosen, 0)
    scores, slopes, unseen = at(of_rows, 0), at(of_rows, n_rows), at(of_columns, 0)
    seen, offers = at(unseen, len(columns)), at(unseen, 2 * len(columns))
    longs = np.empty(n_rows + 2 * size + n_leaves * stride + LANES, np.int64)
    packed, rows, spare = at(longs, 0), at(longs, n_rows), at(longs, n_rows + size)
    records, singles = at(spare, size), np.empty(2 * (width + LANES) + 3 * n_leaves, np.float32)
    changes, worth, best = at(singles, 0), at(singles, 2 * n_leaves), at(singles, 3 * n_leaves)
    cuts, small = at(best, width + LANES), np.empty((1 + width) * n_rows, np.uint8)
    leaves, by_row = at(small, 0), at(small, n_rows)
    for column in range(width):
        bins, offers[names[column]] = at(columns, names[column] * n_rows), 0
        for row in range(n_rows):
            by_row[row * width + column] = bins[row]
    table, unit = (by_row, width, n_bins), _UNIT / n_rows
    least, penalty = np.float32(1 + least_curvature * unit), np.float32(_PENALTY * unit)

    for tree in range(first_tree, n_trees):
        splits, values = at(all_splits, tree * (n_leaves - 1) * 3), at(all_values, tree * n_leaves)
        _gradients(scores, at(target, 0), logistic, n_rows, slopes, packed)
        first, total = v.whole(tree * _GOLDEN * n_rows) % n_rows, v.whole(0)
        for place in range(size):
            row = rows[place] = first + place - (n_rows if first + place >= n_rows else 0)
            total += packed[row]
        records[_TOTAL], records[_BEGIN], records[_END] = total, 0, size
        _count(table, rows, size, packed, at(records, _HISTOGRAM))
        for row in range(n_rows):
            leaves[row] = 0

        parent = new = v.whole(0)
        while True:
            before = values[parent]
            for side in range(2 if new else 1):
                number = new if side else parent
                leaf = at(records, number * stride)
                G, H = np.float32(leaf[_TOTAL] >> 32), np.float32(np.int32(leaf[_TOTAL]))
                values[number], leaf[_UNSEEN] = rate * _STEEPEST * G / (H + penalty), -leaf[_TOTAL]
                changes[2 * new + side], worth[number] = values[number] - before, 0
                if 2 * least <= H and new < n_leaves - 1:
                    _best_cuts(table, at(leaf, _HISTOGRAM), (G, H, penalty), least, best, cuts)
                    for column in range(width):
                        gain, name = best[column] - G * G / (H + penalty), names[column]
                        offers[name] = gain if gain > offers[name] else offers[name]
                        if gain > worth[number]:
                            worth[number], leaf[_COLUMN], leaf[_CUT] = gain, column, cuts[column]
            for number in range(new + 1):
                parent = number if worth[number] > worth[parent] else parent
            if worth[parent] <= 0 or new == n_leaves - 1:
                break
            leaf, split = at(records, parent * stride), at(splits, 3 * new)
            split[0], split[1], split[2] = parent, names[leaf[_COLUMN]], leaf[_CUT]
            seen[split[1]] += worth[parent] * _STEEPEST * _STEEPEST * rate / unit / size
            new, bins = new + 1, at(columns, split[1] * n_rows)
            _divide(bins, leaves, n_rows, np.uint8(parent), np.uint8(split[2]), np.uint8(new))
            child = at(records, new * stride)
            _split(table, bins, leaf, child, (rows, spare, packed), new == n_leaves - 1)

        for row in range(n_rows):
            scores[row] += values[leaves[row]]
            records[leaves[row] * stride + _UNSEEN] += packed[row]
        while new:  # undo the splits, last first, to credit each with what it gained
            split = at(splits, 3 * new - 3)
            leaf, child = at(records, split[0] * stride), at(records, new * stride)
            gain = changes[2 * new] * (leaf[_UNSEEN] >> 32)
            gain += changes[2 * new + 1] * (child[_UNSEEN] >> 32)
            unseen[split[1]] += gain * _STEEPEST / unit / size
            leaf[_UNSEEN], new = leaf[_UNSEEN] + child[_UNSEEN], new - 1
    v.keep_alive((longs, singles, small))


@compiled("void(u1[:, ::1], i4[:, :, ::1], f4[:, ::1], f8[::1], u1[::1])")
def apply(columns: Any, all_splits: Any, all_values: Any, all_scores: Any, space: Any) -> None:
    """Add the values of each row's leaves to its score. `space` is 0, and a parent of -1 none."""
    n_rows, (n_trees, n_leaves) = len(all_scores), all_values.shape
    scores, leaves = at(all_scores, 0), at(space, 0)
    for tree in range(n_trees):
        for new in range(1, n_leaves):
            split = at(all_splits, (tree * (n_leaves - 1) + new - 1) * 3)
            if split[0] >= 0:
                bins = at(columns, split[1] * n_rows)
                _divide(bins, leaves, n_rows, np.uint8(split[0]), np.uint8(split[2]), np.uint8(new))
        values = at(all_values, tree * n_leaves)
        for row in range(n_rows):
            scores[row], leaves[row] = scores[row] + values[leaves[row]], 0


@compiled("void(f8[:, ::1], f8[:, ::1])")
def find_edges(ordered: Any, all_edges: Any) -> None:
    """For each sorted column, edges that share its rows evenly. Few values get a bin each."""
    (width, n_rows), n_edges = ordered.shape, all_edges.shape[1]
    for column in range(width):
        values, edges = at(ordered, column * n_rows), at(all_edges, column * n_edges)
        known = steps = made = first = v.whole(0)
        for row in range(n_rows):
            known += values[row] == values[row]
        for row in range(1, known):
            steps += values[row] != values[row - 1]
        for row in range(1, known):
            if values[row] != values[row - 1] and made < n_edges:
                room = n_edges + 1 - made
                ahead = row + np.intp(np.uint32(known - first + room - 1) // np.uint32(room))
                is_common = values[ahead if ahead < known else known - 1] == values[row]
                if steps < room or row - first >= ahead - row or is_common:
                    edges[made] = values[row - 1] / 2 + values[row] / 2
                    made, first = made + 1, row
                steps -= 1


@compiled("void(f8[:, ::1], f8[:, ::1], u1[:, ::1])")
def find_bins(columns: Any, all_edges: Any, all_bins: Any) -> None:
    """Bin 0 is for gaps."""
    (width, n_rows), n_edges = columns.shape, all_edges.shape[1]
    for column in range(width):
        values, bins = at(columns, column * n_rows), at(all_bins, column * n_rows)
        edges = at(all_edges, column * n_edges)
        for row in range(n_rows):
            bins[row] = values[row] == values[row]
        for edge in range(n_edges):
            bound = edges[edge]
            for row in range(n_rows):
                bins[row] += values[row] > bound
