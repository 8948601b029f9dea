"""The answer in plain words, once, for the terminal and the page alike."""

import math
from typing import NamedTuple

from evofs.data import Dataset
from evofs.report.prose.text import counted, listed, printable
from evofs.selection.external import External
from evofs.selection.findings import Findings
from evofs.selection.flags import with_flags
from evofs.selection.held_out import matters
from evofs.selection.numbers import as_change, as_score, name_of
from evofs.selection.verdict import WEAK

_WILD = 10  # the longest list over the shortest: then not even the order of its size is known
_MOST_NAMED = 12  # columns in a sentence


class Advice(NamedTuple):
    """`determining` columns nearly give the target, and `without` is found with the others."""

    found: Findings
    determining: list[str]
    without: Findings | None
    external: External | None


def understood(dataset: Dataset) -> list[str]:
    return [with_flags(line) for line in dataset.describe()]


def answer(advice: Advice) -> list[str]:
    """The answer in one sentence, then its grounds, and what else bears on it."""
    found, measure = advice.found, advice.found.held_out.measure
    sentences = [*_unsettled_size(found), *_comparison(found)]
    if found.verdict.usable:
        sentences += [*_costs_to_models(found), *_over_kept(found)]
    if advice.external:
        sentences.append(_on_test_table(found, advice.external))
    if found.positive is not None:
        sentences.append(
            f"The search aimed at {found.aim} for the class {found.positive!r}. "
            "To aim at the other, use --positive."
        )
    if lean := found.leaner:
        score, names = as_score(measure, lean.score), listed(lean.columns, _MOST_NAMED)
        sentences.append(f"A shorter list did as well on unseen rows ({score}): {names}.")
    sentences.append(_relation(found))
    return _with_caution(advice, sentences) if advice.determining else sentences


def _on_test_table(found: Findings, external: External) -> str:
    measure = found.held_out.measure
    score, low, high = (as_score(measure, it) for it in external.scores[measure.column])
    text = f"On the test table, {name_of(measure)} is {score} ({low} to {high})"
    text += ", clearly below the main table's." if _falls(found, external) else "."
    if external.shifted:
        names = listed(external.shifted, _MOST_NAMED)
        text += f" Most of its values of {names} lie outside those of the main table."
    return text


def _falls(found: Findings, external: External) -> bool:
    """Whether the test table's whole interval is below that of the resamples."""
    held_out, measure = found.held_out, found.held_out.measure
    inside = held_out.interval(held_out.chosen[measure.column].dropna(), measure)
    return bool(external.scores[measure.column][2] < inside.low)


def _with_caution(advice: Advice, sentences: list[str]) -> list[str]:
    they, them, s = ("they are", "them", "") if advice.determining[1:] else ("it is", "it", "s")
    target = printable(advice.found.dataset.target_name)
    lead = (
        f"{listed(advice.determining)} nearly determine{s} {target}. "
        f"If {they} not known at the time of prediction, the score with {them} is a leak."
    )
    others = [f"With {them}: {' '.join(sentences)}"]
    if without := advice.without:
        sentences = [*_unsettled_size(without), *_comparison(without)]
        if without.verdict.usable:
            sentences.append(f"The list is {listed(without.choice.selected, _MOST_NAMED)}.")
        others.append(f"Without {them}: {' '.join(sentences)}")
    return [lead, *others]


def _unsettled_size(found: Findings) -> list[str]:
    sizes = [len(found.choice.selected), *found.choice.tested.sum(axis=1)]
    if max(sizes) < _WILD * min(sizes) or not found.verdict.usable:
        return []
    return [
        f"The size of the list is not settled: the same search kept from {min(sizes):,} to "
        f"{max(sizes):,} columns, depending on the rows. The scores are a mean over such lists."
    ]


def _comparison(found: Findings) -> list[str]:
    kept, total = len(found.choice.selected), len(found.dataset.feature_names)
    held_out, measure = found.held_out, found.held_out.measure
    chosen, every = (
        as_score(measure, runs[measure.column].mean()) for runs in (held_out.chosen, held_out.every)
    )
    model = found.models[0][0]
    if found.chooses_model:
        mostly = "mostly " if len(found.models) > 1 else ""
        model = f"the model that validates best ({mostly}{model})"
    scores = f"With {model}, {name_of(measure)} on unseen rows is {chosen}"
    if not found.verdict.has_signal:
        return _no_signal(found, scores)
    if not found.verdict.usable:
        return [
            "Do not use this list: with it, no model predicted clearly better than guessing.",
            f"The table does hold a signal: {_best_attempt(found)}.",
        ]
    if kept == total:
        return [f"Selection does not help here: keep every column. {scores}."]
    scores, share = f"{scores}, against {every} with all columns.", f"{kept:,} of the {total:,}"
    if found.verdict.name == "better":
        return [
            f"Selection helps: keep {share} columns. {scores}",
            "The gain is too large to be chance.",
        ]
    if found.verdict.name == "worse":
        return [
            f"Keeping {share} columns predicts worse. {scores}",
            "The loss is too large to be chance, so keep all columns if you can.",
        ]
    low, high = (as_change(measure, value) for value in held_out.gain[1:3])
    if found.verdict.conclusive:
        doubt = f": the change lies between {low} and {high}" if low != high else ""
        return [f"Keep {share} columns. {scores}", f"Little or nothing is lost{doubt}."]
    return [
        f"Selection keeps {share} columns. {scores}",
        f"Which is better is inconclusive: the list's true gain could be from {low} to {high}.",
    ]


