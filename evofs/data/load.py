"""From a spec to a Dataset: read the table, then give each column its role."""

from collections import Counter
from collections.abc import Sequence, Set
from typing import TYPE_CHECKING

import numpy as np

from evofs.core.errors import InputError, suggest
from evofs.core.grouping import Grouping
from evofs.data.assembly import read_table
from evofs.data.cells.encoding import encode, settle
from evofs.data.cells.raw_table import RawTable
from evofs.data.cells.reading import Reading, read_column
from evofs.data.dataset import Dataset, counted, quoted
from evofs.data.leaks import extremes
from evofs.data.leaks.declared import Declared, declared_groups, declared_order
from evofs.data.leaks.evidence import Evidence
from evofs.data.leaks.resolver import Roles, resolve
from evofs.data.names import is_identifier_name, is_index_name
from evofs.data.sets.catalogue import catalogue
from evofs.data.spec import DatasetSpec, distinct
from evofs.data.target import read_target

if TYPE_CHECKING:
    import pandas as pd

_AS_PUBLISHED = "use a benchmark table as published, set `as_is`"


def load_dataset(spec: DatasetSpec) -> Dataset:
    """Read and understand a data set, or raise an InputError that names the place and cause."""
    table = read_table(spec)
    declared, known, task = Declared.of(table, spec), catalogue().get(spec.source or ""), spec.task
    if known and declared.target == table.target:
        task = task or ("classification" if known["shape"][2] else "regression")
    labels = declared.target in declared.categorical
    y, classes = read_target(table, declared.target, spec, task, labels)
    members = None if declared.groups is None else declared_groups(table, declared.groups, spec)
    roles = Roles(members, declared_order(table, declared.time, spec))
    readings = read_words(table, spec, declared.wanted, declared.categorical, declared.no_features)
    left_out = dict.fromkeys(sorted(declared.ignored), "ignored")
    left_out |= _empty_columns(table, declared, spec)
    used = sorted(set(range(len(table.names))) - declared.no_features - left_out.keys())
    if not spec.is_as_published:
        own = {at: reading for at, reading in readings.items() if at not in left_out}
        settled = declared.wanted | declared.categorical
        evidence = Evidence(table, declared.target, y, own, used, settled)
        roles = resolve(evidence, spec, roles, declared.wanted)
        left_out |= roles.left_out
        used = [at for at in used if at not in roles.left_out]
    table.notes += roles.notes

    names, place, levels = distinct(table.names), {at: new for new, at in enumerate(used)}, {}
    for at, reading in readings.items():
        if at in place and encode(table, at, reading, spec):
            levels[place[at]] = reading.levels
    for question in sorted(roles.questions, key=lambda it: -1 if it.column is None else it.column):
        about = "" if question.column is None else f"Column {names[question.column]!r} "
        table.questions.append(f"{about}{question.text} {question.advice}")
    table.ask(f"To {_AS_PUBLISHED}." if roles.questions else "")
    grouping, notes = _grouping(table, roles, spec), _explain(left_out, names)
    if roles.left_out or roles.members is not members:
        notes.append(f"to {_AS_PUBLISHED}")
    if not used:
        raise InputError(f"{table.origin} has no feature column. {'; '.join(notes)}".strip())
    if lacking := [names[at] for at in sorted(table.lacking & place.keys())]:
        raise InputError(f"{table.test_origin} lacks {quoted(lacking)}, which {table.origin} has.")
    if renamed := [names[at] for at in used if names[at] != table.names[at]]:
        notes.append(f"named anew, since a name was blank or used twice: {quoted(renamed)}")
    for at, count in Counter(at for own in declared.feature_groups.values() for at in own).items():
        if count > 1 or at not in place:
            cause = "more than once" if count > 1 else f"but it is {table.why_empty(at)}"
            raise InputError(f"{table.origin}: `feature_groups` names {names[at]!r} {cause}.")

    values, feature_names = table.give_up(used), [names[at] for at in used]
    settled_notes, ends = settle(values, feature_names, levels)
    ends[:, list(levels)] = np.nan
    wild = [] if spec.is_as_published else extremes.wild_cells(table, values, feature_names, ends)
    return Dataset(
        name=spec.label,
        values=values,
        feature_names=tuple(feature_names),
        y=y,
        classes=classes,
        target_name=names[declared.target],
        categorical=tuple(levels),
        groups=grouping,
        keep=tuple(place[at] for at in sorted(declared.kept)),
        test_rows=np.arange(table.training_rows, len(values)) if table.tested else None,
        notes=(*table.notes, *wild, *notes, *settled_notes),
        feature_groups={
            name: tuple(place[at] for at in own)
            for name, own in declared.feature_groups.items()
            if own
        },
        levels=levels,
    )


