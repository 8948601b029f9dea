"""Turns the columns that may be features into numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evofs.data.cells.raw_table import RawTable
from evofs.data.cells.reading import Reading, as_days, read_column
from evofs.data.dataset import counted, quoted
from evofs.data.readers.frames import from_memory
from evofs.data.spec import DatasetSpec

_HUGE = 1e300  # Sums of such numbers overflow. SPSS writes the largest float for a missing one.
_NO_SETTINGS = DatasetSpec(source="X")


def features_table(X: Any) -> RawTable:
    """The table in a bare X, whose rows go by their index or position.

    It may share the memory of an array of numbers.
    """
    if _is_plain(X):
        table = RawTable.of_numbers("X", np.asarray(X, float))
    else:
        table = from_memory("X", X if hasattr(X, "shape") else np.array(X, object), _NO_SETTINGS)
    table.lines, table.has_settings = table.lines - 1, False
    if hasattr(X, "iloc"):
        table.lines, table.unit = X.index.to_numpy(), "index"
    return table


def _is_plain(X: Any) -> bool:
    is_numeric = type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "biuf"
    return is_numeric and bool(np.isfinite(X).all())


def encode_features(X: Any, unread: Sequence[int] = ()) -> tuple[np.ndarray, tuple[int, ...]]:
    """Values as in `Dataset`, and which columns are categorical. No column is left out or moved.

    The cells of the `unread` columns are passed over, so what those columns hold means nothing.
    """
    if _is_plain(X):
        return np.ascontiguousarray(X, float), ()
    table, spec, levels = features_table(X), _NO_SETTINGS, {}
    table.numbers[:, list(unread)] = 0
    for at in sorted({*table.worded, *table.nominal}.difference(unread)):
        if encode(table, at, reading := read_column(table, at, spec), spec):
            levels[at] = reading.levels
    table.ask()
    settle(table.numbers, table.names, levels)
    return table.numbers, tuple(levels)


def encode(table: RawTable, at: int, reading: Reading, spec: DatasetSpec) -> bool:
    """Put a feature's numbers, days or level codes in `table.numbers`. True for a category."""
    table.heed(reading.notes, reading.question)
    values, training = reading.values, table.training_rows
    if reading.kind == "dates":
        values = as_days(table, at, reading, spec.day_first)
        table.notes.append(f"{table.names[at]!r} read as days since 1970")
    elif reading.levels and table.tested:
        new = (values[training:] >= 0) & ~np.isin(values[training:], values[:training])
        if new.mean() > 0.5:
            table.notes.append(f"in {table.names[at]!r}, most test rows have a new level")
    if len(reading.levels) == 2 and "".join(reading.levels).lower() in ("-x", "-y", "-yes"):
        values = np.nan_to_num(values)  # A dash or a blank is no tick.
    table.numbers[:, at] = values
    return reading.kind == "categories"


def settle(
    values: np.ndarray, names: list[str], levels: dict[int, tuple[str, ...]]
) -> tuple[list[str], np.ndarray]:
    """Make infinities missing and ticks 1. Returns notes, and each column's least and greatest."""
    infinite, ends = np.zeros(values.shape[1], int), np.full((2, values.shape[1]), np.nan)
    for block in np.array_split(values, max(1, min(len(values), values.size // 2**16))):  # in cache
        if not (usable := np.abs(block) <= _HUGE).all():
            infinite += (np.abs(block) > _HUGE).sum(axis=0)
            block[~usable] = np.nan  # This also gives every NaN one pattern of bits,
        block += 0.0  # and this makes -0.0 and 0.0 one value, for the fingerprint.
        for end, extreme in zip(ends, (np.fmin, np.fmax), strict=True):
            extreme(end, extreme.reduce(block, initial=np.nan), out=end)
    constant = np.flatnonzero(ends[0] == ends[1])
    # Filling a column of one value and blanks would leave a constant.
    ticks = constant[np.isnan(values[:, constant]).any(axis=0)]
    values[:, ticks] = ~np.isnan(values[:, ticks])
    levels |= {at: ("", *levels[at][-1:]) for at in ticks.tolist() if at in levels}
    found = {
        f"{counted(infinite.sum(), 'infinite value')} read as missing, in": infinite.nonzero()[0],
        "one value and blanks, read as ticked or not:": ticks,
        "constant, so of no use to any subset:": np.setdiff1d(constant, ticks),
    }
    notes = [f"{what} {quoted(names[at] for at in own)}" for what, own in found.items() if len(own)]
    return notes, ends
