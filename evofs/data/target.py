"""Which column is the target, and whether it holds classes or a quantity."""

from collections.abc import Collection

import numpy as np

from evofs.core.errors import InputError
from evofs.data.cells.raw_table import RawTable, matches
from evofs.data.cells.reading import Reading, read_column
from evofs.data.cells.spelling import show, tidy
from evofs.data.dataset import counted, quoted
from evofs.data.leaks.statistics import counts_rows, is_text, ranks_of
from evofs.data.names import is_identifier_name, name_words
from evofs.data.spec import DatasetSpec, Task

_CLASS_WORDS = {"class", "classes", "classification", "label", "labels", "diagnosis", "species"}
_SURE = {"class", "label", "target", "outcome", "diagnosis"}
_LIKELY = _CLASS_WORDS | _SURE | {"y", "status", "result", "response", "survived", "churn"}
MOST_CLASSES = 1_000
"""As many as ImageNet has. Models hold a score for each row and class, which soon fills memory."""


def find_target(
    table: RawTable, spec: DatasetSpec, taken: set[int], kept: Collection[int] = ()
) -> int:
    """The column that the spec or the format names, or else the last, if that is plausible.

    A `kept` column is passed over only if it is not, since keeping must not change the target.
    """
    if spec.target is not None and not (spec.labels_path and table.target is not None):
        return table.position(spec.target, "target")
    if table.target is not None:
        return table.target
    filled = table.filled(axis=0)
    free = [at for at in np.flatnonzero(filled).tolist() if at not in taken]
    while free and free[-1] in kept and _doubt(table, spec, free[-1], free[:-1]):
        free.pop()
    if not free:
        raise InputError(f"{table.origin} has no column left to be the target.")
    *others, last = free
    for at in range(last + 1, len(table.names)):
        name = table.names[at]
        if at not in taken and (name in table.emptied or is_named_like_target(name)):
            raise _empty_target(table, at, table.origin)
    named = [at for at in others if table.names[at].lower() in _LIKELY]
    # UCI's files often put the class first, and have no names to say so.
    rivals = named + ([] if table.has_header else others[:2])
    if not spec.transpose and _holds_samples(table, free):
        raise InputError(
            f"{table.origin}: the last columns, {quoted(table.names[at] for at in free[-4:])}, are "
            "alike, as samples are when each row is a feature. If so, set `transpose`, and give "
            "the classes with `labels_path`; if not, name the column to predict with `target`."
        )
    if (doubt := _doubt(table, spec, last, rivals)) is None:
        return last
    likely = named + [at for at in others[:50] + others[50:][-50:] if _has_few_values(table, at)]
    shown = quoted(dict.fromkeys(table.names[at] for at in likely))
    raise InputError(
        f"{table.origin}: the last column, {table.names[last]!r}, {doubt}. Name the column to "
        f"predict with `target`.{f' Likely: {shown}.' if shown else ''}"
    )


def _holds_samples(table: RawTable, free: list[int]) -> bool:
    """Whether the rows are named, and the last columns have one scale and agree or one name."""
    last, worded = free[-4:], set(table.worded)
    if len(free) < 5 or len(table.lines) < 20 or worded & set(last):
        return False
    values = table.numbers[:2000, last]
    values = values[np.isfinite(values).all(axis=1)].T
    if min(len(np.unique(own)) for own in values) <= 10:
        return False
    ends = np.quantile(values, [0.25, 0.75], axis=1)
    if ends[0].max() > ends[1].min() or is_named_like_target(table.names[last[-1]]):
        return False
    first = {table.text(row, free[0]) for row in range(20)}
    named = len(first) > 17 and (free[0] in worded or is_identifier_name(table.names[free[0]]))
    stems = {table.names[at].rstrip("0123456789") for at in last[-2:]}
    agree = np.corrcoef([ranks_of(own) for own in values]).min() > 0.5
    return named and bool(agree or (table.has_header and len(stems) == 1))


def _empty_target(table: RawTable, at: int, origin: str) -> InputError:
    why = table.why_empty(at)
    cause = "is empty in every row" if why == "empty" else f"holds {why}"
    return InputError(f"{origin}: the target {table.names[at]!r} {cause}.")


def _doubt(table: RawTable, spec: DatasetSpec, at: int, rivals: list[int]) -> str | None:
    """Why the column is unlikely to be the target."""
    name, reading = table.names[at], read_column(table, at, spec)
    values = reading.values[np.isfinite(reading.values)]
    count = len(np.unique(values))
    if reading.kind == "dates":
        return "holds dates"
    if reading.levels and is_text(count, len(values)):
        return "differs in nearly every row"
    if is_named_like_target(name):
        return None
    if counts_rows(values) or (is_identifier_name(name) and count > min(10, len(values) / 2)):
        return "looks like an identifier"
    if count < 2:
        return "has only one value, so only one class"
    if len(values) * 2 < len(reading.values):
        return "is mostly empty"
    if spec.task != "regression" and reading.kind == "numbers" and not are_classes(values, name):
        if any(_has_few_values(table, rival) for rival in rivals):
            return "is continuous, while another looks like a class"
        if spec.transpose:
            return "is continuous, and there is no `labels_path`"
    if any(table.names[rival].lower() in _SURE for rival in rivals):
        return "is not the one that is named like a target"
    return None


def is_named_like_target(name: str) -> bool:
    return not _LIKELY.isdisjoint(name_words(name))


def _has_few_values(table: RawTable, at: int) -> bool:
    texts = set(table.cells(at).texts) - {""}
    return 2 <= len(texts) <= min(10, len(table.lines) / 2)


