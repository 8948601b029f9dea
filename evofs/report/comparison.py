"""From a value for each data set, method and run to its means, tests, ranks and verdicts."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from evofs.report import statistics
from evofs.report.ranks import MeanRanks
from evofs.report.statistics import LEVEL, T_LEVEL
from evofs.report.verdicts import Splits, Standing, verdict
from evofs.study.spec.measures import MeasureInfo

CORRECTED_T, SIGNED_RANK, RANK_SUM = "corrected-t", "signed-rank", "rank-sum"
Pair = tuple[str, str]


class TestRow(NamedTuple):
    """One test of a method against a reference: a row of tests.csv."""

    dataset: str | None
    measure: str
    method: str | None
    reference: str | None
    test: str
    n: int
    difference: float = math.nan
    low: float = math.nan
    high: float = math.nan
    effect: float = math.nan
    p_value: float = math.nan
    p_adjusted: float = math.nan
    verdict: Standing | None = None


def by_label(results: Iterable[TestRow]) -> dict[str, TestRow]:
    """Results against one reference, by method."""
    return {str(row.method): row for row in results}


@dataclass(frozen=True)
class Design:
    """What is compared, and how. `settings` are the keys of a spec's `report`."""

    datasets: list[str]
    methods: list[str]
    runs: int
    reference: str
    baselines: list[str]
    settings: Mapping[str, Any]
    splits: Mapping[str, Splits]

    @cached_property
    def titles(self) -> dict[str, str]:
        """The data sets' names, less a suite's name, such as "medical17/", that all share."""
        suites = {name.rpartition("/")[0] for name in self.datasets}
        suite = f"{suites.pop()}/" if len(suites) == 1 else ""
        return {name: name.removeprefix(suite) or name for name in self.datasets}

    @property
    def selectors(self) -> list[str]:
        """The methods that select features: all but the baselines."""
        return [method for method in self.methods if method not in self.baselines]

    @property
    def is_adjusted(self) -> bool:
        """Whether a family of tests gets Holm's adjustment."""
        return self.settings["adjust"] == "holm"

    def __post_init__(self) -> None:
        if not self.settings["orientation"]:  # settled once, so that designs made from it agree
            crowded = len(self.methods) > max(8, len(self.datasets))
            orientation = "methods-down" if crowded else "methods-across"
            object.__setattr__(self, "settings", {**self.settings, "orientation": orientation})

    def cubes(self, rows: pd.DataFrame, columns: Iterable[str]) -> dict[str, np.ndarray]:
        """Each column as data sets by methods by runs or repetitions, with NaN in the holes."""
        places = (
            pd.Index(self.datasets).get_indexer(rows["dataset"]),
            pd.Index(self.methods).get_indexer(rows["method"]),
            rows["run" if "run" in rows else "repetition"].to_numpy(int),
        )
        cubes = {}
        for column in columns:
            values = rows[column].to_numpy(float, na_value=np.nan)
            cubes[column] = np.full((len(self.datasets), len(self.methods), self.runs), np.nan)
            cubes[column][places] = np.where(np.isfinite(values), values, np.nan)
        return cubes


