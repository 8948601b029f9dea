"""Tables whose rows or target mean something that the models here cannot take as it is."""

from collections.abc import Iterator

import numpy as np

from evofs.data.leaks.evidence import FEW_VALUES, Evidence
from evofs.data.leaks.findings import Question
from evofs.data.leaks.statistics import codes_of, is_whole, row_codes
from evofs.data.names import is_duration_name, is_event_name

_FEWEST_CELLS = 8  # three factors of two levels; a smaller design is as likely an experiment
_CROSSED = 0.8  # the share of patterns that must come with several targets; empty cells are omitted
_AT_THE_END = 0.1  # the share of rows that must be cut off at one time to show a study's end


def frequency_column(evidence: Evidence) -> Iterator[Question]:
    """A column that says how often each row occurs, in a table with a row for each combination."""
    y, sample = evidence.y[evidence.rows], evidence.sample
    if len(y) < _FEWEST_CELLS or len(sample) < 2 or codes_of(y).max() >= FEW_VALUES:
        return
    numeric = [at for at in sample if not evidence.levels(at)]
    counts = max(numeric, key=lambda at: len(np.unique(sample[at])), default=None)
    if counts not in evidence.open or counts is None:
        return
    column = sample[counts]
    if not (column >= 0).all() or len(np.unique(column)) <= 2:
        return
    patterns = row_codes([own for at, own in sample.items() if at != counts])
    each_is_once = row_codes([patterns, y]).max() + 1 == len(y)
    is_crossed = np.mean(np.bincount(patterns)[patterns] > 1) >= _CROSSED
    are_shares = np.isclose(column.sum(), (1, 100), rtol=0.01).any()
    if each_is_once and is_crossed and (is_whole(column) or are_shares):
        yield Question(
            "may count how often each row occurs, since the other columns list each combination "
            "once with each target.",
            "Rows cannot be weighted: write each as often as it counts, and list the column under "
            "`ignore`. If it is a measurement, list it under `include`.",
            counts,
        )


def censored_times(evidence: Evidence, target: str) -> Iterator[Question]:
    """A follow-up time and an event flag, of which the one named `target` is the target."""
    y = evidence.y[evidence.rows]
    for at in evidence.open:
        column, name = evidence.sample[at], evidence.name(at)
        if evidence.has_classes and not evidence.levels(at):
            found = _is_censored(column, name, y, target)
        else:
            found = not evidence.has_classes and _is_censored(y, target, column, name)
        if found:
            yield Question(
                f"and the target, {target!r}, look like a follow-up time and an event flag. Each "
                "gives the other away, and censored times need a survival model, which "
                "FeatureSelector takes as its estimator.",
                "To go on without the column, list it under `ignore`; if it is known beforehand, "
                "under `include`.",
                at,
            )


def _is_censored(times: np.ndarray, time_name: str, flags: np.ndarray, flag_name: str) -> bool:
    """By both names, or by one name and a study's end: many rows stop at once, with one flag."""
    confirming = [is_duration_name(time_name), is_event_name(flag_name)]
    if not any(confirming):
        return False
    known = np.isfinite(times) & np.isfinite(flags)
    times, flags = times[known], flags[known]
    if len(np.unique(flags)) != 2 or len(np.unique(times)) <= FEW_VALUES or times.min() < 0:
        return False
    last = times == times.max()
    return all(confirming) or bool(last.mean() >= _AT_THE_END and np.ptp(flags[last]) == 0)
