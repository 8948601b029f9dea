"""The training rows of one run: all of the data that a search can reach."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np

from evofs.core.grouping import Grouping

Task = Literal["classification", "regression"]


def task_of(y: np.ndarray) -> Task:
    """Evaluators get classes as whole numbers from 0, and a quantity as floats."""
    return "regression" if y.dtype.kind == "f" else "classification"


@lru_cache(maxsize=8)  # each fit on a wide table would make them again
def _numbered(count: int) -> tuple[str, ...]:
    return tuple(f"x{at}" for at in range(count))


@dataclass(frozen=True, eq=False)
class Table:
    """Columns `X`, the target `y`, and a `grouping`, which holds the rows' groups and times.

    `groups` is that grouping as `bind` gets it: None, or a number for each row. It may be given
    in either form.

    A mask has one bit for each of `feature_names`. A category or a group of features spans
    several columns of `X`. `owners` then gives each column's feature; otherwise it is None.

    The rest is for an evaluator whose `reads` is not "prepared". `categorical` lists the columns
    that hold level codes. `labels` is the target as the selector's user gave it, and the
    parameters are those of its `fit`.
    """

    X: Any
    y: np.ndarray
    groups: Any = None
    owners: np.ndarray | None = None
    feature_names: Sequence[str] = ()
    categorical: tuple[int, ...] = ()
    labels: Any = None
    fit_params: Mapping[str, Any] = field(default_factory=dict)
    score_params: Mapping[str, Any] = field(default_factory=dict)
    grouping: Grouping = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "grouping", Grouping.of(self.groups))
        object.__setattr__(self, "groups", self.grouping.encoded)
        if not len(self.feature_names):
            count = self.X.shape[1] if self.owners is None else int(self.owners.max()) + 1
            object.__setattr__(self, "feature_names", _numbered(count))

    @property
    def task(self) -> Task:
        """Either "classification" or "regression"."""
        return task_of(self.y)

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each feature's place in a mask, by name."""
        return {name: at for at, name in enumerate(self.feature_names)}

    def columns(self, masks: np.ndarray) -> np.ndarray:
        """Masks over the columns of `X`, from masks over the features."""
        return masks if self.owners is None else masks.take(self.owners, axis=-1)

    def by_feature(self, scores: np.ndarray) -> np.ndarray:
        """For each feature, the highest of its columns' scores."""
        if self.owners is None:
            return scores
        best = np.full(len(self.feature_names), -np.inf)
        np.fmax.at(best, self.owners, scores)
        return best
