"""A spec made ready to run. Whatever can be refused is refused here, before any work or output."""

import dataclasses
import logging
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from evofs.core.errors import InputError, suggest
from evofs.core.kinds import Evaluator, Measure, Optimizer
from evofs.data import Dataset, DatasetSpec, load_dataset, resolve_datasets
from evofs.data.dataset import quoted
from evofs.data.outer_splits import count_folds
from evofs.data.sets.generated import RULES
from evofs.problem.held_out import check_predicts
from evofs.study.execution.split import OuterSplit, Protocol, seed_word
from evofs.study.execution.tasks import Experiment
from evofs.study.spec.measures import (
    SEARCH_FITNESS,
    MeasureInfo,
    all_columns,
    choose_measures,
    find_column,
    suggest_measure,
)
from evofs.study.spec.methods import Entry, expand_methods, refuse_borrowed_name, with_baselines
from evofs.study.spec.published import Printed, matched, read_published
from evofs.study.spec.schema import FITNESS, Spec, Tuning, at_place, parse_spec, read_spec
from evofs.study.spec.scoring import Scoring, choose_models, plan_scorings
from evofs.study.tuning import checks
from evofs.study.tuning.overlap import repeated_tables
from evofs.study.tuning.space import Space, Variant
from evofs.toolkit.models.compiling import kernel_modules
from evofs.usercode.fingerprint import Fingerprint, Fingerprinter
from evofs.usercode.installed import is_library
from evofs.usercode.loading import UserCode
from evofs.usercode.payload import Payload

MOST_RUNS = 10_000_000  # their tasks and records would fill the memory
_SLOW_SECONDS = 15  # longer than compiling takes; a method that is still being set up is then named
_SMALL = 300  # rows; with more, no split into groups leaves too few to train on
_SPLITS_TRIED = 100  # in the search for the smallest


@dataclass(frozen=True, eq=False)
class Plan:
    """`origins` say where `datasets` came from. `code` holds the spec's plugins, loaded.

    `usual` is the baseline, which has the study's own evaluator, objective, alpha and budget.
    `counted_files` are the user's files that some fingerprint or plugin accounts for, and
    `libraries` the versions of the installed packages that they reach. `project` is the spec's
    folder. For each data set, `folds` has those of a repetition, or 0 if a share is held out, and
    `splits` the runs of each method. `listed` are the methods of the spec itself, without added
    baselines. While there is a `tuning` to do, they are as written. `later_kernels` names modules
    that later jobs need, which a worker can compile while this process compiles others.
    """

    spec: Spec
    origins: list[DatasetSpec]
    datasets: list[Dataset]
    folds: list[int]
    splits: list[int]
    usual: Entry
    listed: list[Entry]
    experiment: Experiment
    measures: list[Measure]
    models: dict[str, Evaluator]
    published: list[Printed]
    project: Path
    output: Path | None
    code: UserCode
    method_fingerprints: list[Fingerprint]
    scoring_fingerprints: list[Fingerprint]
    counted_files: set[str | None]
    libraries: dict[str, str]
    tuning: "TuningPlan | None" = None
    later_kernels: tuple[str, ...] = ()

    @property
    def methods(self) -> list[Entry]:
        return self.experiment.methods

    @property
    def n_runs(self) -> int:
        return len(self.methods) * sum(self.splits)

    @property
    def has_own_code(self) -> bool:
        return any(it.has_own_code for it in self.method_fingerprints + self.scoring_fingerprints)

    @cached_property
    def payload(self) -> Payload:
        """The experiment, packed for workers. No run's time limit has to allow for a kernel."""
        kernels = [module for module in sorted(kernel_modules) if is_library(module)]
        return Payload(self.experiment, self.code, preload=[*kernels, *self.later_kernels])


@dataclass(frozen=True, eq=False)
class TuningPlan:
    """`plan` has the tuned methods on the tuning sets. `measure` decides among their trials."""

    settings: Tuning
    plan: Plan
    measure: MeasureInfo

    @property
    def spaces(self) -> list[Space]:
        return [entry.space for entry in self.plan.listed if entry.space]

    @property
    def most_runs(self) -> int:
        """Its runs, if no trial is dropped or repeats another."""
        return len(self.spaces) * self.settings.trials * sum(self.plan.splits)


