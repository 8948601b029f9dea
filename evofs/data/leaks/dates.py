"""Columns that say when. Dates are no features, since no later row has their values."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from evofs.core.errors import InputError
from evofs.data.cells.reading import as_days
from evofs.data.cells.spelling import month_numbers
from evofs.data.leaks.evidence import Evidence
from evofs.data.leaks.findings import Finding, LeaveOut, Order, Question
from evofs.data.leaks.statistics import bears_on, codes_of, is_sorted, is_whole
from evofs.data.names import is_season_name, is_time_name, is_year_name

_YEARS = (1700, 2100)
_SPREADSHEET_DAYS = (25_000, 50_000)  # 1968 to 2036
_UNIX_SECONDS = (9e8, 3e9)  # 1998 to 2065
_MOST_SEASONS = 366  # quarters, months, weeks or days of a year
_MOST_TRIED = 3  # columns of years, and of seasons for each
_FEWEST_DATES = 4  # fewer numbers may read as dates by chance


def date_columns(evidence: Evidence) -> Iterator[Finding]:
    """Written dates, and numbers that are dates. Numbers that may be amounts are asked about."""
    for at, reading in evidence.readings.items():
        if reading.kind == "dates":
            yield LeaveOut(at, "dates")
    for at in evidence.open:
        known = ~np.isnan(evidence.sample[at])
        column = evidence.sample[at][known]
        if evidence.levels(at) or len(column) < _FEWEST_DATES:
            continue
        if _are_packed_dates(column):
            yield LeaveOut(at, "dates")
        elif is_time_name(evidence.name(at)) and _are_stamps(column):
            others = [own[known] for other, own in evidence.sample.items() if other != at]
            if is_sorted(column) or not bears_on(evidence.scores[:, known], column, others):
                yield LeaveOut(at, "dates")
            else:
                yield Question(
                    "may hold dates or amounts, and the target depends on it.",
                    "For dates, name it under `time` or list it under `ignore`; for amounts, "
                    "under `include`.",
                    at,
                )


def _are_packed_dates(column: np.ndarray) -> bool:
    """Whether the numbers all read as 20240131 does."""
    if not 1900_00_00 < column.min() <= column.max() < 2100_00_00:
        return False
    month, day = column // 100 % 100, column % 100
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    return bool(valid.all()) and is_whole(column) and len(np.unique(column)) >= _FEWEST_DATES


def _are_stamps(column: np.ndarray) -> bool:
    """Whether the numbers may be a spreadsheet's days, or seconds or their parts since 1970."""
    low, high = column.min(), column.max()
    if _SPREADSHEET_DAYS[0] < low < high < _SPREADSHEET_DAYS[1]:
        return is_whole(column) or is_sorted(column)
    first, last = _UNIX_SECONDS
    return any(first * unit < low < high < last * unit for unit in (1, 1e3, 1e6, 1e9))


def dated_orders(evidence: Evidence, columns: list[int], day_first: bool | None) -> Iterator[Order]:
    """The order by a DataFrame's index, if it holds dates, and by each of these date columns."""
    table = evidence.table
    for own in table.index.values():
        if own.dtype.kind == "M":
            yield Order((own - own[0]) / np.timedelta64(1, "s"), "the index")
    for at in columns:
        by = repr(evidence.name(at))
        if not evidence.levels(at):
            yield Order(table.numbers[:, at].copy(), by, (at,))
            continue
        # Which of day and month comes first is asked only if the order turns out to matter.
        for guess in (day_first, False, True):
            with suppress(InputError):
                yield Order(as_days(table, at, evidence.readings[at], guess), by, (at,))
                break


def holds_years(evidence: Evidence, at: int) -> bool:
    column = evidence.sample[at]
    low, high = np.fmin.reduce(column), np.fmax.reduce(column)
    is_counted = is_whole(column) or is_year_name(evidence.name(at))
    return not evidence.levels(at) and is_counted and bool(_YEARS[0] < low < high < _YEARS[1])


def calendar_orders(evidence: Evidence) -> Iterator[tuple[Order, bool]]:
    """Orders by a year and a season, then by the year alone, and whether names confirm each."""
    numbers, names = evidence.table.numbers, evidence.table.names
    years = [at for at in evidence.sample if evidence.is_named(at) and holds_years(evidence, at)]
    if not years:
        return
    seasons = {at: own for at in evidence.sample if (own := _season(evidence, at)) is not None}
    likeliest = sorted(seasons, key=lambda at: not is_season_name(names[at]))[:_MOST_TRIED]
    for year in sorted(years, key=lambda at: not is_year_name(names[at]))[:_MOST_TRIED]:
        is_year = is_year_name(names[year])
        for at in likeliest:
            times = numbers[:, year] * (_MOST_SEASONS + 1) + seasons[at]
            by = f"{names[year]!r} and {names[at]!r}"
            yield Order(times, by, (year, at)), is_year and is_season_name(names[at])
        if is_year:
            yield Order(numbers[:, year].copy(), repr(names[year]), (year,)), True


def _season(evidence: Evidence, at: int) -> np.ndarray | None:
    """The column as numbers, if it may count the quarters, months, weeks or days of a year."""
    values = evidence.table.numbers[:, at]
    if evidence.levels(at):
        months = month_numbers(evidence.levels(at))
        codes = np.nan_to_num(values, nan=-1).astype(np.intp)
        return None if months is None else np.append(months, np.nan)[codes]
    column = evidence.sample[at]
    count = codes_of(column).max() + 1
    counts_from_one = is_whole(column) and column.min() == 1 and column.max() == count
    # Too many scales run from 1 to 4 for the values alone to suggest quarters.
    is_season = count in (12, 52, 53, 365, 366) or is_season_name(evidence.name(at))
    return values if counts_from_one and is_season and count <= _MOST_SEASONS else None
