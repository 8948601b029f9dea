"""What detectors may look at. It comes only from rows outside any test file."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evofs.data.cells.raw_table import RawTable
from evofs.data.cells.reading import Reading
from evofs.data.leaks.statistics import codes_of, ranks_of, scores_of, stretches
from evofs.data.names import is_index_name

_EDGE = 150  # A very wide table has its identifiers and dates among so many columns at each end.
_MOST_ROWS, _MOST_CELLS = 20_000, 800_000  # so that looking takes a small part of loading's time
_MOST_MEASUREMENTS = 60
FEW_VALUES = 10
"""A column with no more values than this is a scale or a category, whatever else it resembles."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """`features` are the columns in use so far. Those that the user has `settled` stay so.

    `readings` are those of the columns that hold words; `table.numbers` has their codes. `target`
    is the column of `y`, or None if the table holds only features.
    """

    table: RawTable
    target: int | None
    y: np.ndarray
    readings: dict[int, Reading]
    features: list[int]
    settled: set[int]

    def name(self, at: int) -> str:
        return self.table.names[at]

    def is_named(self, at: int) -> bool:
        """Whether the column has a name of its own, and not a number or a blank."""
        name = self.name(at)
        return self.table.has_header and not (name.isdecimal() or is_index_name(name))

    def levels(self, at: int) -> tuple[str, ...]:
        return self.readings[at].levels if at in self.readings else ()

    @property
    def has_classes(self) -> bool:
        return self.y.dtype.kind != "f"

    @cached_property
    def rows(self) -> np.ndarray:
        """The rows that are examined. Most keep their neighbours in the file."""
        width = min(len(self.table.names), 2 * _EDGE)
        return stretches(self.table.training_rows, min(_MOST_ROWS, _MOST_CELLS // width))

    @cached_property
    def sample(self) -> dict[int, np.ndarray]:
        """Each feature that is examined, at `rows`."""
        features = self.features
        labelled = [at for at in features if self.levels(at)] if self.readings else []
        examined = sorted({*features[:_EDGE], *features[-_EDGE:], *labelled[:_EDGE]})
        values = self.table.numbers[self.rows[:, None], np.array(examined, np.intp)].T.copy()
        values[np.isinf(values)] = np.nan
        return dict(zip(examined, values, strict=True))

    @cached_property
    def open(self) -> list[int]:
        """The examined features that are so only by default."""
        return [at for at in self.sample if at not in self.settled]

    @cached_property
    def scores(self) -> np.ndarray:
        """The target at `rows`, as rows of numbers."""
        return scores_of(self.y[self.rows])

    @cached_property
    def measurements(self) -> dict[int, np.ndarray]:
        """Some features of numbers that take many values, as ranks at `rows`."""
        numeric = [at for at in self.sample if not self.levels(at)][:_MOST_MEASUREMENTS]
        varied = (at for at in numeric if codes_of(self.sample[at]).max() >= FEW_VALUES)
        return {at: ranks_of(self.sample[at]) for at in varied}
