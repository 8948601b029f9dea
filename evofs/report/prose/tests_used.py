"""The statistics of a paper's methods section, with each departure from a standard test."""

from collections.abc import Iterator

from evofs.report.analysis import Analysis
from evofs.report.comparison import CORRECTED_T, RANK_SUM, SIGNED_RANK, Comparison
from evofs.report.prose import captions
from evofs.report.prose.conclusions import conclude
from evofs.report.prose.text import counted, listed
from evofs.report.prose.typeset import Piece, cited
from evofs.report.statistics import LEVEL
from evofs.toolkit.search.citations import cite

_JMLR = "Journal of Machine Learning Research"
_NADEAU = cite(
    "Nadeau, C. and Bengio, Y.", 2003, "Inference for the generalization error",
    journal="Machine Learning", volume=52, pages="239--281",
)  # fmt: skip
_WILCOXON = cite(
    "Wilcoxon, F.", 1945, "Individual comparisons by ranking methods",
    journal="Biometrics Bulletin", volume=1, pages="80--83",
)  # fmt: skip
_HOLM = cite(
    "Holm, S.", 1979, "A simple sequentially rejective multiple test procedure",
    journal="Scandinavian Journal of Statistics", volume=6, pages="65--70",
)  # fmt: skip
_IMAN = cite(
    "Iman, R. L. and Davenport, J. M.", 1980,
    "Approximations of the critical region of the Friedman statistic",
    journal="Communications in Statistics - Theory and Methods", volume=9, pages="571--595",
)  # fmt: skip
_DEMSAR = cite(
    "Demšar, J.", 2006, "Statistical comparisons of classifiers over multiple data sets",
    journal=_JMLR, volume=7, pages="1--30",
)  # fmt: skip
_NOGUEIRA = cite(
    "Nogueira, S. and Sechidis, K. and Brown, G.", 2018,
    "On the stability of feature selection algorithms",
    journal=_JMLR, volume=18, number=174, pages="1--54",
)  # fmt: skip
_RANK_TESTS = {
    SIGNED_RANK: "The signed-rank test dropped zero differences, and was exact, with ties too, for "
    "up to 300 pairs. ",
    RANK_SUM: "The rank-sum test was exact for up to 8 values without ties, and otherwise used the "
    "normal approximation with corrections for ties and continuity. ",
}


def on_each_set(analysis: Analysis) -> Iterator[Piece]:
    design, held_out, fitness = analysis.design, analysis.held_out, analysis.by_column["fitness"]
    if len(analysis.methods) < 2 or design.runs < 2:
        return
    yield f"Every method was compared with {captions.reference_words(design)} by two-sided tests, "
    yield from (captions.adjustment(design), cited(_HOLM) if design.is_adjusted else "")
    yield " for the number of methods. A win or a loss is that of the method against it. "
    yield from _judged("Held-out scores", held_out)
    if held_out.test == CORRECTED_T:
        yield from _corrected_t(analysis, held_out)
    else:
        yield "The runs share rows, so this speaks for these data sets and not for new samples. "
    yield from _judged("Fitness, size and time", fitness)
    yield from (_RANK_TESTS.get(test, "") for test in dict.fromkeys((held_out.test, fitness.test)))
    yield from (
        "Stability, which was not tested, is that of Nogueira et al.",
        cited(_NOGUEIRA),
        ".",
    )


def _judged(what: str, comparison: Comparison) -> Iterator[Piece]:
    is_corrected = comparison.test == CORRECTED_T
    yield f"{what} were judged by the {captions.TESTS[comparison.test]}"
    yield cited(_NADEAU if is_corrected else _WILCOXON)
    yield "" if is_corrected else f" over the {comparison.unit}s"
    yield f" at p < {comparison.level:g}. "


def _corrected_t(analysis: Analysis, comparison: Comparison) -> Iterator[str]:
    results = analysis.results
    if comparison.level < LEVEL:
        yield "The level is below 0.05 because the test exceeds its nominal error rate. "
    if comparison.by_fold is not None:
        yield (
            "In place of each fold's own score, the test took its jackknife pseudo-value of the "
            "pooled score, which is defined even if the fold lacks a class. "
        )
    if results.has_same_folds and results.spec["runs"] > 1:
        yield "Each fold counted once, with its mean over the repetitions. "
    yield (
        "To keep the statistic finite when all runs give the same difference, the standard "
        "deviation had a lower bound, which can only raise a p-value: 2% of the mean and, for a "
        "bounded measure, the rounding error of one test row. "
    )
    if analysis.having("grouped"):
        yield "With groups, the degrees of freedom were fewer than the groups. "
    if analysis.having("in_time_order"):
        yield (
            "In time order, the overlap and the degrees of freedom were set by the number of test "
            "periods. "
        )
    if analysis.having("fixed_test") or analysis.having("in_time_order"):
        yield "Where runs shared most of their test rows, the variance of those rows was added. "


def across_sets(analysis: Analysis) -> Iterator[Piece]:
    score, design = analysis.score, analysis.design
    if not score.across:
        return
    found, reference = conclude(analysis), captions.reference_words(design)
    yield (
        f"These tests were two-sided at p < {score.level_across:g}, and took each method's mean "
        f"{score.measure.title} on {counted(len(found.datasets), 'data set')}. "
    )
    if found.left_out:
        yield f"For want of scores, they leave out {listed(found.left_out, len(found.left_out))}. "
    if tests := {row.test for row in score.across} & {"nemenyi", "holm"}:
        yield "The mean ranks of the selection methods were compared by "
        if max(ranked.shape[1] for ranked in score.mean_ranks) == 2:
            yield from ("the exact sign test", cited(_DEMSAR), ". ")
        else:
            yield from ("Friedman's test in the form of Iman and Davenport", cited(_IMAN))
            yield ", corrected for ties, and then by Nemenyi's test"
            yield f" and by Holm's procedure against {reference}" if "holm" in tests else ""
            yield from (cited(_DEMSAR), ". ")
            yield (
                "Friedman's p-value was never taken below the exact chance that all data sets "
                "agree, nor a post-hoc p-value below Friedman's. "
            )
        if design.baselines:
            yield "The full feature set was not ranked. "
    yield f"Each method was also compared with {reference} by the Wilcoxon signed-rank test"
    yield from (
        cited(_WILCOXON),
        f", exact and without zero differences, {captions.adjustment(design)}. ",
    )
    if found.against and not found.is_named:
        yield (
            "No method was singled out beforehand. The leader was called best if it beat each of "
            "the others by Nemenyi's test, or by the signed-rank test at a level divided by half "
            "the number of methods or, on too few data sets for that, on every data set."
        )
