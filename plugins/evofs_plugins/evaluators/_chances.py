"""From a model's outputs, one for each class against the rest, to probabilities."""

import numpy as np


def chances(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(np.minimum(np.maximum(-log_odds, -30), 30)))


def probabilities(outputs: np.ndarray) -> np.ndarray:
    """[class, row] shares that add up to 1, from each class's chance against the rest."""
    shares = np.ascontiguousarray(outputs, float)
    return np.concatenate((1 - shares, shares)) if len(shares) == 1 else shares / shares.sum(axis=0)
