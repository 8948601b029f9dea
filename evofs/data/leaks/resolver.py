"""Weighs what the detectors find against what the spec says, and settles every column's role."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from evofs.data.cells.raw_table import RawTable
from evofs.data.cells.reading import as_days
from evofs.data.dataset import counted
from evofs.data.leaks import dates, series, subjects, trial
from evofs.data.leaks.copies import copied_rows
from evofs.data.leaks.declared import in_both_files
from evofs.data.leaks.evidence import Evidence
from evofs.data.leaks.extremes import wild_targets
from evofs.data.leaks.findings import (
    Copies,
    Finding,
    LeaveOut,
    Note,
    Order,
    Question,
    Serial,
    Subjects,
)
from evofs.data.leaks.identifiers import identifiers
from evofs.data.leaks.missing_codes import coded_features
from evofs.data.leaks.statistics import codes_of, is_sorted, row_codes
from evofs.data.leaks.target_copies import target_copies
from evofs.data.leaks.unsupported import censored_times, frequency_column
from evofs.data.names import is_clock_name
from evofs.data.spec import DatasetSpec

_FEWEST_ROWS = 24  # in a shorter table no series can be told from chance
_MOST_ORDERS = 5  # date columns, or serial numbers, that are tried
_AT_RANDOM = "to split at random, set `time` to false."


@dataclass
class Roles:
    """The columns to leave out, with why, how rows are split, and what to tell or ask the user.

    `grouped_by` names, in words, what was found to put rows in groups.
    """

    members: np.ndarray | None = None
    order: Order | None = None
    grouped_by: tuple[str, ...] = ()
    left_out: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)


class Scope(NamedTuple):
    """Whether the split of the `rows` is open, and whether their order may mean anything."""

    rows: bool = True
    file_order: bool = True


_EVERYTHING = Scope()


def resolve(
    evidence: Evidence,
    spec: DatasetSpec,
    declared: Roles,
    wanted: set[int],
    scope: Scope = _EVERYTHING,
) -> Roles:
    """`declared` holds the spec's own groups and order, and `wanted` its features."""
    roles = replace(declared, left_out={}, notes=[], questions=[])

    # 1. Columns, each on its own evidence. Of two findings on one column, the earlier counts.
    found = _first_for_each_column(wanted, _about_columns(evidence))
    for finding in found:
        _take(roles, finding)
    if evidence.target is not None:
        for finding in wild_targets(evidence, evidence.target, spec.keep_extremes):
            _take(roles, finding)
    kept = replace(evidence, features=[at for at in evidence.features if at not in roles.left_out])
    kept = kept if roles.left_out else evidence  # whose sample is drawn already
    if not spec.keep_extremes:
        numeric = [at for at in kept.features if not kept.levels(at)]
        roles.questions += coded_features(evidence.table, numeric)

    if scope.rows:
        # 2. Rows, on exact evidence.
        named = [it for it in found if isinstance(it, Subjects)]
        named = named or list(subjects.subjects_in_row_names(evidence))
        if roles.members is None:
            _group_by_subject(roles, evidence, named)
        else:
            roles.questions += subjects.across_groups(evidence, named, roles.members)
        known = [] if roles.members is None else [roles.members, *(it.labels for it in named)]
        for finding in copied_rows(kept):
            if isinstance(finding, Copies):
                _join_copies(roles, evidence.table, finding.originals)
            else:
                _take(roles, finding)
        is_open = spec.time is None and not evidence.table.tested and len(kept.y) >= _FEWEST_ROWS
        asked_before = len(roles.questions)
        if is_open:
            _order_by_date(roles, kept, spec)
        is_open = is_open and roles.order is None and len(roles.questions) == asked_before

        # 3. Rows, on inference: only ever a question.
        if asked := {question.column for question in roles.questions} - {None}:
            # A column that is in question may give the target away, and so hide another leak.
            kept = replace(kept, features=[at for at in kept.features if at not in asked])
        if is_open and scope.file_order:
            _ask_about_order(roles, kept)
        _ask_about_subjects(roles, kept, known)
    roles.questions = [it for it in roles.questions if not _is_clock(it, roles, evidence, spec)]
    return roles


