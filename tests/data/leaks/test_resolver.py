"""What evofs does alone, what it asks, and what it lets be. Each table is drawn many times."""

import argparse
import calendar

import numpy as np
import pandas as pd
import pytest

from evofs import InputError
from evofs.cli import data_options
from evofs.data import DatasetSpec, determining_columns, load_dataset, outer_split


@pytest.fixture(params=range(6))
def rng(request):
    return np.random.default_rng(request.param)


def noise(rng, rows=None, width=5):
    values = rng.normal(size=(rows or rng.integers(150, 700), width)).round(2)
    return pd.DataFrame(values, columns=["iron", "zinc", "salt", "fat", "acid", "ash"][:width])


def read(frame, rng=None, **settings):
    if rng is not None:
        frame = frame[rng.permutation(frame.columns)]
    return load_dataset(
        DatasetSpec(data=frame.reset_index(drop=True), **{"target": "y"} | settings)
    )


def asked(frame, rng=None, **settings):
    with pytest.raises(InputError) as question:
        read(frame, rng, **settings)
    return str(question.value)


def survey(rng):
    frame = noise(rng)
    rows = len(frame)
    frame["region"] = rng.choice(["north", "east", "south", "west", "isles", "coast", "city"], rows)
    frame["age"], frame["rooms"] = rng.integers(20, 80, rows), rng.poisson(3, rows)
    effect = frame.region.map(dict(zip(frame.region.unique(), rng.normal(size=7), strict=False)))
    return frame.assign(y=frame.iron + frame.age / 20 + effect + rng.normal(size=rows))


def as_classes(frame):
    return frame.assign(y=(frame.y > frame.y.median()).astype(int))


def answers(rng):
    frame = (noise(rng, width=6) + rng.normal(size=(1, 6))).round().clip(-2, 2)
    return frame.assign(y=frame.iron + frame.zinc + rng.normal(size=len(frame)))


def design(rng):
    cells = pd.MultiIndex.from_product([range(12), range(8), range(3)], names=["heat", "ph", "rep"])
    frame = cells.to_frame(index=False)
    return frame.assign(y=frame.heat - frame.ph + rng.normal(size=len(frame)))


ORDINARY = {
    "shuffled": survey,
    "sorted by the target": lambda rng: survey(rng).sort_values("y"),
    "sorted by measurements": lambda rng: survey(rng).sort_values(["age", "iron"]),
    "sorted by a category": lambda rng: survey(rng).sort_values("region"),
    "sorted by a category and the target": lambda rng: survey(rng).sort_values(["region", "y"]),
    "dated": lambda rng: survey(rng).assign(on=lambda it: pd.date_range("2001", periods=len(it))),
    "coarse": answers,
    "one-hot": lambda rng: pd.get_dummies(survey(rng), dtype=int),
    "long-tailed": lambda rng: survey(rng).assign(y=lambda it: np.exp(it.y / 2)),
    "factorial": design,
}


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("kind", ORDINARY)
def test_an_ordinary_table_is_let_be(kind, classes, rng):
    frame = ORDINARY[kind](rng)
    data = read(as_classes(frame) if classes else frame, rng)
    assert set(data.feature_names) == set(frame) - {"y", "on"} and not data.in_time_order
    assert data.n_independent > 0.95 * len(frame) and not determining_columns(data)


def walks(rng, rows=300):
    return noise(rng, rows).cumsum().assign(y=rng.normal(size=rows).cumsum())


def test_a_series_goes_forward_by_real_dates_and_is_asked_about_without(rng):
    frame = walks(rng)
    assert "`time` to true" in asked(frame, rng)
    dated = frame.assign(on=pd.date_range("2001", periods=300)).sample(frac=1, random_state=rng)
    assert sorted(dated.index[outer_split(read(dated, rng), 0.1, (0,), 0)[1]]) == [*range(270, 300)]


def test_a_panel_goes_forward(rng):
    days = pd.date_range("2001", periods=80)
    shops = [walks(rng, 80).assign(on=days, shop=shop) for shop in ("mill", "quay", "park", "hill")]
    assert read(pd.concat(shops).sample(frac=1, random_state=rng), rng).in_time_order


