"""Numbers, and users' labels and column names, as text: in sentences, figures and LaTeX."""

import itertools
import json
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

MISSING = "\N{EN DASH}"


def printable(text: object) -> str:
    """`text` on one line, with control characters written out as escapes."""
    if isinstance(text, str) and text.isprintable():
        return text
    return "".join(
        letter if letter.isprintable() else " " if letter.isspace() else ascii(letter)[1:-1]
        for letter in str(text)
    )


def shorten(text: object, most: int) -> str:
    """At most `most` printable characters. The middle goes, since siblings differ at the end."""
    line = printable(text)
    return line if len(line) <= most else f"{line[: (most - 1) // 2]}…{line[-(most // 2) :]}"


def abridged(labels: Iterable[object], most: int, limit: int = 120) -> list[str]:
    """Distinct labels. One longer than `most` loses the words that all its siblings have.

    What tells it from them is cut only beyond `limit` characters.
    """
    lines, families = [printable(label) for label in labels], defaultdict(list)
    for at, line in enumerate(lines):
        families[line[:4]].append(at)
    for family in families.values():
        words = {at: re.findall(r"[(\s]*([^\s,()]+)([,)]*)", lines[at]) for at in family}
        common = set.intersection(*({word for word, _ in own} for own in words.values()))
        for at in (at for at in family if len(lines[at]) > most and len(family) > 1):
            if own := [word for word, _ in words[at][1:] if word not in common]:
                brief = f"{words[at][0][0]} … {', '.join(own)}"
                lines[at] = brief if len(brief) < len(lines[at]) - 6 else lines[at]
        if len(long := [at for at in family if len(lines[at]) > limit]) > 1:
            letters = zip(*(lines[at] for at in long), strict=False)
            start = len(list(itertools.takewhile(lambda own: len(set(own)) == 1, letters)))
            for at in long * (start > limit // 3):
                lines[at] = f"{lines[at][: limit // 6]}…{lines[at][start - limit // 6 :]}"
    lines = [shorten(line, limit) for line in lines]
    counts = Counter(lines)
    return [line + f" ({at})" * (counts[line] > 1) for at, line in enumerate(lines, 1)]


def file_names(labels: Iterable[object]) -> list[str]:
    """Distinct names, in letters, digits and hyphens, that any file system and LaTeX accept."""
    names: dict[str, None] = {}
    for label in labels:
        plain = unicodedata.normalize("NFKD", str(label)).encode("ascii", "ignore").decode()
        stem = "-".join(re.findall("[a-z0-9]+", plain.lower()))[:60] or "unnamed"
        tries = (stem + f"-no{count}" * (count > 1) for count in itertools.count(1))
        names[next(name for name in tries if name not in names)] = None
    return list(names)


def setting_text(value: Any) -> str:
    """A value of the spec; a component is `name(parameter=value, ...)`."""
    if isinstance(value, list):
        return f"[{', '.join(map(setting_text, value))}]"
    if not isinstance(value, dict):
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    given = [f"{k}={setting_text(v)}" for k, v in value.items() if k != "name" and v is not None]
    if "name" not in value:
        return f"{{{', '.join(given)}}}"
    return f"{value['name']}({', '.join(given)})" if given else str(value["name"])


def settings_in_words(value: Any) -> str:
    """A value of the spec as prose has it; a component is `name (parameter = value, ...)`."""
    if isinstance(value, list):
        return listed([settings_in_words(item) for item in value], len(value)) or "none"
    if not isinstance(value, dict):
        return {True: "yes", False: "no"}[value] if isinstance(value, bool) else str(value)
    given = ", ".join(
        f"{key.replace('_', ' ')} = {settings_in_words(item)}"
        for key, item in value.items()
        if key != "name" and item not in (None, {})
    )
    return " ".join(filter(None, [str(value.get("name", "")), given and f"({given})"]))


def number(value: float, decimals: int | None = 3, like: float | None = None) -> str:
    """`value` with so many decimals, or else those that give it or `like` three digits."""
    if not math.isfinite(value):
        return MISSING
    size = abs(like or value)
    if size >= 1e7 or (decimals is None and 0 < size < 1e-6):
        return f"{value:.2e}"
    if decimals is None:
        decimals = max(0, 2 - math.floor(math.log10(size))) if size else 0
    return f"{value:z.{decimals}f}"


def p_number(p_value: float) -> str:
    """A p-value for a table."""
    return "<0.001" if p_value < 0.001 else number(p_value)


def p_phrase(p_value: float) -> str:
    """A p-value for a sentence."""
    return "p < 0.001" if p_value < 0.001 else f"p = {number(p_value)}"


def capital(text: str) -> str:
    """`text` as a sentence begins."""
    return text[:1].upper() + text[1:]


def code_point(letter: str) -> str:
    """What stands in for a letter that no font at hand can draw."""
    return f"[U+{ord(letter):04X}]"


def counted(count: int, noun: str) -> str:
    """'1 run', '2 runs'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 3) -> str:
    """'a, b and c', or 'a, b and 5 others' where there are more than `most`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _pairs(letters: str, commands: str, form: str) -> dict[str, str]:
    return dict(zip(letters, (form % command for command in commands.split()), strict=True))


# Only commands that plain pdflatex has, in any font encoding and with no package.
_LATEX = {
    **{letter: "\\" + letter for letter in "&%$#_{}"},
    # A row that starts with [ or * would be read as part of the \\ before it.
    **{letter: "{" + letter + "}" for letter in "[]*"},
    **_pairs(
        "\\~^<>|`†‡…°µ\N{EN DASH}\N{EM DASH}“”\N{RIGHT SINGLE QUOTATION MARK}",
        "backslash asciitilde asciicircum less greater bar asciigrave dagger daggerdbl ellipsis "
        "degree mu endash emdash quotedblleft quotedblright quoteright",
        r"\text%s{}",
    ),
    **_pairs("ßæÆœŒøØłŁ\u0131", "ss ae AE oe OE o O l L i", r"\%s{}"),
    **_pairs(
        "→←↔±≤≥≠≈·∞\N{MULTIPLICATION SIGN}ΓΔΘΛΞΠΣΦΨΩ",
        "rightarrow leftarrow leftrightarrow pm leq geq neq approx cdot infty times "
        "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega",
        r"$\%s$",
    ),
    **_pairs(
        "αβγδεζηθικλμνξπρστυφχψω",
        "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma "
        "tau upsilon varphi chi psi omega",
        r"$\%s$",
    ),
    "\N{MINUS SIGN}": "$-$",
    "²": r"\textsuperscript{2}",
    '"': r"\texttt{\char34}",
}
_ACCENTS = _pairs(
    "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
    "` ' ^ ~ = u . \" r H v d c",
    r"\%s",
)


def _latex_letter(letter: str) -> str | None:
    if letter in _LATEX or letter.isascii():
        return _LATEX.get(letter, letter)
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"{_ACCENTS[marks[0]]}{{{base}}}"
    return None


@lru_cache(4096)
def latex(text: str) -> str:
    """LaTeX that prints `text`.

    Scripts that pdflatex cannot set appear as code points there, and as they are under XeLaTeX
    and LuaLaTeX.
    """
    parts = []
    line = unicodedata.normalize("NFC", printable(text))
    for known, run in itertools.groupby(line, lambda letter: _latex_letter(letter) is not None):
        letters = "".join(run)
        if known:
            parts.append("".join(_latex_letter(letter) or "" for letter in letters))
        else:
            codes = r"\allowbreak".join(map(code_point, letters))
            parts.append(rf"{{\ifdefined\Umathchar {letters}\else {codes}\fi}}")
    return re.sub("-(?=-)", "-{}", "".join(parts))
