"""journal.jsonl: the record of a results folder. Lines are only ever added.

Each line is a JSON object. By its `record`, the other keys are:

evofs journal   The first line: `format`.
dataset         `fingerprint`, a digest of the contents; `rows`, `task`, `feature_names`, `classes`,
                `grouped`, `fixed_test`, `in_time_order`, `n_independent` and `rarest_share`.
study           `versions`, `spec`, `splits`, `methods`, `measures`, `published`, any `tuning`, and
                `fresh_starts` after --fresh. `datasets` gives each set's `fingerprint`,
                `seed_word`, `scoring`, any `folds` and, by method, `keys`. The last is current.
run             `key`, `run`, the recorded measures of runs.csv, and `selected`. `history` has the
                evaluation and fitness at each gain. `front` has `loss`, `masks` and perhaps
                `scores`. It may also have `scoring`, `models`, `iterations`, `log`, `curves`, and
                the error that left it `unscored`.
scores          A finished run, scored again: `key`, `run`, `scoring`, the `test_*` measures, and
                perhaps `models`, `front` and `unscored`.
repetition      `key`, `scoring`, `repetition`, and by column its pooled `scores` and the folds'
                `pseudo_values`; the same under each of `models`; `is_whole`, or `unscored`.
fresh start     `fresh_starts`, when tuning begins under --fresh.
failure         `key`, `run`, `error` and `traceback`.
files           `key`, and the user's `files` that its runs loaded by path: pairs of a path,
                relative to the folder, and a digest.
job             `key` and `result`: further work of `evofs select`, such as its search on all rows.
advice          What `evofs select` said: `selected`; as text `answer`, `next`, `reading` and
                `sections`; and the numbers of its `charts`. It holds while it is the last line.

A run belongs to a study by its `key`: a digest of the data, the parameters, the user's code,
evofs's own source, and the versions of Python and the numerical libraries. Its `dataset` and
`method` are the names that it had then. `scoring` is a digest of `measures`, `models` and `pareto`.

`selected` is a list of positions or, for a large subset, a packed mask. Masks are packed by
`numpy.packbits`, each row XORed with the row before, then zlib and base64; `evofs.study.masks`
unpacks them. A run's `log` gives a digest for each name. The first run that has a curve holds it
in `curves`, under that digest: its stride and iterations as 64-bit integers and its values as
64-bit floats, little-endian, then zlib and base64.
"""

import json
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Any, BinaryIO, Self

import numpy as np

from evofs.core.errors import InputError
from evofs.study.spec.measures import STANDARD_COLUMNS
from evofs.study.storage.logged import LoggedCurves

FORMAT = 1
NAME = "journal.jsonl"
_HEADER = {"record": "evofs journal", "format": FORMAT}
_SYNC_SECONDS = 5  # the most work that a power cut can cost; a sync for each line would be slow
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode

Record = dict[str, Any]


