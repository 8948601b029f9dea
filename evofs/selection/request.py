"""From the options to a table, and the spec of a study that suits it."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError

from evofs.core.errors import InputError, explain
from evofs.core.limits import Limits
from evofs.data import (
    Dataset,
    DatasetSpec,
    load_dataset,
    outer_split,
    resolve_datasets,
    source_table,
)
from evofs.data.cells.spelling import is_number
from evofs.data.readers.arff import label_files
from evofs.problem.evaluator_choice import choose_evaluator
from evofs.problem.problem import DEFAULT_OPTIMIZER
from evofs.report.prose.text import counted
from evofs.selection.cohort import with_cohort
from evofs.study.spec.schema import parse_spec

if TYPE_CHECKING:
    import pandas as pd

_LISTS = ("ignore", "keep", "include", "categorical")
ONE_CLASS_SCORERS = (
    "recall",
    "precision",
    "f1",
    "jaccard",
    "average_precision",
    "positive_likelihood_ratio",
    "neg_negative_likelihood_ratio",
)
_FOLDS = 5
_REPETITIONS = ((500, 4), (20_000, 2))  # under so many rows; small folds give noisy scores
_MANY_CELLS = 1_000_000  # twice the resamples would double the wait, for intervals 15% narrower
_PERIOD_ROWS = 15  # a period's R² is against its own variance, so few rows make it far too low
_MODEL_EVALUATIONS = 200  # each fits a model five times, where k-NN takes microseconds


class Request(NamedTuple):
    """A table, read once, and its study.

    `copy` says where the bytes that were read are kept, and `sources` where they came from.
    `with_cohort` is the table followed by the rows of the test table, if there is one.
    """

    spec: dict[str, Any]
    dataset: Dataset
    copy: DatasetSpec
    sources: list[str]
    fdr: float
    with_cohort: Dataset | None

    def cells(self, names: Sequence[str]) -> pd.DataFrame:
        """The user's own cells of these features and the target, whatever became of the file."""
        return source_table(self.copy, names)


class Choices(BaseModel):
    """The options that do not describe the table. None stands for the default."""

    model_config = ConfigDict(extra="forbid")

    min_features: PositiveInt | None = None
    max_features: PositiveInt | None = None
    seed: NonNegativeInt | None = None
    evaluations: PositiveInt | None = None
    fdr: float = Field(default=0.1, gt=0, lt=1)
    optimizer: Any = None
    evaluator: Any = None
    estimator: Any = None
    scoring: Any = None
    test: Any = None


@contextmanager
def read_request(**options: Any) -> Iterator[Request]:
    """`options` are `Choices`, and the settings of a data set."""
    choices, data = _parted(options)
    origin = _origin(data)
    stamps = _stamps(origin)
    origin, dataset = _load(origin, data)
    if len(dataset.classes) == 2 and choices.scoring in ONE_CLASS_SCORERS:
        positive = _likely_positive(dataset) if origin.positive is None else origin.positive
        origin = origin.model_copy(update={"positive": positive})
        if origin.positive == dataset.classes[0]:
            dataset = replace(dataset, y=1 - dataset.y, classes=dataset.classes[::-1])
    entry = origin.model_dump(mode="json", exclude_defaults=True)
    spec = _spec(entry if origin.data is None else entry | {"data": origin.data}, dataset, choices)
    sources, both = [getattr(origin, key) for key in stamps], None
    if isinstance(choices.test, str | os.PathLike):
        sources.append(os.fspath(choices.test))
    if choices.test is not None:
        both = with_cohort(origin, dataset, choices.test)
    with tempfile.TemporaryDirectory(prefix="evofs-") as folder:
        copies = {key: _copied(getattr(origin, key), Path(folder, key)) for key in stamps}
        if _stamps(origin) != stamps:
            raise InputError(f"{origin.path} changed while it was being read. Try again.")
        yield Request(spec, dataset, origin.model_copy(update=copies), sources, choices.fdr, both)


def _parted(options: dict[str, Any]) -> tuple[Choices, dict[str, Any]]:
    """The choices, and the data set's entry."""
    settings = DatasetSpec.model_fields.keys() - {"test_path", "test_data"}
    given = {key: value for key, value in options.items() if value is not None}
    try:
        choices = Choices(**{key: given[key] for key in given if key not in settings})
    except ValidationError as error:
        message = explain(error, [*Choices.model_fields, *settings])
        raise InputError(re.sub(r"^(\w+)(?= cannot)", r"`\1`", message)) from None
    return choices, {key: given[key] for key in given if key in settings}


