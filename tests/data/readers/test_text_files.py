import csv
import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from evofs import InputError
from evofs.data import DatasetSpec, load_dataset, source_table


def text(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n", **options})


def with_line(frame, at, line):
    lines = text(frame).splitlines()
    lines.insert(at, line)
    return "\n".join(lines)


def grouped(frame, separator, decimal):
    marks = str.maketrans({",": separator, ".": decimal})
    return frame.map(lambda cell: cell if isinstance(cell, str) else f"{cell:,}".translate(marks))


SAVED = {
    "decimal commas": lambda f: text(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: text(f, decimal=","),
    "semicolons": lambda f: text(f, sep=";"),
    "tabs": lambda f: text(f, sep="\t"),
    "bars": lambda f: text(f, sep="|"),
    "spaces": lambda f: text(f, sep=" "),
    "thousands commas": lambda f: text(grouped(f, ",", ".")),
    "thousands points": lambda f: text(grouped(f, ".", ","), sep=";"),
    "thousands spaces": lambda f: text(grouped(f, "\u202f", ","), sep=";"),
    "money": lambda f: text(f.assign(income=f.income.map("${:,}".format))),
    "unit": lambda f: text(f.assign(Größe=f.Größe.map("{} cm".format))),
    "typeset minus": lambda f: text(f).replace("-", "\u2212"),
    "all quoted": lambda f: text(f, quoting=csv.QUOTE_ALL),
    "bom": lambda f: text(f).encode("utf-8-sig"),
    "bom and quotes": lambda f: text(f, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "utf-16": lambda f: text(f, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "utf-16, no bom": lambda f: text(f).encode("utf-16-le"),
    "utf-32": lambda f: text(f).encode("utf-32"),
    "windows-1252": lambda f: text(f).encode("cp1252"),
    "stray nul": lambda f: text(f).replace("Zü", "Z\0ü", 1),
    "cr": lambda f: text(f, lineterminator="\r"),
    "gzip": lambda f: gzip.compress(text(f).encode()),
    "title": lambda f: "Clinic, wave 2\n\n" + text(f),
    "padded title": lambda f: "Clinic,,,,\nExported:,2024-01-02,,,\n,,,,\n" + text(f),
    "title as wide": lambda f: "Clinic, north, wave 2, final, signed\n\n" + text(f),
    "banner": lambda f: "Body,Money,,Place,\n" + text(f),
    "excel's hint": lambda f: "sep=;\n" + text(f, sep=";"),
    "comments": lambda f: "# made by hand\n# a, b, c, d, e\n" + text(f),
    "many comments": lambda f: "# a note, of many\n" * 400 + text(f),
    "rule": lambda f: with_line(f, 1, "---,---,---,---,---"),
    "formulas": lambda f: text(f.assign(income=f.income.map('="{}"'.format))),
    "numpy's header": lambda f: "# " + text(f),
    "blank rows": lambda f: text(f).replace("\n", "\n\n,,,,\n , ,\n"),
    "stray spaces": lambda f: text(f).replace(",", " , ").replace("\n", " \n"),
    "trailing delimiter": lambda f: text(f).replace("\n", ",\n"),
    "margin": lambda f: "".join(f",,{line}\n" for line in text(f).splitlines()),
    "repeated header": lambda f: with_line(f, 20, ",".join(f.columns)),
    "footnote": lambda f: text(f) + "\nSource: the registry\n(40 rows)\n",
    "totals": lambda f: text(f) + "Total,5,6,,40\n",
    "statistics": lambda f: text(f) + "Mean,5,6,,0.5\nSD,1,2,,0.1\n",
    "bare totals": lambda f: text(f) + f"{f.Größe.sum()},{f.income.sum()},{f.change.sum()},,40\n",
    "pandas index": lambda f: text(f, index=True),
    "r row names": lambda f: text(f, index=True, index_label=False),
}


def test_a_clean_file_gives_its_own_values(load, clinic):
    data = load(clinic)
    assert data.feature_names == ("Größe", "income", "change", "city")
    assert np.array_equal(data.values[:, :3], clinic.iloc[:, :3])
    assert np.array_equal(data.values[:, 3], pd.factorize(clinic.city, sort=True)[0])
    assert [data.classes[code] for code in data.y] == list(clinic.outcome)
    assert (data.categorical, data.task, data.notes) == ((3,), "classification", ())


@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_gives_the_clean_result(load, clinic, way):
    assert load(SAVED[way](clinic)).fingerprint == load(clinic).fingerprint


@pytest.mark.parametrize("way", SAVED)
def test_and_so_it_does_past_the_first_lines(load, clinic, way, monkeypatch):
    monkeypatch.setattr("evofs.data.readers.delimited._BLOCK", 2000)
    long = pd.concat([clinic] * 9, ignore_index=True)
    assert load(SAVED[way](long)).fingerprint == load(long).fingerprint


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    cells=st.lists(st.floats(-1e300, 1e300) | st.just(np.nan), min_size=18, max_size=18),
    marks=st.sampled_from([",.", ";,", "\t.", "\t,"]),
    encoding=st.sampled_from(["utf-8", "utf-16", "cp1252"]),
    name=st.text("äéñçøßµ€°", min_size=1, max_size=4),
)
def test_numbers_and_names_survive_exactly(load, cells, marks, encoding, name):
    values = np.vstack([np.reshape(cells, (6, 3)), [0.5, 0.25, 0.125], [1, 2, 3]])
    frame = pd.DataFrame(values, columns=["a", f"x {name}", "c"]).assign(y=list("pqpqpqpq"))
    content = text(frame, sep=marks[0], decimal=marks[1]).encode(encoding)
    assume(encoding != "cp1252" or "\ufffd" in content.decode(errors="replace"))  # Or it is UTF-8.
    data = load(content, include=[0, 1, 2], keep_extremes=True)
    assert np.array_equal(data.values, values, equal_nan=True)
    assert data.feature_names[1] == f"x {name}"


def test_an_accent_far_into_a_windows_file(load):
    content = "a,place,y\n" + "1.5,Rome,p\n2.5,Oslo,q\n" * 9000 + "3.5,Oslo,é\n"
    assert load(content.encode("cp1252"), keep_extremes=True).classes == ("p", "q", "é")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16", "utf-16-be"])
def test_labels_that_are_all_accents(load, encoding):
    assert load(("a,y\n" + "1,ÄÖÜ\n2,±½\n3,±½\n" * 9).encode(encoding)).classes == ("±½", "ÄÖÜ")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["€", "°C", "é", "x ç€", "%", "µg/m²", "encoding=cp1252 ä"])
def test_signs_among_few_letters_do_not_sway_the_encoding(load, encoding, name):
    data = load((f'"{name}",y\n' + "1.5,€5\n2.5,±é\n" * 9).encode(encoding))
    assert (data.feature_names, set(data.classes)) == ((name,), {"€5", "±é"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
@pytest.mark.parametrize("size", range(100, 148, 4))
def test_a_file_longer_than_the_sample_keeps_its_encoding(load, monkeypatch, encoding, size):
    monkeypatch.setattr("evofs.data.readers.text._SAMPLE", size)
    content = "a,y\n" + "1.5,é€é\n2.5,𠮷田\n" * 20
    assert load(content.encode(encoding)).classes == ("é€é", "𠮷田")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_with_no_byte_order_mark(load, encoding):
    content = ("рост,класс\n" + "1.5,да\n2.5,нет\n" * 3).encode(encoding)
    assert load(content).classes == ("да", "нет")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,y\n1,é\n".encode("utf-8-sig") + "2,ü\n".encode("cp1252"), "not all UTF-8"),
        ("a,y\n1,データ\n".encode("shift_jis"), "Set `encoding`"),
    ],
)
def test_text_that_fits_no_encoding_is_refused(load, content, cause):
    with pytest.raises(InputError, match=cause):
        load(content)


def test_another_encoding_by_name(load):
    content = "рост,класс\n" + "1.5,да\n2.5,нет\n" * 3
    assert load(content.encode("cp1251"), encoding="cp1251").classes == ("да", "нет")


@pytest.mark.parametrize(
    ("delimiter", "cell"), [(";", "1.234"), (",", '"1,234"'), ("\t", "1,234"), ("\t", "1.234")]
)
def test_a_mark_that_could_be_either_stops_with_the_place(load, delimiter, cell):
    content = f"a|y\n7|p\n{cell}|q\n8|p\n9|q\n".replace("|", delimiter)
    with pytest.raises(InputError, match=r"line 3, column 'a': '1.234' may.*`decimal`"):
        load(content)
    read = {load(content, decimal=mark).values[1, 0] for mark in ".,"}
    assert read == {1.234, 1234}


def test_a_late_cell_settles_the_mark(load):
    data = load("a;b;y\n" + "1.234;5;p\n2.000;6;q\n" * 200 + "3.000;0,5;p\n")
    assert data.values[[0, 1, -1]].tolist() == [[1234, 5], [2000, 6], [3000, 0.5]]


@pytest.mark.parametrize("at", [3, 450])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("170.5,3,well", "has 3 cells, but the table has 5"),
        ("170,5,3,4.5,Zürich,well", "has 6 cells, but the table has 5"),
        ('170.5,3,4.5,Zürich,"well', "a quote opens here"),
        ("tall,3,4.5,Zürich,well", "column 'Größe': 'tall' is not a number"),
        ('"170,5",3,4.5,Zürich,well', "'170,5' is not written like the other numbers"),
        ("170.5,~3,4.5,Zürich,well", "column 'income': '~3' is not a number"),
    ],
)
def test_a_bad_line_is_named_and_can_be_skipped(load, clinic, at, line, cause):
    long = pd.concat([clinic] * 12)
    with pytest.raises(InputError, match=f"table.csv, line {at + 1}\\b.*{cause}"):
        load(with_line(long, at, line))
    assert load(with_line(long, at, line), skip_lines=at + 1).fingerprint == load(long).fingerprint


