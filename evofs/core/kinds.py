"""The nine base classes. A plugin subclasses one and writes its method."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from evofs.core.components import Component, OneOf
from evofs.core.errors import InputError
from evofs.core.loss import Loss
from evofs.core.population import Solution
from evofs.core.search import Search
from evofs.core.table import Table, Task, task_of


class Optimizer(Component):
    """Proposes masks until the budget ends."""

    kind = "optimizer"

    def run(self, search: Search) -> None:
        """Call `search.evaluate` in a loop. The search keeps the budget and the best mask."""
        raise NotImplementedError

    def check(self, search: Search) -> None:
        """Raise `InputError` if this search cannot be done; called before any work starts."""

    def formulas(self) -> dict[str, str]:
        """The curve of each transfer. Only a subclass can say which values it applies that to."""
        curves = {key: it for key, it in self.parameters().items() if isinstance(it, Transfer)}
        return {
            f"{key} curve": f"T(z) = {it.chance}"
            for key, it in curves.items()
            if it.chance != "T(z)"
        }

    def _begin(self, search: Search, start: Solution | None) -> None:
        self.check(search)
        self.run(search)


class LocalSearch(Component):
    """Refines one mask."""

    kind = "local search"

    def improve(self, search: Search, start: Solution) -> None:
        """Evaluate masks near `start.mask`, whose fitness is `start.fitness`."""
        raise NotImplementedError

    def _begin(self, search: Search, start: Solution | None) -> None:
        if start is None and search.best.fitness == inf:
            start = search.evaluate(search.initial_masks(1)).best
        self.improve(search, start or search.best)


class Schedule(Component):
    """Says how many leaders a swarm follows as time passes."""

    kind = "schedule"

    def __call__(self, iteration: int, progress: float, size: int) -> int:
        """A count from 1 to `size`. `iteration` counts from 1; `progress` is in (0, 1]."""
        raise NotImplementedError


Values = Literal["position", "step", "velocity"]
# By what an optimizer has and what a transfer reads, the conversion that `Transfer` makes.
_CONVERSIONS = {
    ("position", "step"): r"\mathrm{clip}(x, 0, 1) - m",
    ("position", "velocity"): "10 x - 5",
    ("step", "position"): "m + (1 - 2 m) r |v|",
    ("step", "velocity"): "10 (m + (1 - 2 m) r |v|) - 5",
    ("velocity", "position"): "m + v",
}
# The chance that a sigmoid of 10 x - 5 leaves a bit to differ from a position of 0 or 1.
_LEAST_FLIP = 0.007
_LITERAL = (
    "Apply the curve to the optimizer's values with no conversion. Given positions, masks then "
    "drift: an S-shaped curve fills them, and a V, U or Z-shaped one empties them."
)


@dataclass(frozen=True, kw_only=True)  # so that every transfer has the parameter `literal`
class Transfer(Component):
    """Turns real values into bits.

    An optimizer says what its values are by calling one of the `from_` methods, which convert
    them to what this transfer reads. Unconverted, positions push masks toward one size whatever
    the fitness: a curve that sets bits turns a 0 into a coin flip, and one that flips them keeps
    clearing the bits that should be on. `rule` states the formula that results.
    """

    kind = "transfer"
    literal: Annotated[bool, Field(description=_LITERAL)] = False

    def __call__(
        self, values: np.ndarray, masks: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """New masks, from one value for each bit of the current `masks`."""
        raise NotImplementedError

    @cached_property
    def reads(self) -> Values:
        """Told by a value of 0: a step keeps the bit, a velocity tosses it, a position clears."""
        masks = np.arange(2).repeat(100).reshape(2, -1) == 1
        off, on = np.mean(self(np.zeros(masks.shape), masks, np.random.default_rng(0)), axis=1)
        return "step" if on - off > 0.5 else "velocity" if off > 0.25 else "position"

    def from_position(
        self, positions: np.ndarray, masks: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """New masks, from where each bit should be: 0 is off and 1 is on."""
        if self.literal:
            return self(positions, masks, rng)
        if self.reads == "step":
            # A step of 0 keeps its bit, so a bit on which the swarm agrees would never change.
            strays = rng.random(masks.shape, np.float32) < _LEAST_FLIP
            flips = self(positions.clip(0, 1) - masks, masks, rng) != masks
            return masks ^ (flips | strays)
        return self(10 * positions - 5 if self.reads == "velocity" else positions, masks, rng)

    def from_step(
        self, steps: np.ndarray, masks: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """New masks, from how far each bit should move from its value: 0 means stay."""
        if self.literal or self.reads == "step":
            return self(steps, masks, rng)
        # Whole steps would put every member on its leader at once, and the search would freeze.
        moved = np.abs(steps) * rng.random(steps.shape, np.float32)
        return self.from_position(np.where(masks, 1 - moved, moved), masks, rng)

    def from_velocity(
        self, velocities: np.ndarray, masks: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """New masks, from accumulated steps, whose sign tells which value a bit should take."""
        if self.literal or self.reads != "position":
            return self(velocities, masks, rng)
        return self(masks + velocities, masks, rng)

    @property
    def chance(self) -> str:
        """In LaTeX, the chance that a value z sets a bit or, if it reads steps, flips it."""
        return "T(z)"

    def rule(self, values: Values) -> str:
        """In LaTeX, what a `from_` method does to the bit m: x is a position, and v the others."""
        z = _CONVERSIONS.get((values, self.reads)) if not self.literal else None
        event = r"\text{flip}" if self.reads == "step" else "m = 1"
        chance = self.chance
        if z and self.reads == "step":
            chance = rf"{_LEAST_FLIP} + {1 - _LEAST_FLIP} P_0, \quad P_0 = {chance}"
        return rf"P({event}) = {chance}, \quad z = {z or ('x' if values == 'position' else 'v')}"


class Evaluator(Component):
    """Scores masks on training rows. `y` holds class numbers from 0, or floats for regression.

    Its `title`, by default its name, is what an answer of `select` calls its model.
    """

    kind = "evaluator"
    takes_sparse: ClassVar[bool] = False  # whether X may be a SciPy sparse matrix
    takes_splits: ClassVar[bool] = False  # whether `validation` may be any list of splits
    slow: ClassVar[bool] = False  # whether a mask takes so long that `select` should try fewer

    @property
    def reads(self) -> Literal["prepared", "unprepared", "original"]:
        """The X that it gets.

        "prepared" is filled, scaled and one-hot encoded. "unprepared" has NaN for a gap and a
        code for a level. "original" is what the selector was given; in a study, it is prepared.
        """
        return "prepared"

    @property
    def default_optimizer(self) -> Any:
        """The optimizer that `select` and the selector use with it, if not their usual one."""
        return None

    @property
    def default_scale(self) -> str:
        """The `scale` that `select` and the selector use with it, unless they are given one."""
        return "minmax"

    @property
    def aim(self) -> str | None:
        """The name of the scikit-learn scorer that its loss stands for, if any."""
        scoring = self.parameters().get("scoring")
        return scoring if isinstance(scoring, str) else None

    def aiming_at(self, scoring: Any, task: Task) -> dict[str, Any]:
        """The parameters that aim it at a scikit-learn scorer."""
        return {"scoring": scoring}

    def bind(
        self, X: Any, y: np.ndarray, groups: np.ndarray | None, rng: np.random.Generator
    ) -> Loss:
        """A function from a 2-D array of masks to their losses. A mask has one loss, always."""
        raise NotImplementedError

    def bind_table(self, table: Table, rng: np.random.Generator) -> Loss:
        """As `bind`, with masks over the features. Write this one to see the whole `table`."""
        loss = self.bind(table.X, table.y, table.groups, rng)
        return loss if table.owners is None else lambda masks: loss(table.columns(masks))

    def model_for(self, table: Table, columns: np.ndarray) -> Any:
        """As `model`, for one that must know which columns of `table.X` it will get.

        Methods share a baseline if this gives them the same model for all columns.
        """
        return self.model()

    def chosen_for(self, table: Table, columns: np.ndarray) -> "Evaluator":
        """The evaluator whose model it would use on these columns: itself, unless it chooses.

        One that chooses shares its baseline only with an equal evaluator.
        """
        return self

    def model(self) -> Any:
        """A new estimator, with `fit` and `predict`, to be scored on held-out rows."""
        raise NotImplementedError

    def held_out_loss(self, model: Any, X: Any, y: np.ndarray, known: np.ndarray) -> float:
        """Its loss on held-out rows, for a `model` that was fitted to the target `known`.

        It is the second objective of a held-out Pareto front. By default it is the error rate or,
        for regression, the squared error over the target's variance.
        """
        predicted = np.ravel(model.predict(X))
        if task_of(known) == "classification":
            return float(np.mean(predicted != y))
        return float(np.mean((predicted - y) ** 2) / (np.concatenate((known, y)).var() or 1))

    def in_words(self, task: str) -> str:
        """What its loss is and how it is estimated, as a phrase for a paper's methods section."""
        return ""

    def for_target(self, y: np.ndarray) -> Self:
        """This evaluator, settled for such a target. Raise `InputError` if it does not suit."""
        return self


