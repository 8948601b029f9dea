"""Gradient-boosted trees, compiled, for classes and for regression."""

from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

from evofs import Evaluator, Loss, Table, hookimpl
from evofs.toolkit import LossName, ValidationOrSplits
from evofs_plugins.evaluators._unprepared import UnpreparedEvaluator


class Trees(UnpreparedEvaluator):
    """Boosted trees on 32 bins, which take categories and gaps as they are.

    Each tree learns from half of the rows. The first tries every column, and later ones a
    `pool` of the most promising. Each of many classes is boosted against the rest.
    """

    name = "trees"
    title = "boosted trees"
    trees: int = Field(default=40, ge=1, le=10_000, description="Rounds of boosting.")
    leaves: int = Field(default=8, ge=2, le=255, description="The most leaves in a tree.")
    rate: float = Field(
        default=0.15, gt=0, le=1, description="The share of each tree that is added."
    )
    leaf_rows: int = Field(default=10, ge=1, description="About the fewest rows in a leaf.")
    pool: int = Field(
        default=64, ge=1, description="The most promising columns, which a later tree tries."
    )
    validation: ValidationOrSplits = Field(
        default="auto", description="auto (5 folds), loo, a hold-out share, or a number of folds."
    )
    loss: LossName = Field(default="brier", description="What the predictions are judged by.")

    @property
    def default_optimizer(self) -> dict[str, Any]:
        return {"name": "eliminate", "guide": {"name": "auto", "models": ["trees"]}}

    def _settings(self) -> Any:
        from evofs_plugins.evaluators.trees._fold_model import Settings

        return Settings(self.trees, self.leaves, self.rate, self.leaf_rows, self.pool)

    def bind_table(self, table: Table, rng: np.random.Generator) -> Loss:
        from evofs_plugins.evaluators._fold_loss import BlendedLoss
        from evofs_plugins.evaluators.trees._fold_model import boosted

        splits = self._shuffled_splits(table, rng)
        return BlendedLoss(table, splits, [partial(boosted, self._settings())], self.loss, rng)

    def model(self) -> Any:
        from evofs_plugins.evaluators.trees._model import BoostedTrees

        return BoostedTrees(self._settings())

    def model_for(self, table: Table, columns: np.ndarray) -> Any:
        from evofs_plugins.evaluators._unprepared_model import categories_among

        model = self.model()
        model.categorical = categories_among(table, columns)
        return model


@hookimpl
def evofs_evaluators() -> list[type[Evaluator]]:
    return [Trees]
