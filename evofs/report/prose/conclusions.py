"""What a study shows, as data: which method the headline is about, and how it fares."""

import itertools
import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from evofs.report.analysis import Analysis, Grid
from evofs.report.comparison import Comparison, Pair, TestRow
from evofs.report.statistics import settled
from evofs.report.verdicts import Standing, verdict


@dataclass(frozen=True)
class Conclusion:
    """`method` is the spec's reference if it `is_named`, else the leader, or None without runs.

    `standings` are mean ranks if `by_rank`, and else means. `against` has its verdict on each
    other selection method, the best first. `on_each` has those on its `baseline` by data set.
    `picked_from` is the grid that it leads by held-out score, so its score is optimistic.
    """

    method: str | None
    is_named: bool
    datasets: list[str]
    left_out: list[str]
    standings: dict[str, float] = field(default_factory=dict)
    by_rank: bool = False
    against: dict[str, Standing] = field(default_factory=dict)
    baseline: str | None = None
    against_baseline: Standing = Standing.UNKNOWN
    p_value: float = math.nan  # against the baseline; NaN on too few data sets to test as a whole
    on_each: dict[str, Standing] = field(default_factory=dict)
    beat_baseline: list[str] = field(default_factory=list)
    picked_from: Grid | None = None
    sets_needed: int = 0  # for a test across the data sets to be able to find a difference

    @property
    def is_best(self) -> bool:
        """Whether it is significantly better than every other selection method."""
        return set(self.against.values()) == {Standing.WIN}


def conclude(analysis: Analysis) -> Conclusion:
    """The verdicts behind the headline.

    With enough data sets, the signed-rank test across them decides. With fewer, a verdict must hold
    on every set. A leader that the spec did not name was picked after the fact, so its tests are
    adjusted for all pairs; it is also called better than a rival that it beats by Nemenyi's test.
    """
    score, design, entries = analysis.score, analysis.design, analysis.results.methods
    is_named = design.reference not in design.baselines
    group = score.group_of(design.reference) if is_named else max(score.groups, key=len)
    means = score.shared_means(group)
    datasets, selectors = list(means.index), [m for m in means if m not in design.baselines]
    left_out = [name for name in group if name not in means]
    left_out += [name for name in analysis.datasets if name not in datasets]
    if not selectors or (is_named and design.reference not in selectors):
        return Conclusion(design.reference if is_named else None, is_named, datasets, left_out)

    ranked = next((it for it in score.mean_ranks if set(selectors) <= set(it.ranks)), None)
    ranked = ranked if len(datasets) > 1 and len(selectors) > 1 else None
    standings = ranked.ranks if ranked else means.mean().to_dict()
    sign, kept = -1 if ranked else score.sign(datasets[0]), analysis.shares_kept.mean()
    selectors.sort(key=lambda name: (-sign * settled(standings[name]), kept[name]))
    method = design.reference if is_named else selectors[0]
    others = [name for name in selectors if name != method]
    pair = method, entries[method]["compared_with"]

    if is_named:
        rivals = gains = [(method, other) for other, _ in score.pairs]
    else:  # The leader was picked late, so every pair counts.
        rivals = list(itertools.combinations(selectors, 2))
        gains = [(m, entries[m]["compared_with"]) for m in selectors]
        gains = [pair for pair in gains if pair[1] in means]
    # Where no test across the data sets could ever pass, it has to win on each of them.
    sets_needed = score.sets_needed(max(1, len(gains)))
    whole = len(datasets) >= sets_needed
    if whole and is_named:
        against = _verdicts(score.test_across(rivals), method)
    elif whole and _beats_all(score, method, others):
        against = dict.fromkeys(others, Standing.WIN)
    else:
        each = [_verdicts(score.test_on(name, rivals), method) for name in datasets if not whole]
        against = {other: _common([found[other] for found in each]) for other in others}
        if ranked and not is_named:
            by_rank = {m: verdict(1, ranked.nemenyi(method, m), ranked.level) for m in others}
            against |= {m: it for m, it in by_rank.items() if whole or it == Standing.WIN}

    grids = [grid for grid in analysis.grids if method in grid.methods]
    return Conclusion(
        method,
        is_named,
        datasets,
        left_out,
        standings,
        ranked is not None,
        {other: against[other] for other in others},
        picked_from=grids[0] if grids and score.measure.held_out and not is_named else None,
        sets_needed=sets_needed,
        **(_on_baseline(score, datasets, gains, pair, whole) if pair[1] in means else {}),
    )


def _beats_all(score: Comparison, leader: str, others: list[str]) -> bool:
    """Whether the signed-rank test across the data sets puts the leader above each of the others.

    Nemenyi's test cannot, even for a method that wins every set, if another is always second. A
    wrong claim needs one wrong one-sided test, by any of the methods that might have led.
    """
    rows = score.test_across([(leader, other) for other in others])
    level = score.level_across / ((len(others) + 1) / 2)
    return all(score.sign() * row.effect > 0 and row.p_value < level for row in rows)


def _on_baseline(
    score: Comparison, datasets: list[str], family: list[Pair], pair: Pair, whole: bool
) -> dict:
    at, each = family.index(pair), [score.test_on(dataset, family) for dataset in datasets]
    on_each = {name: _verdict(rows[at]) for name, rows in zip(datasets, each, strict=True)}
    rows = score.test_across(family) if whole else each[0] if len(each) == 1 else []
    beaten = [row for row in rows if row.reference in score.design.baselines]
    return {
        "baseline": pair[1],
        "against_baseline": _verdict(rows[at]) if rows else _common(on_each.values()),
        "p_value": rows[at].p_adjusted if rows else math.nan,
        "on_each": on_each,
        "beat_baseline": [row.method for row in beaten if row.verdict == Standing.WIN],
    }


def _verdicts(results: Iterable[TestRow], method: str) -> dict[str, Standing]:
    return {str(row.reference): _verdict(row) for row in results if row.method == method}


def _verdict(result: TestRow) -> Standing:
    return result.verdict or Standing.UNKNOWN


def _common(verdicts: Collection[Standing]) -> Standing:
    """The verdict on every data set, or else a tie."""
    return next(iter(verdicts)) if len(set(verdicts)) == 1 else Standing.TIE
