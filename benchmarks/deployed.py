"""Lists of columns from evofs and its rivals, judged by the models that people deploy.

Prints Markdown tables: each selector at its own size, at exactly 4 and 10 columns, and how well
the lists of two seeds agree. Scores are the change from all columns, in points of AUC or R², cut
off at 10. The standard errors are over the tables.
"""

import argparse
import json
import time
import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import evofs
from benchmarks.measure import header, row
from benchmarks.selectors import ORDERS, OWN_SIZE
from benchmarks.tables import FAMILIES, MIXED, Split, load, split

PARTS = ("own", "fixed", "seeds")
MOST_CHANGE = 10  # points; one wild R² would otherwise decide the mean
split_of = cache(split)


def timed(select: Callable[[], Any]) -> tuple[Any, float]:
    began = time.process_time()
    return select(), time.process_time() - began


def kept(folder: Path | None, key: tuple, select: Callable[[], np.ndarray]) -> tuple[Any, float]:
    """A rival's answer and its CPU seconds, from `folder` if it has been there before."""
    path = folder and folder / ("-".join(Path(str(part)).stem for part in key) + ".json")
    if path and path.exists():
        answer, seconds = json.loads(path.read_text())
        return np.array(answer), seconds
    answer, seconds = timed(select)
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps([answer.tolist(), seconds]))
    return answer, seconds


def ours(data: Split, seed: int, **settings: Any) -> np.ndarray:
    selector = evofs.FeatureSelector(random_state=seed, as_is=True, **settings)
    return selector.fit(data.X, data.y).support_


@cache
def _score(table: str, seed: int, family: str, mask: bytes) -> float:
    return split_of(table, seed).score(family, np.frombuffer(mask, bool))


def change(table: str, seed: int, family: str, mask: np.ndarray) -> float:
    own, every = (_score(table, seed, family, m.tobytes()) for m in (mask, np.ones_like(mask)))
    return float(np.clip(own - every, -MOST_CHANGE, MOST_CHANGE))


def own_size(options: argparse.Namespace) -> None:
    def run(name: str, table: str, seed: int) -> list[float]:
        data = split_of(table, seed)
        if name in OWN_SIZE:
            select = OWN_SIZE[name]
            key = select.__name__, table, seed
            mask, seconds = kept(options.cache, key, partial(select, data))
        else:
            mask, seconds = timed(partial(ours, data, seed, evaluator=name))
        return [*(change(table, seed, f, mask) for f in FAMILIES), 100 * mask.mean(), seconds]

    found = {}
    for name in ("auto", *options.rivals):
        seeds = range(options.splits)
        found[name] = np.mean([[run(name, t, s) for s in seeds] for t in options.tables], axis=1)
    times = found.get("RFECV", found["auto"])[:, 3]
    header("At its own size", "Selector", *FAMILIES, "kept", "speed")
    for name, tables in found.items():
        means, errors = tables.mean(axis=0), tables.std(axis=0) / np.sqrt(max(1, len(tables) - 1))
        speed = np.exp(np.log(times / tables[:, 3]).mean())
        changes = (f"{means[at]:+.1f} ± {errors[at]:.1f}" for at in range(len(FAMILIES)))
        row(name, *changes, f"{means[2]:.0f}%", f"{speed:.1f}x")
    header("auto on each table", "Table", "columns", *FAMILIES, "kept", "speed")
    for table, (*changes, share, own), slow in zip(
        options.tables, found["auto"], times, strict=True
    ):
        shown = (f"{value:+.1f}" for value in changes)
        row(
            Path(table).stem, load(table)[0].shape[1], *shown, f"{share:.0f}%", f"{slow / own:.0f}x"
        )


def fixed_size(options: argparse.Namespace) -> None:
    def mask(name: str, table: str, seed: int, family: str, size: int) -> np.ndarray:
        data = split_of(table, seed)
        if name in ORDERS:
            key = ORDERS[name].__name__, table, seed
            order = kept(options.cache, key, partial(ORDERS[name], data))[0]
            return np.isin(np.arange(data.X.shape[1]), order[:size])
        model = "trees" if family == "boosted" else "ridge" if data.regression else "logistic"
        return ours(data, seed, evaluator=model, min_features=size, max_features=size)

    cases = [(family, size) for family in FAMILIES for size in (4, 10)]
    runs = [(table, seed) for table in options.tables for seed in range(options.splits)]
    header("At a fixed size", "Selector", *(f"{family}, {size}" for family, size in cases))
    for name in ("evofs", *ORDERS):
        changes = [[change(*r, f, mask(name, *r, f, size)) for r in runs] for f, size in cases]
        row(name, *(f"{mean:+.2f}" for mean in np.mean(changes, axis=1)))


def agreement(options: argparse.Namespace) -> None:
    header("Of the columns that either of two seeds chose, those in both", "Evaluator", "share")
    for evaluator in ("auto", "knn"):
        shares = []
        for table in options.tables:
            masks = np.array([ours(split_of(table, 0), s, evaluator=evaluator) for s in range(3)])
            others = np.roll(masks, 1, axis=0)
            shares.append((masks & others).sum(axis=1) / (masks | others).sum(axis=1))
        row(evaluator, f"{np.mean(shares):.0%}")


def main() -> None:
    rivals = ["knn", *OWN_SIZE]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", default=MIXED)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rivals", nargs="*", choices=rivals, default=rivals)
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the rivals' answers")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # the rivals', about convergence and constant columns
    for evaluator in ("auto", "knn"):  # loads the kernels
        ours(split_of(options.tables[0], 0), 0, evaluator=evaluator)
    for part, report in zip(PARTS, (own_size, fixed_size, agreement), strict=True):
        if part in options.parts:
            report(options)


if __name__ == "__main__":
    main()
