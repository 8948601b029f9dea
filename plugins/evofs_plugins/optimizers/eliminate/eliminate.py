"""The default method for every built-in model but k-NN and naive Bayes. See docs/quality.md."""

import math
from collections.abc import Iterator

import numpy as np
from pydantic import Field

from evofs import Evaluator, FoldLoss, InputError, Optimizer, Search, build, hookimpl, use
from evofs.toolkit import leading_masks
from evofs_plugins.optimizers._descent import descend
from evofs_plugins.optimizers.eliminate._elimination import Elimination, ladder
from evofs_plugins.optimizers.eliminate._refinement import add_in_turn, fill_front, swap
from evofs_plugins.optimizers.eliminate._size import best_size

_FEWEST_EVALUATIONS = 8  # for a few steps and the vote
_FEWEST_SCREENED = 64  # features; a model is quick enough on so many, and may see more than a guide
_HALF = 0.5  # the step for a loss that is too slow to do without a guide


class Eliminate(Optimizer):
    """Drop the weakest features within each fold, choose the size, and let the folds vote.

    Top features look too good on the rows that ranked them. So each fold v ranks by the
    importances I of a model on its own training rows, and measures the loss L at each size k on
    its other rows. One step over all folds counts as one evaluation. The size k* is a mean of the
    sizes that were tried, in which the near-best count most. The result is the top k* features by
    the folds' summed importances or, if a wider subset such as all features is fitter, the next
    larger size.

    At `max_features`, members are then swapped. Under another objective than `weighted`, a local
    search gets the rest of the budget. The `fallback` runs with fewer than 8 evaluations, with no
    table, or if the model gives no importances and no guide can serve: on a sparse table, with
    several targets, or with more than 50 folds.
    """

    name = "eliminate"
    title = "backward elimination with a vote of the inner folds"
    equations = (
        r"m_{vd} \leftarrow m_{vd} + I_{vd} / \textstyle\sum_j I_{vj}",
        r"S_{vk} = \text{the } k \text{ survivors of fold } v \text{ with the most } m_{vd}",
        r"f_k = \alpha \, \mathrm{mean}_v \, L_v(S_{vk}) "
        r"+ \text{thrift} \cdot (1 - \alpha) \, k / D",
        r"s = \alpha \, \mathrm{median}_k \, \mathrm{se}_v \, (L_v(S_{vk}) - L_v(S_{vb})), \quad "
        r"b = \arg\min_k f_k",
        r"w_k = e^{-f_k / (\text{caution} \cdot s)}, \quad "
        r"\ln k^* = \textstyle\sum w_k \ln k / \sum w_k",
    )
    step: float = Field(
        default=0.25, gt=0, lt=1, description="The share of the features that a step drops."
    )
    thrift: float = Field(
        default=2, gt=0, description="How many times the term for size counts. Higher keeps less."
    )
    caution: float = Field(
        default=1,
        ge=0,
        description="The standard errors of fitness that cut a size's weight to 1/e. With 0, the "
        "fittest size is taken.",
    )
    cliff: float | None = Field(
        default=3.5,
        gt=1,
        description="Where merit falls by this factor from one feature to the next, the rest go, "
        "unless they lower the loss by two standard errors.",
    )
    guide: Evaluator | None = Field(
        default=None,
        description="A quick evaluator that eliminates first, at no cost in evaluations, so that "
        "the search's own is asked about few sizes, and that must agree to each swap. It is `auto` "
        "if the search's own gives no importances.",
    )
    swaps: int = Field(
        default=10, ge=0, description="At `max_features`, how many members may be swapped."
    )
    luck: float = Field(
        default=4, ge=0, description="A swap must gain this many times the loss, over the rows."
    )
    front: int = Field(
        default=6, ge=0, le=6, description="Subsets of other sizes, scored for the Pareto front."
    )
    fallback: Optimizer = use(
        "guided", "What runs if there is no table, nothing to rank by, or almost no budget."
    )

    def run(self, search: Search) -> None:
        has_table = search.folds or search.table  # the table is made when it is first asked for
        if not has_table or search.remaining < _FEWEST_EVALUATIONS + len(search.seeds):
            return self.fallback.run(search)
        next(search.iterations(), None)  # steps 1 to 3 are one iteration
        allowance = search.part(0.6)

        # 1. Fit with all features or, under a limit, with those that a guide has screened. The
        # widest subset allowed is what the result must beat, and what stands if it is stopped.
        guide = self._guide(search) if self.guide else None
        own, widest = None, self._screened(search, guide, allowance)
        if search.folds:
            prior = guide.shares() if guide else None
            own = Elimination(search, search.folds, search.probe_folds, prior, widest)
        if not (self.guide or (own and own.has_importances)):
            guide = self._guide(search)
        first = guide or own
        if not (first and (guide or first.has_importances)):
            return self.fallback.run(search)
        ranking = first.ranking()
        size = search.limits.sizes((ranking.argsort() < widest)[None])[0]
        standing = leading_masks(search, ranking, [min(size, search.limits.most)])
        search.evaluate(search.initial_masks(len(search.seeds) + 2, standing))

        try:
            # 2. Go down in size: under the guide, and then under the search's own loss.
            if guide:
                guide.descend(ladder(search, self.step), allowance)
            if own and guide:
                own.prior = guide.shares()
                own.descend(self._few_sizes(search, own, guide), allowance)
            elif own:
                step = _HALF if self.guide else self.step
                own.descend(ladder(search, step, 1 + max(1, allowance.remaining)), allowance)
        finally:
            # 3. Vote at the best size, even after Ctrl-C or a callback's stop.
            with search.closing():
                order = self._vote(search, own if own and len(own.sizes) > 1 else first)

        # 4. Refine it, and score other sizes.
        if search.best.fitness == math.inf:  # the model failed on each subset so far
            return self.fallback.run(search)
        if search.custom_fitness:  # of which a ranking knows little
            descend(search.part(0.9))
        elif own and not own.has_importances:
            add_in_turn(search.part(0.8), order)
        elif search.limits.sizes(search.best.mask[None])[0] == search.limits.most:
            swap(search.part(0.9), order, self.swaps, self.luck, guide.loss if guide else None)
        search.ranking = order = order[np.argsort(~search.best.mask[order], kind="stable")]
        fill_front(search, order, self.front)

    def _guide(self, search: Search) -> Elimination | None:
        """The guide's first step, on the search's folds if it has any. None if it cannot serve."""
        guide, table = self.guide or build("auto", Evaluator), search.table
        assert table
        several_targets = math.prod(np.shape(table.labels)[1:]) > 1
        if several_targets or not (isinstance(table.X, np.ndarray) or guide.takes_sparse):
            return None
        if search.folds:
            try:
                guide = guide.replace(validation=list(search.folds.splits))
            except InputError:
                return None
        loss = guide.for_target(table.y).bind_table(table, search.rng)
        if not isinstance(loss, FoldLoss):
            raise InputError(f"eliminate: {guide.name} cannot guide, since it has no importances.")
        return Elimination(search, loss, loss.by_fold)

    def _screened(self, search: Search, guide: Elimination | None, allowance: Search) -> int:
        """How many features the search's own model may be fitted on: under a limit, not all."""
        limits, every = search.limits, search.n_features
        is_limited = limits.most < limits.total or search.budget.seconds is not None
        if not (guide and search.folds and is_limited and every > _FEWEST_SCREENED):
            return every
        guide.descend(ladder(search, self.step), allowance)
        size = self._size(search, guide)
        if search.budget.seconds is not None:  # the guide's list stands if the time runs out
            search.evaluate(leading_masks(search, guide.ranking(), [size]))
        return min(every, max(_FEWEST_SCREENED, 2 * size))

    def _size(self, search: Search, curve: Elimination) -> int:
        size = best_size(search, curve, self.caution, self.thrift)
        return size if self.cliff is None else curve.without_tail(size, self.cliff)

    def _few_sizes(self, search: Search, own: Elimination, guide: Elimination) -> Iterator[int]:
        """Twice the guide's choice, its choice, and then halves for as long as they win."""
        sizes = ladder(search, _HALF)
        if not guide.finds_signal():  # it may be blind to what the model sees
            yield from sizes
            return
        chosen = self._size(search, guide)
        size = 2 * chosen
        if size > min(0.8 * search.n_features, search.limits.most):  # too near all, or not allowed
            size = chosen if chosen < search.n_features else round(0.7 * chosen)
        while True:
            yield max(size, sizes[-1])
            smallest_wins = self._size(search, own) < math.sqrt(2) * size  # nearer than the last
            if size <= sizes[-1] or not (size > chosen or smallest_wins):
                return
            size //= 2

    def _vote(self, search: Search, curve: Elimination) -> np.ndarray:
        """Score the ranking's best prefix. While a wider subset still stands, try the next size."""
        count = self._size(search, curve)
        search.ranking = order = curve.ranking()
        larger = set(curve.sizes)
        if not curve.is_finished and count < math.sqrt(2) * curve.sizes[-1]:
            count = min(count, curve.effective_size())  # smaller sizes were never tried
        if self.guide or not curve.is_finished:  # the next size that was tried may be the widest
            larger |= {round(size) for size in np.geomspace(count, curve.sizes[0], 4)}
        counts = [count, *sorted(size for size in larger if count < size < search.best.mask.sum())]
        sizes = search.limits.sizes(order.argsort() < np.array(counts)[:, None])
        standing = search.best.fitness
        for mask in leading_masks(search, order, sizes):
            if search.remaining < 1 or search.evaluate(mask[None]).best.fitness <= standing:
                break
        return order


@hookimpl
def evofs_optimizers() -> list[type[Optimizer]]:
    return [Eliminate]
