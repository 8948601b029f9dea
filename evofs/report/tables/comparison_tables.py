"""The tables of any comparison: means with marks, p-values, and tests across data sets."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from evofs.report import statistics
from evofs.report.comparison import SIGNED_RANK, Comparison, TestRow, by_label
from evofs.report.prose import captions
from evofs.report.prose.text import capital, counted, number, p_number, p_phrase
from evofs.report.tables.printed import (
    ByMethod,
    Cell,
    Lines,
    Tabular,
    by_method,
    leaders,
    marked,
    titled,
)
from evofs.report.verdicts import Standing

Published = Mapping[str, Mapping[str, tuple[float, float]]]  # mean and deviation, by set and method


def mean_cells(comparison: Comparison) -> dict[str, ByMethod]:
    """By data set, each method's mean and deviation, with its marks."""
    design, rows = comparison.design, {}
    means, deviations, counts = (
        comparison.summary(how).to_dict("index") for how in ("mean", "std", "count")
    )
    # A baseline does not search, so it would be the quickest, and find every relevant feature.
    passed_over = () if comparison.measure.held_out else design.baselines
    for dataset in comparison.datasets:
        row, digits = means[dataset], captions.decimals(comparison.measure_on(dataset))
        fields = ({m: row[m] for m in group if m not in passed_over} for group in comparison.groups)
        best = {m for field in fields for m in leaders(field, digits, comparison.sign(dataset))}
        rows[dataset] = {
            method: Cell(
                number(mean, digits),
                _deviation(deviations[dataset][method], digits, mean),
                method in best,
                comparison.outcome(dataset, method),
                0 < counts[dataset][method] < comparison.planned[dataset],
            )
            for method, mean in row.items()
        }
    return rows


def _deviation(deviation: float, digits: int | None, mean: float) -> str:
    return "" if math.isnan(deviation) else f"±{number(deviation, digits, like=mean)}"


def rank_cells(comparison: Comparison) -> ByMethod:
    """Each method's mean rank."""
    found = (marked(ranked.ranks, 2, -1) for ranked in comparison.mean_ranks)
    return {method: cell for cells in found for method, cell in cells.items()}


def tally_cells(comparison: Comparison) -> ByMethod:
    """Each method's wins, ties and losses."""
    tallies = comparison.tallies.items()
    return {method: Cell("/".join(map(str, tally))) for method, tally in tallies if any(tally)}


def means_note(comparison: Comparison) -> str:
    """How to read `mean_cells`."""
    planned = np.array([comparison.planned[dataset] for dataset in comparison.design.datasets])
    runs, counts = int(planned.max()), comparison.counts
    is_pooled = comparison.by_fold is not None
    over = runs if planned.min() == runs else f"up to {runs}"
    return captions.sentences(
        f"Mean ± standard deviation over {over} {comparison.unit}s." if runs > 1 else "",
        "A repetition is scored on the pooled predictions of its folds." if is_pooled else "",
        "The best value for each data set is in bold.",
        captions.marks(comparison),
        "† Some runs are missing." * bool(((counts > 0) & (counts < planned[:, None])).any()),
        comparison.note,
    )


def means(
    comparison: Comparison, published: Published | None = None, title: str = "", note: str = ""
) -> Iterator[Tabular]:
    """The main table, with mean ranks and a count of wins, ties and losses."""
    design, rows = comparison.design, mean_cells(comparison)
    digits = captions.decimals(comparison.measure)
    for dataset, printed in (published or {}).items():
        rows.setdefault(dataset, {}).update(
            (f"{method} (published)‡", Cell(number(mean, digits), _deviation(sd, digits, mean)))
            for method, (mean, sd) in printed.items()
        )
    note = captions.sentences(
        means_note(comparison),
        note,
        "‡ As published, perhaps under another protocol; not ranked or tested." * bool(published),
    )
    totals = [("Mean rank", rank_cells(comparison)), ("Win/tie/loss", tally_cells(comparison))]
    title = title or capital(comparison.measure.title)
    return by_method(design, comparison.name, title, note, titled(design, rows), totals)


def details(comparison: Comparison) -> Iterator[Tabular]:
    """The tables behind the main one."""
    yield from _friedman(comparison)
    yield from _across(comparison)
    if not comparison.mixed:
        for test in comparison.test_names:
            yield from p_values(comparison, test)
        yield from _extremes(comparison)


def _p_cell(row: TestRow) -> Cell:
    """A p-value with its adjustment."""
    aside = "" if math.isnan(row.p_value) else f"({p_number(row.p_adjusted)})"
    return Cell(p_number(row.p_value), aside, _decides(row))


def _decides(row: TestRow) -> bool:
    """Only a p-value that makes a win or a loss is set in bold."""
    return row.verdict in (Standing.WIN, Standing.LOSS)


def p_lines(rows: Mapping[str, TestRow], raw: str, adjusted: str) -> Lines:
    """A line of p-values and one of their adjustments."""
    after = {m: Cell(p_number(row.p_adjusted), best=_decides(row)) for m, row in rows.items()}
    return [(raw, {m: Cell(p_number(row.p_value)) for m, row in rows.items()}), (adjusted, after)]


