"""The `auto` evaluator under its default optimizer, on tables whose right answer is known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, LeaveOneGroupOut, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import evofs
from evofs import Evaluator, FeatureSelector, InputError, Table, build


def noise(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return X, rng.normal(size=rows), rng


def chosen(X, y, **settings):
    selector = FeatureSelector(**{"evaluator": "auto", "random_state": 0} | settings)
    return set(selector.fit(X, y).get_feature_names_out())


@pytest.mark.parametrize("classes", [False, True])
def test_the_linear_family_agrees_with_scikit_learn(classes):
    X, error, _ = noise(1000, 3)
    X, y = X.to_numpy(), (X.x0 + X.x1 + error).to_numpy()
    splits = list(KFold(4).split(X))
    if classes:
        y = (y > 1).astype(int)
        shares = cross_val_predict(
            LinearDiscriminantAnalysis(), X, y, cv=splits, method="predict_proba"
        )
        expected = np.mean((shares[:, 1] - y) ** 2)
    else:
        expected = np.mean((cross_val_predict(Ridge(), X, y, cv=splits) - y) ** 2) / y.var()
    auto = build(
        {"name": "auto", "models": ["linear"], "validation": splits, "loss": "brier"}, Evaluator
    )
    loss = auto.bind(X, y, None, np.random.default_rng(0))
    assert loss(np.ones((1, 3), bool)) == pytest.approx([expected], rel=0.005)


def test_a_wild_cell_and_a_long_tail():
    X, error, _ = noise(400, 8)
    y = X.x0 + X.x1 + 0.2 * error > 0
    X.loc[5, "x0"], X["x1"] = 1e6, np.exp(3 * X.x1)
    assert chosen(X, y) == {"x0", "x1"}


def test_a_wild_target():
    X, error, _ = noise(300, 10)
    y = 10 + X.x0 + 0.5 * error
    y[7] *= 100
    assert chosen(X, y) == {"x0"}


def test_a_weak_signal():
    X, error, _ = noise(1500, 30)
    X = (X > 0.5).astype(int)
    assert chosen(X, X.x3 + X.x4 + 1.3 * error) == {"x3", "x4"}


def test_far_more_columns_than_rows():
    X, error, _ = noise(120, 2500)
    assert chosen(X, X.x7 + X.x2400 + 0.3 * error) == {"x7", "x2400"}


def test_a_rare_class():
    X, error, _ = noise(6000, 12)
    assert chosen(X, X.x0 + X.x1 + X.x2 + 0.7 * error > 4.6) == {"x0", "x1", "x2"}


def test_a_blank_that_tells_beside_a_category_of_400_levels():
    X, error, rng = noise(1500, 5)
    y = error > 0
    X["garage"] = pd.Series(rng.choice(["brick", "wood"], 1500)).mask(y ^ (rng.random(1500) < 0.1))
    X["street"] = rng.integers(400, size=1500).astype(str)
    assert chosen(X.astype({"street": "category"}), y) == {"garage"}


@pytest.mark.parametrize("evaluator", ["auto", "trees"])
@pytest.mark.parametrize("seed", range(3))
def test_a_pair_that_tells_only_together(evaluator, seed):
    X, _, _ = noise(500, 52, seed)
    found = chosen(X, X.x20 * X.x41 > 0, evaluator=evaluator)
    assert {"x20", "x41"} <= found and len(found) <= 4


def test_pure_noise_keeps_a_small_share():
    tables = [noise(200, 100, seed) for seed in range(7)]
    assert np.median([len(chosen(X, error > 0)) for X, error, _ in tables]) <= 25


def test_a_category_that_marks_groups_earns_nothing_when_they_are_held_out():
    X, error, rng = noise(600, 4)
    groups = np.arange(600) // 10
    X["site"] = pd.Categorical(groups)
    y = X.x0 + 2 * rng.normal(size=60)[groups] + 0.1 * error
    selector = FeatureSelector(evaluator="auto", include=["site"], random_state=0)
    assert selector.fit(X, y).support_[-1] and selector.loss_ < 0.3
    assert selector.fit(X, y, groups=groups).support_[0] and selector.loss_ > 0.6


@pytest.mark.parametrize(
    ("rule", "families"),
    [
        (lambda X, error: X.sum(axis=1) + error, {"ridge"}),
        (lambda X, error: (X.sum(axis=1) + error > 0) * 1, {"logistic"}),
        (lambda X, error: (np.abs(X[:, 0]) > 0.7) + 0.1 * error, {"trees"}),
    ],
)
def test_held_out_rows_get_the_family_that_suits(rule, families):
    X, error, rng = noise(400, 6)
    X = X.to_numpy(copy=True)
    y = rule(X[:, :5], error)
    X[:, 5], X[::50, 1] = rng.integers(3, size=400), np.nan
    table, columns = Table(X[:300], y[:300], categorical=(5,)), np.arange(6)
    auto = build("auto", Evaluator).for_target(y)
    assert auto.chosen_for(table, columns).name in families
    predicted = auto.model_for(table, columns).fit(table.X, table.y).predict(X[300:])
    assert np.corrcoef(predicted, y[300:])[0, 1] > 0.6


def test_folds_of_one_class_each_still_choose_the_size():
    X, _, _ = noise(400, 10)
    groups = np.arange(400) // 40
    X[["x0", "x1", "x2"]] += 1.2 * (groups % 2)[:, None]
    splits = list(LeaveOneGroupOut().split(X, groups=groups))
    assert chosen(X, groups % 2, cv=splits) == {"x0", "x1", "x2"}


def test_too_many_folds_are_refused():
    for validation in ("loo", 51):
        with pytest.raises(InputError):
            build({"name": "auto", "validation": validation}, Evaluator)


def test_madelon(shared_data):
    frame = pd.read_csv(shared_data / "large" / "madelon.csv")
    X, y = frame.iloc[:, :-1], frame.iloc[:, -1]
    columns = list(chosen(X[:1800], y[:1800]))
    scaled = (X[columns] - X[columns].min()) / (X[columns].max() - X[columns].min())
    score = cross_val_score(
        KNeighborsClassifier(), scaled, y, cv=[(np.arange(1800), np.arange(1800, 2600))]
    )
    assert len(columns) <= 25 and score[0] >= 0.85  # ten splits give 0.86 to 0.90


@pytest.mark.parametrize("evaluator", ["auto", "trees", "knn"])
def test_in_a_study(evaluator):
    X, error, rng = noise(200, 6)
    X["shop"] = rng.choice(list("abc"), 200)
    y = X.x0 + 2 * (X.shop == "a") + 0.3 * error > 0.6
    spec = {"datasets": [(X, y)], "methods": ["eliminate", "bpso"], "evaluator": evaluator}
    results = evofs.run(spec | {"runs": 2, "budget": {"evaluations": 40}}, jobs=1, progress=False)
    assert not len(results.failures) and results.runs.evaluations.max() <= 40
    assert results.runs[results.runs.method == "eliminate"].test_accuracy.min() > 0.8


def held_out_r2(X, y, categorical=()):
    known, every = len(y) * 3 // 4, np.ones(X.shape[1], bool)
    table = Table(X[:known], y[:known], categorical=categorical)
    model = evofs.build("auto", evofs.Evaluator).model_for(table, every).fit(X[:known], y[:known])
    return r2_score(y[known:], model.predict(X[known:]))


def test_the_linear_family_finds_a_faint_band_under_smooth_curves():
    rng, at = np.random.default_rng(0), np.linspace(0, 1, 120)
    y, band = rng.normal(size=80), np.exp(-(((at - 0.4) / 0.1) ** 2))
    baselines = rng.normal(size=(80, 3)) @ [at**0, at, at**2]
    assert (
        held_out_r2(baselines + 0.01 * np.outer(y, band) + rng.normal(0, 0.001, (80, 120)), y) > 0.9
    )


@pytest.mark.parametrize("levels", [12, 40])
def test_a_category_of_many_levels_keeps_its_interaction(levels):
    rng = np.random.default_rng(0)
    X = np.column_stack((rng.normal(size=(2000, 8)), rng.integers(levels, size=2000)))
    y = X[:, 3] * (-1) ** X[:, 8] + 0.3 * rng.normal(size=2000)
    assert held_out_r2(X, y, categorical=(8,)) > 0.8
