"""What an optimizer works with: masks go in, fitness comes out, and the budget is kept."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from math import inf
from time import perf_counter
from typing import Any, Protocol

import numpy as np

from evofs.core.budget import Budget, BudgetSpent
from evofs.core.errors import PluginError
from evofs.core.ledger import Fitness, Ledger
from evofs.core.limits import Limits
from evofs.core.logbook import Logbook, Watcher
from evofs.core.loss import FoldLoss, FoldScore, Loss
from evofs.core.population import Outcome, Population, Solution
from evofs.core.table import Table
from evofs.core.timeline import Timeline

_MOST_IDLE = 1000  # a loop that scores no mask in this many turns has ended
_BOOL = np.dtype(bool)
_running: ContextVar["Search"] = ContextVar("search")


class _Method(Protocol):
    """An optimizer or a local search."""

    def _begin(self, search: "Search", start: Solution | None) -> None: ...


def current_search() -> "Search | None":
    """The running search, if any."""
    return _running.get(None)


def current_progress() -> float:
    """The progress of the running search, for a transfer that changes with time; else 0."""
    search = _running.get(None)
    return search.progress if search else 0.0


class Search:
    """One run. Fitness is `alpha` * loss + (1 - `alpha`) * the share of features kept.

    `fitness`, a function of losses and masks, replaces that sum. `folds` is the loss if it can be
    asked fold by fold, and else None. `table` is the training rows, or a function that gives them.
    `seeds` are masks to start from. `observer` sees each scored batch, and returns True to end the
    search. `watcher` is given the arrays and leaders that are logged.

    A method reads `rng`, `n_features`, `limits`, `budget`, `alpha`, and the current `iteration`
    and `progress`. `custom_fitness` says whether the sum above is replaced.
    """

    def __init__(
        self,
        loss: Loss,
        limits: Limits,
        rng: np.random.Generator,
        *,
        budget: Budget | None = None,
        alpha: float = 1.0,
        fitness: Fitness | None = None,
        table: Table | Callable[[], Table] | None = None,
        seeds: np.ndarray | None = None,
        observer: Callable[["Search", Population], bool | None] | None = None,
        trace: bool = False,
        watcher: Watcher | None = None,
    ) -> None:
        self.rng, self.limits, self.n_features = rng, limits, limits.n_features
        self.budget, self.alpha, self._table = budget or Budget(), alpha, table
        self.seeds = np.empty((0, self.n_features), bool) if seeds is None else seeds
        self._ledger = Ledger(loss, limits, alpha, rng, fitness)
        self.folds = loss if isinstance(loss, FoldLoss) else None
        self.custom_fitness = fitness is not None  # whether an objective replaces the weighted sum
        self.outer: Search | None = None  # the search whose method ran this part
        self.method: Any = None  # the optimizer or local search that is running on it
        self.timeline = Timeline()  # numbers the iterations through a hybrid's stages
        self.logbook = Logbook(self.timeline, watcher)  # what `log` has recorded
        self.watched = watcher is not None  # if not, `log` drops arrays and leaders
        self._observer, self._trace, self._is_closing = observer, trace, False
        self._refine: Callable[[Population], Population] | None = None
        self._allow(self.budget.evaluations or inf, self.budget.seconds or inf)

    def _allow(self, evaluations: float, seconds: float) -> None:
        self._first, self._last = self.evaluations, self.evaluations + evaluations
        self._began, self._seconds = perf_counter(), seconds
        self.iteration = self._batches = self._empty = self._gains = self._gained_before = 0
        self.progress = 0.0

    @cached_property
    def table(self) -> Table | None:
        """The training rows, if there are any."""
        return self._table() if callable(self._table) else self._table

    @property
    def evaluations(self) -> int:
        """Masks scored so far, cache hits included."""
        return self._ledger.evaluations

    @property
    def remaining(self) -> float:
        """Evaluations left: infinite if only iterations or time limit the search."""
        ledger = self._ledger
        late = self._seconds != inf and perf_counter() - self._began >= self._seconds
        if (ledger.stopped and not self._is_closing) or (late and ledger.evaluations):
            return 0
        return self._last - ledger.evaluations

    @property
    def best(self) -> Solution:
        """A copy of the best mask so far. Before there is one, its fitness is infinite."""
        fitness, _, _, key = self._ledger.best
        return Solution(self._ledger.unpack(key), fitness)

    def initial_masks(self, count: int, masks: np.ndarray | None = None) -> np.ndarray:
        """`count` allowed masks: the best so far and the seeds, then `masks` or coin flips."""
        if masks is None:
            masks = self.rng.random((count, self.n_features), dtype=np.float32) < 0.5
        earlier = [self.best.mask[None]] if self._ledger.history else []
        masks = np.concatenate([*earlier, self.seeds, self._checked(masks)])[:count]
        self._ledger.repair(masks)
        return masks

    def iterations(self) -> Iterator[float]:
        """Progress, in (0, 1], as it will stand after each iteration, until the budget ends.

        For a method that does not loop over this, each batch counts as an iteration.
        """
        ledger, cost, idle = self._ledger, 0, 0
        while idle < _MOST_IDLE and self.remaining > 0:
            if not self._begin(self.iteration + 1, cost or 1):
                return
            if not self.iteration and self.timeline.begin_loop(self):
                self.logbook.merge_opening()
            before, self.iteration = ledger.evaluations, self.iteration + 1
            yield self.progress
            cost = ledger.evaluations - before
            idle = 0 if cost else idle + 1

    def _begin(self, iteration: int, cost: int) -> bool:
        """Move the progress on to this iteration, unless iterations or patience have run out."""
        ledger, budget = self._ledger, self.budget
        last = budget.iterations or inf
        if budget.patience:
            if iteration == 1 or len(ledger.history) > self._gains:
                self._gains, self._gained_before = len(ledger.history), iteration
            if iteration - self._gained_before >= budget.patience:
                return False
        if iteration > last:
            return False
        spent = (ledger.evaluations - self._first + cost) / (self._last - self._first or 1)
        timed = 0.0 if self._seconds == inf else (perf_counter() - self._began) / self._seconds
        progress = max(self.progress if iteration > 1 else 0, iteration / last, spent, timed)
        self.progress = progress if progress < 1 else 1.0
        return True

    def evaluate(self, masks: np.ndarray) -> Population:
        """Score masks, one a row. They come back as scored: repaired, if they broke a limit."""
        scored = self._spend(masks, True)
        return self._refine(scored) if self._refine else scored

    def evaluate_one(self, mask: np.ndarray) -> tuple[np.ndarray, float]:
        """As `evaluate` for a single mask, but quicker: the mask as scored, and its fitness."""
        mask = np.asarray(mask)
        is_plain = mask.shape == (self.n_features,) and mask.dtype == _BOOL
        is_followed = self._observer or self._refine or self._trace or not self.iteration
        if is_plain and not is_followed and self.remaining > 0:
            self._empty = 0
            if (fitness := self._ledger.score_one(mask)) is not None:
                timeline = self.timeline  # a loop's later batches in one iteration tell it nothing
                if timeline.counter is not self or timeline.stage.iteration != self.iteration:
                    timeline.count_batch(self)
                return mask, fitness
        scored = self.evaluate(mask[None])
        return scored.masks[0], scored.fitness.item()

    def probe(self, masks: np.ndarray) -> Population:
        """As `evaluate`, at the same cost, but none of these masks can become the result."""
        return self._spend(masks, False)

    def probe_folds(self, masks: np.ndarray, folds: Sequence[int]) -> list[FoldScore]:
        """The score of `masks[i]` on fold `folds[i]` of `self.folds`.

        None is repaired or can become the result. As many as there are folds cost one evaluation.
        """
        if self.folds is None:
            raise PluginError("this evaluator cannot be asked fold by fold: search.folds is None.")
        ledger, cost = self._ledger, -(-len(folds) // self.folds.n_folds)
        if cost > self.remaining:
            raise BudgetSpent
        scores = self.folds.by_fold(self._checked(masks), folds)
        ledger.evaluations, ledger.computed = ledger.evaluations + cost, ledger.computed + cost
        if ledger.history:
            self.timeline.count_batch(self)
        if ledger.history and self._observer:
            best = self.best
            self._observe(Population(best.mask[None], np.array([best.fitness])))
        return scores

    def log(self, /, **values: Any) -> None:
        """Record numbers, or arrays with a row for each member, under the current iteration.

        Numbers become curves in the results. The rest is kept only while the run is `watched`, so
        test that first if it takes time to make. A replay shows a number for each member as a
        column, and an array of members by features as colours. It shows a `Solution` or a
        `Population` as leaders, and `follows` gives each member's leader, counted from 0 in the
        order logged, or -1 for none; one number stands for all members. `current`, a `Solution`,
        is the mask that a local search moves from.

        Values are copied, and a later one replaces one of the same name in that iteration. Text,
        an array of three dimensions, and a name that `Replay.steps` uses raise `PluginError`.
        """
        self.logbook.add(self, values)

    def fitness(self, losses: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """What the fitness of these masks would be at these losses. It costs no evaluations."""
        return self._ledger.fitness(np.array(losses, float), self._checked(masks))

    @property
    def ranking(self) -> np.ndarray | None:
        """All features, best first, if the optimizer has set that. The outcome gives it back."""
        return self._ledger.ranking

    @ranking.setter
    def ranking(self, order: np.ndarray | None) -> None:
        self._ledger.ranking = order

    def losses(self, population: Population) -> np.ndarray:
        """The members' losses, exactly as the evaluator gave them."""
        return self._ledger.losses(population)

    def _checked(self, masks: np.ndarray) -> np.ndarray:
        masks = np.array(masks, order="C")
        if masks.ndim != 2 or masks.shape[1] != self.n_features:
            wanted = f"(members, {self.n_features}), not {masks.shape}"
            raise PluginError(f"masks must have the shape {wanted}; for one mask, pass mask[None].")
        if masks.dtype == _BOOL:
            return masks
        if not np.isin(masks, (0, 1)).all():
            raise PluginError("masks must be boolean; turn real values into bits with a transfer.")
        return masks.astype(bool)

    def _spend(self, masks: np.ndarray, enter: bool) -> Population:
        masks, remaining, ledger = self._checked(masks), self.remaining, self._ledger
        self._batches, self._empty = self._batches + 1, 0 if len(masks) else self._empty + 1
        may_go_on = self.iteration or self._begin(self._batches, len(masks))
        if remaining <= 0 or self._empty > _MOST_IDLE or not may_go_on:
            raise BudgetSpent
        cut = len(masks) > remaining
        scored = ledger.score(masks[: int(remaining)] if cut else masks, enter)
        if len(masks):
            self.timeline.count_batch(self)
        if self._trace:
            ledger.trace.append(copy.deepcopy(scored))
        self._observe(scored)
        if cut:
            raise BudgetSpent
        return scored

    def _observe(self, scored: Population) -> None:
        if self._observer and not self._ledger.stopped:
            self._ledger.stopped = bool(self._observer(self, scored))

    @contextmanager
    def closing(self) -> Iterator[None]:
        """For the few evaluations that turn a method's work so far into a subset.

        They go ahead even if a callback has stopped the search. The budget still binds.
        """
        self._is_closing = True
        try:
            yield
        finally:
            self._is_closing = False

    def part(
        self,
        share: float = 1.0,
        evaluations: int | None = None,
        refine: Callable[[Population], Population] | None = None,
    ) -> "Search":
        """This search, with `share` of the evaluations and time left, and `evaluations` at most.

        Iterations and patience count afresh. `refine` may replace what `evaluate` returns.
        """
        part, allowed = copy.copy(self), share * self.remaining
        if 0 < allowed < inf:
            allowed = max(1, round(allowed))
        seconds = share * (self._seconds - (perf_counter() - self._began))
        part._allow(min(allowed, inf if evaluations is None else evaluations), max(seconds, 1e-9))
        part._refine = refine or self._refine
        if refine and (outer := self._refine):
            part._refine = lambda scored: outer(refine(scored))
        return part

    def run(self, method: _Method, start: Solution | None = None) -> None:
        """Run `method` until it ends or the budget does. A local search starts from the best."""
        if (outer := _running.get(None)) is not self:
            self.outer = outer
        token, earlier, self.method = _running.set(self), self.method, method
        try:
            method._begin(self, start)
        except BudgetSpent:
            pass
        finally:
            _running.reset(token)
            self.method = earlier
            if outer is None:
                self.timeline.release()

    def outcome(self) -> Outcome:
        """The result so far."""
        return self._ledger.outcome(self.logbook.curves())