class Ranking(Component):
    """Says how promising each column looks in the training rows. It costs no evaluations."""

    kind = "ranking"

    def __call__(self, table: Table, rng: np.random.Generator) -> np.ndarray:
        """A score for each column of `table.X`. Higher is better."""
        raise NotImplementedError


class Start(Component):
    """Gives a swarm its first masks."""

    kind = "start"

    def __call__(self, search: Search, count: int) -> np.ndarray:
        """`count` masks, one a row. Those that break a limit are repaired."""
        raise NotImplementedError

    def check(self, search: Search, count: int) -> None:
        """Raise `InputError` if it cannot start this search; called before any work starts."""

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        """A list of masks, or one mask, stands for itself."""
        if isinstance(value, str | dict | type | Component):
            return value
        try:
            masks = np.atleast_2d(np.array(value))
        except ValueError:
            raise InputError("the masks must all have the same length.") from None
        if masks.ndim != 2 or masks.dtype.kind not in "biuf" or not masks.size:
            raise InputError("give the name of a start, or masks such as [[1, 0, 1], [0, 1, 1]].")
        if not np.isin(masks, (0, 1)).all():
            raise InputError("a mask holds a 0 or 1 for each feature, not the features' positions.")
        return GivenMasks(masks=tuple(map(tuple, masks.astype(int).tolist())))


