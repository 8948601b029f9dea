from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_wine

import evofs
from evofs.data import Dataset
from evofs.study.tuning.overlap import Rows, share_rows


def table(kind, rows, rng):
    if kind == "continuous":
        return rng.normal(size=(rows, 12))
    if kind == "pixels":
        return rng.integers(256, size=(rows, 300)).astype(float)
    if kind == "sparse":
        return (rng.random((rows, 400)) < 0.03).astype(float)
    if kind == "one-hot":
        return np.hstack([np.eye(4)[rng.integers(4, size=rows)] for _ in range(6)])
    if kind == "votes":  # most rows follow one of two lines, so many are equal by chance
        return ((rng.random((rows, 16)) < 0.12) ^ (rng.random((rows, 1)) < 0.5)).astype(float)
    return rng.integers(2, size=(rows, 5)).astype(float)


def rows_of(values, names=None, prefix="x"):
    names = [f"{prefix}{at}" for at in (range(values.shape[1]) if names is None else names)]
    return Rows(Dataset(prefix, values, tuple(names), np.arange(len(values)) % 2, ("a", "b"), "y"))


def shared(one, other):
    assert share_rows(one, other) == share_rows(other, one)
    return share_rows(one, other)


KINDS = ["continuous", "pixels", "sparse", "one-hot", "votes"]


@pytest.mark.parametrize("kind", [*KINDS, "coins"])
def test_two_samples_of_one_population_share_nothing(kind):
    rng = np.random.default_rng(0)
    for rows in [200, 200, 40, 600] * 3:
        assert not shared(rows_of(table(kind, 200, rng)), rows_of(table(kind, rows, rng)))


@pytest.mark.parametrize("kind", KINDS)
def test_copies_are_found_in_any_order_and_in_part(kind):
    rng = np.random.default_rng(1)
    values = table(kind, 200, rng)
    whole, rows, columns = rows_of(values), rng.permutation(200), rng.permutation(values.shape[1])
    most = columns[: -len(columns) // 4]
    assert shared(whole, rows_of(values[rows][:, columns], prefix="renamed"))
    assert shared(whole, rows_of(values[rows[:80]], prefix="renamed"))
    assert shared(whole, rows_of(values[rows][:, most], names=most))
    assert shared(whole, rows_of(np.vstack([values[:100], table(kind, 100, rng)])))


@pytest.mark.parametrize("kind", KINDS)
def test_a_whole_copy_is_found_on_another_scale(kind):
    rng = np.random.default_rng(3)
    values = table(kind, 200, rng)
    scaled = (rng.permutation(values) - values.mean(axis=0)) / (values.std(axis=0) + 1)
    assert shared(rows_of(values), rows_of(scaled, prefix="renamed"))
    assert not shared(*(rows_of(rng.normal(size=(200, 1))) for _ in range(2)))


def test_a_table_of_few_kinds_of_row_is_known_by_their_counts():
    values = table("coins", 500, np.random.default_rng(2))
    assert shared(rows_of(values), rows_of(values[::-1], prefix="renamed"))


def test_measurements_are_found_however_they_are_cut_or_written():
    rng = np.random.default_rng(3)
    values = table("continuous", 200, rng)
    whole = rows_of(values)
    assert shared(whole, rows_of(values[:30, [9, 2, 5, 0]], prefix="renamed"))
    assert shared(whole, rows_of(np.char.mod("%.6g", values).astype(float)))
    assert shared(whole, rows_of(np.vstack([values[:1], table("continuous", 99, rng)])))


def test_a_shared_row_number_is_no_shared_row():
    rng = np.random.default_rng(4)
    one, other = (np.c_[np.arange(200), table("continuous", 200, rng)] for _ in range(2))
    assert not shared(rows_of(one), rows_of(other))


def test_categories_are_compared_by_their_words():
    codes = np.random.default_rng(5).integers(4, size=(100, 8)).astype(float)
    data = rows_of(codes).dataset
    one = replace(data, levels=dict.fromkeys(range(8), tuple("abcd")))
    other = replace(data, values=3 - codes, levels=dict.fromkeys(range(8), tuple("dcba")))
    assert shared(Rows(one), Rows(other))


def test_a_study_warns_of_one_table_under_two_names(caplog):
    X, y = load_wine(return_X_y=True)
    tables = {"again": (X[::-1] * 2, 2 - y[::-1]), "other": (X[:, 0, None] + X[::-1], y)}
    datasets = ["wine", *({"name": name, "data": it, "as_is": True} for name, it in tables.items())]
    evofs.run({"datasets": datasets, "methods": ["all"], "runs": 1}, jobs=1, progress=False)
    (warning,) = caplog.messages
    assert "'wine'" in warning and "'again'" in warning and "'other'" not in warning