def read_target(
    table: RawTable, at: int, spec: DatasetSpec, task: str | None, labels: bool
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The target and its classes, if it has any. Rows that have none are dropped from the table."""
    if task == "regression":
        table.nominal.discard(at)
    reading = read_column(table, at, spec, labels)
    if (unlabelled := ~np.isfinite(reading.values)).any():
        table.heed((), reading.question)
        _drop_unlabelled(table, at, unlabelled)
        reading = read_column(table, at, spec, labels)
    table.heed((), reading.question)
    if len(table.lines) < 4:
        raise InputError(
            f"{table.origin} has {counted(len(table.lines), 'row')}: too few to split."
        )
    about, own = f"{table.origin}: the target {table.names[at]!r}", np.s_[: table.training_rows]
    if reading.kind == "dates":
        raise InputError(f"{about} holds dates. Turn them into numbers or classes.")
    if task == "regression" and reading.levels:
        some = quoted(reading.levels[:2])
        raise InputError(f"{about} holds labels, such as {some}, and not numbers.")
    found = np.unique(reading.values)
    if np.ptp(reading.values[own]) == 0:
        only = table.text(0, at)
        raise InputError(f"{about} has only one class, {only!r}, so there is nothing to predict.")
    if task is None:
        task = task_of_target(reading.values[own], table.names[at], bool(reading.levels))
        if not reading.levels and len(found) > 10 and (found % 1 == 0).all():
            table.notes.append(
                f"{len(found)} whole numbers in the target, read as {task}; see `task`"
            )
    if task == "regression":
        table.notes += reading.notes
        return _with_positive(table, np.array(reading.values), (), spec.positive)
    if len(found) * 2 > len(table.lines) and len(found) > 3:
        raise InputError(
            f"{about} has {len(found)} different values in {len(table.lines)} rows, too many for "
            "classes. Check `target` and `task`."
        )
    if len(found) > MOST_CLASSES:
        raise InputError(
            f"{about} has {len(found):,} classes, past the limit of {MOST_CLASSES:,}. Join rare "
            "classes or keep the commonest; if it is a quantity, set `task` to regression."
        )
    if not reading.levels and len(table.cells(at).texts) > len(found):
        # One number is spelt in two ways, such as 1.1 and 1.10, which may be two codes.
        reading = read_column(table, at, spec, True)
    return _with_positive(table, *_classes(table, reading), spec.positive)


def _drop_unlabelled(table: RawTable, at: int, unlabelled: np.ndarray) -> None:
    held = np.arange(len(unlabelled)) >= table.training_rows
    for origin, rows in [(table.origin, ~held), (table.test_origin, held)]:
        if rows.any() and unlabelled[rows].all():
            raise _empty_target(table, at, origin)
        if len(dropped := np.flatnonzero(unlabelled & rows)):
            where = table.places(dropped)
            if words := sorted({table.text(row, at) for row in dropped[:1000]} - {""}):
                where += f"; {quoted(words)} read as missing"
                where += " (if it is a class, set `exact_labels`)" if "NA" in words else ""
            table.notes.append(f"dropped {counted(len(dropped), 'row')} with no target: {where}")
    if unlabelled[0] and unlabelled.sum() > 1:  # as where a subject's first row has only traits
        filled = ~np.isnan(table.numbers[unlabelled]) | (table.codes[unlabelled] != 0)
        table.dropped_with_rows = set(np.flatnonzero(filled[0] & filled[1:].any(axis=0)).tolist())
    table.drop_rows(unlabelled)
    table.dropped_with_rows -= set(np.flatnonzero(table.filled(axis=0)).tolist())


def _classes(table: RawTable, reading: Reading) -> tuple[np.ndarray, tuple[str, ...]]:
    found, y = np.unique(reading.values, return_inverse=True)
    classes = tuple(reading.levels[int(code)] if reading.levels else show(code) for code in found)
    table.notes += reading.notes
    training, test = np.split(y, [table.training_rows])
    if len(unseen := np.setdiff1d(test, training)):
        names = quoted(classes[code] for code in unseen)
        if np.isin(test, unseen).mean() > 0.25:
            known = quoted(classes[code] for code in np.unique(training))
            raise InputError(
                f"{table.test_origin} has classes {names}, but {table.origin} has {known}. "
                "Write them alike in both files."
            )
        table.notes.append(f"classes only in the test file, which no model can predict: {names}")
    return y.astype(np.int64), classes


def _with_positive(
    table: RawTable, y: np.ndarray, classes: tuple[str, ...], label: str | int | None
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The target with this class second, which is where scorers such as recall look for it."""
    if label is None:
        return y, classes
    if len(classes) != 2:
        raise InputError(f"{table.origin}: `positive` needs a target of two classes.")
    if len(found := matches(classes, tidy(str(label)))) != 1:
        cause = f"`positive` names {label!r}, but the classes are {quoted(classes)}"
        raise InputError(f"{table.origin}: {cause}.")
    return (y, classes) if found == [1] else (1 - y, classes[::-1])


def are_classes(values: np.ndarray, name: str = "") -> bool:
    """Few whole numbers are classes. Many are so only if named so, or in even use, like letters."""
    found, counts = np.unique(values, return_counts=True)
    if len(found) <= 2:
        return True
    if (found % 1 != 0).any() or len(found) > 100 or len(found) * 2 > len(values):
        return False
    if len(found) <= 10 or not _CLASS_WORDS.isdisjoint(name_words(name)):
        return True
    numbered = found[0] in (0, 1) and found[-1] - found[0] < len(found)
    return bool(numbered and counts.min() >= 3 and counts.max() <= 3 * counts.min())


def task_of_target(values: np.ndarray, name: str = "", labels: bool = False) -> Task:
    """The task for a target with no gaps. Words are classes, as are numbers known as `labels`."""
    if labels or values.dtype.kind not in "iuf" or are_classes(values, name):
        return "classification"
    return "regression"
