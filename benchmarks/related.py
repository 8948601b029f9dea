"""The false share, the true columns found and the CPU seconds of `related`, beside Boruta's.

The arguments are the tables of each kind, how many of them Boruta gets too, and the first seed.
Real tables gain a shuffled copy of each column, and their own columns count as true.
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from boruta import BorutaPy
from scipy.signal import lfilter
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from threadpoolctl import threadpool_limits

from benchmarks import tables
from benchmarks.measure import header, row
from evofs.core.grouping import Grouping
from evofs.data import Dataset
from evofs.selection.related import q_values

LEVEL = 0.1
Rng = np.random.Generator
Planted = tuple[Dataset, int]  # so many leading columns are the true ones
REAL = ("stroke", "yield", "churn")  # few, since Boruta is slow
_REAL_ROWS = 500


def dataset(
    X: np.ndarray, y: np.ndarray, groups: Grouping | None = None, categorical: tuple[int, ...] = ()
) -> Dataset:
    y = y if y.dtype.kind == "f" else y.astype(int)
    classes = () if y.dtype.kind == "f" else tuple(map(str, range(y.max() + 1)))
    names = tuple(f"x{at}" for at in range(X.shape[1]))
    return Dataset("table", X, names, y, classes, "y", categorical, groups)


def linear(rng: Rng, rows: int = 300, width: int = 30, true: int = 6) -> Planted:
    X = rng.normal(size=(rows, width))
    return dataset(X, X[:, :true] @ np.linspace(1, 0.3, true) + rng.normal(size=rows) > 0), true


def curves(rng: Rng) -> Planted:
    X = rng.normal(size=(400, 20))
    y = X[:, 0] ** 2 + 1.5 * np.sin(3 * X[:, 1]) + X[:, 2] * X[:, 3] + X[:, 4]
    return dataset(X, y + rng.normal(size=400)), 5


def xor(rng: Rng) -> Planted:
    X = rng.normal(size=(400, 10))
    return dataset(X, (X[:, 0] * X[:, 1] > 0) ^ (rng.random(400) < 0.05)), 2


def blocks(rng: Rng) -> Planted:
    causes = rng.normal(size=(200, 8))
    X = causes.repeat(5, axis=1) + 0.5 * rng.normal(size=(200, 40))
    return dataset(X, np.digitize(causes[:, :2] @ [1, 0.5] + rng.normal(size=200), [-1, 1])), 10


def mixed(rng: Rng) -> Planted:
    """Categories of 2 to 100 levels, between skewed numbers with gaps."""
    X, levels = rng.lognormal(size=(400, 16)), [20, 3, 2, 5, 20, 50, 100, 100]
    X[:, ::2] = rng.integers(levels, size=(400, 8))
    y = X[:, 0] % 2 + (X[:, 2] == 1) + np.log(X[:, 1]) / 2 + rng.normal(size=400)
    X[rng.random(X.shape) < 0.1] = np.nan
    return dataset(X, y > 1.5, categorical=tuple(range(0, 16, 2))), 3


def subjects(rng: Rng, true: int, constant: bool) -> Planted:
    """Sixty groups of unequal size. Columns are traits, measurements, or both, in turn."""
    members = np.arange(60).repeat(np.ceil(rng.lognormal(1.2, 1, 60)).astype(int))
    traits = rng.normal(size=(60, 22))[members] * np.resize([1, 1, 0], 22)
    X = traits + rng.normal(size=traits.shape) * np.resize([0, 1, 1], 22)
    y = traits[:, :true].sum(axis=1) + traits[:, -1] > 0
    if not constant:
        y = X[:, :true].sum(axis=1) + traits[:, -1] + rng.normal(size=len(X))
    return dataset(X[:, :-1], y, Grouping(members)), true


def drifting(rng: Rng, true: int) -> Planted:
    """Ten groups, each a random walk in the order of the file, with no time declared."""
    X = rng.normal(size=(10, 30, 21)).cumsum(axis=1).reshape(300, 21)
    y = X[:, :true].sum(axis=1) + X[:, -1]
    return dataset(X[:, :-1], y, Grouping(np.arange(300) // 30)), true


def series(
    rng: Rng, true: int, memory: float, trend: float = 0, season: float = 0, units: int = 1
) -> Planted:
    """Autoregressions, which are random walks at a `memory` of 1. Units share half their steps."""
    steps = np.arange(300 // units)[:, None, None]
    shocks = rng.normal(size=(len(steps), units, 21)) + rng.normal(size=(len(steps), 1, 21))
    X = lfilter([0.5**0.5], [1, -memory], shocks, axis=0) + trend * steps * rng.normal(size=21)
    X += season * np.sin(2 * np.pi * (steps / 12 + rng.random(21)))
    X, (times, members) = X.reshape(-1, 21), np.divmod(np.arange(300), units)
    y = X[:, :true].sum(axis=1) + X[:, -1]
    return dataset(X[:, :-1], y, Grouping.in_time(times, members=members)), true


def uneven_walks(rng: Rng) -> Planted:
    X = (rng.normal(size=(300, 21)) * np.sqrt(rng.exponential(size=(300, 1)))).cumsum(axis=0)
    return dataset(X[:, :-1], X[:, :3].sum(axis=1) + X[:, -1], Grouping.in_time(np.arange(300))), 3


def real(rng: Rng, name: str) -> Planted:
    frame, y = tables.load(name)
    rows = rng.permutation(len(y))[:_REAL_ROWS]
    codes = {at: frame[at].cat.codes for at in frame.select_dtypes("category")}
    X = frame.assign(**codes).replace(dict.fromkeys(codes, -1), np.nan).to_numpy(float)[rows]
    categorical = tuple(np.flatnonzero(np.tile(frame.columns.isin(codes), 2)).tolist())
    return dataset(np.hstack((X, rng.permutation(X))), y[rows], None, categorical), X.shape[1]


KINDS: dict[str, Callable[[Rng], Planted]] = {
    "noise, 300 x 30": partial(linear, true=0),
    "linear, 300 x 30": linear,
    "linear, 100 x 500": partial(linear, rows=100, width=500, true=5),
    "linear, 200 x 4": partial(linear, rows=200, width=4, true=2),
    "curves and a product": curves,
    "XOR": xor,
    "correlated blocks": blocks,
    "categories and gaps": mixed,
    "groups, noise": partial(subjects, true=0, constant=True),
    "groups, one target each": partial(subjects, true=2, constant=True),
    "groups, varying target": partial(subjects, true=3, constant=False),
    "groups that drift, noise": partial(drifting, true=0),
    "groups that drift": partial(drifting, true=3),
    "AR(0.9), noise": partial(series, true=0, memory=0.9),
    "AR(0.9)": partial(series, true=3, memory=0.9),
    "random walks, noise": partial(series, true=0, memory=1),
    "random walks": partial(series, true=3, memory=1),
    "random walks at uneven times": uneven_walks,
    "trends, noise": partial(series, true=0, memory=0.5, trend=0.05),
    "seasons, noise": partial(series, true=0, memory=0.5, season=2),
    "ten walks side by side, noise": partial(series, true=0, memory=1, units=10),
    "ten walks side by side": partial(series, true=3, memory=1, units=10),
} | {name: partial(real, name=name) for name in REAL}


def by_evofs(data: Dataset, seed: int) -> np.ndarray:
    return q_values(data, seed) <= LEVEL


def by_boruta(data: Dataset, seed: int) -> np.ndarray:
    """The confirmed columns, with forests of depth 5, within the range that BorutaPy advises."""
    forest = RandomForestRegressor(max_depth=5)
    if data.classes:
        forest = RandomForestClassifier(max_depth=5, class_weight="balanced")
    X = np.where(np.isnan(data.values), np.nanmedian(data.values, axis=0), data.values)
    return BorutaPy(forest, n_estimators="auto", random_state=seed).fit(X, data.y).support_


def measured(
    method: Callable[[Dataset, int], np.ndarray], kind: Callable[[Rng], Planted], seed: int
) -> tuple[float, int, float]:
    """The false share, the true columns found and the CPU seconds."""
    data, true = kind(np.random.default_rng(seed))
    began = time.process_time()
    listed = method(data, seed)
    taken = time.process_time() - began
    return listed[true:].sum() / max(1, listed.sum()), listed[:true].sum(), taken


def main(count: int = 40, paired: int = 1, first: int = 1000) -> None:
    figures = ("false share", "found", "seconds")
    header(
        f"Related columns at {LEVEL}: means of {count} tables, then of the first {paired}",
        "table",
        *figures,
        *(f"{figure}, {name}" for name in ("evofs", "Boruta") for figure in figures),
    )
    by_evofs(linear(np.random.default_rng(0))[0], 0)  # loads the compiled code
    seeds, results = range(first, first + count), []
    with threadpool_limits(1):
        for name, kind in KINDS.items():
            ours = [measured(by_evofs, kind, seed) for seed in seeds]
            theirs = [measured(by_boruta, kind, seed) for seed in seeds[:paired]]
            results.append(np.hstack([np.mean(it, 0) for it in (ours, ours[:paired], theirs)]))
            row(name, *results[-1])
    row("**mean**", *np.mean(results, axis=0))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
