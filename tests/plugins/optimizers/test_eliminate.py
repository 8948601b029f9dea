"""`eliminate` through the selector: limits, budgets, and a user's own model."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import hinge_loss, make_scorer
from sklearn.model_selection import StratifiedKFold, TimeSeriesSplit, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from evofs import FeatureSelector, InputError

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 20))
SIGNAL = X[:, :3] @ [1.5, 1.2, 1] + 0.5 * RNG.normal(size=400)
Y = (SIGNAL > 0).astype(int)


def fitted(estimator=None, X=X, y=Y, fit=None, **settings):
    return FeatureSelector(estimator, random_state=0, **settings).fit(X, y, **fit or {})


def columns(*arguments, **settings):
    return set(fitted(*arguments, **settings).get_support(indices=True))


@pytest.mark.parametrize(
    "settings",
    [
        {"evaluator": "auto"},
        {"evaluator": "trees"},
        {"evaluator": "logistic"},
        {"evaluator": "ridge", "y": SIGNAL},
        {"estimator": LogisticRegression()},
    ],
)
def test_limits(settings):
    assert columns(**settings) == {0, 1, 2}
    assert columns(**settings, max_features=2) == {0, 1}
    assert columns(**settings, keep=[9], max_features=3) == {0, 1, 9}
    exact = columns(**settings, min_features=7, max_features=7)
    assert len(exact) == 7 and {0, 1, 2} <= exact
    assert columns(**settings, feature_groups=[[0, 5, 6], [7, 8]]) == {0, 1, 2, 5, 6}
    assert columns(**settings, feature_groups=[[2, 5, 6]], max_features=3) >= {0, 1}


def test_alpha_sets_the_price_of_a_feature():
    assert len(columns(alpha=0.1)) < 3


def test_a_cheap_substitute_replaces_a_dear_feature():
    twins = np.column_stack((X[:, :6], X[:, 0] + 0.1 * X[:, 10]))
    objective = {"name": "cost", "costs": {"x0": 100}, "alpha": 0.9}
    found = columns(X=twins, objective=objective, max_evaluations=60)
    assert 0 not in found and {1, 2, 6} <= found


def test_a_swap_finds_a_pair_that_no_ranking_puts_first():
    shared = 4 * X[:, 5]
    table = np.column_stack((shared + SIGNAL, shared, SIGNAL + 2 * X[:, 6], X[:, 7:15]))
    assert columns(X=table, y=SIGNAL, evaluator="ridge", max_features=2) == {0, 1}


@pytest.mark.parametrize("estimator", [None, GaussianNB()])
@pytest.mark.parametrize("budget", [1, 7, 8, 11, 15])
def test_a_small_budget_is_kept(estimator, budget):
    selector = fitted(estimator, max_evaluations=budget)
    assert selector.n_evaluations_ <= budget
    assert budget < 8 or {0, 1, 2} <= set(selector.get_support(indices=True)) != set(range(20))


@pytest.mark.parametrize("estimator", [None, GaussianNB()])
@pytest.mark.parametrize(
    "stop", [{"max_seconds": 1e-6}, {"callback": lambda _: True}, {"max_iterations": 1}]
)
def test_an_early_stop_leaves_an_allowed_subset(estimator, stop):
    found = columns(estimator, max_features=10, **stop)
    assert {0, 1, 2} <= found and len(found) <= 10


@pytest.mark.parametrize("estimator", [None, GaussianNB()])
@pytest.mark.parametrize("after", [1, 3])
def test_a_callbacks_stop_leaves_the_vote_so_far_and_is_its_last_call(estimator, after):
    seen = []
    found = columns(estimator, callback=lambda now: seen.append(now) or len(seen) == after)
    assert {0, 1, 2} <= found and len(found) < X.shape[1] / 2 and len(seen) == after


def test_ctrl_c_leaves_the_vote_so_far():
    def interrupt(progress):
        if progress.evaluations == 5:
            raise KeyboardInterrupt

    selector = FeatureSelector(callback=interrupt, random_state=0)
    with pytest.raises(KeyboardInterrupt):
        selector.fit(X, Y)
    assert selector.support_[:3].all() and selector.support_.sum() < 20


def test_a_start_is_scored_first_and_the_result_leads_its_front():
    seen = []
    selector = fitted(start=[0, 1, 2], callback=seen.append)
    assert seen[0].mask.nonzero()[0].tolist() == [0, 1, 2]
    front = {point.n_selected: point.loss for point in selector.pareto_front_}
    assert front[3] == selector.loss_ < front[2] < front[1]


def test_threads_change_nothing():
    assert fitted(n_jobs=2).history_ == fitted().history_


@pytest.mark.parametrize("cv", [StratifiedKFold(4), TimeSeriesSplit(3)])
def test_a_users_model_is_fitted_few_times_and_scores_the_result(cv):
    fits = []

    class Counted(DecisionTreeClassifier):
        def fit(self, X, y, check_input=True):
            fits.append(X.shape)
            return super().fit(X, y)

    model = Counted(max_depth=4, random_state=0)
    selector = fitted(model, cv=cv)
    assert len(fits) <= 8 * cv.n_splits and selector.support_.sum() <= 5
    score = cross_val_score(model, X[:, selector.support_], Y, cv=cv).mean()
    assert selector.loss_ == pytest.approx(1 - score)


def test_weights_of_components_are_not_taken_for_those_of_columns():
    model = make_pipeline(PCA(), LogisticRegression())
    assert columns(model, X=X[:, ::-1]) == {17, 18, 19}


def test_a_feature_that_upsets_the_model_is_left_out():
    assert 2 not in columns(SVC(), X=X * np.where(np.arange(20) == 2, 1000, 1))


def test_a_scorer_that_needs_decision_values():
    hinge = make_scorer(hinge_loss, greater_is_better=False, response_method="decision_function")
    selector = fitted(LinearSVC(), scoring=hinge, cv=StratifiedKFold(3))
    score = cross_val_score(LinearSVC(), X[:, :3], Y, cv=3, scoring=hinge).mean()
    assert selector.support_.nonzero()[0].tolist() == [0, 1, 2]
    assert selector.loss_ == pytest.approx(-score)


@pytest.mark.parametrize("inside", [False, True])
def test_routed_weights_decide_which_rows_count(inside):
    heavy = np.arange(400) % 4 == 0
    y = np.where(heavy, X[:, 4], X[:, 0]) > 0
    with sklearn.config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=True)
        model.set_score_request(sample_weight=True)
        given = {"evaluator": {"name": "sklearn", "estimator": model}}
        fit = {"sample_weight": np.where(heavy, 1, 0.001)}
        assert columns(y=y, fit=fit, **given if inside else {"estimator": model}) == {4}


def test_a_sparse_table_is_ranked_by_the_models_weights():
    assert columns(LogisticRegression(), X=sparse.csr_array(X)) == {0, 1, 2}


def test_each_of_several_sparse_labels_counts():
    labels = sparse.csr_array((X[:, [0, 4]] > 0).astype(int))
    model = OneVsRestClassifier(GaussianNB())
    assert columns(model, X=X[:, :5], y=labels, max_evaluations=30) == {0, 4}


class Cox(BaseEstimator):
    """One Newton step from no effect, scored by concordance."""

    def fit(self, X, y):
        X, event = X[y["time"].argsort()[::-1]], y["event"][y["time"].argsort()[::-1]]
        at_risk = X.cumsum(axis=0) / np.arange(1, len(X) + 1)[:, None]
        self.coef_ = np.linalg.lstsq(X.T @ X, (X - at_risk)[event].sum(axis=0))[0]
        return self

    def score(self, X, y):
        earlier, risk = y["event"][:, None] & (y["time"][:, None] < y["time"]), X @ self.coef_
        return (risk[:, None] > risk)[earlier].mean()


def test_a_survival_target():
    rng = np.random.default_rng(1)
    table = rng.normal(size=(300, 60))
    times = rng.exponential(np.exp(-table[:, [5, 25, 45]].sum(axis=1)))
    ends = rng.exponential(3, 300)
    y = np.rec.fromarrays([times < ends, np.minimum(times, ends)], names="event,time")
    assert columns(Cox(), X=table, y=y) == {5, 25, 45}


class NamesColumns(LogisticRegression):
    def __init__(self, cat_features=None):
        super().__init__()
        self.cat_features = cat_features and list(cat_features)  # as CatBoost, it cannot be cloned


@pytest.mark.parametrize(
    "settings",
    [
        {"estimator": NamesColumns(["x0"])},
        {"estimator": NamesColumns(), "fit": {"cat_features": [0]}},
        {
            "evaluator": {
                "name": "sklearn",
                "estimator": NamesColumns(),
                "params": {"cat_features": [0]},
            }
        },
    ],
)
def test_a_model_that_names_columns_is_refused(settings):
    with pytest.raises(InputError, match="cat_features"):
        fitted(X=pd.DataFrame(X).add_prefix("x"), **settings)


@pytest.mark.parametrize("limit", [{"max_features": 5}, {"max_seconds": 600}])
def test_under_a_limit_a_users_model_sees_only_screened_columns(limit):
    widths = []

    class Noted(GaussianNB):
        def fit(self, X, y):
            widths.append(X.shape[1])
            return super().fit(X, y)

    wide = np.hstack((np.random.default_rng(1).normal(size=(400, 280)), X))
    assert columns(Noted(), X=wide, **limit) >= {280, 281, 282} and max(widths) <= 64


def test_with_no_price_for_size_weak_effects_stay():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(8000, 30))
    y = table[:, :2].sum(axis=1) + 0.08 * table[:, 2:12].sum(axis=1) + rng.normal(size=8000)
    assert columns(X=table, y=y, alpha=1) >= set(range(12))


@pytest.mark.parametrize("seed", range(3))
def test_a_weak_signal_is_not_cut_to_one_column(seed):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(300, 30))
    y = 0.12 * table[:, :10].sum(axis=1) + rng.normal(size=300) > 0
    assert len(columns(X=table, y=y)) > 2


def test_the_order_of_the_columns_breaks_no_ties():
    counts = np.zeros(30)
    for seed in range(40):
        table = np.random.default_rng(seed).normal(size=(12, 30))
        counts += FeatureSelector(random_state=seed).fit(table, np.arange(12) % 2).support_
    assert counts[:5].mean() < 1.4 * counts[15:].mean()


def test_a_noisy_early_step_does_not_leave_hundreds_of_columns():
    for seed in range(100, 130):
        rng = np.random.default_rng(seed)
        wide, informative = rng.normal(size=(80, 400)), rng.choice(400, 4, replace=False)
        assert len(columns(X=wide, y=wide[:, informative].sum(axis=1) > 0)) < 60