def _load(origin: DatasetSpec, data: dict[str, Any]) -> tuple[DatasetSpec, Dataset]:
    """A comma may be part of a column's name, so it parts names only if that reading fails."""
    try:
        return origin, load_dataset(origin)
    except InputError:
        lists = {key: getattr(origin, key) for key in _LISTS} | {"time": origin.time_columns}
        parted = {key: _at_commas(names) for key, names in lists.items()}
        if not (changed := {key: parted[key] for key in lists if parted[key] != lists[key]}):
            raise
    origin = _origin(data | changed)
    return origin, load_dataset(origin)


def _at_commas(columns: Sequence[str | int]) -> tuple[str | int, ...]:
    parts = (column.split(",") if isinstance(column, str) else [column] for column in columns)
    return tuple(chain.from_iterable(parts))


def _stamps(origin: DatasetSpec) -> dict[str, tuple[int, int]]:
    """The size and time of each file, by its setting."""
    paths = {key: getattr(origin, key) for key in ("path", "labels_path")}
    found = {key: Path(path).stat() for key, path in paths.items() if path}
    return {key: (stat.st_size, stat.st_mtime_ns) for key, stat in found.items()}


def _copied(path: str, folder: Path) -> str:
    folder.mkdir()
    for file in label_files(Path(path)):
        shutil.copyfile(file, folder / file.name)
    return str(shutil.copyfile(path, folder / Path(path).name))


def _spec(entry: dict[str, Any], dataset: Dataset, choices: Choices) -> dict[str, Any]:
    evaluator = choose_evaluator(dataset.y, choices.evaluator, choices.estimator, choices.scoring)
    settings = choices.model_dump(
        include={"min_features", "max_features", "seed"}, exclude_none=True
    )
    rows, evaluations = len(dataset.y), choices.evaluations
    # Checked here too, since a study's messages would begin with its method and data set.
    evaluator.for_target(dataset.y)
    sizes = settings.get("min_features", 1), settings.get("max_features")
    Limits(len(dataset.feature_names), *sizes, dataset.keep)
    repetitions = next((count for most, count in _REPETITIONS if rows < most), 1)
    spec: dict[str, Any] = {
        "datasets": [entry],
        "methods": [choices.optimizer or evaluator.default_optimizer or DEFAULT_OPTIMIZER],
        "evaluator": evaluator.spec(),
        "scale": evaluator.default_scale,
    }
    if evaluator.slow or dataset.values.size > _MANY_CELLS:
        repetitions = min(repetitions, 2)
    if evaluator.slow:
        evaluations = _MODEL_EVALUATIONS if evaluations is None else evaluations
    if evaluations is not None:
        spec["budget"] = {"evaluations": evaluations}
    return spec | {"test": {"folds": _folds(dataset)}, "runs": repetitions} | settings


def _folds(dataset: Dataset) -> int:
    """Five, or as many as the rows, groups and times allow."""
    folds = min(_FOLDS, len(dataset.y) // 2, dataset.most_folds)
    if dataset.members is not None and dataset.n_independent < 3:
        raise InputError(
            f"{dataset.name}: its rows are in {counted(dataset.n_independent, 'group')}, but 3 are "
            "needed: one to learn from, one to choose columns on, and one to test on. Name a "
            "column with more values under `groups` or, if new rows will come from the same "
            "groups, leave that out."
        )
    if folds < 2:
        raise InputError(
            f"{dataset.name}: it has too few rows or times to learn from some and test on others."
        )
    if dataset.classes or not dataset.in_time_order:
        return folds
    tested = sum(len(outer_split(dataset, folds, (0,), fold)[1]) for fold in range(folds))
    return min(folds, max(2, tested // _PERIOD_ROWS))


def _likely_positive(dataset: Dataset) -> str:
    """The larger of two numbers, "yes" or "true", or else the rarer class."""
    first, second = dataset.classes
    if all(map(is_number, dataset.classes)) or second.lower() in ("yes", "y", "true"):
        return second
    return first if dataset.y.mean() > 0.5 else second


def _origin(data: dict[str, Any]) -> DatasetSpec:
    """The entry with absolute paths."""
    try:
        entries = parse_spec({"datasets": [data]}).datasets
    except InputError as error:
        raise InputError(
            re.sub(r"^datasets\[0\]\.(\w+)", r"`\1`", str(error)).removeprefix("datasets[0]: ")
        ) from None
    origin, *others = resolve_datasets(entries, Path.cwd())
    if others:
        named = str(data.get("path") or data.get("source"))
        raise InputError(f"{named!r} stands for {len(others) + 1} data sets; select takes one.")
    return origin
