"""What each part of `eliminate`'s rule for the size earns, on the tables of `untuned`."""

import sys
import tempfile
import warnings

import numpy as np

import evofs
from benchmarks.deployed import change, ours, split_of
from benchmarks.measure import header, row
from benchmarks.tables import FAMILIES
from benchmarks.untuned import TARGETS, write_table

RULES = {
    "default": {},
    "thrift 1": {"thrift": 1},
    "no cliff": {"cliff": None},
    "the fittest size": {"caution": 0},
    "the fittest size, thrift 1, no cliff": {"caution": 0, "thrift": 1, "cliff": None},
}


def on_table(path: str, seed: int, optimizer: dict) -> list[float]:
    mask = ours(split_of(path, seed), seed, optimizer=optimizer)
    changes = [change(path, seed, family, mask) for family in FAMILIES]
    return [*changes, 100 * mask.mean()]


def noise_kept(seed: int, optimizer: dict) -> list[int]:
    """Of three sums, a pair that tells only together, and a wide table: noise columns kept."""
    rng, counts = np.random.default_rng([seed, 1]), []
    for rows, width, true, combine in (
        (400, 20, 3, np.sum),
        (1000, 100, 2, np.prod),
        (120, 1000, 5, np.sum),
    ):
        X = rng.normal(size=(rows, width))
        y = combine(X[:, :true], axis=1) + 0.5 * rng.normal(size=rows) > 0
        mask = evofs.FeatureSelector(optimizer=optimizer, random_state=seed).fit(X, y).support_
        counts.append(mask[true:].sum())
    return counts


def main(splits: int = 4) -> None:
    warnings.simplefilter("ignore")  # the judging models', about convergence
    header(
        "The rule for the size", "Rule", *FAMILIES, "kept", "noise: 3 of 20", "a pair", "5 of 1,000"
    )
    with tempfile.TemporaryDirectory() as folder:
        paths = [write_table(name, folder) for name in TARGETS]
        for name, settings in RULES.items():
            optimizer = {"name": "eliminate"} | settings
            found = [on_table(path, seed, optimizer) for path in paths for seed in range(splits)]
            linear, boosted, share = np.mean(found, axis=0)
            noise = np.mean([noise_kept(seed, optimizer) for seed in range(10)], axis=0)
            row(
                name,
                f"{linear:+.2f}",
                f"{boosted:+.2f}",
                f"{share:.0f}%",
                *(f"{it:.1f}" for it in noise),
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
