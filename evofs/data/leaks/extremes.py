"""Values far beyond all the others, as a slipped digit gives."""

from collections.abc import Iterator

import numpy as np

from evofs.data.cells.raw_table import RawTable
from evofs.data.dataset import quoted
from evofs.data.leaks.evidence import FEW_VALUES, Evidence
from evofs.data.leaks.findings import Finding, Note, Question
from evofs.data.leaks.missing_codes import coded_target, values_at

_MOST_WILD = 5  # distinct values at each end; more are a tail
_FEWEST_IN_REAL_CLASS = 3  # rows; fewer may be slips
_FEWEST_IN_TAIL = 12  # distinct values that can show how a tail thins out
_MOST_NAMED = 3  # columns, in a note
_ROWS_PER_STRAY = 100  # in a shorter table, a real class may well have only a row or two
_FEWEST_FOR_STRAYS = 200  # rows, for the same reason
_FEWEST_IN_CLASS = 10  # rows; beside a class smaller than this, one of two rows is no surprise


def wild_rows(column: np.ndarray) -> np.ndarray:
    """The rows that lie further past the rest than even a long tail would put them."""
    found = np.unique(column[np.isfinite(column)])
    wild = np.zeros(len(column), bool)
    for sign in (1, -1) if len(found) >= 3 else ():
        if len(found) < _FEWEST_IN_TAIL:  # a slipped digit is ten times the others' range away
            *rest, last = np.sort(sign * found)
            wild |= (sign * column == last) & (last - rest[-1] > 10 * np.ptp(rest))
            continue
        centre = sign * found[len(found) // 2]
        tail = np.sort(sign * found)[::-1][: min(30, len(found) // 3)]
        # In a power-law tail, these weighted steps are exponential, all with one mean.
        steps = -np.diff(np.log(tail - centre))
        weighted = steps * np.arange(1, len(tail))
        for count in range(min(_MOST_WILD, len(steps) // 2), 0, -1):
            if steps[count - 1] > np.clip(5 * weighted[count:].mean(), np.log(4), np.log(30)):
                wild |= sign * column >= tail[count - 1]
                break
    return np.flatnonzero(wild)


def wild_cells(
    table: RawTable, values: np.ndarray, names: list[str], ends: np.ndarray
) -> list[str]:
    """A note of any wild values, in the columns whose least and greatest values are in `ends`."""
    some = np.sort(values[:: 1 + len(values) // 40], axis=0)
    filled = np.count_nonzero(~np.isnan(some), axis=0)
    marks = np.take_along_axis(some, filled * np.arange(1, 6)[:, None] // 6, axis=0)
    spread = np.sort(np.diff(marks, axis=0), axis=0)[:3].sum(axis=0)  # The widest may span a code.
    with np.errstate(all="ignore"):
        reach = np.abs(ends - marks[2]).max(axis=0) / spread
    suspects = np.flatnonzero(reach > 10)
    suspects = suspects[(-np.nan_to_num(reach[suspects], posinf=10)).argsort(kind="stable")[:60]]
    found = [
        f"{values_at(table, values[:, at], rows)} in {quoted([names[at]])}"
        for at in suspects
        if len(rows := wild_rows(values[:, at]))
    ]
    advice = "Correct any slip, and list any mark for a gap under `missing`"
    if len(found) > _MOST_NAMED:
        found[_MOST_NAMED:] = [f"and more in {len(found) - _MOST_NAMED} other columns"]
    return [f"far from the other values: {'; '.join(found)}. {advice}"] if found else []


def wild_targets(evidence: Evidence, at: int, are_confirmed: bool) -> Iterator[Finding]:
    """Ask about a code for no answer, a stray label, and wild targets that hold most variance."""
    table, y = evidence.table, evidence.y
    name = quoted([table.names[at]])
    written = y if not evidence.has_classes else table.numbers[:, at]
    if not are_confirmed and (codes := list(coded_target(table, written, table.names[at]))):
        yield from codes
    elif evidence.has_classes:
        if not are_confirmed and len(rows := _stray_rows(y[: table.training_rows])):
            labels = quoted(dict.fromkeys(table.text(row, at) for row in rows))
            yield Question(
                f"The target {name} has {labels} only on {table.places(rows)}, of "
                f"{table.training_rows:,} rows. No model can learn so rare a class, yet balanced "
                "scores count it as much as any other.",
                "Correct it, or list the label under `missing` for this column to drop the row; "
                "if it is right, set `keep_extremes`.",
            )
    elif len(rows := wild_rows(y)):
        found = f"target {name} has {values_at(table, y, rows)}, far from its other values"
        if are_confirmed or y.var() < 2 * np.delete(y, rows).var():
            yield Note(f"the {found}")
        else:
            yield Question(
                f"The {found}, which would decide every score.",
                "Correct it, or list the value under `missing` to drop the row; if it is right, "
                "set `keep_extremes`.",
            )


def _stray_rows(y: np.ndarray) -> np.ndarray:
    """The rows whose class has only one or two, in a long table of a few large classes."""
    counts = np.bincount(y)
    is_rare = counts < _FEWEST_IN_REAL_CLASS
    rows, others = np.flatnonzero(is_rare[y]), counts[~is_rare]
    is_long = len(y) >= max(_FEWEST_FOR_STRAYS, _ROWS_PER_STRAY * len(rows))
    if is_long and 2 <= len(others) <= FEW_VALUES and others.min() >= _FEWEST_IN_CLASS:
        return rows
    return np.empty(0, np.intp)
