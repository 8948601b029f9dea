"""Recursive elimination within each fold, which keeps the curve of loss against size honest."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from evofs import FoldLoss, FoldScore, Search

Prober = Callable[[np.ndarray, Sequence[int]], list[FoldScore]]
_FEW, _MANY = 8, 64  # features: below the first, steps are half as long; above the second, longer
_FAILED = 1e6  # stands for the loss of a fold that has none
_CLEAR = 2  # standard errors that luck does not explain
_MOST_PRICED = 2000  # features; their prices take a square matrix of masks


def ladder(search: Search, step: float, most_steps: float = math.inf) -> list[int]:
    """Falling counts of features, from all to the fewest allowed, by way of the most allowed."""
    limits, sizes = search.limits, [search.n_features]
    least = max(1, int(limits.keep.sum()), limits.least - (limits.total - search.n_features))
    while (size := sizes[-1]) > least:
        share = step / 2 if size <= _FEW else max(step, 0.4) if size > _MANY else step
        smaller = max(least, min(size - 1, round(size * (1 - share))))
        sizes.append(limits.most if smaller < limits.most < size else smaller)
    if len(sizes) > most_steps:
        return [sizes[at] for at in np.linspace(0, len(sizes) - 1, int(most_steps)).astype(int)]
    return sizes


def _prices(search: Search) -> np.ndarray:
    """What each feature adds to the fitness, relative to the mean."""
    count = search.n_features
    if count > _MOST_PRICED or not (search.custom_fitness or search.limits.total > count):
        return np.ones(count)
    alone = search.fitness(np.zeros(count), np.eye(count, dtype=bool))
    prices = np.nan_to_num(alone, posinf=_FAILED).clip(min=0)
    return np.maximum(prices / prices.mean(), 0.01) if prices.any() else np.ones(count)


def standard_error(losses: np.ndarray) -> np.ndarray:
    """The standard error of a mean over the folds."""
    return losses.std(axis=-1) / math.sqrt(max(1, losses.shape[-1] - 1))


class Elimination:
    """Each fold drops the features that look weakest, for their price, in its own training rows.

    A feature's merit is the sum of its shares of the importance at each step. `prior`, as [fold,
    feature], is added at each step too, and stands in for a model that gives no importances. It
    also picks the features of a `start` below all of them.
    """

    def __init__(
        self,
        search: Search,
        loss: FoldLoss,
        probe: Prober,
        prior: np.ndarray | None = None,
        start: int | None = None,
    ) -> None:
        self._search, self.loss, self._chance, self._probe = search, loss, loss.chance(), probe
        self._prices = _prices(search)
        self._lots = search.rng.permutation(search.n_features)  # so that order breaks no ties
        self._merits = np.zeros((loss.n_folds, search.n_features))
        self._survivors = np.tile(self._lots.argsort(), (loss.n_folds, 1))  # in the order of lots
        self.prior = np.zeros_like(self._merits) if prior is None else prior
        self._mean_merits: list[np.ndarray] = []  # after each step
        self.sizes: list[int] = []
        self.is_finished = False
        self.losses = np.empty((0, loss.n_folds))  # [step, fold]
        if start is None or start >= search.n_features:
            self._step(search.n_features, loss.by_fold)  # it is counted when the search scores it
        else:
            self._step(start, probe)

    def descend(self, sizes: Iterable[int], allowance: Search) -> None:
        """A step to each smaller size, until `allowance` is spent."""
        for size in sizes:
            if size < self.sizes[-1]:
                if allowance.remaining < 1:
                    return
                self._step(size, self._probe)
        self.is_finished = True

    def _step(self, size: int, probe: Prober) -> None:
        """Keep `size` features in each fold, and fit again."""
        folds, survivors = np.arange(len(self._merits))[:, None], self._survivors
        if size < survivors.shape[1]:
            weight = max(1, len(self.sizes))
            merits = self._merits[folds, survivors] + weight * self.prior[folds, survivors]
            best = np.lexsort((-merits, ~self._search.limits.keep[survivors]))[:, :size]
            self._survivors = survivors[folds, np.sort(best)]
        masks = np.zeros(self._merits.shape, bool)
        masks[folds, self._survivors] = True
        scores = probe(masks, range(len(masks)))
        for own, score in zip(self._merits, scores, strict=True):
            if score.importances is not None:
                importances = np.maximum(score.importances, 0)
                own += importances / (importances.sum() or 1) / self._prices
        self._mean_merits.append(self._merits.mean(axis=0))
        self.sizes.append(size)
        self.losses = np.vstack((self.losses, np.fmin([score.loss for score in scores], _FAILED)))

    @property
    def has_importances(self) -> bool:
        return bool(self._merits.any())

    def shares(self) -> np.ndarray:
        """Each fold's merits, scaled to add up to 1."""
        return self._merits / np.maximum(self._merits.sum(axis=1, keepdims=True), 1e-300)

    def ranking(self) -> np.ndarray:
        """All features, best first, by the folds' vote."""
        votes = np.sum(self._mean_merits, axis=0)
        votes = votes / (votes.sum() or 1) + self.prior.mean(axis=0)
        return np.lexsort((self._lots, -votes, ~self._search.limits.keep))

    def effective_size(self) -> int:
        """How many features of equal merit would have the entropy of these merits."""
        shares = (self.shares() if self.has_importances else self.prior).mean(axis=0)
        shares = shares[shares > 0] / shares.sum()
        return math.ceil(np.exp(-shares @ np.log(shares))) if len(shares) else self.sizes[-1]

    def finds_signal(self) -> bool:
        """False if no size does clearly better than a model that ignores the features."""
        if self._chance is None:
            return True
        gains = self._chance - self.losses
        return bool(
            gains.mean(axis=1).max() > _CLEAR * math.sqrt(np.mean(standard_error(gains) ** 2))
        )

    def without_tail(self, size: int, cliff: float) -> int:
        """`size`, less the features past a cliff in merit, if they bring no clear gain."""

        def step_of(size: int) -> int:
            return sum(own >= size for own in self.sizes) - 1

        merits = self._mean_merits[step_of(size)] + (1 + step_of(size)) * self.prior.mean(axis=0)
        merits = merits[self.ranking()[:size]]
        above, below = np.minimum.accumulate(merits), np.maximum.accumulate(merits[::-1])[::-1]
        cliffs = 1 + np.flatnonzero(above[:-1] > cliff * below[1:])
        for smaller in cliffs.clip(self.sizes[-1]).tolist():
            gaps = self.losses[step_of(smaller)] - self.losses[step_of(size)]
            if gaps.mean() <= _CLEAR * standard_error(gaps):
                return smaller
        return size
