"""The keys under which a journal holds a plan's runs. A run is reused if its key is the same.

A key covers the user's code: every Python file of theirs that the study loaded, less those that
only another plugin uses, and whatever the method can reach in memory. A file that is loaded by its
path, or by a computed name, counts for every method that has code of theirs. In doubt, a run is
computed again.
"""

import dataclasses
from contextlib import suppress
from functools import cache

from evofs.data.patterns import absolute
from evofs.study.execution.tasks import Done, Task
from evofs.study.plan import Plan
from evofs.study.storage.journal import Journal, Record
from evofs.study.storage.paths import portable
from evofs.study.tuning.space import Variant
from evofs.usercode.installed import software
from evofs.usercode.watching import digest_of, read_unseen


def short_digest(*parts: object) -> str:
    return digest_of(repr(parts).encode())


class Keys:
    """`searches` has a key by data set and method, and `scorings` one by data set.

    A key digests what is known before a run: data, settings, software and fingerprints. Files that
    turn up only as the code runs go on record beside it, and a change to one retires that key.
    """

    def __init__(self, plan: Plan, journal: Journal, fresh: bool) -> None:
        self._plan, self._journal = plan, journal
        self._digest_now = cache(self._read_digest)
        self.fresh_starts = journal.fresh_starts
        if fresh and (journal.studies or journal.runs):
            self.fresh_starts += 1
        installed = software() if journal.folder else None  # with no folder, no run is reused
        shared = installed, self.fresh_starts, dataclasses.astuple(plan.experiment.protocol)
        self.searches = [
            [
                self._current(short_digest(shared, dataset.fingerprint, method.digest))
                for method in plan.method_fingerprints
            ]
            for dataset in plan.datasets
        ]
        self.scorings = [
            None if scoring.is_standard else self._current(short_digest(found.digest))
            for scoring, found in zip(
                plan.experiment.scorings, plan.scoring_fingerprints, strict=True
            )
        ]

    def search(self, dataset: int, method: int, variant: Variant = ()) -> str:
        """The key of a method's runs on a data set, with the settings of a trial if it has any."""
        key = self.searches[dataset][method]
        return short_digest(key, variant) if variant else key

    def _current(self, key: str) -> str:
        """The first key, in a fixed series from this one, whose files are as they were."""
        while any(self._digest_now(path) != was for path, was in self._journal.files.get(key, ())):
            key = short_digest(key)
        return key

    def _read_digest(self, path: str) -> str | None:
        assert self._journal.folder
        with suppress(OSError):
            return digest_of(read_unseen(absolute(path, self._journal.folder)))
        return None

    def file_records(self, task: Task, done: Done) -> list[Record]:
        """Lines for the files that this task may rest on, and that no fingerprint covers."""
        plan, folder = self._plan, self._journal.folder
        loaded = [*done.files.items(), *dict(plan.code.files).items()]
        if not (folder and loaded):
            return []
        files = {
            (portable(path, folder), it) for path, it in loaded if path not in plan.counted_files
        }
        keys = {
            self.searches[task.dataset][task.method]: plan.method_fingerprints[task.method],
            self.scorings[task.dataset]: plan.scoring_fingerprints[task.dataset],
        }
        records = []
        for key, fingerprint in keys.items():
            new = files - self._journal.files.get(key or "", set())
            if key and new and (fingerprint.has_own_code or done.loaded_any):
                records.append({"record": "files", "key": key, "files": sorted(new)})
        return records
