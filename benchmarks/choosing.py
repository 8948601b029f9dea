"""Every optimizer at 1,000 evaluations on the 30 sets: the table and figure of docs/choosing.md.

It takes about eight minutes. With --keep, runs are saved in that file, and not repeated.
"""

import argparse
import time
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import evofs
from benchmarks.measure import EVALUATIONS, row
from benchmarks.sets import DISTINCT, load
from evofs.report.style import figure_style
from evofs.toolkit import sample_rows

FIGURE = Path(__file__).parents[1] / "docs" / "figures" / "choosing.svg"
MOST_ROWS = 1000  # three sets have more, and would take nine tenths of the time
MOST_FEATURES = 16  # for `exhaustive`
WIDE = 100  # features
UNIT, BASELINES = "bmfo", ("random", "all")
_LEFT_OUT = ("all", "relay", "exhaustive")  # the baseline, no default stages, and the optimum
_KEY = ["dataset", "method", "run"]
_COLUMNS = {
    "fitness": ("Fitness", ".4f"),
    "rank": ("Rank", ".1f"),
    "gap": ("Gap", ".4f"),
    "optimal": ("Optimal", ".0%"),
    "accuracy": ("Accuracy", ".1f"),
    "narrow": ("Narrow", ".1f"),
    "wide": ("Wide", ".1f"),
    "kept": ("Kept", ".0%"),
    "evaluations": ("Evaluations", ",.0f"),
    "time": ("Time", ".1f"),
}
_cpu: dict[str, list[float]] = {}


class Timed(evofs.Optimizer):
    """Runs a method and notes its CPU time, which other work on the machine hardly changes."""

    name = "timed"
    method: evofs.Method

    def run(self, search: evofs.Search) -> None:
        began = time.process_time()
        search.run(self.method)
        _cpu.setdefault(self.method.name, []).append(time.process_time() - began)


def measure(name: str, names: list[str], runs: int) -> pd.DataFrame:
    """One set's runs. All methods share each run's split and validation rows."""
    dataset = load(name)
    table: object = name
    if len(dataset.y) > MOST_ROWS:
        rows = sample_rows(dataset.y, MOST_ROWS, np.random.default_rng(0))
        table = dataset.values[rows], dataset.y[rows]
    methods: list[dict] = [{"name": Timed, "method": it, "label": it} for it in names]
    if UNIT in names and len(dataset.feature_names) <= MOST_FEATURES:
        methods.append({"name": "exhaustive", "budget": {"evaluations": 2**MOST_FEATURES}})
    spec = {"datasets": [table], "methods": methods, "runs": runs, "seed": 1}
    _cpu.clear()
    results = evofs.run(spec | {"budget": {"evaluations": EVALUATIONS}}, jobs=1, progress=False)
    if len(results.failures):
        raise SystemExit(f"{name}: {results.failures.iloc[0]}")
    kept = ["method", "run", "fitness", "test_accuracy", "n_selected", "n_features", "evaluations"]
    done = results.runs[kept].astype({"method": str}).assign(dataset=name)
    # The median leaves out the loading of kernels, which falls on whichever run comes first.
    return done.assign(cpu=done.method.map({it: np.median(own) for it, own in _cpu.items()}))


def summary(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each method. Means are over runs, and then over sets."""

    def grid(column: str) -> pd.DataFrame:
        return runs.pivot(index=["dataset", "run"], columns="method", values=column)

    fitness, accuracy, cpu = grid("fitness"), 100 * grid("test_accuracy"), grid("cpu")
    gaps = fitness.sub(fitness.pop("exhaustive"), axis=0).dropna()
    wide = grid("n_features")["all"] > WIDE
    columns = {
        "fitness": fitness.mean(),
        "rank": fitness.groupby("dataset").mean().rank(axis=1).mean(),
        "gap": gaps.mean(),
        "optimal": (gaps < 1e-9).mean(),
        "accuracy": accuracy.mean(),
        "narrow": accuracy[~wide].mean(),
        "wide": accuracy[wide].mean(),
        "kept": (grid("n_selected") / grid("n_features")).mean(),
        "evaluations": grid("evaluations").mean(),
        "time": cpu.sum() / cpu[UNIT].sum(),  # totals, since one run can be under a clock's tick
    }
    by_set = accuracy.sub(accuracy[UNIT], axis=0).groupby("dataset").var() / runs.run.nunique()
    error = np.sqrt(by_set.sum().median()) / len(by_set)
    print(f"Twice the standard error of a typical gap in accuracy: {2 * error:.1f}")
    small = accuracy.dropna().mean()[["exhaustive", "guided", "random"]]
    print(f"Accuracy on the sets with an optimum: {small.round(1).to_dict()}\n")
    return pd.DataFrame(columns).drop("exhaustive").sort_values("fitness")


def print_table(table: pd.DataFrame) -> None:
    row("Method", *(heading for heading, _ in _COLUMNS.values()))
    row("---", *["--:"] * len(_COLUMNS))
    for name, figures in table.iterrows():
        cells = (format(figures[column], form) for column, (_, form) in _COLUMNS.items())
        row(f"[`{name}`](catalogue.md#{name})", *cells)


def draw(table: pd.DataFrame) -> None:
    panels = {
        "fitness": "Fitness (lower is better)",
        "accuracy": "Held-out accuracy, %",
        "kept": "Share of features kept",
        "time": f"CPU time, {UNIT} = 1",
    }
    colours = ["#707070" if name in BASELINES else "#0072b2" for name in table.index]
    with figure_style(), matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "evofs"}):
        figure = Figure((8, 5.2), layout="constrained")
        all_axes = figure.subplots(1, len(panels), sharey=True)
        for axes, (column, title) in zip(all_axes, panels.items(), strict=True):
            axes.scatter(table[column], table.index, s=16, c=colours, zorder=2)
            axes.set(title=title, ylim=(len(table) - 0.4, -0.6))
            axes.grid(axis="y")
        all_axes[1].axvline(table.accuracy["all"], color="#707070", linestyle=":", linewidth=0.8)
        all_axes[3].set_xlim(left=0)
        figure.savefig(FIGURE, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4)
    parser.add_argument("--keep", type=Path, metavar="FILE.csv")
    options = parser.parse_args()
    kept = options.keep
    runs = pd.read_csv(kept) if kept and kept.exists() else pd.DataFrame(columns=_KEY)
    found = evofs.registry()
    names = [*found.classes(evofs.Optimizer), *found.classes(evofs.LocalSearch)]
    for name in DISTINCT:
        skipped = {*_LEFT_OUT, *runs.method[runs.dataset == name]}
        if missing := [it for it in names if it not in skipped]:
            new = measure(name, missing, options.runs)
            runs = pd.concat([runs, new]).drop_duplicates(_KEY) if len(runs) else new
            if kept:
                runs.to_csv(kept, index=False)
    table = summary(runs)
    print_table(table)
    draw(table)


if __name__ == "__main__":
    main()
