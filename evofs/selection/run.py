"""One selection from start to end. All of its work is tasks of a study, and goes on record."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from evofs.core.errors import InputError
from evofs.data import determining_columns
from evofs.report.prose.text import listed
from evofs.selection import output
from evofs.selection.choice import search_all_rows
from evofs.selection.external import score_cohort
from evofs.selection.findings import Findings
from evofs.selection.held_out import has_enough_runs
from evofs.selection.request import Request, read_request
from evofs.selection.result import Selection
from evofs.selection.wording import Advice
from evofs.study.execution import interrupts
from evofs.study.execution.options import Options
from evofs.study.plan import Plan, make_plan
from evofs.study.results.results import Results
from evofs.study.study import Study, opened

_RESAMPLING = "Step 2 of 3, on resamples"


class TooFewRunsError(InputError):
    """So many of the study's runs failed that there is no answer. `results` has the failures."""

    def __init__(self, results: Results) -> None:
        super().__init__(f"too many resamples failed, the first with {results.failures.error[0]}")
        self.results = results


def select(
    data: Any,
    target: str | int | None = None,
    *,
    output: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    report: bool = True,
    fresh: bool = False,
    progress: bool = True,
    **options: Any,
) -> Selection:
    """Choose the columns that predict `target`, and test that choice on unseen rows.

    `data` is a path, a DataFrame or an (X, y) pair, and so is `test`, an outside cohort. The other
    `options` are those of `evofs select`, such as `max_features`, `keep`, `groups` and `fdr`;
    `estimator` may be a model object. Nothing is written unless `output` names a folder, and then
    a second call reuses the finished work. Bad input raises `InputError`.
    """
    origin = "path" if isinstance(data, str | os.PathLike) else "data"
    with (
        interrupts.remembered(),
        read_request(**{origin: data}, target=target, **options) as request,
    ):
        plan = plan_selection(request, output or False)
        return run_selection(request, plan, Options(jobs, None, progress, fresh), report)


def plan_selection(request: Request, folder: str | os.PathLike[str] | Literal[False]) -> Plan:
    """With False for `folder`, nothing will be written."""
    plan = make_plan(request.spec, folder, [request.dataset])
    if sum(not entry.baseline for entry in plan.methods) != 1:
        raise InputError("`optimizer` takes one method that selects. To compare, write a spec.")
    if plan.output:
        output.check_folder(plan.output, request.sources)
    if request.dataset.task == "classification":  # the last step fits logistic regressions
        return replace(plan, later_kernels=("evofs.toolkit.models.kernels.logistic",))
    return plan


def run_selection(
    request: Request,
    plan: Plan,
    options: Options,
    report: bool = True,
    note: Callable[[str], object] = lambda _: None,
) -> Selection:
    """Search, test and advise, and write the plan's folder. `note` is told of each stage."""
    note(f"Searching on all rows, then on {plan.splits[0]} resamples to test the result.")
    with opened(plan, options, output.Transcript) as study:
        # This search comes first, so that a model that fails leaves the last answer in its folder.
        all_rows = search_all_rows(study)
        results = study.run(_RESAMPLING)
        if not has_enough_runs(results):
            raise TooFewRunsError(results)
        found = Findings(study, results, all_rows, request.fdr)
        names = found.choice.named(determining_columns(request.dataset)) or found.near_perfect
        without = _without(names, study, request, note)
        advice = Advice(found, names, without, score_cohort(request, found, study))
        journal, cells = study.journal, request.cells(found.choice.selected)
        assert isinstance(journal, output.Transcript)
        output.put_on_record(journal, advice)
        results = Results(journal, results.reused, plan=plan)
        selection = Selection(advice, results, cells, journal.lines, request.sources)
        if plan.output:
            output.write_selection(results, selection.summary, cells, report)
    return selection


def _without(
    names: list[str], first: Study, request: Request, note: Callable[[str], object]
) -> Findings | None:
    """A second answer, without the columns that nearly determine the target."""
    if not names or len(request.dataset.feature_names) - len(names) < first.plan.spec.min_features:
        return None
    note(f"Searching again without {listed(names)}.")
    plan = make_plan(request.spec, False, [request.dataset.without(names)])
    with first.beside(plan) as study:
        all_rows, results = search_all_rows(study), study.run_aside(_RESAMPLING)
        if not has_enough_runs(results):
            return None
        return Findings(study, results, all_rows, request.fdr)
