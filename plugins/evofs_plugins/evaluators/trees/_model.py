"""The model of `trees` for held-out rows, shaped as a scikit-learn estimator."""

from typing import Self

import numpy as np

from evofs.toolkit import Bins, Booster, is_continuous
from evofs_plugins.evaluators._chances import chances, probabilities
from evofs_plugins.evaluators._unprepared_model import UnpreparedModel
from evofs_plugins.evaluators.trees._fold_model import Settings


class BoostedTrees(UnpreparedModel):
    """`feature_importances_` are gains on rows that each tree did not see: about 0 for noise."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        order = np.random.default_rng(0).permutation(len(y))
        X, y = np.asarray(X, float)[order], np.asarray(y)[order]
        columns, outputs = self._learn_columns(X, y)
        self._bins = Bins(columns)
        self._scale = (y.mean(dtype=float), y.std(dtype=float)) if is_continuous(y) else None
        self._booster = Booster(self._bins(columns), outputs, self._scale is None, *self.settings)
        owners = np.concatenate((self._categories.numeric, self._categories.owners))
        self.feature_importances_ = np.bincount(owners, self._booster.gains[0])
        return self

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        return self._booster(self._bins(self._columns(X)))

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        shares = probabilities(chances(self._outputs(X))).T
        return shares if len(self.classes_) > 1 else np.ones((len(shares), 1))

    def predict(self, X: np.ndarray) -> np.ndarray:
        if self._scale is None:
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        return self._scale[0] + self._scale[1] * self._outputs(X)[0]
