"""Tallies of neighbours' votes, which hold every class's count in one number.

A tie goes to the lowest class.
"""

from typing import Any

from evofs.toolkit.models.kernels.lanes import inline
from evofs.toolkit.models.kernels.neighbours import STRETCH

MOST_K, _MOST_CLASSES, MOST_ROWS = 5, 10, 512  # that `direct_losses` has room for


def is_direct(k: int, n_classes: int, n_known: int, symmetric: bool) -> bool:
    """Whether `direct_losses` can do the work, and is quicker than listing the neighbours."""
    most = STRETCH if symmetric else MOST_ROWS  # past a stretch, lists halve the distances
    return 3 <= k <= MOST_K and n_classes <= _MOST_CLASSES and n_known <= most


@inline
def read(tally: int, bits: int, n_classes: int, truth: int) -> Any:
    """The sum of the squared counts, the leading count * n_classes - class, and the true count."""
    squares = leader = 0
    for label in range(n_classes):
        count = tally >> bits * label & (1 << bits) - 1
        squares, leader = squares + count * count, max(leader, count * n_classes - label)
    return squares, leader, tally >> bits * truth & (1 << bits) - 1


@inline
def cost(counts: Any, k: int, n_classes: int, truth: int, brier: bool) -> int:
    """From what `read` gives: 1 for an error, or 2 k ** 2 times the Brier score."""
    squares, leader, own = counts
    return squares - 2 * k * own + k * k if brier else own * n_classes - truth != leader
