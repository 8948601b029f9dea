"""LaTeX formulas as plain text, for a terminal and for the report's page."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.", re.DOTALL)
_SPACE = re.compile(r"\\(q?quad|[,;:\s\\])|[~&]")
_LAYOUT = re.compile(r"\\(left|right|[bB]igg?[lr]?|(text|display)style|limits|!)")
_FONT = re.compile(r"\\(text(rm|it|bf|tt)?|math[a-z]+|operatorname|boldsymbol)")
_FRACTION = re.compile(r"\\[dt]?frac")
_ACCENTS = {r"\bar": "\u0304", r"\overline": "\u0304", r"\hat": "\u0302", r"\tilde": "\u0303"}
# Matplotlib's table has the other symbols.
_SYMBOLS = {r"\lVert": "‖", r"\rVert": "‖", r"\lvert": "|", r"\rvert": "|", r"\arg": "arg "}
_SYMBOLS |= {r"\le": "≤", r"\ge": "≥"}
# A number, a name, a sign, |x|, f(x) or (x): it needs no brackets as an operand.
_OPERAND = re.compile(r"[\d.]+|[^\W_]+|.|\|\w\||[\w√]*\([^()]*\)")
_BETWEEN_TERMS = {"", "+", "-", "=", "<", ">", "≤", "≥", "←", ","}


def plain_math(tex: str) -> str:
    """A LaTeX formula as one line of text. An unknown command, like \\sin, gives its name."""
    return " ".join(_group(iter(_TOKEN.findall(tex))).split())


def _group(tokens: Iterator[str]) -> str:
    """The text up to the brace that closes this group."""
    parts, fractions = list[str](), list[int]()
    for token in tokens:
        if token == "}":
            break
        if _FRACTION.fullmatch(token):
            fractions.append(len(parts))
        parts.append(_item(token, tokens))
    for at in fractions:  # one that is a factor needs brackets: (2 / π) x
        before, after = "".join(parts[:at]).rstrip(), "".join(parts[at + 1 :]).lstrip()
        if not {before[-1:], after[:1]} <= _BETWEEN_TERMS:
            parts[at] = f"({parts[at]})"
    return "".join(parts)


def _item(token: str, tokens: Iterator[str]) -> str:
    """The text of one token, with the arguments that it takes."""
    if token == "{":
        return _group(tokens)
    if _SPACE.fullmatch(token):
        return " "
    if _LAYOUT.fullmatch(token):
        return ""
    if _FONT.fullmatch(token):
        return _argument(tokens)
    if _FRACTION.fullmatch(token):
        return f"{_operand(tokens)} / {_operand(tokens)}"
    if token == r"\sqrt":
        return f"√({_argument(tokens)})"
    if token in ("^", "_"):
        return token + _operand(tokens)
    if token in _ACCENTS:
        return _operand(tokens) + _ACCENTS[token]
    return _symbol(token) if token.startswith("\\") else token


def _argument(tokens: Iterator[str]) -> str:
    return next((_item(token, tokens) for token in tokens if not token.isspace()), "")


def _operand(tokens: Iterator[str]) -> str:
    text = _argument(tokens).strip()
    return text if _OPERAND.fullmatch(text) else f"({text})"


def _symbol(command: str) -> str:
    from matplotlib.mathtext import get_unicode_index

    try:
        return _SYMBOLS.get(command) or chr(get_unicode_index(command))
    except ValueError:
        return command[1:]
