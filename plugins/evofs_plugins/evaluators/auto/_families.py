"""How `auto` bounds the cost of two of its families. Each is a `FoldModel`."""

import numpy as np

from evofs.toolkit import Neighbours
from evofs_plugins.evaluators._fold import Fold
from evofs_plugins.evaluators._fold_loss import Fit
from evofs_plugins.evaluators.trees._fold_model import Settings, boosted

NEIGHBOURS = 10  # more than the usual 5, so that the votes give a smoother score
_MOST_NEIGHBOUR_ROWS = 1000  # their cost grows with rows x rows
_MOST_BOOSTED = 2000  # columns; more would be nearly all of an evaluation's time


def screened(settings: Settings, fold: Fold, chosen: np.ndarray, explain: bool) -> Fit:
    """As `boosted`, but of far more columns than rows it takes those that correlate best."""
    best = fold.best_correlated(chosen, max(_MOST_BOOSTED, 10 * fold.outputs.shape[1]))
    gains = np.zeros(len(chosen))
    fit = boosted(settings, fold, chosen[best], explain)
    gains[best] = fit.importances if explain else 0
    return Fit(fit.predictions, gains)


def nearest(fold: Fold, chosen: np.ndarray, explain: bool) -> Fit:
    """The mean of the nearest rows and of one average row, so that no class is ruled out."""
    known, scored = fold.values(chosen)
    known, scored = known.T[:_MOST_NEIGHBOUR_ROWS], scored.T
    k = min(NEIGHBOURS, max(1, len(known) // 4))
    rows = Neighbours(known).around(scored, k)(np.ones((1, len(chosen)), bool))[0]
    return Fit((fold.outputs[:, rows].sum(axis=1) + fold.centred[0][:, None] + 1e-9) / (k + 1.001))