def _about_columns(evidence: Evidence) -> Iterator[Finding]:
    """A target that was given apart from its predictors is not looked for among them.

    The selector is fitted on folds, where a strong predictor may well match the target exactly.
    """
    target = None if evidence.target is None else evidence.name(evidence.target)
    yield from dates.date_columns(evidence)
    if target is not None:
        yield from target_copies(evidence, target)
    yield from subjects.named_subjects(evidence)
    yield from identifiers(evidence)
    if target is not None:
        yield from frequency_column(evidence)
        yield from censored_times(evidence, target)


def _first_for_each_column(wanted: set[int], findings: Iterable[Finding]) -> list[Finding]:
    first: dict[int | None, Finding] = {}
    for finding in findings:
        if (column := getattr(finding, "column", None)) not in wanted:
            first.setdefault(column, finding)
    return list(first.values())


def _take(roles: Roles, finding: Finding) -> None:
    match finding:
        case Note(text):
            roles.notes.append(text)
        case LeaveOut(column, why):
            roles.left_out[column] = why
        case Subjects(column=int(column)):
            roles.left_out[column] = "an identifier"
        case Question():
            roles.questions.append(finding)


def _group_by_subject(roles: Roles, evidence: Evidence, found: list[Subjects]) -> None:
    """Of several identifiers a person's counts first, and then the one with the most labels."""
    if not found:
        return
    best = max(found, key=lambda it: (it.is_person, len(np.unique(it.labels))))
    alone = np.nanmax(best.labels) + 1 + np.arange(len(best.labels))  # a row with no subject
    roles.members = members = codes_of(np.where(np.isnan(best.labels), alone, best.labels))
    roles.grouped_by += (best.by,)
    roles.notes.append(
        f"{members.max() + 1} groups by {best.by}, each kept whole in every split, since rows "
        "share this identifier; if they are unrelated, list it under `ignore`"
    )
    if not len(both := in_both_files(evidence.table, members)):
        return
    if best.is_person:
        text = (
            f"{evidence.table.test_origin} shares {counted(len(both), 'subject')} with the "
            f"training rows, by {best.by}. That is no fair test."
        )
        advice = (
            "Remove them from one of the tables or, if the same subjects are to be predicted, "
            "list the column under `ignore`."
        )
        roles.questions.append(Question(text, advice))
    else:
        roles.notes.append(f"the test file shares {len(both)} of them")


def _join_copies(roles: Roles, table: RawTable, originals: np.ndarray) -> None:
    """Groups that share a copy become one. Where no split can keep copies together, it asks."""
    if seen := np.count_nonzero(originals[table.training_rows :] < table.training_rows):
        text = (
            f"{table.test_origin} has {counted(int(seen), 'row')} that {table.origin} has too. "
            "That is no fair test."
        )
        return roles.questions.append(Question(text, "Remove them from one of the tables."))
    members, joined = roles.members, originals
    if members is not None:
        from scipy.sparse import coo_matrix, csgraph

        shape = (members.max() + 1,) * 2
        links = coo_matrix((np.ones(len(members)), (members, members[originals])), shape)
        joined = csgraph.connected_components(links, directed=False)[1][members].astype(np.int64)
    left = len(np.unique(joined))
    if members is not None and left == len(np.unique(members)):
        return
    count = counted(int(np.count_nonzero(originals != np.arange(len(originals)))), "row")
    if left >= subjects.FEWEST_GROUPS:
        roles.notes.append(f"{count} copied from others; copies stay together in every split")
        roles.members, roles.grouped_by = joined, (*roles.grouped_by, "copied rows")
    elif members is not None:  # Otherwise the table has only a few distinct rows, all common.
        text = f"{count} copied from other groups would be both learnt from and tested."
        roles.questions.append(Question(text, "Remove the copies."))


def _order_by_date(roles: Roles, evidence: Evidence, spec: DatasetSpec) -> None:
    """Go forward along real dates, if the rows form a series by them."""
    table, members = evidence.table, roles.members
    written = [at for at, reading in evidence.readings.items() if reading.kind == "dates"]
    numbers = [at for at, why in roles.left_out.items() if why == "dates" and at not in written]
    for order in dates.dated_orders(evidence, [*written, *numbers][:_MOST_ORDERS], spec.day_first):
        if series.is_series_by_date(evidence, order, members):
            for at in set(order.columns).intersection(written):  # which asks, if that is in doubt
                as_days(table, at, evidence.readings[at], spec.day_first)
            return _go_forward(roles, evidence, order)
    for order, is_confirmed in dates.calendar_orders(evidence):
        if not series.wanders_by_calendar(evidence, order, members):
            continue
        if not (fall := trial.fall_in_time(evidence, order, members)).is_real:
            continue
        if is_confirmed:
            # The year is new in every later row. The season comes again, and stays a feature.
            if order.columns[0] in evidence.open and len(evidence.features) > 1:
                roles.left_out[order.columns[0]] = "the time"
            return _go_forward(roles, evidence, order)
        return roles.questions.append(_about_order(order, fall))