def test_a_series_whose_relation_holds_later_raises_no_question(rng):
    frame = walks(rng)
    frame["y"] = frame.iron + 0.2 * frame.zinc + rng.normal(0, 0.1, 300)
    assert read(frame, rng).groups is None


@pytest.mark.parametrize("spelling", [int, calendar.month_name.__getitem__])
def test_a_date_in_two_columns(spelling, rng):
    period = rng.integers(72, size=500)
    frame = noise(rng, 500, 3).assign(y=rng.normal(size=72).cumsum()[period])
    frame["y"] += rng.normal(0, 0.3, 500)
    frame["year"], frame["month"] = 2010 + period // 12, [spelling(it % 12 + 1) for it in period]
    unnamed = frame.rename(columns={"year": "p", "month": "q"})
    assert "name 'p' and 'q' under `time`" in asked(unnamed, rng)
    for data in read(frame, rng), read(unnamed, rng, time=["p", "q"]):
        train, test = outer_split(data, 0.3, (0,), 0)
        assert period[train].max() < period[test].min()


def test_the_alphabet_is_no_time(rng):
    brand = np.sort(rng.integers(18, size=220))
    frame = noise(rng, 220) * 0.3 + rng.normal(size=(18, 5))[brand]
    frame = frame.assign(brand=[f"brand_{chr(97 + it)}" for it in brand])
    frame["y"] = frame.iron + rng.normal(size=18)[brand] + rng.normal(0, 0.3, 220)
    assert read(frame, rng, categorical="brand").groups is None


