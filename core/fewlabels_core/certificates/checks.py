"""What people have answered to a certificate's checks, and what of that may count for the model."""

from functools import cache
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.labels.blind import unswayed
from fewlabels_core.labels.deciding import Decider
from fewlabels_core.labels.votes import Event, count_votes, standing_by_image
from fewlabels_core.queue.sources import WITHOUT_SUGGESTION
from fewlabels_core.tables import Certificate, CertificateDraw, Image, Project
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.label_sets import LabelSet
from fewlabels_core.text.wording import worded

# No page showed a model's opinion beside these. A person who corrects their own answer holds no lease.
_UNSWAYED = {*WITHOUT_SUGGESTION, None, "dispute"}


class Check(NamedTuple):
    position: int
    chance: float | None
    image_id: str
    name: str
    sha256: str
    # The model's label in today's classes, and as it was written.
    said: LabelSet
    caption: str | None
    # What decides the image's label, also if the image has been removed since; and that label.
    answer: Event | None
    label: LabelSet
    # Someone can still be asked.
    is_open: bool
    # The label is the model's, and a person who saw no suggestion has said so too.
    agrees: bool

    @property
    def is_random(self) -> bool:
        """If not, it is a doubtful image that the ranking could not ask about, and is no evidence."""
        return self.chance != 1

    @property
    def is_dissent(self) -> bool:
        """A person has said that the model is wrong."""
        if self.answer is None or self.answer.source != "person" or not self.label.known:
            return False
        return bool(self.label.clashes(self.said)) or not self.said.known


def checks_of(session: Session, project: Project, certificate: Certificate) -> list[Check]:
    """In the order of their coins."""
    draws = session.execute(
        select(CertificateDraw.position, CertificateDraw.chance, Image.id, Image.name, Image.sha256)
        .add_columns(CertificateDraw.class_id, CertificateDraw.multi_hot, Image.state, Image.missing)
        .join_from(CertificateDraw, Image)
        .where(CertificateDraw.certificate_id == certificate.id)
        .order_by(CertificateDraw.position)
    ).all()
    histories, decider = standing_by_image(session, [draw.id for draw in draws]), Decider.of(project)
    taxonomy, checks = decider.taxonomy, []
    label_of = cache(taxonomy.label)

    def bears_out(label: LabelSet, said: LabelSet) -> bool:
        """An answer that is too coarse, or leaves a class out, does not."""
        return bool(said.known) and label.only(said.known) == said

    for draw in draws:
        answers, said = histories.get(draw.id, []), label_of(draw.class_id, draw.multi_hot)
        decided = decider.decide(answers)
        has_label = decided is not None and decided.kind in ("class", "none")
        label = label_of(decided.class_id, decided.multi_hot) if decided and has_label else LabelSet()
        # Mending only the answers that the model disputes would flatter it.
        agrees = bears_out(label, said) and any(
            bears_out(label_of(event.class_id, event.multi_hot), said)
            for event in unswayed(answers, _UNSWAYED)
            if event.kind != "skip"
        )
        answer = decided.event if decided else None
        # An import that has replaced a single label leaves nobody to stand for it.
        agrees &= taxonomy.is_multi_label or any(count_votes(answers)[:2])
        caption = taxonomy.rows[taxonomy.positions[draw.class_id]].name if draw.class_id else None
        is_open = draw.state in ("open", "certified") and not draw.missing
        checks.append(
            Check._make((*draw[:5], said, caption or taxonomy.caption(said), answer, label, is_open, agrees))
        )
    return checks


def wrong_means(project: Project, level: int | None) -> str:
    """What a check counts as an error, for people."""
    return worded(_wrong_means(project, level), project.pool.media)


def _wrong_means(project: Project, level: int | None) -> str:
    depth = f" Only the classes down to level {level} of the tree count." if level else ""
    if project.is_multi_label:
        return (
            "An image's label is wrong if any class is wrong: one that it has and should not, or one that it "
            f"lacks. The rate is a share of images, not of classes.{depth}"
        )
    coarse = (
        ""
        if Taxonomy.of(project).is_flat
        else " An answer that is too coarse to confirm it counts as an error."
    )
    return f"An image's label is wrong if a person gives another class, or none.{depth}{coarse}"
