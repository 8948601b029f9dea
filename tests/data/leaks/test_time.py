"""Under an order in time, no split and no evaluator learns from a later row."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold

from evofs import Evaluator, InputError
from evofs.core.components import build
from evofs.data import DatasetSpec, load_dataset, outer_split
from evofs.toolkit import list_splits, plan_validation
from evofs.toolkit.validation.forward import in_time_order

DAYS = pd.date_range("2020-01-01", periods=200)
STEPS = np.random.default_rng(0).normal(size=(400, 4))
WALKS = pd.DataFrame(STEPS[:200].cumsum(axis=0), columns=list("abcy"))
NOISE = pd.DataFrame(STEPS[200:], columns=list("abcy"))


def read(frame, **settings):
    return load_dataset(DatasetSpec(data=frame, target="y", **settings))


@given(
    st.sampled_from(["auto", "loo", 0.3, 4]), st.integers(0, 9), st.booleans(), st.integers(0, 99)
)
def test_validation_goes_forward_past_the_gap(validation, gap, grouped, seed):
    rng = np.random.default_rng(seed)
    times, who = rng.integers(40, size=150), rng.integers(25, size=150)
    rows = rng.permutation(150)[:120]
    groups = pickle.loads(pickle.dumps(in_time_order(times, gap, who if grouped else None)))[rows]
    times, who = times[rows], who[rows]
    scheme = plan_validation(validation, rng.normal(size=120), np.asarray(groups), rng)
    outside = np.flatnonzero(scheme.parts != scheme.parts[scheme.scored[0]])
    for known, scored in [
        *scheme.splits(),
        (scheme.known, scheme.scored),
        (outside, scheme.scored),
    ]:
        last, next_ = times[known].max(), times[scored].min()
        assert last < next_ and np.count_nonzero((last < times) & (times < next_)) >= gap
        assert not (grouped and set(who[known]) & set(who[scored]))


@pytest.mark.parametrize("test", [0.2, 5])
def test_outer_splits_go_forward_and_repetitions_differ(test):
    frame = NOISE.assign(day=DAYS).sample(frac=1, random_state=0)
    data, day = read(frame, time="day", gap=7), frame.index.to_numpy()
    splits = [outer_split(data, test, (0,), run) for run in range(10)]
    assert all(day[held].min() - day[train].max() == 8 for train, held in splits)
    assert len({day[held].min() for _, held in splits}) > 6 and "day" not in data.feature_names
    latest = np.concatenate([day[held] for _, held in splits[: 5 if test == 5 else 1]])
    assert latest.tolist() == list(range(100 if test == 5 else 160, 200))


@pytest.mark.parametrize("validation", ["auto", 4])
@pytest.mark.parametrize("name", ["knn", "ridge", "naive-bayes", "sklearn"])
def test_every_evaluator_goes_forward(name, validation):
    """Each stretch has a class and a column of its own, and the early ones are easy to guess."""
    stretch = np.arange(5200) // 260
    X, y = np.eye(20)[stretch], np.isin(stretch, [0, 12, 15, 17]).astype(int)
    own = {"loss": "error"}
    if name == "sklearn":
        own = {"estimator": "sklearn.linear_model.RidgeClassifier", "scoring": "accuracy"}
    evaluator = build({"name": name, "validation": validation} | own, Evaluator).for_target(y)

    def error(groups):
        return evaluator.bind(X, y, groups, np.random.default_rng(0))(np.ones((1, 20), bool))[0]

    assert error(None) < 0.01 and error(in_time_order(np.arange(5200))) > 0.25


def test_a_splitter_that_looks_ahead_is_refused():
    with pytest.raises(InputError, match="later rows"):
        list_splits(
            KFold(3), NOISE, NOISE.y, in_time_order(np.arange(200)), np.random.default_rng(0)
        )


@pytest.mark.parametrize(
    "clock",
    [DAYS, DAYS.strftime("%d/%m/%Y"), DAYS.strftime("%Y%m%d").astype(int)],
)
def test_a_series_is_split_by_its_clock_even_newest_first(clock):
    data = read(WALKS.assign(when=clock)[::-1])
    assert data.feature_names == ("a", "b", "c")
    assert sorted(outer_split(data, 0.25, (0,), 0)[1]) == list(range(50))


def test_a_shuffled_series_is_asked_about_by_its_counter():
    frame = WALKS.assign(step=np.arange(200) * 5).sample(frac=1, random_state=0)
    with pytest.raises(InputError, match="name 'step' under `time`"):
        read(frame)
    held = outer_split(read(frame, time="step"), 0.25, (0,), 0)[1]
    assert sorted(frame.index[held]) == list(range(150, 200))


def test_time_can_be_turned_off_or_kept_as_a_feature():
    assert read(WALKS, time=True).in_time_order and read(WALKS, time=False).groups is None
    data = read(NOISE.assign(day=DAYS), time="day", include="day")
    assert data.in_time_order and data.feature_names[-1] == "day" and data.n_independent == 200
    assert (
        data.fingerprint
        != read(NOISE.assign(day=DAYS), time="day", include="day", gap=1).fingerprint
    )


def test_a_shared_trend_goes_forward_by_date_and_is_asked_about_without():
    frame = NOISE + np.arange(200)[:, None] / 25
    assert read(frame.assign(day=DAYS)).in_time_order
    with pytest.raises(InputError, match="`time`"):
        read(frame)


def test_a_birthday_is_no_clock():
    age = np.random.default_rng(1).uniform(20, 80, 200)
    born = pd.Timestamp("2024-01-01") - pd.to_timedelta((age * 365).round(), "D")
    assert read(NOISE.assign(born=born, age=age // 1, y=age + 5 * NOISE.y)).groups is None


@pytest.mark.parametrize(
    ("day", "settings", "cause"),
    [
        (pd.Series(DAYS).mask(DAYS.day == 3), {"time": "day"}, "missing"),
        (np.resize(["Jan", "Feb", "Mar"], 200), {"time": "day"}, "order is unknown"),
        (DAYS, {"gap": 2}, "`time`"),
        (DAYS, {"time": "y"}, "the target and the time"),
        (DAYS, {"time": "day", "gap": 500}, "gap of 500"),
        (np.ones(200), {"time": "day"}, "earlier and later"),
    ],
)
def test_times_that_cannot_be_used(day, settings, cause):
    with pytest.raises(InputError, match=cause):
        outer_split(read(NOISE.assign(day=day), **settings), 0.2, (0,), 0)


def test_a_test_file_must_be_later(load, write):
    frame = NOISE.assign(day=DAYS)
    early, late = frame[:150], frame[150:]
    assert load(early, target="y", time="day", test_path=write(late, "test.csv")).in_time_order
    with pytest.raises(InputError, match="not all later"):
        load(late, target="y", time="day", test_path=write(early, "test.csv"))


def test_a_counter_of_years_that_the_target_follows_is_the_time():
    frame = NOISE.assign(year=np.arange(200) + 1800, y=NOISE.y + np.arange(200) / 40)
    assert read(frame).in_time_order and "year" in read(frame, time=False).feature_names


def test_a_shuffled_series_is_found_by_its_index():
    frame = WALKS.set_axis(DAYS).sample(frac=1, random_state=0)
    assert sorted(frame.index[outer_split(read(frame), 0.25, (0,), 0)[1]]) == list(DAYS[150:])


@pytest.mark.parametrize("frame", [WALKS, (WALKS / 3).round().assign(y=WALKS.y)])
def test_the_order_of_the_file_is_only_ever_asked_about(frame):
    with pytest.raises(InputError, match="`time` to true"):
        read(frame)


@pytest.mark.parametrize("seed", range(5))
def test_a_drift_that_strong_effects_hide_is_split_forward(seed):
    rng = np.random.default_rng(seed)
    price, promo, noise = rng.normal(size=200), rng.integers(2, size=200), rng.normal(size=200)
    rate, drift = rng.normal(size=(2, 200)).cumsum(axis=1)
    frame = pd.DataFrame({"day": DAYS, "price": price, "promo": promo, "rate": rate})
    steady = 2 * price + 4 * promo + 0.4 * noise
    assert read(frame.assign(y=steady + drift / drift.std())).in_time_order
    assert not read(frame.assign(y=steady)).in_time_order
