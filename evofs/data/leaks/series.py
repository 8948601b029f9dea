"""Finds orders in which neighbouring rows are alike, as those of a time series are.

Split at random, each test row has a neighbour in training, and unrelated series predict each other.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evofs.data.leaks.evidence import FEW_VALUES, Evidence
from evofs.data.leaks.findings import Order
from evofs.data.leaks.statistics import (
    codes_of,
    count_runs,
    is_sorted,
    ranks_of,
    residuals,
    scores_of,
    standardised,
    stretches,
)

# How alike neighbours must be, as a correlation. Below these, a neighbour gives little away.
_TARGET, _FEATURE = 0.3, 0.6
# With no date it takes more: half of the features this alike, or one and the target still more so.
_GENERAL, _PLAIN = 0.75, 0.85
_CLEAR = 3.5  # standard errors; several orders are tried
_FEWEST_PAIRS = 20
_MOST_GAPS = 0.2  # of the dates; with more, the column dates some event, and not the rows
_MOST_ROWS, _MOST_COLUMNS = 20_000, 30  # that are looked at along each order
_MOST_KEYS = 3  # by which a file is sorted
_SORTED = 0.9  # the share of steps that go one way, in a file that is sorted in a few parts


def is_series_by_date(evidence: Evidence, order: Order, members: np.ndarray | None) -> bool:
    """Whether the target and a measurement wander along the dates, or do so within each unit."""
    times = order.times
    if len(np.unique(times)) < FEW_VALUES or np.isnan(times).mean() > _MOST_GAPS:
        return False
    numbers, measured = evidence.table.numbers, list(evidence.measurements)[:_MOST_COLUMNS]
    examined = sorted({*measured, *list(evidence.sample)[:_MOST_COLUMNS]})
    for rows, units in _arrangements(evidence, times):
        y, own = evidence.y[rows], rows if members is None else members[rows]
        if count_runs(y) <= len(np.unique(y)) and evidence.has_classes:  # one class, then the next
            continue
        # A feature that restates the date, as age does a birthday, is no series of its own.
        own_series = (at for at in examined if is_sorted(rows) or not is_sorted(numbers[rows, at]))
        ranks = {at: ranks_of(numbers[rows, at]) for at in own_series}
        wanders = {at for at, it in ranks.items() if _likeness(it[None], units, own) >= _FEATURE}
        if wanders.isdisjoint(measured):
            continue
        # Strong effects of the other features can hide the target's drift, which still leaks.
        scores, steady = scores_of(y), [it for at, it in ranks.items() if at not in wanders]
        if any(_likeness(it, units, own) >= _TARGET for it in (scores, residuals(scores, steady))):
            return True
    return False


def _arrangements(evidence: Evidence, times: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows, with each one's unit: by date, then within each level that has one row a date."""
    rows = _in_order(times)
    yield rows, np.zeros(len(rows))
    periods = codes_of(times[evidence.rows])
    for at in list(evidence.sample)[:_MOST_COLUMNS]:
        units, count = codes_of(evidence.sample[at]), len(periods)
        is_panel = 1.5 * periods.max() < count and FEW_VALUES * units.max() < count
        if is_panel and len(np.unique(units * count + periods)) == count:
            units = codes_of(evidence.table.numbers[:, at])
            rows = np.lexsort((times, units))[stretches(len(times), _MOST_ROWS)]
            yield rows, units[rows]


def _in_order(times: np.ndarray) -> np.ndarray:
    """Rows of one time are shuffled, so that their order in the file plays no part."""
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(times)))
    return shuffled[times[shuffled].argsort(kind="stable")][stretches(len(shuffled), _MOST_ROWS)]


def wanders_by_calendar(evidence: Evidence, order: Order, members: np.ndarray | None) -> bool:
    """Whether the targets of neighbouring times are alike, in a table with rows enough to tell."""
    if np.isnan(order.times).mean() > _MOST_GAPS or len(np.unique(order.times)) < FEW_VALUES:
        return False
    rows = _in_order(order.times)
    own = rows if members is None else members[rows]
    return _likeness(scores_of(evidence.y[rows]), np.zeros(len(rows)), own) >= _TARGET


class Wandering(NamedTuple):
    """Whether neighbouring rows are alike in the target, and in the features at large."""

    target: bool = False
    features: bool = False


def wandering(evidence: Evidence, order: Order, members: np.ndarray | None) -> Wandering:
    """How rows are alike along an order, beyond what sorting by a column accounts for."""
    rows = _in_order(order.times)
    y, own = evidence.y[rows], rows if members is None else members[rows]
    scores, blocks = scores_of(y), np.zeros(len(rows), np.intp)
    steps = np.sign(np.diff(y))
    if not evidence.has_classes and abs(steps.sum()) > (2 * _SORTED - 1) * np.count_nonzero(steps):
        return Wandering()  # sorted by the target itself
    if _likeness(scores, blocks, own) < _TARGET:
        return Wandering()
    others = [at for at in evidence.sample if at not in order.columns]
    columns = {at: codes_of(evidence.table.numbers[rows, at]) for at in others}
    for _ in range(_MOST_KEYS):
        keys = [at for at, it in columns.items() if _is_key(it, blocks, bool(evidence.levels(at)))]
        if not keys:
            break
        key = columns.pop(min(keys, key=lambda at: count_runs(columns[at])))
        finer = np.append(0, ((np.diff(key) != 0) | (np.diff(blocks) != 0)).cumsum())
        if 4 * finer[-1] < len(rows):  # runs long enough to look within
            blocks = finer
        else:
            ranks = standardised(ranks_of(key))
            scores = residuals(scores, [ranks, ranks**2, ranks**3])
    if (target := _likeness(scores, blocks, own)) < _TARGET:
        return Wandering()
    if evidence.has_classes:  # or a file that is sorted by class would seem to wander
        blocks = blocks * (y.max() + 1) + y
    measured = [ranks_of(columns[at])[None] for at in evidence.measurements if at in columns]
    alike = np.array([_likeness(ranks, blocks, own) for ranks in measured])
    is_general = 0 < len(alike) <= 2 * np.count_nonzero(alike >= _GENERAL)
    return Wandering(True, bool(is_general or min(target, alike.max(initial=0)) >= _PLAIN))


def _is_key(codes: np.ndarray, blocks: np.ndarray, are_labels: bool) -> bool:
    """Whether the rows of each block are sorted by this column. Labels need only come in runs."""
    steps = np.diff(codes)[np.diff(blocks) == 0]
    if are_labels:
        return bool(0 < 4 * np.count_nonzero(steps) < len(steps))
    return bool((steps > 0).any() != (steps < 0).any())


def _likeness(scores: np.ndarray, blocks: np.ndarray, members: np.ndarray) -> float:
    """The correlation of neighbours within blocks, or 0 if chance may be why they are alike.

    Rows of one group are never split, so it does not count that they are alike.
    """
    blocks = codes_of(blocks)
    paired = (np.diff(blocks) == 0) & (np.diff(members) != 0)
    if (pairs := np.count_nonzero(paired)) < _FEWEST_PAIRS:
        return 0
    sizes = np.bincount(blocks)
    within = sum(((row - (np.bincount(blocks, row) / sizes)[blocks]) ** 2).sum() for row in scores)
    if within < 1e-9:
        return 0
    near = (np.diff(scores)[:, paired] ** 2).sum() / pairs
    likeness = 1 - near / (2 * within / (len(blocks) - len(sizes)))
    return likeness if likeness > _CLEAR / np.sqrt(pairs) else 0
