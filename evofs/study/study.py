"""Carrying out a plan: do the tasks that the journal lacks, and write the tables."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from evofs.core.errors import InputError, TaskError
from evofs.study.execution.executor import Executor
from evofs.study.execution.jobs import ScoreAgain, search_and_score
from evofs.study.execution.options import Options
from evofs.study.execution.progress import Show, progress_display, with_later
from evofs.study.execution.tasks import Done, Task
from evofs.study.plan import Plan, TuningPlan, with_winners
from evofs.study.pooling import Pooling
from evofs.study.results.results import Results
from evofs.study.storage.folder import Folder
from evofs.study.storage.journal import Journal, Record, is_scored
from evofs.study.storage.keys import Keys, short_digest
from evofs.study.storage.manifest import describe_dataset, describe_study
from evofs.study.storage.paths import without_directories
from evofs.study.tuning.record import describe_tuning, inherited, warn_of_faults
from evofs.study.tuning.rounds import Rounds
from evofs.study.tuning.tuner import quiet_optuna

_TABLES = ("runs.csv", "summary.csv", "curves.csv", "features.csv", "tests.csv")
OUTPUTS = ("spec.json", *_TABLES, "report.html")


@contextmanager
def opened(
    plan: Plan, options: Options, journal_kind: type[Journal] = Journal
) -> Iterator["Study"]:
    """A study that is ready to run or resume, once tuned. Its folder stays locked in the block."""
    with ExitStack() as stack:
        first = plan.tuning.plan if plan.tuning else plan
        executor = stack.enter_context(Executor(first, options))
        if plan.output:
            Folder(plan.output).check(OUTPUTS)
            stack.enter_context(Folder(plan.output).locked())
        journal = journal_kind(plan.output)
        stack.enter_context(journal.appending())
        try:
            study = Study(first, journal, Keys(first, journal, options.fresh), executor, options)
            if tuning := plan.tuning:
                plan, record = _tune(plan, tuning, study, options)
                executor.close()
                executor = stack.enter_context(Executor(plan, options))
                study = Study(plan, journal, Keys(plan, journal, fresh=False), executor, options)
                study.tuning, study.earlier_runs = record, tuning.most_runs
            yield study
        except KeyboardInterrupt:
            if not plan.output:
                raise
            kept = f"Finished runs are kept in {plan.output}, and the same command resumes."
            raise KeyboardInterrupt(kept) from None


def _tune(plan: Plan, tuning: TuningPlan, trials: "Study", options: Options) -> tuple[Plan, Record]:
    """The plan with its winners, and the record of how they won."""
    if (count := trials.keys.fresh_starts) != trials.journal.fresh_starts:
        # Now, since the study goes on record only after the trials, and they may be interrupted.
        trials.journal.add([{"record": "fresh start", "fresh_starts": count}])
    total = tuning.most_runs + plan.n_runs
    with quiet_optuna(), progress_display(0, total, options.progress) as show:
        tuners = Rounds(tuning, trials, with_later(show, plan.n_runs)).run()
        with plan.code.active():
            record = describe_tuning(tuning, tuners)
    warn_of_faults(tuning, tuners)
    winners = [(tuner.winner() or tuner.trials[0]).variant for tuner in tuners]
    return with_winners(plan, winners), record


def count_finished(plan: Plan, fresh: bool = False) -> int:
    """How many of the plan's runs its folder holds. Refuses a folder that cannot be used."""
    if plan.output:
        Folder(plan.output).check(OUTPUTS)
    journal = Journal(plan.output)
    return plan.n_runs - _searches(_missing(plan, journal, Keys(plan, journal, fresh)))