def test_two_stray_quotes_do_not_swallow_the_rows_between(load):
    with pytest.raises(InputError, match="line 3: a quote"):
        load('a,b,y\n1,2,p\n3,4,"q\n5,6,p\n7,8,"q\n' + "1,2,p\n3,4,q\n" * 5)


def test_cells_that_wrap_keep_the_line_numbers_true(load, monkeypatch):
    monkeypatch.setattr("evofs.data.readers.delimited._BLOCK", 50)
    content = "a,note,y\n" + '1.5,"two\nlines",p\n2.5,one,q\n' * 200
    assert load(content, include=[0, 1]).levels[1] == ("one", "two lines")
    with pytest.raises(InputError, match="line 602, column 'a'"):
        load(content + "oops,one,p\n", include=0)


@pytest.mark.parametrize(
    "names",
    [
        [0, 1, 2, 3, 4],
        [0, 1, 2, 3, 0],
        [2019, 2020, 2021, 2022, "class"],
        [400.5, 402.5, 404.5, 406.5, 0],
        [7157, 1956, 672, 4609, "class"],
    ],
)
def test_names_that_are_numbers(load, names):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(np.c_[rng.random((30, 4)), rng.integers(2, size=30)], columns=names)
    data = load(",".join(map(str, names)) + "\n" + text(frame, header=False))
    assert (len(data.y), data.feature_names) == (30, tuple(map(str, names[:4])))


