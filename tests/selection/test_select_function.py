"""`evofs.select`: what the command gives, and whether that is true of the list."""

import html
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

import evofs
from evofs.cli import main


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def normal(rows, columns, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, columns))
    return pd.DataFrame(values.round(3)).add_prefix("x")


def patients(rows=500, seed=0):
    """x0 and x1 matter, and x2 is a poorer reading of x0."""
    table = normal(rows, 7, seed)
    table["x2"] = (table.x2 + table.x0).round(3)
    return table.assign(ill=(1.5 * table.x0 + table.x1 + table.pop("x6") > 0).astype(int))


def select(table, **options):
    return evofs.select(table, jobs=1, progress=False, **options)


def said(selection):
    return " ".join(selection.results.advice["answer"])


def test_a_frame_gives_the_commands_answer_and_saves_its_folder(tmp_path):
    table = patients()
    found = select(table, target="ill")
    assert not list(tmp_path.iterdir())
    assert found.selected == ["x0", "x1"] and {"x0", "x1", "x2"} <= set(found.related)
    assert list(found.columns.index) == list(table)[:-1]
    assert found.related == list(found.columns.query("q_value <= 0.1").index)
    assert "Columns to keep" in html.unescape(found._repr_html_())

    table.to_csv("table.csv", index=False)
    assert main(["select", "table.csv", "--jobs", "1", "--output", "command"]) == 0
    saved, command = found.save("saved"), tmp_path / "command"
    assert found.summary == json.loads((command / "selection.json").read_text())
    assert {it.name for it in saved.iterdir()} == {it.name for it in command.iterdir()}
    pd.testing.assert_frame_equal(pd.read_csv(saved / "selected.csv"), table[["x0", "x1", "ill"]])
    assert evofs.load(saved).advice["selected"] == found.selected
    journal = (saved / "journal.jsonl").read_bytes()
    assert (found.save("saved") / "journal.jsonl").read_bytes() == journal

    (tmp_path / "selected.csv").write_text("mine")
    with pytest.raises(evofs.InputError, match="not written by evofs"):
        found.save(tmp_path)


def test_the_list_is_the_searchs_own_and_does_not_borrow_the_resamples_score():
    class Rows(evofs.Optimizer):
        name = "rows"

        def run(self, search):
            search.evaluate([np.arange(6) == (5 if len(search.table.y) == 500 else 0)])

    found = select(patients(), optimizer=Rows, evaluator="knn")
    assert (found.selected, found.verdict, found.summary["usable"]) == (["x5"], "worse", False)


def test_lists_of_wildly_different_sizes_lead_the_answer():
    class Fickle(evofs.Optimizer):
        name = "fickle"

        def run(self, search):
            search.evaluate([np.arange(30) < search.rng.choice([2, 30])])

    table = normal(500, 31)
    found = select(table.assign(y=table.x0 + table.pop("x30")), optimizer=Fickle, evaluator="ridge")
    assert "from 2 to 30 columns" in found.results.advice["answer"][0]


def test_a_list_that_only_guesses_is_not_offered():
    table = normal(500, 7)
    table["x1"] = table.x0 + 0.1 * table.x1
    table["y"] = table.x1 - table.x0 + 0.05 * table.pop("x6")
    found = select(table, keep="x5", max_features=1, evaluator="ridge")
    assert (found.verdict, found.summary["usable"]) == ("worse", False)
    assert said(found).startswith("Do not use this list")


def test_stray_labels_hide_no_signal():
    table = patients(500)
    table.loc[:3, "ill"] = [2, 3, 4, 5]
    assert select(table, keep_extremes=True, evaluator="logistic").summary["usable"]


def test_a_high_score_on_few_rows_is_not_called_no_signal_in_words():
    table = pd.DataFrame({"x": [1, 2, 3, 4, 5, 7, 6, 8, 9, 10], "y": [0] * 6 + [1] * 4})
    found = select(table.sample(frac=1, random_state=0), include="x")
    assert "AUC is 1.000" in said(found) and said(found).startswith("The rows are too few")


def test_however_many_columns_spell_the_class_they_lead_the_answer():
    table = normal(500, 6)
    factors = table[["x1", "x3", "x4"]] > 0
    table = table.assign(**factors, y=[f"c{code}" for code in factors @ [4, 2, 1]])
    found = select(table, evaluator="logistic")
    assert found.summary["nearly_determined_by"] == ["x1", "x3", "x4"]
    assert found.summary["without"]["verdict"] == "no signal"


def test_directions_speak_of_the_second_class_though_it_is_the_common_one():
    table = patients().assign(ill=lambda it: (it.x0 + it.x5 > -1).astype(int))
    assert select(table, evaluator="logistic").columns.direction["x0"] == "rises"


