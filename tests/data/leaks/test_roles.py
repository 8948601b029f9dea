"""Identifiers, dates, the target and wild cells, and the ordinary columns that resemble them."""

import argparse
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification

from evofs import InputError
from evofs.cli import data_options
from evofs.data import DatasetSpec, determining_columns, load_dataset, outer_split, task_of_target

TABLES = 200


def shuffled_and_plain():
    rng = np.random.default_rng(0)
    shuffled = rng.permutation(200)
    plain = pd.DataFrame(rng.normal(size=(200, 3)).round(2), columns=list("abc"))
    return shuffled, plain.assign(y=(plain.a + rng.normal(size=200) > 0).astype(int))


SHUFFLED, PLAIN = shuffled_and_plain()


def read(frame, **settings):
    return load_dataset(DatasetSpec(data=frame, **{"target": "y"} | settings))


def first(name, values):
    return pd.concat([pd.DataFrame({name: values}), PLAIN], axis=1)


def test_the_shared_tables_need_no_setting(shared_data):
    for path in sorted((shared_data / "tables").glob("*.csv")):
        data = load_dataset(DatasetSpec(path=path))
        assert len(data.feature_names) == len(pd.read_csv(path, nrows=1).columns) - 1
        assert not data.in_time_order and not determining_columns(data)


@pytest.mark.parametrize("seed", range(10))
def test_ordinary_numeric_tables_lose_nothing(seed):
    X, y = make_classification(30 + 40 * seed, 6, random_state=seed)
    X[:, 0] = (X[:, 0] * 10 ** (seed % 5)).round() + 10 ** (seed % 5 + 1)
    data = load_dataset(DatasetSpec(data=(X, y)))
    assert np.array_equal(data.values, X) and data.groups is None


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Unnamed: 0", SHUFFLED * 7),
        ("X", range(1, 201)),
        ("anything", SHUFFLED + 1001),
        ("anything", 1000 + SHUFFLED * 3 + np.random.default_rng(1).integers(3, size=200)),
        ("PatientID", SHUFFLED**2 * 991),
        ("record_no", np.argsort(np.argsort(PLAIN.y.to_numpy()))),
        ("who", [f"P-{row}" for row in SHUFFLED]),
        ("pressure", [f"{100 + row}/80" for row in SHUFFLED]),
        ("seen", pd.date_range("2024-01-20", periods=200).strftime("%d/%m/%Y")),
        ("anything", pd.date_range("2024-01-20", periods=200).strftime("%Y%m%d").astype(int)),
        ("visit_date", SHUFFLED + 45_000),
        ("created_at", (1.7e9 + np.arange(200) * 60.25) * 1000),
    ],
)
def test_identifiers_and_dates_are_left_out_until_asked_for(load, name, values):
    frame = first(name, values)
    assert load(frame).fingerprint == load(PLAIN).fingerprint
    assert load(frame, include=name).feature_names[0] == name
    assert (load(frame, include=name).keep, load(frame, keep=name).keep) == ((), (0,))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("sales_to_date", (50_000 + 9000 * PLAIN.a).round(2)),
        ("sales_to_date", (500_000 + 90_000 * PLAIN.a).round()),
        ("reynolds_number", np.random.default_rng(1).integers(10**5, 10**6, 200)),
        ("type_id", SHUFFLED % 4),
        ("index", (100 + 9 * PLAIN.b).round()),
        ("year", range(1821, 2021)),
        ("price", SHUFFLED * 50 + 100),
        ("revenue", 1.7e9 + np.arange(200) * 60.25),
        ("animal", np.resize(["cat", "dog", "cow", "hen", "pig", "elk"], 200)),
    ],
)
def test_a_name_never_acts_alone(name, values):
    data = read(first(name, values))
    assert data.feature_names[0] == name and data.groups is None


def test_a_counter_is_found_in_any_place_and_despite_dropped_rows():
    frame = PLAIN.assign(n2=range(200), y=PLAIN.y.mask(SHUFFLED < 4))
    assert read(frame).feature_names == ("a", "b", "c")


@pytest.mark.parametrize(
    "effect", [lambda d: d, lambda d: (d - 100) ** 2, lambda d: d / 99 + 9 * PLAIN.a]
)
def test_a_swept_column_is_asked_about(effect):
    dose = np.arange(1, 201)
    frame = first("dose", dose).assign(y=effect(dose) + np.random.default_rng(1).normal(size=200))
    with pytest.raises(InputError, match=r"'dose'.*`ignore`.*`include`"):
        read(frame)
    data = read(frame, include="dose")
    assert data.feature_names[0] == "dose" and data.groups is None


def test_every_open_column_is_in_one_message():
    rng, who = np.random.default_rng(1), SHUFFLED // 5
    frame = PLAIN.assign(y=rng.integers(2, size=40)[who], visitor=who, weight=who * 3 % 31 + 50)
    frame["ref"] = frame.y.rank(method="first") + 600
    with pytest.raises(InputError, match=r"(?s)'visitor'.*`groups`.*'ref'.*`ignore`") as error:
        read(frame)
    assert "'weight'" not in str(error.value)
    assert read(frame, groups="visitor", ignore="ref").n_independent == 40


@pytest.mark.parametrize("labels", [["stayed", "left"], [7, 3], [None, "x"]])
def test_a_relabelled_target_is_no_feature(labels):
    frame = PLAIN.assign(state=np.array(labels, object)[PLAIN.y])
    assert read(frame).feature_names == ("a", "b", "c")
    assert determining_columns(read(frame, include="state")) == (3,)