@pytest.mark.parametrize("seed", range(8))
def test_a_first_row_of_data_is_not_taken_for_names(load, seed):
    rng = np.random.default_rng(seed)
    kinds = [
        rng.integers(5, size=(30, 4)),
        np.sort(rng.random((30, 6))),
        rng.choice([*"xob"], (30, 5)),
    ]
    for cells in kinds:
        frame = pd.DataFrame(cells).assign(y=rng.choice(["p", "q"], 30))
        assert len(load(text(frame, header=False)).y) == 30


def test_a_first_row_that_could_be_either_asks(load):
    content = "7,3,rare\n" + "1,5,p\n2,6,q\n" * 5
    with pytest.raises(InputError, match=r"line 1.*`header`"):
        load(content)
    assert [len(load(content, header=header, include=0).y) for header in (True, False)] == [10, 11]


def test_a_last_row_that_only_looks_like_a_total_stays(load, clinic):
    for name in ("Max", "Min Li", "Count Basie"):
        clinic.insert(0, "who", [f"P{row}" for row in range(39)] + [name])
        assert len(load(clinic).y) == 40
        del clinic["who"]


def test_a_last_row_that_equals_signed_sums_stays(load):
    assert len(load("a,b,y\n" + "1,-1,1\n-1,1,-1\n" * 4 + "1,1,1\n1,1,1\n").y) == 10


