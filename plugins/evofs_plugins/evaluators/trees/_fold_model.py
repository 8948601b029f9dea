"""Boosted trees on one fold, with importances that add up to about the share explained."""

from typing import NamedTuple

import numpy as np

from evofs.toolkit import Booster
from evofs_plugins.evaluators._chances import chances
from evofs_plugins.evaluators._fold import Fold
from evofs_plugins.evaluators._fold_loss import Fit

# Columns. Among fewer, trees find a pair by themselves; among more, trying all pairs is too slow.
_FEWEST_PAIRED, _MOST_PAIRED = 12, 1000
_PAIR_ROWS = 2000  # enough to show any pair that would matter to a list


class Settings(NamedTuple):
    trees: int
    leaves: int
    rate: float
    leaf_rows: int
    pool: int


def boosted(settings: Settings, fold: Fold, chosen: np.ndarray, explain: bool) -> Fit:
    known, scored = fold.bins(chosen)
    booster = Booster(known, fold.outputs, fold.logistic, *settings)
    predictions = chances(booster(scored)) if fold.logistic else booster(scored)
    if not explain:
        return Fit(predictions)
    unseen, seen = booster.gains / len(fold.outputs)
    gains = np.maximum(unseen, 0) + seen / 2
    if _FEWEST_PAIRED <= len(chosen) <= _MOST_PAIRED:
        gains += _pair_gains(known[:, :_PAIR_ROWS], booster.residuals[:3])
    return Fit(predictions, gains)


def _pair_gains(bins: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """What each column's best product with another explains, where luck would not.

    Trees split on one column at a time, so they overlook a pair that tells only together.
    """
    (width, count), ranks = bins.shape, bins.astype(np.float32)
    ranks -= ranks.mean(axis=1, keepdims=True)
    ranks /= np.sqrt(np.einsum("ij,ij->i", ranks, ranks))[:, None] + np.float32(1e-6)
    gains = np.zeros(width)
    for residual in residuals:
        weights = residual[:count] - residual[:count].mean()
        scaled = ranks * np.sqrt(np.abs(weights))
        above, below = scaled.compress(weights > 0, axis=1), scaled.compress(weights < 0, axis=1)
        sums = above @ above.T - below @ below.T  # BLAS does symmetric products in half the time
        sums.flat[:: width + 1] = 0
        terms = ranks * weights * ranks[np.abs(sums).argmax(axis=1)]
        squares = terms.sum(axis=1) ** 2 / (np.einsum("ij,ij->i", terms, terms) + 1e-20)
        gains += np.where(squares > 4 * np.log(width) + 10, squares / count, 0)
    return gains / len(residuals)
