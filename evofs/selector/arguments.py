"""From the arguments of one `fit` to an evaluator and the rows that it learns from."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from evofs.core.errors import InputError
from evofs.core.grouping import Grouping
from evofs.core.kinds import Evaluator
from evofs.core.table import Table
from evofs.data.preparation import check_scale
from evofs.data.target import MOST_CLASSES
from evofs.problem.evaluator_choice import choose_evaluator, fold_of_each_row, settle
from evofs.problem.problem import Training
from evofs.selector import inputs
from evofs.selector.inspection import Findings, Said, inspect
from evofs.selector.routing import route
from evofs.selector.scoring import as_scoring
from evofs.toolkit import list_splits


class Arguments(NamedTuple):
    """`folds` has each row's fold, if there are splits and the evaluator takes none."""

    evaluator: Evaluator
    training: Training
    folds: np.ndarray | None
    findings: Findings
    left_out: list[int]


def read_arguments(
    selector: Any,
    X: Any,
    y: Any,
    groups: Any,
    params: dict[str, Any],
    wanted: set[int],
    rng: np.random.Generator,
) -> Arguments:
    """The `wanted` columns are features whatever they look like."""
    labels = inputs.as_rows(y, "y", X)
    groups = None if groups is None else inputs.as_rows(groups, "groups", X)
    for key, value in params.items():
        inputs.refuse_other_order(value, key, X)
    readings, cv = inputs.readings(labels, selector.task), selector.cv
    if not isinstance(cv, str) and (hasattr(cv, "split") or np.iterable(cv)):
        cv = list_splits(cv, X, labels, groups, rng)
    asked = (selector.evaluator, selector.estimator, as_scoring(selector.scoring, readings[0]), cv)
    chosen = choose_evaluator(readings[0], *asked, sparse=sparse.issparse(X))
    evaluator, target = settle(chosen, readings)

    as_given = evaluator.reads == "original"
    if not as_given and not inputs.is_one_column(labels):
        raise InputError("y has several columns, which only an estimator of yours can predict.")
    if not as_given and target.dtype.kind != "f" and (count := target.max() + 1) > MOST_CLASSES:
        raise InputError(
            f"y has {count:,} classes, past the limit of {MOST_CLASSES:,}. Join rare classes, or "
            'if y is a quantity, pass task="regression".'
        )
    if not as_given and (given := [key for key in params if params[key] is not None]):
        raise InputError(f"{given[0]} cannot be honoured without an estimator that takes it.")
    fit_params, score_params = route(selector, evaluator, params, groups)
    grouping = Grouping.of(groups)
    if grouping.times is None and groups is not None:
        grouping = Grouping(inputs.codes(groups))
    findings, left_out = Findings(), list[int]()
    if not selector.as_is:
        splits_rows = groups is not None or isinstance(cv, list) or _has_own_splits(evaluator)
        said = Said(wanted, grouping, splits_rows, selector.keep_extremes)
        findings, left_out = inspect(X, labels, target, said)
        grouping = grouping if splits_rows else Grouping.of(findings.groups)
    names = tuple(map(str, getattr(X, "columns", ())))
    original = Table(X, target, grouping, None, names, (), labels, fit_params, score_params)
    values, categorical = inputs.encoded(X, as_given, left_out)
    scale = selector.scale or evaluator.default_scale
    check_scale(scale)
    training = Training(
        values, target, grouping, original.feature_names, categorical, scale, None, original
    )
    by_row = isinstance(cv, list) and not evaluator.takes_splits
    folds = fold_of_each_row(cv, len(target)) if by_row else None
    return Arguments(evaluator, training, folds, findings, left_out)


def _has_own_splits(evaluator: Evaluator) -> bool:
    """A number of folds, a share or a word says how to validate, but not on which rows."""
    return not isinstance(evaluator.parameters().get("validation"), str | int | float | None)
