"""Mixed tables, their 70/30 splits, and the two models that are deployed on a list of columns."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

# The defaults were tuned on these. `untuned` writes others.
MIXED = (
    *("alzheimer", "attrition", "cells", "college", "permeability", "tissue"),
    *("ames", "caravan", "churn", "hotel", "stroke", "yield"),
)
FAMILIES = ("linear", "boosted")
_MOST_ROWS = 4000


def encoder() -> Any:
    """Median fill and standard scaling for numbers, and one-hot columns for categories."""
    numbers = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    )
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (levels, make_column_selector(dtype_include="category")),
    )


@dataclass(frozen=True, eq=False)
class Split:
    """A selector sees `X` and `y` alone."""

    X: pd.DataFrame
    y: np.ndarray
    test_X: pd.DataFrame
    test_y: np.ndarray

    @property
    def regression(self) -> bool:
        return self.y.dtype.kind == "f"

    def boosted(self, trees: int = 200) -> Any:
        kind = lightgbm.LGBMRegressor if self.regression else lightgbm.LGBMClassifier
        return kind(
            n_estimators=trees,
            learning_rate=0.03,
            num_leaves=12,
            min_child_samples=10,
            importance_type="gain",
            n_jobs=1,
            verbose=-1,
        )

    def linear(self) -> Any:
        if self.regression:
            return RidgeCV(np.logspace(-2, 4, 13))
        return LogisticRegression(max_iter=1000)

    def encoded(self) -> tuple[np.ndarray, np.ndarray]:
        """The training rows as the linear model gets them, and each column's feature."""
        blocks = [encoder().fit_transform(self.X[[name]]) for name in self.X]
        return np.hstack(blocks), np.repeat(range(len(blocks)), [b.shape[1] for b in blocks])

    def coded(self, X: pd.DataFrame | None = None) -> np.ndarray:
        """The training rows, or `X`, with a code for each level and the median for each gap."""
        X, medians = self.X if X is None else X, self.X.median(numeric_only=True)
        codes = {name: X[name].cat.codes for name in X.select_dtypes("category")}
        return X.assign(**codes).fillna(medians).fillna(0).to_numpy(float)

    def score(self, family: str, mask: np.ndarray) -> float:
        """The held-out AUC or R² of a family's model on these columns, in points."""
        model = make_pipeline(encoder(), self.linear()) if family == "linear" else self.boosted()
        model.fit(self.X.loc[:, mask], self.y)
        return points(model, self.test_X.loc[:, mask], self.test_y)


def points(model: Any, X: Any, y: np.ndarray) -> float:
    """A scorer: 100 times R², or the mean AUC of each class that is present against the rest."""
    if y.dtype.kind == "f":
        return 100 * r2_score(y, model.predict(X))
    scores = getattr(model, "predict_proba", None) or model.decision_function
    columns = scores(X).reshape(len(y), -1).T
    pairs = zip(model.classes_[-len(columns) :], columns, strict=True)
    return 100 * float(np.mean([roc_auc_score(y == k, own) for k, own in pairs if k in y]))


@cache
def load(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """A table of $EVOFS_DATA/tables, or any CSV file, whose last column is the target."""
    path = (
        name if name.endswith(".csv") else Path(os.environ["EVOFS_DATA"], "tables", f"{name}.csv")
    )
    frame = pd.read_csv(path)
    if len(frame) > _MOST_ROWS:
        frame = frame.sample(_MOST_ROWS, random_state=0)
    X, target = frame.iloc[:, :-1], frame.iloc[:, -1]
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    X.columns = [f"x{at}" for at in range(X.shape[1])]  # LightGBM refuses some names
    if pd.api.types.is_numeric_dtype(target) and target.nunique() > 10:
        return X, target.to_numpy(float)
    return X, pd.factorize(target, sort=True)[0]


def split(name: str, seed: int) -> Split:
    X, y = load(name)
    strata = None if y.dtype.kind == "f" else y
    X, test_X, y, test_y = train_test_split(X, y, test_size=0.3, stratify=strata, random_state=seed)
    return Split(X, y, test_X, test_y)