def _no_signal(found: Findings, scores: str) -> list[str]:
    target, verdict = printable(found.dataset.target_name), found.verdict
    measure = found.held_out.evidence
    lead = f"No signal was found: no model predicted {target} clearly better than guessing."
    if _may_drift(found):
        lead = (
            f"Some columns are related to {target}, but no model predicted its later values "
            "clearly better than guessing. It may drift over time."
        )
    if verdict.best.scores[measure.column].mean() >= WEAK.get(measure.column, math.inf):
        lead = (
            f"The rows are too few to tell whether anything predicts {target}: "
            f"{_best_attempt(found)}, but luck could give that."
        )
    sentences = [
        f"{lead} {scores}.",
        f"{listed(list(found.families.values())).capitalize()} were tried, with the chosen "
        "columns and with all. They can miss an effect that shows only when columns are taken "
        "together: three or more, or two among hundreds. Do not rely on this list.",
    ]
    if not verdict.conclusive and math.isfinite(verdict.ceiling):
        sentences.append(
            f"This is inconclusive, not proof that there is none: the rows allow "
            f"{name_of(measure)} up to {as_score(measure, verdict.ceiling)}."
        )
    return sentences


def _may_drift(found: Findings) -> bool:
    return found.dataset.in_time_order and bool(found.related) and not found.verdict.has_signal


def _best_attempt(found: Findings) -> str:
    best, measure = found.verdict.best, found.held_out.evidence
    columns = "the columns chosen in each resample" if best.has_list else "all columns"
    score = as_score(measure, best.scores[measure.column].mean())
    return f"with {best.model} on {columns}, {name_of(measure)} is {score}"


def _costs_to_models(found: Findings) -> list[str]:
    gains = {title: found.gain_under(family) for family, title in found.families.items()}
    measure = found.held_out.measure
    return [
        f"For {title}, the list is worse than all columns ({as_change(measure, gain.mean)})."
        for title, gain in gains.items()
        if matters(gain) and gain.mean < 0 and found.verdict.name != "worse"
    ]


def _over_kept(found: Findings) -> list[str]:
    gain, measure = found.gain_over_kept, found.held_out.measure
    if gain is None:
        return []
    mean, low, high = (as_change(measure, value) for value in gain[:3])
    alone = as_score(measure, found.kept_alone[measure.column].mean())
    luck = "is too large to be chance" if matters(gain) else "could be chance"
    return [
        f"Your kept columns alone score {alone}. The others change that by {mean} "
        f"({low} to {high}), which {luck}."
    ]


def _relation(found: Findings) -> str:
    target, level = printable(found.dataset.target_name), f"{found.fdr * 100:g}%"
    if not found.related:
        return (
            f"No column is shown to be related to {target!r}, at a false discovery rate of {level}."
        )
    related, among = set(found.related), "That includes the whole list."
    if unproven := [name for name in found.choice.selected if name not in related]:
        among = f"Of the list, {listed(unproven, 6)} could be there by luck."
    count = counted(len(found.related), "column")
    return f"At a false discovery rate of {level}, {target!r} is related to {count}. {among}"


def next_steps(advice: Advice) -> list[str]:
    """What to do with this answer."""
    found, verdict = advice.found, advice.found.verdict
    if advice.determining:
        names = listed(advice.determining)
        return [f"If {names} would not be known in time, run again with --ignore."]
    if _may_drift(found):
        return ["Add the target's previous value as a column, or predict its change instead."]
    if not verdict.has_signal and verdict.conclusive:
        return ["Check the target and how the table was read. If they are right, seek new columns."]
    if not verdict.has_signal:
        return ["Add rows, or use what you know to --ignore the columns that cannot matter."]
    if not verdict.usable and verdict.best.has_list:
        return ["The search finds the signal only at times. Try another --seed, or fewer columns."]
    if verdict.name == "worse":
        return ["Keep all columns, or ask for a longer list with --min-features."]
    if (external := advice.external) and (external.shifted or _falls(found, external)):
        return [
            "Check that both tables use the same units and labels. If they do, the test table's "
            "score is the one to expect on such rows, and to quote."
        ]
    steps = []
    if _unsettled_size(found):
        steps.append("Choose a size from the curve, and set --min-features and --max-features.")
    if not verdict.conclusive and len(found.choice.selected) < len(found.dataset.feature_names):
        loss = as_change(found.held_out.measure, found.held_out.gain.low)
        steps.append(
            f"Use the list if you could accept {loss}. If not, keep all columns, or add rows: "
            "four times as many halve the range."
        )
    scores = "the test table's score" if advice.external else "the score above"
    return [*steps, f"Fit your model on the listed columns, and quote {scores}."]
