"""The q-values of `related`, on tables with planted features."""

from dataclasses import replace

import numpy as np
import pytest

from evofs.core.grouping import Grouping
from evofs.data import Dataset
from evofs.selection.related import q_values

LEVEL = 0.1


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def table(X, y, **more):
    y = y if y.dtype.kind == "f" else y.astype(int)
    classes = () if y.dtype.kind == "f" else tuple(map(str, range(y.max() + 1)))
    names = tuple(f"x{at}" for at in range(X.shape[1]))
    return Dataset("table", X.astype(float), names, y, classes, "y", **more)


def related(dataset):
    return set(np.flatnonzero(q_values(dataset, 0) <= LEVEL).tolist())


def assert_finds(dataset, planted):
    """All the planted columns, and at most one more, which the level allows."""
    found = related(dataset)
    assert found >= planted
    assert len(found - planted) <= 1


@pytest.mark.parametrize("cuts", [None, [0], [-1, 1]], ids=["quantity", "two", "three classes"])
def test_planted_columns_are_found(rng, cuts):
    X = rng.normal(size=(200, 15))
    y = X[:, :3].sum(axis=1) + rng.normal(size=200)
    assert_finds(table(X, np.digitize(y, cuts) if cuts else y), {0, 1, 2})


def test_noise_is_seldom_listed(rng):
    tables = [table(rng.normal(size=(60, 8)), rng.random(60) < 0.3) for _ in range(10)]
    assert sum(bool(related(it)) for it in tables) <= 2


def test_one_of_three_columns_reaches_a_small_q_value(rng):
    X = rng.normal(size=(100, 3))
    assert q_values(table(X, X[:, 0] > 0), 0)[0] < 0.01


def test_a_pair_that_tells_only_together_is_found(rng):
    X = rng.normal(size=(400, 8))
    assert_finds(table(X, X[:, 0] * X[:, 1] > 0), {0, 1})


def test_a_lone_curve_is_found_among_many_columns(rng):
    X = rng.normal(size=(200, 100))
    assert_finds(table(X, X[:, 0] ** 2), {0})


def test_a_wide_table_keeps_its_strong_columns(rng):
    X, y = rng.normal(size=(50, 1000)), np.arange(50) % 2
    X[:, :3] += 2 * y[:, None]
    assert_finds(table(X, y), {0, 1, 2})


def test_many_levels_earn_nothing_by_their_number(rng):
    X = rng.integers([12, 2, 40, 100, 300], size=(300, 5))
    y = X[:, 0] % 2 + X[:, 1] + rng.normal(size=300) / 2
    assert related(table(X, y, categorical=(0, 1, 2, 3, 4))) == {0, 1}


def test_gaps_may_tell_and_constants_never_do(rng):
    X, y = rng.normal(size=(200, 6)), rng.random(200) < 0.5
    X[:, 0] += 2 * y
    X[rng.random(X.shape) < 0.2] = np.nan
    X[y & (rng.random(200) < 0.7), 1] = np.nan
    X[:, 2], X[:, 3] = 7, np.nan
    q = q_values(table(X, y), 0)
    assert (q[:2] <= LEVEL).all()
    assert (q[2:4] == 1).all()


def test_the_seed_decides_and_the_order_of_columns_does_not(rng):
    X = rng.integers(3, size=(60, 7))
    X[:, 6] = X[:, 0]
    y, order = X[:, 0] + rng.normal(size=60), rng.permutation(7)
    q = q_values(table(X, y), 1)
    assert q[0] == q[6]
    np.testing.assert_array_equal(q_values(table(X[:, order], y), 1), q[order])
    assert (q_values(table(X, y), 2) != q).any()


def test_the_rows_of_a_test_file_are_not_read(rng):
    X, y = rng.normal(size=(100, 4)), rng.normal(size=100)
    X[50:, 0] = y[50:]
    np.testing.assert_array_equal(
        q_values(table(X, y, test_rows=np.arange(50, 100)), 0), q_values(table(X[:50], y[:50]), 0)
    )


@pytest.mark.parametrize("varies", [False, True], ids=["one target a group", "several"])
def test_a_trait_gains_nothing_from_the_rows_of_its_subject(rng, varies):
    members = np.arange(60).repeat(rng.integers(1, 30, 60))
    X = rng.normal(size=(60, 15))[members]
    y, X[:, 1] = X[:, 0] + rng.normal(size=60)[members] / 2, rng.normal(size=len(X))
    dataset = table(X, y + X[:, 1] if varies else y > 0, groups=members)
    assert_finds(dataset, {0, 1} if varies else {0})
    assert len(related(replace(dataset, groups=None))) > 5


def test_subjects_that_drift_need_no_declared_time(rng):
    X = rng.normal(size=(10, 30, 16)).cumsum(axis=1).reshape(300, 16)
    assert_finds(table(X[:, :-1], X[:, 0] + X[:, -1], groups=np.arange(300) // 30), {0})


def test_a_few_groups_that_are_sorted_by_class_hide_nothing(rng):
    X, y = rng.normal(size=(300, 6)), np.arange(300) % 100 < 50
    X[:, 0] += y
    assert_finds(table(X, y, groups=np.arange(300) // 100), {0})


@pytest.mark.parametrize("kind", ["walks", "trends", "seasons"])
def test_series_are_not_related_by_their_course_alone(rng, kind):
    steps, times = rng.normal(size=(300, 13)), np.arange(300)
    X = {
        "walks": steps.cumsum(axis=0),
        "trends": steps + times[:, None] / 30,
        "seasons": steps + 2 * np.sin(times[:, None] * np.pi / 6),
    }[kind]
    y, rows = X[:, 0] + X[:, -1], rng.permutation(300)
    dataset = table(X[rows, :-1], y[rows], groups=Grouping.in_time(times[rows]))
    assert_finds(dataset, {0})
    assert len(related(replace(dataset, groups=None))) > 5


@pytest.mark.parametrize("has_groups", [False, True])
def test_rows_of_one_time_may_share_their_luck(rng, has_groups):
    times, members = np.divmod(np.arange(600), 15)
    X = rng.normal(size=(40, 13)).cumsum(axis=0)[times] + rng.normal(size=(600, 13))
    grouping = Grouping.in_time(times, members=members if has_groups else None)
    assert_finds(table(X[:, :-1], X[:, 0] + X[:, -1], groups=grouping), {0})


@pytest.mark.parametrize("rows", [2, 3, 7])
@pytest.mark.parametrize("size", [None, 1, 2, 7])
@pytest.mark.parametrize("in_time", [False, True])
@pytest.mark.filterwarnings("error")
def test_the_smallest_tables_get_an_answer(rng, rows, size, in_time):
    members = np.arange(rows) // size if size else None
    grouping = Grouping.in_time(np.arange(rows), members=members) if in_time else members
    q = q_values(table(rng.normal(size=(rows, 2)), np.arange(rows) % 3, groups=grouping), 0)
    assert q.shape == (2,)
    assert ((q > 0) & (q <= 1)).all()


def test_nothing_is_related_where_nothing_varies(rng):
    assert (q_values(table(np.ones((20, 2)), rng.normal(size=20)), 0) == 1).all()
    assert (q_values(table(rng.normal(size=(20, 2)), np.ones(20)), 0) == 1).all()
