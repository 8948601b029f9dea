"""Held-out accuracy of `guided` and its rivals, as Markdown tables.

Every method gets the same splits: 66/34, min-max scaling, 5-NN. With --output, finished runs are
kept there and not repeated.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import evofs
from benchmarks.measure import PAPERS_KNN
from benchmarks.sets import DISTINCT, load, wide_sets

METHODS = {
    "guided": {},
    "all": {},
    "bmfo": {"evaluator": PAPERS_KNN},
    "bda-sa": {"evaluator": PAPERS_KNN},
    "k-best": {},
    "trees": {},
    "forward": {},
}
# Forward selection fits five models for each column at each step: minutes a run on wide sets.
FORWARD_RUNS, FORWARD_COLUMNS = 5, 100
SEEN = "asu/prostate-ge"  # `guided` was developed on another copy of these rows


def measure(method: str, options: argparse.Namespace) -> pd.DataFrame:
    """One method's runs, indexed by set and run."""
    sets, runs = options.sets, options.runs
    if method == "forward":
        sets = [name for name in sets if load(name).values.shape[1] <= FORWARD_COLUMNS]
        runs = min(runs, FORWARD_RUNS)
    spec = {
        "datasets": sets,
        "methods": [{"name": method, **METHODS[method]}],
        "plugins": [str(Path(__file__).with_name("rivals.py"))],
        "runs": runs,
        "test": 0.34,
        "seed": options.seed,
    }
    output = options.output / method if options.output else False
    results = evofs.run(spec, options.jobs, output=output, report=False)
    if len(results.failures):
        raise SystemExit(f"{method} failed: {results.failures.error.iloc[0]}")
    runs = results.scores[results.scores.method == method].astype({"dataset": str})
    runs = runs.set_index(["dataset", "run"])
    return runs.assign(
        accuracy=100 * runs.test_accuracy, share=100 * runs.n_selected / runs.n_features
    )


def by_set(values: pd.Series) -> pd.Series:
    return values.dropna().groupby("dataset", sort=False).mean()


def lead(ours: pd.DataFrame, theirs: pd.DataFrame) -> str:
    """The mean lead over sets, and twice its standard error over the random splits."""
    gaps = (ours.accuracy - theirs.accuracy).dropna().groupby("dataset")
    error = np.sqrt((gaps.var() / gaps.size()).sum()) / gaps.ngroups
    return f"{gaps.mean().mean():+.2f} ± {2 * error:.2f}"


def overview(runs: dict[str, pd.DataFrame]) -> list[list[str]]:
    rows = [["Method", "Sets", "Accuracy", "Kept", "Lead of guided", "Won, tied, lost"]]
    for method, theirs in runs.items():
        accuracy, share = by_set(theirs.accuracy), by_set(theirs.share)
        gaps = by_set(runs["guided"].accuracy - theirs.accuracy)
        leads = [
            lead(runs["guided"], theirs),
            f"{(gaps > 0.5).sum()}, {(gaps.abs() <= 0.5).sum()}, {(gaps < -0.5).sum()}",
        ]
        figures = [str(len(accuracy)), f"{accuracy.mean():.2f}", f"{share.mean():.1f}%"]
        rows.append([method, *figures, *([""] * len(leads) if method == "guided" else leads)])
    return rows


def each_set(runs: dict[str, pd.DataFrame]) -> list[list[str]]:
    accuracy = pd.DataFrame({method: by_set(theirs.accuracy) for method, theirs in runs.items()})
    kept, columns = by_set(runs["guided"].n_selected), by_set(runs["guided"].n_features)
    rows = [["Set", "Features", "guided keeps", *runs]]
    for name in kept.index:
        scores = ["" if np.isnan(score) else f"{score:.1f}" for score in accuracy.loc[name]]
        rows.append([Path(name).name, f"{columns[name]:.0f}", f"{kept[name]:.1f}", *scores])
    return rows


def markdown(rows: list[list[str]]) -> str:
    rule = ["---"] + ["--:"] * (len(rows[0]) - 1)
    return "".join(f"| {' | '.join(row)} |\n" for row in (rows[0], rule, *rows[1:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=DISTINCT, help="by default, the papers' 30")
    parser.add_argument("--wide", action="store_true", help="take the untuned asu sets instead")
    parser.add_argument("--rivals", nargs="*", choices=list(METHODS)[1:], default=list(METHODS)[1:])
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--output", type=Path)
    options = parser.parse_args()
    if options.wide:
        options.sets = [name for name in wide_sets() if name != SEEN]
        options.rivals = [name for name in options.rivals if name != "forward"]
    runs = {method: measure(method, options) for method in ("guided", *options.rivals)}
    print(markdown(overview(runs)), markdown(each_set(runs)), sep="\n")


if __name__ == "__main__":
    main()
