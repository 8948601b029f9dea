import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import r2_score

from evofs import InputError
from evofs.toolkit import Bins, Booster


@given(seed=st.integers(0, 999), rows=st.integers(1, 200), values=st.sampled_from([2, 31, 1000]))
def test_bins_keep_the_order_and_give_few_values_one_each(seed, rows, values):
    rng = np.random.default_rng(seed)
    column = np.where(rng.random(rows) < 0.1, np.nan, rng.integers(values, size=rows))
    (bins,), known = Bins(column[None])(column[None]), ~np.isnan(column)
    assert ((bins == 0) == ~known).all() and bins.max() < 32
    assert (np.diff(bins[known][column[known].argsort()].astype(int)) >= 0).all()
    if values < 32:
        assert len(set(bins[known])) == len(set(column[known]))


def test_a_stump_gives_the_penalised_mean_of_each_side_of_its_half():
    column = np.tile([0.0, 1.0], 20)[None]
    bins, target = Bins(column)(column), (2 * column - 1).astype(np.float32)
    booster = Booster(bins, target, False, trees=1, leaves=2, rate=1)
    np.testing.assert_allclose(booster(bins), target * 10 / 11, rtol=1e-6)


def test_a_pool_reaches_more_columns_than_it_holds_and_predicts_as_well_as_all():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(300, 2500))
    target = columns[:12].sum(axis=0, keepdims=True).astype(np.float32) / 12**0.5
    bins = Bins(columns)(columns)
    known, new = (np.ascontiguousarray(part) for part in np.hsplit(bins, [2000]))
    few, every = (Booster(known, target[:, :2000], False, pool=pool) for pool in (8, 300))
    assert set((-few.gains[0]).argsort()[:12]) == set(range(12))
    scores = [r2_score(target[0, 2000:], booster(new)[0]) for booster in (few, every)]
    assert scores[0] > scores[1] - 0.03 > 0.5


def test_shapes_that_do_not_match_are_refused():
    bins, outputs = np.ones((3, 20), np.uint8), np.zeros((1, 20), np.float32)
    with pytest.raises(InputError, match="each row needs its outputs"):
        Booster(bins, outputs[:, :10], False)
    with pytest.raises(InputError, match="2 columns, not 3"):
        Booster(bins, outputs, False)(bins[:2])
    with pytest.raises(InputError, match="2 columns, not 3"):
        Bins(np.ones((3, 20)))(np.ones((2, 20)))
