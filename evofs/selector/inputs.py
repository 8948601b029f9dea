"""X and y as the user gave them, and as the built-in evaluators and the rankings need them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from evofs.core.errors import InputError, suggest
from evofs.data import are_classes, encode_features

TASKS = ("auto", "classification", "regression")


def as_table(X: Any, fewest_rows: int = 1) -> Any:
    """X with its values and dtypes unchanged, in a container whose columns can be picked."""
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
        X = np.array(X, object)  # or the numbers beside text would become text
    if not (hasattr(X, "columns") and hasattr(X, "shape")):
        return check_array(
            X,
            accept_sparse=("csr", "csc"),
            dtype=None,
            ensure_all_finite=False,
            ensure_min_samples=fewest_rows,
        )
    if X.shape[0] < fewest_rows or not X.shape[1]:
        raise InputError(f"X has {X.shape[0]} sample(s) and {X.shape[1]} feature(s): too few.")
    return X


def as_rows(values: Any, name: str, X: Any) -> Any:
    """`values`, which has an entry for each row and no gap, as an array or a pandas object."""
    if not hasattr(values, "iloc"):
        values = values.toarray() if sparse.issparse(values) else np.asarray(values)
    if values.shape[:1] != X.shape[:1]:
        raise InputError(f"X has {X.shape[0]} rows, but {name} has the shape {values.shape}.")
    refuse_other_order(values, name, X)
    cells = np.asarray(pd.DataFrame(values) if _is_structured(values) else values)
    gaps = ~np.isfinite(cells) if cells.dtype.kind == "f" else pd.isna(cells)
    if gaps.any():
        row = gaps.nonzero()[0][0]
        raise InputError(f"{name} contains NaN or infinity, first at position {row}.")
    return values


def refuse_other_order(values: Any, name: str, X: Any) -> None:
    """Rows are matched by position, which is in doubt if their labels say otherwise."""
    if not (hasattr(values, "iloc") and hasattr(X, "iloc")) or values.index.equals(X.index):
        return
    if len(values) == len(X) and values.index.isin(X.index).all():
        raise InputError(
            f"the index of {name} holds X's row labels in another order. To match rows by label, "
            f"pass {name}.loc[X.index]; to match them by position, pass {name}.to_numpy()."
        )


def _is_structured(values: Any) -> bool:
    return isinstance(values, np.ndarray) and values.dtype.names is not None


def is_one_column(labels: Any) -> bool:
    return labels.size == len(labels) and not _is_structured(labels)


def _excess_events(labels: np.ndarray) -> np.ndarray:
    """For (event, time) records, each event less the Nelson-Aalen hazard up to its time.

    These martingale residuals serve the folds and rankings; the model gets the records.
    """
    fields = sorted((labels[name] for name in labels.dtype.names or ()), key=_is_no_flag)
    if len(fields) != 2 or _is_no_flag(fields[0]) or fields[1].dtype.kind not in "iuf":
        raise InputError("a structured y needs two fields: a boolean event and a time.")
    event, (_, moment) = fields[0].astype(float), np.unique(fields[1], return_inverse=True)
    at_risk = np.bincount(moment)[::-1].cumsum()[::-1]
    return event - (np.bincount(moment, event) / at_risk).cumsum()[moment]


def _is_no_flag(field: np.ndarray) -> bool:
    return not np.isin(field, (0, 1)).all()


def codes(values: Any) -> np.ndarray:
    """Each value's position among the sorted distinct values."""
    return pd.factorize(np.asarray(values).ravel(), sort=True)[0]


def readings(labels: Any, task: str) -> list[np.ndarray]:
    """The target as evaluators take it, in each way that it can be read, the likelier first.

    Of several targets, the first stratifies the folds and guides the rankings.
    """
    if task not in TASKS:
        raise InputError(f"task cannot be {task!r}. {suggest(task, TASKS)}")
    if _is_structured(labels):
        return [_excess_events(labels)]
    first = np.asarray(labels).reshape(len(labels), -1)[:, 0]
    if first.dtype == object:
        first = pd.Series(first).infer_objects().to_numpy()
    classes = codes(first)
    if not classes.any():
        raise InputError("y has only one class or value, so there is nothing to predict.")
    if first.dtype.kind not in "biuf":
        if task == "regression":
            raise InputError(f"regression needs numbers, but y holds labels such as {first[0]!r}.")
        return [classes]
    numbers = first.astype(float)
    if task != "auto":
        return [numbers if task == "regression" else classes]
    if isinstance(getattr(labels, "dtype", None), pd.CategoricalDtype) or are_classes(numbers):
        return [classes, numbers]
    return [numbers] if (numbers % 1).any() else [numbers, classes]


def encoded(X: Any, lenient: bool, unread: list[int]) -> tuple[Any, tuple[int, ...]]:
    """Values as in a `Dataset`, or a sparse matrix, and which columns are categorical.

    If `lenient`, a column that cannot be read as numbers, dates or labels is taken as labels.
    """
    if sparse.issparse(X):
        X = sparse.csr_matrix(X, dtype=float, copy=True)
        X.data[~np.isfinite(X.data)] = 0
        return X, ()
    try:
        return encode_features(X, unread)
    except InputError:
        frame = pd.DataFrame(np.asarray(X) if not hasattr(X, "iloc") else X).infer_objects()
        words = {name: dtype for name, dtype in frame.dtypes.items() if dtype.kind not in "biuf"}
        if not lenient:
            if not frame[list(words)].map(pd.api.types.is_scalar).all(axis=None):
                raise TypeError(
                    "each cell of the X argument must be a string or a number"
                ) from None
            raise
        frame = frame.astype(dict.fromkeys(words, str)).astype(dict.fromkeys(words, "category"))
        return encode_features(frame, unread)
