"""Showing how far a study has come, and which runs hold it up."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import ceil
from time import monotonic

_LINE_SECONDS, _BAR_SECONDS = 10, 0.25
_MOST_NAMED = 3
_UNITS = ((3600, "h"), (60, "min"), (1, "s"))

Show = Callable[[int, Callable[[], list[str]]], None]


@contextmanager
def progress_display(done: int, total: int, shown: bool, step: str = "") -> Iterator[Show]:
    """A function to call often, with the runs left and a function that names the slow ones.

    It draws a bar on a terminal, and elsewhere prints a line now and then. `step` says which part
    of a longer job these runs are.
    """
    if not (shown and sys.stderr.isatty()):
        began, title = monotonic(), f"{step}: " if step else ""

        def line(now: int, note: str) -> None:
            if done < now < total:
                seconds = (monotonic() - began) / (now - done) * (total - now)
                note = f", {_about(seconds)} left{note}"
            if shown:
                print(f"{title}{now:,} of {total:,} runs{note}", file=sys.stderr, flush=True)

        yield _every(_LINE_SECONDS, total, line)
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TextColumn

    notes = TextColumn("{task.fields[note]}", markup=False)
    with Progress(
        *(*Progress.get_default_columns(), MofNCompleteColumn(), notes),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(step or "Runs", total=total, completed=done, note="")
        yield _every(_BAR_SECONDS, total, lambda n, note: bar.update(task, completed=n, note=note))


def _about(seconds: float) -> str:
    unit, name = next(it for it in _UNITS if seconds >= 2 * it[0] or it[0] == 1)
    return f"about {ceil(seconds / unit)} {name}"


def with_later(show: Show, later: int) -> Show:
    """`show`, for a part of the work that so many runs will follow."""
    return lambda left, slow_runs: show(left + later, slow_runs)


def _every(seconds: float, total: int, draw: Callable[[int, str], None]) -> Show:
    last = monotonic()

    def show(left: int, slow_runs: Callable[[], list[str]]) -> None:
        nonlocal last
        if monotonic() - last > seconds:
            last, slow = monotonic(), slow_runs()
            draw(total - left, f"; still running: {', '.join(slow[:_MOST_NAMED])}" if slow else "")

    return show
