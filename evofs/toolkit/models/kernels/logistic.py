"""Penalised logistic regression for each part of the rows, by preconditioned L-BFGS.

The table is float32, as [block of rows, column, row in block], and a block is four vectors. The
first chosen column is the intercept's ones. Coefficients are [output, chosen column]: two classes
have one output, the first class's score being 0, and more classes have one each.

The preconditioner is each output's own Hessian, cut into groups of columns so that its cost grows
no faster than the mask. A part starts from the last one's solution and curvature. Every call
starts afresh, so a mask has one result.
"""

import math
from typing import Any

import numpy as np

from evofs.toolkit.models.compiling import compiled
from evofs.toolkit.models.kernels import lanes as v
from evofs.toolkit.models.kernels.lanes import (
    LANES,
    at,
    helper,
    inline,
    load,
    multiply_add,
    spread,
    store,
)

BLOCK = 4 * LANES
_GROUP = 64  # columns that are preconditioned together
_MEMORY = 12  # steps that L-BFGS remembers
_MOST_STEPS = 500
_SETTLED = 0.02  # the root mean square by which a last step may move the held-out scores
_ROUNDING = 1.5 * 2**23 + 127  # adding it leaves a whole number's exponent field in the low bits


@inline
def _exp(x: Any) -> Any:
    """For x up to about 80. Below -40 it stays level, since tiny floats are slow."""
    x = v.greater(x, spread(np.float32(-40)))
    rounded = x * (1 / math.log(2)) + _ROUNDING
    rest = multiply_add(rounded - _ROUNDING, np.float32(-math.log(2)), x)
    series = multiply_add(rest, np.float32(1 / 720), np.float32(1 / 120))
    for coefficient in (1 / 24, 1 / 6, 0.5, 1.0, 1.0):
        series = multiply_add(series, rest, np.float32(coefficient))
    return series * v.as_exponent(rounded)


@inline
def _log(x: Any) -> Any:
    """A float's bits are nearly its logarithm; a series corrects that."""
    guess = v.bits_of(x) * (math.log(2) / 2**23) - 126.957 * math.log(2)
    rest = x * _exp(0.0 - guess) - 1.0
    return guess + rest * (1.0 + rest * (rest * (1 / 3) - 0.5))


@inline
def _score(block: Any, chosen: Any, size: int, coefficients: Any, scores: Any) -> None:
    a = b = c = d = spread(np.float32(0))
    for index in range(size):
        column, factor = at(block, chosen[index] * BLOCK), np.float32(coefficients[index])
        a, b = multiply_add(load(column, 0), factor, a), multiply_add(load(column, 1), factor, b)
        c, d = multiply_add(load(column, 2), factor, c), multiply_add(load(column, 3), factor, d)
    store(scores, 0, a)
    store(scores, 1, b)
    store(scores, 2, c)
    store(scores, 3, d)


@inline
def _add_products(sums: Any, block: Any, chosen: Any, size: int, factors: Any) -> None:
    """To each column's vector of `sums`, add the column times a block of `factors`."""
    a, b, c, d = load(factors, 0), load(factors, 1), load(factors, 2), load(factors, 3)
    for index in range(size):
        column = at(block, chosen[index] * BLOCK)
        some = multiply_add(load(column, 0), a, multiply_add(load(column, 1), b, load(sums, index)))
        store(sums, index, multiply_add(load(column, 2), c, multiply_add(load(column, 3), d, some)))


@inline
def _clear(vectors: Any, count: int) -> None:
    for index in range(count):
        store(vectors, index, spread(np.float32(0)))