def p_values(comparison: Comparison, test: str) -> Iterator[Tabular]:
    """One test's p-values on each data set."""
    design = comparison.design
    families = {name: comparison.by_dataset[name, test] for name in comparison.datasets}
    cells = {name: {m: _p_cell(row) for m, row in it.items()} for name, it in families.items()}
    note = captions.sentences(
        f"Two-sided p-values against {captions.reference_words(design)}.",
        f"In brackets is the p-value {captions.adjustment(design)}.",
        f"Bold marks a win or a loss, where that is below {comparison.level:g}."
        if test == comparison.test
        else captions.other_tests(comparison, [test]),
    )
    title = f"{capital(captions.TESTS[test])} of {comparison.measure.title}"
    return by_method(design, f"{comparison.name}-{test}", title, note, titled(design, cells))


def _rows_across(comparison: Comparison, test: str) -> dict[str, TestRow]:
    return by_label(row for row in comparison.across if row.test == test and row.n > 1)


def _friedman(comparison: Comparison) -> Iterator[Tabular]:
    design, level, notes = comparison.design, comparison.level_across, []
    for ranked in comparison.mean_ranks:
        sets, methods = ranked.shape
        test = "sign test"
        if methods > 2:
            f = statistics.iman_davenport(ranked.agreement, sets)
            test = (
                f"χ²({methods - 1}) = {number(ranked.agreement * sets * (methods - 1), 2)}, Iman"
                f"\N{EN DASH}Davenport F({methods - 1}, {(methods - 1) * (sets - 1)}) = "
                f"{'∞' if math.isinf(f) else number(f, 2)}"
            )
        notes.append(
            f"{methods} methods on {sets} data sets: {test}, {p_phrase(ranked.p_value)}; "
            f"critical difference {ranked.critical_difference:.2f}."
        )
    nemenyi, holm = _rows_across(comparison, "nemenyi"), _rows_across(comparison, "holm")
    controls = " or ".join(dict.fromkeys(str(row.reference) for row in nemenyi.values()))
    lines = [
        ("Mean rank", rank_cells(comparison)),
        *p_lines(nemenyi, "", "Nemenyi p"),
        *p_lines(holm, "Unadjusted p", "Holm p"),
    ]
    note = captions.sentences(
        *notes,
        f"Post-hoc tests are against {controls}; adjusted p-values below {level:g} are in bold.",
        "The full feature set is not ranked." * bool(design.baselines),
    )
    title = f"Friedman test of {comparison.measure.title}"
    return by_method(design, f"{comparison.name}-friedman", title, note, lines)


def _across(comparison: Comparison) -> Iterator[Tabular]:
    design, level = comparison.design, comparison.level_across
    rows, digits = _rows_across(comparison, SIGNED_RANK), captions.decimals(comparison.measure)
    losses = comparison.losses([design.reference, *rows])
    gains = {m: statistics.settled(losses[design.reference] - losses[m]) for m in rows}
    sums = {m: statistics.rank(abs(it[it != 0])) * np.sign(it[it != 0]) for m, it in gains.items()}
    lines = [
        ("Better/equal/worse", {m: Cell(_signs(own)) for m, own in gains.items()}),
        ("Mean difference", {m: Cell(number(row.difference, digits)) for m, row in rows.items()}),
        ("R+", {m: Cell(number(own[own > 0].sum(), 1)) for m, own in sums.items()}),
        ("R\N{MINUS SIGN}", {m: Cell(number(-own[own < 0].sum(), 1)) for m, own in sums.items()}),
        *p_lines(rows, "p", "Adjusted p"),
    ]
    note = (
        f"Each method against {captions.reference_words(design)}, on the means of "
        f"{counted(len(losses), 'data set')}. R+ and R\N{MINUS SIGN} sum the ranks of those on "
        f"which it is better and worse. The test is {captions.adjustment(design)}; "
        f"bold is p < {level:g}."
    )
    if len(losses) < (needed := comparison.sets_needed(len(rows))):
        note += f" This test needs at least {needed} data sets to find any difference."
    title = f"Wilcoxon signed-rank test of {comparison.measure.title} across data sets"
    return by_method(design, f"{comparison.name}-across", title, note, lines)


def _signs(gains: np.ndarray) -> str:
    return f"{(gains > 0).sum()}/{(gains == 0).sum()}/{(gains < 0).sum()}"


def _extremes(comparison: Comparison) -> Iterator[Tabular]:
    design, digits = comparison.design, captions.decimals(comparison.measure)
    ends = ("max", "min")[:: comparison.sign()]
    best, worst = (comparison.summary(how).to_dict("index") for how in ends)
    cells = {
        name: {
            method: Cell(number(top, digits), f"({number(worst[name][method], digits)})")
            for method, top in best[name].items()
        }
        for name in comparison.datasets
    }
    title = f"{capital(comparison.measure.title)} of the best {comparison.unit}"
    note = f"The worst {comparison.unit} is in brackets."
    return by_method(design, f"{comparison.name}-best-worst", title, note, titled(design, cells))
