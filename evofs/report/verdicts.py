"""Whether a difference in held-out score would hold on new data, given how the rows were split.

For n runs whose differences have variance s², the variance of the mean difference is
s² (1 / n + overlap) + shared. In time order, w is the number of rows that some run tests, over
the number that one run tests.

    Splits                     overlap                        shared   degrees of freedom
    a held-out share, folds    test rows / training rows      0        n - 1
    a test file                0                              below    n - 1
    in time order, w >= 2.5    at least 1 / (w - 1)           0        at most 2 w - 1
    in time order, w < 2.5     at least min(1 / (w - 1), 2)   below    n - 1

With groups, the degrees of freedom are also fewer than the groups.

`shared` is the variance of one test row, summed over the two methods and divided by the number of
test rows, or of groups among them. For a mean score a, that of one row is a (1 - a) for accuracy;
(a - low) (high - a) over the share of the rarest class for other measures with two bounds; and
2 (a - bound)² for those with one. This assumes independent test rows and, for R², normal residuals.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from evofs.report.statistics import T_LEVEL, Estimate, corrected_t

if TYPE_CHECKING:
    from evofs.study.results.results import Results
    from evofs.study.spec.measures import MeasureInfo

_FEW_PERIODS = 2.5  # forward splits whose test rows span fewer test periods are nearly one split


class Standing(StrEnum):
    """How a method fares against another."""

    WIN = "win"
    TIE = "tie"
    LOSS = "loss"
    UNKNOWN = "not enough to say"


def verdict(gain: float, p_value: float, level: float = T_LEVEL) -> Standing:
    """The verdict on a method that is better by `gain`."""
    if math.isnan(p_value):
        return Standing.UNKNOWN
    return Standing.TIE if p_value >= level else Standing.WIN if gain > 0 else Standing.LOSS


@dataclass(frozen=True)
class Splits:
    """How the runs on a data set share their rows, which the corrected t-test must allow for.

    `n_independent` counts the groups among its `rows`. `tested_rows` is given for splits in time
    order: the rows that some run holds out. `rarest_share` is that of the rarest class.
    `same_folds` is the number of folds, if every repetition has the same ones.
    """

    n_train: float
    n_test: float
    fixed_test: bool = False
    n_independent: int | None = None
    tested_rows: int | None = None
    rarest_share: float = 1.0
    rows: int | None = None
    same_folds: int | None = None

    @classmethod
    def of(cls, results: Results, dataset: str) -> Splits:
        """The splits of a data set that has finished runs."""
        return cls.of_each(results)[dataset]

    @classmethod
    def of_each(cls, results: Results) -> dict[str, Splits]:
        """The splits of each data set that has finished runs."""
        sizes = results.scores.groupby("dataset", observed=True)[["n_train", "n_test"]].mean()
        known = ("fixed_test", "n_independent", "tested_rows", "rarest_share", "rows")
        found = {}
        for name, *size in sizes.itertuples():
            facts = {key: it for key, it in results.datasets[name].items() if key in known}
            if results.has_same_folds:
                facts["same_folds"] = results.datasets[name]["folds"]
            found[name] = cls(*size, **facts)
        return found

    def interval(self, scores: ArrayLike, measure: MeasureInfo) -> Estimate:
        """The mean of a method's scores, with a 95% interval within the measure's bounds."""
        scores = self._by_split(np.asarray(scores, float))
        mean, low, high, p_value = self._estimate(scores, [scores], measure, 0.95)
        low, high = np.clip([low, high], *measure.bounds).tolist()
        return Estimate(mean, low, high, p_value)

    def difference(
        self, own: ArrayLike, other: ArrayLike, measure: MeasureInfo, level: float = T_LEVEL
    ) -> Estimate:
        """`own` less `other`, which is paired with it or a constant. The interval suits `level`."""
        sides = [np.asarray(side, float) for side in (own, other)]
        gains = sides[0] - sides[1]
        scores = [side[~np.isnan(gains)] for side in sides if side.ndim]
        return self._estimate(self._by_split(gains), scores, measure, 1 - level)

    def _by_split(self, values: np.ndarray) -> np.ndarray:
        """One value for each split that has any. Runs that repeat a split are not new evidence."""
        known = np.flatnonzero(~np.isnan(values))
        if not self.same_folds:
            return values[known]
        fold = np.unique(known % self.same_folds, return_inverse=True)[1]
        return np.bincount(fold, values[known]) / np.bincount(fold)

    def _estimate(
        self, values: np.ndarray, scores: list[np.ndarray], measure: MeasureInfo, confidence: float
    ) -> Estimate:
        overlap = 0.0 if self.fixed_test else self.n_test / self.n_train
        shared, independent, periods = 0.0, self.n_independent or math.inf, math.inf
        if self.tested_rows and not self.fixed_test:
            # Forward splits test only the later rows, so they overlap more than random ones.
            periods = self.tested_rows / self.n_test
            overlap = max(overlap, 1 / max(periods - 1, 0.5))
        if len(values) and (self.fixed_test or periods < _FEW_PERIODS):
            # The runs share the luck of their test rows. Methods tend to miss the same rows, so
            # the sum of their variances errs on the safe side.
            rows = self.n_test if self.fixed_test else self.n_test * periods
            rows *= min(1, independent / (self.rows or self.n_train + self.n_test))
            shared = sum(self._row_variance(side.mean(), measure) for side in scores) / rows
        else:
            independent = min(independent, 2 * periods)
        step = 1 / self.n_test if math.isfinite(measure.bounds[1] - measure.bounds[0]) else 0.0
        return corrected_t(
            values, overlap, confidence, shared, resolution=step, independent=independent
        )

    def _row_variance(self, mean: float, measure: MeasureInfo) -> float:
        """At most what one test row adds: binomial within two bounds, chi-squared from one."""
        gaps = [abs(mean - bound) for bound in measure.bounds if math.isfinite(bound)]
        if len(gaps) < 2:
            return 2 * (gaps[0] if gaps else mean) ** 2
        # Accuracy rests on every row; the other measures may rest on the rarest class alone.
        return gaps[0] * gaps[1] / (1 if measure.column == "test_accuracy" else self.rarest_share)
