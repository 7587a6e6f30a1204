"""Stores what became of a project's certificates, in the transaction that publishes the ranking."""

import numpy as np
from sqlalchemy import delete, exists, insert, select
from sqlalchemy.orm import Session

from fewlabels_core.certificates.certificates import CHUNK, IS_UNMARKED, cover_key, granted_key, mark
from fewlabels_core.jobs.kinds import CERTIFY
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.tables import Certificate, CertificateDraw, Image, Lease, Project, now
from fewlabels_core.taxonomy.codebook import FIRST_SET
from fewlabels_worker.certificates.evidence import Evidence
from fewlabels_worker.certificates.following import Update
from fewlabels_worker.runtime.run import Run


def is_overtaken(session: Session, updates: list[Update]) -> bool:
    """By an admin or a repair. Coins that nobody has seen can be thrown away."""

    def standing(certificate: Certificate) -> tuple[object, ...]:
        state = certificate.state.replace("granting", "certified")
        return state, certificate.stopped, certificate.cover_id, certificate.tolerated_errors

    return any(
        standing(u.certificate) != standing(session.get_one(Certificate, u.certificate.id)) for u in updates
    )


def publish_updates(session: Session, project: Project, evidence: Evidence, updates: list[Update]) -> None:
    seen = evidence.project.labels
    for update in updates:
        certificate = session.get_one(Certificate, update.certificate.id)
        before = (certificate.verdict or {}).get("answered")
        for name, value in update.columns.items():
            setattr(certificate, name, value)
        certificate.label_count = seen.labeled_count + seen.none_count
        if (certificate.verdict or {}).get("answered") != before or update.drawn:
            certificate.label_revision = seen.label_revision
        if "granted_id" in update.columns:
            certificate.ended_at = now()
            # At once, or the queue would hand them out while they wait for their marks.
            mark(session, project, certificate, update.granted[:CHUNK].tolist())
        if certificate.state == "granting" and certificate.marked_id == certificate.granted_id:
            certificate.state = "certified"
        if void := _leased_meanwhile(session, project, update):
            certificate.verdict = (certificate.verdict or {}) | {"void": void}
            update.drawn = [draw for draw in update.drawn if draw[0] not in void]
            setup_changed(session, project)
        _change_draws(session, evidence, certificate, update)
    project.queue.certificate_id = next((u.certificate.id for u in updates if u.is_asking), None)
    if session.scalar(select(exists().where(Certificate.project_id == project.id, IS_UNMARKED))):
        CERTIFY.ensure(session, project.id)


def _leased_meanwhile(session: Session, project: Project, update: Update) -> list[int]:
    """Entries whose image came with a suggestion. Nobody had seen their coins, so they can be left out."""
    leased = select(Image.number).join(Lease).where(Lease.project_id == project.id, Lease.expires_at > now())
    places = np.flatnonzero(np.isin(update.entered, session.scalars(leased).all()))
    return [update.length - len(update.entered) + int(place) for place in places]


def _change_draws(session: Session, evidence: Evidence, certificate: Certificate, update: Update) -> None:
    if update.cut is not None:
        own = delete(CertificateDraw).filter_by(certificate_id=certificate.id)
        session.execute(own.where(CertificateDraw.position >= update.cut))
    if update.drawn:
        numbers = [number for _, number, _, _ in update.drawn]
        found = select(Image.number, Image.id).where(
            Image.project_id == certificate.project_id, Image.number.in_(numbers)
        )
        image_ids, taxonomy = dict(session.execute(found).all()), evidence.taxonomy
        draws = [
            {
                "position": position,
                "image_id": image_ids[number],
                "class_id": taxonomy.rows[named].id if named < FIRST_SET else None,
                "multi_hot": None if named < FIRST_SET else evidence.book.said(taxonomy, named).multi_hot,
                "chance": chance,
            }
            for position, number, named, chance in update.drawn
        ]
        session.execute(insert(CertificateDraw).values(certificate_id=certificate.id), draws)


def drop_unused_files(run: Run, updates: list[Update], published: bool) -> None:
    """Replaced machine labels are left to the tidying, since a request may be about to read them."""
    for update in updates:
        new = Certificate(project_id=run.project_id, **update.columns)
        if new.cover_id and (unused := update.certificate if published else new).cover_id:
            run.backend.blobs.delete(cover_key(unused))
        if new.granted_id and not published:
            run.backend.blobs.delete(granted_key(new))
