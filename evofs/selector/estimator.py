"""The scikit-learn transformer."""

import warnings
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import _safe_indexing, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from evofs.core.budget import Budget
from evofs.core.components import build
from evofs.core.errors import InputError
from evofs.core.kinds import Evaluator, LocalSearch, Objective, Optimizer
from evofs.core.search import Search
from evofs.problem.evaluator_choice import DEFAULT_EVALUATORS
from evofs.problem.problem import DEFAULT_OPTIMIZER, Problem, make_budget
from evofs.selector.arguments import read_arguments
from evofs.selector.column_names import ColumnNames
from evofs.selector.inputs import as_table
from evofs.selector.nesting import changed_first, nested_params, split_keys
from evofs.selector.parallel import shared_out
from evofs.selector.progress import Progress, Watcher
from evofs.selector.routing import router

_COMPONENTS = ("optimizer", "evaluator", "objective")
_COUNTS = ("min_features", "max_features", "max_evaluations", "max_iterations", "patience")


class FeatureSelector(SelectorMixin, BaseEstimator):
    """Select the columns that minimise `alpha` * loss + (1 - `alpha`) * the share kept.

    Parameters
    ----------
    estimator : estimator, default=None
        The model that judges a subset. It gets X and y as they are. By default, the subset must
        serve both a linear model and boosted trees.
    optimizer, evaluator : name, dict as in a spec, or instance, default=None
        What searches (the evaluator's choice), and what scores (`auto`, or `sklearn` if there is
        an estimator).
    scoring, cv : as in scikit-learn, default=None
        `cv` may also be a hold-out share or "loo". Every candidate gets the same folds.
    alpha : float, default=0.99
    max_evaluations, max_iterations, max_seconds, patience : number or None
        The first limit reached ends the search; with none of the first three, 1,000 evaluations.
        Patience counts iterations without a gain.
    min_features, max_features : int
    keep : names, positions or a mask
        Columns that every subset holds.
    feature_groups : lists of columns, or a label for each column
        Columns that go in and out together.
    scale : "minmax", "standard", "robust" or "none", default=None
        For the built-in evaluators and the rankings; never for `estimator`. By default, the
        evaluator's choice.
    n_jobs : int, default=None
        Cores that score candidates. The result does not depend on it.
    random_state : int, generator or None
        Fixes the search, the folds, and a model that has no seed.
    task : "auto", "classification" or "regression"
    objective : name, dict as in a spec, or instance, default=None
        Another fitness function, such as `cost`.
    start : a subset or a list of them, each given as `keep` is
    callback : function of a `Progress`
        Called after each batch. Returning True ends the search.
    verbose : int, default=0
    include : names, positions or a mask
        Columns that may be selected even if they look like identifiers, dates or free text.
    keep_extremes : bool, default=False
        Whether numbers such as -999 are real values, and not codes for a missing one.
    as_is : bool, default=False
        Whether to use X with no look for identifiers, subjects, copied rows, time or such codes.

    Attributes
    ----------
    support_, fitness_, loss_ : the best mask, its fitness, and its validation loss
    n_evaluations_, n_failed_ : masks scored, and those among them whose loss was NaN
    history_ : list of (evaluation, fitness), one for each gain
    pareto_front_ : list of points with `n_selected`, `loss` and `mask`, the smallest first
    findings_ : what was found in X, as `left_out`, `grouped_by`, `ordered_by` and `groups`
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        estimator: Any = None,
        optimizer: Any = None,
        evaluator: Any = None,
        scoring: Any = None,
        cv: Any = None,
        alpha: float = 0.99,
        max_evaluations: int | None = None,
        min_features: int = 1,
        max_features: int | None = None,
        keep: Any = None,
        feature_groups: Any = None,
        scale: str | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        *,
        task: str = "auto",
        max_iterations: int | None = None,
        max_seconds: float | None = None,
        patience: int | None = None,
        objective: Any = None,
        start: Any = None,
        callback: Callable[[Progress], Any] | None = None,
        verbose: int = 0,
        include: Any = None,
        keep_extremes: bool = False,
        as_is: bool = False,
    ) -> None:
        self.estimator, self.optimizer, self.evaluator = estimator, optimizer, evaluator
        self.scoring, self.cv, self.alpha = scoring, cv, alpha
        self.max_evaluations, self.max_iterations = max_evaluations, max_iterations
        self.max_seconds, self.patience = max_seconds, patience
        self.min_features, self.max_features = min_features, max_features
        self.keep, self.feature_groups, self.start = keep, feature_groups, start
        self.scale, self.task, self.n_jobs, self.random_state = scale, task, n_jobs, random_state
        self.objective, self.callback, self.verbose = objective, callback, verbose
        self.include, self.keep_extremes, self.as_is = include, keep_extremes, as_is

    def fit(self, X: Any, y: Any, groups: Any = None, **params: Any) -> Self:
        """Search. `params`, such as `sample_weight`, go to the estimator, cut to each fold.

        Identifiers in X are never selected. Unless `groups` or a splitter says how to split the
        rows, subjects and copies stay in one fold, and a series is validated forward.

        Ctrl-C is passed on, and leaves the selector fitted with the best subset so far.
        """
        self.__dict__.pop("support_", None)
        budget = self._budget()
        X = as_table(X, fewest_rows=2)
        validate_data(self, X, y, skip_check_array=True)
        seed = self.random_state
        rng = np.random.default_rng(seed.randint(2**31) if hasattr(seed, "randint") else seed)
        columns = ColumnNames(X.shape[1], getattr(X, "columns", ()))
        keep = [] if self.keep is None else columns.positions(self.keep, "keep")
        seeds = columns.masks(() if self.start is None else self.start, "start")
        together = {} if self.feature_groups is None else columns.groups(self.feature_groups)
        included = [] if self.include is None else columns.positions(self.include, "include")
        wanted = {*keep, *included}.union(*together.values())
        evaluator, training, folds, self.findings_, left_out = read_arguments(
            self, X, y, groups, params, wanted, rng
        )
        if left_out and X.shape[1] - len(left_out) < self.min_features:
            raise InputError(
                f"X has too few features without those that are left out: "
                f"{self.findings_.left_out}. To use such a column, list it under `include`."
            )
        method = self._optimizer(evaluator)
        problem = Problem(
            X.shape[1],
            training,
            min_features=self.min_features,
            max_features=self.max_features,
            keep=keep,
            feature_groups=together,
            left_out=left_out,
        )
        watcher = Watcher(self.callback, self.verbose, problem)
        with shared_out(problem.bind(evaluator, rng, folds=folds), self.n_jobs) as loss:
            search = problem.search(
                loss,
                rng,
                budget=budget,
                alpha=self.alpha,
                objective=self.objective,
                seeds=seeds,
                observer=watcher if self.callback or self.verbose else None,
            )
            try:
                search.run(method)
            except KeyboardInterrupt:
                if np.isfinite(search.best.fitness):
                    self._record(search, problem)
                raise
        self._record(search, problem)
        watcher.finish(search)
        return self

    def _optimizer(self, evaluator: Evaluator) -> Optimizer | LocalSearch:
        chosen = self.optimizer or evaluator.default_optimizer or DEFAULT_OPTIMIZER
        return build(chosen, Optimizer, LocalSearch)

    def _budget(self) -> Budget:
        check_scalar(self.alpha, "alpha", Real, min_val=0, max_val=1, include_boundaries="right")
        for name in _COUNTS:
            if (count := getattr(self, name)) is not None or name == "min_features":
                check_scalar(count, name, Integral, min_val=1)
        if self.max_seconds is not None and not 0 < self.max_seconds < np.inf:
            raise InputError(f"max_seconds must be a positive number, not {self.max_seconds}.")
        limits = self.max_evaluations, self.max_iterations, self.max_seconds, self.patience
        return make_budget(*limits)

    def _record(self, search: Search, problem: Problem) -> None:
        cause = search.folds.failure if search.folds else None
        if cause and search.best.fitness == np.inf:
            raise InputError(f"all candidate subsets failed. The last cause: {cause}")
        found = problem.outcome(search)
        self.support_, self.fitness_, self.loss_ = found.mask, found.fitness, found.loss
        self.n_evaluations_, self.n_failed_ = found.evaluations, found.failed
        self.history_, self.pareto_front_ = found.history, found.pareto_front
        if found.failed:
            message = f"{found.failed} subset(s) could not be scored: {cause or 'the loss was NaN'}"
            warnings.warn(message, FitFailedWarning, stacklevel=3)

    def transform(self, X: Any) -> Any:
        """The selected columns, unchanged. A DataFrame stays one unless an array can hold it.

        A frame may lack the columns that were left out.
        """
        check_is_fitted(self)
        X, given = as_table(X), X
        kept = _safe_indexing(X, self._selected_in(X), axis=1)
        if sparse.issparse(given):
            return kept.asformat(given.format)
        dtypes = set(X.dtypes) if hasattr(X, "iloc") else set()
        plain = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes)
        return kept.to_numpy(copy=True) if plain and len(dtypes) == 1 else kept

    def _selected_in(self, X: Any) -> np.ndarray:
        """The positions of the selected columns: by name, in a frame that has dropped others."""
        fitted, names = getattr(self, "feature_names_in_", ()), list(getattr(X, "columns", ()))
        if set(names) < set(fitted) and len(set(names)) == len(names):
            places = {name: at for at, name in enumerate(names)}
            if places.keys() >= set(selected := self.get_feature_names_out()):
                return np.array([places[name] for name in selected])
        validate_data(self, X, reset=False, skip_check_array=True)
        return self.get_support(indices=True)

    def inverse_transform(self, X: Any) -> Any:
        """X with columns of zeros where others were left out. It takes what `transform` gives."""
        if sparse.issparse(X):
            return super().inverse_transform(X)
        support, X = self.get_support(), np.asarray(as_table(X))
        if X.shape[1] != support.sum():
            raise InputError(f"X has {X.shape[1]} columns, but {support.sum()} were selected.")
        whole = np.zeros((len(X), len(support)), X.dtype)
        whole[:, support] = X
        return whole

    def plot_history(self, ax: Any = None) -> Any:
        """Draw the best fitness against evaluations, and return the axes."""
        from evofs.selector.plots import plot_history

        check_is_fitted(self)
        return plot_history(self.history_, self.n_evaluations_, ax)

    def plot_pareto_front(self, ax: Any = None) -> Any:
        """Draw the lowest loss found at each size, and return the axes."""
        from evofs.selector.plots import plot_front

        return plot_front(self.pareto_front_, self.get_support().sum(), self.loss_, ax)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params(deep)
        for name in _COMPONENTS if deep else ():
            params.update(nested_params(name, params[name]))
        return params

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. `optimizer__size` works on a name or a dict too."""
        inner = {
            key: params[key] for key in params if "__" in key and key.split("__")[0] in _COMPONENTS
        }
        super().set_params(**{key: params[key] for key in params if key not in inner})
        changes = split_keys(inner)[1]
        usual = list(DEFAULT_EVALUATORS) if self.estimator is None else ["sklearn"]
        if changed := changes.get("evaluator"):
            self.evaluator = changed_first(
                [self.evaluator] if self.evaluator else usual, changed, Evaluator
            )
        if changed := changes.get("optimizer"):
            own = build(self.evaluator or usual[0], Evaluator).default_optimizer
            given = (
                [self.optimizer]
                if self.optimizer
                else [own or DEFAULT_OPTIMIZER, DEFAULT_OPTIMIZER]
            )
            self.optimizer = changed_first(given, changed, Optimizer, LocalSearch)
        if changed := changes.get("objective"):
            self.objective = changed_first([self.objective or "weighted"], changed, Objective)
        return self

    def get_metadata_routing(self) -> Any:
        return router(self)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        if isinstance(self.estimator, BaseEstimator):
            own = self.estimator.__sklearn_tags__().input_tags
            tags.no_validation, tags.input_tags.allow_nan = True, own.allow_nan  # the model decides
            tags.input_tags.sparse, tags.input_tags.positive_only = own.sparse, own.positive_only
        elif isinstance(self.evaluator, str):
            tags.input_tags.sparse = self.evaluator == "sklearn"
        return tags