def make_plan(
    given: str | os.PathLike[str] | Mapping[str, Any] | Spec,
    output: str | os.PathLike[str] | Literal[False] | None = None,
    datasets: list[Dataset] | None = None,
) -> Plan:
    """The plan of a spec file or dict. `output` overrides the spec's; False means none.

    `datasets` are the spec's, for a caller that has read them already.
    """
    path = Path(given).expanduser() if isinstance(given, str | os.PathLike) else None
    folder = path.absolute().parent if path else Path.cwd()
    with at_place(path):
        spec = read_spec(path) if path else parse_spec(given)
        code = UserCode.of_plugins(spec.plugins, folder)
    for problem in code.registry.problems:
        logging.getLogger("evofs").warning(problem)
    if output is None and (written := spec.output or (path and "results")):
        output = folder / Path(written).expanduser()
    if spec.published:
        spec = spec.model_copy(update={"published": folder / Path(spec.published).expanduser()})
    with code.active():
        with at_place(path):
            usual, entries = expand_methods(spec)
            checks.check_methods(spec.tuning, entries)
            models = choose_models(spec.models)
            origins = resolve_datasets(spec.datasets, folder, must_exist=datasets is None)
            _refuse_too_many(len(origins) * len(entries) * spec.runs)  # before any data is read
        datasets = datasets or [load_dataset(origin) for origin in origins]
    for names in repeated_tables(datasets):
        logging.getLogger("evofs").warning(
            f"{quoted(names)} are the same table, but a test across data sets counts each one."
        )
    place = Path(output).expanduser().resolve() if output else None
    plan = _assemble(spec, origins, datasets, usual, entries, models, code, folder, place, path)
    if spec.tuning is None:
        return plan
    with at_place(path), at_place("tuning"):
        return dataclasses.replace(plan, tuning=_plan_tuning(plan, spec.tuning))


def _plan_tuning(study: Plan, settings: Tuning) -> TuningPlan:
    with study.code.active():
        origins = resolve_datasets(settings.datasets, study.project)
        datasets = [load_dataset(origin) for origin in origins]
        checks.refuse_shared_rows(origins, datasets, study)
        measures = []
        if settings.measure != FITNESS:
            measures.append(checks.choose_measure(settings.measure, study.measures, datasets))
    shared = ("scale", "min_features", "max_features", "seed")
    spec = Spec(
        datasets=settings.datasets,
        runs=settings.runs,
        test=settings.test or study.spec.test,
        measures=measures,
        **study.spec.model_dump(include=set(shared)),
    )
    tuned = [entry for entry in study.listed if entry.space]
    plan = _assemble(
        spec, origins, datasets, study.usual, tuned, {}, study.code, study.project, study.output
    )
    tuning = TuningPlan(settings, plan, MeasureInfo.of(measures[0]) if measures else SEARCH_FITNESS)
    _refuse_too_many(study.n_runs + tuning.most_runs)
    with study.code.active():
        for measure in measures:
            checks.refuse_unscored(plan, measure)
    return tuning


def with_winners(plan: Plan, winners: list[Variant]) -> Plan:
    """The plan whose tuned methods have these settings, in their order."""
    variants = iter(winners)
    with plan.code.active():
        entries = [it.varied(next(variants)) if it.space else it for it in plan.listed]
    data, places = (plan.origins, plan.datasets), (plan.project, plan.output)
    return _assemble(plan.spec, *data, plan.usual, entries, plan.models, plan.code, *places)


def _assemble(
    spec: Spec,
    origins: list[DatasetSpec],
    datasets: list[Dataset],
    usual: Entry,
    listed: list[Entry],
    models: dict[str, Evaluator],
    code: UserCode,
    project: Path,
    output: Path | None,
    path: Path | None = None,
) -> Plan:
    """The plan of these methods on these data sets. `path` is the spec's, for messages."""
    protocol = Protocol.of(spec.model_dump(include={it.name for it in fields(Protocol)}))
    with code.active():
        words, fingerprint = [seed_word(dataset) for dataset in datasets], Fingerprinter(code)
        with at_place(path):
            folds = [count_folds(dataset, protocol.test) for dataset in datasets]
            splits = [spec.runs * max(1, count) for count in folds]
            _refuse_too_many(len(listed) * sum(splits))
            entries = _with_baselines(listed, usual, datasets, protocol, fingerprint)
            labels = [entry.label for entry in entries]
            if spec.reference not in (None, *labels):
                hint = suggest(spec.reference, labels)
                raise InputError(f"reference: no method is labelled {spec.reference!r}. {hint}")
            measures, published = _measured(spec, entries, origins, datasets)
            for part in (*measures, *models.values()):
                refuse_borrowed_name(type(part))
            scorings = plan_scorings(datasets, measures, models, spec.pareto)
            # Before any plugin runs, since one may change the values that it is known by.
            of_methods = [fingerprint(_search_settings(entry)) for entry in entries]
            of_scorings = _once_each(scorings, fingerprint)
            fingerprint([plugin for plugin in code.plugins if fingerprint.is_studys(plugin)])
        experiment = Experiment(protocol, entries, words, scorings)
        for dataset, word, count in zip(datasets, words, splits, strict=True):
            _try_out(experiment, dataset, word, count, fingerprint)
    return Plan(
        spec=spec,
        origins=origins,
        datasets=datasets,
        folds=folds,
        splits=splits,
        usual=usual,
        listed=listed,
        experiment=experiment,
        measures=measures,
        models=models,
        published=published,
        project=project,
        output=output,
        code=code,
        method_fingerprints=of_methods,
        scoring_fingerprints=of_scorings,
        counted_files=fingerprint.counted,
        libraries=fingerprint.libraries,
    )


def _refuse_too_many(runs: int) -> None:
    if runs > MOST_RUNS:
        raise InputError(f"the study has {runs:,} runs or more; the limit is {MOST_RUNS:,}.")


