"""The headline: a study's conclusion in plain sentences."""

import math
from collections import Counter
from collections.abc import Iterator

from evofs.report.analysis import Analysis, Grid
from evofs.report.prose import captions
from evofs.report.prose.conclusions import Conclusion, conclude
from evofs.report.prose.text import counted, listed, number, p_phrase, printable
from evofs.report.verdicts import Standing

_AGAINST_ALL = {
    Standing.WIN: "{} beats keeping all features.",
    Standing.TIE: "{} is not shown to beat keeping all features.",
    Standing.LOSS: "{} does worse than keeping all features.",
    Standing.UNKNOWN: "Not enough to say whether {} beats keeping all features.",
}
_AGAINST_OTHERS = {
    Standing.WIN: "is significantly better than {}",
    Standing.LOSS: "is significantly worse than {}",
    Standing.TIE: "is not shown to differ from {}",
    Standing.UNKNOWN: "cannot be tested against {}",
}
_ON_A_SET = {
    Standing.WIN: "significantly better",
    Standing.LOSS: "significantly worse",
    Standing.TIE: "not significantly different",
    Standing.UNKNOWN: "not testable",
}
_OTHER_SIDE = {Standing.WIN: Standing.LOSS, Standing.LOSS: Standing.WIN}


def answer(analysis: Analysis) -> list[str]:
    """The verdict in one sentence, then the grounds for it, then any holes in the study."""
    found = conclude(analysis)
    if not found.standings:
        who = f"too few runs of {found.method} have" if found.method else "no selection method has"
        lines = [f"Not enough to say: {who} scores to compare."]
    elif found.against:
        lines = [_lead(analysis, found), f"{_result(analysis, found)} {_rivals(analysis, found)}"]
        lines.append(" ".join(_against_all(analysis, found)))
    else:
        first, grounds = _against_all(analysis, found)
        lines = [first, f"{_result(analysis, found)} {grounds}"]
    lines += [_optimism(analysis, found), *_holes(analysis, found)]
    return [printable(line) for line in lines if line]


def _standing(analysis: Analysis, found: Conclusion, method: str) -> str:
    measure, value = analysis.score.measure_on(found.datasets[0]), found.standings[method]
    return number(value, 2) if found.by_rank else captions.value_text(measure, value)


def _clauses(found: Conclusion, names: dict[str, str]) -> str:
    having = {it: [names[m] for m in names if found.against[m] == it] for it in _AGAINST_OTHERS}
    clauses = [_AGAINST_OTHERS[it].format(listed(own, 4)) for it, own in having.items() if own]
    return ", and ".join(clauses)


def _why_not(analysis: Analysis, found: Conclusion, *rivals: str) -> str:
    score = analysis.score
    if any(score.is_repeated(name, str(found.method), *rivals) for name in found.datasets):
        return "the scores are identical"
    return f"a test needs at least two {score.unit}s"


def _lead(analysis: Analysis, found: Conclusion) -> str:
    method = str(found.method)
    if set(found.against.values()) == {Standing.UNKNOWN}:
        question = f"how {method} compares" if found.is_named else "which method is best"
        return f"Not enough to say {question}: {_why_not(analysis, found, *found.against)}."
    if found.is_best:
        return f"{method} is the best selection method, and its lead is significant."
    if found.is_named:
        return f"{method} {_clauses(found, {other: other for other in found.against})}."
    standings = {_standing(analysis, found, m) for m in (method, next(iter(found.against)))}
    if len(standings) == 1:
        return f"No clear winner: {method} ties for the lead."
    return f"No clear winner: {method} leads the selection methods, perhaps by chance."


def _result(analysis: Analysis, found: Conclusion) -> str:
    method, sets = str(found.method), found.datasets
    kept = analysis.shares_kept.loc[sets, method].mean()
    standing = _standing(analysis, found, method)
    if len(sets) == 1:
        total, title = analysis.n_features(sets[0]), analysis.score.measure_on(sets[0]).title
        size = f"{number(kept * total, 1)} of {counted(total, 'feature')}"
        return f"On {sets[0]}, {method} has a mean {title} of {standing} with {size}."
    share, start = f"{100 * kept:.3g}% of the features", f"By {analysis.score.measure.title}"
    if found.by_rank:
        standing = f"has a mean rank of {standing} out of {len(found.standings)}, with"
    else:
        standing = "keeps" if analysis.score.mixed else f"has a mean of {standing}, with"
    return f"{start} on {len(sets)} data sets, {method} {standing} {share}."


