import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy import io, sparse
from sklearn.datasets import dump_svmlight_file

from evofs import InputError
from evofs.data import DatasetSpec, load_dataset, source_table

X = np.random.default_rng(0).normal(size=(12, 3)).round(3)
Y = np.array([1, 2, 2] * 4)


def read(path, **settings):
    return load_dataset(DatasetSpec(path=str(path), **settings))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def rows_of(frame):
    return [list(frame.columns), *frame.to_numpy().tolist()]


def test_files_as_their_publishers_wrote_them(shared_data):
    for name, known in json.loads((shared_data / "raw" / "expected.json").read_text()).items():
        data = read(shared_data / "raw" / name, target=known["target"])
        found = (*data.values.shape, len(data.classes), np.isnan(data.values).sum())
        assert found == tuple(
            known[key] for key in ("rows", "features", "classes", "missing_cells")
        )
        if name in ("SPECTF.train", "parkinsons.data", "kaggle-breast-cancer.csv"):
            with pytest.raises(InputError, match=f"Likely: '{data.target_name}'"):
                read(shared_data / "raw" / name)
        else:
            assert read(shared_data / "raw" / name).fingerprint == data.fingerprint


def test_excel_parquet_and_memory_agree_with_csv(load, clinic, tmp_path):
    clinic.loc[4, "change"] = clinic.loc[5, "city"] = None
    clinic.to_excel(tmp_path / "a.xlsx", startrow=2, startcol=1)
    clinic.to_parquet(tmp_path / "no suffix")
    expected, before = load(clinic).fingerprint, clinic.copy()
    assert read(tmp_path / "a.xlsx").fingerprint == expected
    assert read(tmp_path / "no suffix").fingerprint == expected
    for data in (clinic, (clinic.iloc[:, :4], clinic.outcome), clinic.astype({"city": "category"})):
        assert load_dataset(DatasetSpec.model_validate(data)).fingerprint == expected
    assert clinic.equals(before)


def test_a_workbook_with_notes_a_title_and_totals(load, clinic, tmp_path):
    rows = [["Clinic study"], ["Rows:", 40], [], *rows_of(clinic), [], ["Total", 1, 2, None, 40]]
    path = workbook(tmp_path / "a.xlsx", Notes=[["Read me"], ["Author", "the clinic"]], Data=rows)
    assert read(path).fingerprint == load(clinic).fingerprint


def test_several_sheets_need_a_choice(clinic, tmp_path):
    path = workbook(tmp_path / "a.xlsx", Old=rows_of(clinic[:20]), New=rows_of(clinic))
    with pytest.raises(InputError, match=r"sheets 'Old', 'New'.*`sheet`"):
        read(path)
    with pytest.raises(InputError, match="Did you mean 'New'"):
        read(path, sheet="new ")
    assert [len(read(path, sheet=sheet).y) for sheet in ("Old", 1)] == [20, 40]


def test_numbers_stored_as_text_in_a_sheet(tmp_path):
    rows = [["a", "b", "y"], *[[1.234, "1.234", "p"], [2, "0,5", "q"]] * 3]
    values = read(workbook(tmp_path / "a.xlsx", Data=rows)).values
    assert values[:2].tolist() == [[1.234, 1234], [2, 0.5]]


ARFF = """% A comment
@relation 'the weather'
@attribute 'sky cover' {clear, 'partly cloudy', NA}
@attribute class {yes, no}
@attribute seen date "yyyy-MM-dd"
@attribute heat integer
@attribute zone {1, 2, 3}
@data
clear,yes,2024-01-01,1.5,3
'partly cloudy',no,2024-01-02,?,1
NA,yes,2024-01-03,3,?
{1 no, 2 2024-01-04, 4 2}
"""


def test_arff(load):
    data = load(ARFF, file="weather.txt")
    assert (data.feature_names, data.categorical) == (("sky cover", "heat", "zone"), (0, 2))
    expected = [[0, 1.5, 2], [2, np.nan, 0], [1, 3, np.nan], [0, 0, 1]]
    assert np.array_equal(data.values, expected, equal_nan=True)
    assert data.y.tolist() == [1, 0, 1, 0]
    with pytest.raises(InputError, match="line 11: a value is not among"):
        load(ARFF.replace("NA,yes", "fog,yes"))


def test_a_nominal_target_of_numbers_can_be_a_quantity(load):
    content = ARFF.replace("3,?", "3,3")
    assert load(content, target="zone", task="regression").y.tolist() == [3, 1, 3, 2]