class Journal:
    """The studies in order, the data sets by fingerprint, and every run by its key and number.

    With no folder, it is held in memory only.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self.studies: list[Record] = []
        self.datasets: dict[str, Record] = {}
        self.runs: dict[str, dict[int, Record]] = {}
        self.repetitions: dict[tuple[str, str | None], dict[int, Record]] = {}  # by key and scoring
        self.files: dict[str, set[tuple[str, str]]] = {}  # by key: paths, with their digests
        self.jobs: dict[str, Record] = {}  # the results of further jobs on runs
        self.fresh_starts = 0  # how often the folder was told to reuse no run
        self.curves = LoggedCurves()
        self.advice: Record | None = None  # what `evofs select` made of the latest study
        self._file: BinaryIO | None = None
        self._whole = 0  # bytes, up to the end of the last whole line
        self._synced = monotonic()
        if folder and (folder / NAME).exists():
            self._read(folder / NAME)

    @classmethod
    def of_results(cls, folder: Path) -> Self:
        """The journal of a folder that has to hold a study."""
        folder = folder.expanduser().resolve()
        journal = cls(folder.parent if folder.name == NAME else folder)
        if not journal.studies:
            raise InputError(f"{folder} is no results folder: it has no {NAME} with a study in it.")
        return journal

    def finished(self, key: str, run: int) -> bool:
        record = self.runs.get(key, {}).get(run)
        return record is not None and "error" not in record

    def is_pooled(self, key: str, scoring: str | None, repetition: int) -> bool:
        """Whether a repetition of the folds has all that this scoring measures."""
        return self.repetitions.get((key, scoring), {}).get(repetition, {}).get("is_whole", False)

    def _read(self, path: Path) -> None:
        try:
            with path.open("rb") as file:
                if not _begins(path, file.readline(4096)):
                    return
                self._whole = file.tell()
                for number, line in enumerate(file, 2):
                    if not line.endswith(b"\n"):
                        break  # torn by a crash or a full disk, or being written right now
                    self._whole += len(line)
                    try:
                        self._take(json.loads(line))
                    except (ValueError, LookupError, TypeError):
                        logging.getLogger("evofs").warning(
                            f"{path}, line {number}, is damaged and was passed over."
                        )
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None

    def _take(self, record: Record) -> None:
        self.advice = record if record["record"] == "advice" else None  # later work outdates it
        match record["record"]:
            case "run":
                # Shared keys, and an array for the history, halve a large journal's memory.
                record = {sys.intern(key): value for key, value in record.items()}
                self.curves.take(record.pop("curves", {}))
                record["history"] = np.array(record["history"], float)
                for name, changes in record.get("iterations", {}).items():
                    if isinstance(changes, list):
                        record["iterations"][name] = np.array(changes, float)
                self.runs.setdefault(record["key"], {})[record["run"]] = record
            case "scores" if self.finished(record["key"], record["run"]):
                run = self.runs[record["key"]][record["run"]]
                run.setdefault("rescored", {})[record["scoring"]] = record
            case "failure" if not self.finished(record["key"], record["run"]):
                self.runs.setdefault(record["key"], {})[record["run"]] = record
            case "repetition":
                pooled = self.repetitions.setdefault((record["key"], record["scoring"]), {})
                pooled[record["repetition"]] = record
            case "files":
                self.files.setdefault(record["key"], set()).update(map(tuple, record["files"]))
            case "job":
                self.jobs[record["key"]] = record["result"]
            case "dataset":
                self.datasets[record["fingerprint"]] = record
            case "study":
                self.studies.append(record)
                self.fresh_starts = record.get("fresh_starts", 0)
            case "fresh start":
                self.fresh_starts = record["fresh_starts"]

    @contextmanager
    def appending(self) -> Iterator[None]:
        """Within this block, `add` writes to the file. The caller holds the folder's lock."""
        if self.folder is None:
            yield
            return
        with (self.folder / NAME).open("ab", buffering=0) as self._file:
            if self._file.tell() > self._whole:
                self._file.truncate(self._whole)
            if not self._whole:
                self._write([_HEADER])
            try:
                yield
            finally:
                os.fsync(self._file.fileno())

    def add(self, records: list[Record]) -> None:
        """Put these on record. They have left this process when it returns."""
        self._write(records)
        for record in records:
            self._take(record)

    def _write(self, records: Iterable[Record]) -> None:
        if self._file is None:
            return
        rest = "".join(f"{_encode(record)}\n" for record in records).encode()
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
            if monotonic() - self._synced > _SYNC_SECONDS:
                os.fsync(self._file.fileno())
                self._synced = monotonic()
        except OSError as error:
            raise OSError(
                error.errno,
                f"cannot write {self._file.name}: {error.strerror}. "
                "Finished runs are kept, and the same command resumes.",
            ) from None


def as_scored(run: Record, scoring: str | None) -> Record:
    """A finished run with what this scoring measured, and nothing that another one did."""
    later = run.get("rescored", {}).get(scoring, {})
    if not later and run.get("scoring") == scoring:
        return run
    own = {
        key: value
        for key, value in run.items()
        if key in STANDARD_COLUMNS or not key.startswith(("test_", "scoring", "models", "unscored"))
    }
    return own | later | {"front": run["front"] | {"scores": later.get("front", {}).get("scores")}}


def is_scored(run: Record, scoring: str | None) -> bool:
    """Whether a finished run has all that this scoring measures."""
    scored = as_scored(run, scoring)
    return scored.get("scoring") == scoring and "unscored" not in scored


def exists_in(folder: Path) -> bool:
    """Whether `folder` has a journal. Any other file of that name is refused."""
    path = folder / NAME
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _begins(path, file.readline(4096))


def _begins(path: Path, line: bytes) -> bool:
    """Whether a journal's first line is whole. Any other file is refused."""
    if _encode(_HEADER).encode().startswith(line):
        return False
    try:
        header = json.loads(line)
        is_ours, found = header["record"] == _HEADER["record"], header["format"]
    except (ValueError, LookupError, TypeError):
        is_ours = False
    if not is_ours:
        raise InputError(f"{path} was not written by evofs. Choose another output folder.")
    if found != FORMAT:
        raise InputError(
            f"{path} has format {found}; this evofs reads format {FORMAT}. Upgrade it."
        )
    return True