def _search_settings(entry: Entry) -> tuple[Any, ...]:
    """All that a method's searches depend on, which its label and its grid are not."""
    own = entry.optimizer, entry.evaluator, entry.objective, entry.alpha, entry.budget.model_dump()
    if entry.space is None:
        return own
    return own, list(entry.space.dimensions), list(map(_search_settings, entry.space.examples))


def _once_each(scorings: list[Scoring], fingerprint: Fingerprinter) -> list[Fingerprint]:
    """Their fingerprints. Data sets of one task have the same measures and models."""
    known: dict[tuple[int, ...], Fingerprint] = {}
    parts = [tuple(map(id, scoring.components())) for scoring in scorings]
    for own, scoring in zip(parts, scorings, strict=True):
        if own not in known:
            known[own] = fingerprint((scoring.measures, scoring.models, scoring.fronts))
    return [known[own] for own in parts]


def _measured(
    spec: Spec, entries: list[Entry], origins: list[DatasetSpec], datasets: list[Dataset]
) -> tuple[list[Measure], list[Printed]]:
    """The study's measures and its published means. `report` is checked against them too."""
    with at_place("published"):
        printed = read_published(Path(spec.published)) if spec.published else {}
    headline, target = spec.report.measure, spec.report.target
    named = [headline or "", *(row.measure for row in printed.values())]
    aims = [entry.evaluator.aim for entry in entries]
    names, tasks = [it.name for it in datasets], {it.task for it in datasets}
    measures = choose_measures(spec.measures, aims, named, tasks)
    suited = [MeasureInfo.of(it) for it in measures if tasks.intersection(it.tasks)]
    asked = spec.model_dump(include={"pareto", "diversity"})
    columns = all_columns(suited, asked, any(origin.source in RULES for origin in origins))
    if headline is not None and not find_column(headline, columns):
        hint = suggest_measure(headline, columns)
        raise InputError(f"report: the study has no measure {headline!r}. {hint}")
    for name in target if isinstance(target, dict) else ():
        if name not in names:
            raise InputError(f"report: target: there is no set {name!r}. {suggest(name, names)}")
    with at_place("published"):
        return measures, matched(printed, Path(spec.published or "").name, names, columns)


def _with_baselines(
    entries: list[Entry],
    usual: Entry,
    datasets: list[Dataset],
    protocol: Protocol,
    fingerprint: Fingerprinter,
) -> list[Entry]:
    """`entries` and a baseline for each held-out model. Equal evaluators become one object."""
    if all(entry.evaluator is usual.evaluator for entry in entries):
        return with_baselines(entries, usual, lambda _: "")
    distinct = {fingerprint(usual.evaluator).digest: usual.evaluator}
    for at, entry in enumerate(entries := list(entries)):
        if entry.evaluator is not usual.evaluator:
            first = distinct.setdefault(fingerprint(entry.evaluator).digest, entry.evaluator)
            entries[at] = dataclasses.replace(entry, evaluator=first)
    by_task = {dataset.task: dataset for dataset in datasets}  # a model may follow the task
    splits = [OuterSplit(it, protocol, 0, seed_word(it)) for it in by_task.values()]

    def identity(evaluator: Evaluator) -> str:
        with suppress(Exception):  # else it is refused later, or left to fail its own runs
            return fingerprint([split.model(evaluator).identity() for split in splits]).digest
        return fingerprint(evaluator).digest

    models = {id(used): identity(used) for used in distinct.values()}
    return with_baselines(entries, usual, lambda used: models[id(used)])


def _try_out(
    experiment: Experiment, dataset: Dataset, word: int, splits: int, fingerprint: Fingerprinter
) -> None:
    """Set up one run of each method. This also compiles the kernels, before any worker starts."""
    protocol, run = experiment.protocol, 0
    if dataset.groups is not None and len(dataset.y) < _SMALL:
        runs = range(min(splits, _SPLITS_TRIED))
        run = min(runs, key=lambda run: len(protocol.split(dataset, word, run)[0]))
    split = OuterSplit(dataset, protocol, run, word)
    with _naming_if_slow() as places:
        for entry in experiment.methods:
            places.append(f"{entry.label!r} on {dataset.name!r}")
            try:
                # Only a worker can be held to a time budget, and work in progress may well hang.
                if not (entry.budget.seconds and fingerprint(entry.evaluator).has_own_code):
                    search = split.search(entry)
                    if isinstance(entry.optimizer, Optimizer):
                        entry.optimizer.check(search)
                check_predicts(entry.evaluator.for_target(dataset.y))
            except InputError as error:
                raise InputError(f"{places[-1]}: {error}") from None
            except (Exception, SystemExit):
                continue  # a faulty plugin fails its own runs, with the traceback on record


@contextmanager
def _naming_if_slow() -> Iterator[list[str]]:
    """Gives a list, and names its last item if the block takes long."""
    places: list[str] = []
    warn = logging.getLogger("evofs").warning
    timer = threading.Timer(_SLOW_SECONDS, lambda: warn(f"still setting up {places[-1]}."))
    timer.start()
    try:
        yield places
    finally:
        timer.cancel()