def test_keel_declares_its_target(load):
    head = (
        "@relation r\n@attribute y{a,b}\n@attribute u real [0.0, 9.0]\n@attribute v integer[1,5]\n"
    )
    data = load(
        head
        + "@inputs u, v\n@outputs y\n@data\n"
        + "a, 0.5, 1\nb, <null>, 2\na, 1.5, 1\nb, 2, 2\n",
        "k.dat",
    )
    assert data.target_name == "y"
    assert np.array_equal(data.values[:2], [[0.5, 1], [np.nan, 2]], equal_nan=True)


@pytest.mark.parametrize(
    "arrays",
    [
        {"X": X, "Y": Y[:, None]},
        {"fea": X.T, "gnd": Y},
        {"measured": X, "kind": Y},
        {"X": X, "y": Y, "weights": Y * 0.5},
        {"table": np.c_[X, Y]},
    ],
)
def test_matlab_and_numpy_files(tmp_path, arrays):
    io.savemat(tmp_path / "a.mat", arrays)
    np.savez(tmp_path / "a.npz", **arrays)
    for data in (read(tmp_path / "a.mat"), read(tmp_path / "a.npz")):
        assert np.array_equal(data.values, X) and np.array_equal(data.y, Y - 1)


def test_names_words_and_sparse_matrices_in_array_files(tmp_path):
    labels = np.array(["sick", "well"])[Y - 1]
    io.savemat(tmp_path / "a.mat", {"X": sparse.csc_matrix(X), "Y": labels.astype(object)})
    np.savez(tmp_path / "a.npz", X=X, y=labels, feature_names=["a", "b", "c"])
    assert np.array_equal(read(tmp_path / "a.mat").values, X)
    assert read(tmp_path / "a.mat").classes == read(tmp_path / "a.npz").classes == ("sick", "well")
    assert read(tmp_path / "a.npz").feature_names == ("a", "b", "c")


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"X_train": X, "X_test": X}, "Save the table as X"),
        ({"X": X, "u": Y, "v": Y}, "`target` must name one vector"),
        ({"X": X, "y": Y[:5]}, "each of the 12 rows"),
        ({"X": X, "y": Y.astype(object)}, "Python objects"),
    ],
)
def test_array_files_that_leave_doubt(tmp_path, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "a.npz")


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm(tmp_path, zero_based):
    dump_svmlight_file(X * (X > 0), Y, str(tmp_path / "a"), zero_based=zero_based, comment="made")
    data = read(tmp_path / "a")
    assert np.allclose(data.values, X * (X > 0)) and np.array_equal(data.y, Y - 1)
    assert data.feature_names[0] == ("f0" if zero_based else "f1")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2 2000000000:1", "past the limit"),
        ("2 9000000000:1", "line 2.*limit"),
        ("2 1:x", "line 2"),
    ],
)
def test_bad_libsvm_files(load, line, cause):
    with pytest.raises(InputError, match=cause):
        load(f"1 1:0.5\n{line}\n", file="a")