def _rivals(analysis: Analysis, found: Conclusion) -> str:
    unit = "rank " * found.by_rank
    names = {m: f"{m} ({unit}{_standing(analysis, found, m)})" for m in found.against}
    if not found.is_named or len(found.datasets) == 1:
        return f"It {_clauses(found, names)}."
    others = "The other is" if len(names) == 1 else "The others are"
    return f"{others} {listed(list(names.values()), 4)}."


def _against_all(analysis: Analysis, found: Conclusion) -> tuple[str, str]:
    """The verdict on keeping all features, and the grounds for it."""
    outcome, score = found.against_baseline, analysis.score
    first = _AGAINST_ALL[outcome].format(found.method)
    if not found.baseline:
        return first, "Too few runs kept them all under the same model."
    pair = str(found.method), found.baseline
    tally = Counter(  # as in the tables, identical scores are a tie
        Standing.TIE if it == Standing.UNKNOWN and score.is_repeated(name, *pair) else it
        for name, it in found.on_each.items()
    )
    adjusted = "adjusted " * analysis.design.is_adjusted
    if len(found.datasets) > 1:
        across = f"Across the data sets, {adjusted}{p_phrase(found.p_value)}."
        if math.isnan(found.p_value):
            across = "The scores are too alike to test across the data sets."
            if len(found.datasets) < found.sets_needed:
                across = f"A test across data sets needs at least {found.sets_needed} of them."
            if outcome == Standing.TIE and tally[Standing.WIN] and not tally[Standing.LOSS]:
                first = f"{found.method} beats keeping all features on only some of the data sets."
        who = found.method
        if found.is_named:  # the tables count for the other side, against the reference
            who, tally = (
                f"against {who}, keeping all features",
                Counter(_OTHER_SIDE.get(it, it) for it in tally.elements()),
            )
        by_set = [f"{words} on {tally[key]}" for key, words in _ON_A_SET.items() if tally[key]]
        return first, f"{across} Set by set, {who} is {listed(by_set, 4)} ({captions.rule(score)})."
    grounds = f"All features give {_standing(analysis, found, found.baseline)}"
    if outcome == Standing.UNKNOWN:
        return first, f"{grounds}, and {_why_not(analysis, found, found.baseline)}."
    grounds += (
        f" ({captions.TESTS[score.test]}, {adjusted}{p_phrase(found.p_value)}; "
        f"significant below {score.level:g})."
    )
    if found.beat_baseline and outcome != Standing.WIN:
        grounds += f" The gain is significant for {listed(found.beat_baseline)}."
    return first, grounds


def _optimism(analysis: Analysis, found: Conclusion) -> str:
    if not (grid := found.picked_from):
        return ""
    return (
        f"{found.method} was picked from {len(grid.methods)} settings by its held-out score, so "
        f"that score is optimistic. {fair_choice(analysis, grid)}"
    ).strip()


def fair_choice(analysis: Analysis, grid: Grid) -> str:
    """What the grid scores if its setting is chosen without the held-out rows."""
    if math.isnan(fair := analysis.chosen_in_training(grid)):
        return ""
    measure = analysis.score.measure
    return (
        f"Choosing the setting in each run by validation loss gives a mean {measure.title} of "
        f"{captions.value_text(measure, fair)}."
    )


def _holes(analysis: Analysis, found: Conclusion) -> Iterator[str]:
    """What the study lacks, and what the verdict therefore leaves out."""
    results, score = analysis.results, analysis.score
    failed = set(results.failures[["dataset", "method", "run"]].itertuples(index=False, name=None))
    done = set(results.scores[["dataset", "method", "run"]].itertuples(index=False, name=None))
    planned = len(analysis.methods) * sum(map(results.splits_on, analysis.datasets))
    counts = {"failed": len(failed), "did not run yet": planned - len(done | failed)}
    lines = []
    if parts := [f"{count:,} {what}" for what, count in counts.items() if count > 0]:
        lines.append(f"Of {counted(planned, 'run')}, {listed(parts)}.")
    finished = len(done) if score.by_fold is None else len(results.repetitions)
    if (unscored := finished - int(score.counts.sum())) > 0 and score.measure.held_out:
        lines.append(f"{counted(unscored, score.unit)} gave no {score.measure.title}.")
    if lines and found.datasets:
        lines.append(f"Methods are compared on the {score.unit}s that they share.")
        if found.left_out:
            lines.append(f"Left out for want of scores: {listed(found.left_out, 20)}.")
    yield " ".join(lines)
    asked = analysis.by_column[results.headline]
    if results.report["measure"] and done and not asked.datasets:
        yield f"No run gave a {asked.measure.title}, so this is by {score.measure.title}."
