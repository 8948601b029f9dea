"""What a detector can say."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Note:
    """Something to tell the user, which changes nothing."""

    text: str


@dataclass(frozen=True)
class LeaveOut:
    """This column is no feature."""

    column: int
    why: str


@dataclass(frozen=True)
class Question:
    """Only the user can decide. `advice` names the settings of a data set that do so.

    If it is about one `column`, `text` follows that column's name.
    """

    text: str
    advice: str
    column: int | None = None


@dataclass(frozen=True, eq=False)
class Serial(Question):
    """About a column that may number the rows, or count time."""


@dataclass(frozen=True, eq=False)
class MissingCodes(Question):
    """About numbers that may stand for a missing value."""


@dataclass(frozen=True, eq=False)
class Subjects:
    """Rows with one of these `labels` are one subject's. NaN is nobody's.

    `by` names the source in words. `is_person` says that its name is that of a subject, and not of
    any identifier.
    """

    labels: np.ndarray
    by: str
    is_person: bool
    column: int | None = None


@dataclass(frozen=True, eq=False)
class Copies:
    """For each row, the first row of which it is a copy, or itself."""

    originals: np.ndarray


@dataclass(frozen=True, eq=False)
class Order:
    """Each row's time, which `by` names in words and these `columns` hold."""

    times: np.ndarray
    by: str
    columns: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class SuspectedGroups:
    """The values of this column may be subjects. If `is_only_a_name`, they have no order."""

    column: int
    fixes_the_target: bool
    is_only_a_name: bool


Finding = Note | LeaveOut | Question | Subjects | Copies
