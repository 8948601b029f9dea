"""Marks a whole folder, ranks the files that passed, and writes the tables."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import pandas as pd

from evofs.report.prose.text import printable
from evofs.report.statistics import settled
from evofs.study.storage.folder import Folder
from evofs.testing.grading.course import YARDSTICK, Prepared, Score
from evofs.testing.grading.handins import Handins
from evofs.testing.grading.marking import Grade, TimeLimits, mark

OUTPUTS = ("grades.csv", "race.csv")
_MEANS = ["fitness", "wins", "test_score", "n_selected", "evaluations"]
_COLUMNS = ["file", "name", "status", "problem", "fitness", "rank", *_MEANS[1:], "note"]
# A file gets this many seconds, and this many times what the yardstick's race took.
_FILE_SECONDS, _TIMES_YARDSTICK = 30, 10
_LEAST_SPENT = 0.5  # of the budget; less suggests a `return` or `break` inside the loop


class Tables(NamedTuple):
    """`grades` has a row for each file, `rivals` one for each rival, and `race` both by set."""

    grades: pd.DataFrame
    rivals: pd.DataFrame
    race: pd.DataFrame

    def write(self, folder: Folder) -> None:
        for name, table in zip(OUTPUTS, (self.grades, self.race), strict=True):
            folder.write_csv(name, table)


def time_limits(prepared: Prepared, timeout: float, for_file: float | None) -> TimeLimits:
    """They allow for a slow evaluator, by what the yardstick's runs took."""
    seconds = [score.seconds for score in prepared.rivals[YARDSTICK]]
    usual = max(_FILE_SECONDS, 2 * timeout) + _TIMES_YARDSTICK * sum(seconds)
    return TimeLimits(timeout, timeout + 2 * max(seconds), for_file or usual)


def mark_all(
    handins: Handins, prepared: Prepared, limits: TimeLimits, jobs: int
) -> Iterator[Grade]:
    """Each file's grade, with `jobs` files at a time."""
    for file, reason in handins.skipped.items():
        yield Grade(printable(file.as_posix()), status="skipped", problem=printable(reason))
    with ThreadPoolExecutor(jobs) as threads:  # each of which only waits for a process
        marking = partial(mark, handins.folder, payload=prepared.payload, limits=limits)
        yield from threads.map(marking, handins.to_mark)


def tabulate(grades: list[Grade], prepared: Prepared) -> Tables:
    yardstick = prepared.rivals[YARDSTICK]
    rows, rivals, race = [], [], []
    allowed = _overall(_by_set(yardstick, yardstick))["evaluations"]
    for name, scores in prepared.rivals.items():
        by_set = _by_set(scores, yardstick)
        rivals.append({"name": name, **_overall(by_set)})
        race.append(by_set.assign(file="", name=name))
    for grade in sorted(grades, key=lambda grade: grade.file):
        rows.append(dict(vars(grade)))
        if grade.scores:
            by_set = _by_set(grade.scores, yardstick)
            rows[-1] |= _overall(by_set)
            if (share := rows[-1]["evaluations"] / allowed) < _LEAST_SPENT:
                rows[-1]["note"] = f"{grade.note} It spent only {share:.0%} of the budget.".strip()
            race.append(by_set.assign(file=grade.file, name=grade.name))
    table = pd.DataFrame(rows, columns=_COLUMNS, dtype=object).astype(dict.fromkeys(_MEANS, float))
    table["rank"] = table.fitness.rank(method="min").astype("Int64")
    return Tables(
        table, pd.DataFrame(rivals), pd.concat(race)[["file", "name", "dataset", *_MEANS]]
    )


def _by_set(scores: list[Score], yardstick: list[Score]) -> pd.DataFrame:
    """Means over the runs. `wins` is the share in which it is fitter than the yardstick."""
    runs = pd.DataFrame(scores)
    runs["wins"] = settled(runs.fitness) < settled([score.fitness for score in yardstick])
    means = runs.groupby("dataset", sort=False)[_MEANS].mean()
    means[_MEANS] = settled(means)
    return means.reset_index()


def _overall(by_set: pd.DataFrame) -> dict[str, float]:
    """Each data set counts once, however many runs it has."""
    return dict(zip(_MEANS, settled(by_set[_MEANS].mean()).tolist(), strict=True))
