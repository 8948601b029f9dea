"""Reading an outside cohort just as the main table was read."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evofs.core.errors import InputError
from evofs.data import Dataset, DatasetSpec, load_dataset, resolve_datasets
from evofs.data.assembly import read_table
from evofs.data.dataset import counted
from evofs.data.names import is_subject_name
from evofs.data.spec import distinct


def with_cohort(origin: DatasetSpec, main: Dataset, cohort: Any) -> Dataset:
    """The main table, and then the cohort as its test rows, in the features that both have.

    The main table is read a second time for this, so that the cohort has no say in the answer.
    The notes are those on the cohort.
    """
    if origin.labels_path:
        raise InputError("With `test`, each table holds its own target: drop `labels_path`.")
    key = "test_path" if isinstance(cohort, str | os.PathLike) else "test_data"
    (spec,) = resolve_datasets([dict(origin) | {key: cohort}], Path.cwd())
    table = read_table(spec)
    names, features = distinct(table.names), set(main.feature_names)
    shared = [at for at, name in enumerate(names) if name in features and at not in table.lacking]
    if not shared:
        raise InputError(f"{table.test_origin} has none of the features of {table.origin}.")

    # Groups and times still steer the choice of model, and the intervals, if the cohort has them.
    roles: dict[str, Any] = {"groups": None, "time": False, "gap": 0}
    target = names.index(main.target_name)
    used = {target, *shared}
    for role, columns in (("groups", [spec.groups]), ("time", spec.time_columns)):
        places = {table.position(column, role) for column in columns if column is not None}
        if not places & table.lacking:
            roles[role] = getattr(spec, role)
            used |= places
    if not main.in_time_order:
        roles["time"] = False
    # Subjects that were found, and not declared, must be new as well.
    ignored = {table.position(column, "ignore") for column in spec.ignore}
    spare = set(range(len(names))) - used - ignored - table.lacking
    subjects = {at for at in spare if main.members is not None and is_subject_name(names[at])}
    used |= subjects
    settled = {
        "target": target,
        "task": main.task,
        "include": tuple(shared),
        "ignore": tuple(at for at in range(len(names)) if at not in used),
        "keep": (),
        "feature_groups": {},
    }
    both = load_dataset(spec.model_copy(update=roles | settled))
    both = both.without([names[at] for at in subjects]) if subjects else both
    if both.members is not None:
        ours, theirs = np.split(both.members, [len(main.y)])
        if seen := int(np.isin(theirs, ours).sum()):
            raise InputError(
                f"{table.test_origin} has {counted(seen, 'row')} that {table.origin} has too, or "
                "whose subject it has. That is no fair test: remove them from one of the tables."
            )
    return replace(both, notes=tuple(note for note in both.notes if table.test_origin in note))
