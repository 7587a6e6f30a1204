"""The leases on the images that are being answered, which the answers end or bring back."""

from collections import defaultdict
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import delete
from sqlalchemy.orm import Session

from fewlabels_core.database.prepared import Prepared, among, fields_of, given
from fewlabels_core.queue.lapses import FORGET_LAPSED, note_lapsed
from fewlabels_core.queue.leasing import ADD_LEASE
from fewlabels_core.queue.sources import CHECKS
from fewlabels_core.tables import LapsedLease, Lease


class Offer(NamedTuple):
    """How an image came to be in front of a person."""

    picked_by: str | None = None
    suggested_class_id: str | None = None
    abstention: str | None = None
    model_version: int | None = None
    suggested_set: str | None = None


_HELD = Prepared(
    fields_of(Lease, Offer).add_columns(Lease.image_id, Lease.user_id).where(among(Lease.image_id, "images"))
)
_LAPSED = Prepared(
    fields_of(LapsedLease, Offer)
    .add_columns(LapsedLease.image_id)
    .where(among(LapsedLease.image_id, "images"), LapsedLease.user_id == given("user"))
)
_END = Prepared(delete(Lease).filter_by(image_id=given("image"), user_id=given("user")))


class Holds:
    """For one user's answers, in a transaction that holds the project's lock."""

    def __init__(self, session: Session, project_id: str, user_id: str | None, image_ids: list[str]) -> None:
        self._session, self._project_id, self._user_id = session, project_id, user_id
        self._held_rows = _HELD.ask(session, images=image_ids)
        self._lapsed_rows = _LAPSED.ask(session, images=image_ids, user=user_id)

    @cached_property
    def _held(self) -> defaultdict[str, dict[str | None, Offer]]:
        held = defaultdict[str, dict[str | None, Offer]](dict)
        for *offer, image_id, user_id in self._held_rows():
            held[image_id][user_id] = Offer(*offer)
        return held

    @cached_property
    def _lapsed(self) -> dict[str, Offer]:
        return {image_id: Offer(*offer) for *offer, image_id in self._lapsed_rows()}

    def take_offer(self, image_id: str) -> Offer | None:
        """How the user's lease asked for the image, even if it has lapsed."""
        if (lapsed := self._lapsed.pop(image_id, None)) is not None:
            FORGET_LAPSED.write(self._session, image=image_id, user=self._user_id)
        return self._held[image_id].get(self._user_id, lapsed)

    def end(self, image_id: str, by_hand: bool) -> None:
        """Others who held the image may have it on their screen, and still answer. So may an importer."""
        for holder, offer in list(self._held[image_id].items()):
            if (is_own := by_hand and holder == self._user_id) or offer.picked_by not in CHECKS:
                _END.write(self._session, image=image_id, user=holder)
                del self._held[image_id][holder]
                if not is_own:
                    self._note_lapsed(image_id, holder, offer)

    def lease_again(self, image_id: str, offer: Offer, was_vote: bool, until: datetime | None) -> None:
        """Whoever undoes an answer is about to give another, so nobody else should get their place."""
        others = [held.picked_by for holder, held in self._held[image_id].items() if holder != self._user_id]
        if others and (not was_vote or any(picked_by != "overlap" for picked_by in others)):
            if until:
                self._note_lapsed(image_id, self._user_id, offer)
            return
        self.end(image_id, by_hand=True)
        if until:
            offer = self._held[image_id][self._user_id] = (
                offer._replace(picked_by="overlap") if others else offer
            )
            whose = {"image_id": image_id, "user_id": self._user_id, "project_id": self._project_id}
            ADD_LEASE.write(self._session, expires_at=until, **whose, **offer._asdict())

    def _note_lapsed(self, image_id: str, holder: str | None, offer: Offer) -> None:
        note_lapsed(self._session, [(image_id, holder, self._project_id, *offer)])
        if holder == self._user_id:
            self._lapsed[image_id] = offer
