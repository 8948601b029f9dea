"""Which columns are related to the target at all, judged against shuffled copies of the table.

Rows in groups or in time cannot be shuffled freely, so the table is first split into layers whose
rows can be. In each layer a column is scored by its correlation with the target and by its
importance to boosted trees. A p-value is the share of the copies' scores that reach the column's.
Its least one, times their number (Bonferroni), goes to Benjamini and Hochberg's (1995) procedure.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from evofs.core.components import build
from evofs.core.grouping import Grouping
from evofs.core.kinds import Ranking
from evofs.core.table import Table
from evofs.data import Dataset, Preparation
from evofs.data.preparation import MOST_LEVELS
from evofs.selection.sampling import MOST_ROWS, thinned

# With c copies, a score that finds k columns can give them a q-value as low as 2 / (c k), however
# few the columns are. Copies are cheap for correlations, but each costs the trees a fit.
_COPIES = 500
_FEWEST_FITS, _MOST_FITS = 20, 50  # a lone column can reach 0.1 with the one, 0.04 with the other
_FIT_COLUMNS = 1500  # in all fits together, between those bounds: a small share of a search's time
_COLUMNS_A_ROW = 10  # the trees get no more, since they cost by the column and learn by the row
_CELLS = 4_000_000  # held at once, which bounds the memory
_FEWEST_ROWS = 1000  # kept however wide the table is: enough to show a correlation of 0.15
_ROUNDING = 1e-9  # what subtraction leaves of equal numbers between 0 and 1


def q_values(dataset: Dataset, seed: int) -> np.ndarray:
    """For each feature, the lowest false discovery rate at which it is related to the target."""
    rows, rng = _rows(dataset), np.random.default_rng(seed)
    values, categorical, places = _distinct(dataset, rows)
    if not values.size:
        return np.ones(len(places))
    columns, owners = _encoded(values, categorical)
    both = np.hstack((columns, _targets(dataset, rows)))
    p_values = []
    for part, strata in _layers(both, len(owners), dataset.grouping.take(rows)):
        X, targets = np.hsplit(_standardised(part), [len(owners)])
        if targets.any():
            layer = _Layer(X, targets, owners, strata)
            p_values += [_by_correlation(layer, rng), _by_importance(layer, rng)]
    q = np.ones(len(places))
    if p_values:
        least = np.minimum(np.min(p_values, axis=0) * len(p_values), 1)
        q[places >= 0] = _benjamini_hochberg(least[places[places >= 0]])
    return q


def _rows(dataset: Dataset) -> np.ndarray:
    """The rows to read. A series gives its latest, since thinning would make its steps uneven."""
    rows = np.arange(len(dataset.y))
    if dataset.test_rows is not None:
        rows = np.delete(rows, dataset.test_rows)
    levels = sum(min(len(own), MOST_LEVELS) for own in dataset.levels.values())
    most = int(np.clip(_CELLS // (len(dataset.feature_names) + levels), _FEWEST_ROWS, MOST_ROWS))
    if (times := dataset.grouping.times) is None:
        return thinned(dataset, rows, most)
    return rows[times[rows].argsort(kind="stable")[-most:]]


def _distinct(dataset: Dataset, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns that vary, which of them are categories, and each feature's place there or -1.

    Numbers become ranks. Equal columns become one and their content sorts them, so that a column's
    position in the table decides nothing.
    """
    values = dataset.values[rows]
    is_category = np.isin(np.arange(values.shape[1]), dataset.categorical)
    values[:, ~is_category] = pd.DataFrame(values[:, ~is_category]).rank()
    filled = np.nan_to_num(values.T, nan=-1)
    varying = np.flatnonzero(np.ptp(filled, axis=1))
    contents = np.array(
        [is_category[at].tobytes() + filled[at].tobytes() for at in varying], object
    )
    places = np.full(len(filled), -1)
    _, first, places[varying] = np.unique(contents, return_index=True, return_inverse=True)
    return values[:, varying[first]], is_category[varying[first]], places


