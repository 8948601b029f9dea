"""The command-line options that stand for a data set's settings."""

import argparse
from typing import Any

from evofs.core.errors import InputError
from evofs.data import DatasetSpec

# These collect every use, since argparse would silently keep only the last.
_COLUMN: dict[str, Any] = {"metavar": "COLUMN", "action": "append"}
_COLUMNS = _COLUMN | {"nargs": "+", "action": "extend"}
_SWITCH: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
_TIME_HELP = "Test on later rows: by this column, by YEAR,MONTH, or with none by the file's order."
_MISSING_HELP = "More words or numbers that mark a missing cell. COLUMN=WORD is for one column."
_OPTIONS: dict[str, dict[str, Any]] = {
    "target": _COLUMN,
    "task": {"choices": ("classification", "regression")},
    "positive": {"metavar": "CLASS"},
    "groups": _COLUMN,
    "time": _COLUMN | {"nargs": "?", "const": True, "help": _TIME_HELP},
    "gap": {"metavar": "N", "type": int},
    **dict.fromkeys(("ignore", "keep", "include", "categorical"), _COLUMNS),
    "missing": _COLUMNS | {"metavar": "WORD", "help": _MISSING_HELP},
    "skip_lines": _COLUMNS | {"metavar": "N", "type": int},
    **{key: {} for key in ("format", "sheet", "delimiter", "encoding", "labels_path")},
    "decimal": {"choices": (".", ","), "metavar": "MARK"},
    **dict.fromkeys(("header", "day_first", "exact_labels", "transpose"), _SWITCH),
    **dict.fromkeys(("keep_extremes", "as_is"), _SWITCH),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add an option for each setting. The caller adds the positional argument `file`."""
    add = parser.add_argument_group("reading the table").add_argument
    for key, settings in _OPTIONS.items():
        described: dict[str, Any] = {"help": DatasetSpec.model_fields[key].description} | settings
        add(f"--{key.replace('_', '-')}", **described)
    never = "Split at random, even if neighbouring rows are alike."
    add("--no-time", dest="time", action="append_const", const=False, help=never)


def entry(arguments: argparse.Namespace) -> dict[str, Any]:
    """The entry of a spec's `datasets` that the arguments describe."""
    given = {key: value for key in _OPTIONS if (value := getattr(arguments, key)) is not None}
    for key in given.keys() & {"target", "groups", "time"}:
        if False in given[key] and any(given[key]):
            raise InputError("--time and --no-time are both given. Drop one of them.")
        if len(given[key]) > 1:
            raise InputError(f"--{key} is given {len(given[key])} times, but takes one column.")
        given[key] = given[key][0]
    if any("=" in word[1:] for word in given.get("missing", ())):
        given["missing"] = _by_column(given["missing"])
    return {"path": arguments.file} | given


def _by_column(words: list[str]) -> dict[str, list[str]]:
    marks: dict[str, list[str]] = {}
    # A comma between two entries separates them. Any other may be a decimal mark, or in a name.
    for word in (part for it in words for part in (it.split(",") if it.count("=") > 1 else [it])):
        column, _, mark = word.rpartition("=")
        marks.setdefault(column or "*", []).append(mark if column else word)
    return marks