def _go_forward(roles: Roles, evidence: Evidence, order: Order) -> None:
    y = evidence.y[order.times.argsort(kind="stable")]
    # The first split learns from about the first 30% of the rows, and the later half is tested.
    early, late = y[: len(y) * 3 // 10], y[len(y) // 2 :]
    if len(gaps := np.flatnonzero(np.isnan(order.times))):
        where = evidence.table.places(gaps)
        text = f"The rows form a series by {order.by}, which is blank on {where}."
        advice = "Fill it in or,"
    elif not (np.ptp(early) and np.ptp(late)):
        text = (
            f"Rows that are near by {order.by} are far more alike than chance, but the early or "
            "the late ones all have one target value."
        )
        advice = "If stretches of rows belong together, name a column that marks them under "
        advice += "`groups`;"
    else:
        roles.order = order
        return
    roles.questions.append(Question(text, f"{advice} {_AT_RANDOM}"))


def _ask_about_order(roles: Roles, evidence: Evidence) -> None:
    """A series that only a counter or the order of the file shows."""
    numbers = evidence.table.numbers
    counters = [it.column for it in roles.questions if isinstance(it, Serial)][:_MOST_ORDERS]
    orders = [
        Order(numbers[:, at].copy(), repr(evidence.name(at)), (at,))
        for at in counters
        if at is not None and not is_sorted(numbers[:, at])
    ]
    for order in [Order(np.arange(len(numbers), dtype=float), "their order in the file"), *orders]:
        wanders = series.wandering(evidence, order, roles.members)
        if not (
            wanders.target and (fall := trial.fall_in_time(evidence, order, roles.members)).is_real
        ):
            continue
        question = _about_order(order, fall)
        if wanders.features:
            return roles.questions.append(question)
        roles.notes.append(f"r{question.text[1:]} {question.advice.rstrip('.')}")


def _about_order(order: Order, fall: trial.Fall) -> Question:
    if order.columns:
        setting = f"If that is time, name {order.by} under `time`"
    else:
        setting = "If the rows are in time order, set `time` to true"
    return Question(
        f"Rows that are near by {order.by} are alike. "
        f"{fall.told('on a stretch that it has not seen')}.",
        f"{setting}; if stretches belong together, name a column that marks them under `groups`; "
        f"{_AT_RANDOM}",
    )


def _ask_about_subjects(roles: Roles, evidence: Evidence, known: list[np.ndarray]) -> None:
    """One question serves for a subject and for all that is constant within one, such as an age."""
    finer = [labels[evidence.rows] for labels in known]
    for suspected in subjects.suspected_subjects(evidence):
        own = evidence.sample[suspected.column]
        if roles.order is not None and not suspected.fixes_the_target:
            continue  # the same shops come again next week, and their later rows are new
        if any(row_codes([labels, own]).max() == codes_of(labels).max() for labels in finer):
            continue
        if (fall := trial.fall_by_groups(evidence, suspected, roles.members)).is_real:
            finer.append(own)
            text = (
                f"has {len(np.unique(own))} values that repeat, and rows that share one are alike. "
                f"{fall.told('for values that it has not seen')}."
            )
            advice = (
                "If each is a subject, and new ones are to be predicted, name it under `groups`. "
                "If new rows will have the same values, list it under `categorical` or, for a "
                "quantity, under `include`."
            )
            roles.questions.append(Question(text, advice, suspected.column))


def _is_clock(question: Question, roles: Roles, evidence: Evidence, spec: DatasetSpec) -> bool:
    """Whether the question is about a counter of time, and the split in time is settled."""
    if not isinstance(question, Serial) or (at := question.column) is None:
        return False
    if roles.order is not None:  # later rows test a number that rises with time fairly
        return is_sorted(evidence.table.numbers[roles.order.times.argsort(kind="stable"), at])
    return spec.time is False and is_clock_name(evidence.name(at))
