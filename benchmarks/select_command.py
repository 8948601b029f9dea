"""`evofs select` as a whole process, report included, on all cores, beside one fit of RFECV."""

import tempfile
from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_regression

from benchmarks.measure import header, least_in_turn, row, seconds
from benchmarks.selectors import rfecv
from benchmarks.startup import process
from benchmarks.tables import Split

COMMAND = "-m|evofs|select|{folder}/table.csv|--output|{new}"


def wide_tables() -> dict[str, pd.DataFrame]:
    rng = np.random.default_rng(2)
    genes = rng.normal(size=(200, 20_000))
    is_ill = genes[:, :8].sum(axis=1) + rng.normal(size=200) > 0
    kinds, waves = rng.integers(11, size=1000), np.linspace(0, 1, 1000)
    heights = 1 + 0.25 * rng.normal(size=(11, 40))[kinds] + 0.3 * rng.normal(size=(1000, 40))
    spectra = heights @ np.exp(-(((waves - rng.random((40, 1))) / 0.02) ** 2))
    spectra += 0.05 * rng.normal(size=spectra.shape)
    tables = {"200 x 20,000": (genes, is_ill), "1,000 x 1,000, spectra": (spectra, kinds)}
    return {
        name: pd.DataFrame(X.round(4)).add_prefix("column").assign(y=[f"kind {it}" for it in y])
        for name, (X, y) in tables.items()
    }


def main() -> None:
    header("evofs select, warm", "table", "seconds", "RFECV", "times faster")
    with tempfile.TemporaryDirectory() as folder:
        for make, rows, width in (
            (make_classification, 1000, 50),
            (make_regression, 1000, 50),
            (make_classification, 4000, 100),
        ):
            X, y = make(rows, width, n_informative=8, random_state=0)
            frame = pd.DataFrame(X).add_prefix("column")
            frame.assign(y=y).to_csv(f"{folder}/table.csv", index=False)
            own = least_in_turn({"own": partial(process, COMMAND, folder)}, 3)["own"]
            rival = seconds(partial(rfecv, Split(frame, y, frame, y)), 1)
            task = make.__name__.removeprefix("make_")
            row(f"{rows:,} x {width}, {task}", own, rival, rival / own)

        header("Wide tables, on one core", "table", "seconds")
        for name, table in wide_tables().items():
            table.to_csv(f"{folder}/table.csv", index=False)
            row(name, process(f"{COMMAND}|--jobs|1", folder))

        header("A category of 50,000 levels in 120,000 rows", "table", "seconds")
        X, y = make_classification(120_000, 10, n_informative=4, random_state=0)
        levels = np.random.default_rng(0).integers(50_000, size=len(y))
        plain = pd.DataFrame(X.round(4)).add_prefix("column")
        tables = {"without": plain, "with": plain.assign(place=[f"place {n}" for n in levels])}
        for name, table in tables.items():
            table.assign(y=y).to_csv(f"{folder}/table.csv", index=False)
            row(name, process(COMMAND + "|--categorical|place" * ("place" in table), folder))


if __name__ == "__main__":
    main()
