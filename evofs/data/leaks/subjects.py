"""Columns that say whose rows these are. A model scores by recognising a subject that it met."""

import re
from collections.abc import Iterator

import numpy as np

from evofs.data.dataset import counted
from evofs.data.leaks.evidence import FEW_VALUES, Evidence
from evofs.data.leaks.findings import Question, Subjects, SuspectedGroups
from evofs.data.leaks.statistics import codes_of, count_runs, explained, follows, is_whole
from evofs.data.leaks.trial import LEAST_FALL
from evofs.data.names import is_id_name, is_identifier_name, is_index_name, is_subject_name

FEWEST_GROUPS = 5
"""Fewer cannot fill the usual five folds."""
_CODE = re.compile(r"\D*\d+|[-\da-f]{12,}", re.I)  # as P001, or a hash
_TWO_PARTS = re.compile(r"(\D*\d.*)[-_. ][a-z]{0,6}\d{1,3}(\.[a-z]+)?", re.I)  # as S01_3.wav
_FIXED = 0.9  # the share of the target that a subject accounts for, where it is a trait of theirs
_TRAIT = 0.3  # the share of a measurement that must lie between subjects to tell them apart
_MOST_TRAITS = 20


def named_subjects(evidence: Evidence) -> Iterator[Subjects]:
    """Repeated labels whose name or place confirms that they are subjects."""
    table = evidence.table
    for at in evidence.open if table.has_header else ():
        name = evidence.name(at)
        if is_identifier_name(name) or (at == 0 and is_index_name(name)):
            labels = _Labels(evidence, _filled_down(table.numbers[:, at]), evidence.levels(at))
            if labels.bear_out(name):
                yield Subjects(labels.values, repr(name), is_subject_name(name), at)


def subjects_in_row_names(evidence: Evidence) -> Iterator[Subjects]:
    """In a DataFrame's index, or in names such as S01_3 that differ only at the end."""
    table = evidence.table
    for name, own in table.index.items():
        some = own[: len(evidence.rows)].tolist()
        if own.dtype.kind != "M" and len(set(some)) < len(some):
            import pandas as pd

            codes, levels = pd.factorize(own, sort=own.dtype.kind != "O")
            values = np.append(codes, np.full(table.tested, -1))
            words = tuple(map(str, levels)) if own.dtype.kind == "O" else ()
            labels = _Labels(evidence, np.where(values < 0, np.nan, values), words)
            if labels.bear_out(name := name.strip()):
                by = repr(name) if name else "the index (which you may drop)"
                yield Subjects(labels.values, by, is_subject_name(name))
    for at in evidence.open:
        names = evidence.levels(at)
        is_date = at in evidence.readings and evidence.readings[at].kind == "dates"
        if len(names) == len(evidence.y) and not is_date and all(map(_TWO_PARTS.fullmatch, names)):
            stems, own = np.unique([_TWO_PARTS.sub(r"\1", name) for name in names], False, True)
            values = own[evidence.readings[at].values.astype(int)].astype(float)
            labels = _Labels(evidence, values, tuple(stems))
            if labels.count > FEW_VALUES and labels.tell_the_target():
                yield Subjects(values, f"the start of {evidence.name(at)!r}", False)


def across_groups(
    evidence: Evidence, found: list[Subjects], members: np.ndarray
) -> Iterator[Question]:
    """Subjects that the user's own groups would split, and whose rows agree on the target."""
    for subjects in found:
        known = np.isfinite(subjects.labels)
        own = codes_of(subjects.labels[known])
        in_each_group = np.unique(own * len(members) + members[known]) // len(members)
        split = int(np.count_nonzero(np.bincount(in_each_group) > 1))
        labels = _Labels(evidence, subjects.labels, ())
        if split and explained(labels.codes, labels.scores):
            yield Question(
                f"Your groups would split the rows of {counted(split, 'subject')}, by "
                f"{subjects.by}, between training and testing.",
                "To predict new subjects, name their column under `groups` instead. If the same "
                "ones are to be predicted, list it under `ignore`.",
            )


