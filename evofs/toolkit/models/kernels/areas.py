"""The compiled area under ROC curves."""

from typing import Any

from evofs.toolkit.models.compiling import compiled
from evofs.toolkit.models.kernels.lanes import at


@compiled("f8(f8[::1], intp[::1], b1[::1], intp[::1], f8[::1], f8[::1])")
def ordered_pairs(
    scores: Any, order: Any, inside: Any, parts: Any, weights: Any, zeros: Any
) -> float:
    """Pairs of one part in which the row `inside` scores higher, each with its part's weight.

    A tie counts half. `order` sorts the scores. `zeros`, one for each part, are overwritten.
    """
    values, rows, own, part_of = at(scores, 0), at(order, 0), at(inside, 0), at(parts, 0)
    below, weight, total, start = at(zeros, 0), at(weights, 0), 0.0, 0
    for stop in range(1, len(order) + 1):
        if stop == len(order) or values[rows[stop]] != values[rows[start]]:
            for place in range(start, stop):
                below[part_of[rows[place]]] += 0.5 - 0.5 * own[rows[place]]
            for place in range(start, stop):
                part = part_of[rows[place]]
                total += own[rows[place]] * weight[part] * below[part]
            for place in range(start, stop):
                below[part_of[rows[place]]] += 0.5 - 0.5 * own[rows[place]]
            start = stop
    return total
