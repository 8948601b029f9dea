"""Whole 1-NN runs with five inner folds on the asu sets, against scikit-learn's loop.

Sets that are not in EVOFS_DATA are left out. `--tables` takes CSV files in their place, such as
those of `untuned`; a quantity is then cut at its median into two classes.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier

import evofs
from benchmarks.measure import header, row, seconds, summarise
from benchmarks.sets import load, wide_sets
from benchmarks.tables import split
from evofs_plugins.evaluators.knn.knn import NearestNeighbours

METHODS = ("bpso", "bmfo", "bda-sa", "sa", "sffs", "sfe")
_SAMPLE = 6  # masks of each run that scikit-learn is timed on
_seen: dict[object, tuple] = {}


class Noted(NearestNeighbours):
    """Notes the rows that it gets, and the masks."""

    def bind(self, X, y, groups, rng):
        loss, noted = super().bind(X, y, groups, rng), []
        _seen[rng] = X, y, noted
        return lambda masks: noted.append(masks) or loss(masks)


def loop_seconds(X: np.ndarray, y: np.ndarray, masks: np.ndarray) -> float:
    """The mean for one mask: a fit and a prediction on each fold."""
    with warnings.catch_warnings(action="ignore"):  # a class may have fewer rows than folds
        folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))

    def loop() -> None:
        for columns in (X[:, mask] for mask in masks):
            for known, scored in folds:
                KNeighborsClassifier(1).fit(columns[known], y[known]).predict(columns[scored])

    return seconds(loop, 1) / len(masks)


def compare(table: dict, method: str) -> tuple[float, float]:
    """Times faster, if the loop computes every evaluation, and if it skips cache hits too."""
    evaluator = Noted(k=1, validation=5, loss="balanced_error")
    spec = {"datasets": [table], "methods": [method], "evaluator": evaluator, "test": 0.1}
    _seen.clear()
    began = time.perf_counter()
    run = evofs.run(spec | {"runs": 1}, jobs=1, progress=False).scores.iloc[0]
    ours = time.perf_counter() - began
    X, y, noted = max(_seen.values(), key=lambda seen: len(seen[2]))
    masks = np.concatenate(noted)
    each = loop_seconds(X, y, masks[(np.arange(_SAMPLE) * 2 + 1) * len(masks) // (2 * _SAMPLE)])
    return each * run.evaluations / ours, each * (run.evaluations - run.cache_hits) / ours


def arrays(name: str) -> tuple[np.ndarray, np.ndarray]:
    if not name.endswith(".csv"):
        dataset = load(name)
        return dataset.values, dataset.y
    data = split(name, 0)
    return data.coded(), data.y > np.median(data.y) if data.regression else data.y


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=METHODS)
    parser.add_argument("--tables", nargs="+")
    options = parser.parse_args()
    columns = (title for it in options.methods for title in (it, "without cache hits"))
    header("Times faster than scikit-learn, for 1,000 evaluations", "set", *columns)
    rows = []
    for name in options.tables or wide_sets():
        table = {"data": arrays(name), "as_is": True}
        if not rows:
            compare(table, "bmfo")  # loads the kernels
        rows.append([ratio for method in options.methods for ratio in compare(table, method)])
        row(Path(name).stem, *rows[-1])
    summarise(rows)


if __name__ == "__main__":
    main()
