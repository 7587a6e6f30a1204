"""The labels that images have today, and the claims that either task refuses or passes over."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.database.prepared import Prepared, among
from fewlabels_core.imports.labels.plan import Claim, Plan
from fewlabels_core.tables import Image, Label, LabelClass, LabelEvent
from fewlabels_core.taxonomy.label_sets import LabelSet

_STANDING = Prepared(
    select(Image.id, Image.state, Label.kind, LabelClass.name, Label.multi_hot)
    .outerjoin(Label, Label.image_id == Image.id)
    .outerjoin(LabelClass, LabelClass.id == Label.class_id)
    .where(among(Image.id, "images"))
)


class Standing(NamedTuple):
    kind: str | None
    # Its class, in a single-label project.
    name: str
    multi_hot: str


def with_standing(session: Session, plan: Plan, claims: Sequence[Claim]) -> Iterator[tuple[Claim, Standing]]:
    """The plan is told of the claims that are left out."""
    found = _STANDING.run(session, images=[claim.image_id for claim in claims])
    standing = {image_id: own for image_id, *own in found}
    cleared = _never_none(session, [claim.entry.sha256 for claim in claims if claim.may_be_cleared])
    for claim in claims:
        state, kind, name, multi_hot = standing[claim.image_id]
        if state == "removed":
            plan.refuse(claim.entry, "its image was removed from the pool; restore it in the gallery")
        elif claim.entry.kind == "skip" and state != "open":
            plan.counts["unchanged"] += 1
        elif claim.may_be_cleared and kind != "none" and (kind == "class" or claim.entry.sha256 in cleared):
            name = name or plan.taxonomy.caption(LabelSet.parse(multi_hot or ""))
            cause = f"the image keeps {name!r}" if name else "the image was only ever given a class"
            plan.refuse(
                claim.entry,
                f"conflict: its label is empty, and {cause}; a deleted label is no answer, "
                'so if you mean "none of these", write none in a column answer',
            )
        else:
            yield claim, Standing(kind, name or "", multi_hot or "")


def _never_none(session: Session, hashes: list[str]) -> set[str]:
    """Images that some project gave a class and none "none of these", so that no export said that of them."""
    if not hashes:
        return set()
    answers = select(Image.sha256, LabelEvent.kind).join(LabelEvent, LabelEvent.image_id == Image.id)
    given = session.execute(answers.where(Image.sha256.in_(hashes)).distinct()).all()
    # Partial answers can add up to it.
    may_be_none = {sha256 for sha256, kind in given if kind in ("none", "partial")}
    return {sha256 for sha256, kind in given if kind == "class"} - may_be_none
