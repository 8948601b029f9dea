"""One entry of a spec's `datasets`, and how entries become files and named sets."""

import codecs
import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    StrictBool,
    StrictInt,
    field_validator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from evofs.core.errors import InputError, suggest
from evofs.core.table import Task
from evofs.data.patterns import absolute, is_pattern, matching_files
from evofs.data.sets.catalogue import SUITES, catalogue, matching_sets, members

Format = Literal[
    "csv", "excel", "parquet", "arff", "keel", "mat", "libsvm", "npz", "stata", "spss", "sas"
]
Column = str | StrictInt
_LISTED = BeforeValidator(lambda value: [value] if isinstance(value, str | int | float) else value)
ColumnList = Annotated[tuple[Column, ...], _LISTED]
Marks = Annotated[tuple[str | float, ...], _LISTED]
PATH_KEYS = ("path", "test_path", "labels_path")


class DatasetSpec(BaseModel):
    """A data set, and how to read it. Columns go by name or by position, counted from 0."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str | None = Field(default=None, min_length=1, description="What the results call it.")
    path: str | None = Field(
        default=None, description="The file, or a pattern such as sets/*.csv, relative to the spec."
    )
    source: str | None = Field(
        default=None, description="A named set or suite, in place of a file."
    )
    data: SkipJsonSchema[Any] = Field(default=None, exclude=True, repr=False)
    test_path: str | None = Field(default=None, description="A file of held-out rows.")
    test_data: SkipJsonSchema[Any] = Field(default=None, exclude=True, repr=False)
    labels_path: str | None = Field(default=None, description="A file that holds the target.")

    target: Column | None = Field(default=None, description="The column to predict.")
    task: Task | None = Field(default=None, description="Overrides what the target suggests.")
    positive: Column | None = Field(
        default=None, description="Of two classes, the one that recall, precision and f1 aim at."
    )
    groups: Column | None = Field(default=None, description="Rows that agree here stay together.")
    time: StrictBool | Column | tuple[Column, ...] | None = Field(
        default=None,
        description="Test on later rows, by these columns; true is file order, false is never.",
    )
    gap: StrictInt = Field(default=0, ge=0, description="Rows left out before the later rows.")
    feature_groups: dict[str, ColumnList] = Field(
        default={}, description="By name, columns that are chosen or dropped together."
    )
    as_is: bool | None = Field(
        default=None,
        description="Use the table as published: nothing is left out, grouped or asked.",
    )
    keep_extremes: bool = Field(
        default=False,
        description="Wild target values, stray labels and numbers such as -999 are real values.",
    )
    ignore: ColumnList = Field(default=(), description="Columns to leave out.")
    keep: ColumnList = Field(default=(), description="Columns that every subset holds.")
    include: ColumnList = Field(default=(), description="Identifiers or dates to use as features.")
    categorical: ColumnList = Field(default=(), description="Columns whose values are only labels.")
    missing: Marks | dict[str, Marks] = Field(
        default=(),
        description="More words or numbers that mark a missing cell, or those by column.",
    )
    exact_labels: bool = Field(
        default=False, description="Tell labels apart by spelling; NA is a label."
    )

    format: Format | None = Field(default=None, description="Overrides the guess from the file.")
    sheet: Column | None = Field(default=None, description="The sheet of an Excel workbook.")
    header: bool | None = Field(default=None, description="Whether the first row holds names.")
    skip_lines: Annotated[tuple[PositiveInt, ...], _LISTED] = Field(
        default=(), description="Lines of the file to pass over, counted from 1."
    )
    delimiter: str | None = Field(default=None, pattern=r'^[^\r\n"]$', description="Between cells.")
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark.")
    encoding: str | None = Field(default=None, description="Of a text file, such as 'cp1251'.")
    day_first: bool | None = Field(default=None, description="Whether 01/02/2024 is in February.")
    transpose: bool = Field(default=False, description="The file has one feature a row.")

    @model_validator(mode="before")
    @classmethod
    def _spell_out(cls, entry: Any) -> Any:
        if isinstance(entry, str | os.PathLike):
            entry = {"path": entry}
        elif not isinstance(entry, dict):
            return {"data": entry}
        for key in entry:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggest(key, cls.model_fields)}")
        entry = dict(entry)
        if isinstance(entry.get("path"), str) and members(entry["path"]):
            entry["source"] = entry.pop("path")
        if all(entry.get(key) is None for key in ("path", "source", "data")):
            entry["source"] = entry.pop("name", None)
        return entry

    @field_validator(*PATH_KEYS, mode="before")
    @classmethod
    def _path_as_text(cls, path: Any) -> Any:
        return os.fspath(path) if isinstance(path, os.PathLike) else path

    @field_validator("delimiter", mode="before")
    @classmethod
    def _tab_as_typed(cls, delimiter: Any) -> Any:
        return "\t" if delimiter in (r"\t", "tab") else delimiter

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            codecs.lookup(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"unknown encoding {encoding!r}") from None
        return encoding

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if sum(origin is not None for origin in (self.path, self.source, self.data)) != 1:
            raise ValueError("a data set needs either a 'path' or the name of a known set")
        is_pair = isinstance(self.data, tuple | list) and len(self.data) == 2
        if not (self.data is None or is_pair or hasattr(self.data, "columns")):
            raise ValueError("a data set is a name, a path, a DataFrame or an (X, y) pair")
        return self

    @property
    def time_columns(self) -> tuple[str | int, ...]:
        """The columns that `time` names, such as a year and a month."""
        if self.time is None or isinstance(self.time, bool):
            return ()
        return self.time if isinstance(self.time, tuple) else (self.time,)

    @property
    def is_as_published(self) -> bool:
        """What `as_is` says. By default, it holds for the named sets."""
        return self.source in catalogue() if self.as_is is None else self.as_is

    @property
    def label(self) -> str:
        """The name given, or else one made from the origin."""
        if self.path and not self.name:
            return _stem(self.path)
        return self.name or self.source or "data"


def resolve_datasets(
    entries: Iterable[Any], folder: str | os.PathLike[str], must_exist: bool = True
) -> list[DatasetSpec]:
    """One spec a data set, with absolute paths and a name of its own. No data is read.

    A suite or a pattern gives one for each of its sets. Unless they `must_exist`, the paths are
    taken as they are.
    """
    specs, folder = [], Path(folder)
    for spec in map(DatasetSpec.model_validate, entries):
        if spec.source is not None:
            own = _named_sets(spec, spec.source)
        elif must_exist and spec.path and is_pattern(spec.path, folder):
            own = _matches(spec, spec.path, folder)
        else:
            own = [spec]
        for it in own:
            paths = {key: _find(getattr(it, key), folder) for key in PATH_KEYS if must_exist}
            specs.append(it.model_copy(update=paths))
    given = Counter(spec.name for spec in specs if spec.name)
    for name, count in given.items():
        if count > 1:
            raise InputError(f"{count} data sets are named {name!r}. Give each its own 'name'.")
    names = iter(distinct([spec.label for spec in specs if not spec.name], taken=given))
    return [spec.model_copy(update={"name": spec.name or next(names)}) for spec in specs]


def _named_sets(spec: DatasetSpec, written: str) -> list[DatasetSpec]:
    """A `name` takes the place of the set's, or of its suite's."""
    if not (sources := members(written) or matching_sets(written)):
        raise InputError(
            f"There is no data set named {written!r}; a file goes under 'path'. "
            + _nearest(written, [])
        )
    specs = []
    for source in sources:
        name = spec.name
        if name and len(sources) > 1:
            name = f"{name}/{source.partition('/')[2]}"
        specs.append(spec.model_copy(update={"path": None, "source": source, "name": name}))
    return specs


def _matches(spec: DatasetSpec, pattern: str, folder: Path) -> list[DatasetSpec]:
    """One for each file, or else for each named set. Several go by `name` as by a suite's."""
    second_files = [absolute(it, folder) for it in (spec.test_path, spec.labels_path) if it]
    files = [file for file in matching_files(pattern, folder) if file not in second_files]
    if not files and matching_sets(pattern):
        return _named_sets(spec, pattern)
    if not files:
        raise InputError(f"No data file matches the pattern {absolute(pattern, folder)}.")
    specs = []
    for file, label in zip(files, _labels(files), strict=True):
        name = spec.name
        if name and len(files) > 1:
            name = f"{name}/{label}"
        elif not name and label != _stem(file.name):
            name = label
        specs.append(spec.model_copy(update={"path": str(file), "name": name}))
    return specs


