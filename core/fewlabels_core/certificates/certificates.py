"""A certificate's life: asked for, checked, granted, and perhaps revoked."""

from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Update, case, func, select, update
from sqlalchemy.orm import Session

from fewlabels_core.analyses import NOTHING
from fewlabels_core.backend import Backend
from fewlabels_core.certificates.ledger import Goal
from fewlabels_core.events.feed import Labeled, announce_images
from fewlabels_core.jobs.kinds import CERTIFY
from fewlabels_core.projects.damage import report_damage
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.storage import BlobStore
from fewlabels_core.storage.arrays import read_arrays
from fewlabels_core.storage.integrity import DamagedFile
from fewlabels_core.tables import Certificate, CertificateDraw, Image, Project, now
from fewlabels_core.tables.certificates import CertificateState
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.codebook import Codebook

UNDECIDED = ("preparing", "auditing", "qualified")
# Its machine labels count in these states, once it has any.
IN_FORCE = ("auditing", "granting", "certified")
# Each round of ranking judges these again.
JUDGED = ("preparing", *IN_FORCE, "suspended")
# The images' marks have yet to follow its machine labels.
IS_UNMARKED = Certificate.marked_id.is_distinct_from(
    case((Certificate.state.in_(IN_FORCE), Certificate.granted_id))
)
# Rows of images changed in one transaction, for which every label waits.
CHUNK = 10_000


class MachineLabels(NamedTuple):
    """By image number. They yield to any answer, which the caller must look up."""

    # A code of the book, or NOTHING.
    classes: NDArray[np.int32]
    confidence: NDArray[np.float16]
    # An index into `certificate_ids`.
    certificates: NDArray[np.int16]
    certificate_ids: list[str]
    book: Codebook


def cover_key(certificate: Certificate) -> str:
    return f"projects/{certificate.project_id}/certificates/cover-{certificate.cover_id}.safetensors"


def granted_key(certificate: Certificate) -> str:
    return f"projects/{certificate.project_id}/certificates/granted-{certificate.granted_id}.safetensors"


def certificates_in(session: Session, project_id: str, states: tuple[str, ...]) -> list[Certificate]:
    own = select(Certificate).where(Certificate.project_id == project_id, Certificate.state.in_(states))
    return list(session.scalars(own.order_by(Certificate.id)))


def in_force(session: Session, project_id: str) -> list[Certificate]:
    return [each for each in certificates_in(session, project_id, IN_FORCE) if each.granted_id]


def goal_of(project: Project, certificate: Certificate) -> Goal:
    heirs, own = merged_positions(project), {named.id: named.position for named in project.all_classes}
    return Goal(
        certificate.error_rate,
        certificate.confidence,
        certificate.scope,
        certificate.standing,
        tuple(int(heirs[own[class_id]]) for class_id in certificate.watched_class_ids),
        certificate.missed_share,
    )


def decisions_left(session: Session, project: Project) -> int | None:
    """While a certificate asks for any. Each answer since its forecast counts as one of them."""
    certificate = session.get(Certificate, project.queue.certificate_id or "")
    if certificate is None or certificate.state != "auditing" or not certificate.forecast:
        return None
    answered = project.labels.labeled_count + project.labels.none_count - certificate.label_count
    return min(max(int(certificate.forecast["decisions"]) - answered, 1), project.open_count)


def is_certifying(session: Session, project: Project) -> bool:
    """Whether a certificate will still ask people something, or give machine labels."""
    is_asking = project.queue.certificate_id is not None and project.open_count > 0
    return is_asking or bool(certificates_in(session, project.id, ("preparing", "auditing", "granting")))


def next_try(session: Session, project_id: str) -> int:
    last = session.scalar(select(func.max(Certificate.try_number)).filter_by(project_id=project_id))
    return (last or 0) + 1


def merged_positions(project: Project) -> NDArray[np.int16]:
    """For each class position, that of the class it now belongs to. NOTHING, also as an index, for none."""
    positions = {named.id: named.position for named in project.classes}
    return np.array(
        [*(positions.get(c.stands_for or "", NOTHING) for c in project.all_classes), NOTHING], np.int16
    )


def machine_labels(blobs: BlobStore, session: Session, project: Project) -> MachineLabels:
    return labels_granted_by(blobs, project, in_force(session, project.id))


