"""Finds identifiers, subjects, copied rows and time in X, by the resolver that `select` uses."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from evofs.core.grouping import Grouping
from evofs.data import DatasetSpec
from evofs.data.cells.encoding import features_table
from evofs.data.cells.raw_table import RawTable
from evofs.data.leaks.evidence import Evidence
from evofs.data.leaks.findings import MissingCodes, Order, Question
from evofs.data.leaks.missing_codes import coded_target
from evofs.data.leaks.resolver import Roles, Scope, resolve
from evofs.data.load import read_words

_SKETCH_WIDTH = 24  # as many bundles of columns as the search for copies compares


@dataclass(frozen=True, eq=False)
class Findings:
    """What `fit` found in X and acted on.

    `left_out` gives the reason for each column that could not be selected, by its name or, in a
    table without names, its position. `grouped_by` and `ordered_by` say in words what kept rows
    together and what put them in time order. `groups` holds both, in the form that `fit` takes.
    """

    left_out: dict[Any, str] = field(default_factory=dict)
    grouped_by: tuple[str, ...] = ()
    ordered_by: str | None = None
    groups: np.ndarray | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Said:
    """What the user has settled: the `wanted` columns, and perhaps how the rows are split."""

    wanted: set[int]
    grouping: Grouping
    splits_rows: bool
    keep_extremes: bool


def inspect(X: Any, labels: Any, target: np.ndarray, said: Said) -> tuple[Findings, list[int]]:
    """The findings, and the positions of the columns to leave out. An open question is an error.

    Numbers without names are all measurements, in rows of no order, so they raise no question.
    """
    table = features_table(_sketch(X) if sparse.issparse(X) else X)
    is_named = any(isinstance(name, str) for name in getattr(X, "columns", ()))
    spec = DatasetSpec(
        source="X",
        time=False if said.splits_rows else None,
        keep_extremes=said.keep_extremes or not is_named,
    )
    columns = list(range(len(table.names)))
    readings = read_words(table, spec, said.wanted)
    worded = {at for at, reading in readings.items() if reading.levels}
    settled = said.wanted if is_named else said.wanted | (set(columns) - worded)
    times = said.grouping.times
    declared = Roles(said.grouping.members, None if times is None else Order(times, "`groups`"))
    scope = Scope(rows=not said.splits_rows, file_order=is_named)
    itself = {at: "the target" for at in _target_in(X, labels) if at not in said.wanted}
    features = [at for at in columns if at not in itself]
    evidence = Evidence(table, None, target, readings, features, settled)
    roles = resolve(evidence, spec, declared, said.wanted, scope)
    roles.left_out |= itself

    written = np.asarray(labels)
    if not spec.keep_extremes and written.ndim == 1 and written.dtype.kind in "iuf":
        roles.questions += coded_target(table, written.astype(float), "y")
    table.questions += [_in_selectors_terms(question, table) for question in roles.questions]
    table.ask("To use X just as it is, set as_is=True.")

    left_out = {X.columns[at] if is_named else at: why for at, why in roles.left_out.items()}
    if said.splits_rows:
        return Findings(left_out), list(roles.left_out)
    grouping, ordered_by = Grouping(roles.members), None
    if roles.order:
        grouping, ordered_by = Grouping.in_time(roles.order.times, 0, roles.members), roles.order.by
    return Findings(left_out, roles.grouped_by, ordered_by, grouping.encoded), list(roles.left_out)


def _target_in(X: Any, labels: Any) -> list[int]:
    """The columns with the name and the values of y, or of one of its columns."""
    if not (hasattr(X, "iloc") and hasattr(labels, "iloc")):
        return []
    targets = labels.items() if labels.ndim > 1 else [(labels.name, labels)]
    named = {name: np.asarray(values) for name, values in targets if isinstance(name, str)}
    return [
        at
        for at, name in enumerate(X.columns)
        if name in named and X.iloc[:, at].notna().all() and (X.iloc[:, at] == named[name]).all()
    ]


def _sketch(X: Any) -> np.ndarray:
    """A few dense columns, in which rows are equal where they are in a sparse X."""
    width = X.shape[1]
    bundles = np.arange(width) * min(width, _SKETCH_WIDTH) // width
    weights = np.random.default_rng(0).integers(1, 2**30, width).astype(float)
    return (X.sorted_indices() @ sparse.csr_array((weights, (np.arange(width), bundles)))).toarray()


def _in_selectors_terms(question: Question, table: RawTable) -> str:
    if isinstance(question, MissingCodes):
        return (
            f"{question.text} Replace codes with NaN in X, and drop the rows that have one in y. "
            "If they are real values, set keep_extremes=True."
        )
    if question.column is not None:
        return (
            f"Column {table.names[question.column]!r} {question.text} If it is a feature, list it "
            "under `include`. If not, drop it, and pass it as `groups` if it marks subjects."
        )
    return (
        f"{question.text} For rows in time order, pass groups=evofs.toolkit.in_time_order(times). "
        "For stretches that belong together, pass their labels as `groups`. To split at random, "
        "set cv=KFold(shuffle=True)."
    )
