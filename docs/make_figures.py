"""Redraw the figures of the README and the guides: `python docs/make_figures.py [PAGE ...]`.

It follows each guide as a reader would, in an empty folder, and draws what comes of that. The
picture of a LaTeX table needs pdflatex and pdftoppm, and that of a replay needs Chromium.
"""

import contextlib
import io
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from PIL import Image, ImageChops, ImageOps

import evofs
from evofs.cli import main as command
from evofs.report.style import figure_style

DOCS = Path(__file__).resolve().parent
FENCE = re.compile(r"^```([^\n]*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
BLUE, ORANGE, GREY, PALE = "#0072b2", "#d55e00", "#999999", "#eeeeee"


def follow(page: Path, run: Callable[[list[str]], int] = command) -> dict[str, Any]:
    """Run a guide's Python and commands, and save its named files. Gives its variables."""
    variables: dict[str, Any] = {"__name__": "__main__"}
    for label, text in FENCE.findall(page.read_text("utf-8")):
        if label == "python":
            exec(text, variables)
        elif label == "sh":
            if status := run(shlex.split(text)[1:]):
                raise RuntimeError(f"{text.strip()} ended with status {status}")
        elif label.startswith("json "):
            Path(label.split()[1]).write_text(text, "utf-8")
    return variables


def save(name: str, *parts: Figure | str) -> None:
    """Figures or PNG files, side by side, with few colours to keep the file small."""
    pictures = []
    for part in parts:
        source = io.BytesIO() if isinstance(part, Figure) else part
        if isinstance(part, Figure):
            part.savefig(source, format="png")
        pictures.append(Image.open(source).convert("RGB"))
    size = sum(picture.width for picture in pictures), max(picture.height for picture in pictures)
    whole, left = Image.new("RGB", size, "white"), 0
    for picture in pictures:
        whole.paste(picture, (left, 0))
        left += picture.width
    drawn = ImageChops.invert(whole).getbbox()
    whole = ImageOps.expand(whole.crop(drawn), 16, "white")
    few = whole.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    few.save(DOCS / "figures" / f"{name}.png", optimize=True)


def panels(count: int, height: float = 2.3) -> tuple[Figure, Any]:
    figure = Figure((7.2, height), layout="constrained")
    return figure, figure.subplots(1, count)


class Filmed(evofs.Optimizer):
    """Run another optimizer, and log each population so that the replay's steps hold it."""

    name = "filmed"
    swarm: evofs.Optimizer = evofs.use("bmfo")

    def run(self, search: evofs.Search) -> None:
        def log(scored: evofs.Population) -> evofs.Population:
            part.log(masks=scored.masks)
            return scored

        part = search.part(refine=log)
        part.run(self.swarm)


def swarm() -> None:
    """The class depends on the sum of 5 of 24 features, and the swarm is not told which."""
    X = np.random.default_rng(0).normal(size=(600, 24))
    informative = np.isin(np.arange(24), [2, 7, 12, 16, 21])
    y = (X[:, informative].sum(axis=1) > 0).astype(int)
    steps = evofs.watch(Filmed(), {"data": (X, y)}, seed=0).steps
    shown = steps.iloc[[0, 5, -1]]
    colours = ListedColormap([PALE, GREY, BLUE])
    with figure_style():
        figure = Figure((7.6, 1.9), layout="constrained")
        *grids, curve = figure.subplots(1, 4)
        for axes, step in zip(grids, shown.itertuples(), strict=True):
            axes.pcolormesh(step.masks * (1 + informative), cmap=colours, ec="white", lw=0.4)
            axes.set(xticks=[], yticks=[], xlabel="24 features", frame_on=False)
            axes.set_title(f"Iteration {step.iteration}")
        grids[0].set_ylabel("10 candidate subsets")
        curve.plot(steps.iteration, steps.fitness, c=ORANGE, drawstyle="steps-post")
        curve.plot(shown.iteration, shown.fitness, "o", c=ORANGE)
        curve.set(xlabel="Iteration", title="Best fitness (lower is better)")
        kinds = {"informative feature, selected": BLUE, "noise feature, selected": GREY}
        kinds["not selected"] = PALE
        handles = [Patch(color=colour, label=label) for label, colour in kinds.items()]
        figure.legend(handles=handles, loc="outside lower left", ncols=3)
        save("swarm", figure)


def watching() -> None:
    key = 'new KeyboardEvent("keydown", {key: "ArrowRight", bubbles: true})'
    step = f"document.body.dispatchEvent({key});"
    page = Path("moths.html").resolve()
    page.write_text(f"{evofs.watch('bmfo', 'wine').html}<script>{step * 3}</script>", "utf-8")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    window = ["--headless", "--no-sandbox", "--disable-gpu", "--window-size=1280,900"]
    files = ["--user-data-dir=profile", "--screenshot=replay.png", page.as_uri()]
    subprocess.run(["chromium", *quiet, *window, *files], check=True, capture_output=True)
    save("watching", "replay.png")


def columns() -> None:
    follow(DOCS / "guide-columns.md")
    found = evofs.select("pumps.csv", "failed", output="pumps_selection", jobs=1)  # runs nothing
    with figure_style():
        figure, (left, right) = panels(2, 2.9)
        found.plot("score-by-number-of-columns", left)
        found.plot("roc-curve", right)
        save("columns-answer", figure)


def paper() -> None:
    follow(DOCS / "guide-paper.md")
    save("paper-convergence", "results/study/figures/convergence.png")
    save("paper-ranks", "results/study/figures/critical-difference.png")
    Path("table.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\pagestyle{empty}"
        r"\setlength{\textwidth}{16.5cm}\setlength{\oddsidemargin}{0cm}"
        r"\begin{document}\input{results/study/tables/accuracy}\end{document}",
        "utf-8",
    )
    subprocess.run(["pdflatex", "-interaction=batchmode", "table.tex"], check=True)
    subprocess.run(
        ["pdftoppm", "-png", "-r", "200", "-singlefile", "table.pdf", "table"], check=True
    )
    save("paper-table", "table.png")


def primer() -> None:
    found = follow(DOCS / "primer.md")
    with figure_style():
        save("primer-xor", _xor(found["X"], found["y"]))
        save("primer-transfers", _transfers())
        save("primer-bias", _bias(found["knn"]))


def _xor(X: np.ndarray, y: np.ndarray) -> Figure:
    figure, (*alone, both) = panels(3)
    for rows, colour, marker in ((y, BLUE, "o"), (~y, ORANGE, "x")):
        for at, axes in enumerate(alone):
            axes.hist(X[rows, at], np.linspace(-1, 1, 7), color=colour, histtype="step", lw=1.5)
            axes.set(xlabel=f"Feature {at}", ylabel="Rows of each class", title="Alone")
        both.plot(X[rows, 0], X[rows, 1], marker, c=colour, ms=2.5)
    both.set(xlabel="Feature 0", ylabel="Feature 1", title="Together")
    return figure


def _transfers() -> Figure:
    figure, (left, right) = panels(2)
    z = np.linspace(-5, 5, 201)
    left.plot(z, 1 / (1 + np.exp(-z)), c=BLUE)
    left.fill_between([0, 1], 0.5, 1 / (1 + np.exp(-1)), color=ORANGE, alpha=0.4, lw=0)
    left.annotate("positions from 0 to 1\nreach only this", (1.2, 0.5))
    left.set(xlabel="z", ylabel="Chance that the bit is 1", title="S-shaped (s2)")
    right.plot(z, np.abs(np.tanh(z)), c=BLUE)
    right.set(xlabel="z", ylabel="Chance that the bit flips", title="V-shaped (v2)")
    return figure


def _bias(model: Any) -> Figure:
    budgets, scores = [1, 10, 30, 100, 300, 1000, 3000], []
    evaluator = {"name": "knn", "loss": "error"}
    for seed in range(10):
        X, y = np.random.default_rng(seed).random((580, 200)), np.arange(580) % 2
        for budget in budgets:
            selector = evofs.FeatureSelector(
                optimizer="ga", evaluator=evaluator, max_evaluations=budget, random_state=seed
            )
            model.fit(selector.fit_transform(X[:80], y[:80]), y[:80])
            scores.append((1 - selector.loss_, model.score(selector.transform(X[80:]), y[80:])))
    own, new = np.reshape(scores, (-1, len(budgets), 2)).mean(axis=0).T
    figure, axes = panels(1)
    axes.plot(budgets, own, "o-", c=ORANGE, label="the search's own validation")
    axes.plot(budgets, new, "s-", c=BLUE, label="500 new rows")
    axes.set(xlabel="Evaluations", ylabel="Accuracy", xscale="log")
    axes.set_title("A genetic algorithm on 80 rows of 200 random features: means of 10 tables")
    axes.set_xticks(budgets, map(str, budgets))
    axes.legend()
    return figure


if __name__ == "__main__":
    os.environ.pop("EVOFS_DATA", None)  # as a reader has it: some named sets then come from a rule
    pages = {draw.__name__: draw for draw in (swarm, columns, paper, primer, watching)}
    for name in sys.argv[1:] or pages:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            pages[name]()