def labels_granted_by(blobs: BlobStore, project: Project, granting: list[Certificate]) -> MachineLabels:
    classes, ids = np.full(project.pool.image_count, NOTHING, np.int32), [each.id for each in granting]
    labels = MachineLabels(
        classes, np.zeros(len(classes), np.float16), classes.astype(np.int16), ids, Codebook()
    )
    for index, certificate in enumerate(granting):
        granted = read_arrays(blobs, granted_key(certificate))
        numbers = granted["numbers"]
        labels.classes[numbers] = labels.book.read(Taxonomy.of(project), granted)
        labels.confidence[numbers], labels.certificates[numbers] = granted["confidence"], index
    return labels


def provenance_of(
    blobs: BlobStore, certificate: Certificate, number: int
) -> tuple[int | None, datetime | None]:
    """The model that gave an image its machine label, and when."""
    granted = read_arrays(blobs, granted_key(certificate))
    if "versions" not in granted:  # one model gave them all at once
        return certificate.model_version, certificate.ended_at
    place = granted["numbers"].searchsorted(np.int32(number))
    return int(granted["versions"][place]), datetime.fromtimestamp(int(granted["times"][place]), UTC)


def readable_certificates(backend: Backend, session: Session, project: Project) -> list[Certificate]:
    """Those in force whose file is whole, for work that can go on without the others' labels."""
    readable = []
    for certificate in in_force(session, project.id):
        try:
            read_arrays(backend.blobs, granted_key(certificate))
            readable.append(certificate)
        except DamagedFile as damaged:
            report_damage(backend, damaged.key)
    return readable


def has_machine_label(backend: Backend, session: Session, project: Project) -> NDArray[np.bool_]:
    """By image number. The images' own marks stand in for a file that cannot be read."""
    readable = readable_certificates(backend, session, project)
    marks: NDArray[np.bool_] = labels_granted_by(backend.blobs, project, readable).classes != NOTHING
    for certificate in in_force(session, project.id):
        if certificate not in readable:
            marks[list(session.scalars(select(Image.number).filter_by(certificate_id=certificate.id)))] = True
    return marks


def drawn_numbers(session: Session, project: Project) -> NDArray[np.int64]:
    """The checks that have no answer, or have lost it. Nobody may see what a model says of them."""
    judged = select(Certificate.id).where(Certificate.project_id == project.id, Certificate.state.in_(JUDGED))
    drawn = select(Image.number).join(CertificateDraw, CertificateDraw.image_id == Image.id)
    drawn = drawn.where(CertificateDraw.certificate_id.in_(judged), Image.state != "answered")
    return np.array(session.scalars(drawn).all(), np.int64)


def give_up(
    session: Session, project: Project, certificate: Certificate, state: CertificateState, reason: str
) -> None:
    """Its machine labels are gone at once, and the images' marks follow."""
    certificate.state, certificate.reason, certificate.ended_at = state, reason, now()
    if project.queue.certificate_id == certificate.id:
        project.queue.certificate_id = None
    if certificate.granted_id:
        unmark(session, project, certificate, marked_numbers(session, certificate)[:CHUNK])
        CERTIFY.ensure(session, project.id)
    setup_changed(session, project)


def marked_numbers(session: Session, certificate: Certificate) -> list[int]:
    return list(session.scalars(select(Image.number).filter_by(certificate_id=certificate.id)))


def mark(session: Session, project: Project, certificate: Certificate, numbers: list[int]) -> None:
    """Takes these images out of the queue. Doing it twice changes nothing."""
    some = _some(project, numbers)
    session.execute(some.values(certificate_id=certificate.id))
    taken = some.where(Image.state == "open").values(state="certified").returning(Image.number)
    labeled = [Labeled.unanswered(number, certificate.id) for number in session.scalars(taken)]
    project.labels.certified_count += len(labeled)
    announce_images(session, project.id, "labels.certified", labeled)


def unmark(session: Session, project: Project, certificate: Certificate, numbers: list[int]) -> None:
    some = _some(project, numbers).where(Image.certificate_id == certificate.id)
    freed = some.where(Image.state == "certified").values(state="open").returning(Image.number)
    withdrawn = list(map(Labeled, session.scalars(freed)))
    project.labels.certified_count -= len(withdrawn)
    announce_images(session, project.id, "labels.withdrawn", withdrawn)
    session.execute(some.values(certificate_id=None))


def _some(project: Project, numbers: list[int]) -> Update:
    some = update(Image).where(Image.project_id == project.id, Image.number.in_(numbers))
    return some.execution_options(synchronize_session=False)