@dataclass(eq=False)
class Comparison:
    """The methods under one measure. Two are only ever paired on the runs that both have.

    `values` is data sets by methods by runs, and `name` begins the names of its files. The measure
    means one thing only within each of `groups`. `mixed` has each data set's own measure, where
    they differ. `note` goes into captions. `planned` says how many runs a method should have on
    each data set; by default, as many as any has.

    Where folds are pooled, a run here is a repetition, and `by_fold` holds the folds' jackknife
    values. The corrected t-test needs those, since all repetitions share all their rows.
    """

    design: Design
    measure: MeasureInfo
    values: np.ndarray = field(repr=False)
    name: str
    groups: Sequence[list[str]] = ()
    mixed: Mapping[str, MeasureInfo] = field(default_factory=dict)
    note: str = ""
    planned: Mapping[str, int] = field(default_factory=dict)
    by_fold: np.ndarray | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        design, settings = self.design, self.design.settings
        self.groups = self.groups or [design.methods]
        self._dataset_at = {name: at for at, name in enumerate(design.datasets)}
        self._method_at = {name: at for at, name in enumerate(design.methods)}
        self.counts = (~np.isnan(self.values)).sum(axis=2)
        self.datasets = [name for name, at in self._dataset_at.items() if self.counts[at].any()]
        fullest = self.counts.max(axis=1).tolist()
        self.planned = self.planned or dict(zip(design.datasets, fullest, strict=True))
        self.unit = "run" if self.by_fold is None else "repetition"
        # The corrected test asks about new data, which says nothing of a search's own record.
        corrected = self.measure.held_out and bool(design.splits)
        self.test_names = [*[CORRECTED_T] * corrected, SIGNED_RANK, RANK_SUM]
        self.test = settings["test"] if settings["test"] in self.test_names else self.test_names[0]
        self.levels = {CORRECTED_T: T_LEVEL, SIGNED_RANK: LEVEL, RANK_SUM: LEVEL}
        self.level_across = settings["level"] or LEVEL
        self.level = self.levels[self.test] = settings["level"] or self.levels[self.test]

    def measure_on(self, dataset: str) -> MeasureInfo:
        """The measure that this data set's values are of."""
        return self.mixed.get(dataset, self.measure)

    def derived(self, derive: Callable[[np.ndarray], np.ndarray], **changes: Any) -> Self:
        """The comparison of other methods, whose values are means or a choice of these."""
        by_fold = None if self.by_fold is None else derive(self.by_fold)
        return replace(self, values=derive(self.values), by_fold=by_fold, **changes)

    def sign(self, dataset: str = "") -> int:
        """The factor that makes more better, on one data set or across them."""
        return 1 if self.measure_on(dataset).higher_is_better else -1

    def among(self, methods: Sequence[str]) -> list[list[str]]:
        """The groups, cut down to these methods."""
        return [own for group in self.groups if (own := [m for m in group if m in methods])]

    def group_of(self, method: str) -> list[str]:
        """The methods that can be compared with this one, itself included."""
        return next(group for group in self.groups if method in group)

    def paired(self, dataset: str, *methods: str) -> np.ndarray:
        """A row for each of `methods`, and a column for each run that all of them finished."""
        rows = self.values[self._dataset_at[dataset], [self._method_at[name] for name in methods]]
        return rows[:, ~np.isnan(rows.sum(axis=0))]

    def by_split(self, dataset: str, *methods: str) -> np.ndarray:
        """A row for each of `methods`, and a column for each split or fold, holes included."""
        places = self._dataset_at[dataset], [self._method_at[name] for name in methods]
        return self.of_splits[places]

    @property
    def of_splits(self) -> np.ndarray:
        """As `values`, but with a value for each split, even where folds are pooled."""
        return self.values if self.by_fold is None else self.by_fold

    def is_repeated(self, dataset: str, *methods: str) -> bool:
        """Whether these methods share the two values or more that the chosen test needs."""
        values = (self.by_split if self.test == CORRECTED_T else self.paired)(dataset, *methods)
        return int(np.isfinite(values).all(axis=0).sum()) > 1

    def summary(self, how: str = "mean") -> pd.DataFrame:
        """Data sets by methods: the "mean", "std", "min", "max" or "count" of the runs."""
        cells = pd.DataFrame(self.values.reshape(-1, self.design.runs)).agg(how, axis=1).to_numpy()
        shape = self.counts.shape
        return pd.DataFrame(cells.reshape(shape), self.design.datasets, self.design.methods)

    def shared_means(self, methods: Sequence[str]) -> pd.DataFrame:
        """Data sets by methods, with no holes: means over the runs that all of them finished.

        The method with the most holes is left out, for as long as the shared runs are fewer than
        half of the fullest method's.
        """
        done, counts = ~np.isnan(self.values), self.counts.sum(axis=0)
        kept = sorted(self._method_at[method] for method in methods)
        while kept and 2 * done[:, kept].all(axis=1).sum() < max(1, counts[kept].max()):
            kept.remove(min(kept, key=lambda at: counts[at]))
        shared = done[:, kept].all(axis=1, keepdims=True)
        having = shared.any(axis=(1, 2)) & bool(kept)
        return pd.DataFrame(
            self.values[having][:, kept].mean(axis=2, where=shared[having]),
            np.array(self.design.datasets, object)[having],
            [self.design.methods[at] for at in kept],
        )

    def losses(self, methods: Sequence[str]) -> pd.DataFrame:
        """`shared_means`, turned so that less is better."""
        means = self.shared_means(methods)
        return means.mul([-self.sign(dataset) for dataset in means.index], axis=0)

    def test_on(self, dataset: str, pairs: Sequence[Pair], test: str = "") -> list[TestRow]:
        """Test each pair on one data set, as one family. Only the chosen test gives verdicts."""
        test, column, found = test or self.test, self.measure.column, []
        for pair in pairs:
            own, other = self.paired(dataset, *pair)
            gains = own - other
            row = (dataset, column, *pair, test, len(own), _mean(gains))
            if test == CORRECTED_T and len(own):
                splits, measure = self.design.splits[dataset], self.measure_on(dataset)
                own, other = self.by_split(dataset, *pair)
                _, low, high, p_value = splits.difference(own, other, measure, self.levels[test])
                found.append(TestRow(*row, low, high, p_value=p_value))
                continue
            is_paired = test != RANK_SUM
            ranked = statistics.signed_rank(gains) if is_paired else statistics.rank_sum(own, other)
            found.append(TestRow(*row, effect=ranked.effect, p_value=ranked.p_value))
        return self._judged(found, self.sign(dataset), self.level if test == self.test else None)

    def test_across(self, pairs: Sequence[Pair]) -> list[TestRow]:
        """The signed-rank test of each pair on the data sets' means, as one family."""
        losses = self.losses(list({method for pair in pairs for method in pair}))
        sign, found = self.sign(), []
        for method, other in pairs:
            gains = losses[other] - losses[method] if {method, other} <= set(losses) else []
            effect, p_value = statistics.signed_rank(gains)
            row = (None, self.measure.column, method, other, SIGNED_RANK, len(gains))
            mean = math.nan if self.mixed else sign * _mean(np.asarray(gains))
            found.append(TestRow(*row, mean, effect=sign * effect, p_value=p_value))
        return self._judged(found, sign, self.level_across)

    def _judged(self, family: list[TestRow], sign: int, level: float | None) -> list[TestRow]:
        p_values = [row.p_value for row in family]
        if self.design.is_adjusted:
            p_values = statistics.holm(p_values).tolist()
        judged = []
        for row, p_value in zip(family, p_values, strict=True):
            gain = sign * (row.difference if math.isnan(row.effect) else row.effect)
            outcome = verdict(gain, p_value, level) if level else None
            judged.append(TestRow(*row[:-2], p_value, outcome))
        return judged

    @cached_property
    def pairs(self) -> list[Pair]:
        """Each method that can be compared with the reference, and the reference."""
        reference = self.design.reference
        return [(method, reference) for method in self.group_of(reference) if method != reference]

    def _can_pass(self, least_p: float, family: int, level: float) -> bool:
        return least_p * (family if self.design.is_adjusted else 1) < level

    @property
    def can_decide(self) -> bool:
        """Whether a method that is better in every run would win."""
        runs = np.arange(1.0, self.counts.max() + 1)
        if self.test == CORRECTED_T:
            return True
        is_paired = self.test == SIGNED_RANK
        best = statistics.signed_rank(runs) if is_paired else statistics.rank_sum(runs, -runs)
        return self._can_pass(best.p_value, len(self.pairs), self.level)

    def sets_needed(self, family: int) -> int:
        """The fewest data sets on which one of `family` signed-rank tests can be significant.

        A method that is better on all n sets gets p = 2 / 2**n, before any adjustment.
        """
        sets = 1
        while not self._can_pass(2.0 ** (1 - sets), family, self.level_across):
            sets += 1
        return sets

    @cached_property
    def by_dataset(self) -> dict[tuple[str, str], dict[str, TestRow]]:
        """By data set and test, each method's result against the reference."""
        return {
            (dataset, test): by_label(self.test_on(dataset, self.pairs, test))
            for dataset in self.datasets
            for test in self.test_names
        }

    @cached_property
    def verdicts(self) -> dict[tuple[str, str], Standing]:
        """By data set and method, how the method fares against the reference."""
        return {
            (dataset, method): row.verdict or Standing.UNKNOWN
            for dataset in self.datasets
            for method, row in self.by_dataset[dataset, self.test].items()
        }

    @cached_property
    def tallies(self) -> dict[str, tuple[int, int, int]]:
        """By method, on how many data sets it wins, ties and loses against the reference.

        Equal values in every run are a tie, although no test can be made of them.
        """
        counts = Counter((method, self.outcome(name, method)) for name, method in self.verdicts)
        return {
            m: (counts[m, Standing.WIN], counts[m, Standing.TIE], counts[m, Standing.LOSS])
            for m, _ in self.pairs
        }

    def outcome(self, dataset: str, method: str) -> Standing | None:
        """The verdict that a table marks: a tie too where several runs are all identical."""
        found = self.verdicts.get((dataset, method))
        if found == Standing.UNKNOWN:
            return (
                Standing.TIE if self.is_repeated(dataset, method, self.design.reference) else None
            )
        return found

    @cached_property
    def mean_ranks(self) -> list[MeanRanks]:
        """Ranks for each group with two methods and two data sets.

        Baselines are left out: that they lose would pass for a difference among the methods.
        """
        tables = map(self.losses, self.among(self.design.selectors))
        return [MeanRanks(each, self.level_across) for each in tables if min(each.shape) >= 2]

    @cached_property
    def across(self) -> list[TestRow]:
        """The tests across data sets."""
        found = [row for ranks in self.mean_ranks for row in self._rank_tests(ranks)]
        return found + (self.test_across(self.pairs) if len(self.datasets) > 1 else [])

    def _rank_tests(self, ranked: MeanRanks) -> Iterator[TestRow]:
        """Friedman's test, then each method against the reference, or else against the leader."""
        ranks, column, sets = ranked.ranks, self.measure.column, ranked.shape[0]
        yield TestRow(None, column, None, None, "friedman", sets)._replace(
            effect=ranked.agreement, p_value=ranked.p_value
        )
        control = self.design.reference if self.design.reference in ranks else next(iter(ranks))
        gaps = {m: rank - ranks[control] for m, rank in ranks.items() if m != control}
        raw = [statistics.rank_z(gap, *ranked.shape) for gap in gaps.values()]
        holm = np.maximum(statistics.holm(raw), ranked.p_value).tolist()
        for (method, gap), z_value, adjusted in zip(gaps.items(), raw, holm, strict=True):
            tests = {"nemenyi": (math.nan, ranked.nemenyi(method, control))}
            if control == self.design.reference:  # Holm's test needs a control named in advance
                tests["holm"] = z_value, adjusted
            for test, (p_value, p_adjusted) in tests.items():
                yield TestRow(None, column, method, control, test, sets, gap)._replace(
                    p_value=p_value,
                    p_adjusted=p_adjusted,
                    verdict=verdict(-gap, p_adjusted, ranked.level),
                )

    @property
    def tests(self) -> pd.DataFrame:
        """Every test, with the columns of tests.csv."""
        return all_tests([self])


def all_tests(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """The table that tests.csv holds: the tests on each data set, then those across them."""
    families = (rows for it in comparisons if not it.mixed for rows in it.by_dataset.values())
    results = [row for rows in families for row in rows.values()]
    results += [row for it in comparisons for row in it.across]
    rows = [(*row[:-1], row.verdict and row.verdict.value) for row in results]
    return pd.DataFrame(rows, columns=TestRow._fields)


def _mean(values: np.ndarray) -> float:
    return float(values.sum()) / len(values) if len(values) else math.nan