def _encoded(values: np.ndarray, is_category: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Prepared columns, one more for the gaps of each number, and the feature that owns each."""
    preparation = Preparation.fit(values, np.flatnonzero(is_category).tolist())
    owners = np.arange(len(is_category)) if preparation.owners is None else preparation.owners
    gaps = np.isnan(values)
    gapped = np.flatnonzero(gaps.any(axis=0) & ~is_category)
    return np.hstack((preparation.transform(values), gaps[:, gapped])), np.append(owners, gapped)


def _targets(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """One column of ranks for a quantity or two classes, or else a column for each class."""
    y = dataset.y[rows]
    if dataset.classes and len(present := np.unique(y)) > 2:
        return y[:, None] == present
    return pd.DataFrame(y).rank(pct=True).to_numpy()


def _layers(
    values: np.ndarray, width: int, grouping: Grouping
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The means of groups, the means at each time, and what is left of the rows.

    Each comes with the strata within which it may be shuffled. The targets follow `width` columns.
    """
    members, times = grouping.members, grouping.times
    strata = np.zeros(len(values), int)
    if members is not None:
        strata = members = np.unique(members, return_inverse=True)[1]
        means, sizes = _means(values, members)
        if times is None:
            yield means, _octaves(sizes)
            order = members.argsort(kind="stable")
            values, strata = (values - means[members])[order], members[order]
            X, targets = np.hsplit(_standardised(values), [width])
            # Rows that are merely sorted by the target leave no drift in the rest of a column.
            rest = X - targets @ np.linalg.lstsq(targets, X, rcond=_ROUNDING)[0]
            if _drifts(targets, strata) and _drifts(rest, strata):  # the file's order is time
                values, kept = _innovations(values, strata)
                strata = np.unique(strata[kept], return_inverse=True)[1]
                values = values - _means(values, strata)[0][strata]
        else:  # groups may follow one another, and each is a series of its own
            order = _means(times, members)[0][:, 0].argsort(kind="stable")
            yield _in_time(means[order], sizes[order])
            order = members.argsort(kind="stable")
            values, kept = _innovations(values[order], members[order])
            times = times[order][kept]
    if times is not None and len(times):
        strata = np.unique(times, return_inverse=True)[1]
        means, sizes = _means(values, strata)
        yield _in_time(means, sizes)
        values = values - means[strata]
    yield values, strata


def _drifts(values: np.ndarray, members: np.ndarray) -> bool:
    """Whether a group's neighbouring rows are more alike than its others, by two standard errors.

    The rows of each group lie together, and the values are less their group's mean.
    """
    # In a random order, the product of two neighbours averages -1 / (n - 1) of a square.
    follows, others = members[1:] == members[:-1], np.bincount(members)[members[1:]] - 1
    squares, products = (values**2).sum(axis=1), (values[1:] * values[:-1]).sum(axis=1)
    excess = (products + (squares[1:] + squares[:-1]) / 2 / others.clip(1))[follows]
    return bool(excess.sum() > 2 * np.linalg.norm(excess) + _ROUNDING)


def _means(values: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean row of each label, and how many rows it has. Labels count from 0."""
    return pd.DataFrame(values).groupby(labels).mean().to_numpy(), np.bincount(labels)


def _octaves(sizes: np.ndarray) -> np.ndarray:
    """Strata for means of about as many rows, within a factor of two, which vary about as much."""
    return np.log2(sizes).astype(int)


def _in_time(means: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The innovations of a series of n means, and strata that span √n times each.

    Copies thus keep whatever changes slowly, such as the spread or the rest of a curved trend.
    """
    innovations, kept = _innovations(means)
    periods, octaves = kept // np.ceil(np.sqrt(len(means))), _octaves(sizes[kept])
    return innovations, np.unique([periods, octaves], axis=1, return_inverse=True)[1].ravel()


def _innovations(
    values: np.ndarray, series: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's changes, less what its earlier changes foretell, and the rows that have one.

    This is Box and Jenkins's prewhitening. It removes trends and autocorrelation, which make
    unrelated series look alike. The rows of each `series` lie together, in time order.
    They come as ranks, since a long wait makes every column's change large at once.
    """
    series = np.zeros(len(values), int) if series is None else series
    kept = np.flatnonzero(series[1:] == series[:-1]) + 1
    changes, series = _standardised(values[kept] - values[kept - 1]), series[kept]
    # Schwert's (1989) rule, which spans a year of months from 100 rows on. Most rows stay free.
    lags = min(int(12 * (len(kept) / 100) ** 0.25), len(kept) // 4)
    earlier = np.arange(len(kept))[:, None] - np.arange(1, lags + 1)
    known = (earlier >= 0) & (series[earlier] == series[:, None])
    for column in changes.T:
        past = column[earlier] * known
        column -= past @ np.linalg.solve(past.T @ past + _ROUNDING * np.eye(lags), column @ past)
    return pd.DataFrame(changes).rank(pct=True).to_numpy(), kept


def _standardised(values: np.ndarray) -> np.ndarray:
    """Columns of mean 0 and length 1, or of zeros where they hold nothing but rounding errors."""
    centred = values - values.sum(axis=0) / max(1, len(values))
    lengths = np.linalg.norm(centred, axis=0)
    centred /= np.where(lengths > _ROUNDING, lengths, np.inf)
    return centred


@dataclass(frozen=True, eq=False)
class _Layer:
    """Standardised columns and targets, whose rows may trade places within their `strata`."""

    X: np.ndarray
    targets: np.ndarray
    owners: np.ndarray
    strata: np.ndarray

    def shuffles(self, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Orders of the rows."""
        rows, size = self.strata.argsort(kind="stable"), len(self.strata)
        back = rows.argsort()
        for _ in range(count):
            yield (self.strata * size + rng.permutation(size)).argsort()[back]


def _squared_correlations(X: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return ((targets.T @ X) ** 2).sum(axis=0)


def _by_correlation(layer: _Layer, rng: np.random.Generator) -> np.ndarray:
    """P-values for each feature's sum of squared correlations with the targets."""
    orders = chain([np.arange(len(layer.X))], layer.shuffles(_COPIES, rng))
    scores = np.empty((1 + _COPIES, layer.owners.max() + 1), np.float32)  # rounding keeps ties
    for own, order in zip(scores, orders, strict=True):  # moving the target is as good, and cheaper
        own[:] = np.bincount(layer.owners, _squared_correlations(layer.X, layer.targets[order]))
    # On one scale, a category of many levels can be compared with the copies of a number.
    scores -= scores.mean(axis=0, dtype=float)
    scores /= scores.std(axis=0) + _ROUNDING
    return _share_reaching(scores[0], scores[1:])


def _by_importance(layer: _Layer, rng: np.random.Generator) -> np.ndarray:
    """P-values for each feature's median importance to trees that may also split on a copy."""
    X, targets, features = layer.X, layer.targets, layer.owners.max() + 1
    y = targets[:, 0] if targets.shape[1] == 1 else targets.argmax(axis=1)
    owners, ranking = np.append(layer.owners, layer.owners + features), build("importance", Ranking)
    fits = int(np.clip(_FIT_COLUMNS // (X.shape[1] * targets.shape[1]), _FEWEST_FITS, _MOST_FITS))
    scores, squares = [], _squared_correlations(X, targets)
    for order in layer.shuffles(fits, rng):
        mixed = rng.permutation(len(owners))  # or a column would win every tie with a copy
        both = np.append(squares, _squared_correlations(X, targets[order.argsort()]))[mixed]
        best = mixed[(-both.round(12)).argsort(kind="stable")[: _COLUMNS_A_ROW * len(y)]]
        columns, is_copy = X.take(best % X.shape[1], axis=1), best >= X.shape[1]
        columns[:, is_copy] = columns[:, is_copy][order]
        gains = np.full(2 * features, -np.inf)
        np.fmax.at(gains, owners[best], ranking(Table(columns, y, owners=owners[best]), rng))
        scores.append(gains)
    own, copies = np.hsplit(np.array(scores), 2)
    return _share_reaching(np.median(own, axis=0), copies)


def _share_reaching(scores: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """The share of all the copies' scores that reach each score, which counts as one of them."""
    return 1 - np.sort(copies, axis=None).searchsorted(scores) / (copies.size + 1)


def _benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """As `scipy.stats.false_discovery_control`, whose import takes longer than a small table."""
    order = (-p_values).argsort()
    rates = p_values[order] * len(order) / np.arange(len(order), 0, -1)
    return np.minimum.accumulate(rates)[order.argsort()]
