"""What every reader returns: cells as they were written, before any column has a meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import numpy as np

from evofs.core.errors import InputError, suggest
from evofs.data.cells.spelling import is_number, show, tidy
from evofs.data.dataset import listed
from evofs.data.names import is_key_name

MOST_CELLS = 200_000_000
MOST_COLUMNS = 2_000_000
MOST_PACKED = 400
_MOST_ASKED = 20  # about a screen of questions


def check_size(origin: str, rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS or columns > MOST_COLUMNS:
        raise InputError(
            f"{origin}: a table of {rows:,} rows by {columns:,} columns is past the limit of "
            f"{MOST_CELLS:,} cells and {MOST_COLUMNS:,} columns. Use a part of it."
        )


def check_unpacked(path: Path, size: int) -> None:
    """Refuse a small file that stands for far more than any real table of its size."""
    if size > max(100_000_000, MOST_PACKED * path.stat().st_size):
        raise InputError(
            f"{path.name} unpacks to over {size // 10**6:,} MB, past the limit of {MOST_PACKED} "
            "times its size. Use a part of it, or save it without compression."
        )


class Cells(NamedTuple):
    """A column's distinct cells, and the one that each row holds. An empty cell's text is ""."""

    texts: list[str]
    numbers: np.ndarray
    rows: np.ndarray


@dataclass(eq=False)
class RawTable:
    """A cell is a plain number in `numbers`, or the word at its place in `codes`, or empty.

    Both are rows by columns, so that a wide table costs no more per cell than a tall one.
    `words[0]` is "", the code of every cell that holds no word.
    """

    origin: str
    names: list[str]
    numbers: np.ndarray
    codes: np.ndarray
    words: list[str]
    lines: np.ndarray
    unit: str = "row"
    has_header: bool = True
    decimal: str | None = None
    target: int | None = None
    """The column that the format declares as the target."""
    nominal: set[int] = field(default_factory=set)
    """The columns that the format declares as categories."""
    sparse: bool = False
    """Whether a column that is absent holds zeros."""
    index: dict[str, np.ndarray] = field(default_factory=dict)
    """By name, the labels of the rows: a DataFrame's index, or the header before transposing."""
    tested: int = 0
    """How many of the last rows came from the file `test_origin`."""
    test_origin: str = ""
    notes: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    """What only the user can decide. Loading ends with one error that lists them all."""
    lacking: set[int] = field(default_factory=set)
    """The columns that the test file does not have."""
    delimiter: str = ""
    emptied: dict[str, str] = field(default_factory=dict)
    """By name, why a reader left a column out."""
    dropped_with_rows: set[int] = field(default_factory=set)
    """The columns that had values only on rows with no target, each of which leads others."""
    aliases: dict[str, str] = field(default_factory=dict)
    """Column names, by what the other rows of a header call those columns."""
    has_settings: bool = True
    """Whether a spec goes with the table, so that a message may advise its settings."""

    @classmethod
    def of_numbers(cls, origin: str, X: np.ndarray, names: list[str] | None = None) -> "RawTable":
        """A table with no word in it. It takes `X` over, and may change it."""
        cells = X, no_words(X.shape), [""], np.arange(1, len(X) + 1)
        return cls(origin, names or numbered(X.shape[1]), *cells, has_header=bool(names))

    @property
    def training_rows(self) -> int:
        return len(self.lines) - self.tested

    @property
    def worded(self) -> list[int]:
        """The columns in which some cell is kept as text."""
        return np.flatnonzero(self.codes.any(axis=0)).tolist()

    def why_empty(self, column: int) -> str:
        return self.emptied.get(self.names[column], "empty")

    def heed(self, notes: Iterable[str], question: str) -> None:
        """Record what reading a column brought up, once the column proves to matter."""
        self.notes += notes
        if question:
            self.questions.append(question)

    def ask(self, advice: str = "") -> None:
        """Stop with every open question at once, and then any `advice`."""
        asked = list(dict.fromkeys(self.questions))
        if len(asked) == 1:
            place = "" if asked[0].startswith(self.origin) else f"{self.origin}: "
            raise InputError(f"{place}{asked[0]} {advice}".rstrip())
        if asked:
            lines = [f"{self.origin} leaves {len(asked)} questions open.", *asked[:_MOST_ASKED]]
            if len(asked) > _MOST_ASKED:
                lines.append(f"And {len(asked) - _MOST_ASKED} more.")
            raise InputError(("\n- ".join(lines) + f"\n{advice}").rstrip())

    def place(self, row: int) -> str:
        origin = self.origin if row < self.training_rows else self.test_origin
        return f"{origin}, {self.unit} {self.lines[row]}"

    def places(self, rows: np.ndarray) -> str:
        """Those in the table or, if it has none of these rows, those in its test file."""
        own, origin = rows[rows < self.training_rows], ""
        if not len(own):
            own, origin = rows, f" of {self.test_origin}"
        unit = self.unit if len(own) == 1 or self.unit == "index" else f"{self.unit}s"
        return f"{unit} {listed(self.lines[own])}{origin}"

    def filled(self, axis: int) -> np.ndarray:
        """Whether each column (axis 0) or row (axis 1) holds anything."""
        # The first few cells settle it for nearly all, which spares reading the whole table.
        numbers, codes = (cells.T if axis else cells for cells in (self.numbers, self.codes))
        filled = codes[:8].any(axis=0) | ~np.isnan(numbers[:8]).all(axis=0)
        rest = np.flatnonzero(~filled)
        filled[rest] = codes[:, rest].any(axis=0) | ~np.isnan(numbers[:, rest]).all(axis=0)
        return filled

    def text(self, row: int, column: int) -> str:
        number = self.numbers[row, column]
        return tidy(self.words[self.codes[row, column]]) if np.isnan(number) else show(number)

    def cells(self, column: int) -> Cells:
        plain = ~np.isnan(self.numbers[:, column])
        rows = np.empty(len(plain), np.intp)
        codes, among = np.unique(self.codes[~plain, column], return_inverse=True)
        words = [tidy(self.words[code]) for code in codes.tolist()]
        texts = {word: at for at, word in enumerate(dict.fromkeys(words))}
        rows[~plain] = np.fromiter(map(texts.get, words), np.intp)[among]
        numbers, among = np.unique(self.numbers[plain, column], return_inverse=True)
        rows[plain] = among + len(texts)
        shown = [*texts, *map(show, numbers.tolist())]
        return Cells(shown, np.concatenate([np.full(len(texts), np.nan), numbers]), rows)

    def written(self, column: int) -> Any:
        """The user's own cells, for a DataFrame: text as it is spelt, and numbers as numbers."""
        import pandas as pd

        numbers, codes = self.numbers[:, column], self.codes[:, column]
        if not codes.any():
            whole = np.isnan(numbers) | ((numbers == np.floor(numbers)) & (np.abs(numbers) < 2**53))
            return pd.array(numbers, "Int64") if whole.all() else numbers
        words = [self.words[code].strip() for code in codes.tolist()]
        cells = zip(numbers.tolist(), words, strict=True)
        return np.array([(w or None) if np.isnan(n) else show(n) for n, w in cells], object)

    def position(self, column: str | int, setting: str) -> int:
        """Where the column is that the spec's `setting` gives by name or position."""
        if len(found := positions(self.names, column, self.aliases)) == 1:
            return found[0]
        if found:
            cause = f"Columns {listed(found)} all have that name: give a position."
        elif str(column).removeprefix("-").isdecimal():
            cause = f"Positions run from 0 to {len(self.names) - 1}."
        else:
            cause = f"There is no such column. {suggest(column, self.names[:20_000])}"
        raise InputError(f"{self.origin}: `{setting}` names {column!r}. {cause}")

    def leave_out(self, columns: Iterable[int], reason: str) -> None:
        """Empty these columns, which keeps the positions of the others."""
        for at in columns:
            self.numbers[:, at], self.codes[:, at] = np.nan, 0
            self.emptied[self.names[at]] = reason

    def drop_rows(self, dropped: np.ndarray) -> None:
        if not dropped.any():
            return
        kept = np.flatnonzero(~dropped)
        self.numbers, self.lines = self.numbers[kept], self.lines[kept]
        self.codes = self.codes.T.take(kept, axis=1).T
        self.index = {name: own[kept[kept < len(own)]] for name, own in self.index.items()}
        self.tested -= int(dropped[len(dropped) - self.tested :].sum())

    def give_up(self, columns: list[int]) -> np.ndarray:
        """The numbers in these columns, which take over the table's memory. No cell is left."""
        numbers, wanted = self.numbers, np.array(columns)
        del self.numbers, self.codes
        if not numbers.flags.c_contiguous or 2 * len(wanted) < numbers.shape[1]:
            return numbers.take(wanted, axis=1)
        values = numbers.ravel()[: len(numbers) * len(wanted)].reshape(len(numbers), -1)
        step = 1 + 2**15 // len(wanted)
        for first in range(0, len(numbers), step):  # Rows move only toward the start.
            values[first : first + step] = numbers[first : first + step].take(wanted, axis=1)
        return values

    def adopt(self, words: list[str]) -> np.ndarray:
        """Learn these words, and return this table's code for each of them."""
        known = {word: code for code, word in enumerate(self.words)}
        codes = np.array([known.setdefault(word, len(known)) for word in words], np.int32)
        self.words = list(known)
        return codes

    def add_columns(self, other: "RawTable", columns: list[int], rows: np.ndarray) -> None:
        """Append columns of `other`, the target last: the cells at `rows`, or none at -1."""
        width, worded, before = len(self.names), self.worded, self.codes
        numbers = np.where(rows[:, None] < 0, np.nan, other.numbers[:, columns][rows])
        self.numbers = np.column_stack([self.numbers, numbers])
        self.codes = no_words(self.numbers.shape)
        self.codes[:, worded] = before[:, worded]
        self.codes[:, width:] = self.adopt(other.words)[other.codes[:, columns][rows]]
        self.codes[rows < 0, width:] = 0
        self.nominal |= {new for new, at in enumerate(columns, width) if at in other.nominal}
        self.names = self.names + [other.names[at] for at in columns]
        self.target = len(self.names) - 1

    def transposed(self) -> "RawTable":
        """Rows become columns. The first column gives their names, unless it holds measurements."""
        rows, width = self.numbers.shape
        check_size(self.origin, width, rows)
        first, title = [self.text(row, 0) for row in range(rows)], self.names[0]
        named = not title or is_key_name(title) or mean(map(is_number, first[:99])) < 0.5
        cells = self.numbers[:, named:].T, self.codes[:, named:].T, self.words
        lines, names = np.arange(named, width) + 1, first if named else numbered(rows)
        turned = RawTable(self.origin, names, *cells, lines, "column", named, self.decimal)
        turned.notes = [note for note in self.notes if not note.startswith("no header")]
        if len(set(header := self.names[named:])) * 2 <= len(header):
            # A header that repeats itself gives each sample's class, and not its name.
            classes = RawTable.of_numbers(self.origin, np.full((len(header), 1), np.nan), ["class"])
            classes.codes[:, 0] = classes.adopt(header)
            turned.add_columns(classes, [0], np.arange(len(header)))
        elif self.has_header:
            turned.index[""] = np.array(header, object)
        return turned


def positions(
    names: list[str], column: str | int, aliases: dict[str, str] | None = None
) -> list[int]:
    """The columns at this position or of this name, in any case if none has it as it is typed."""
    name = tidy(str(column))
    fits = name.removeprefix("-").isdecimal() and -len(names) <= int(name) < len(names)
    placed = [int(name) % len(names)] if fits else []
    named = matches(names, name) if isinstance(column, str) or not fits else []
    aliased = matches(names, aliases[name]) if aliases and name in aliases else []
    return named or placed or aliased


def matches(names: Sequence[str], name: str) -> list[int]:
    """Where `name` is among `names`, or failing that, where it is in another case."""
    exact = [at for at, other in enumerate(names) if other == name]
    return exact or [at for at, other in enumerate(names) if other.casefold() == name.casefold()]


def no_words(shape: tuple[int, ...]) -> np.ndarray:
    """Codes laid out by column, so that the system gives no memory to columns of numbers."""
    return np.zeros(shape, np.int32, order="F")


def numbered(width: int) -> list[str]:
    """Names for columns that have none."""
    return [f"f{at}" for at in range(width)]
