"""Rows that belong together: a subject's, and copies."""

import numpy as np
import pandas as pd
import pytest

from evofs import InputError
from evofs.data import DatasetSpec, load_dataset, outer_split, source_table

WHO = np.arange(200) // 5
Y = np.repeat([0, 1], 100)
NOISE = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)).round(2), columns=list("abc"))
NOISE["y"] = Y
NAMES = "pid subjid USUBJID subj ptid eid RID mouse animal donor customer user person name case"


def first(name, values):
    return pd.concat([pd.DataFrame({name: values}), NOISE], axis=1)


def same_parts(groups, expected):
    return np.array_equal(pd.factorize(groups)[0], pd.factorize(np.asarray(expected))[0])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, WHO * 7 + 13) for name in NAMES.split()),
        ("pid", [f"P{who:03}" for who in WHO]),
        ("name", [f"{'abcdefgh'[who % 8]} {'vwxyz'[who // 8]}" for who in WHO]),
        ("mouse", [f"M{who // 5}" for who in WHO]),
        ("pid", [f"P{row * 2 // 3}" for row in range(200)]),
    ],
)
def test_a_repeated_identifier_makes_the_groups(load, name, values):
    data = load(first(name, values))
    assert data.feature_names == ("a", "b", "c") and same_parts(data.groups, values)
    assert f"groups by {name!r}" in "\n".join(data.notes)


@pytest.mark.parametrize("setting", ["ignore", "include", "keep", "categorical"])
def test_naming_the_identifier_turns_that_off(load, setting):
    data = load(first("pid", WHO), **{setting: "pid"})
    assert data.groups is None and ("pid" in data.feature_names) == (setting != "ignore")


def test_declared_groups_and_then_subjects_come_first(load):
    frame = first("pid", WHO).assign(site=WHO // 4, batch_id=np.arange(200) % 50)
    assert same_parts(load(frame, target="y").groups, WHO)
    data = load(frame, target="y", groups="site")
    assert same_parts(data.groups, WHO // 4) and data.feature_names == ("a", "b", "c")


UNNAMED = [
    WHO + 101,
    [f"{'CEIJ'[who % 4]}{who + 10}" for who in WHO],
    [f"{(who + 1) * 0x9E3779B97F4A7C15 % 2**64:016x}" for who in WHO.tolist()],
    [f"{'abcdefgh'[who % 8]}land{'vwxyz'[who // 8]}" for who in WHO],
]


@pytest.mark.parametrize("values", UNNAMED)
def test_an_unnamed_label_is_asked_about_only_if_it_tells_the_target(load, values):
    frame = first("anything", values)
    with pytest.raises(InputError, match=r"'anything'.*`groups`.*`categorical`"):
        load(frame)
    assert same_parts(load(frame, groups="anything").groups, WHO)
    for data in load(frame, categorical="anything"), load(frame.assign(y=np.arange(200) % 2)):
        assert data.feature_names[0] == "anything" and data.groups is None


def test_a_subject_at_the_start_of_each_rows_name_makes_the_groups(load):
    data = load(first("recording", [f"S{row // 5:02}_{row % 5}.wav" for row in range(200)]))
    assert data.feature_names == ("a", "b", "c") and same_parts(data.groups, WHO)


def test_copies_stay_together(load):
    data = load(pd.concat([NOISE] * 3))
    assert same_parts(data.groups, np.arange(600) % 200) and "400 rows copied" in data.notes[0]
    train, test = outer_split(data, 0.3, (0,), 0)
    assert not set(train % 200) & set(test % 200)


def test_copies_join_the_groups_that_they_span(load):
    frame = pd.concat([first("site", WHO), first("site", WHO + 40)])
    assert same_parts(load(frame, groups="site").groups, np.tile(WHO, 2))


def test_chance_twins_make_no_groups_but_one_true_copy_does(load):
    rng = np.random.default_rng(1)
    coarse = pd.DataFrame(rng.integers(2, size=(200, 7))).add_prefix("x")
    assert load(coarse.assign(y=Y)).groups is None
    assert load(coarse.iloc[:, :2].assign(age=rng.integers(20, 90, 200), y=Y)).groups is None
    assert load(pd.concat([NOISE, NOISE[:1]])).n_independent == 200


def test_test_rows_that_copy_training_rows_are_refused(load, write):
    test = write(NOISE[143:], "test.csv")
    with pytest.raises(InputError, match=r"test.csv has 7 rows that table.csv has too.*`as_is`"):
        load(NOISE[:150], test_path=test)
    assert len(load(NOISE[:150], test_path=test, as_is=True).test_rows) == 57


def test_chance_twins_in_a_test_file_are_only_counted(load, write):
    coarse = pd.DataFrame(np.random.default_rng(1).integers(2, size=(200, 7))).add_prefix("x")
    seen = len(coarse[150:].merge(coarse[:150].drop_duplicates()))
    data = load(coarse.assign(y=Y)[:150], test_path=write(coarse.assign(y=Y)[150:], "test.csv"))
    assert f"{seen} test rows with the same features as a training row" in data.notes


def test_a_test_file_with_known_subjects_is_refused(load, write):
    frame = NOISE.copy()
    frame.insert(0, "patient", [f"P{row // 4:03}" for row in range(200)])
    test = write(frame[150:], "test.csv")
    with pytest.raises(InputError, match=r"test.csv shares 1 subject .*'patient'.*`ignore`"):
        load(frame[:150], test_path=test)
    assert load(frame[:150], test_path=test, ignore="patient").members is None


def test_copies_that_would_join_all_groups_are_refused(load):
    twice = pd.concat([NOISE.assign(site=site) for site in "ab"])
    with pytest.raises(InputError, match="200 rows copied from other groups"):
        load(twice, groups="site", target="y")


SPELT = [f"P{who:03}" for who in WHO]


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(WHO * 7, name="patient"),
        pd.Index(SPELT),
        pd.Index(WHO),
        pd.MultiIndex.from_arrays([SPELT, np.arange(200) % 5], names=["patient", None]),
    ],
)
@pytest.mark.parametrize("saved", ["frame", "pair", "parquet", "csv", "xlsx"])
def test_subjects_in_the_index_make_the_groups(tmp_path, index, saved):
    frame = NOISE.assign(y=np.where(np.arange(200) == 7, np.nan, Y)).set_axis(index)
    if saved in ("frame", "pair"):
        spec = DatasetSpec(data=frame if saved == "frame" else (frame[list("abc")], frame.y))
    else:
        spec = DatasetSpec(path=tmp_path / f"a.{saved}")
        getattr(frame, "to_excel" if saved == "xlsx" else f"to_{saved}")(spec.path)
    data = load_dataset(spec)
    assert data.feature_names[-3:] == ("a", "b", "c") and same_parts(data.groups, np.delete(WHO, 7))


