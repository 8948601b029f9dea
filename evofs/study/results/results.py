"""The results of a study, as tables. Each is derived from the journal when first asked for."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evofs.core.errors import InputError, suggest
from evofs.data.patterns import absolute
from evofs.study.execution.split import Protocol
from evofs.study.results import curves, tables
from evofs.study.results.tables import Pooled, Series
from evofs.study.spec import measures
from evofs.study.spec.measures import MeasureInfo
from evofs.study.spec.report_settings import ReportSettings
from evofs.study.storage.folder import Folder
from evofs.study.storage.journal import NAME, Journal, Record, as_scored
from evofs.study.storage.paths import portable, with_paths

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from evofs.replay.replay import Replay
    from evofs.study.plan import Plan
    from evofs.study.results.reproduce import Rerun, Rerunner

_CELLS_AT_ONCE = 300_000  # feature names held as text while runs.csv is written
_DEFAULT_REPORT = {key: field.default for key, field in ReportSettings.model_fields.items()}


class Results:
    """One version of the study in a journal: the latest, by default.

    `spec` has every default filled in. `splits` is how many times each method runs on each data
    set, or the most on any, and `reused` how many runs were found finished when the study started.
    `report` is the spec's key of that name, as a dict. `folder` is None if nothing was written.

    `datasets` gives, by name, each set's rows, task, target, feature names, classes, `seed_word`
    and a `description` of how it was read. `methods` gives, by label, each one's `optimizer`,
    `evaluator`, `objective`, `alpha`, `budget`, `family`, `factors`, `citations`, the formulas of
    its `parts`, and the baseline that it is `compared_with`. `versions` has those of evofs, Python,
    the libraries and installed plugins. `advice` is the answer of `evofs select`, or None.
    """

    def __init__(
        self,
        journal: Journal,
        reused: int = 0,
        version: int = -1,
        plan: Plan | None = None,
        study: Record | None = None,
    ) -> None:
        """`study` describes one that is not among the journal's versions."""
        if study is None and not -len(journal.studies) <= version < len(journal.studies):
            raise InputError(f"{NAME} has {len(journal.studies)} version(s) of the study.")
        study = study or journal.studies[version]
        self.advice = journal.advice if study is journal.studies[-1] else None
        self._study = study = study | {"spec": with_paths(study["spec"], absolute, journal.folder)}
        self._plan, self._logged = plan, journal.curves
        self.folder: Path | None = journal.folder
        self.reused = reused
        self.spec: dict[str, Any] = study["spec"]
        self.report: dict[str, Any] = _DEFAULT_REPORT | self.spec.get("report", {})
        self.splits: int = study["splits"]
        self.versions: dict[str, str] = study["versions"]
        self.methods: dict[str, dict[str, Any]] = {
            label: _with_defaults(label, method, self.spec)
            for label, method in study["methods"].items()
        }
        self.datasets: dict[str, dict[str, Any]] = {}
        self._series: list[Series] = []
        self._pooled: list[Pooled] = []
        self._failed: dict[tuple[str, str, int], Record] = {}
        for name, facts in study["datasets"].items():
            if facts["fingerprint"] not in journal.datasets:
                raise InputError(f"{NAME} has lost its line on {name!r}. Run the study again.")
            known = journal.datasets[facts["fingerprint"]] | facts
            private = ("record", "keys", "scoring")
            self.datasets[name] = {k: v for k, v in known.items() if k not in private}
            names = tables.Names(known["feature_names"])
            scoring = facts.get("scoring")
            for label, key in facts["keys"].items():
                self._add(Series(name, label, names, []), journal.runs.get(key, {}), scoring)
                self._add_pooled(name, label, journal.repetitions.get((key, scoring), {}))

    def _add(self, series: Series, records: dict[int, Record], scoring: str | None) -> None:
        planned = self.splits_on(series.dataset)
        for run in sorted(run for run in records if run < planned):
            failure: Any = records[run]
            if "error" not in failure:
                series.records.append(as_scored(records[run], scoring))
                failure = series.records[-1].get("unscored")
            if failure:
                self._failed[series.dataset, series.method, run] = failure
        if series.records:
            self._series.append(series)

    def _add_pooled(self, dataset: str, method: str, records: dict[int, Record]) -> None:
        for repetition in sorted(it for it in records if it < self.spec["runs"]):
            record = records[repetition]
            self._pooled.append(Pooled(dataset, method, repetition, record))
            if "unscored" in record:
                self._failed.setdefault((dataset, method, record["run"]), record["unscored"])

    def splits_on(self, dataset: str) -> int:
        """How many times each method runs on this data set."""
        folds = self.datasets[dataset].get("folds")
        return folds * self.spec["runs"] if folds else self.splits

    @property
    def is_pooled(self) -> bool:
        """Whether held-out scores are those of `repetitions`, and not of single runs."""
        return any("folds" in dataset for dataset in self.datasets.values())

    @property
    def has_same_folds(self) -> bool:
        """Whether the repetitions differ only in the search's seed."""
        return Protocol.of(self.spec).same_folds

    @property
    def failed(self) -> int:
        """How many runs failed, in their search or under a measure or model."""
        return len(self._failed)

    def __repr__(self) -> str:
        finished = sum(len(series.records) for series in self._series)
        return (
            f"<Results: {len(self.methods)} methods on {len(self.datasets)} data set(s), "
            f"{finished} runs finished, {self.failed} failed>"
        )

    @cached_property
    def _held_out(self) -> dict[str, MeasureInfo]:
        """The measures that plugins gave."""
        found = [MeasureInfo.from_record(record) for record in self._study.get("measures", ())]
        return {it.column: it for it in found or map(MeasureInfo.of, measures.standard_measures())}

    @cached_property
    def measures(self) -> dict[str, MeasureInfo]:
        """By column of `scores`, each measure's title, direction and range."""
        relevant = any("relevant" in dataset for dataset in self.datasets.values())
        return measures.all_columns(self._held_out.values(), self.spec, relevant)

    @property
    def headline(self) -> str:
        """The column that decides the headline: the report's measure, or else accuracy or R²."""
        tasks = {dataset["task"] for dataset in self.datasets.values()}
        asked = measures.find_column(self.report["measure"] or "", self.measures)
        return asked or measures.USUAL[min(tasks)]

    @property
    def reference_point(self) -> tuple[float, float]:
        """What hypervolumes are measured from: a share of features kept, and an error."""
        share, error = self.report["reference_point"]
        return share, error

    @cached_property
    def scores(self) -> pd.DataFrame:
        """`runs` without `selected`, which is large on wide data."""
        study = self._series
        derived: dict[str, Any] = {}
        if self.spec["pareto"]:
            point = self.reference_point
            derived |= tables.front_indicators(study, self.methods, point)
        if "exploration" in self.measures:
            derived["exploration"] = curves.exploration(study)
        if "relevant_found" in self.measures:
            derived |= tables.recovery(study, self.datasets)
        return tables.scores(study, self._held_out, derived | tables.factors(study, self.methods))

    @cached_property
    def runs(self) -> pd.DataFrame:
        """One row a finished run. `selected` is a JSON list of feature names."""
        return tables.with_selected(self.scores, self._series)

    @cached_property
    def failures(self) -> pd.DataFrame:
        """One row a failed run."""
        rows = [(*run, it["error"], it["traceback"]) for run, it in self._failed.items()]
        return tables.frame(rows, ["dataset", "method", "run", "error", "traceback"])

    @cached_property
    def repetitions(self) -> pd.DataFrame:
        """With folds, the held-out measures of each repetition, from its pooled predictions."""
        return self.pooled()

    def pooled(self, model: str | None = None) -> pd.DataFrame:
        """`repetitions`, under the method's own model or the one of `models` with this label."""
        return tables.repetitions(self._pooled, list(self._held_out), model)

    def pseudo_values(self, model: str | None = None) -> pd.DataFrame:
        """By run, each fold's jackknife value. Their mean over a repetition is its pooled score."""
        return tables.pseudo_values(self._pooled, list(self._held_out), model)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """By data set and method, each measure's mean, deviation, best and worst.

        With folds, the held-out measures' are taken over the repetitions.
        """
        pooled = self.repetitions if self.is_pooled else None
        return tables.summary(self.scores, pooled, self._series, self.measures)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The mean of the best fitness so far, by evaluations spent."""
        return curves.by_evaluations(self._series)

    @cached_property
    def iteration_curves(self) -> pd.DataFrame:
        """The same by iteration, for methods with a budget of iterations or with `diversity`."""
        return curves.by_iterations(self._series)

    @cached_property
    def diversity(self) -> pd.DataFrame:
        """By iteration, the population's diversity, and exploration and exploitation in percent."""
        return curves.diversity(self._series)

    @cached_property
    def log(self) -> pd.DataFrame:
        """By iteration, the mean and deviation over runs of each number that a method logged."""
        return curves.logged(self._series, self._logged)

    @cached_property
    def success(self) -> pd.DataFrame:
        """By evaluations spent, the share of runs whose fitness has reached the target."""
        return curves.success(self._series, self.methods, self.report["target"])

    @cached_property
    def features(self) -> pd.DataFrame:
        """How often each feature was chosen, if ever."""
        return tables.features(self._series)

    @cached_property
    def fronts(self) -> pd.DataFrame:
        """Each run's Pareto front of loss and size, smallest subset first."""
        measures = [*self._held_out, "test_loss"] if self.spec["pareto"] else []
        return tables.fronts(self._series, measures)

    @cached_property
    def models(self) -> pd.DataFrame:
        """The held-out measures of each run's subset under each of the spec's `models`."""
        return tables.models(self._series, list(self._held_out))

    @cached_property
    def published(self) -> pd.DataFrame:
        """The means that others printed. `measure` is a column of `scores`."""
        columns = ["dataset", "method", "measure", "mean", "std"]
        table = tables.frame(self._study.get("published", []), columns)
        return table.astype({"mean": float, "std": float})

    def plot(self, name: str, dataset: str | None = None, ax: Axes | None = None) -> Figure:
        """One of the report's figures, with a panel for each data set or for the one named.

        With `ax`, that one panel is drawn into your own Axes.
        """
        from evofs.report.figures.named import plot

        return plot(self, name, dataset, ax)

    def _repr_html_(self) -> str:
        from evofs.report.pages.notebook import results_html

        return results_html(self)

    @property
    def tuned(self) -> Record | None:
        """How methods were tuned, if any were: the journal's record of the procedure and trials."""
        return self._study.get("tuning")

    @cached_property
    def tuning(self) -> pd.DataFrame:
        """One row a trial of each tuned method. `settings` is a JSON object."""
        return tables.trials(self.tuned["methods"] if self.tuned else {})

    def rerun(
        self, dataset: str, method: str, run: int, *, data: Any = None, model: Any = None
    ) -> Rerun:
        """A run's split, prepared rows, fitted model and predictions. No search is repeated.

        `model` is the label of one of the spec's `models`, or any evaluator; by default the
        method's own. Results from `evofs.load` read the data and run the spec's plugins again.
        They need as `data` a table that was given in Python, or the path of one that has moved.
        """
        return self._rerunner.rerun(
            dataset, method, self._record(dataset, method, run), data, model
        )

    def watch(
        self, dataset: str, method: str | Sequence[str], run: int = 0, *, data: Any = None
    ) -> Replay:
        """A replay of this very run, whose search is repeated. Several methods go side by side.

        It warns if the search ends otherwise than on record. `data` is as for `rerun`.
        """
        from evofs.replay.watching import watch_again

        labels = [method] if isinstance(method, str) else method
        records = {label: self._record(dataset, label, run) for label in labels}
        return watch_again(self._rerunner, dataset, run, records, self.headline, data)

    def _record(self, dataset: str, method: str, run: int) -> Record:
        for what, name, known in (
            ("data set", dataset, self.datasets),
            ("method", method, self.methods),
        ):
            if name not in known:
                raise InputError(f"the study has no {what} {name!r}. {suggest(name, known)}")
        for record in next((it.records for it in self._series if it[:2] == (dataset, method)), ()):
            if record["run"] == run:
                return record
        raise InputError(f"{method!r} has no finished run {run} on {dataset!r}.")

    @cached_property
    def _rerunner(self) -> Rerunner:
        from evofs.study.results.reproduce import Rerunner

        return Rerunner(self._study, self.methods, self._plan)

    def __getstate__(self) -> dict[str, Any]:
        """Without the data and the plugins, as if it had been loaded."""
        return {k: v for k, v in vars(self).items() if k != "_rerunner"} | {"_plan": None}

    def write_spec(self) -> None:
        """Write spec.json."""
        text = json.dumps(
            with_paths(self.spec, portable, self.folder), indent=2, ensure_ascii=False
        )
        Folder(self.folder).write("spec.json", f"{text}\n")

    def write_tables(self) -> None:
        """Write spec.json and the tables that need no statistics."""
        self.write_spec()
        folder = Folder(self.folder)
        folder.write_csv("runs.csv", self._runs_in_parts())
        wanted = {
            "summary": True,
            "repetitions": self.is_pooled,
            "curves": True,
            "features": True,
            "fronts": self.spec["pareto"],
            "models": self.spec.get("models"),
            "diversity": self.spec.get("diversity"),
            "iteration_curves": any("iterations" in it.records[0] for it in self._series),
            "log": any("log" in run for it in self._series for run in it.records),
            "success": self.report["target"] is not None,
            "published": self.spec.get("published"),
            "tuning": self.tuned,
            "failures": self.failed,
        }
        for name in filter(wanted.get, wanted):
            folder.write_csv(f"{name}.csv", getattr(self, name))

    def _runs_in_parts(self) -> Iterator[pd.DataFrame]:
        part: list[Series] = []
        start = end = size = 0
        for series in self._series:
            for record in series.records:
                if size > _CELLS_AT_ONCE:
                    yield tables.with_selected(self.scores[start:end], part)
                    part, start, size = [], end, 0
                part.append(series._replace(records=[record]))
                end, size = end + 1, size + record["n_selected"]
        yield tables.with_selected(self.scores[start:end], part)


def _with_defaults(label: str, method: dict[str, Any], spec: dict[str, Any]) -> dict[str, Any]:
    """A method's record, with the keys that earlier releases did not write."""
    return {
        "family": label,
        "factors": {},
        "alpha": spec["alpha"],
        "objective": {"name": "weighted", "alpha": None},
        "budget": spec["budget"],
        "parts": [],
        "has_front": True,
    } | method