class GivenMasks(Start):
    """The masks that the user lists, then coin flips."""

    name = "given"
    masks: tuple[tuple[int, ...], ...]

    def spec(self) -> Any:
        return [list(mask) for mask in self.masks]

    def check(self, search: Search, count: int) -> None:
        if len(self.masks[0]) != search.n_features:
            raise InputError(
                f"start: the masks have {len(self.masks[0])} values each, "
                f"but there are {search.n_features} features; give one 0 or 1 for each."
            )
        if len(self.masks) > count:
            raise InputError(f"start: {len(self.masks)} masks do not fit a population of {count}.")

    def __call__(self, search: Search, count: int) -> np.ndarray:
        draws = search.rng.random((count - len(self.masks), search.n_features), np.float32)
        return np.concatenate((np.array(self.masks, bool), draws < 0.5))


class Objective(Component):
    """The fitness function. A parameter `alpha` that is None gets the study's or selector's."""

    kind = "objective"

    def __call__(self, losses: np.ndarray, masks: np.ndarray, table: Table) -> np.ndarray:
        """A fitness for each mask over `table.feature_names`. Lower is better."""
        raise NotImplementedError

    def check(self, table: Table) -> None:
        """Raise `InputError` if it does not suit this table; called before any work starts."""

    @property
    def weighs_size_alone(self) -> bool:
        """True for `alpha` * loss + (1 - `alpha`) * the share kept, which a search sums itself."""
        return False

    def with_alpha(self, alpha: float) -> Self:
        """This objective, with `alpha` if it has such a parameter and leaves it open."""
        return self.replace(alpha=alpha) if self.parameters().get("alpha", 0) is None else self


class Measure(Component):
    """A score on held-out rows, reported as the column `test_NAME`.

    A study also reports it unasked if an evaluator optimises one of its `scorers`.
    """

    kind = "measure"
    higher_is_better: ClassVar[bool] = True
    tasks: ClassVar[tuple[Task, ...]] = ("classification", "regression")
    bounds: ClassVar[tuple[float, float]] = (-inf, inf)
    scorers: ClassVar[tuple[str, ...]] = ()  # scikit-learn's names for it

    def __call__(self, y: np.ndarray, predicted: np.ndarray, scores: np.ndarray | None) -> float:
        """One number, or NaN if undefined. `scores` has a column for each class, or is None."""
        raise NotImplementedError

    def for_rows(self, y: np.ndarray, whole: np.ndarray) -> Callable[..., float]:
        """This measure, for held-out rows `y` that stand for the larger target `whole`."""
        return self


KINDS: dict[str, type[Component]] = {
    "optimizers": Optimizer,
    "transfers": Transfer,
    "schedules": Schedule,
    "local_searches": LocalSearch,
    "evaluators": Evaluator,
    "rankings": Ranking,
    "starts": Start,
    "objectives": Objective,
    "measures": Measure,
}
Method = Annotated[Optimizer | LocalSearch, OneOf(Optimizer, LocalSearch)]
"""The type of a parameter that takes an optimizer or a local search."""
