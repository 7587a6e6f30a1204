"""Where the queue's images come from, and in which order. Nothing here grows with the pool."""

import random
from dataclasses import replace

from sqlalchemy import exists, func, select

from fewlabels_core.database.prepared import Prepared, given
from fewlabels_core.evaluation.reserve import IN_RESERVE
from fewlabels_core.queue.checks import IS_AWAITED
from fewlabels_core.queue.filmstrips import frames_among
from fewlabels_core.queue.picks import FREE, HAS_FILE, IMAGES, UNLEASED, Pick
from fewlabels_core.queue.source import Source, Turn, spread
from fewlabels_core.tables import (
    Annotator,
    Certificate,
    CertificateDraw,
    ComparisonImage,
    GoldImage,
    Image,
    Label,
    LabelClass,
    LabelEvent,
    Lease,
    QueueEntry,
)

# The part of the queue that goes to an undecided comparison of two models.
COMPARISON_SHARE = 0.25
# How an image is picked whose label is to be made finer or complete. It comes with no suggestion.
REFINE = "refine"
chance = random.SystemRandom()

_project = given("project")
_open = Image.state == "open"
_lacks_blind_answer = ~Image.answered_blind & (Image.state != "removed")
_teaches = Image.random_key >= given("reserve")
IN_POOL = FREE.where(Image.project_id == _project)
_unchecked = IN_POOL.where(IN_RESERVE, _lacks_blind_answer)
# A ranking or a grid may be older than an image's place in the reserve or in a comparison.
MEASURES_NOTHING = _teaches & ~exists().where(ComparisonImage.image_id == Image.id)
_first_open = select(Certificate.first_open).filter_by(id=given("certificate")).scalar_subquery()
_unseen = ~exists().where(LabelEvent.image_id == Image.id, LabelEvent.user_id == given("user"))
_set_aside_through = select(Annotator.set_aside_through).filter_by(project_id=_project, user_id=given("user"))
# Whoever's opinion was set aside may give another, or a team of two could never complete the image.
_has_no_say = ~exists().where(
    LabelEvent.image_id == Image.id,
    LabelEvent.user_id == given("user"),
    LabelEvent.number > func.coalesce(_set_aside_through.scalar_subquery(), 0),
)
_holders = select(func.count()).where(Lease.image_id == Image.id).scalar_subquery()
_awaiting_this_user = (
    IMAGES.join_from(Label, Image)
    .where(Label.project_id == _project, IS_AWAITED, _has_no_say, HAS_FILE)
    .where(Label.opinions + _holders < Label.awaited, Label.opinions + _holders < given("people"))
    .where(~exists().where(Lease.image_id == Image.id, Lease.user_id == given("user")))
)
_COUNT_HELD_AUDITS = Prepared(
    select(func.count()).where(Lease.project_id == _project, Lease.picked_by == "audit")
)
_open_and_free = IN_POOL.where(_open)
RANKING = (
    IMAGES.add_columns(QueueEntry.picked_by, QueueEntry.score)
    .add_columns(QueueEntry.class_id, LabelClass.name, QueueEntry.confidence, QueueEntry.abstention)
    .add_columns(QueueEntry.suggested_set)
    .join_from(QueueEntry, Image)
    .outerjoin(LabelClass, LabelClass.id == QueueEntry.class_id)
    .where(QueueEntry.project_id == _project, _open, MEASURES_NOTHING, HAS_FILE)
    .order_by(QueueEntry.rank)
)


def _requested_places(turn: Turn, free: list[int]) -> set[int]:
    [(held,)] = _COUNT_HELD_AUDITS.run(turn.link, project=turn.project.id)
    return set(free[: max(0, turn.project.audits_requested - held)])


def _is_open_ended(turn: Turn) -> bool:
    """A certificate that has a model says what people must answer, and the rest would be wasted work."""
    return not (turn.project.certificate_id and turn.project.model_version)


