"""One frozen list and model from the main table, scored on an outside cohort."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evofs.core.components import build
from evofs.core.errors import InputError
from evofs.core.kinds import Measure
from evofs.data import Dataset
from evofs.data.dataset import quoted
from evofs.problem.held_out import Prediction
from evofs.selection.findings import Findings
from evofs.selection.held_out import widened
from evofs.selection.request import Request
from evofs.study.execution.tasks import Run, Task
from evofs.study.plan import make_plan
from evofs.study.storage.journal import Record
from evofs.study.study import Study

_DRAWS = 400  # ten beyond each end of the interval
_PERIODS = 20  # neighbouring rows of a series are alike, so they are drawn together


class External(NamedTuple):
    """`scores` has, by column of runs.csv, the score and the ends of its 95% interval.

    In the `shifted` columns, most of the cohort's values are outside those of the main table.
    """

    rows: int
    model: str
    scores: dict[str, tuple[float, float, float]]
    shifted: list[str]
    notes: tuple[str, ...]

    def summary(self) -> dict[str, Any]:
        found: dict[str, Any] = {"rows": self.rows, "model": self.model}
        for column, (score, *interval) in self.scores.items():
            found |= {column: score, f"{column}_interval": interval}
        return found


@dataclass(frozen=True)
class _ScoreCohort:
    """A job: fit on the main table's rows, and score the cohort's and bootstrap samples of them.

    Its data set has only the list's features.
    """

    measures: tuple[str, ...]

    def __call__(self, run: Run) -> Record:
        split, mask = run.split(), np.ones(len(run.dataset.feature_names), bool)
        model = split.model(run.entry.evaluator).chosen(mask)
        prediction, rng = split.predict(run.entry.evaluator, mask), np.random.default_rng(0)
        measures = [build(name, Measure) for name in self.measures]
        units, rows = _units(run.dataset.take(split.test)), np.arange(len(split.test))
        count, draws = units.max() + 1, []
        for _ in range(_DRAWS):
            times = np.bincount(rng.integers(count, size=count), minlength=count)
            draws.append(_score(prediction, rows.repeat(times[units]), measures))
        return {
            "model": model.title or model.name,
            "scores": _score(prediction, rows, measures),
            "draws": draws,
        }


def _units(cohort: Dataset) -> np.ndarray:
    """For each row, the number of the group, period or single row with which it is drawn."""
    units = np.arange(len(cohort.y))
    if cohort.members is not None:
        units = cohort.members
    elif (times := cohort.grouping.times) is not None:
        units = np.sort(times).searchsorted(times) * _PERIODS // len(times)
    return np.unique(units, return_inverse=True)[1]


def _score(prediction: Prediction, rows: np.ndarray, measures: Sequence[Measure]) -> list[float]:
    y, predicted, scores, _ = prediction
    y, predicted, scores = y[rows], predicted[rows], None if scores is None else scores[rows]
    return [float(measure.for_rows(y, y)(y, predicted, scores)) for measure in measures]


def score_cohort(request: Request, found: Findings, first: Study) -> External | None:
    """The scores on the request's cohort, if it has one."""
    if (both := request.with_cohort) is None:
        return None
    selected, shown = found.choice.selected, found.held_out.shown
    if lacking := [name for name in selected if name not in both.feature_names]:
        raise InputError(
            f"The test table lacks {quoted(lacking)}, which the list needs. Add such columns to "
            "it, or list them under `ignore`."
        )
    both = both.without(set(both.feature_names).difference(selected))
    job = _ScoreCohort(tuple(it.column.removeprefix("test_") for it in shown))
    with first.beside(make_plan(request.spec, False, [both])) as study:
        (record,) = study.compute([Task(dataset=0, run=0, method=0, job=job)])
    assert both.test_rows is not None
    cohort, scores = both.take(both.test_rows), {}
    for measure, score, draws in zip(
        shown, record["scores"], np.transpose(record["draws"]), strict=True
    ):
        draws = draws[np.isfinite(draws)]
        ends = np.quantile(draws, [0.025, 0.975]) if len(draws) else (np.nan, np.nan)
        scores[measure.column] = (score, *widened(cohort, measure, score, *ends))
    known = np.delete(both.values, both.test_rows, axis=0)
    shifted = [
        name
        for at, name in enumerate(both.feature_names)
        if _is_shifted(known[:, at], cohort.values[:, at], at in both.categorical)
    ]
    return External(len(cohort.y), record["model"], scores, shifted, both.notes)


def _is_shifted(known: np.ndarray, new: np.ndarray, is_category: bool) -> bool:
    known, new = known[~np.isnan(known)], new[~np.isnan(new)]
    if is_category:
        is_familiar = np.isin(new, known)
    else:
        is_familiar = (new >= known.min(initial=np.inf)) & (new <= known.max(initial=-np.inf))
    return bool(2 * np.count_nonzero(is_familiar) < len(new))
