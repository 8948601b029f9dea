"""The phrases that captions, the headline and the methods paragraph share."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from evofs.report.comparison import CORRECTED_T, RANK_SUM, SIGNED_RANK, Comparison, Design
from evofs.report.prose.text import capital, number, settings_in_words
from evofs.study.spec.measures import MeasureInfo

TESTS = {
    CORRECTED_T: "corrected resampled t-test",
    SIGNED_RANK: "Wilcoxon signed-rank test",
    RANK_SUM: "Wilcoxon rank-sum test",
}
_SPEAKS_FOR = {
    CORRECTED_T: "new data of the same kind",
    SIGNED_RANK: "only the table at hand",
    RANK_SUM: "only the table at hand",
}
_UNITS = {"patience": "iterations without a gain"}
_DECIMALS = {"fitness": 4, "loss": 4, "seconds": 4, "n_selected": 1}


def decimals(measure: MeasureInfo) -> int | None:
    """How a measure is printed. None, where its scale is unknown, is three significant digits."""
    top = measure.bounds[1]
    return _DECIMALS.get(measure.column, 3 if math.isfinite(top) and abs(top) <= 1 else None)


def value_text(measure: MeasureInfo, value: float) -> str:
    """A value of this measure."""
    return number(value, decimals(measure))


def setting(method: Mapping[str, Any], key: str) -> str:
    """An entry of a method's record. A budget is in words."""
    if key != "budget":
        return settings_in_words(method[key])
    limits = {unit: limit for unit, limit in method[key].items() if limit is not None}
    words = (f"{limit:,.10g} {_UNITS.get(unit, unit)}" for unit, limit in limits.items())
    return " or ".join(words).replace("_", " ")


def reference_words(design: Design) -> str:
    """The reference in a sentence, where "better than all" would mislead."""
    is_usual = design.reference == "all" and design.reference in design.baselines
    return "the full feature set" if is_usual else design.reference


def adjustment(design: Design) -> str:
    """What is done about testing several methods at once."""
    return "with Holm's adjustment" if design.is_adjusted else "without adjustment"


def rule(comparison: Comparison) -> str:
    """The test behind the marks."""
    test = TESTS[comparison.test]
    return f"{test} {adjustment(comparison.design)}, p < {comparison.level:g}"


def other_tests(comparison: Comparison, tests: Sequence[str]) -> str:
    """What these tests speak for, which give no verdict."""
    by_scope: dict[str, list[str]] = {}
    for test in tests:
        by_scope.setdefault(_SPEAKS_FOR[test], []).append(test)
    parts = [
        f"Wilcoxon's tests speak for {scope}"
        if len(own) > 1
        else f"the {TESTS[own[0]]} speaks for {scope}"
        for scope, own in by_scope.items()
    ]
    decides = f"The verdicts follow the {rule(comparison)}."
    return f"{decides} {capital(', and '.join(parts))}."


def marks(comparison: Comparison) -> str:
    """What +, = and the minus sign mean, or nothing where there are none."""
    if not any(map(any, comparison.tallies.values())):
        return ""
    return (
        "The signs +, = and \N{MINUS SIGN} mark a method as significantly better than, not "
        "significantly different from, or significantly worse than "
        f"{reference_words(comparison.design)} ({rule(comparison)})."
    ) + (
        ""
        if comparison.can_decide
        else f" The {comparison.unit}s are too few for this test to find any difference."
    )


def sentences(*parts: str) -> str:
    """The parts that are not empty, as one paragraph."""
    return " ".join(filter(None, parts))