def test_an_array_past_the_limit_is_refused_by_its_header(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("X.npy", "w") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(InputError, match="past the limit"):
        read(tmp_path / "a.npz")


@pytest.mark.parametrize("kind", ["excel", "parquet", "arff", "keel", "mat", "libsvm", "npz"])
def test_the_wrong_format_is_a_plain_error(load, clinic, kind):
    with pytest.raises(InputError, match=r"table\.csv"):
        load(clinic, format=kind)


def test_a_pair_must_line_up():
    frame, target = pd.DataFrame(X), pd.Series(Y)
    with pytest.raises(InputError, match="different orders"):
        load_dataset(DatasetSpec(data=(frame, target[::-1])))
    assert np.array_equal(load_dataset(DatasetSpec(data=(X.tolist(), list(Y)))).values, X)


def test_a_sheet_with_unsaved_formulas_dates_and_a_side_note(tmp_path, clinic):
    clinic.insert(0, "twice", [f"=C{row}*2" for row in range(2, 42)])
    clinic.insert(1, "seen", pd.date_range("2024-01-01", periods=40))
    spec = DatasetSpec(path=tmp_path / "a.xlsx")
    with pd.ExcelWriter(spec.path) as book:
        clinic.to_excel(book, index=False)
        book.sheets["Sheet1"]["J3"] = "checked by hand"
    data = load_dataset(spec)
    assert (data.target_name, len(data.feature_names)) == ("outcome", 4)
    assert "left out 'twice': formulas with no saved values" in "\n".join(data.notes)
    assert source_table(spec, ["seen"]).seen[0] == "2024-01-01"


def test_formulas_unsaved_in_part_of_a_column_are_no_gaps(tmp_path, clinic):
    rows = rows_of(clinic)
    rows[7][1] = "=B2*2"
    path = workbook(tmp_path / "a.xlsx", Data=[*rows, ["=SUM(A2:A41)", "=SUM(B2:B41)"]])
    with pytest.raises(InputError, match="row 8, column 'income': it holds formulas with no saved"):
        read(path)
    assert read(path, ignore="income").values.shape == (40, 3)


@pytest.mark.parametrize("cell", ["XFD1", "XFD5", "XFD350", "XFD900"])
def test_a_stray_cell_far_to_the_right(tmp_path, cell):
    book = openpyxl.Workbook()
    for row in [["a", "b", "c", "y"], *np.tile(np.c_[X, Y], (30, 1)).tolist()]:
        book.active.append(row)
    book.active[cell] = "x"
    book.save(tmp_path / "a.xlsx")
    assert np.array_equal(read(tmp_path / "a.xlsx").values, np.tile(X, (30, 1)))


def test_strict_open_xml(load, clinic, tmp_path):
    strict = {
        b"schemas.openxmlformats.org/spreadsheetml/2006": b"purl.oclc.org/ooxml/spreadsheetml",
        b"schemas.openxmlformats.org/officeDocument/2006": b"purl.oclc.org/ooxml/officeDocument",
    }
    path = workbook(tmp_path / "a.xlsx", Data=[["Clinic"], [], *rows_of(clinic)])
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as copy:
        for name in source.namelist():
            content = source.read(name)
            for old, new in strict.items():
                content = content.replace(old, new)
            copy.writestr(name, content)
    assert read(tmp_path / "b.xlsx").fingerprint == load(clinic).fingerprint


def test_arff_as_weka_allows_it(load):
    content = """@RELATION\tr % about
        @ATTRIBUTE\t'it\\'s 5%'\tNUMERIC % a remark
        @attribute kind {a b,'c, d'} % {x}
        @attribute class{p,q}
        @DATA % rows
        1.5\ta\tp
        2.5, 'c, d', q % a remark, with commas
        3.5 b p {2}
        4.5,a,q,{0.5}
        {0 5.5, 1 'c, d'}, {3}
    """
    with pytest.raises(InputError, match=r"line \d+: this row has another instance weight"):
        load(content, "a.arff")
    data = load(content, "a.arff", as_is=True)
    assert (data.feature_names, data.y.tolist()) == (("it's 5%", "kind"), [0, 1, 0, 1, 0])
    assert data.values.tolist() == [[1.5, 0], [2.5, 2], [3.5, 1], [4.5, 0], [5.5, 2]]


def test_the_other_outputs_of_a_keel_file_are_no_features(load):
    head = "@relation r\n@attribute u real\n@attribute y {a,b}\n@attribute z {a,b}\n@outputs y, z\n"
    content = head + "@data\n1.5,a,a\n0.5,b,a\n2.5,a,b\n0.1,b,b\n"
    assert load(content, target="y").feature_names == ("u",)
    with pytest.raises(InputError, match="2 targets"):
        load(content)


def test_a_column_of_lists_can_be_ignored(load, clinic, tmp_path):
    frame = clinic.assign(tags=[[row, 1] for row in range(40)])
    frame.to_parquet(tmp_path / "a.parquet")
    for origin in ({"path": tmp_path / "a.parquet"}, {"data": frame}):
        data = load_dataset(DatasetSpec(**origin, ignore="tags"))
        assert data.fingerprint == load(clinic).fingerprint
        with pytest.raises(InputError, match=r"column 'tags'.*`ignore`"):
            load_dataset(DatasetSpec(**origin, target="outcome"))


def test_parquet_text_that_unpacks_past_the_limit(tmp_path):
    text = pa.DictionaryArray.from_arrays(np.zeros(12_000, np.int32), ["x" * 100_000])
    content = pa.table({"text": text, "a": np.tile(X[:, 0], 1000), "y": np.tile(Y, 1000)})
    parquet.write_table(content, tmp_path / "a.parquet", compression="zstd", store_schema=False)
    with pytest.raises(InputError, match="past the limit"):
        read(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet", ignore="text").feature_names == ("a",)


@pytest.mark.parametrize("options", [{}, {"column_encoding": {"a": "DELTA_BYTE_ARRAY"}}])
def test_numbers_stored_as_text_in_parquet_are_numbers(tmp_path, options):
    content = pa.table({"a": X[:, 0].astype(str), "y": Y})
    parquet.write_table(content, tmp_path / "a.parquet", use_dictionary=False, **options)
    assert np.array_equal(read(tmp_path / "a.parquet").values, X[:, :1])


def test_merged_cells_in_an_ods_sheet_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("content.xml", '<table:table-cell table:number-rows-spanned="5"/>')
    with pytest.raises(InputError, match="merged"):
        read(tmp_path / "a.ods")


def test_a_sheet_needs_a_workbook(load, clinic):
    with pytest.raises(InputError, match="`sheet`"):
        load(clinic, sheet="Data")
