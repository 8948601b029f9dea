"""The spec of a study: its keys, their defaults, and reading one from a file."""

import json
import math
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    ValidationError,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from evofs.core.budget import Budget
from evofs.core.errors import InputError, explain, suggest
from evofs.data import DatasetSpec
from evofs.data.preparation import Scale
from evofs.study.spec.report_settings import ReportSettings

FITNESS = "fitness"
_USUAL_RUNS = 30
_MOST_TRIALS = 10_000
_DEEPEST, _MOST_BITS = 40, 128


def _as_list(value: Any) -> Any:
    """One entry may stand for a list of one. A tuple that begins with a table is an (X, y) pair."""
    is_pair = isinstance(value, tuple) and len(value) == 2 and _is_table(value[0])
    return value if isinstance(value, list | tuple) and not is_pair else [value]


def _is_table(value: Any) -> bool:
    return isinstance(value, list) or hasattr(value, "shape")


def _slot(*kinds: str) -> WithJsonSchema:
    """Components are built later, once the spec's plugins are loaded."""
    return WithJsonSchema({"x-evofs-kinds": list(kinds)})


_LISTED = BeforeValidator(_as_list)
_WHOLE = BeforeValidator(lambda value: value.item() if hasattr(value, "item") else value)
Count = Annotated[int, Field(strict=True), _WHOLE]
Alpha = Annotated[float, Field(gt=0, le=1, strict=True), _WHOLE]
_Path = Annotated[str | Path | None, WithJsonSchema({"type": ["string", "null"]})]


def _limits_by_name(budget: Any) -> Budget:
    if not isinstance(budget, dict | Budget):
        raise ValueError(f'{budget!r} names no limit; write it like {{"evaluations": 1000}}.')
    return validate(Budget, budget)


class MethodSettings(BaseModel):
    """A method's keys that hold no component, beside its parameters."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    alpha: Alpha = Field(description="In place of the study's.")
    budget: Annotated[Budget, BeforeValidator(_limits_by_name)] = Field(
        description="In place of the study's."
    )
    family: str = Field("", description="Names the grid that it is a part of.")
    factors: dict[str, bool | int | float | str] = Field(
        {}, description="Its values in that grid, by key."
    )


class Folds(BaseModel):
    """Cross-validation: each row is held out once in each repetition."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    folds: Count = Field(ge=2)
    same_folds: StrictBool = Field(
        False,
        description="Every repetition has the same folds, and only the search's seed changes.",
    )


def _share_or_folds(test: Any) -> Any:
    if isinstance(test, dict):
        return validate(Folds, test)
    is_share = isinstance(test, float) and 0 < test < 1
    if is_share or isinstance(test, Folds) or (isinstance(test, str) and test == "loo"):
        return test
    raise ValueError(
        f'{test!r} is neither a share between 0 and 1, nor like {{"folds": 10}}, nor "loo".'
    )


_Test = Annotated[
    Annotated[float, Field(gt=0, lt=1)] | Folds | Literal["loo"], BeforeValidator(_share_or_folds)
]


