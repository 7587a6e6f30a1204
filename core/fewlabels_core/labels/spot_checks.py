"""The blind answers in the reserve that are a uniform sample of the pool."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from fewlabels_core.evaluation.accuracy import Mark
from fewlabels_core.evaluation.reserve import IN_RESERVE
from fewlabels_core.labels.blind import BlindAnswer, blind_answers
from fewlabels_core.tables import Image, LabelEvent, Project
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.label_sets import LabelSet


class SpotChecks(NamedTuple):
    # In key order.
    answers: list[BlindAnswer]
    # They are a sample of the images whose number is below this.
    through: int


def spot_checks(session: Session, project: Project) -> SpotChecks:
    """The reserve in key order, up to the first image without a blind answer, which takes its group along.

    Only a prefix is a uniform sample: a gap could be a hard image. New images leave gaps among the old ones,
    so the prefix of the pool as it was counts until that of the grown pool says more.
    """
    in_pool = Image.project_id == project.id, IN_RESERVE, ~Image.missing, Image.state != "removed"
    # Blind answers after the last one drawn were asked for something else, perhaps for being hard.
    was_drawn = exists().where(LabelEvent.image_id == Image.id, LabelEvent.picked_by == "audit")
    drawn = select(Image.random_key).where(*in_pool, Image.answered_blind, was_drawn)
    last = session.scalar(drawn.order_by(Image.random_key.desc()).limit(1))
    if last is None or not project.pool.has_reserve:
        return SpotChecks([], project.pool.image_count)
    reached = *in_pool, Image.random_key <= last
    answers = blind_answers(session, project, *reached)
    gaps = session.execute(select(Image.number, Image.random_key).where(*reached, ~Image.answered_blind))
    gap_numbers, gap_keys = np.array([tuple(gap) for gap in gaps], np.float64).reshape(-1, 2).T
    keys = [answer.key for answer in answers]

    def prefix(size: int) -> SpotChecks:
        end = bisect_left(keys, gap_keys[gap_numbers < size].min(initial=1))
        return SpotChecks([answer for answer in answers[:end] if answer.number < size], size)

    sizes = [project.pool.image_count, *(size for size, _ in project.pool.earlier_sizes)]
    return max(map(prefix, sizes), key=lambda checks: len(checks.answers) * checks.through)


def marked(
    checks: Sequence[BlindAnswer], said: Sequence[LabelSet], taxonomy: Taxonomy, level: int | None = None
) -> list[Mark]:
    """A model is right if it gives an image all its classes down to that level, and no others.

    Of several labels, one that is unknown counts neither way. A single label that is too coarse to tell
    counts like a skip.
    """
    classes = taxonomy.down_to(level)

    def verdict(truth: LabelSet, guess: LabelSet) -> bool | None:
        if (guess.yes ^ truth.yes) & truth.known & classes:
            return False
        is_open = not truth.known if taxonomy.is_multi_label else classes & ~truth.known
        return None if is_open else True

    marks = []
    for check, guess in zip(checks, said, strict=True):
        right, mended = verdict(check.answer, guess), verdict(check.corrected, guess)
        is_mended = bool(right if right is None or mended is None else mended)
        marks.append(Mark(check.key, bool(right), is_mended, skipped=right is None))
    return marks
