"""A certificate's life: asked for, audited, granted, and perhaps revoked."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import case, func, select, update
from sqlalchemy.orm import Session

from fewlabels_core.arrays import read_arrays
from fewlabels_core.blobs import BlobStore
from fewlabels_core.digests import NOTHING
from fewlabels_core.jobs.states import ensure_job
from fewlabels_core.projects import setup_changed
from fewlabels_core.tables import Certificate, Image, Project, now
from fewlabels_core.tables.certificates import CertificateState
from fewlabels_core.training.promotion import end_comparison

UNDECIDED = ("preparing", "auditing", "qualified")
IN_FORCE = ("granting", "certified")
# Rows of images changed in one transaction, for which every label waits.
CHUNK = 10_000


class MachineLabels(NamedTuple):
    """By image number. They yield to any answer, which the caller must look up."""

    # A class's position, or NOTHING.
    classes: NDArray[np.int16]
    confidence: NDArray[np.float16]
    # An index into `certificate_ids`.
    certificates: NDArray[np.int16]
    certificate_ids: list[str]


def cover_key(certificate: Certificate) -> str:
    return f"projects/{certificate.project_id}/certificates/cover-{certificate.cover_id}.safetensors"


def granted_key(certificate: Certificate) -> str:
    return f"projects/{certificate.project_id}/certificates/granted-{certificate.granted_id}.safetensors"


def certificates_in(session: Session, project_id: str, states: tuple[str, ...]) -> list[Certificate]:
    own = select(Certificate).where(Certificate.project_id == project_id, Certificate.state.in_(states))
    return list(session.scalars(own.order_by(Certificate.id)))


def next_try(session: Session, project_id: str) -> int:
    return (
        session.scalar(select(func.max(Certificate.try_number)).filter_by(project_id=project_id)) or 0
    ) + 1


def merged_positions(project: Project) -> NDArray[np.int16]:
    """For each class position, that of the class it now belongs to. NOTHING, also as an index, for none."""
    positions = {named.id: named.position for named in project.classes}
    return np.array(
        [*(positions.get(c.stands_for or "", NOTHING) for c in project.all_classes), NOTHING], np.int16
    )


def machine_labels(blobs: BlobStore, session: Session, project: Project) -> MachineLabels:
    size, in_force = project.image_count, certificates_in(session, project.id, IN_FORCE)
    classes = np.full(size, NOTHING, np.int16)
    labels = MachineLabels(classes, np.zeros(size, np.float16), classes.copy(), [c.id for c in in_force])
    for index, certificate in enumerate(in_force):
        granted = read_arrays(blobs, granted_key(certificate))
        numbers = granted["numbers"]
        labels.classes[numbers] = merged_positions(project)[granted["classes"]]
        labels.confidence[numbers], labels.certificates[numbers] = granted["confidence"], index
    return labels


def drawn_numbers(blobs: BlobStore, session: Session, project: Project) -> NDArray[np.int64]:
    """The images that the undecided certificate may audit. Nobody may see what a model says of them."""
    if project.certificate_id is None:
        return np.empty(0, np.int64)
    cover = read_arrays(blobs, cover_key(session.get_one(Certificate, project.certificate_id)))
    numbers: NDArray[np.int64] = cover["numbers"][cover["draws"]]
    return numbers


def move_to(
    session: Session, project: Project, certificate: Certificate, state: CertificateState, reason: str | None
) -> None:
    certificate.state, certificate.reason, certificate.offered = state, reason, 0
    if state not in UNDECIDED:
        certificate.ended_at, certificate.label_count = now(), project.labeled_count
        if project.certificate_id == certificate.id:
            project.certificate_id = None
        setup_changed(session, project)
    if state == "granting":
        ensure_job(session, "certify", project.id)
        # It would go on asking about images that now have a label.
        end_comparison(session, project, "closed", "Machine labels were certified before it was settled.")


def grant_some(session: Session, project: Project, certificate: Certificate, numbers: list[int]) -> None:
    """Takes these images out of the queue. Doing it twice changes nothing."""
    some = update(Image).where(Image.project_id == project.id, Image.number.in_(numbers))
    some = some.where(Image.certificate_id.is_(None)).execution_options(synchronize_session=False)
    state = case((Image.state == "open", "certified"), else_=Image.state)
    after = session.scalars(some.values(certificate_id=certificate.id, state=state).returning(Image.state))
    project.certified_count += after.all().count("certified")


def reopen_some(session: Session, project: Project) -> bool:
    """Gives images of revoked certificates back to the queue. False if more are left."""
    revoked = [certificate.id for certificate in certificates_in(session, project.id, ("revoked",))]
    held = session.execute(
        select(Image.id, Image.state).where(Image.certificate_id.in_(revoked)).limit(CHUNK)
    ).all()
    if held:
        state = case((Image.state == "certified", "open"), else_=Image.state)
        some = update(Image).where(Image.id.in_([image_id for image_id, _ in held]))
        session.execute(
            some.values(certificate_id=None, state=state).execution_options(synchronize_session=False)
        )
        project.certified_count -= sum(state == "certified" for _, state in held)
    return len(held) < CHUNK
