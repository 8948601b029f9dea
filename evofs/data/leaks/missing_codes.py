"""Numbers such as -999 that may stand for "missing". They may be real, so the user is asked.

A value is suspected if it is spelt like a code and also lies apart, at one end of its column. Test
rows are looked at too, since a question changes no value.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from evofs.data.cells.raw_table import RawTable
from evofs.data.cells.spelling import show
from evofs.data.dataset import listed, quoted
from evofs.data.leaks.findings import MissingCodes

_NINES = [10**digits - 1 for digits in range(2, 11)]
_LONG_CODES = [-99, -99.9, 999.9, -999.9, -999.25, *_NINES[1:], *np.negative(_NINES[1:])]
"""One of these is suspected even on a single row."""
_SURVEY_CODES = [nines - less for nines in (9, *_NINES) for less in range(4)]  # 9, 98, 997
_SURVEY_CODES += [digit * nines // 9 for nines in _NINES for digit in (6, 7, 8)]  # 77, 888
_CODES = np.array([*_LONG_CODES, *_SURVEY_CODES, *np.negative(_SURVEY_CODES), *range(-5, 0)])
_MOST_CODES = 5  # at one end of a column, as 97, 98 and 99 adjoin
_FEWEST_ROWS = 3  # that share a short code; fewer are slips, or the end of a tail
_FLAGS = ({0, 1}, {1, 2})  # Any other two values do not show how long a step is.
_APART = 2  # times the longest of the next steps, and at least so many units
_NEXT_STEPS = 5
_ODDS = 1000  # against so many rows lying so far apart by chance, in any feature of the table
_GLANCE = 100  # rows, which rule out most columns
_MOST_NAMED = 5  # columns, in the question


def coded_target(table: RawTable, written: np.ndarray, name: str) -> Iterator[MissingCodes]:
    """`written` is the target's own numbers, with NaN for a word."""
    if not np.isnan(written).any() and len(rows := _coded_rows(written, odds=1)):
        yield MissingCodes(
            f"The target {quoted([name])} has {values_at(table, written, rows)}, apart from its "
            "other values, as a code for no answer would be.",
            "If so, list it under `missing` to drop those rows; if it is right, set "
            "`keep_extremes`.",
        )


def coded_features(table: RawTable, columns: Sequence[int]) -> Iterator[MissingCodes]:
    """One question about all of these columns of numbers."""
    found = [
        f"{quoted([table.names[at]])} has {values_at(table, table.numbers[:, at], rows)}"
        for at in np.intersect1d(_suspects(table.numbers), columns)
        if len(rows := _coded_rows(table.numbers[:, at], _ODDS * len(columns)))
    ]
    if len(found) > _MOST_NAMED + 1:
        found[_MOST_NAMED:] = [f"and so on in {len(found) - _MOST_NAMED} other columns"]
    if found:
        yield MissingCodes(
            f"Some numbers look like codes for a missing value: {'; '.join(found)}.",
            "If they are, list them under `missing`, by column if they are real elsewhere (on "
            "the command line, as COLUMN=CODE). If they are real values, set `keep_extremes`.",
        )


def values_at(table: RawTable, column: np.ndarray, rows: np.ndarray) -> str:
    return f"{listed(map(show, np.unique(column[rows])), 3)} on {table.places(rows)}"


def _suspects(numbers: np.ndarray) -> np.ndarray:
    """The columns that end in a code, and whose values are not all close together."""
    ends = np.array([np.fmin.reduce(numbers), np.fmax.reduce(numbers)])
    coded = np.flatnonzero(np.isin(ends, _CODES).any(axis=0))
    some = np.vstack([ends[:, coded], numbers[:: 1 + len(numbers) // _GLANCE, coded]])
    with np.errstate(invalid="ignore"):  # between infinities
        return coded[(np.diff(np.sort(some, axis=0), axis=0) > _APART).any(axis=0)]


def _coded_rows(column: np.ndarray, odds: float) -> np.ndarray:
    values, counts = np.unique(column[np.isfinite(column)], return_counts=True)
    codes: list[float] = []
    for inward, sizes in ((values, counts), (values[::-1], counts[::-1])):
        for count in range(1, min(_MOST_CODES, len(values) - 2) + 1):
            if inward[count - 1] not in _CODES:
                break
            if _lie_apart(inward[:count], inward[count:], sizes[:count].sum(), odds):
                codes += inward[:count].tolist()
                break
    return np.flatnonzero(np.isin(column, codes))


def _lie_apart(codes: np.ndarray, others: np.ndarray, rows: int, odds: float) -> bool:
    """Both are distinct values, in order from one end of the column. `rows` hold the codes."""
    gap = abs(codes[-1] - others[0])
    if gap <= _APART:
        return False
    is_outside = gap > np.ptp(others) or codes.max() < 0 <= others.min()
    if is_outside and codes[0] in _LONG_CODES:
        return True
    is_start_of_scale = 0 < codes[0] < min(10, others[0])  # as 7 is among dark pixels
    if is_start_of_scale or (len(others) == 2 and set(others) not in _FLAGS):
        return False
    steps = gap / np.abs(np.diff(others[: _NEXT_STEPS + 1])).max()
    # In a tail that thins out, a row is no likelier at the far end of the gap than at each step.
    return bool(rows >= _FEWEST_ROWS and steps > _APART and rows * np.log(steps) > np.log(odds))
