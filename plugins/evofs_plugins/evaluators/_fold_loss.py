"""Cross-validation of the compiled models, on folds whose columns are made ready once."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evofs import FoldLoss, FoldScore, Table
from evofs.toolkit import LossName, Split, is_continuous, prediction_loss
from evofs_plugins.evaluators._chances import probabilities
from evofs_plugins.evaluators._fold import EncodedTable, Fold

_MOST_HELD = 12  # folds whose columns stay in memory: all of the usual 5 or 10, but not of `loo`


class Fit(NamedTuple):
    """A model's [output, scored row] predictions, and what each column explains of the target."""

    predictions: np.ndarray
    importances: np.ndarray | None = None


FoldModel = Callable[[Fold, np.ndarray, bool], Fit]  # of some columns, and whether to explain them


class BlendedLoss(FoldLoss):
    """The mean of the models' losses, each on the predictions of all folds together."""

    releases_gil = True

    def __init__(
        self,
        table: Table,
        splits: list[Split],
        models: Sequence[FoldModel],
        loss: LossName,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(splits, self._fit)
        self._columns, self._models = EncodedTable(table), list(models)
        # Of two equal splits a tree takes the first, so it must not get the table's order.
        self._order = rng.permutation(len(self._columns.owners))
        self._folds: dict[int, Fold] = {}
        self._regression, self._name = is_continuous(table.y), loss
        self._y = y = self._columns.outputs[0].astype(float) if self._regression else table.y
        scored, numbers = [rows for _, rows in splits], np.zeros(len(y), np.intp)
        for number, rows in enumerate(scored):
            numbers[rows] = number
        self._of_all = prediction_loss(loss, y, np.concatenate(scored), numbers)

    @cached_property
    def _of_fold(self) -> list[Callable[[np.ndarray], float]]:
        scored = [rows for _, rows in self.splits]
        no_curve = self._name == "auc" and not all(np.ptp(self._y[rows]) for rows in scored)
        return [prediction_loss("brier" if no_curve else self._name, self._y, r) for r in scored]

    def chance(self) -> np.ndarray:
        losses = []
        for (known, scored), loss in zip(self.splits, self._of_fold, strict=True):
            means = self._columns.outputs[:, known].mean(axis=1, keepdims=True, dtype=float)
            losses.append(loss(self._shaped(means.repeat(len(scored), axis=1) + 1e-30)))
        return np.array(losses)

    def _shaped(self, outputs: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(outputs, float) if self._regression else probabilities(outputs)

    def _fit(self, tasks: list[tuple[np.ndarray, int, bool]]) -> list[Any]:
        results = []
        for mask, number, explain in tasks:
            fold = self._folds.get(number) or Fold(self._columns, *self.splits[number])
            if number < _MOST_HELD:
                self._folds[number] = fold
            chosen = self._order[mask[self._columns.owners[self._order]]]
            fits = [model(fold, chosen, explain) for model in self._models]
            shares = None
            if explain:
                shares = np.bincount(self._columns.owners[chosen], _blend(fits, chosen), len(mask))
            results.append(([self._shaped(fit.predictions) for fit in fits], shares))
        return results

    def score(self, result: Any, fold: int) -> FoldScore:
        predictions, importances = result
        losses = list(map(self._of_fold[fold], predictions))
        return FoldScore(float(np.mean(losses)), importances)

    def by_model(self, results: list[Any]) -> list[float]:
        """Each model's loss, from a mask's results on all folds."""
        each = zip(*(predictions for predictions, _ in results), strict=True)
        return [self._of_all(np.concatenate(own, axis=1)) for own in each]

    def loss(self, results: list[Any]) -> float:
        return round(float(np.mean(self.by_model(results))), 12)  # equal means are then equal


def _blend(fits: list[Fit], chosen: np.ndarray) -> np.ndarray:
    """The models' importances as shares. One that explains far less than another counts less."""
    parts = [fit.importances for fit in fits if fit.importances is not None]
    totals = [float(part.sum()) + 1e-12 for part in parts]
    blend = np.zeros(len(chosen))
    for part, total in zip(parts, totals, strict=True):
        blend += part * (min(1, 2.5 * total / max(totals)) ** 2 / total)
    return blend
