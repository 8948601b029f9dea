"""The default method. docs/quality.md gives its reasons and its measured results."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from evofs import Optimizer, Search, Table, hookimpl
from evofs.toolkit import Rankings, credible_size, leading_masks, rank_features, uniform
from evofs_plugins.optimizers._descent import descend
from evofs_plugins.optimizers.guided._vote import Vote

_USUAL: Any = ("stepwise", "relief", "anova")
_GROWTH = 1.25  # from one prefix of a ranking to the next
_TRADED = 0.15  # the share of a draw's features that give way to others
_SMALLER = 10  # subsets scored at the end, for the Pareto front


class Guided(Optimizer):
    """Start from filter rankings, and keep the features that the near-best subsets agree on.

    The fittest of a thousand subsets owes much of its lead to luck. So each trial subset S only
    votes, with a weight w, and the result is the fittest of a few consensus subsets: the k features
    with the most votes. L is the lowest loss so far, and n counts the rows, up to 3,000.

    The first subsets are the top features of each ranking, at growing sizes. On wide data they
    stop where half of the features would be false discoveries. Later ones are drawn near the vote.
    At the end the best consensus is shrunk step by step, for the Pareto front, and a shrunken
    subset replaces it only if it has the same loss, or is fitter by more than luck explains.

    With no table there is neither a ranking nor a known noise, and this is an iterated local search
    for the lowest fitness. Under another objective than `weighted`, of which rankings know nothing,
    the vote gets half of the budget and that local search gets the rest.
    """

    name = "guided"
    title = "a ranking-guided consensus search"
    equations = (
        r"c = f(S) + (\text{thrift} - 1) (1 - \alpha) |S| / D",
        r"\delta = \text{caution} \cdot \alpha \sqrt{\max(L, 1) (L + 1 / n) / n}",
        r"w = e^{-c / \delta} / |S|^{0.75}, \quad \text{votes}_d = \sum_{S \ni d} w",
        r"k = \lceil \exp(\textstyle\sum w \ln |S| / \sum w) - 0.1 \rceil",
    )
    rankings: Rankings = Field(default=_USUAL, description="The rankings to start from.")
    size: int = Field(default=20, ge=1, le=1000, description="Subsets drawn in an iteration.")
    caution: float = Field(
        default=0.3,
        ge=0.001,
        description="How evenly the near-best subsets share the vote. Lower trusts the validation "
        "loss more.",
    )
    thrift: float = Field(
        default=2.5,
        ge=0,
        description="How strongly votes favour small subsets. 1 weighs size as the fitness does.",
    )
    settle: int | None = Field(
        default=None,
        ge=1,
        description="Iterations without a gain that end the vote. By default 25, down to 4 on "
        "tall tables.",
    )

    def run(self, search: Search) -> None:
        if search.table is None:
            descend(search)
        elif search.custom_fitness:
            vote = search.part(0.5)
            vote.custom_fitness = False  # so that this part only votes
            vote.run(self)
            descend(search)
        else:
            self._vote(search, search.table)

    def _vote(self, search: Search, table: Table) -> None:
        orders = [rank_features(search, ranking) for ranking in self.rankings]
        blend = np.log(np.argsort(orders, axis=1) + 3).sum(axis=0).argsort(kind="stable")
        rows = len(table.y)
        vote = Vote(search, rows, self.caution, self.thrift)
        # On a tall table the rankings see far more rows than the loss does, and need less mending.
        settle = self.settle or min(25, max(4, 125_000 // rows))
        least, widest = search.limits.least, search.limits.most
        most = min(widest, least - 1 + credible_size(table, search.rng))
        iterations = search.iterations()
        next(iterations, None)  # steps 1 and 2 are the first

        # 1. What the result must beat, and what stands if the search is stopped at once.
        first = leading_masks(search, blend, sorted({round(math.sqrt(least * most)), widest}))
        vote.count(search.evaluate(search.initial_masks(len(search.seeds) + 3, first)))

        # 2. Prefixes of each ranking, from small to large, cast the first votes.
        steps = len(orders) * (1 + math.log(most / least, _GROWTH))
        sizes = _spread(least, most, min(steps, 0.7 * search.remaining))
        for turn, order in enumerate(orders):
            vote.ask(leading_masks(search, order, np.unique(sizes[turn :: len(orders)])))
            vote.declare()

        # 3. Subsets drawn near the vote so far vote in turn.
        reserve, places, stalled = min(2 * _SMALLER, search.remaining / 5), blend.argsort(), 0
        for progress in iterations:
            before, room = search.best.fitness, max(0, search.remaining - reserve - 1)
            vote.ask(self._draw(search, vote.shares, places, most), int(min(self.size, room)))
            vote.declare()
            stalled = 0 if search.best.fitness < before else stalled + 1
            if stalled == settle or room <= self.size or _late(search, progress):
                break

        # 4. Leading parts of the best subset show what a smaller one would cost. One that is
        # fitter only by what luck explains stays out of the record, unless its loss is the same.
        best = search.best
        order = np.lexsort((places, -vote.shares, ~best.mask))
        below = max(least, search.limits.sizes(best.mask[None])[0] - 1)
        sizes = np.unique(_spread(least, below, min(_SMALLER, search.remaining / 2)))
        if math.isfinite(best.fitness) and len(smaller := leading_masks(search, order, sizes)):
            tried = search.probe(smaller)
            clear = (tried.fitness > best.fitness) | (tried.fitness + vote.margin < best.fitness)
            clear |= np.abs(search.losses(tried) - search.outcome().loss) < 1e-12
            if clear.any():
                search.evaluate(smaller[clear])

    def _draw(
        self, search: Search, shares: np.ndarray, places: np.ndarray, most: int
    ) -> np.ndarray:
        """Masks that hold a feature about as often as the voters do, with well-ranked newcomers."""
        limits, expected = search.limits, max(shares.sum(), 1)
        appeal = (1 - shares) / (places + expected + 1) ** 2
        newcomers = _TRADED * expected * appeal / (appeal.sum() or 1)
        chances = (1 - _TRADED) * shares + np.minimum(newcomers, (1 - shares) / 2)
        pool = (chances > 0.001).nonzero()[0]
        # Twice as many as are needed, since on a narrow table many have voted already.
        draws = uniform(search.rng, (2 * self.size, len(pool))) / chances[pool]
        masks = np.zeros((len(draws), search.n_features), bool)
        masks[:, pool] = draws < 1
        masks |= limits.keep
        for row, size in enumerate(search.limits.sizes(masks)):
            if not limits.least <= size <= most:  # the core's repair would ignore the vote
                masks[row] = leading_masks(search, pool[draws[row].argsort()], [min(size, most)])
        return masks


def _spread(least: int, most: int, count: float) -> np.ndarray:
    """Up to `count` sizes, in equal ratios."""
    return np.geomspace(least, most, int(count)).round().astype(int)


def _late(search: Search, progress: float) -> bool:
    """Whether a time limit is so near that the last step would not fit."""
    return search.budget.seconds is not None and progress > 0.8


@hookimpl
def evofs_optimizers() -> list[type[Optimizer]]:
    return [Guided]
