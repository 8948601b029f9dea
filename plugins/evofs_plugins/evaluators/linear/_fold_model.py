"""Ridge on one fold, with its own penalty and importances that add up to the share explained."""

from functools import cached_property

import numpy as np

from evofs_plugins.evaluators._chances import chances
from evofs_plugins.evaluators._fold import Fold
from evofs_plugins.evaluators._fold_loss import Fit

_MOST_SOLVED = 200  # columns, as the cost is cubic; of more, those that correlate best are taken
# For columns of unit variance: from what float32 can resolve to what leaves no weight.
_PENALTIES = np.logspace(-6, 4, 31)
_ROUNDING = 1e-12  # a smaller share of the largest eigenvalue stands for 0
_MOST_UNSCREENED = 1000  # rows or columns, whichever are fewer, for the one held-out model


class _Equations:
    """The normal equations of some [column, row] values, along axes that make them independent.

    `spreads` are the eigenvalues of the Gram matrix, `sums` the [axis, output] products with the
    outputs, and `totals` each output's sum of squares.
    """

    def __init__(self, fold: Fold, known: np.ndarray) -> None:
        self._known, self.rows, targets = known, known.shape[1], fold.centred[1].T
        self.totals = self.rows * fold.centred[2]
        if len(known) <= self.rows:
            spreads, self._vectors = np.linalg.eigh(known @ known.T)
            self.spreads, self.sums = spreads.clip(0), self._vectors.T @ (known @ targets)
        else:  # the same from the smaller matrix, less the axes along which no row lies
            spreads, vectors = np.linalg.eigh(known.T @ known)
            spanned = spreads > _ROUNDING * spreads[-1]
            self.spreads, self._vectors = spreads[spanned], vectors[:, spanned]
            self.sums = np.sqrt(self.spreads)[:, None] * (self._vectors.T @ targets)

    @cached_property
    def axes(self) -> np.ndarray:
        if len(self._known) <= self.rows:
            return self._vectors
        return self._known @ self._vectors / np.sqrt(self.spreads)

    def unexplained(self, penalty: float | np.ndarray) -> np.ndarray:
        """[..., output]: the share of the variance that is put down to noise, by penalty."""
        explained = (1 / np.add.outer(penalty, self.spreads)) @ self.sums**2
        return np.maximum(1 - explained / self.totals, 1e-12)

    def likeliest_penalty(self) -> float:
        """The one with the most marginal likelihood, if weights and noise are normal."""
        misfit = (self.rows - 1) * np.log(self.unexplained(_PENALTIES)).mean(axis=1)
        complexity = np.log1p(self.spreads / _PENALTIES[:, None]).sum(axis=1)
        return float(_PENALTIES[(misfit + complexity).argmin()])

    def weights(self, penalty: float) -> np.ndarray:
        return self.axes @ (self.sums / (self.spreads + penalty)[:, None])

    def costs_of_dropping(self, penalty: float) -> np.ndarray:
        """For each column, how much the penalised error would rise without it."""
        inverse_diagonal = 1 / penalty + self.axes**2 @ (1 / (self.spreads + penalty) - 1 / penalty)
        return (self.weights(penalty) ** 2 / self.totals).sum(axis=1) / inverse_diagonal


def penalty_and_noise(fold: Fold, chosen: np.ndarray) -> tuple[float, float]:
    """The likeliest penalty, and the outputs' variance that it leaves.

    Columns that were screened would look better than they are, so it takes all if it can.
    """
    if min(len(chosen), fold.outputs.shape[1]) > _MOST_UNSCREENED:
        chosen = chosen[fold.best_correlated(chosen, _MOST_SOLVED)]
    equations = _Equations(fold, fold.values(chosen)[0])
    penalty = equations.likeliest_penalty()
    return penalty, float(np.mean(equations.unexplained(penalty) * fold.centred[2]))


def linear(fold: Fold, chosen: np.ndarray, explain: bool) -> Fit:
    """Ridge regression. For classes it has the link that makes it linear discriminant analysis."""
    means, _, variances = fold.centred
    solved = fold.best_correlated(chosen, _MOST_SOLVED)
    known, scored = fold.values(chosen[solved])
    equations = _Equations(fold, known)
    penalty = equations.likeliest_penalty()
    explained = 1 - equations.unexplained(penalty)
    importances = None
    if explain:
        importances = 1e-6 * fold.squared_correlations[chosen]  # orders those that are not solved
        # Strong shrinkage ranks better, and keeps a second reading of a strong signal.
        costs = equations.costs_of_dropping(penalty + 0.3 * equations.rows)
        importances[solved] += costs * (explained.mean() / (costs.sum() or 1))
    change = equations.weights(penalty).T @ scored
    if not fold.logistic:
        return Fit(means[:, None] + change, importances)
    slopes = 1 / (np.maximum(1 - explained, 0.02) * variances)
    starts = np.log((means + 1e-9) / (1 - means + 1e-9)) - slopes * explained * (0.5 - means)
    return Fit(chances(starts[:, None] + slopes[:, None] * change), importances)