def visits(rng):
    who = rng.permutation(np.arange(360) // rng.integers(3, 12))
    frame = noise(rng, 360) * 0.4 + rng.normal(size=(120, 5))[who]
    return frame.assign(tag=who * 3 + 11, y=rng.normal(size=120)[who] + rng.normal(0, 0.3, 360))


@pytest.mark.parametrize("classes", [False, True])
def test_unnamed_subjects_are_asked_about_unless_the_columns_have_no_names(classes, rng):
    frame = as_classes(visits(rng)) if classes else visits(rng)
    assert "Column 'tag'" in asked(frame, rng)
    for X in frame.drop(columns="y").to_numpy(), frame.drop(columns="y").set_axis(range(6), axis=1):
        assert load_dataset(DatasetSpec(data=(X, frame.y))).groups is None


def test_subjects_raise_no_question_where_the_score_holds_for_new_ones(rng):
    frame = visits(rng)
    assert read(frame.assign(y=frame.iron + rng.normal(0, 0.3, 360)), rng).groups is None


def test_pixels_raise_no_question(shared_data):
    data = load_dataset(DatasetSpec(path=shared_data / "asu/pixraw10p.mat"))
    assert data.values.shape == (100, 10_000)


def test_numbers_issued_by_class_are_asked_about(rng):
    frame = as_classes(survey(rng)).sort_values("y")
    frame["ticket"] = 4000 + rng.integers(1, 9, len(frame)).cumsum()
    assert "Column 'ticket' runs like serial" in asked(frame.sample(frac=1, random_state=rng), rng)


def test_an_oversampled_class_stays_together(rng):
    frame = noise(rng).assign(y=lambda it: (it.index < 12).astype(int))
    assert read(pd.concat([frame, *[frame[:12]] * 4]), rng).n_independent == len(frame)


def test_the_target_again_is_left_out_or_asked_about(rng):
    frame = survey(rng)
    assert "Column 'again'" in asked(frame.assign(again=frame.y**3), rng)
    frame = as_classes(frame)
    assert "again" not in read(frame.assign(again=frame.y.map(dict(enumerate("pq"))))).feature_names


@pytest.mark.parametrize("rule", [np.add, np.subtract, np.multiply, np.divide, np.greater])
def test_the_parts_of_the_target_are_found(rule, rng):
    frame = noise(rng).assign(**dict.fromkeys("uv", lambda it: rng.uniform(2, 30, len(it))))
    assert determining_columns(read(frame.assign(y=rule(frame.u, frame.v) * 1))) == (5, 6)


def test_a_slipped_digit_in_the_target_is_asked_about(rng):
    frame = survey(rng).assign(y=lambda it: it.y + 20)
    frame.loc[rng.integers(150), "y"] *= 100
    assert "`keep_extremes`" in asked(frame, rng)


@pytest.mark.parametrize(
    ("top", "codes"), [(10, [99]), (10, [-9]), (5, [8, 9]), (100, [-9]), (7, [97, 98])]
)
def test_a_code_for_no_answer_in_the_target_is_asked_about(top, codes, rng):
    frame = noise(rng, 900).assign(y=rng.integers(top + 1, size=900), q=rng.integers(10, size=900))
    clean = read(frame)
    frame.loc[:69, "y"] = np.resize(codes, 70)
    assert f"{codes[0]}" in asked(frame, rng) and len(read(frame, keep_extremes=True).y) == 900
    data = read(frame, missing={"y": codes})
    assert np.array_equal(data.values, clean.values[70:])  # a 9 in `q` is an answer


@pytest.mark.parametrize("words", [["q1=9", "q1=8"], ["q1=9,q1=8"]])
def test_missing_can_name_a_column_on_the_command_line(words):
    parser = argparse.ArgumentParser()
    parser.add_argument("file")
    data_options.add_arguments(parser)
    entry = data_options.entry(parser.parse_args(["t.csv", "--missing", *words, "n/k"]))
    frame = pd.DataFrame({"q1": [9, 8, 1, 2] * 3, "q2": [9, "n/k", 1, 2] * 3, "y": [0, 1, 2] * 4})
    values = read(frame, missing=entry["missing"]).values[:3]
    assert np.array_equal(values, [[np.nan, 9], [np.nan, np.nan], [1, 1]], equal_nan=True)


@pytest.mark.parametrize("name", ["count", "n", "people"])
def test_a_table_of_frequencies_is_asked_about(name, rng):
    levels = [list("abc")[: rng.integers(2, 4)], ["f", "m"], [1, 2, 3], ["no", "yes"]]
    frame = pd.MultiIndex.from_product(levels, names=["town", "sex", "deck", "y"]).to_frame()
    frame[name] = rng.integers(1, 200, len(frame))
    assert f"Column {name!r} may count" in asked(frame, rng)
    assert name in read(frame, include=name).feature_names


@pytest.mark.parametrize(("time", "event"), [("futime", "death"), ("months", "z"), ("t", "status")])
def test_a_follow_up_time_and_its_event_are_asked_about(time, event, rng):
    frame = noise(rng)
    lived = rng.exponential(40 * np.exp(frame.iron))
    frame[time], frame[event] = lived.clip(max=60).round(1), (lived < 60).astype(int)
    for target, other in ((time, event), (event, time)):
        assert (
            f"Column {other!r}" in (text := asked(frame, rng, target=target)) and "survival" in text
        )
        assert len(read(frame, target=target, ignore=other).feature_names) == 5


@pytest.mark.parametrize("name", ["response_time", "spend_to_date"])
def test_an_amount_that_looks_like_dates_is_not_lost_if_it_tells_only_with_another(name, rng):
    frame = noise(rng).assign(**{name: lambda it: rng.integers(26_000, 49_000, len(it))})
    frame["y"] = (frame[name] > 37_500) ^ (frame.salt > 0)
    assert f"Column {name!r}" in asked(frame, rng)


def test_traits_on_a_first_row_with_no_target_are_asked_about(rng):
    is_first = np.arange(200) % 5 == 0
    frame = noise(rng, 200).assign(patient=np.arange(200) // 5, y=lambda it: it.iron.mask(is_first))
    frame["born"] = pd.Series(rng.integers(1940, 2000, 200)).where(is_first)
    frame["y"] += frame.zinc + frame.salt
    assert "'born'" in asked(frame, rng) and read(frame, ignore="born").n_independent == 40