def suspected_subjects(evidence: Evidence) -> Iterator[SuspectedGroups]:
    """The columns whose values repeat, with rows that agree on the target. Finest first.

    A column with no name is a measurement: whoever records subjects also says so.
    """
    found = []
    for at in filter(evidence.is_named, evidence.open):
        if not is_whole(evidence.sample[at]):
            continue
        labels = _Labels(evidence, evidence.table.numbers[:, at], evidence.levels(at))
        if not labels.count or not (share := explained(labels.codes, labels.scores, LEAST_FALL)):
            continue
        # Subjects are many, with few rows each. Large levels are a category's, unless they all
        # but fix the target. A few such levels are the classes themselves.
        is_fixed = share >= _FIXED and labels.count > 2 * len(labels.scores)
        is_many = labels.count > FEW_VALUES and labels.count >= labels.sizes.mean()
        is_named = labels.count > FEW_VALUES and is_identifier_name(evidence.name(at))
        is_fixed &= labels.count > FEW_VALUES or (evidence.has_classes and labels.have_traits())
        # A scale has a few common values, where no subject fills a fold.
        is_scale = not labels.levels and FEWEST_GROUPS * labels.sizes.max() > len(labels.codes)
        if is_named or ((is_many or is_fixed) and not is_scale):
            # Subjects that are numbered class by class would pass for a quantity.
            is_issued = is_fixed and evidence.has_classes and labels.are_laid_out
            is_only_a_name = bool(labels.levels) or is_issued or is_named
            found.append((labels.count, SuspectedGroups(at, is_fixed, is_only_a_name)))
    yield from (suspected for _, suspected in sorted(found, key=lambda pair: -pair[0]))


class _Labels:
    """What a column of labels or whole numbers shows, on the examined rows that have one.

    Unless there are enough levels and they repeat, it shows nothing, and `count` is 0.
    """

    def __init__(self, evidence: Evidence, values: np.ndarray, levels: tuple[str, ...]) -> None:
        self._evidence, self.values, self.levels = evidence, values, levels
        sample = values[evidence.rows]
        self._rows = rows = np.flatnonzero(np.isfinite(sample))
        self.codes, self.scores = codes_of(sample[rows]), evidence.scores[:, rows]
        self.sizes = sizes = np.bincount(self.codes)
        is_filled = 2 * len(rows) >= len(sample)
        has_majority = 2 * sizes.max(initial=0) > len(rows)
        # A fifth of the rows repeat a label. In a sample of a tall table, fewer of them meet.
        sampled = len(sample) / evidence.table.training_rows
        repeat = sizes[sizes > 1].sum() >= sampled * len(rows) / 5
        is_usable = is_whole(sample) and is_filled and not has_majority and repeat
        self.count = len(sizes) if is_usable and len(sizes) >= FEWEST_GROUPS else 0

    @property
    def are_in_blocks(self) -> bool:
        """Whether each label's rows come together. One in ten may have been added later."""
        return count_runs(self.codes) <= 1.1 * self.count

    @property
    def are_codes(self) -> bool:
        some = self.levels[:: 1 + len(self.levels) // 20]
        return bool(some) and all(map(_CODE.fullmatch, some))

    @property
    def are_laid_out(self) -> bool:
        """Whether the labels come in blocks, as codes, or four in five with as many rows."""
        commonest = np.bincount(self.sizes[self.sizes > 1], minlength=1).max()
        return self.are_in_blocks or self.are_codes or commonest >= 0.8 * self.count

    def tell_the_target(self) -> bool:
        return bool(explained(self.codes, self.scores)) or follows(self.scores, self.codes)

    def have_traits(self) -> bool:
        """Whether a measurement differs by label, so that a model could recognise each."""
        measured = list(self._evidence.measurements.values())[:_MOST_TRAITS]
        others = (ranks[self._rows] for ranks in measured)
        others = (ranks for ranks in others if (codes_of(ranks) != self.codes).any())
        return any(explained(self.codes, ranks[None], _TRAIT) for ranks in others)

    def bear_out(self, name: str) -> bool:
        """Whether the values bear out a name that suggests an identifier."""
        evidence, is_many = self._evidence, self.count > FEW_VALUES
        if is_index_name(name):  # Stacked tables repeat their row numbers, but apart.
            return is_many and bool(self.levels or self.are_in_blocks)
        if not self.count or (evidence.has_classes and self.count <= evidence.y.max() + 1):
            return False
        # A few plain words under `animal` or `customer` are kinds, and not individuals.
        are_kinds = self.levels and not self.are_codes and self.count <= 2 * FEW_VALUES
        is_person = is_subject_name(name) and not are_kinds
        if is_person and (self.are_laid_out or (is_many and self.have_traits())):
            return True
        # Where the target has nothing to do with it, no score is lost by grouping.
        is_confirmed = self.are_laid_out or is_subject_name(name) or is_id_name(name)
        return is_many and is_confirmed and not self.tell_the_target()


def _filled_down(column: np.ndarray) -> np.ndarray:
    """With each gap as the value above it, if the column names a subject on its first row only."""
    written = ~np.isnan(column)
    names = column[written]
    if not written[0] or 3 * len(names) > 2 * len(column) or len(np.unique(names)) < len(names):
        return column
    return names[written.cumsum() - 1]