def test_the_gain_over_the_kept_columns_alone():
    table = patients()
    gain = select(table, keep="x1", evaluator="logistic", scoring="roc_auc").summary[
        "gain_over_kept"
    ]
    alone = roc_auc_score(table.ill, table.x1)
    assert gain["kept_test_auc"] == pytest.approx(alone, abs=0.02) and gain["low"] > 0
    both = roc_auc_score(table.ill, 1.5 * table.x0 + table.x1)
    assert gain["mean"] == pytest.approx(both - alone, abs=0.02)


def test_a_cohort_scores_one_frozen_list_and_has_no_say_in_it():
    table, cohort, options = patients(), patients(300, seed=1), {"estimator": GaussianNB()}
    plain, tested = select(table, **options), select(table, test=cohort, **options)
    assert tested.summary | {"external": None} == plain.summary
    names, external = plain.selected, tested.summary["external"]
    chances = GaussianNB().fit(table[names], table.ill).predict_proba(cohort[names])[:, 1]
    assert external["test_auc"] == pytest.approx(roc_auc_score(cohort.ill, chances))
    low, high = external["test_auc_interval"]
    assert low < external["test_auc"] < high < low + 0.12


def test_a_cohort_needs_only_the_chosen_columns():
    table, cohort = patients().assign(site=np.arange(500) % 25), patients(200, seed=1)
    options = {"target": "ill", "groups": "site", "evaluator": "logistic", "max_features": 2}
    cohort[["ill", "x1", "x0"]].to_csv("cohort.csv", index=False, sep=";")
    external = select(table, test="cohort.csv", **options).summary["external"]
    model = LogisticRegression().fit(table[["x0", "x1"]], table.ill)
    expected = model.score(cohort[["x0", "x1"]], cohort.ill)
    assert external["rows"] == 200 and external["test_accuracy"] == pytest.approx(
        expected, abs=0.01
    )
    with pytest.raises(evofs.InputError, match="lacks 'x1', which the list needs"):
        select(table, test=cohort.drop(columns="x1"), **options)


def test_a_cohort_that_repeats_rows_of_the_table_is_refused():
    table = patients()
    with pytest.raises(evofs.InputError, match="has 40 rows that data has too"):
        select(table, test=pd.concat([table[:40], patients(100, seed=1)], ignore_index=True))


def test_a_misspelt_option_is_named():
    with pytest.raises(evofs.InputError, match="Did you mean 'max_features'"):
        select(patients(), max_feature=2)


def test_the_saved_cells_have_the_target_that_a_mulan_file_lists(tmp_path):
    table = patients(120)[["x0", "ill", "x1", "x3"]]
    head = "".join(f"@attribute {name} numeric\n" for name in table)
    rows = table.to_csv(index=False, header=False)
    (tmp_path / "set.arff").write_text(f"@relation set\n{head}@data\n{rows}")
    (tmp_path / "set.xml").write_text('<labels><label name="ill"/></labels>')
    saved = select("set.arff").save("saved")
    assert pd.read_csv(saved / "selected.csv").ill.equals(table.ill)


def test_a_pattern_of_several_files_is_refused_by_its_own_words():
    for name in "ab":
        patients(40).to_csv(f"{name}.csv", index=False)
    with pytest.raises(evofs.InputError, match=r"'\*\.csv' stands for 2 data sets"):
        select("*.csv")


def test_a_cohort_with_subjects_that_were_found_in_the_table_is_refused():
    table = patients().assign(patient=[f"P{row // 4}" for row in range(500)])
    cohort = patients(100, seed=1).assign(patient=[f"P{120 + row // 4}" for row in range(100)])
    options = {"target": "ill", "evaluator": "naive-bayes"}
    with pytest.raises(evofs.InputError, match="shares 5 subjects"):
        select(table, test=cohort, **options)
    assert select(table, test=cohort[20:], **options).summary["external"]["rows"] == 80


def test_a_cohort_in_other_units_is_named_and_gets_no_blessing():
    table, cohort, options = patients(), patients(300, seed=1), {"evaluator": "logistic"}
    alike = str(select(table, test=cohort, **options).results.advice)
    assert "clearly below" not in alike and "same units" not in alike
    other = str(
        select(table, test=cohort.assign(x0=100 + 18 * cohort.x0), **options).results.advice
    )
    assert "clearly below" in other and "values of x0 lie outside" in other
    assert "same units" in other and "Use the list" not in other


def test_real_effects_on_a_target_that_drifts_are_not_called_no_signal_in_words():
    table = normal(300, 4)
    table["y"] = table.x0 + np.random.default_rng(2).normal(size=300).cumsum() / 3
    table["y"] += np.linspace(0, 25, 300)
    found = evofs.select(table, target="y", time=True, jobs=1)
    assert found.verdict == "no signal" and "x0" in found.related
    assert "may drift" in said(found) and "No signal" not in said(found)


def test_workers_give_the_same_answer(one_worker):
    alone = select(patients(), target="ill")
    shared = evofs.select(patients(), target="ill", jobs=2, progress=False)
    assert said(shared) == said(alone)
    pd.testing.assert_frame_equal(shared.columns, alone.columns)