def read_words(
    table: RawTable,
    spec: DatasetSpec,
    wanted: Set[int],
    categorical: Set[int] = frozenset(),
    passed_over: Set[int] = frozenset(),
) -> dict[int, Reading]:
    """Read each column that holds words. `table.numbers` then has its numbers or its codes."""
    readings, worded = {}, set(table.worded)
    for at in sorted({*worded, *categorical, *table.nominal} - passed_over):
        # An identifier may be too long for a float, and there 1.1 and 1.10 differ.
        is_settled = spec.is_as_published or at in wanted or at in categorical
        ids = at in worded and not is_settled and is_identifier_name(table.names[at])
        readings[at] = read_column(table, at, spec, ids or at in categorical, ids)
        table.numbers[:, at] = readings[at].values
    return readings


def _empty_columns(table: RawTable, declared: Declared, spec: DatasetSpec) -> dict[int, str]:
    """With why each is empty. One that lost its values with the rows that were dropped is asked."""
    training = table.numbers[: table.training_rows]
    passed_over = declared.no_features | declared.wanted | declared.categorical
    suspects = set(np.flatnonzero(~np.isfinite(training[0])).tolist()) - passed_over
    empty = [at for at in sorted(suspects) if not np.isfinite(training[:, at]).any()]
    if spec.is_as_published:  # An empty column with a name counts among the published features.
        names = table.names
        empty = [at for at in empty if names[at] in table.emptied or is_index_name(names[at])]
    if lost := [table.names[at] for at in empty if at in table.dropped_with_rows]:
        table.questions.append(
            f"Only rows with no target have values in {quoted(lost)}. If they hold for the rows "
            "below, as a subject's traits do, fill them down; if not, list them under `ignore`."
        )
    return {at: table.why_empty(at) for at in empty}


def _grouping(table: RawTable, roles: Roles, spec: DatasetSpec) -> Grouping:
    if roles.order is None:
        if spec.gap:
            raise InputError(f"{table.origin}: a gap needs an order in time. Set `time`.")
        return Grouping(roles.members)
    times, by = roles.order.times, roles.order.by
    if table.tested and times[: -table.tested].max() >= times[-table.tested :].min():
        raise InputError(f"{table.test_origin} is not all later than {table.origin}, by {by}.")
    note = f"every split tests on later rows than it learns from, by {by}"
    if spec.gap:
        note += f", with a gap of {counted(spec.gap, 'row')}"
    if spec.time is None:
        note += ", since neighbouring rows are alike; to split at random, set `time` to false"
    table.notes.append(note)
    return Grouping.in_time(times, spec.gap, roles.members)


def _explain(left_out: dict[int, str], names: list[str]) -> list[str]:
    reasons = dict.fromkeys(left_out.values())
    found = {why: quoted(names[at] for at in left_out if left_out[at] == why) for why in reasons}
    notes = [f"left out {columns}: {why}" for why, columns in found.items()]
    if not all(why.startswith(("ignored", "empty", "formulas")) for why in reasons):
        notes.append("to use such a column as a feature, list it under `include`")
    return notes


def source_table(spec: DatasetSpec, feature_names: Sequence[str]) -> "pd.DataFrame":
    """All rows of these features and the target, with the user's own cells."""
    import pandas as pd

    as_labels = {"categorical": tuple(feature_names), "task": "classification", "missing": ()}
    table = read_table(spec.model_copy(update=as_labels))  # Labels keep their spelling.
    place = {name: at for at, name in enumerate(distinct(table.names))}
    for name in set(feature_names) - place.keys():
        raise InputError(f"{table.origin} has no column {name!r}. {suggest(name, place)}")
    wanted = [*feature_names, list(place)[Declared.of(table, spec).target]]
    return pd.DataFrame({name: table.written(place[name]) for name in wanted})
