"""Scored masks, one at a time and in batches, and the result of a search."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from evofs.core.display import mask_in_brief, masks_as_html


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """One mask and its fitness. Lower is better."""

    mask: np.ndarray
    fitness: float

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {mask_in_brief(self.mask)}, {self._facts()}>"

    def _facts(self) -> str:
        return f"fitness {self.fitness:.6g}"

    def _repr_html_(self) -> str:
        return masks_as_html(repr(self)[1:-1], np.asarray(self.mask)[None], [self.fitness])


@dataclass(slots=True, eq=False, repr=False)
class Population:
    """Masks, one a row, as they were scored, and the fitness of each.

    `a + b` joins two, `a[rows]` picks members by a slice or an array, and `len(a)` counts them.
    """

    masks: np.ndarray
    fitness: np.ndarray

    def __repr__(self) -> str:
        best = f", best fitness {np.min(self.fitness):.6g}" if len(self) else ""
        return f"<Population: {len(self):,} masks of {np.shape(self.masks)[-1]:,} features{best}>"

    def _repr_html_(self) -> str:
        return masks_as_html(repr(self)[1:-1], self.masks, self.fitness)

    def __len__(self) -> int:
        return len(self.fitness)

    def __getitem__(self, rows: Any) -> "Population":
        """The members that a slice or an array picks."""
        return Population(self.masks[rows], self.fitness[rows])

    def __add__(self, other: "Population") -> "Population":
        masks = np.concatenate((self.masks, other.masks))
        return Population(masks, np.concatenate((self.fitness, other.fitness)))

    @property
    def best(self) -> Solution:
        """A copy of the fittest member."""
        row = self.fitness.argmin()
        return Solution(self.masks[row].copy(), float(self.fitness[row]))

    def fittest(self, count: int) -> "Population":
        """The best `count` members, best first. Among equals the earlier one wins."""
        rows = self.fitness.argsort(kind="stable")[:count]
        return Population(self.masks.take(rows, 0), self.fitness[rows])

    def admit(self, others: "Population") -> "Population":
        """These members, which are best first, with the fitter `others` in place of the worst."""
        fitness = others.fitness
        if not len(fitness) or fitness[fitness.argmin()] >= self.fitness[-1]:
            return self
        return (self + others).fittest(len(self))

    def keep_better(self, other: "Population") -> "Population":
        """Row by row, the member of `other` where it is no worse."""
        better, masks = other.fitness <= self.fitness, self.masks.copy()
        masks[better] = other.masks[better]
        return Population(masks, np.minimum(self.fitness, other.fitness))


@dataclass(frozen=True, eq=False)
class FrontPoint:
    """A mask that no other scored mask beats on both size and loss."""

    n_selected: int
    loss: float
    mask: np.ndarray = field(repr=False)


class Curve(NamedTuple):
    """A logged number, by iteration. A long run keeps the first in every `stride` iterations."""

    points: dict[int, float]
    stride: int = 1


@dataclass(frozen=True, eq=False, repr=False)
class Outcome(Solution):
    """The best mask of a search, and how it was reached."""

    loss: float
    evaluations: int
    cache_hits: int
    failed: int  # evaluations whose loss was NaN
    history: list[tuple[int, float]] = field(repr=False)  # (evaluation, fitness) at each gain
    pareto_front: list[FrontPoint] = field(repr=False)  # smallest first
    trace: list[Population] = field(repr=False)  # every batch, if asked for
    ranking: np.ndarray | None = field(default=None, repr=False)  # see `Search.ranking`
    log: dict[str, Curve] = field(default_factory=dict, repr=False)  # see `Search.log`

    def _facts(self) -> str:
        return f"{super()._facts()}, loss {self.loss:.6g}, {self.evaluations:,} evaluations"