def test_words_in_the_middle_of_many_columns(load):
    frame = pd.DataFrame(np.random.default_rng(0).random((400, 130)).round(2)).add_prefix("x")
    data = load(frame.assign(x64=["low", "high", "?", "3"] * 100, y=[0, 1] * 200))
    assert np.array_equal(data.values[:, 64], [2, 1, np.nan, 0] * 100, equal_nan=True)


def test_subtotals_between_named_rows(load, clinic):
    named = clinic.set_axis([f"P{row}" for row in range(40)]).reset_index(names="who")
    assert load(with_line(named, 9, "Subtotal,1,2,3,,8")).fingerprint == load(clinic).fingerprint


def test_a_wide_table(load):
    values = np.random.default_rng(0).random((12, 4000)).round(4)
    values[3, 2000] = np.nan
    frame = pd.DataFrame(values).add_prefix("g").assign(y=["p", "q"] * 6)
    data = load(text(frame, sep=";", decimal=",", na_rep="NA", index=True))
    assert np.array_equal(data.values, values, equal_nan=True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"a,b,y\n", "no rows"),
        (b"a,b,y\n1,2,p\n3,4,q\n", "too few"),
        (b"a,y\n1,2,p\n1,3,q\n1,2,p\n1,3,q\n", "2 names, but the rows have 3"),
        (b"a,b\n71,2,p\n15,3,q\n99,2,p\n32,3,q\n", "2 names, but the rows have 3"),
        (b'"a,y"\n"1,p"\n"2,q"\n', "has one column"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "cannot be read as excel"),
        (b'[{"a": 1}]', "JSON"),
        (gzip.compress(b"a,b\n" * 999, mtime=0)[:-20], "cannot be read"),
        (np.random.default_rng(0).bytes(3000), "table.csv"),
    ],
)
def test_files_that_hold_no_table(load, content, cause):
    with pytest.raises(InputError, match=cause):
        load(content)


def test_a_file_past_the_limit_is_refused_before_it_is_read(write, monkeypatch):
    monkeypatch.setattr("evofs.data.cells.raw_table.MOST_CELLS", 1000)
    monkeypatch.setattr("evofs.data.readers.builder.Builder.parse", None)
    with pytest.raises(InputError, match="past the limit of 1,000 cells"):
        load_dataset(DatasetSpec(path=write(gzip.compress(b"1,2,3\n" * 400))))


def test_a_last_row_called_average_stays_unless_it_is_one(load, clinic):
    frame = clinic[["city", "Größe", "income", "outcome"]]
    assert len(load(text(frame) + "Average,151.5,2000,sick\n").y) == 41
    means = f"Average,{frame['Größe'].mean():.1f},{frame.income.mean():.0f},sick\n"
    assert len(load(text(frame) + means).y) == len(load(text(frame) + "Average,1,2,\n").y) == 40


def test_lists_of_codes_beside_decimal_points_are_not_fractions(load, clinic):
    clinic.insert(0, "codes", np.resize(["1,2", "1,3", "2"], 40))
    with pytest.raises(InputError, match=r"'1,2' is not written like.*`categorical`"):
        load(clinic)
    assert load(clinic, categorical="codes").categorical[0] == 0


@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
def test_single_quotes(load, clinic, quoting):
    clinic["city"] += ", centre"
    content = text(clinic, quoting=quoting, quotechar="'")
    assert load(content).fingerprint == load(clinic).fingerprint


@pytest.mark.parametrize("ending", ["\n", "\r", "\n\n\n"])
def test_a_long_file_keeps_every_cell_around_its_target_and_ignored_columns(load, ending):
    cells = np.random.default_rng(0).normal(size=(9000, 12)).round(4)
    frame = pd.DataFrame(cells).add_prefix("x")
    data = load(text(frame, lineterminator=ending), target="x3", ignore=["x0", "x7"])
    assert np.array_equal(data.values, np.delete(cells, [0, 3, 7], axis=1))
    assert np.array_equal(data.y, cells[:, 3])


