"""The selector acts on the identifiers, subjects, copies and time that `select` finds."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from evofs import FeatureSelector, InputError
from evofs.data import DatasetSpec, load_dataset
from evofs.toolkit import in_time_order

ROWS = 200
WHO = np.arange(ROWS) // 5
DAYS = pd.date_range("2021-03-01", periods=ROWS)


def selector(*arguments, **settings):
    return FeatureSelector(*arguments, **{"max_evaluations": 40, "random_state": 0} | settings)


def noise(seed=0, rows=ROWS):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 4)), columns=[*"abcd"])


def sorted_by_class():
    """Its `id` separates the classes, and only `b` truly bears on them."""
    X, y = noise(), np.arange(ROWS) >= ROWS // 2
    X["b"] += 2 * y
    X.insert(1, "id", 1000 + np.arange(ROWS))
    return X.assign(town=np.resize([*"pqr"], ROWS)), y


def visits():
    X = noise() / 10 + noise(1).to_numpy()[WHO]
    return X.assign(patient=[f"P{who}" for who in WHO]), noise(2).a.to_numpy()[WHO]


def walks():
    return noise(3).cumsum(), noise(4).a.cumsum().to_numpy()


def folds_of(X, y, groups=None, **settings):
    """The targets that each fold learnt from, and those that it scored."""
    folds = []

    class Remembering(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            self.known_ = y
            return self

        def score(self, X, y):
            folds.append((self.known_, y))
            return 0.5

    fitted = selector(Remembering(), "all", **settings).fit(X, y, groups)
    assert folds
    return fitted.findings_, folds


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"evaluator": "knn", "optimizer": "bmfo", "keep": "d"},
        {"evaluator": "trees", "feature_groups": [["a", "town"]]},
        {"evaluator": "knn", "optimizer": "sa", "start": ["b", "c"]},
    ],
)
def test_an_identifier_counts_as_if_it_had_been_dropped(settings):
    X, y = sorted_by_class()
    seen = []
    found = selector(callback=seen.append, **settings).fit(X, y)
    by_hand = selector(**settings).fit(X.drop(columns="id"), y)
    assert found.findings_.left_out == {"id": "an identifier"} and found.loss_ == by_hand.loss_
    assert found.support_.tolist() == np.insert(by_hand.support_, 1, False).tolist()
    assert all(len(it.mask) == 6 and not it.mask[1] for it in [*seen, *found.pareto_front_])


@pytest.mark.parametrize(
    "said", [{"keep": "id"}, {"include": "id"}, {"feature_groups": [["id", "b"]]}, {"as_is": True}]
)
def test_a_column_that_the_user_names_stays(said):
    X, y = sorted_by_class()
    assert "id" in selector(**said).fit(X, y).get_feature_names_out()


def test_a_model_a_cost_and_a_grid_work_beside_columns_that_are_left_out():
    X, y = sorted_by_class()
    X = X.drop(columns="town").assign(note=[f"text {row}" for row in range(ROWS)], when=DAYS[0])
    costs = {"name": "cost", "costs": {"id": 0, "b": 2}}
    steps = make_pipeline(selector(GaussianNB(), objective=costs, max_features=1), GaussianNB())
    grid = GridSearchCV(steps, {"featureselector__cv": [2]}, cv=2, error_score="raise").fit(X, y)
    assert grid.best_estimator_[0].get_feature_names_out().tolist() == ["b"]
    with pytest.raises(InputError, match=r"too few features.*'id'.*`include`"):
        selector().fit(X[["id"]], y)


@pytest.mark.parametrize("cv", [None, 3])
def test_a_subject_stays_in_one_fold(cv):
    X, y = visits()
    found, folds = folds_of(X, y, cv=cv)
    assert (found.grouped_by, list(found.left_out)) == (("'patient'",), ["patient"])
    assert len(folds) == (cv or 5) and not any(np.isin(*fold).any() for fold in folds)


@pytest.mark.parametrize("container", [pd.DataFrame, np.asarray, sparse.csr_array])
def test_copies_stay_in_one_fold(container):
    rows = np.random.default_rng(0).integers(80, size=ROWS)
    found, folds = folds_of(container(noise().iloc[rows].reset_index(drop=True)), rows + 0.5)
    assert found.grouped_by == ("copied rows",) and not any(np.isin(*fold).any() for fold in folds)


def test_copies_do_not_make_noise_look_good():
    X, y = np.tile(noise(), (4, 1)), np.tile(noise(1).a > 0, 4)
    knn = {"name": "knn", "k": 3, "loss": "error"}
    assert selector(evaluator=knn, as_is=True).fit(X, y).loss_ == 0
    assert selector(evaluator=knn).fit(X, y).loss_ > 0.35


@pytest.mark.parametrize("dated", [lambda X: X.assign(day=DAYS), lambda X: X.set_index(DAYS)])
def test_a_series_is_validated_forward(dated):
    X, y = walks()
    rows, day = np.random.default_rng(0).permutation(ROWS), dict(zip(y, DAYS, strict=True)).get
    found, folds = folds_of(dated(X).iloc[rows], y[rows])
    assert found.ordered_by in ("'day'", "the index")
    assert all(max(map(day, known)) < min(map(day, scored)) for known, scored in folds)


@pytest.mark.parametrize(
    ("X", "y"), [sorted_by_class(), visits(), (walks()[0].assign(day=DAYS), walks()[1])]
)
def test_it_finds_what_loading_finds(X, y):
    found, loaded = selector().fit(X, y).findings_, load_dataset(DatasetSpec(data=(X, y)))
    assert tuple(X.columns.drop(list(found.left_out))) == loaded.feature_names
    assert np.array_equal(found.groups, loaded.groups)


@pytest.mark.parametrize(
    "said",
    [
        {"cv": KFold(4, shuffle=True, random_state=0)},
        {"groups": np.arange(ROWS) % 5},
        {"evaluator": {"name": "sklearn", "validation": KFold(4, shuffle=True, random_state=0)}},
    ],
)
def test_the_users_own_split_wins(said):
    found, folds = folds_of(*visits(), **said)
    assert found.groups is None and all(np.isin(*fold).any() for fold in folds)
    assert list(found.left_out) == ["patient"]


def test_what_only_the_user_knows_is_asked_and_each_answer_is_taken():
    X, y = walks()
    with pytest.raises(InputError, match=r"near by their order.*in_time_order.*KFold"):
        selector().fit(X, y)
    forward = selector().fit(X, y, groups=in_time_order(np.arange(ROWS)))
    assert forward.loss_ > selector(cv=KFold(shuffle=True)).fit(X, y).loss_

    X, y = sorted_by_class()
    X = X.rename(columns={"id": "dose"})
    with pytest.raises(InputError, match=r"'dose' runs like serial numbers.*`include`"):
        selector().fit(X, y)
    assert selector(include="dose").fit(X, y).support_[1]


def test_a_code_for_a_missing_value_is_asked_about():
    X, y = noise(), noise().a.round().clip(-2, 2) + 2
    for given in [(X.mask(X > 2, -999), y), (X, y.mask(X.b > 1, 99))]:
        with pytest.raises(InputError, match=r"99 on index.*NaN.*keep_extremes=True"):
            selector().fit(*given)
        assert selector(keep_extremes=True).fit(*given).support_[0]


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_numbers_without_names_are_used_as_they_are(container):
    X, y = walks()
    X = X.assign(counter=np.arange(ROWS), coded=X.a.mask(WHO == 3, -999)).to_numpy()
    found, plain = (selector(as_is=it).fit(container(X), y) for it in (False, True))
    assert found.loss_ == plain.loss_ and found.support_.tolist() == plain.support_.tolist()


def test_names_of_rows_are_left_out_of_an_array():
    X, y = sorted_by_class()
    found = selector().fit(X.assign(id=[f"r{row}" for row in range(ROWS)]).to_numpy(), y)
    assert list(found.findings_.left_out) == [1] and found.support_[2]


@pytest.mark.parametrize("model", [None, DecisionTreeClassifier()])
def test_a_perfect_predictor_is_selected(model):
    X = noise().assign(assay=noise(1).a > 0)
    fitted = selector(model).fit(X, X.assay.rename("ill"))
    assert fitted.get_feature_names_out().tolist() == ["assay"]


def test_the_target_itself_is_left_out():
    X, y = sorted_by_class()
    frame = X.drop(columns="id").assign(ill=y).sample(frac=1, random_state=0)
    fitted = selector().fit(frame, frame.ill)
    assert fitted.findings_.left_out == {"ill": "the target"}
    assert "b" in fitted.get_feature_names_out()
