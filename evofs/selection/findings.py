"""The numbers behind the advice. Every score is from rows that the search never saw."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evofs.data.leaks.determining import NEARLY
from evofs.report.statistics import Estimate
from evofs.selection import associations, chance, resamples
from evofs.selection.choice import AllRows, Choice
from evofs.selection.held_out import HeldOut
from evofs.selection.request import ONE_CLASS_SCORERS
from evofs.selection.resamples import Examination, Resample, Scores
from evofs.selection.verdict import Attempt, judge
from evofs.study.execution.tasks import Task
from evofs.study.masks import pack_masks
from evofs.study.results.results import Results
from evofs.study.study import Study

MOST_EXPLAINED = 30  # columns whose dropping is tested
_DROP_RESAMPLES, _DROP_ROWS = 5, 2000  # a drop is tried on five resamples, or on so many rows
_BOTH = ("selected", "all")


class Sized(NamedTuple):
    """A list from all rows, and how the resamples' lists of its size did, against their own."""

    columns: list[str]
    score: float
    change: Estimate
    band: Estimate  # the score's own interval


class Findings:
    """A finished study, the list that it supports, and further tests of that list on its splits.

    `models` are those behind the score, the commonest first, each with its count of resamples.
    """

    def __init__(self, study: Study, results: Results, all_rows: AllRows, fdr: float) -> None:
        self.plan = plan = study.plan
        self.dataset = plan.datasets[0]
        self.held_out = HeldOut(plan, results)
        self.choice = Choice(plan, results, self.held_out.chosen.index, all_rows)
        self.resamples = self._examine(study)
        self.fdr, self.q_values = fdr, all_rows.q_values
        self.related = self.choice.named(np.flatnonzero(self.q_values <= fdr))

        evaluator = plan.methods[0].evaluator.for_target(self.dataset.y)
        self.aim = plan.methods[0].evaluator.aim
        self.positive = self.dataset.classes[-1] if self.aim in ONE_CLASS_SCORERS else None
        self.models = Counter(resample.model for resample in self.resamples).most_common()
        self.chooses_model = self.models[0][0] != (evaluator.title or evaluator.name)
        self.families = resamples.family_titles(self.dataset.task)
        self.verdict = judge(self.held_out, list(self._attempts()), self._printed())

    def _attempts(self) -> Iterator[Attempt]:
        held_out = self.held_out
        yield Attempt(self.models[0][0], True, held_out.chosen)
        yield Attempt(self.models[0][0], False, held_out.every)
        for (family, title), name in product(self.families.items(), _BOTH):
            scores = self._evidence(it.by_model[family][name] for it in self.resamples)
            yield Attempt(title, name == "selected", scores)

    def _printed(self) -> list[pd.DataFrame]:
        by_model = zip(*(resample.printed for resample in self.resamples), strict=True)
        return list(map(self._evidence, by_model))

    def _evidence(self, scores: Iterable[Scores]) -> pd.DataFrame:
        """A row for each resample, in the measures that can show a signal."""
        columns = list({self.held_out.evidence.column, self.held_out.usual.column})
        return pd.DataFrame(list(scores), columns=columns, dtype=float)

    def _examine(self, study: Study) -> list[Resample]:
        held_out, choice = self.held_out, self.choice
        wanted = {it.column.removeprefix("test_") for it in (*held_out.shown, held_out.evidence)}
        explained = np.isin(np.arange(len(choice.mask)), choice.by_share[:MOST_EXPLAINED])
        tries = max(_DROP_RESAMPLES, _DROP_ROWS / held_out.chosen.n_test.mean())
        dropped = choice.tested & explained & (choice.tested.cumsum(axis=0) <= tries)
        dropped[choice.tested.sum(axis=1) == 1] = False  # nothing would be left
        folds, tasks = max(1, self.plan.folds[0]), []
        for at, run in enumerate(held_out.chosen.index):
            job = Examination(
                masks=pack_masks(np.vstack((choice.mask, choice.tested[at], choice.fronts[at]))),
                measures=tuple(sorted(wanted)),
                sizes=tuple(choice.sizes),
                dropped=tuple(np.flatnonzero(dropped[at]).tolist()),
                keeps_predictions=at < folds,  # so that each row is in the figures once
            )
            tasks.append(Task(dataset=0, run=int(run), method=0, job=job))
        return list(map(Resample.of, study.compute(tasks, "Step 3 of 3, comparing lists")))

    def _values(self, scores: Iterable[Scores], column: str | None = None) -> pd.Series:
        column = column or self.held_out.measure.column
        return pd.Series([it.get(column) for it in scores], dtype=float)

    def by_model(self, family: str, name: str, column: str | None = None) -> pd.Series:
        """A family's scores with the list `selected`, with `all`, or with a rival's list."""
        return self._values((it.by_model[family][name] for it in self.resamples), column)

    def gain_under(self, family: str) -> Estimate:
        selected, every = (self.by_model(family, name) for name in _BOTH)
        return self.held_out.difference(selected, every)

    def _beside_list(self, scores: Iterable[Scores], column: str) -> pd.Series:
        """These scores as if from all the rows: on a tall table, they come from a sample."""
        changes = self._values(scores, column) - self._values(
            (it.score for it in self.resamples), column
        )
        return changes + self.held_out.chosen[column].to_numpy()

    def _at_size(self, size: int, column: str) -> pd.Series:
        # The list and all columns have their scores already, and one page gives each only one.
        if size == len(self.choice.selected):
            return self.held_out.chosen[column]
        if size == len(self.choice.mask):
            return self.held_out.every[column]
        return self._beside_list((it.by_size[size] for it in self.resamples), column)

    @cached_property
    def curve(self) -> list[Sized]:
        """Lists by size, the smallest first. Each holds the one before."""
        held_out, measure, found = self.held_out, self.held_out.measure, []
        for size in self.choice.sizes:
            scores = self._at_size(size, measure.column)
            change = held_out.difference(scores, held_out.chosen[measure.column])
            if np.isfinite(change.mean):
                score = min(held_out.score + change.mean, 1.0)
                band = held_out.interval(scores, measure)
                found.append(Sized(self.choice.resized(size), score, change, band))
        return found

    @cached_property
    def near_perfect(self) -> list[str]:
        """The shortest part of the list that leaves almost no error on unseen rows, if any."""
        column = self.held_out.usual.column
        guess = chance.guessing(self.dataset, column)
        for size in self.choice.sizes if self.verdict.usable else ():
            is_near = self._at_size(size, column).mean() - guess >= NEARLY * (1 - guess)
            if is_near and size <= len(self.choice.selected):
                return sorted(self.choice.resized(size), key=self.dataset.feature_names.index)
        return []

    @cached_property
    def kept_alone(self) -> dict[str, pd.Series]:
        """By shown measure, the scores of the columns under `keep`, with no others."""
        scores = [it.kept_alone for it in self.resamples]
        if sum(map(bool, scores)) < 2:
            return {}
        return {it.column: self._beside_list(scores, it.column) for it in self.held_out.shown}

    @property
    def gain_over_kept(self) -> Estimate | None:
        column = self.held_out.measure.column
        if not self.kept_alone:
            return None
        return self.held_out.difference(self.held_out.chosen[column], self.kept_alone[column])

    @cached_property
    def leaner(self) -> Sized | None:
        """The shortest list from which on every size scored as well as the whole search."""
        shortest, size = None, len(self.choice.selected)
        for sized in reversed([it for it in self.curve if len(it.columns) < size]):
            if sized.change.mean < 0 or not self.verdict.usable:
                break
            shortest = sized
        return shortest

    @cached_property
    def columns(self) -> dict[str, dict[str, Any]]:
        """For each chosen column, the most often chosen first: what is known of it."""
        choice, names = self.choice, self.dataset.feature_names
        alike = associations.substitutes(self.dataset, choice.mask)
        return {
            names[at]: {
                "chosen_in": float(choice.shares[at]),
                "direction": associations.direction(self.dataset, at)._asdict(),
                "cost_of_dropping": self._cost_of_dropping(at),
                "substitutes": {names[other]: float(r) for other, r in alike.get(at, ())},
            }
            for at in choice.by_share.tolist()
        }

    def _cost_of_dropping(self, feature: int) -> float:
        if len(self.choice.selected) == 1:
            return self.held_out.score - chance.guessing(self.dataset, self.held_out.measure.column)
        tested = [it for it in self.resamples if feature in it.without]
        without = self._values(it.without[feature] for it in tested)
        return float((self._values(it.score for it in tested) - without).mean())