class Tuning(BaseModel):
    """Where, and for how long, each method that has `tune` is tuned."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    datasets: Annotated[list[DatasetSpec], _LISTED] = Field(
        min_length=1, description="The sets to tune on. They may share no rows with the study's."
    )
    trials: Count = Field(
        30,
        ge=1,
        le=_MOST_TRIALS,
        description="For each method. The first is it as written.",
    )
    runs: Count = Field(3, ge=1, description="A trial's splits or repetitions on each set.")
    measure: str = Field(FITNESS, description="What decides: fitness, or a held-out measure.")
    test: _Test | None = Field(None, description="In place of the study's, for these sets.")
    max_share: Alpha | None = Field(
        None, description="The greatest mean share of features that a winner may keep."
    )


class Spec(BaseModel):
    """A study. Paths are relative to the spec file."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    json_schema: str | None = Field(
        None, alias="$schema", exclude=True, description="A schema for editors; not read."
    )
    datasets: Annotated[list[DatasetSpec], _LISTED] = Field(
        min_length=1, description="Named sets, suites or files."
    )
    methods: Annotated[list[Annotated[Any, _slot("optimizer", "local search")]], _LISTED] = Field(
        ["guided"], min_length=1, description="Each may add a label, a grid and its own settings."
    )
    defaults: dict[str, Any] = Field(
        {}, description="A parameter for every method that has it and does not set it."
    )
    evaluator: Annotated[Any, _slot("evaluator")] = Field(
        "knn", description="Scores masks on training rows, and gives the held-out model."
    )
    alpha: Alpha = Field(0.99, description="The weight of the loss against the size.")
    objective: Annotated[Any, _slot("objective")] = Field(
        "weighted", description="Turns a subset's loss into its fitness."
    )
    budget: Annotated[Budget, BeforeValidator(_limits_by_name)] = Field(
        default_factory=Budget, description="The first limit reached ends a run."
    )
    test: _Test = Field(
        0.34, description='The share of rows held out, {"folds": 10}, or "loo" for leave-one-out.'
    )
    scale: Scale = Field("minmax", description="Fitted on each run's training rows.")
    min_features: Count = Field(1, ge=1, description="The smallest subset allowed.")
    max_features: Count | None = Field(None, ge=1, description="The largest subset allowed.")
    runs: Count = Field(
        _USUAL_RUNS, ge=1, description="Splits of each set; with folds, repetitions of all folds."
    )
    seed: Count = Field(0, ge=0, description="Fixes every split and every search.")
    tuning: Tuning | None = Field(None, description="Where the methods with `tune` are tuned.")
    reference: str | None = Field(
        None, description="The method that the others are tested against."
    )
    measures: Annotated[list[Annotated[Any, _slot("measure")]], _LISTED] = Field(
        [], description="Held-out measures beside the standard ones."
    )
    models: Annotated[list[Annotated[Any, _slot("evaluator")]], _LISTED] = Field(
        [], description="Other models to score each chosen subset under. Each may add a label."
    )
    pareto: bool = Field(
        False, description="Score each run's Pareto front, and give its hypervolume and IGD."
    )
    diversity: bool = Field(False, description="Record each iteration's population diversity.")
    published: _Path = Field(
        None, description="A CSV of dataset, method, measure and mean, to show beside the study's."
    )
    report: ReportSettings = Field(
        default_factory=ReportSettings, description="How the results are judged and drawn."
    )
    plugins: Annotated[list[Annotated[Any, WithJsonSchema({"type": "string"})]], _LISTED] = Field(
        [], description="Python files or module names. Their code is run."
    )
    output: _Path = Field(None, description='The results folder; "results" for a spec file.')

    @field_validator("tuning", mode="before")
    @classmethod
    def _tuning_by_name(cls, tuning: Any) -> Any:
        if not isinstance(tuning, dict | Tuning | None):
            raise ValueError(f'{tuning!r} names no key; write it like {{"datasets": ["wine"]}}.')
        return None if tuning is None else validate(Tuning, tuning)

    @field_validator("report", mode="before")
    @classmethod
    def _settings_by_name(cls, report: Any) -> Any:
        if not isinstance(report, dict | ReportSettings):
            raise ValueError(f'{report!r} names no setting; write it like {{"measure": "auc"}}.')
        return validate(ReportSettings, report)

    @field_validator("output", "published", mode="before")
    @classmethod
    def _a_path(cls, path: Any) -> Any:
        if path is None or (path and isinstance(path, str | Path) and "\0" not in str(path)):
            return path
        raise ValueError(f"{path!r} is not a path.")

    @model_validator(mode="after")
    def _settle(self) -> "Spec":
        if self.max_features is not None and self.max_features < self.min_features:
            raise ValueError(
                f"max_features is {self.max_features}, but min_features is {self.min_features}."
            )
        if not isinstance(self.test, float) and "runs" not in self.model_fields_set:
            runs = math.ceil(_USUAL_RUNS / self.test.folds) if isinstance(self.test, Folds) else 1
            object.__setattr__(self, "runs", runs)
        return self


@contextmanager
def at_place(place: object) -> Iterator[None]:
    """Say where in a spec bad input was found."""
    try:
        yield
    except InputError as error:
        if place is None:
            raise
        raise InputError(f"{place}: {error}") from error.__cause__


def validate(model: type[BaseModel], given: Any) -> Any:
    """`given` as this model, or an `InputError` that explains its first fault."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        keys = [field.alias or name for name, field in model.model_fields.items()]
        raise InputError(explain(error, keys)) from None


def parse_spec(given: Any) -> Spec:
    """The spec that a dict describes."""
    if isinstance(given, Spec):
        return given
    if not isinstance(given, Mapping):
        raise InputError('a spec is an object with keys, such as {"datasets": ["wine"]}.')
    _check_size(given)
    return validate(Spec, dict(given))


def _check_size(value: Any, depth: int = 0) -> None:
    """Refuse what would overflow Python's stack, or its limit on the digits of a number."""
    if depth > _DEEPEST:
        raise InputError(f"it is nested more than {_DEEPEST} deep.")
    if isinstance(value, int) and value.bit_length() > _MOST_BITS:
        raise InputError(f"it has a number that is too large: the limit is 2^{_MOST_BITS}.")
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            _check_size(item, depth + 1)


def read_spec(path: Path) -> Spec:
    """The spec in a JSON file."""
    try:
        given = json.loads(
            path.read_bytes(),
            object_pairs_hook=_without_repeats,
            parse_int=lambda digits: int(digits[:50]),  # still too large, but `int` can read it
        )
    except FileNotFoundError:
        beside = [file.name for file in path.parent.glob("*.json")]
        hint = f" {suggest(path.name, beside)}" if beside else ""
        raise InputError(f"there is no such file.{hint}") from None
    except OSError as error:
        raise InputError(f"{os.strerror(error.errno or 0)}.") from None
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text. Save the spec as UTF-8.") from None
    except RecursionError:
        raise InputError("it is nested too deeply.") from None
    except json.JSONDecodeError as error:
        line = error.doc.split("\n")[error.lineno - 1][max(0, error.colno - 60) :][:100].strip()
        uses = {".json": "", ".py": f"\nFor a plugin, use: evofs check {path}"}
        use = uses.get(path.suffix, f"\nFor a table, use: evofs select {path}")
        raise InputError(
            f"not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}."
            f"\n    {line}{use}"
        ) from None
    return parse_spec(given)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise InputError(f"duplicate key {key!r}: it appears {count} times in one object.")
    return dict(pairs)
