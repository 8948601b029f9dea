from datetime import time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from evofs import InputError
from evofs.data import DatasetSpec, load_dataset

LABELS = {
    "region": {1: "north", 2: "south", 9: "refused"},
    "score": {0: "not at all", 10: "very"},
    "ill": {0: "no", 1: "yes"},
}


def survey(seed):
    rng = np.random.default_rng(seed)
    columns = {"weight": rng.normal(70, 9, 90), "region": rng.choice([1, 2, 9], 90)}
    return pd.DataFrame(columns | {"score": rng.integers(11, size=90), "ill": rng.choice(2, 90)})


@pytest.mark.parametrize(
    "save",
    [
        lambda frame, path: frame.to_stata(path, write_index=False, version=114),
        lambda frame, path: frame.to_stata(path, write_index=False, version=118),
        pyreadstat.write_sav,
        lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
        lambda frame, path: pyreadstat.write_xport(frame, path, file_format_version=5),
        pyreadstat.write_xport,
    ],
)
def test_each_format_is_told_by_its_content(tmp_path, save):
    save(frame := survey(1), path := tmp_path / "survey.bin")
    data = load_dataset(DatasetSpec(path=path, keep_extremes=True))
    assert data.feature_names == ("weight", "region", "score")
    np.testing.assert_allclose(np.column_stack([data.values, data.y]), frame)


@pytest.mark.parametrize("save", [pyreadstat.write_dta, pyreadstat.write_sav])
def test_value_labels_name_categories_and_leave_scales_alone(tmp_path, save):
    save(frame := survey(2), path := tmp_path / "survey", variable_value_labels=LABELS)
    data = load_dataset(DatasetSpec(path=path))
    assert data.classes == ("no", "yes") and data.levels == {1: ("north", "refused", "south")}
    assert data.values[:, 2].tolist() == frame.score.tolist()
    assert any("10 is 'very'" in note for note in data.notes)
    for missing in [9, "refused", {"region": ["9"]}]:
        assert load_dataset(DatasetSpec(path=path, missing=missing)).levels[1] == ("north", "south")
    assert load_dataset(DatasetSpec(path=path, task="regression")).y.tolist() == frame.ill.tolist()


def test_declared_missing_values_are_gaps(tmp_path):
    frame, sav, dta = survey(3), tmp_path / "survey.sav", tmp_path / "survey.dta"
    pyreadstat.write_sav(frame, sav, variable_value_labels=LABELS, missing_ranges={"region": [9]})
    tagged = frame.assign(region=frame.region.astype(object).replace(9, "a"))
    labels = {"region": {1: "north", 2: "south", "a": "refused"}}
    pyreadstat.write_dta(
        tagged, dta, variable_value_labels=labels, missing_user_values={"region": ["a"]}
    )
    for path in (sav, dta):
        data = load_dataset(DatasetSpec(path=path))
        assert data.levels[1] == ("north", "south")
        assert np.isnan(data.values[:, 1]).tolist() == (frame.region == 9).tolist()


def test_a_file_cut_short_is_refused(tmp_path):
    pyreadstat.write_sav(survey(4), path := tmp_path / "survey.sav")
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match="cannot be read as spss"):
        load_dataset(DatasetSpec(path=path))


def test_durations_in_a_workbook_are_seconds(tmp_path):
    rng, book = np.random.default_rng(5), openpyxl.Workbook()
    long, short = rng.integers(300_000, size=50).tolist(), rng.integers(3600, size=50).tolist()
    book.active.append(["stay", "lap", "label"])
    for stay, lap in zip(long, short, strict=True):
        book.active.append([timedelta(seconds=stay), time(0, *divmod(lap, 60)), rng.choice(2)])
    book.save(path := tmp_path / "laps.xlsx")
    assert load_dataset(DatasetSpec(path=path)).values.T.tolist() == [long, short]