@pytest.mark.parametrize("at", [0, 1, 20, 41])
@pytest.mark.parametrize("line", ["Zürich,170.5", "Bern,170.5", "Zürich"])
def test_a_row_cut_short_is_not_taken_for_a_title(load, clinic, at, line):
    frame = clinic[["city", "Größe", "income", "change"]].assign(a=1, b=2, y=clinic.outcome)
    lines = text(frame, header=at > 0).splitlines()
    lines.insert(at, line)
    with pytest.raises(InputError, match=f"line {at + 1}( has|: )"):
        load("\n".join(lines))


def test_three_decimals_between_tabs_need_no_setting(load):
    assert load("a\ty\n" + "1.250\tp\n12.400\tq\n3.125\tq\n" * 3).values[0, 0] == 1.25


def test_a_very_long_cell_does_no_harm(load, clinic):
    notes = ["word, " * 40_000, *["fine"] * 39]
    assert load(clinic.assign(notes=notes), ignore="notes").fingerprint == load(clinic).fingerprint


def test_ascii_text_is_not_said_to_be_windows_text(load):
    assert load("x,kind,y\n" + "1.5,AaBb,p\n2.5,AABB,q\n3.5,aabb,q\n" * 60).notes == ()


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("readers.text.MOST_CHARACTERS", b"1," * 3000),
        ("cells.raw_table.MOST_COLUMNS", b"1,2\n" * 500 + b"1," * 3000),
    ],
    ids=["characters", "columns"],
)
def test_a_line_past_the_limits_is_refused(load, monkeypatch, limit, content):
    monkeypatch.setattr(f"evofs.data.{limit}", 1000)
    with pytest.raises(InputError, match="past the limit"):
        load(gzip.compress(content))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(
    cells=st.lists(st.text('ab ,;"é|', max_size=6).map("x{}x".format), min_size=8, max_size=8),
    delimiter=st.sampled_from(",;\t|"),
)
def test_text_comes_back_as_the_csv_module_wrote_it(write, cells, delimiter):
    frame = pd.DataFrame({"a": range(8), "words": cells, "b": 0.5, "y": list("pqpqpqpq")})
    spec = DatasetSpec(path=write(text(frame, sep=delimiter)))
    assert source_table(spec, ["words"]).words.tolist() == cells


def test_whole_numbers_far_below_thousands_between_tabs(load):
    amounts = [f"{amount:,}".replace(",", ".") for amount in range(9000, 900, -10)]
    frame = pd.DataFrame({"cost": amounts, "y": np.resize([*"pq"], len(amounts))})
    with pytest.raises(InputError, match="`decimal`"):
        load(text(frame, sep="\t"))


@pytest.mark.parametrize("name", ["BMI", "ID3", "MZ", "OTTO", "\x1a" * 20 + "a"])
def test_text_that_starts_like_another_kind_of_file(load, clinic, name):
    frame = clinic.rename(columns={"Größe": name})
    assert np.array_equal(load(frame, include=0).values, load(clinic).values)


@pytest.mark.parametrize(
    "line",
    [
        "0,1,2,3",
        "",
        ",,,",
        "1e3, 2 ,+.5,p",
        "inf,nan,NA,NA",
        '"1",-,?," q "',
        "1,2,3,4",
        '1,2,3,"p\nq"',
        "1.,2,3,p,",
    ],
)
def test_a_line_reads_alike_in_any_block(load, monkeypatch, line):
    frame = pd.DataFrame(np.random.default_rng(0).random((800, 3)).round(3))
    frame[3] = np.resize([*"pq"], 800)
    whole = load(with_line(frame, 700, line), header=True, keep_extremes=True)
    monkeypatch.setattr("evofs.data.readers.delimited._Parser.plain_block", refuse)
    slow = load(with_line(frame, 700, line), header=True, keep_extremes=True)
    assert (whole.fingerprint, whole.notes) == (slow.fingerprint, slow.notes)


def refuse(*arguments):
    raise pa.ArrowInvalid
