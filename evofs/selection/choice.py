"""The list to recommend: the search that the resamples test, done once on all rows."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evofs.report import statistics
from evofs.selection import lists, related
from evofs.study.execution.tasks import Run, Task
from evofs.study.masks import pack_masks, unpack_masks
from evofs.study.plan import Plan
from evofs.study.results.results import Results
from evofs.study.storage.journal import Record
from evofs.study.study import Study


class AllRows(NamedTuple):
    """The search on the whole table: its subset and front, the rivals' rankings, and q-values."""

    mask: np.ndarray
    front: np.ndarray
    orders: dict[str, np.ndarray]
    q_values: np.ndarray


@dataclass(frozen=True)
class _SearchAllRows:
    """A job: the search that the study repeats on parts of the table, done once on the whole."""

    def __call__(self, run: Run) -> Record:
        entry, problem = run.entry, run.protocol.problem(run.dataset, None)
        rng = np.random.default_rng(run.protocol.seed)
        loss = problem.bind(entry.evaluator.for_target(run.dataset.y.copy()), rng, copy=True)
        search = problem.search(
            loss, rng, budget=entry.budget, alpha=entry.alpha, objective=entry.objective, copy=True
        )
        search.run(entry.optimizer)
        outcome = problem.outcome(search)
        assert problem.training
        orders = lists.rival_orders(problem.training.table(), run.protocol.seed)
        masks = np.array([outcome.mask, *(point.mask for point in outcome.pareto_front)])
        return {"masks": pack_masks(masks), "orders": {k: it.tolist() for k, it in orders.items()}}


@dataclass(frozen=True)
class _TestEachColumn:
    """A job: each column's q-value. No search or score sees them."""

    def __call__(self, run: Run) -> Record:
        return {"q_values": related.q_values(run.dataset, run.protocol.seed).tolist()}


def search_all_rows(study: Study) -> AllRows:
    jobs = (_SearchAllRows(), _TestEachColumn())
    tasks = [Task(dataset=0, run=0, method=0, job=job) for job in jobs]
    found, tested = study.compute(tasks, "Step 1 of 3, on all rows")
    masks = unpack_masks(found["masks"], len(study.plan.datasets[0].feature_names))
    orders = {name: np.array(order) for name, order in found["orders"].items()}
    return AllRows(masks[0], masks[1:], orders, np.array(tested["q_values"]))


class Choice:
    """`mask` is the list. `tested` and `fronts` hold each resample's own list and Pareto front.

    `shares` gives, for each column, the share of the resamples that chose it.
    """

    def __init__(
        self, plan: Plan, results: Results, runs: Iterable[int], all_rows: AllRows
    ) -> None:
        dataset, label, runs = plan.datasets[0], plan.methods[0].label, list(runs)
        self._names, self._keep = dataset.feature_names, dataset.keep
        self._positions = {name: at for at, name in enumerate(self._names)}
        subsets, points = (
            table[table.method == label].set_index("run").selected
            for table in (results.runs, results.fronts)
        )
        self.tested = self._masks(subsets[runs])
        self.fronts = [self._masks(points[points.index == run]) for run in runs]
        self.shares = self.tested.mean(axis=0)
        self.stability = statistics.stability(self.tested.sum(axis=0), *self.tested.shape)

        self.mask, front, orders, _ = all_rows
        self.selected = self.named(self.mask.nonzero()[0])
        self._order, size = lists.nested_order(self.mask, front, orders), len(self.selected)
        self.by_share = self._order[(-self.shares[self._order[:size]]).argsort(kind="stable")]
        least = max(plan.spec.min_features, len(self._keep))
        self.sizes = lists.curve_sizes(size, least, len(self.mask))
        self.rivals = {
            name: self.named(lists.leading(order, size, self._keep).nonzero()[0])
            for name, order in orders.items()
        }

    def _masks(self, subsets: Iterable[str]) -> np.ndarray:
        every = np.arange(len(self._names))
        chosen = [[self._positions[name] for name in json.loads(names)] for names in subsets]
        return np.array([np.isin(every, positions) for positions in chosen])

    def named(self, positions: Iterable[int]) -> list[str]:
        return [self._names[at] for at in positions]

    def resized(self, size: int) -> list[str]:
        """The list cut or extended to this size, in the order in which columns enter."""
        return self.named(self._order[lists.leading(self._order, size, self._keep)[self._order]])