class Study:
    """A plan with its journal and its executor.

    If its methods were just tuned, it has that `tuning`'s record, and counts its `earlier_runs`.
    """

    def __init__(
        self, plan: Plan, journal: Journal, keys: Keys, executor: Executor, options: Options
    ) -> None:
        self.plan, self.journal = plan, journal
        self.keys, self._executor, self._options = keys, executor, options
        self._pooling = Pooling(plan)
        self.tuning: Record | None = None
        self.earlier_runs = 0

    def run(self, step: str = "") -> Results:
        """Make this the folder's study, do its runs, and write its tables."""
        plan, journal, record = self.plan, self.journal, self._record()
        tasks = _missing(plan, journal, self.keys)
        is_new = repr([record]) != repr(journal.studies[-1:])  # order matters too
        if plan.output and (is_new or tasks):
            # First, so that no table outlasts its study.
            inputs = [plan.spec.published, *(origin.path for origin in plan.origins)]
            Folder(plan.output).remove_derived(str(path) for path in inputs if path)
        self._describe_datasets()
        if is_new:
            journal.add([record])
        if plan.output and (is_new or tasks):
            Results(journal).write_spec()
        try:
            done = self.earlier_runs + plan.n_runs - len(tasks)
            self._executor.execute(tasks, self._keep_runs, done, step)
        except KeyboardInterrupt:
            if plan.output:
                with suppress(OSError):
                    Results(journal).write_tables()
            raise
        results = Results(journal, plan.n_runs - _searches(tasks), plan=plan)
        if plan.output:
            results.write_tables()
        if results.failed:
            logging.getLogger("evofs").warning(
                f"{results.failed:,} of {plan.n_runs:,} runs failed, "
                f"the first with {results.failures.error[0]}"
            )
        return results

    @contextmanager
    def beside(self, plan: Plan) -> Iterator["Study"]:
        """Another study on the same journal, to be run with `run_aside`."""
        with Executor(plan, self._options) as executor:
            keys = Keys(plan, self.journal, fresh=False)
            yield Study(plan, self.journal, keys, executor, self._options)

    def run_aside(self, step: str) -> Results:
        """Do the runs, on record, but leave the folder's study and tables as they are."""
        tasks = _missing(self.plan, self.journal, self.keys)
        self._describe_datasets()
        self._executor.execute(tasks, self._keep_runs, self.plan.n_runs - len(tasks), step)
        return Results(self.journal, plan=self.plan, study=self._record())

    def do_part(self, runs: Iterable[Task], show: Show, later: int) -> None:
        """Put those of these runs on record that are not. As many as `later` may follow them."""
        tasks = _still_to_do(runs, self.plan, self.journal, self.keys)
        self._executor.execute_part(tasks, self._keep_runs, show, later)

    def compute(self, tasks: Sequence[Task], step: str = "") -> list[Record]:
        """The result of each further job on the plan's runs, from the journal where it has one.

        A job's `repr` must tell it from any other. One that fails ends the work.
        """

        def key(task: Task) -> str:
            return short_digest(self.keys.searches[task.dataset][task.method], task.run, task.job)

        def keep(batch: list[Task], results: list[Done]) -> None:
            for task, done in zip(batch, results, strict=True):
                if "error" in done.record:
                    raise _as_error(done.record)
                line = {"record": "job", "key": key(task), "result": done.record}
                self.journal.add([*self.keys.file_records(task, done), line])

        known = self.journal.jobs
        waiting = [task for task in tasks if key(task) not in known]
        self._executor.execute(waiting, keep, len(tasks) - len(waiting), step)
        return [known[key(task)] for task in tasks]

    def _record(self) -> Record:
        keys = self.keys
        record = {"record": "study"} | describe_study(self.plan, keys.searches, keys.scorings)
        if keys.fresh_starts:
            record["fresh_starts"] = keys.fresh_starts
        if tuning := self.tuning or inherited(record, self.journal.studies):
            record["tuning"] = tuning
        return record

    def _describe_datasets(self) -> None:
        for dataset in self.plan.datasets:
            if dataset.fingerprint not in self.journal.datasets:
                heading = {"record": "dataset", "fingerprint": dataset.fingerprint}
                self.journal.add([heading | describe_dataset(dataset)])

    def _keep_runs(self, batch: list[Task], results: list[Done]) -> None:
        pairs = list(zip(batch, results, strict=True))
        for task, done in pairs:
            if records := self.keys.file_records(task, done):
                self.journal.add(records)
        self.journal.add([line for task, done in pairs for line in self._lines(task, done.record)])

    def _lines(self, task: Task, record: Record) -> Iterator[Record]:
        """The line of a task, and that of its repetition if it was the last fold."""
        failed, scoring = "error" in record, self.keys.scorings[task.dataset]
        predictions = record.pop("predictions", None)
        heading: Record = {
            "record": "failure" if failed else "run",
            "dataset": self.plan.datasets[task.dataset].name,
            "method": self.plan.methods[task.method].label,
            "run": task.run,
            "key": self.keys.search(task.dataset, task.method, task.variant),
        }
        if isinstance(task.job, ScoreAgain):
            heading |= {"record": "scores", "scoring": scoring}
            record = {"unscored": record} if failed else record
        elif scoring:
            heading["scoring"] = scoring
        if "log" in record:
            record |= self.journal.curves.entry(record["log"])
        yield heading | self._shareable(record)
        if predictions and (pooled := self._pooling.add(task, predictions)):
            yield heading | {"record": "repetition", "scoring": scoring} | self._shareable(pooled)

    def _shareable(self, record: Record) -> Record:
        """The record, with none of the author's directories in an error that a folder will hold."""
        for fault in (record, record.get("unscored", {})) if self.journal.folder else ():
            for key in fault.keys() & {"error", "traceback"}:
                fault[key] = without_directories(fault[key], self.plan.project)
        return record


def _missing(plan: Plan, journal: Journal, keys: Keys) -> list[Task]:
    runs = (
        Task(dataset, run, method, search_and_score)
        for dataset, splits in enumerate(plan.splits)
        for run in range(splits)
        for method in range(len(plan.methods))
    )
    return _still_to_do(runs, plan, journal, keys)


def _still_to_do(runs: Iterable[Task], plan: Plan, journal: Journal, keys: Keys) -> list[Task]:
    """The runs that have yet to search, and those that have yet to be scored as the plan asks.

    A finished fold is scored again if its repetition has to be, since pooling needs predictions.
    """
    tasks = []
    for task in runs:
        key = keys.search(task.dataset, task.method, task.variant)
        if not journal.finished(key, task.run):
            tasks.append(task)
            continue
        record, scoring = journal.runs[key][task.run], keys.scorings[task.dataset]
        folds = plan.folds[task.dataset]
        is_unpooled = folds and not journal.is_pooled(key, scoring, task.run // folds)
        if is_unpooled or not is_scored(record, scoring):
            job = ScoreAgain(record["selected"], record["front"]["masks"])
            tasks.append(task._replace(job=job))
    return tasks


def _as_error(failure: Record) -> InputError:
    """A plugin that refused has said why. For any other failure, the traceback is the cause."""
    kind, _, message = failure["error"].partition(": ")
    is_refusal = kind in (InputError.__name__, TaskError.__name__)
    return InputError(message if is_refusal else failure["traceback"].rstrip())


def _searches(tasks: list[Task]) -> int:
    return sum(task.job is search_and_score for task in tasks)
