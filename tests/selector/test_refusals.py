"""A model that cannot take a kind of column is never silently given only the others."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import evofs
from evofs import FeatureSelector, InputError

RNG = np.random.default_rng(0)
Y = np.arange(120) % 2
NOISE = pd.DataFrame(RNG.random((120, 3)), columns=[*"abc"])
SIGNAL = pd.Series(Y + RNG.random(120))
GAPPY = NOISE.assign(best=SIGNAL.mask(NOISE.index == 7))
WORDED = NOISE.assign(best=np.where(SIGNAL > 0.9, "high", "low"))


def chosen(model, X, **settings):
    selector = FeatureSelector(model, "exhaustive", cv=2, max_features=1, random_state=0)
    return selector.set_params(**settings).fit(X, Y).get_feature_names_out().tolist()


def encoding(encoder):
    words = make_column_selector(dtype_exclude="number")
    encode = make_column_transformer((encoder, words), remainder="passthrough")
    return make_pipeline(encode, LogisticRegression())


class Wordless(GaussianNB):
    """It declares that it takes NaN, and its error says nothing."""

    def fit(self, X, y):
        assert np.isfinite(np.asarray(X)).all()
        return super().fit(X, y)

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@pytest.mark.parametrize(
    ("model", "X", "cause"),
    [
        (GaussianNB(), GAPPY, "missing.*'best'.*SimpleImputer"),
        (Wordless(), GAPPY, "missing.*'best'"),
        (GaussianNB(), GAPPY.to_numpy(), "missing.*'x3'"),
        (GaussianNB(), GAPPY.astype("Float64"), "missing.*'best'"),
        (GaussianNB(), GAPPY.fillna(np.inf), "missing or infinite.*'best'"),
        (LogisticRegression(), sparse.csr_array(GAPPY), "missing"),
        (GaussianNB(), WORDED, "text.*'best'.*OneHotEncoder"),
        (GaussianNB(), WORDED.to_numpy(), "text.*'x3'"),
        (DecisionTreeClassifier(), WORDED.astype({"best": "category"}), "text.*'best'"),
        (encoding(OneHotEncoder()), WORDED.assign(best=["rare", *WORDED.best[1:]]), "text.*ignore"),
        (MultinomialNB(), NOISE.assign(best=SIGNAL - 1), "negative.*'best'.*MinMaxScaler"),
    ],
)
def test_the_cause_and_the_remedy_are_named(model, X, cause):
    with pytest.raises(InputError, match=f"cannot take {cause}"):
        chosen(model, X)


def test_the_default_search_stops_too():
    with pytest.raises(InputError, match="LogisticRegression cannot take missing"):
        FeatureSelector(LogisticRegression(), random_state=0).fit(GAPPY, Y)


@pytest.mark.parametrize(
    ("model", "X"),
    [
        (make_pipeline(SimpleImputer(), GaussianNB()), GAPPY),
        (DecisionTreeClassifier(), GAPPY),
        (encoding(OneHotEncoder(handle_unknown="ignore")), WORDED),
    ],
)
def test_the_remedy_works(model, X):
    assert chosen(model, X) == ["best"]


def test_a_failure_with_another_cause_only_loses_the_subset():
    model = make_pipeline(VarianceThreshold(), DecisionTreeClassifier())
    with pytest.warns(FitFailedWarning, match="variance"):
        assert chosen(model, GAPPY.assign(a=-1.0)) == ["best"]


@pytest.mark.parametrize("X", [GAPPY, WORDED])
def test_a_study_fills_and_encodes_for_the_model(X):
    spec = {
        "datasets": [(X, Y)],
        "methods": ["exhaustive"],
        "evaluator": {"name": "sklearn", "estimator": GaussianNB(), "validation": 2},
        "max_features": 1,
        "runs": 1,
    }
    results = evofs.run(spec, 1, output=False, progress=False)
    assert results.failures.empty and (results.runs.test_accuracy > 0.8).all()


def test_select_fills_for_the_model():
    found = evofs.select((GAPPY, Y), estimator=GaussianNB(), max_features=1, jobs=1, progress=False)
    assert found.selected == ["best"]
