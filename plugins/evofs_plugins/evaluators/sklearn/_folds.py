"""Cross-validation of a user's model on the user's own data, for one mask after another."""

import copy
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import sklearn
from sklearn.utils import _safe_indexing

from evofs import FoldLoss, FoldScore, InputError, Table
from evofs.toolkit import Split
from evofs_plugins.evaluators.sklearn._estimators import (
    importances,
    own_score,
    refuse_fit_parameters,
)
from evofs_plugins.evaluators.sklearn._refusals import refusal
from evofs_plugins.evaluators.sklearn._scores import loss_scale, reference_scores

Request = tuple[np.ndarray, int, bool]  # a mask, a fold's number, and whether to read importances


class FoldResult(NamedTuple):
    score: float
    importances: np.ndarray | None = None  # of each feature
    failure: str | None = None  # why the score is NaN
    refusal: str | None = None  # a kind of column on which the model fails, with the remedy


def take(data: Any, positions: np.ndarray, axis: int = 0) -> Any:
    """Some rows or columns, in the container and with the dtypes that they came in."""
    if isinstance(data, np.ndarray) or hasattr(data, "iloc"):
        return data.take(positions, axis=axis)
    return _safe_indexing(data, positions, axis=axis)


@dataclass(eq=False)
class Folds:
    """All that is needed to score a mask on a fold, in this process or another."""

    model: Any
    scorer: Callable[..., float]
    table: Table
    y: Any
    splits: list[Split]

    def __post_init__(self) -> None:
        refuse_fit_parameters(self.table.fit_params)
        self._checked, self._unrelated = False, set[str]()

    def _cut(self, params: Mapping[str, Any], rows: np.ndarray) -> dict[str, Any]:
        """`params`, with those that have a value for each row cut to `rows`."""
        return {
            key: take(value, rows) if _length(value) == len(self.table.y) else value
            for key, value in params.items()
        }

    def score(self, model: Any, rows: np.ndarray, X: Any = None) -> float:
        X, params = self.table.X if X is None else X, self._cut(self.table.score_params, rows)
        return float(self.scorer(model, take(X, rows), take(self.y, rows), **params))

    def __call__(self, tasks: list[Request]) -> list[FoldResult]:
        results: list[FoldResult] = []
        current = None
        for mask, fold, explain in tasks:
            if mask is not current:
                current, columns = mask, self.table.columns(mask).nonzero()[0]
                X = take(self.table.X, columns, axis=1)
            elif results[-1].failure:
                results.append(results[-1])
                continue
            result = self._attempt(X, *self.splits[fold], explain)
            owners = columns if self.table.owners is None else self.table.owners[columns]
            if result.failure:
                refused = self._refusal(X, owners, self.splits[fold], result.failure)
                result = result._replace(refusal=refused)
            elif result.importances is not None:
                result = FoldResult(
                    result.score, np.bincount(owners, result.importances, len(mask))
                )
            results.append(result)
        return results

    def _refusal(self, X: Any, owners: np.ndarray, split: Split, failure: str) -> str | None:
        """A failure that no kind of cell affects is looked into only once, as that takes time."""
        if failure in self._unrelated:
            return None
        failures: list[str | None] = [failure]

        def works(plain: Any) -> bool:
            failures.append(self._attempt(plain, *split, False).failure)
            return failures[-1] is None

        names = list(getattr(X, "columns", (self.table.feature_names[at] for at in owners)))
        found = refusal(X, names, works)
        if set(failures) == {failure}:
            self._unrelated.add(failure)
        return found

    def _attempt(self, X: Any, known: np.ndarray, scored: np.ndarray, explain: bool) -> FoldResult:
        try:
            # Parameters that passed once will pass again, and a copy is quicker than a clone.
            with sklearn.config_context(skip_parameter_validation=self._checked or None):
                model, rows = copy.deepcopy(self.model), take(X, known)
                model.fit(rows, take(self.y, known), **self._cut(self.table.fit_params, known))
                score = self.score(model, scored, X)
        except Exception as error:
            return FoldResult(np.nan, failure=f"{type(error).__name__}: {error}")
        self._checked = True
        if not np.isfinite(score):
            return FoldResult(np.nan, failure=f"the score was {score}")
        return FoldResult(score, importances(model, rows) if explain else None)


def _length(value: Any) -> int | None:
    if isinstance(value, list | tuple):
        return len(value)
    return next(iter(getattr(value, "shape", ())), None)


class ModelLoss(FoldLoss):
    """Losses from the folds' mean score; NaN where a fold failed, with the cause in `failure`."""

    def __init__(self, folds: Folds) -> None:
        super().__init__(folds.splits, folds)
        self._folds, self._works, self._best, self._span = folds, False, 1.0, 1.0
        if folds.scorer is not own_score:
            scored, continuous = [rows for _, rows in self.splits], folds.table.task == "regression"
            with warnings.catch_warnings(action="ignore"):
                self._best, self._span = loss_scale(
                    partial(reference_scores, folds.score, folds.y, scored, continuous),
                    type(folds.scorer).__module__.startswith("sklearn."),
                    self._usual_score,
                )

    def _usual_score(self) -> float:
        every = np.ones(len(self._folds.table.feature_names), bool)
        results = (self._folds([(every, fold, False)])[0] for fold in range(self.n_folds))
        return next((result.score for result in results if not result.failure), 1.0)

    def score(self, result: FoldResult, fold: int) -> FoldScore:
        return FoldScore(self.loss([result]), result.importances)

    def loss(self, results: list[FoldResult]) -> float:
        if refused := next((result for result in results if result.refusal), None):
            name = type(self._folds.model).__name__
            cause = str(refused.failure).splitlines()[0]
            raise InputError(f"{name} cannot take {refused.refusal} It failed with: {cause}")
        self.failure = next((result.failure for result in results if result.failure), self.failure)
        mean = np.mean([result.score for result in results])
        return round(float(self._best - mean) / self._span, 12)  # equal means are then equal

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        score = super().__call__
        losses = score(masks)
        if not self._works and np.isnan(losses).all():
            cause = self.failure
            if all(np.isnan(score(mask[None])[0]) for mask in _trials(masks.shape[1])):
                name = type(self._folds.model).__name__
                raise InputError(f"{name} failed on all the subsets tried: {cause}")
        self._works = True
        return losses


def loss_of(model: Any, scorer: Callable[..., float], X: Any, y: np.ndarray) -> float:
    """A fitted model's loss with these rows as the one fold, or NaN if they cannot be scored."""
    rows = np.arange(len(y))
    folds = Folds(model, scorer, Table(X, y), y, [(rows[:0], rows)])
    with warnings.catch_warnings(action="ignore"), suppress(ValueError):
        return ModelLoss(folds).loss([FoldResult(folds.score(model, rows))])
    return np.nan


def _trials(width: int) -> Iterator[np.ndarray]:
    """Masks of many sizes, to tell a model that never works from one that fails on some subsets."""
    rng = np.random.default_rng(0)
    for size in (1, 1, 2, 2, 3, 4, 5, 6, 8, 10, width // 4, width // 2, width // 2, width - 1):
        if 0 < size < width:
            yield rng.permutation(width) < size
    yield np.ones(width, bool)
