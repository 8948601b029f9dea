"""
6. Your own optimizer
=====================

An optimizer proposes masks, and the `search` does the rest: it scores them, keeps the budget
and remembers the best. Our idea is to keep a chance for each feature, draw masks from these
chances, and move the chances toward the best mask drawn. (It is known as population-based
incremental learning.) This first try has a mistake that is easy to make.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from pydantic import Field

import evofs
from evofs.testing import HiddenMask, check


class FirstTry(evofs.Optimizer):
    name = "first-try"

    def run(self, search):
        rng = np.random.default_rng()
        chances = np.full(search.n_features, 0.5)
        for _ in search.iterations():
            drawn = search.evaluate(rng.random((10, search.n_features)) < chances)
            chances += 0.1 * (drawn.best.mask - chances)


first = check(FirstTry)
print(first)

# %% [markdown]
# The check names the line. With a generator of its own, nobody could repeat a run. We mend that,
# and turn the two numbers into parameters, which evofs validates and records with the results.
# `search.log` records the optimizer's own quantities, and changes no result.


# %%
class Learner(evofs.Optimizer):
    """Draw masks from a chance for each feature, and move the chances toward the best one."""

    name = "learner"
    size: int = Field(default=10, ge=2, description="Masks drawn in an iteration.")
    rate: float = Field(default=0.1, gt=0, le=1, description="How far the chances move.")

    def run(self, search):
        chances = np.full(search.n_features, 0.5)
        for _ in search.iterations():
            drawn = search.evaluate(search.rng.random((self.size, search.n_features)) < chances)
            search.log(
                undecided=np.sum((chances > 0.1) & (chances < 0.9)),
                chance=np.tile(chances, (self.size, 1)),
                winner=drawn.best,
            )
            chances += self.rate * (drawn.best.mask - chances)


second = check(Learner)
print(second)

# %% [markdown]
# Watch it learn
# --------------
#
# A replay shows what was logged. A number, `undecided`, becomes a curve. A solution, `winner`,
# is shown with the masks as their leader. A row for each mask, `chance`, can colour their cells:
# choose it under *Show*, and press Play to see the chances drift from 0.5 toward 0 or 1.

# %%
replay = evofs.watch(Learner(), "breast_cancer", budget={"evaluations": 600})
print("To play it in a browser, open", replay.save("replays/learner.html"))
replay

# %% [markdown]
# Tune it on a toy
# ----------------
#
# Too low a rate learns slowly. Too high a rate settles on the first good masks, wrong bits and all.

# %%
rates = [0.01, 0.03, 0.1, 0.3, 0.9]
runs = [
    [evofs.minimize(HiddenMask(), 100, Learner(rate=rate), 1000, seed) for seed in range(10)]
    for rate in rates
]
wrong = np.array([[100 * run.fitness for run in row] for row in runs])

_, axes = plt.subplots(layout="constrained")
axes.errorbar(rates, wrong.mean(axis=1), wrong.std(axis=1), marker="o", capsize=3)
axes.set(xlabel="rate", ylabel="wrong bits of 100 (mean and deviation)", xscale="log")
plt.show()

# %% [markdown]
# Compare it on data
# ------------------
#
# A study gives every method the same splits and budget, and adds `all`, which keeps every feature.

# %%
spec = {
    "datasets": ["breast_cancer"],
    "methods": [Learner(), "bmfo", "random"],
    "budget": {"evaluations": 500},
    "runs": 10,
}
results = evofs.run(spec, jobs=1, progress=False)
means = results.runs.groupby("method")[["fitness", "test_accuracy", "n_selected"]].mean()
print(means.round(3))

_, panels = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
results.plot("boxplots-fitness", ax=panels[0])
results.plot("boxplots", ax=panels[1])
plt.show()

# %% [markdown]
# The learner reaches a better fitness than random search, so it is a working optimizer. On
# held-out rows, though, all four lie within about a point of each other: here selection buys fewer
# columns, not more accuracy. A fair report says both.
#
# Exercise
# --------
#
# Once a chance nears 0 or 1, its bit hardly ever changes again. Keep the chances between
# `1 / search.n_features` and 1 minus that, and draw the picture of rates again. Then run
# `evofs new my-learner` in a terminal, move your rule into the file, and race it on nine sets.