@helper
def _objective(rows: Any, shape: Any, held: Any, point: Any, gradient: Any, work: Any) -> float:
    """The penalised log loss without the `held` part. Fills `gradient` and the curvatures."""
    table, blocks, stride, labels, weights, parts, chosen, penalties = rows
    (n_classes, outputs, size), (part, start, stop) = shape, held
    scores, sums, curvatures = work
    zero, one, fixed, loss = spread(np.float32(0)), spread(np.float32(1)), n_classes - outputs, 0.0
    _clear(sums, outputs * size)
    for number in range(blocks):
        if start <= number * BLOCK <= stop - BLOCK:
            _clear(at(curvatures, number * outputs * BLOCK), 4 * outputs)
            continue
        block, losses = at(table, number * stride), zero
        _clear(scores, 4)
        for output in range(outputs):
            _score(
                block, chosen, size, at(point, output * size), at(scores, (fixed + output) * BLOCK)
            )
        for quarter in range(4):
            here, score = 4 * number + quarter, at(scores, quarter * LANES)
            label, most, own, total = load(labels, here), load(score, 0), zero, zero
            weight = v.if_equal(load(parts, here), np.int32(part), zero, load(weights, here))
            for each in range(1, n_classes):
                most = v.greater(most, load(score, 4 * each))
            for each in range(n_classes):
                below = load(score, 4 * each) - most
                own, odds = v.if_equal(label, np.int32(each), below, own), _exp(below)
                store(score, 4 * each, odds)
                total = total + odds
            losses, scale = multiply_add(_log(total) - own, weight, losses), 1.0 / total
            for output in range(outputs):
                share = load(score, 4 * (fixed + output)) * scale
                truth = v.if_equal(label, np.int32(fixed + output), one, zero)
                store(score, 4 * (fixed + output), (share - truth) * weight)
                curvature = share * (1.0 - share) * weight
                store(curvatures, 4 * (number * outputs + output) + quarter, curvature)
        for output in range(outputs):
            residuals = at(scores, (fixed + output) * BLOCK)
            _add_products(at(sums, output * size * LANES), block, chosen, size, residuals)
        loss += v.sum_of(losses)
    for output in range(outputs):
        for index in range(size):
            place = output * size + index
            pull = penalties[chosen[index]] * point[place]
            gradient[place] = v.sum_of(load(sums, place)) + pull
            loss += pull * point[place] / 2
    return loss


@helper
def _dot(a: Any, b: Any, size: int) -> float:
    """Four sums at once, since each addition must wait for the one before it."""
    first = second = third = fourth = 0.0
    for index in range(0, size - 3, 4):
        first, second = first + a[index] * b[index], second + a[index + 1] * b[index + 1]
        third, fourth = third + a[index + 2] * b[index + 2], fourth + a[index + 3] * b[index + 3]
    for index in range(size - size % 4, size):
        first += a[index] * b[index]
    return (first + second) + (third + fourth)


@helper
def _add(target: Any, factor: float, source: Any, size: int) -> None:
    for index in range(size):
        target[index] += factor * source[index]


