"""Three families of model at once, for a list that is to serve whichever is deployed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator

from evofs import Evaluator, Table, build, hookimpl
from evofs.toolkit import (
    LossName,
    RobustScale,
    ValidationOrSplits,
    is_continuous,
    loss_in_words,
    validation_in_words,
)
from evofs_plugins.evaluators._unprepared import UnpreparedEvaluator
from evofs_plugins.evaluators._unprepared_model import categories_among
from evofs_plugins.evaluators.auto._model import BestFamily, Scaled

Family = Literal["linear", "trees", "neighbours"]
_WORDS = {"linear": "a linear model", "trees": "boosted trees", "neighbours": "nearest neighbours"}
_MOST_C = 1e4  # where classes are separable, more would only slow the solver
_MANY_CLASSES = 5  # Each has trees of its own, which together rank as well with fewer rounds.
_MOST_FOLDS = 50  # it fits two models for each
# Rows of a fold, under `auto`. More would cost time, and hardly change the order of two subsets.
_MOST_LEARNT, _MOST_SCORED = 20_000, 5000


class Auto(UnpreparedEvaluator):
    """The mean of the losses of a linear model and boosted trees.

    It takes categories and gaps as they are, and limits the pull of wild values. Held-out rows
    are predicted by the one family that validates best on the chosen columns, which may be
    nearest neighbours too.
    """

    name = "auto"
    title = "three families of model"
    default_scale = "robust"
    models: tuple[Family, ...] = Field(
        default=("linear", "trees", "neighbours"),
        min_length=1,
        description="The families to serve. Neighbours judge subsets only if they are alone.",
    )
    validation: ValidationOrSplits = Field(
        default="auto", description="auto (5 folds), a hold-out share, or up to 50 folds."
    )
    loss: LossName | Literal["auto"] = Field(
        default="auto", description="auto is auc for classes, and squared error for regression."
    )

    @field_validator("validation")
    @classmethod
    def _few_folds(cls, value: Any) -> Any:
        count = len(value) if isinstance(value, list) else 0 if value == "auto" else value
        if value == "loo" or count > _MOST_FOLDS:
            raise ValueError(f"it refits its models for each fold, so takes at most {_MOST_FOLDS}.")
        return value

    @property
    def default_optimizer(self) -> str:
        return "eliminate"

    def for_target(self, y: np.ndarray) -> Self:
        if self.loss == "auto":
            return self.replace(loss="brier" if is_continuous(y) else "auc")
        return super().for_target(y)

    def in_words(self, task: str) -> str:
        loss = loss_in_words("auc" if self.loss == "auto" else self.loss, task)
        judges, served = (
            " and ".join(_WORDS[family] for family in dict.fromkeys(families))
            for families in (self._judges, self.models)
        )
        words = f"{loss} of {judges}, estimated by {validation_in_words(self.validation)}"
        if len(set(self.models)) > 1:
            words += f" (held-out rows were predicted by the best validated of {served})"
        return words

    @property
    def _judges(self) -> list[Family]:
        """k-NN usually improves when columns are removed, so it would make every list too short."""
        return [it for it in dict.fromkeys(self.models) if it != "neighbours"] or ["neighbours"]

    def bind_table(self, table: Table, rng: np.random.Generator) -> Any:
        return self._loss(table, rng, self._judges)

    def _loss(self, table: Table, rng: np.random.Generator, families: Sequence[str]) -> Any:
        from evofs_plugins.evaluators._fold_loss import BlendedLoss
        from evofs_plugins.evaluators.auto._families import nearest, screened
        from evofs_plugins.evaluators.linear._fold_model import linear
        from evofs_plugins.evaluators.trees._fold_model import Settings

        splits = self._shuffled_splits(table, rng)
        if self.validation == "auto":
            splits = [(known[:_MOST_LEARNT], _spaced(scored)) for known, scored in splits]
        if is_continuous(table.y):
            y = table.y[None].astype(float)
            table = replace(table, y=RobustScale(y).cut(y)[0])
        settings = Settings(trees=30, leaves=8, rate=0.18, leaf_rows=10, pool=64)
        if not is_continuous(table.y) and table.y.max() >= _MANY_CLASSES - 1:
            settings = settings._replace(trees=15, rate=0.33, pool=32)
        boosted = partial(screened, settings)
        known: Any = {"linear": linear, "trees": boosted, "neighbours": nearest}
        models = [known[family] for family in families]
        loss = self.for_target(table.y).parameters()["loss"]
        return BlendedLoss(table, splits, models, loss, rng)

    def chosen_for(self, table: Table, columns: np.ndarray) -> Evaluator:
        from evofs_plugins.evaluators.auto._families import NEIGHBOURS

        chosen = np.arange(table.X.shape[1])[columns]
        categorical = categories_among(table, columns)
        X = table.X if len(chosen) == table.X.shape[1] else table.X[:, chosen]
        part = Table(X, table.y, table.grouping, categorical=categorical)
        best = self._best_family(part)
        if best == "linear":
            return _penalised(part).for_target(table.y)
        nearest = {"name": "knn", "k": min(NEIGHBOURS, max(1, len(table.y) // 5))}
        return build("trees" if best == "trees" else nearest, Evaluator).for_target(table.y)

    def _best_family(self, table: Table) -> Family:
        families = list(dict.fromkeys(self.models))
        if len(families) == 1:
            return families[0]
        rng = np.random.default_rng(len(table.y))  # one table, one choice
        loss = self._loss(table, rng, families)
        every = np.ones(table.X.shape[1], bool)
        losses = loss.by_model(loss.job([(every, fold, False) for fold in range(loss.n_folds)]))
        return families[np.argmin(losses)]

    def model(self) -> Any:
        return BestFamily(self)

    def model_for(self, table: Table, columns: np.ndarray) -> Any:
        family = self.chosen_for(table, columns)
        if family.reads == "unprepared":
            return family.model_for(table, columns)
        return Scaled(family.model(), categories_among(table, columns))


def _penalised(table: Table) -> Evaluator:
    """Ridge or logistic regression, with the penalty that suits these rows and columns."""
    from evofs_plugins.evaluators._fold import EncodedTable, Fold
    from evofs_plugins.evaluators.linear._fold_model import penalty_and_noise

    columns, rows = EncodedTable(table), np.arange(len(table.y))
    fold = Fold(columns, rows, rows[:0])
    penalty, noise = penalty_and_noise(fold, np.arange(len(columns.owners)))
    if is_continuous(table.y):
        return build({"name": "ridge", "alpha": penalty}, Evaluator)
    # Weights in log odds are ridge's over the noise, so this gives them the same prior.
    return build({"name": "logistic", "C": min(1 / (penalty * noise), _MOST_C)}, Evaluator)


def _spaced(rows: np.ndarray) -> np.ndarray:
    return rows[:: -(-len(rows) // _MOST_SCORED)]


@hookimpl
def evofs_evaluators() -> list[type[Evaluator]]:
    return [Auto]