def test_two_columns_that_determine_the_target_are_found():
    u, v = np.random.default_rng(2).integers(4, size=(2, 200))
    assert determining_columns(read(PLAIN.assign(u=u, v=v, y=(u + v) % 2))) == (3, 4)
    assert determining_columns(read(PLAIN.assign(y=PLAIN.a - 3 * PLAIN.c))) == (0, 2)
    assert determining_columns(read(PLAIN.assign(y=PLAIN.a + PLAIN.b + PLAIN.c))) == ()


@pytest.mark.parametrize(("rows", "value"), [([7], 1000), ([7], -80), (range(7, 200, 5), -500)])
def test_a_wild_cell_is_named_and_kept(load, rows, value):
    frame = PLAIN.copy()
    frame.loc[rows, "b"] = value
    (note,) = (data := load(frame)).notes
    assert (
        all(part in note for part in (f"{value} on line", " 9", "'b'"))
        and data.values[7, 1] == value
    )


def test_a_wild_target_is_asked_about(load):
    frame = PLAIN.assign(
        y=(50 + 9 * (PLAIN.a + PLAIN.y)).round(1).mask(SHUFFLED[7] == SHUFFLED, 5700)
    )
    with pytest.raises(InputError, match=r"5700 on line 9.*`missing`.*`keep_extremes`"):
        load(frame)
    assert (
        load(frame, keep_extremes=True).y.max() == 5700 and len(load(frame, missing=5700).y) == 199
    )


@pytest.mark.parametrize("names", [[f"SRR10{at}" for at in range(6)], list("pqrstu")])
def test_features_in_rows_are_asked_about(load, names):
    rng = np.random.default_rng(1)
    counts = pd.DataFrame(rng.poisson(rng.lognormal(4, 1, (200, 1)), (200, 6)), columns=names)
    counts.insert(0, "gene", [f"ENSG{row:05}" for row in range(200)])
    with pytest.raises(InputError, match="`transpose`"):
        load(counts)
    assert load(counts, target=names[-1]).values.shape == (200, 5)


def test_feature_groups_become_positions():
    frame = first("id", SHUFFLED)
    assert read(frame, feature_groups={"ends": ["c", 1]}).feature_groups == {"ends": (2, 0)}
    for groups in ({"p": ["a"], "q": ["a", "b"]}, {"p": ["a", "y"]}, {"p": ["d"]}):
        with pytest.raises(InputError):
            read(frame, feature_groups=groups)


def test_levels_name_the_codes():
    data = read(PLAIN.assign(town=np.resize(["Ely", "Ayr"], 200)))
    assert data.levels == {3: ("Ayr", "Ely")} and data.values[:2, 3].tolist() == [1, 0]


def test_the_task_follows_the_values():
    assert (
        task_of_target(np.array(["a", "b", "c"]))
        == task_of_target(SHUFFLED % 4)
        == "classification"
    )
    assert task_of_target(SHUFFLED) == task_of_target(SHUFFLED % 4 / 3) == "regression"


def test_options_become_an_entry_and_a_second_target_is_refused():
    parser = argparse.ArgumentParser()
    parser.add_argument("file")
    data_options.add_arguments(parser)

    def entry(line):
        return data_options.entry(parser.parse_args(["t.csv", *line.split()]))

    assert entry("--time day --gap 3") == {"path": "t.csv", "time": "day", "gap": 3}
    assert (entry("--time")["time"], entry("--no-time")["time"]) == (True, False)
    with pytest.raises(InputError, match="--target"):
        entry("--target a --target b")


def odd_column(rng, rows):
    steps = np.arange(rows)
    values = [
        steps,
        steps // rng.integers(1, 6),
        rng.integers(rng.integers(1, 40), size=rows),
        rng.normal(size=rows).cumsum(),
        rng.standard_cauchy(rows) ** 3,
        np.where(steps % 7, steps + 45_000, np.inf),
        [f"P{at}_{at % 3}" for at in rng.integers(rng.integers(1, 200), size=rows)],
        pd.Timestamp("2020-01-01") + pd.to_timedelta(steps // rng.integers(1, 4), "D"),
    ][rng.integers(8)]
    return pd.Series(values).mask(rng.random(rows) < rng.choice([0, 0, 0, 0.1, 0.9]))


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_table_gives_a_data_set_or_a_message():
    loaded = 0
    for seed in range(TABLES):
        rng = np.random.default_rng(seed)
        rows = rng.choice([4, 9, 30, 120])
        names = rng.choice(["id", "pid", "date", "", "a", "b", "c"], rng.integers(1, 6), False)
        frame = pd.DataFrame({name: odd_column(rng, rows) for name in [*names, "y"]})
        settings = [{}, {}, {"time": True}, {"time": 0}, {"groups": 0}][rng.integers(5)]
        with suppress(InputError):
            data = read(pd.concat([frame] * rng.integers(1, 3), ignore_index=True), **settings)
            assert len(determining_columns(data)) <= 2
            train, test = outer_split(data, 2, (0,), seed % 4)
            assert len(train) and len(test) and not set(train) & set(test)
            loaded += 1
    assert loaded > TABLES / 5


def test_a_name_confirms_a_rescaled_target():
    pay = np.exp(PLAIN.a + PLAIN.b).round(4)
    frame = PLAIN.drop(columns="y").assign(wage=pay, lwage=np.log(pay))
    assert read(frame, target="lwage").feature_names == ("a", "b", "c")
    with pytest.raises(InputError, match=r"'wage'.*`ignore`.*`include`"):
        read(frame.rename(columns={"lwage": "y"}))


def test_a_row_for_each_age_raises_no_question():
    frame = PLAIN[:70].assign(age=range(18, 88), y=np.arange(70) / 20 + PLAIN.b[:70])
    assert "age" in read(frame).feature_names
