"""Paragraphs of words, formulas and citations, set as plain text or as LaTeX."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from evofs.report.prose.formulas import plain_math
from evofs.report.prose.text import latex, printable


class Formula(NamedTuple):
    """LaTeX from a component."""

    tex: str


class Name(NamedTuple):
    """A method's label or a plugin's name, which is set apart from ordinary words."""

    text: str


class Cited(NamedTuple):
    """References, as their texts. An empty one is passed over."""

    sources: tuple[str, ...]


Piece = str | Formula | Name | Cited


def cited(*sources: str) -> Cited:
    return Cited(tuple(filter(None, dict.fromkeys(sources))))


def with_names(text: str) -> Iterator[Piece]:
    """A plugin's prose, in which backticks mark names."""
    for at, part in enumerate(text.split("`")):
        yield Name(part) if at % 2 else part


def joined(items: Iterable[Iterable[Piece]]) -> Iterator[Piece]:
    """'a, b and c'."""
    every = list(items)
    for at, item in enumerate(every):
        yield "" if not at else ", " if at < len(every) - 1 else " and "
        yield from item


class Section:
    """Paragraphs by their headings. `references` has the BibTeX of each source, as first cited."""

    def __init__(self, paragraphs: Mapping[str, Iterable[Piece]], entries: Mapping[str, str]):
        """`entries` has the BibTeX of those sources that are plain text by now."""
        found = {heading: list(pieces) for heading, pieces in paragraphs.items()}
        self._paragraphs = {heading: pieces for heading, pieces in found.items() if pieces}
        self.references: dict[str, str] = {}
        citations = (it for pieces in found.values() for it in pieces if isinstance(it, Cited))
        for source in dict.fromkeys(source for it in citations for source in it.sources):
            entry = getattr(source, "bibtex", None) or entries.get(source)
            if not entry or _key(entry) in map(_key, self.references.values()):
                number = len(self.references) + 1
                entry = f"@misc{{source{number}, key = {{.}}, note = {{{latex(source)}}}}}"
            self.references[str(source)] = entry

    def text(self) -> dict[str, str]:
        """The paragraphs as plain text, citing `references` by number."""
        paragraphs = self._paragraphs.items()
        return {heading: "".join(map(self._as_text, own)).strip() for heading, own in paragraphs}

    def tex(self) -> str:
        """The paragraphs as LaTeX, which needs amsmath and `bib`."""
        paragraphs = (
            f"\\paragraph{{{heading}}}\n" + "".join(map(self._as_tex, pieces)).strip()
            for heading, pieces in self._paragraphs.items()
        )
        # Lists of names and formulas leave few places to break a narrow line.
        return "\\begin{sloppypar}\n" + "\n\n".join(paragraphs) + "\n\\end{sloppypar}\n"

    def bib(self) -> str:
        """The references, for BibTeX."""
        return "\n\n".join(self.references.values()) + "\n"

    def _as_text(self, piece: Piece) -> str:
        match piece:
            case Cited(sources):
                numbers = sorted(list(self.references).index(source) + 1 for source in sources)
                return f" {numbers}" if numbers else ""
            case Formula(tex):
                return plain_math(tex)
            case Name(text):
                return printable(text)
        return printable(piece)

    def _as_tex(self, piece: Piece) -> str:
        match piece:
            case Cited(sources):
                keys = [_key(it) for source, it in self.references.items() if source in sources]
                return f"~\\cite{{{','.join(keys)}}}" if keys else ""
            case Formula(tex):
                return "$" + tex.replace(r", \quad ", "$, $") + "$"
            case Name(text):
                return f"\\emph{{{latex(text)}}}"
        return latex(piece)


def _key(entry: str) -> str:
    return re.split("[{,]", entry)[1].strip()
