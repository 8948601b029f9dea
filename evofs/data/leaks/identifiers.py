"""Columns that name or number the rows. Issued in turn, they give the target away."""

from collections.abc import Iterator

import numpy as np

from evofs.data.leaks.dates import holds_years
from evofs.data.leaks.evidence import Evidence
from evofs.data.leaks.findings import Finding, LeaveOut, Serial
from evofs.data.leaks.statistics import bears_on, counts_rows, is_sorted, is_text, is_whole
from evofs.data.names import is_id_name, is_identifier_name, is_index_name, is_year_name

_FEWEST_STEPS = 19  # between numbers; fewer may be even by chance
_ROUND_START = 100  # numbering starts at 0, 1 or from here; ages and doses start in between
_LEAP = 20  # times the usual step, where a new block of numbers starts


def identifiers(evidence: Evidence) -> Iterator[Finding]:
    """Names and serials are left out. If the target depends on unnamed serials, it asks."""
    for at, reading in evidence.readings.items():
        filled = int(np.isfinite(reading.values).sum())
        if at not in evidence.settled and is_text(len(reading.levels), filled):
            yield LeaveOut(at, "an identifier, free text or several numbers in a cell")
    for at in evidence.open:
        if finding := _numbering(evidence, at):
            yield finding


def _numbering(evidence: Evidence, at: int) -> Finding | None:
    name, known = evidence.name(at), ~np.isnan(evidence.sample[at])
    column, y = evidence.sample[at][known], evidence.y[evidence.rows][known]
    if (count := len(np.unique(column))) < 3:
        return None
    distinct = count / len(column)
    if at == 0 and is_index_name(name) and (distinct > 1 / 4 or not evidence.levels(at)):
        return LeaveOut(at, "a row index")
    if evidence.levels(at) or distinct < 1 / 10 or not is_whole(column):
        return None
    if is_year_name(name) and holds_years(evidence, at):
        return None
    if distinct > 1 / 2 and (is_id_name(name) or _leads_bare_file(evidence, at, distinct)):
        return LeaveOut(at, "an identifier")

    is_named, tried = is_identifier_name(name), len(evidence.sample)
    is_even = counts_rows(column) or _too_regular(column, np.zeros(len(y), int), tried)
    if is_named and is_even:
        return LeaveOut(at, "an identifier")
    is_serial = is_even and not 1 < column.min() < _ROUND_START
    if not (is_serial or (is_named and distinct > 0.9) or _issued_by_class(column, y, tried)):
        return None
    others = [own[known] for other, own in evidence.sample.items() if other != at]
    if bears_on(evidence.scores[:, known], column, others):
        advice = (
            "If it numbers the rows, list it under `ignore`; if it is a measurement, under "
            "`include`."
        )
        if is_serial and not evidence.has_classes:
            advice += " If it counts time, name it under `time`."
        return Serial("runs like serial numbers, yet the target follows it.", advice, at)
    if is_named or (is_serial and _starts_like_serials(evidence, at, column)):
        return LeaveOut(at, "serial numbers")
    return None


def _starts_like_serials(evidence: Evidence, at: int, column: np.ndarray) -> bool:
    """Years, ages and prices can run evenly too, but start elsewhere or take longer steps."""
    low, step = column.min(), np.median(np.diff(np.unique(column)))
    if low <= 1 and counts_rows(column):
        return True
    is_round = low <= 1 or low >= _ROUND_START
    return bool(at == 0 and step <= 3 and is_round and not holds_years(evidence, at))


def _leads_bare_file(evidence: Evidence, at: int, distinct: float) -> bool:
    """UCI's files have no names, and put a long serial number first, far above any measurement."""
    table = evidence.table
    if at or table.has_header or table.unit != "line" or distinct < 0.9:
        return False
    first, *others = (np.median(np.nan_to_num(abs(own[:200]))) for own in evidence.sample.values())
    return bool(first >= max(1e5, 30 * max(others, default=0)))


def _too_regular(column: np.ndarray, classes: np.ndarray, tried: int) -> bool:
    """Whether, within each class, the numbers are spaced more evenly than measurements fall.

    Both tests grow stricter with the count of columns `tried`, of which one may pass by chance.
    """
    order = np.lexsort((column, classes))
    steps = np.diff(column[order])[np.diff(classes[order]) == 0]
    apart = steps[steps > 0]
    if len(apart) < _FEWEST_STEPS or len(apart) < 0.6 * len(steps):
        return False
    # Steps between random numbers vary by at least their mean.
    usual = steps[steps <= _LEAP * np.median(apart)]
    if usual.std() / usual.mean() < 1 - (3.5 + np.log10(tried) / 2) / np.sqrt(len(usual) + 10):
        return True
    # And measurements tie about half as often as they lie one, two or three units apart.
    unit = np.gcd.reduce(np.minimum(apart, 2**62).astype(np.int64))
    expected, ties = np.count_nonzero(apart <= 3 * unit) / 6, len(steps) - len(apart)
    return bool(expected - 4 * ties > 5 + np.log(tried))


def _issued_by_class(column: np.ndarray, y: np.ndarray, tried: int) -> bool:
    """Whether each class is numbered anew, or has ranges that are packed, rise or lie far apart."""
    if y.dtype.kind == "f" or len(y) < 20 or len(np.unique(column)) < len(y) / max(2, y.max() + 1):
        return False
    order = np.lexsort((y, column))
    steps, changes = np.diff(column[order]), np.diff(y[order]) != 0
    if not 0 < changes.sum() <= 2 * y.max() + len(y) / 30 or (steps > 0).mean() < 0.5:
        return _too_regular(column, y, tried)
    # Issued numbers fill their range; a measurement thins out toward its ends.
    usual = steps[~changes]
    packed = (
        len(y) >= 50
        and np.median(usual) <= 12
        and usual.max() < (4 + np.log(len(y))) * usual.mean()
    )
    return bool(packed or is_sorted(column) or steps[changes].min() > 3 * steps[~changes].max())