@helper
def _factorise(rows: Any, shape: Any, group: int, work: Any, means: Any, factors: Any) -> None:
    """Cholesky factors of the Hessian's groups, with the intercept taken out by centring.

    `means` has each output's total curvature, then its columns' means under that weighting.
    `factors` has `group` places for each column: its row of the factor, with 1 / the diagonal.
    """
    table, blocks, stride, _, _, _, chosen, penalties = rows
    _, outputs, size = shape
    weighted, sums, curvatures = work
    for output in range(outputs):
        mean = at(means, output * size)
        _clear(sums, size)
        for number in range(blocks):
            curvature = at(curvatures, (number * outputs + output) * BLOCK)
            _add_products(sums, at(table, number * stride), chosen, size, curvature)
        mean[0] = v.sum_of(load(sums, 0)) + 1e-6
        for index in range(1, size):
            mean[index] = v.sum_of(load(sums, index)) / mean[0]
        for first in range(1, size, group):
            count, columns = min(group, size - first), at(chosen, first)
            _clear(sums, count * (count + 1) // 2)
            for number in range(blocks):
                block = at(table, number * stride)
                curvature = at(curvatures, (number * outputs + output) * BLOCK)
                for i in range(count):
                    for quarter in range(4):
                        values = load(block, 4 * columns[i] + quarter)
                        store(weighted, quarter, values * load(curvature, quarter))
                    _add_products(
                        at(sums, i * (i + 1) // 2 * LANES), block, columns, i + 1, weighted
                    )
            factor = at(factors, (output * size + first) * group)
            for i in range(count):
                row = at(factor, i * group)
                for j in range(i + 1):
                    product = v.sum_of(load(sums, i * (i + 1) // 2 + j))
                    rest = product - mean[0] * mean[first + i] * mean[first + j]
                    rest -= _dot(row, at(factor, j * group), j)
                    if j < i:
                        row[j] = rest * factor[j * group + j]
                    else:  # a share of the product outweighs its rounding
                        row[j] = 1 / math.sqrt(
                            max(rest, 0) + 1e-5 * product + penalties[columns[i]]
                        )


@helper
def _precondition(shape: Any, group: int, means: Any, factors: Any, step: Any) -> None:
    """Multiply `step` by the inverse of what `_factorise` found."""
    _, outputs, size = shape
    for output in range(outputs):
        mean, own = at(means, output * size), at(step, output * size)
        _add(at(own, 1), -own[0], at(mean, 1), size - 1)
        for first in range(1, size, group):
            count, some = min(group, size - first), at(own, first)
            factor = at(factors, (output * size + first) * group)
            for i in range(count):
                some[i] = (some[i] - _dot(at(factor, i * group), some, i)) * factor[i * group + i]
            for i in range(count - 1, -1, -1):
                some[i] *= factor[i * group + i]
                for j in range(i):
                    some[j] -= some[i] * factor[i * group + j]
        own[0] = own[0] / mean[0] - _dot(at(own, 1), at(mean, 1), size - 1)
    for index in range(size if outputs > 1 else 0):  # a shift of all scores changes no prediction
        shift = 0.0
        for output in range(outputs):
            shift += step[output * size + index] / outputs
        for output in range(outputs):
            step[output * size + index] -= shift


@helper
def _score_part(
    rows: Any, shape: Any, start: int, stop: int, point: Any, spare: Any, scores: Any, width: int
) -> float:
    """Write these rows' scores, `width` places for each output, and give their sum of squares."""
    table, _, stride, _, _, _, chosen, _ = rows
    (_, outputs, size), squares = shape, 0.0
    for first in range(start - start % BLOCK, stop, BLOCK):
        for output in range(outputs):
            _score(
                at(table, first // BLOCK * stride), chosen, size, at(point, output * size), spare
            )
            for row in range(max(first, start), min(first + BLOCK, stop)):
                scores[output * width + row] = score = spare[row - first]
                squares += score * score
    return squares


@compiled(
    "f8[:, ::1](intp[::1], f4[:, :, ::1], i4[::1], f4[::1], i4[::1], f8[::1], f8[::1], intp[::1], "
    "f8, f8[:, ::1])"
)
def fit_parts(
    chosen: Any,
    table: Any,
    labels: Any,
    weights: Any,
    parts: Any,
    penalties: Any,
    intercepts: Any,
    bounds: Any,
    tolerance: float,
    scores: Any,
) -> Any:
    """Fill the outputs' `scores` for each part's rows, and return the last part's coefficients.

    Part p is rows `bounds[p]` to `bounds[p + 1]`. `intercepts` are where the outputs start. A fit
    ends with the first step that would gain under `tolerance` of the total log loss, or less
    where that loss is itself small, as with separable classes.
    """
    outputs, size, stride = len(intercepts), len(chosen), table.shape[1] * BLOCK
    shape, length = (len(scores), outputs, size), outputs * size
    rows = (
        *(at(table, 0), len(table), stride, at(labels, 0), at(weights, 0), at(parts, 0)),
        *(at(chosen, 0), at(penalties, 0)),
    )
    # Past half as many columns as rows, the penalty shapes the Hessian more than any group does.
    widest = min(_GROUP, size) if size <= max(_GROUP, len(labels) // 2) else 1
    n_sums = max(length, widest * (widest + 1) // 2)
    singles = np.empty(
        (len(scores) + len(table) * outputs) * BLOCK + (n_sums + 1) * LANES, np.float32
    )
    aligned = v.next_line(at(singles, 0))
    sums = at(aligned, len(scores) * BLOCK)
    work = aligned, sums, at(sums, n_sums * LANES)

    result, doubles = np.zeros((outputs, size)), np.empty((5 + 2 * _MEMORY + widest, length))
    point, gradient, step = at(result, 0), at(doubles, 0), at(doubles, length)
    means, spare, moves = at(doubles, 2 * length), at(doubles, 3 * length), at(doubles, 4 * length)
    changes, factors = at(moves, _MEMORY * length), at(moves, 2 * _MEMORY * length)
    products, amounts = v.scratch(np.float64, 1), v.scratch(np.float64, 1)

    written = at(scores, (len(scores) - outputs) * scores.shape[1])
    group = learnt = due = v.whole(0)
    loss = 0.0
    whole = widest >= size - 1  # whether the preconditioner leaves out no pair of columns
    # With few rows a column, or hardly any loss, a fit knows its rows too well to start the next.
    crowded = 4 * size > len(labels)
    tolerance *= 1 if whole and not crowded else 0.03
    interval = 3 + widest // 4 if whole else 20  # steps that cost about as much as a new one
    for part in range(len(bounds) - 1):
        start, stop = bounds[part], bounds[part + 1]
        if part == 0 or crowded or loss < size:
            group = learnt = due = v.whole(0)
            for index in range(length):
                point[index] = 0 if index % size else intercepts[index // size]
        loss = _objective(rows, shape, (part, start, stop), point, gradient, work)
        for _ in range(_MOST_STEPS):
            if due == 0:  # the first is diagonal: the curvature is about to change
                group, learnt = widest if group else 1, 0 if whole else learnt
                _factorise(rows, shape, group, work, means, factors)
                due = interval if group == widest else 3
            due -= 1

            # The two-loop recursion of L-BFGS.
            for index in range(length):
                step[index] = -gradient[index]
            for age in range(min(learnt, _MEMORY)):
                slot = (learnt - 1 - age) % _MEMORY
                amounts[slot] = _dot(at(moves, slot * length), step, length) / products[slot]
                _add(step, -amounts[slot], at(changes, slot * length), length)
            _precondition(shape, group, means, factors, step)
            if learnt and group < size - 1:  # scale it by the latest step
                slot = (learnt - 1) % _MEMORY
                change = at(changes, slot * length)
                for index in range(length):
                    spare[index] = change[index]
                _precondition(shape, group, means, factors, spare)
                _add(step, products[slot] / _dot(spare, change, length) - 1, step, length)
            for age in range(min(learnt, _MEMORY) - 1, -1, -1):
                slot = (learnt - 1 - age) % _MEMORY
                amount = _dot(at(changes, slot * length), step, length) / products[slot]
                _add(step, amounts[slot] - amount, at(moves, slot * length), length)
            slope = _dot(gradient, step, length)
            _add(point, 1.0, step, length)
            if group == widest and not -slope > 2 * tolerance * min(1, loss / 20):
                # The start has seen this part's rows, so their scores must have settled too.
                moved = _score_part(
                    rows, shape, start, stop, step, aligned, written, scores.shape[1]
                )
                if not moved > _SETTLED**2 * outputs * (stop - start) or not -slope > 1e-9:
                    break

            # Go back along the step until the loss has fallen, as far as float32 can tell.
            before, share = loss, 1.0
            while True:
                loss = _objective(rows, shape, (part, start, stop), point, spare, work)
                if (
                    not loss > before + 1e-6 * (before + len(labels) / 10) + 1e-4 * share * slope
                    or share < 1e-12
                ):
                    break
                least = -slope * share / (2 * (loss - before - share * slope))  # of a parabola
                shorter = share * min(max(least, 0.1), 0.5)
                _add(point, shorter - share, step, length)
                share = shorter
            slot = learnt % _MEMORY
            move, change = at(moves, slot * length), at(changes, slot * length)
            for index in range(length):
                move[index], change[index] = share * step[index], spare[index] - gradient[index]
                gradient[index] = spare[index]
            products[slot] = _dot(move, change, length)
            learnt = learnt + 1 if products[slot] > 0 else 0
        due = max(due, interval) if group == widest else 0

        _score_part(rows, shape, start, stop, point, aligned, written, scores.shape[1])
    v.keep_alive((singles, doubles))
    return result
