"""ARFF as Weka allows it, with the ways in which KEEL, MEKA and Mulan name its targets.

SciPy's reader takes neither sparse rows nor strings, and a CSV parser takes neither two kinds of
quote nor blanks and commas alike. So the lines are divided into words here.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from evofs.core.errors import InputError
from evofs.data.cells.raw_table import RawTable, check_size
from evofs.data.cells.spelling import tidy
from evofs.data.readers.builder import Builder, Row, batches
from evofs.data.readers.labels import declare_targets
from evofs.data.readers.text import Text
from evofs.data.spec import DatasetSpec

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
# Weka divides words by commas and blanks alike, and a % starts a comment.
_WORD = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
_WORD_OR_COMMA = re.compile(f"{_WORD.pattern}|,")
_IS_QUOTED = re.compile(_QUOTED).fullmatch
_IS_BARE = re.compile(r"""[^\s'"%{}]*""").fullmatch  # Only commas have a meaning in such a row.
_QUOTES = ("'", '"')
# Java's escapes, which Weka writes inside quotes.
_ESCAPE = re.compile(r"\\(?:(?P<octal>[0-7]{1,3})|u(?P<hex>[0-9a-fA-F]{4})|(?P<letter>.))")
_CONTROLS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_GAPS = ("?", "<null>")  # The second is KEEL's.
# Only the start of the word counts, since KEEL may join a range to it: integer[1,5].
_TYPES = ("numeric", "real", "integer", "string", "date")
_MEKA_COUNT = re.compile(r"(?<![^\s:])-C\s*(-?\d{1,9})(?![\d.])")


def read_arff(path: Path, spec: DatasetSpec) -> RawTable:
    with Text(path, spec) as file:
        parser = _Parser(file)
        parser.read_header()
        names = parser.names
        builder = Builder(path.name, names, ".")
        builder.textual = list(parser.levels)
        for batch in batches(parser.rows(), len(names)):
            builder.add(builder.parse(batch))
    table = builder.finish()
    table.unit, table.decimal, table.nominal = "line", ".", set(parser.levels)
    if len(parser.weights) > 1 and not spec.is_as_published:
        raise InputError(
            f"{path.name}, line {[*parser.weights.values()][1]}: this row has another instance "
            "weight than the first, but rows cannot be weighted. Write each as often as it counts "
            "or, to count each once, set `as_is`."
        )
    targets = (
        [table.position(name, "target") for name in parser.outputs]
        or _meka_labels(path, parser.relation, len(names))
        or _mulan_labels(path, names)
        or [at for at, name in enumerate(names) if name.lower() == "class"][:1]
    )
    declare_targets(table, targets, spec)
    return table


def _meka_labels(path: Path, relation: str, width: int) -> list[int]:
    """'Music: -C 6' makes the first six attributes labels, and -C -6 the last six."""
    own_name = relation.partition("weka.")[0]  # Weka's filters append their options to it.
    count = int(found[1]) if (found := _MEKA_COUNT.search(own_name)) else 0
    if abs(count) > width:
        raise InputError(
            f"{path.name}: @relation has -C {count}, but there are {width} attributes."
        )
    return list(range(count) if count >= 0 else range(width + count, width))


def label_files(path: Path) -> list[Path]:
    """Such as yeast.xml beside yeast.arff or yeast-train.arff, the closest in name first."""
    beside = path.parent.glob("*.[xX][mM][lL]")
    own = [file for file in beside if path.name.lower().startswith(file.stem.lower())]
    return sorted(own, key=lambda file: -len(file.stem))


def _mulan_labels(path: Path, names: list[str]) -> list[int]:
    for file in label_files(path):
        try:
            labels = ElementTree.parse(file).iterfind(".//{*}label")
        except (ElementTree.ParseError, OSError) as error:
            cause = f"may list the labels of {path.name}, but cannot be read ({error})"
            raise InputError(f"{file.name} {cause}. Mend it or move it.") from None
        listed = {tidy(label.get("name", "")) for label in labels}
        if found := [at for at, name in enumerate(names) if name in listed]:
            return found
    return []


class _Parser:
    """Reads a file's declarations, and then its rows as text. A gap is an empty cell."""

    def __init__(self, file: Text) -> None:
        self.file = file
        self.relation = ""
        self.names: list[str] = []
        self.outputs: list[str] = []
        self.levels: dict[int, set[str]] = {}
        """By position, the cells that a nominal attribute allows."""
        self.omitted: list[str] = []
        """For each attribute, what a sparse row means by leaving it out."""
        self.weights: dict[str, int] = {}
        """The first line with each instance weight."""

    def read_header(self) -> None:
        for _, words in self._lines():
            keyword = words[0].lower()
            if keyword == "@attribute":
                self._declare(words[1:])
            elif keyword == "@relation":
                self.relation = " ".join(word.strip("'\"") for word in words[1:])
            elif keyword.startswith("@output"):
                self.outputs += [tidy(self._unquoted(word)) for word in words[1:]]
            elif keyword == "@data" and self.names:
                return
            elif keyword == "@data" or not keyword.startswith("@"):
                break
        raise self._error("expected @relation, @attribute, @data and rows.")

    def rows(self) -> Iterator[Row]:
        for text, words in self._lines():
            # A weight ends its row, as in: 1.5, yes, {2}
            weight = "1"
            if len(words) > 3 and words[-3] == "{" and words[-1] == "}":
                weight, words = re.sub(r"\.0*$", "", words[-2]), words[:-3]
            self.weights.setdefault(weight, self.file.line)
            cells = self._sparse_row(words) if words[0] == "{" else self._dense_row(text, words)
            for at, levels in self.levels.items():
                if cells[at] not in levels:
                    raise self._error(
                        "a value is not among those that its @attribute declares: "
                        f"{cells[at]!r} in {self.names[at]!r}."
                    )
            yield Row(self.file.line, cells)

    def _lines(self) -> Iterator[tuple[str, list[str]]]:
        """Each further line that holds more than a comment, with its words."""
        for text in iter(self.file.take, ""):
            check_size(self.file.origin, 1, text.count(","))
            words = _WORD.findall(text)
            if words and words[-1].startswith("%"):
                words.pop()
            if words:
                yield text, words

    def _declare(self, words: list[str]) -> None:
        if len(words) < 2:
            raise self._error("an @attribute needs a name and a type.")
        name, kind, *rest = words
        if kind == "{":
            if len(rest) < 2 or rest[-1] != "}":
                raise self._error("a nominal attribute lists its values on one line, as {a, b}.")
            levels = self._cells(rest[:-1])
            self.levels[len(self.names)] = {*levels, ""}
            self.omitted.append(levels[0])
        elif kind.lower().startswith(_TYPES):
            self.omitted.append("0")
        else:
            raise self._error("the attribute's type is not numeric, nominal, string or date.")
        self.names.append(tidy(self._unquoted(name)))

    def _dense_row(self, text: str, words: list[str]) -> list[str]:
        if len(words) != len(self.names):
            words = _with_gaps(text)
        if len(words) != len(self.names) or "{" in words or "}" in words:
            raise self._error("the row does not have one value for each @attribute.")
        return self._cells(words)

    def _sparse_row(self, words: list[str]) -> list[str]:
        indices, values = words[1:-1:2], words[2:-1:2]
        if words[-1] != "}" or len(indices) != len(values) or not all(map(str.isdecimal, indices)):
            raise self._error("a sparse row is written as {index value, index value}.")
        cells = self.omitted.copy()
        for at, cell in zip(map(int, indices), self._cells(values), strict=True):
            if at >= len(cells):
                raise self._error(f"no @attribute has the index {at}. They count from 0.")
            cells[at] = cell
        return cells

    def _cells(self, words: list[str]) -> list[str]:
        # Most words have no quotes, and a call for each would slow a large file.
        return [
            self._unquoted(word) if word[0] in _QUOTES else "" if word in _GAPS else word
            for word in words
        ]

    def _unquoted(self, word: str) -> str:
        if word[0] not in _QUOTES:
            return word
        if not _IS_QUOTED(word):
            raise self._error("a quote opens here and is not closed.")
        return _ESCAPE.sub(_unescaped, word[1:-1])

    def _error(self, cause: str) -> InputError:
        return InputError(f"{self.file.origin}, line {self.file.line}: {cause}")


def _with_gaps(text: str) -> list[str]:
    """A row's words, with a gap for each empty cell. Weka allows none, but other programs do.

    If blanks divide some of the words, the empty cells cannot be placed, and nothing is returned.
    """
    if _IS_BARE(row := text.strip()):  # The usual case, and several times quicker.
        return [cell or "?" for cell in row.split(",")]
    cells: list[list[str]] = [[]]
    for word in _WORD_OR_COMMA.findall(text):
        if word == ",":
            cells.append([])
        elif not word.startswith("%"):
            cells[-1].append(word)
    if any(len(cell) > 1 for cell in cells):
        return []
    return [cell[0] if cell else "?" for cell in cells]


def _unescaped(escape: re.Match[str]) -> str:
    if escape["octal"]:
        return chr(int(escape["octal"], 8))
    if escape["hex"]:
        return chr(int(escape["hex"], 16))
    return _CONTROLS.get(escape["letter"], escape["letter"])