CERTIFICATE = Source(
    "certificate",
    "A spot check, to certify machine labels",
    FREE.join_from(CertificateDraw, Image)
    .where(
        CertificateDraw.certificate_id == given("certificate"), _open, CertificateDraw.position >= _first_open
    )
    .order_by(CertificateDraw.position),
    when=lambda turn: turn.project.certificate_id,
    blind=True,
)
# Each place is gold by chance, so that nobody can count on a rhythm.
GOLD = Source(
    "gold",
    None,
    FREE.join_from(GoldImage, Image)
    .where(GoldImage.project_id == _project, _unseen)
    .order_by(Image.random_key),
    when=lambda turn: turn.project.gold_share,
    share=lambda turn, free: {place for place in free if chance.random() < turn.project.gold_share},
    fills=False,
    scattered=True,
    is_check=True,
    frames=None,
)
OVERLAP = Source(
    "overlap",
    None,
    _awaiting_this_user.order_by(Label.event_number),
    when=lambda turn: turn.project.overlap_share,
    is_check=True,
    frames=frames_among(_awaiting_this_user),
)
STREAM = Source(
    "stream",
    "Came from the stream, and the model is unsure",
    _open_and_free.where(Image.stream_score.is_not(None), MEASURES_NOTHING).order_by(Image.number),
    when=lambda turn: turn.project.streamed_count,
)
RANKED = Source(None, None, RANKING.where(UNLEASED))
# Highest keys first, which is the order of embedding: early labels reach the model soonest.
UNRANKED = Source(
    "unranked",
    "Picked at random",
    _open_and_free.where(MEASURES_NOTHING).order_by(Image.random_key.desc()),
    when=_is_open_ended,
    wants_ranking=True,
)
# An image that has a label from elsewhere, or a machine label, is asked about like any other.
AUDIT = Source(
    "audit",
    "A spot check, to measure accuracy",
    _unchecked.order_by(Image.random_key),
    when=lambda turn: turn.project.has_reserve,
    share=lambda turn, free: spread(turn, free, turn.project.audit_share, "audit_credit"),
    fills=False,
    blind=True,
    frames=frames_among(_unchecked),
)
REQUESTED_AUDIT = replace(
    AUDIT,
    when=lambda turn: turn.project.has_reserve and turn.project.audits_requested,
    share=_requested_places,
)
# So that every image gets its label.
OPEN_RESERVE = replace(
    AUDIT,
    images=_open_and_free.where(~_teaches).order_by(Image.random_key),
    share=None,
    fills=True,
    when=lambda turn: turn.project.has_reserve and _is_open_ended(turn),
)
COMPARISON = Source(
    "comparison",
    "Settles which of two models is better",
    FREE.join_from(ComparisonImage, Image)
    .where(ComparisonImage.project_id == _project, _lacks_blind_answer)
    .order_by(ComparisonImage.rank),
    when=lambda turn: turn.project.candidate_version is not None,
    share=lambda turn, free: spread(turn, free, COMPARISON_SHARE, "comparison_credit"),
    blind=True,
)
SKIPPED = Source(
    "skipped",
    "Skipped earlier",
    FREE.join(Label).where(Label.project_id == _project, Label.kind == "skip").order_by(Label.event_number),
    when=lambda turn: turn.include_skipped,
)

# A tier gets the places that those before it leave. Within it, shares come first, and then this order.
TIERS = (
    (CERTIFICATE,),
    (GOLD,),
    (OVERLAP,),
    (REQUESTED_AUDIT,),
    (STREAM, RANKED, UNRANKED, AUDIT, COMPARISON, OPEN_RESERVE),
    (SKIPPED,),
)
_NAMED = {source.name: source for tier in TIERS for source in tier if source.name}
CHECKS = tuple(name for name, source in _NAMED.items() if source.is_check)
# A skipped image comes back without one too.
WITHOUT_SUGGESTION = {SKIPPED.name, *CHECKS, *(name for name, source in _NAMED.items() if source.blind)}


def source_of(pick: Pick) -> Source:
    return _NAMED.get(pick.picked_by, RANKED)


def shown_source(pick: Pick) -> Source:
    """Whoever could tell a check from an audit would take more care over it."""
    return AUDIT if (source := source_of(pick)).is_check else source
