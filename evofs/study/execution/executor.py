"""Decides where a plan's tasks run: in this process, in local workers or on a Dask cluster.

Every method is treated alike, whoever wrote it. Only the spec and the options decide.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from math import inf
from time import monotonic

from evofs.core.errors import InputError
from evofs.study.execution import interrupts
from evofs.study.execution.cluster import Cluster, connected
from evofs.study.execution.dispatch import Dispatcher, Keep
from evofs.study.execution.options import Options
from evofs.study.execution.progress import Show, progress_display, with_later
from evofs.study.execution.tasks import Task, Workbench
from evofs.study.execution.workers import Pool, ThisProcess, Worker
from evofs.study.plan import Plan

_GRACE_SECONDS = 10.0  # the least: enough to score held-out rows after a short budget
# Workers take about a second to start. Whether that pays is judged after a head start.
_HEAD_START_SECONDS, _WORTH_WORKERS_SECONDS = 0.2, 1.0


class Executor(ExitStack):
    """Runs a plan's tasks, within its block. Its workers last from one `execute` to the next."""

    def __init__(self, plan: Plan, options: Options) -> None:
        super().__init__()
        self._plan, self._options, self._pools = plan, options, list[Pool]()
        jobs = options.jobs
        if options.scheduler is not None or (jobs or 0) > 1:
            _ = plan.payload  # refuses what cannot be sent, before any file is written
        # Only a run in a worker can be stopped, or can crash alone. A class from a notebook stays
        # here unless jobs are asked for, since it may rely on its surroundings.
        is_timed = any(self._limit(method) < inf for method in range(len(plan.methods)))
        is_guarded = jobs != 1 and bool(jobs or plan.code.folders) and plan.has_own_code
        self._is_apart = (is_timed or is_guarded) and self._can_send()

    def __enter__(self) -> "Executor":
        if self._options.scheduler is not None:
            client = self.enter_context(connected(self._options.scheduler))
            self._add(Cluster(client, self._plan.payload))
        self.enter_context(interrupts.remembered())
        return self

    def _can_send(self) -> bool:
        with suppress(InputError):
            return bool(self._plan.payload)
        return False

    def _add(self, pool: Pool) -> Pool:
        self._pools.append(pool)
        self.callback(pool.close)
        return pool

    def _limit(self, method: int) -> float:
        """The seconds after which a run of this method is stopped."""
        seconds = self._plan.methods[method].budget.seconds
        if seconds is None:
            return inf
        return seconds + (self._options.grace or max(_GRACE_SECONDS, seconds))

    def execute(self, tasks: Sequence[Task], keep: Keep, done: int = 0, step: str = "") -> None:
        """Do these tasks, and give them to `keep` with their results, a few at a time.

        A failure's record has `error` and `traceback`. For display, `done` counts earlier work, and
        `step` names this work.
        """
        if tasks:
            with progress_display(done, done + len(tasks), self._options.progress, step) as show:
                self.execute_part(tasks, keep, show, later=0)

    def execute_part(self, tasks: Sequence[Task], keep: Keep, show: Show, later: int) -> None:
        """As `execute`, for a part of some longer work, in which `later` tasks may follow."""
        if not tasks:
            return
        from threadpoolctl import threadpool_limits

        plan = self._plan
        here = ThisProcess(Workbench(plan.experiment, plan.code))
        with (
            threadpool_limits(1),
            plan.code.active(),
            ThreadPoolExecutor(1) as thread,  # so that workers are fed while this one does a run
        ):
            dispatcher = Dispatcher(plan, tasks, self._limit, keep, with_later(show, later))
            try:
                dispatching = thread.submit(dispatcher.run, self._joining(here, dispatcher, later))
                dispatching.add_done_callback(lambda _: here.close())
                here.serve()
            finally:
                dispatcher.is_stopped = True
        dispatching.result()

    def _joining(
        self, here: ThisProcess, dispatcher: Dispatcher, later: int
    ) -> Iterator[Pool | None]:
        """The pools as they join; None while no more is to join yet."""
        jobs, began, total = self._options.jobs, monotonic(), dispatcher.left
        yield from list(self._pools)
        if self._options.scheduler is not None:
            return
        if not self._is_apart:
            yield here
            if jobs == 1:
                return
        is_needed = self._is_apart or bool(jobs)
        while not is_needed:
            spent, finished = monotonic() - began, total - dispatcher.left
            still_to_spend = spent * (dispatcher.left + later) / max(finished, 1)
            if spent > _HEAD_START_SECONDS and still_to_spend > _WORTH_WORKERS_SECONDS:
                break
            yield None
        from joblib import cpu_count

        processes = min(jobs or cpu_count(), dispatcher.left)
        wanted = processes if self._is_apart else processes - 1
        while len(self._pools) < wanted and self._can_send():
            yield self._add(Worker(self._plan.payload, is_needed))
