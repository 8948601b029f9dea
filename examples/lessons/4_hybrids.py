"""
4. Hybrids
==========

A swarm takes long strides but is poor at the last details. A local search, such as simulated
annealing, changes one or two bits at a time. A *relay* runs one after the other. A *memetic*
hybrid interrupts the swarm now and then to refine its best mask.

The problem is a hidden mask of 200 bits, and every method gets the same 1,000 evaluations.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np

import evofs
from evofs.testing import HiddenMask

BITS, BUDGET = 200, 1000
hot = {"name": "sa", "preset": "paper"}
methods = {
    "dragonfly": "bda",
    "annealing": "sa",
    "relay": {"name": "relay", "stages": ["bda", "sa"], "shares": [0.3, 0.7]},
    "relay, too hot": {"name": "relay", "stages": ["bda", hot], "shares": [0.3, 0.7]},
    "memetic": {"name": "memetic", "optimizer": "bda", "local_search": "sa"},
}


def wrong_bits(method, seed):
    """The wrong bits of every mask that one run scores, in order."""
    run = evofs.minimize(HiddenMask(BITS, seed), BITS, method, BUDGET, seed, trace=True)
    return BITS * np.concatenate([batch.fitness for batch in run.trace])


best = {}
figure, axes = plt.subplots(layout="constrained")
for label, method in methods.items():
    runs = [wrong_bits(method, seed) for seed in range(10)]
    best[label] = np.minimum.accumulate(runs, axis=1).mean(axis=0)
    axes.plot(best[label], "--" if "hot" in label else "-", label=label)
    print(f"{label:15} {best[label][-1]:.1f} wrong bits")
axes.axvline(0.3 * BUDGET, color="grey", linestyle=":", label="the relays hand over")
axes.set(xlabel="evaluations", ylabel="wrong bits in the best mask (mean of 10 runs)")
figure.legend(loc="outside upper center", ncols=3)
plt.show()

# %% [markdown]
# The dragonflies lead for the first few dozen evaluations, and then gain slowly. The relay and the
# memetic hybrid both end far below them, which looks like a triumph of the mixture. But annealing
# alone does better still, because this problem has no local optimum to trap it. Compare a hybrid
# with *each* of its parts, at equal evaluations.
#
# Why the hot relay gains next to nothing
# ---------------------------------------
#
# Annealing takes a worse mask with the chance exp(-rise / temperature). The preset `paper` starts
# at twice the number of features, here 400, while one wrong bit costs 0.005. So it takes nearly
# every move, and wanders away from the mask that it was handed.

# %%
walks = {label: wrong_bits(methods[label], 0) for label in ["relay", "relay, too hot"]}
_, axes = plt.subplots(layout="constrained")
for label, walk in walks.items():
    axes.plot(walk, ".", markersize=3, label=label)
axes.set(xlabel="evaluations", ylabel="wrong bits in each mask scored (one run)")
axes.legend()
plt.show()

# %% [markdown]
# Watch the handover
# ------------------
#
# Here are two relays on real data with 30 features, so the hot one starts at 60. Press Play. They
# are the same run until annealing takes over. From then on the rows are no longer dragonflies, but
# the moves that one walk tries. The cool walk stays within a few bits of the best mask, and
# improves it. The hot one soon looks nothing like it.

# %%
walkers = {"cool": "sa", "hot": {"name": "sa", "temperature": 60}}
relays = [
    {"name": "relay", "stages": ["bda", walker], "shares": [0.3, 0.7], "label": label}
    for label, walker in walkers.items()
]
replay = evofs.watch(relays, "breast_cancer", seed=2)
print("To play it in a browser, open", replay.save("replays/hybrids.html"))
replay

# %% [markdown]
# Exercise
# --------
#
# Plot the relay's final result against the swarm's share of the budget, from 0.05 to 0.95. Then
# try real data, which has local optima: compare the same methods in
# `evofs.run({"datasets": ["breast_cancer"], "methods": ["bda", "sa", "bda-sa"]})`, and print its
# `summary[["method", "fitness_mean", "test_accuracy_mean"]]`. Does the order by fitness change?
# Does the held-out accuracy follow it?