def _labels(files: list[Path]) -> list[str]:
    """Each file's stem, or what tells it from its namesakes: their folders, and then suffixes."""
    namesakes = defaultdict(list)
    for file in files:
        namesakes[_stem(file.name)].append(file)
    labels = {}
    for stem, own in namesakes.items():
        folders = Counter(file.parent for file in own)
        shared = os.path.commonpath(list(folders))
        for file in own:
            name = stem if folders[file.parent] == 1 else file.name
            labels[file] = (file.parent / name).relative_to(shared).as_posix()
    return [labels[file] for file in files]


def _stem(path: str) -> str:
    return Path(path.removesuffix(".gz")).stem


def distinct(names: list[str], taken: Iterable[str] = ()) -> list[str]:
    """`names` with _2, _3 ... added to those that came before, and f0, f1 ... for blank ones."""
    names = [name or f"f{at}" for at, name in enumerate(names)]
    seen, written, result = set(taken), set(names), []
    copies: dict[str, int] = {}
    for name in names:
        new = name
        while new in seen or (new != name and new in written):
            copies[name] = copies.get(name, 1) + 1
            new = f"{name}_{copies[name]}"
        seen.add(new)
        result.append(new)
    return result


def _find(written: str | None, folder: Path) -> str | None:
    if written is None:
        return None
    path = absolute(written, folder)
    try:
        if path.is_file():
            return str(path)
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file in it.")
        beside = list(path.parent.iterdir()) if path.parent.is_dir() else []
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    files = [str(Path(written).with_name(file.name)) for file in beside if file.is_file()]
    raise InputError(
        f"{written!r} is not a named data set, and there is no file {path}. "
        + _nearest(written, files)
    )


def _nearest(word: str, files: list[str]) -> str:
    in_suites = [name for name in catalogue() if name.endswith(f"/{word.lower()}")]
    return suggest(in_suites[0] if in_suites else word, [*files, *SUITES, *catalogue()])
