"""FeatureSelector with a user's model, against scikit-learn's selector around the same model.

That is RFECV with 5 folds and steps of 5%, or forward selection for an SVM. Columns are filled and
standardised first. Scores are the model's own on held-out rows, accuracy or R², in points, and
a lead is cut off at 10.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
from sklearn import ensemble, linear_model, svm
from sklearn.feature_selection import RFECV, SequentialFeatureSelector
from sklearn.preprocessing import StandardScaler

import evofs
from benchmarks.deployed import MOST_CHANGE, kept, timed
from benchmarks.measure import header, row
from benchmarks.tables import Split, split

_QUIET = {"n_jobs": 1, "verbose": -1}
MODELS: dict[str, tuple[Any, Any]] = {  # for classes, and for a quantity
    "lightgbm": (lightgbm.LGBMClassifier(**_QUIET), lightgbm.LGBMRegressor(**_QUIET)),
    "forest": (
        ensemble.RandomForestClassifier(random_state=0),
        ensemble.RandomForestRegressor(max_features=0.33, random_state=0),
    ),
    "linear": (linear_model.LogisticRegression(max_iter=1000), linear_model.Ridge()),
    "svm": (svm.SVC(), svm.SVR()),
}


def _standardised(data: Split) -> list[np.ndarray]:
    X, test_X = data.coded(), data.coded(data.test_X)
    scaler, targets = StandardScaler().fit(X), [data.y, data.test_y]
    if data.regression:
        targets = [(y - data.y.mean()) / data.y.std() for y in targets]
    return [scaler.transform(X), scaler.transform(test_X), *targets]


def compare(name: str, table: str, seed: int, cache: Path | None) -> list[float]:
    """The lead in score, both shares of columns kept, and the logarithm of the ratio of times."""
    data = split(table, seed)
    X, test_X, y, test_y = _standardised(data)
    model = MODELS[name][data.regression]

    def support(selector: Any) -> np.ndarray:
        return selector.fit(X, y).get_support()

    def score(mask: np.ndarray) -> float:
        return 100 * model.fit(X[:, mask], y).score(test_X[:, mask], test_y)

    rival = SequentialFeatureSelector(model) if name == "svm" else RFECV(model, step=0.05)
    mask, own = timed(partial(support, evofs.FeatureSelector(model, random_state=seed)))
    theirs, slow = kept(cache, (name, table, seed), partial(support, rival))
    lead = np.clip(score(mask) - score(theirs), -MOST_CHANGE, MOST_CHANGE)
    return [lead, mask.mean(), theirs.mean(), np.log(slow / own)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--tables", nargs="+", default=["college", "stroke"])
    parser.add_argument("--splits", type=int, default=1)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the rivals' answers")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # about convergence, and classes smaller than a fold
    X, _, y, _ = _standardised(split("stroke", 0))
    evofs.FeatureSelector().fit(X, y)  # loads the kernels
    header("A user's model", "Model", "lead", "kept", "rival keeps", "speed", "least speed")
    for name in options.models:
        runs = [(table, seed) for table in options.tables for seed in range(options.splits)]
        found = np.array([compare(name, *run, options.cache) for run in runs])
        lead, share, theirs, speed = found.mean(axis=0)
        error = found[:, 0].std() / np.sqrt(max(1, len(runs) - 1))
        speeds = (f"{np.exp(value):.1f}x" for value in (speed, found[:, 3].min()))
        row(name, f"{lead:+.2f} ± {error:.2f}", f"{share:.0%}", f"{theirs:.0%}", *speeds)


if __name__ == "__main__":
    main()
