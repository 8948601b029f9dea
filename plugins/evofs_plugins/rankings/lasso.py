"""The order in which columns enter the lasso's path."""

from collections.abc import Callable
from functools import cache

import numpy as np

from evofs import Ranking, Table, hookimpl
from evofs.toolkit import Sample, cite

_CANDIDATES, _TINY = 2000, 1e-9
_STEPS, _ALL_STEPS = 100, 400  # of one class's path, and of all together


class Lasso(Ranking):
    """Score a column by the L1 penalty at which it enters a linear model of the target.

    Columns are standardised. Each class is fitted as a 0/1 column by least squares, and a column
    gets its best score. After 100 steps, the rest follow by their correlation with the residual.
    """

    name = "lasso"
    citation = cite(
        "Efron, B. and Hastie, T. and Johnstone, I. and Tibshirani, R.",
        2004,
        "Least angle regression",
        journal="Annals of Statistics",
        volume=32,
        number=2,
        pages="407--499",
        doi="10.1214/009053604000000067",
    )
    equations = (
        r"w(\lambda) = \arg\min_w \tfrac{1}{2} \lVert y - Z w \rVert^{2} + \lambda \lVert w "
        r"\rVert_1",
        r"\text{score}_d = \text{the highest } \lambda \text{ with } w_d(\lambda) \ne 0",
    )
    departures = (
        "The path is followed for 100 steps, or 400 over all classes, on up to 10,000 rows, among "
        "the columns with the highest F: at most 2,000, and 2,000,000 cells. Classes are "
        "fitted as 0/1 columns."
    )

    def __call__(self, table: Table, rng: np.random.Generator) -> np.ndarray:
        sample = Sample(table, rng)
        columns = sample.shortlist(min(sample.block, _CANDIDATES))
        Z, targets = sample.dense(columns), sample.targets
        Z -= Z.mean(axis=0)
        Z /= np.maximum(np.linalg.norm(Z, axis=0), _TINY)
        if targets.shape[1] == 2:  # either class tells all
            targets = targets[:, :1]
        gram = cache(lambda column: Z[:, column] @ Z)
        steps = min(_STEPS, -(-_ALL_STEPS // targets.shape[1]))
        entries = [_entry_penalties(gram, own, steps) for own in targets.T @ Z]
        return sample.completed(columns, np.max(entries, axis=0))


def _entry_penalties(
    gram: Callable[[int], np.ndarray], correlations: np.ndarray, steps: int
) -> np.ndarray:
    """Follow the path by least angle regression. `gram` gives a row of the Gram matrix."""
    entries, weights = np.zeros((2, len(correlations)))
    waiting, active = np.ones(len(correlations), bool), list[int]()
    joining, penalty = int(np.abs(correlations).argmax()), np.abs(correlations).max()
    rows = np.empty((0, len(correlations)))
    for _ in range(steps):
        if penalty < _TINY:
            break
        if joining >= 0:
            row, waiting[joining] = gram(joining), False
            # A column that the active ones add up to, such as a copy, never enters.
            if row[joining] - row[active] @ np.linalg.solve(rows[:, active], row[active]) > _TINY:
                entries[joining] = max(entries[joining], penalty)
                active, rows = [*active, joining], np.vstack((rows, row))
        direction = np.linalg.solve(rows[:, active], np.sign(correlations[active]))
        slopes = direction @ rows
        # How far the penalty falls until a column ties with the active ones, or a weight is 0.
        gaps = penalty + np.array([[-1], [1]]) * correlations
        rates = 1 + np.array([[-1], [1]]) * slopes
        joins = np.where(waiting & (rates > _TINY), gaps / np.maximum(rates, _TINY), np.inf).min(0)
        shrinking = weights[active] * direction < 0
        leaves = np.where(shrinking, -weights[active] / np.where(shrinking, direction, 1), np.inf)
        step = min(joins.min(), leaves.min(), penalty)
        weights[active] += step * direction
        correlations, penalty = correlations - step * slopes, penalty - step
        joining = int(joins.argmin())
        if leaves.min() < joins.min():
            rows, gone = np.delete(rows, leaves.argmin(), 0), active.pop(leaves.argmin())
            weights[gone], waiting[gone], joining = 0, True, -1
    return np.maximum(entries, np.abs(correlations))


@hookimpl
def evofs_rankings() -> list[type[Ranking]]:
    return [Lasso]
