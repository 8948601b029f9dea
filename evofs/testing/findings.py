"""Measurements that say whether a sound method is also a useful one."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evofs.core.budget import Budget
from evofs.core.components import build
from evofs.core.errors import InputError
from evofs.core.kinds import LocalSearch, Optimizer
from evofs.problem.problem import Problem
from evofs.testing.toy import HiddenMask, Run, flat, training_rows

_BUDGET = Budget(evaluations=1000)


@dataclass(frozen=True)
class Race:
    """Mean wrong bits on the hidden-mask toy: the method's, at random, and when it is misled."""

    n_features: int
    wrong: float
    wrong_at_random: float
    wrong_when_misled: float
    beats_random: bool
    evaluations: float

    def __str__(self) -> str:
        if not self.wrong and not self.wrong_at_random:
            return f"Finds a hidden mask of {self.n_features} bits, but so does random search."
        used = f" It used {self.evaluations:.0f}." if self.evaluations < 900 else ""
        if not self.beats_random and self.wrong < self.wrong_at_random:
            used += " It has to lead both clearly: a lead on coin flips alone can be a lucky habit."
        return (
            f"{'Beats' if self.beats_random else 'Does not beat'} random search: "
            f"{self.wrong:.1f} wrong bits on a hidden mask of {self.n_features}, against "
            f"{self.wrong_at_random:.1f} for coin flips and {self.wrong_when_misled:.1f} for the "
            f"masks that it tries when it seeks another one, with {_BUDGET.evaluations:,} "
            f"evaluations.{used}"
        )


def race(method: Any, n_features: int = 100, runs: int = 6, table: bool = False) -> Race:
    """Whether `method` learns: it must lead two random searches by three standard errors.

    One flips coins. The other is the best of the masks that the method itself tries while it seeks
    another hidden mask, so that a lucky habit, such as sparse masks, earns nothing.
    """

    def seek(runner: Any, toy: HiddenMask, seed: int) -> Run:
        problem = Problem(n_features, training_rows(toy) if table else None)
        return Run(build(runner, Optimizer, LocalSearch), problem, toy, seed, _BUDGET)

    wrong, used = np.empty((runs, 3)), 0
    for seed in range(runs):
        toy, decoy = HiddenMask(n_features, seed), HiddenMask(n_features, runs + seed)
        own, rivals = (
            seek(method, toy, seed),
            (seek("random", toy, seed), seek(method, decoy, seed)),
        )
        wrong[seed] = own.search.best.fitness, *(toy(rival.masks).min() for rival in rivals)
        used += own.search.evaluations
    means, variances = wrong.mean(axis=0), wrong.var(axis=0, ddof=1) / runs
    leads = means[1:] - means[0] > 3 * np.sqrt(variances[1:] + variances[0])
    own_bits, at_random, misled = (means * n_features).tolist()
    return Race(n_features, own_bits, at_random, misled, bool(leads.all()), used / runs)


class Drift(NamedTuple):
    """The share of bits that are on in the first batch and near the end, when all masks tie."""

    first: float
    last: float

    @property
    def toward(self) -> str | None:
        """Which masks it drifts toward: "full", "empty" or None."""
        if abs(self.last - self.first) < 0.1 or abs(self.last - 0.5) < 0.1:
            return None
        return "full" if self.last > self.first else "empty"

    def __str__(self) -> str:
        hints = {
            None: " It only moves to even odds." * (abs(self.last - self.first) >= 0.1),
            "full": " Is an S-shaped curve given bits or positions?",
            "empty": " That is expected if it follows search.best, which prefers the smaller of "
            "equal masks; else look for real values stored as integers.",
        }
        return (
            f"{'Drifts' if self.toward else 'Does not drift'} toward "
            f"{self.toward or 'full or empty'} masks on a flat loss: {self.first:.0%} of the bits "
            f"are on at first, and {self.last:.0%} at the end.{hints[self.toward]}"
        )


def drift(method: Any, n_features: int = 100, runs: int = 4) -> Drift:
    """Where `method` takes its masks when no mask is better than another."""
    shares = []
    for seed in range(runs):
        run = Run(build(method, Optimizer, LocalSearch), Problem(n_features), flat, seed, _BUDGET)
        shares.append((run.batches[0].mean(), run.masks[len(run.masks) * 3 // 4 :].mean()))
    return Drift(*np.mean(shares, axis=0).tolist())


def race_and_drift(method: Any, n_features: int = 100, table: bool = False) -> dict[str, object]:
    """Both findings, as far as the method accepts their problems."""
    found: dict[str, object] = {}
    with suppress(InputError):
        found["race"] = race(method, n_features, table=table)
    if table:
        return found | {"needs_table": "Needs a table, so evofs.minimize cannot use it."}
    with suppress(InputError):
        found["drift"] = drift(method, n_features)
    return found
