"""The only way to a Search: studies, `select`, the selector, `minimize` and the contract use it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, Self

import numpy as np
from pydantic import ValidationError

from evofs.core.budget import Budget
from evofs.core.components import build
from evofs.core.errors import InputError, explain
from evofs.core.feature_groups import GroupLimits, group_numbers
from evofs.core.grouping import Grouping
from evofs.core.kinds import Evaluator, Objective
from evofs.core.limits import Limits
from evofs.core.logbook import Watcher
from evofs.core.loss import Loss
from evofs.core.population import Outcome, Population
from evofs.core.search import Search
from evofs.core.table import Table
from evofs.data import Dataset, Preparation

DEFAULT_OPTIMIZER = "guided"


def make_budget(
    evaluations: int | None, iterations: int | None, seconds: float | None, patience: int | None
) -> Budget:
    """The budget that the arguments of the selector or `minimize` ask for."""
    try:
        return Budget(
            evaluations=evaluations, iterations=iterations, seconds=seconds, patience=patience
        )
    except ValidationError as error:
        raise InputError(f"budget: {explain(error, ())}") from None


@dataclass(frozen=True, eq=False)
class Training:
    """The `rows` of `values` and `y` that a search may learn from; None means all.

    `values` is as in a `Dataset`, or sparse. `original` is the selector's table as it was given.
    """

    values: Any
    y: np.ndarray
    grouping: Grouping = field(default_factory=Grouping)
    feature_names: Sequence[str] = ()
    categorical: tuple[int, ...] = ()
    scale: str = "minmax"
    rows: np.ndarray | None = None
    original: Table | None = None

    def _own(self, array: Any) -> Any:
        return array if self.rows is None else array[self.rows]

    @cached_property
    def own_y(self) -> np.ndarray:
        """The target of these rows."""
        return self._own(self.y)

    def _table(self, X: Any, **more: Any) -> Table:
        labels = self.original.labels if self.original else None
        grouping = self.grouping if self.rows is None else self.grouping.take(self.rows)
        return Table(
            X, self.own_y, grouping, feature_names=self.feature_names, labels=labels, **more
        )

    @cached_property
    def _prepared(self) -> tuple[Preparation, Table]:
        values = self._own(self.values)
        preparation = Preparation.fit(values, self.categorical, self.scale)
        return preparation, self._table(preparation.transform(values), owners=preparation.owners)

    @cached_property
    def _unprepared(self) -> Table:
        return self._table(self._own(self.values), categorical=self.categorical)

    def table(self, reads: str = "prepared") -> Table:
        """The rows in the form that an evaluator `reads`."""
        if reads == "original" and self.original:
            return self.original
        return self._unprepared if reads == "unprepared" else self._prepared[1]

    def transform(self, values: np.ndarray, reads: str = "prepared") -> np.ndarray:
        """Other rows, such as held-out ones, in the form of `table(reads).X`."""
        return values if reads == "unprepared" else self._prepared[0].transform(values)


@dataclass(frozen=True, eq=False)
class Problem:
    """Which subsets are allowed, and the rows that judge them, if there are any.

    `feature_groups` holds positions by name. A search has one bit for each group and each feature
    outside them, and never sees those that are `left_out`. `outcome` and `features` give masks over
    all the features again.
    """

    n_features: int
    training: Training | None = None
    _: KW_ONLY
    min_features: int = 1
    max_features: int | None = None
    keep: Iterable[int] = ()
    feature_groups: Mapping[Any, Sequence[int]] = field(default_factory=dict)
    left_out: Sequence[int] = ()

    @classmethod
    def of_dataset(
        cls, dataset: Dataset, rows: np.ndarray | None = None, scale: str = "minmax", **limits: Any
    ) -> Self:
        """The problem on these rows of a data set. `limits` are the least and most features."""
        names, groups = dataset.feature_names, dataset.feature_groups
        training = Training(
            dataset.values, dataset.y, dataset.grouping, names, dataset.categorical, scale, rows
        )
        return cls(len(names), training, keep=dataset.keep, feature_groups=groups, **limits)

    def without_limits(self) -> Self:
        """The same rows with any subset allowed, as the baseline needs."""
        return replace(self, min_features=1, max_features=None, keep=())

    @cached_property
    def _bits(self) -> np.ndarray | None:
        """Each feature's bit in the masks of a search, or -1. None if each has its own."""
        if not self.feature_groups and not self.left_out:
            return None
        bits = group_numbers(self.feature_groups.values(), self.n_features)
        used = np.delete(np.arange(self.n_features), list(self.left_out))
        bits[used] = np.unique(bits[used], return_inverse=True)[1]
        bits[list(self.left_out)] = -1
        return bits

    @cached_property
    def limits(self) -> Limits:
        sizes, bits = (self.min_features, self.max_features), self._bits
        if bits is None:
            return Limits(self.n_features, *sizes, self.keep)
        widths, keep = np.bincount(bits[bits >= 0]), bits[list(self.keep)].tolist()
        if self.feature_groups:
            return GroupLimits(widths, *sizes, keep)
        return Limits(len(widths), *sizes, keep)

    def features(self, masks: np.ndarray) -> np.ndarray:
        """Masks over the features, from the masks of a search."""
        bits = self._bits
        return masks if bits is None else masks.take(bits, axis=-1) * (bits >= 0)

    def _table(self, reads: str, copy: bool) -> Table:
        """The table as a search sees it, in which a group of features is one feature."""
        assert self.training
        table, bits = self.training.table(reads), self._bits
        if bits is not None:
            names = dict(zip(bits.tolist(), table.feature_names, strict=True))
            names |= {bits[own[0]]: str(name) for name, own in self.feature_groups.items() if own}
            names.pop(-1, None)
            owners = bits if table.owners is None else bits[table.owners]
            table = replace(table, owners=owners, feature_names=tuple(names.values()))
            table = _without_unowned(table, owners) if self.left_out else table
        return _copied(table) if copy else table

    def bind(
        self,
        evaluator: Evaluator,
        rng: np.random.Generator,
        *,
        folds: np.ndarray | None = None,
        copy: bool = False,
    ) -> Loss:
        """A settled evaluator's loss. `folds` replace the groups; `copy` shields the rows."""
        table = self._table(evaluator.reads, copy)
        return evaluator.bind_table(table if folds is None else replace(table, groups=folds), rng)

    def search(
        self,
        loss: Loss,
        rng: np.random.Generator,
        *,
        budget: Budget | None = None,
        alpha: float = 1.0,
        objective: Any = None,
        seeds: np.ndarray | None = None,
        observer: Callable[[Search, Population], bool | None] | None = None,
        trace: bool = False,
        watcher: Watcher | None = None,
        copy: bool = False,
    ) -> Search:
        """A new search for the lowest `objective`. `seeds` are masks over the features.

        Its table is made when a method first asks for it, as most never do.
        """
        fitness = None
        if objective is not None:
            objective = build(objective, Objective).with_alpha(alpha)
            alpha = objective.parameters().get("alpha", alpha)
            fitness = None if objective.weighs_size_alone else self._fitness(objective, copy)
        if seeds is not None and (bits := self._bits) is not None:
            touched = [np.bincount(bits + 1, seed)[1:] > 0 for seed in seeds]
            seeds = np.array(touched, bool).reshape(-1, self.limits.n_features)
        return Search(
            loss,
            self.limits,
            rng,
            budget=budget and budget.for_features(self.n_features),
            alpha=alpha,
            fitness=fitness,
            table=cache(partial(self._table, "prepared", copy)) if self.training else None,
            seeds=seeds,
            observer=observer,
            trace=trace,
            watcher=watcher,
        )

    def _fitness(
        self, objective: Objective, copy: bool
    ) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        assert self.training
        table = _copied(self.training.table()) if copy else self.training.table()
        objective.check(table)
        return lambda losses, masks: objective(losses, self.features(masks), table)

    def outcome(self, search: Search) -> Outcome:
        """The result of a search, with its masks over the features."""
        found = search.outcome()
        if self._bits is None:
            return found
        front = [replace(point, mask=self.features(point.mask)) for point in found.pareto_front]
        return replace(found, mask=self.features(found.mask), pareto_front=front)


def _without_unowned(table: Table, owners: np.ndarray) -> Table:
    """The table less the columns whose owner is -1."""
    from sklearn.utils import _safe_indexing

    columns = np.flatnonzero(owners >= 0)
    X = table.X
    X = X.take(columns, axis=1) if isinstance(X, np.ndarray) else _safe_indexing(X, columns, axis=1)
    return replace(
        table,
        X=X,
        owners=None if len(columns) == len(table.feature_names) else owners[columns],
        categorical=tuple(np.flatnonzero(np.isin(columns, table.categorical)).tolist()),
    )


def _copied(table: Table) -> Table:
    """The table with arrays of its own, so that a plugin which alters them harms nothing else."""
    groups = None if table.groups is None else table.groups.copy()
    owners = None if table.owners is None else table.owners.copy()
    return replace(table, X=table.X.copy(), y=table.y.copy(), groups=groups, owners=owners)
