"""Tells a model that cannot take a kind of column from one that happens to fail on a subset.

The first would silently be given only the other columns. It is found by experiment: the failed fit
is repeated with one kind of cell after another made plain, and the kind that mends it is the cause.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

_MOST_NAMED = 3  # columns, in the message


class _Kind(NamedTuple):
    """`plain` gives a column without such cells, or None if it has none."""

    name: str
    remedy: str
    plain: Callable[[pd.Series], pd.Series | None]


def _filled(column: pd.Series) -> pd.Series | None:
    if column.dtype.kind == "f":
        column = column.mask(column.isin((-np.inf, np.inf)))
    if not column.hasnans:
        return None
    if column.isna().all():
        return pd.Series(0.0, column.index)
    return column.ffill().bfill()


def _numbered(column: pd.Series) -> pd.Series | None:
    if column.dtype.kind in "biuf":
        return None
    return pd.Series(pd.factorize(column.astype(str))[0], column.index)


def _shifted(column: pd.Series) -> pd.Series | None:
    """A shift keeps any other fault, such as that one column is the sum of two."""
    return column.astype(float) - column.min() if column.min() < 0 else None


_KINDS = (
    _Kind(
        "missing or infinite values",
        "Put an imputer, such as SimpleImputer, before it in a pipeline, or drop those columns.",
        _filled,
    ),
    _Kind(
        "text, categories or dates",
        "Put an encoder, such as OneHotEncoder(handle_unknown='ignore'), before it in a pipeline, "
        "or drop those columns.",
        _numbered,
    ),
    _Kind(
        "negative numbers",
        "Put MinMaxScaler(clip=True) before it in a pipeline, or drop those columns.",
        _shifted,
    ),
)


def refusal(X: Any, names: Sequence[str], works: Callable[[Any], bool]) -> str | None:
    """What a model that failed on X cannot take, and the remedy. None if no kind is to blame."""
    if sparse.issparse(X):  # Its stored values stand as one column.
        columns = [pd.Series(X.data)]
    else:
        frame = X if hasattr(X, "iloc") else pd.DataFrame(np.asarray(X)).infer_objects()
        columns = [column for _, column in frame.items()]
    for kind in _KINDS:
        changed = {at: it for at, own in enumerate(columns) if (it := kind.plain(own)) is not None}
        columns = [changed.get(at, own) for at, own in enumerate(columns)]
        if changed and works(_like(X, columns)):
            some = [repr(names[at]) for at in list(changed)[:_MOST_NAMED]]
            where = "X" if sparse.issparse(X) else ", ".join(some)
            return f"{kind.name}, as in {where}. {kind.remedy}"
    return None


def _like(X: Any, columns: list[pd.Series]) -> Any:
    """The columns in a container such as X's."""
    if sparse.issparse(X):
        return type(X)((columns[0].to_numpy(), X.indices, X.indptr), shape=X.shape)
    frame = pd.concat(columns, axis=1)
    return frame.set_axis(X.columns, axis=1) if hasattr(X, "iloc") else frame.to_numpy()
