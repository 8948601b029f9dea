"""A number that may stand for "missing" is asked about, and never used or blanked unasked."""

import numpy as np
import pandas as pd
import pytest

from evofs import InputError
from evofs.data import DatasetSpec, load_dataset

ROWS = 300
SCALES = {
    "age": lambda rng: rng.integers(18, 90, ROWS),
    "answer": lambda rng: rng.integers(1, 6, ROWS),
    "flag": lambda rng: rng.integers(2, size=ROWS),
    "income": lambda rng: rng.lognormal(10, 1, ROWS).round(),
    "change": lambda rng: rng.normal(size=ROWS).round(2),
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def table(rng, column):
    frame = pd.DataFrame(rng.normal(size=(ROWS, 3))).add_prefix("x")
    return frame.assign(own=np.array(column, float), y=rng.integers(2, size=ROWS))


def own(frame, **settings):
    return load_dataset(DatasetSpec(data=frame, **settings)).values[:, 3]


@pytest.mark.parametrize(
    ("scale", "codes", "count"),
    [
        ("change", [-999], 1),
        ("change", [-999], 200),
        ("change", [-99.9], 5),
        ("income", [-999], 1),
        ("income", [9999999], 4),
        ("age", [999], 1),
        ("age", [-1], 10),
        ("age", [-9, -8], 10),
        ("answer", [9], 20),
        ("answer", [97, 98, 99], 6),
        ("flag", [9], 20),
    ],
)
def test_the_user_says_whether_a_code_is_a_gap(scale, codes, count, rng):
    frame = table(rng, SCALES[scale](rng))
    frame.loc[: count - 1, "own"] = np.resize(codes, count)
    with pytest.raises(InputError, match=rf"'own' has {codes[0]}.*`missing`.*`keep_extremes`"):
        own(frame)
    gaps = frame.own.mask(frame.index < count)
    assert np.array_equal(own(frame, missing={"own": codes}), gaps, equal_nan=True)
    for real in ({"keep_extremes": True}, {"as_is": True}):
        assert np.array_equal(own(frame, **real), frame.own)


@pytest.mark.parametrize(
    "values",
    [range(1, 10), range(100), range(0, 1000, 9), (-1, 0, 1), (-1, 1), (4, 6, 8), (99, 599, 999)],
)
def test_a_scale_that_ends_in_such_a_number_is_real(values, rng):
    frame = table(rng, rng.permutation(np.resize(values, ROWS)))
    assert np.array_equal(own(frame), frame.own)


def test_the_tails_of_many_counts_are_real(rng):
    frame = pd.DataFrame(rng.negative_binomial(0.3, 0.3, (ROWS, 2000))).add_prefix("word")
    data = load_dataset(DatasetSpec(data=(frame, rng.integers(2, size=ROWS))))
    assert np.array_equal(data.values, frame)


def test_a_code_is_a_level_of_a_category(rng):
    frame = table(rng, rng.choice([1, 2, 3, -999], ROWS))
    assert len(np.unique(own(frame, categorical="own"))) == 4


def test_a_code_in_a_kept_column_or_only_in_the_test_rows_is_asked_about(rng):
    clean, coded = (table(rng, SCALES["age"](rng)) for _ in range(2))
    coded.loc[4, "own"] = -999
    with pytest.raises(InputError, match="'own' has -999"):
        own(coded, keep="own")
    with pytest.raises(InputError, match="'own' has -999 on row 5 of the test table"):
        own(clean, test_data=coded)