def test_an_index_makes_no_groups_if_it_is_ignored_or_only_stacked():
    frame = NOISE.set_axis(pd.Index(WHO, name="patient"))
    assert load_dataset(DatasetSpec(data=frame, ignore="patient")).groups is None
    assert load_dataset(DatasetSpec(data=NOISE.set_axis(np.arange(200) % 50))).groups is None


def test_an_index_groups_the_training_rows_beside_a_test_file(tmp_path):
    frame = NOISE.set_axis(pd.Index(WHO, name="patient")).assign(y=WHO % 2)
    frame[:150].to_parquet(train := tmp_path / "train.parquet")
    frame[150:].to_parquet(test := tmp_path / "test.parquet")
    groups = load_dataset(DatasetSpec(path=train, test_path=test)).groups
    assert len(groups) == 200 and same_parts(groups[:150], WHO[:150])


@pytest.mark.parametrize("values", [SPELT, WHO * 7 + 13])
def test_an_identifier_on_each_subjects_first_row_makes_the_groups(load, values):
    data = load(first("PATNO", pd.Series(values).where(np.arange(200) % 5 == 0)))
    assert data.feature_names == ("a", "b", "c") and same_parts(data.groups, WHO)


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    frame, spec = first("age", WHO + 20.5), DatasetSpec(path=tmp_path / "a.xlsx")
    with pd.ExcelWriter(spec.path) as book:
        frame.to_excel(book, index=False)
        for top in range(2, 202, 5):
            for column in "AE":
                book.sheets["Sheet1"].merge_cells(f"{column}{top}:{column}{top + 4}")
    data = load_dataset(spec)
    assert np.array_equal(data.values, frame.iloc[:, :4]) and np.array_equal(data.y, Y)


@pytest.mark.parametrize("dtype", ["int64", "Int64", "uint64"])
def test_whole_numbers_too_long_for_a_float_keep_their_digits(dtype):
    frame = first("big", pd.array(2**60 + WHO, dtype))
    assert source_table(DatasetSpec(data=frame), ["big"]).big.tolist() == list(map(str, frame.big))
    assert same_parts(load_dataset(DatasetSpec(data=frame, groups="big")).groups, WHO)


def test_a_strong_category_is_no_subject_and_no_series():
    rng = np.random.default_rng(1)
    kind = np.repeat(rng.permutation(np.r_[:16, :4]), rng.integers(45, 70, 20))
    own = rng.normal(size=(16, 4))[kind] + rng.normal(size=(len(kind), 4))
    frame = pd.DataFrame(own, columns=list("abcy")).assign(kind=[chr(97 + at) * 3 for at in kind])
    data = load_dataset(DatasetSpec(data=frame, target="y"))
    assert data.groups is None and "kind" in data.feature_names


def test_stretches_that_share_values_are_asked_about():
    rng = np.random.default_rng(1)
    town = np.repeat(np.arange(50), rng.integers(3, 9, 50))
    frame = pd.DataFrame(rng.normal(size=(50, 4))[town], columns=list("abcy"))
    frame = frame.assign(d=rng.normal(size=len(town)), y=frame.y + rng.normal(0, 0.5, len(town)))
    with pytest.raises(InputError, match="`groups`"):
        load_dataset(DatasetSpec(data=frame, target="y"))
    data = load_dataset(DatasetSpec(data=frame.assign(town=town), target="y", groups="town"))
    assert not data.in_time_order and same_parts(data.groups, town)
    assert load_dataset(DatasetSpec(data=frame, target="y", time=False)).groups is None


@pytest.mark.parametrize("name", ["patient", "code"])
def test_groups_that_would_split_a_subject_are_asked_about(load, name):
    traits = np.random.default_rng(1).normal(size=(40, 4))[WHO]
    frame = NOISE / 10 + traits
    frame = frame.assign(y=traits[:, 3] > 0, ward=np.arange(200) % 7, site=WHO % 8)
    frame = frame.assign(**{name: [f"P{who}" for who in WHO]}).sample(frac=1, random_state=0)
    with pytest.raises(InputError, match=f"^table.csv: .*'{name}'.* under `groups`"):
        load(frame, target="y", groups="ward")
    assert same_parts(load(frame, target="y", groups=name).groups, frame[name])
    assert same_parts(load(frame, target="y", groups="ward", ignore=name).groups, frame.ward)
    assert same_parts(load(frame, target="y", groups="site").groups, frame.site)
