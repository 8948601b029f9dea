"""Compiled losses from predictions given as [class, row], or as one row for regression."""

from typing import Any

from evofs.toolkit.models.compiling import compiled


@compiled("f8(f8[:, ::1], intp[::1], f8[::1], b1)")
def class_loss(shares: Any, truth: Any, weights: Any, brier: bool) -> float:
    """The weighted sum of the rows' Brier scores or errors. A tie goes to the lowest class."""
    total = 0.0
    for row in range(len(truth)):
        if brier:
            squares = 0.0
            for label in range(len(shares)):
                squares += (min(max(shares[label, row], 0.0), 1.0) - (label == truth[row])) ** 2
            total += weights[row] * squares / 2
        else:
            leader, most = 0, shares[0, row]
            for label in range(1, len(shares)):
                leader = label if shares[label, row] > most else leader
                most = max(most, shares[label, row])
            total += weights[row] * (leader != truth[row])
    return total


@compiled("f8(f8[:, ::1], f8[::1])")
def squared_error(predicted: Any, truth: Any) -> float:
    total = 0.0
    for row in range(len(truth)):
        total += (predicted[0, row] - truth[row]) ** 2
    return total / len(truth)
