"""What the trees' pool of columns, and their fewer rounds for many classes, earn under `auto`.

Neither was chosen on these tables. Scores are as in `deployed`, and each error is that of the
difference from the default.
"""

import tempfile
import warnings
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.deployed import change, ours, split_of, timed
from benchmarks.measure import header, row
from benchmarks.sets import load
from benchmarks.tables import FAMILIES
from evofs_plugins.evaluators.trees import _fold_model

FEW_CLASSES = ("alzheimer", "caravan", "permeability", "medical17/colon", "asu/arcene", "asu/pcmac")
MANY_CLASSES = ("tissue", "uci18/penglungew", "asu/yale", "asu/pixraw10p", "asu/orl", "asu/isolet")
NO_POOL = {"every column in every tree": {"pool": 10**9}}
AS_FOR_FEW = {"the settings for few classes": {"trees": 30, "rate": 0.18, "pool": 64}}


def written(name: str, folder: str) -> str:
    dataset, path = load(name), Path(folder, f"{Path(name).name}.csv")
    labels = [f"class {number}" for number in dataset.y]
    pd.DataFrame(dataset.values).add_prefix("x").assign(y=labels).to_csv(path, index=False)
    return str(path)


def on_table(table: str, seed: int, settings: dict) -> list[float]:
    def booster(*arguments, real=_fold_model.Booster):
        own = _fold_model.Settings(*arguments[3:])._replace(**settings)
        return real(*arguments[:3], *own)

    with patch.object(_fold_model, "Booster", booster):
        mask, seconds = timed(partial(ours, split_of(table, seed), seed))
    return [*(change(table, seed, it, mask) for it in FAMILIES), *np.log([mask.sum(), seconds])]


def compare(title: str, names: tuple[str, ...], rules: dict[str, dict], splits: int) -> None:
    header(title, "Rule", *FAMILIES, "columns kept", "seconds")
    with tempfile.TemporaryDirectory() as folder:
        tables = [written(name, folder) if "/" in name else name for name in names]
        runs, first = [(table, seed) for table in tables for seed in range(splits)], None
        for name, settings in ({"default": {}} | rules).items():
            found = np.array([on_table(*run, settings) for run in runs])
            first = found if first is None else first
            means, errors = found.mean(axis=0), (found - first).std(axis=0) / len(runs) ** 0.5
            scores = (f"{means[at]:+.1f} ± {errors[at]:.1f}" for at in range(len(FAMILIES)))
            row(name, *scores, *np.exp(means[2:]))


def main() -> None:
    warnings.simplefilter("ignore")  # the judging models', about convergence
    ours(split_of(FEW_CLASSES[0], 0), 0)  # loads the kernels
    compare("Two classes or a quantity", FEW_CLASSES, NO_POOL, splits=10)
    # Fewer splits, since the judging models are slow on many classes.
    compare("Many classes", MANY_CLASSES, AS_FOR_FEW | NO_POOL, splits=5)


if __name__ == "__main__":
    main()
