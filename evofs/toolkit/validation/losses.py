"""The losses that an evaluator's `loss` parameter names, and the scorers that they stand for."""

import math
from collections.abc import Callable
from typing import Any, Literal, Self

import numpy as np

from evofs.core.errors import TaskError
from evofs.core.kinds import Evaluator
from evofs.core.table import Task, task_of
from evofs.toolkit.validation.plan import validation_in_words

LossName = Literal["brier", "error", "balanced_error", "auc", "log_loss"]
"""The type of an evaluator's `loss` parameter. `prediction_loss` says what each one is."""
PredictionLoss = Callable[[np.ndarray], float]

_SCORERS = {
    "error": "accuracy",
    "balanced_error": "balanced_accuracy",
    "auc": "roc_auc",
    "log_loss": "neg_log_loss",
}
_LOSS_OF_SCORER = {
    "classification": {scorer: loss for loss, scorer in _SCORERS.items()} | {"roc_auc_ovr": "auc"},
    "regression": {"r2": "brier", "neg_mean_squared_error": "brier"},
}
_LOSS_WORDS = {
    "brier": "half the Brier score",
    "error": "the error rate",
    "balanced_error": "the balanced error rate",
    "auc": "1 \N{MINUS SIGN} AUC",
    "log_loss": "the log loss, relative to that of the class shares,",
}
_SQUARED_ERROR = "the mean squared error, relative to the target's variance,"
_LEAST_PROBABILITY = np.finfo(float).eps  # as in scikit-learn's log loss
_LARGEST_EXACT = 2**52  # floats hold every whole number up to twice this


class LossEvaluator(Evaluator):
    """An evaluator that is aimed by its `loss` parameter, where others take a `scoring`."""

    def aiming_at(self, scoring: Any, task: Task) -> dict[str, Any]:
        loss = _LOSS_OF_SCORER[task].get(scoring) if isinstance(scoring, str) else None
        return {"loss": loss} if loss else super().aiming_at(scoring, task)

    @property
    def aim(self) -> str | None:
        return _SCORERS.get(self.parameters()["loss"])

    def for_target(self, y: np.ndarray) -> Self:
        if task_of(y) == "regression" and (loss := self.parameters()["loss"]) in _SCORERS:
            raise TaskError(
                f"{self.name}: the loss {loss!r} needs classes, not a continuous target."
            )
        return self

    def held_out_loss(self, model: Any, X: Any, y: np.ndarray, known: np.ndarray) -> float:
        loss, target = self.parameters()["loss"], np.concatenate((known, y))
        if task_of(known) == "regression":
            return super().held_out_loss(model, X, y, known)
        shares = np.zeros((target.max() + 1, len(y)))
        if loss in ("error", "balanced_error"):
            shares[np.ravel(model.predict(X)), np.arange(len(y))] = 1
        else:
            shares[model.classes_] = model.predict_proba(X).T
        return prediction_loss(loss, target, np.arange(len(known), len(target)))(shares)

    def in_words(self, task: str) -> str:
        loss = loss_in_words(self.parameters()["loss"], task)
        validation = validation_in_words(self.parameters().get("validation"))
        return f"{loss} of {self.title or self.name}, estimated by {validation}"


def loss_in_words(loss: LossName, task: str) -> str:
    """A `loss` as a methods section names it."""
    return _SQUARED_ERROR if task == "regression" else _LOSS_WORDS[loss]


def prediction_loss(
    loss: LossName, y: np.ndarray, rows: np.ndarray, folds: np.ndarray | None = None
) -> PredictionLoss:
    """A function from the predictions for these `rows` of the target `y` to their loss.

    Predictions are a C-ordered float64 array: [class, row] probabilities, or one row of values
    for regression. `auc` and the errors take any scores that rise with the probability.

    `brier` is half the squared error of the probabilities; for regression, the squared error over
    the variance of `y`. `auc` is 1 less the mean area under each class's ROC curve against the
    rest. `log_loss` is relative to that of always predicting the class shares of `y`.

    `folds` numbers each row of `y`. If every fold has every class, `auc` is the folds' mean, since
    the scores of different models do not compare.
    """
    if task_of(y) == "regression":
        from evofs.toolkit.models.kernels.losses import squared_error

        values, variance = y[rows].astype(float), float(y.var(dtype=float)) or 1.0
        return lambda predicted: squared_error(predicted, values) / variance
    truth = y[rows].astype(np.intp)
    if loss == "auc":
        return _auc_loss(
            truth, int(y.max()) + 1, np.zeros_like(truth) if folds is None else folds[rows]
        )
    if loss == "log_loss":
        return _log_loss(truth, np.bincount(y) / len(y))
    from evofs.toolkit.models.kernels.losses import class_loss

    weights = balanced_weights(truth) if loss == "balanced_error" else np.ones(len(truth))
    brier, total = loss == "brier", float(weights.sum())
    return lambda shares: class_loss(shares, truth, weights, brier) / total


def balanced_weights(truth: np.ndarray) -> np.ndarray:
    """A weight for each row, such that every class weighs the same.

    They are whole numbers, whose sums are exact. So two masks that are equally good get equal
    losses, whichever rows they miss.
    """
    counts = np.bincount(truth)
    present = counts[counts > 0].tolist()
    per_class = min(math.lcm(*present), _LARGEST_EXACT // len(present))
    return np.floor(per_class / counts[truth])


def _auc_loss(truth: np.ndarray, n_classes: int, folds: np.ndarray) -> PredictionLoss:
    from evofs.toolkit.models.kernels.areas import ordered_pairs

    present, folds = np.unique(truth), np.unique(folds, return_inverse=True)[1]
    if len(present) < 2:
        return lambda scores: 0.5  # no pair of rows can be put in order
    if len(np.unique(folds * n_classes + truth)) < (folds.max() + 1) * len(present):
        folds = np.zeros_like(folds)
    labels = present[1:] if n_classes == 2 else present  # of two curves, one mirrors the other
    sizes, curves = np.bincount(folds), []
    for label in labels.tolist():
        own = np.bincount(folds, inside := truth == label)
        curves.append((label, inside, 1 / (own * (sizes - own) * len(sizes) * len(labels))))

    def loss(scores: np.ndarray) -> float:
        area = 0.0
        for label, inside, weights in curves:
            own, zeros = scores[label], np.zeros(len(weights))
            area += ordered_pairs(own, own.argsort(), inside, folds, weights, zeros)
        return round(1 - area, 12)  # equal areas are then equal, in any order of summing

    return loss


def _log_loss(truth: np.ndarray, shares: np.ndarray) -> PredictionLoss:
    cells = truth * len(truth) + np.arange(len(truth))
    entropy = -sum(share * np.log(share) for share in shares if share) or 1.0
    scale = -1 / (len(truth) * entropy)
    return lambda predicted: float(
        np.log(np.maximum(predicted.take(cells), _LEAST_PROBABILITY)).sum() * scale
    )
