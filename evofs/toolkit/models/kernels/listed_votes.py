"""The compiled loss of listed neighbours' votes: the weighted mean of errors or of Brier scores."""

from typing import Any

import numpy as np

from evofs.toolkit.models.compiling import compiled
from evofs.toolkit.models.kernels import lanes as v
from evofs.toolkit.models.kernels.tallies import cost, read

_BITS = 10  # of a count of votes, as k is at most 1000


@compiled("f8[::1](i4[:, :, ::1], intp[::1], intp[::1], f8[::1], intp, b1)")
def listed_losses(
    neighbours: Any, known: Any, truth: Any, weights: Any, n_classes: int, brier: bool
) -> Any:
    """Each mask's loss, from [mask, rank, row] neighbours."""
    n_masks, k, n_rows = neighbours.shape
    losses, votes = np.empty(n_masks), np.zeros(n_classes, np.intp)
    for member in range(n_masks):
        total = weight = 0.0
        for row in range(n_rows):
            if n_classes * _BITS < 64:
                tally = v.whole(0)
                for rank in range(k):
                    tally += 1 << _BITS * known[np.uint32(neighbours[member, rank, row])]
                counts = read(tally, _BITS, n_classes, truth[row])
            else:
                squares = leader = 0
                for rank in range(k):
                    place = np.uint64(known[np.uint32(neighbours[member, rank, row])])
                    squares += 2 * votes[place] + 1
                    votes[place] += 1
                    leader = max(leader, votes[place] * n_classes - np.intp(place))
                counts = squares, leader, votes[np.uint64(truth[row])]
                for rank in range(k):
                    votes[np.uint64(known[np.uint32(neighbours[member, rank, row])])] = 0
            total += weights[row] * cost(counts, k, n_classes, truth[row], brier)
            weight += weights[row]
        losses[member] = total / weight / (2 * k * k if brier else 1)
    return losses
