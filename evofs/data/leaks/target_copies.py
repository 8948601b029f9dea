"""Columns that hold the target itself, in other words or units."""

from collections.abc import Iterator

import numpy as np

from evofs.data.leaks.evidence import FEW_VALUES, Evidence
from evofs.data.leaks.findings import Finding, LeaveOut, Question
from evofs.data.leaks.statistics import codes_of, is_sorted
from evofs.data.names import are_akin

_GLANCE = 99  # rows, which rule out most columns
_FEWEST_ROWS = 20  # fewer may be in one order by chance, in one of many columns


def target_copies(evidence: Evidence, target_name: str) -> Iterator[Finding]:
    copies, y = [], evidence.y[evidence.rows]
    for at in evidence.open:
        column = evidence.sample[at]
        known = ~np.isnan(column)
        if evidence.has_classes:  # Blanks may stand for a class, or be gaps in the copy.
            if _relabels(evidence, column, y) or _relabels(evidence, column[known], y[known]):
                copies.append(at)
        elif known.mean() >= 0.5 and not evidence.levels(at) and _rescales(column[known], y[known]):
            # Names such as wage and lwage confirm it, unless both columns merely rise with time.
            if are_akin(evidence.name(at), target_name) and not is_sorted(y):
                copies.append(at)
            else:
                yield Question(
                    "puts the rows in just the target's order.",
                    "If it is the target in other units, list it under `ignore`; if it is known "
                    "beforehand, under `include`.",
                    at,
                )
    if len(copies) < len(evidence.features):  # Alone, they are the answer as it stands.
        yield from (LeaveOut(at, "the target under other labels or units") for at in copies)


def _relabels(evidence: Evidence, column: np.ndarray, y: np.ndarray) -> bool:
    """Whether levels and classes match one to one, on too many rows for chance."""
    if 2 * len(y) < len(evidence.rows):
        return False
    if len(np.unique(column[:_GLANCE])) != len(np.unique(y[:_GLANCE])):
        return False
    levels, sizes = codes_of(column), np.unique(y, return_counts=True)[1]
    matched = levels.max() + 1 == len(np.unique(levels + len(y) * y)) == len(sizes)
    surprise = -sizes @ np.log(sizes / len(y))  # the log of the odds against such a match
    return matched and surprise > np.log(3000 * len(evidence.sample))


def _rescales(column: np.ndarray, y: np.ndarray) -> bool:
    """Whether no two rows are in opposite orders. Rounding may tie them."""
    for rows in np.s_[:_GLANCE], np.s_[:]:
        own, target = column[rows], y[rows]
        if not any(is_sorted(target[np.lexsort((sign * target, own))]) for sign in (1, -1)):
            return False
    return len(y) >= _FEWEST_ROWS and len(np.unique(column)) >= max(
        FEW_VALUES, len(np.unique(y)) / 2
    )
