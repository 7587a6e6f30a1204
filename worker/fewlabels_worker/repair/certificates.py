"""Makes a certificate's machine labels again, and lets it go on without a ledger that is lost."""

from contextlib import suppress

import numpy as np
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from fewlabels_core.certificates.certificates import cover_key, granted_key, merged_positions
from fewlabels_core.storage.arrays import Arrays, read_arrays, write_arrays
from fewlabels_core.storage.integrity import DamagedFile
from fewlabels_core.tables import Certificate, CertificateDraw, Image, LabelClass, ModelVersion
from fewlabels_core.taxonomy import read_taxonomy
from fewlabels_core.taxonomy.codebook import Codebook
from fewlabels_worker.certificates.files import read_book
from fewlabels_worker.embedding.snapshots import ABSENT
from fewlabels_worker.models.pool_predictions import predict_pool
from fewlabels_worker.models.project_state import read_state
from fewlabels_worker.runtime.run import Run


def repair_certificates(run: Run, damaged: set[str]) -> None:
    with run.backend.read() as session:
        certificates = session.scalars(select(Certificate).filter_by(project_id=run.project_id)).all()
    for certificate in certificates:
        is_whole = granted_key(certificate) not in damaged
        if not is_whole and (granted := _granted(run, certificate)):
            write_arrays(run.backend.blobs, granted_key(certificate), granted)
            is_whole = True
        if cover_key(certificate) in damaged and is_whole:
            with run.publish() as session:
                run.project(session, lock=True)
                _without_ledger(session, session.get_one(Certificate, certificate.id))


def _without_ledger(session: Session, certificate: Certificate) -> None:
    """It keeps the machine labels that it has. If it has none, it starts afresh."""
    certificate.cover_id = None
    if certificate.tolerated_errors is not None:
        return
    if not certificate.granted_id:
        certificate.sweeps = []
        return
    verdict, draws = (
        certificate.verdict or {},
        delete(CertificateDraw).filter_by(certificate_id=certificate.id),
    )
    session.execute(draws.where(CertificateDraw.position >= verdict["covered"]))
    certificate.tolerated_errors, certificate.stopped = verdict["covered_errors"], True
    if certificate.state == "auditing":
        certificate.state = "granting"


def _granted(run: Run, certificate: Certificate) -> Arrays | None:
    with suppress(DamagedFile):
        return _from_cover(run, certificate)
    with suppress(DamagedFile):
        if certificate.state == "certified" and not certificate.sweeps:
            return run.gently(_from_model, run, certificate)
    return None


def _from_cover(run: Run, certificate: Certificate) -> Arrays:
    cover = read_arrays(run.backend.blobs, cover_key(certificate))
    holds = Image.certificate_id == certificate.id
    if certificate.marked_id != certificate.granted_id:  # not all of its images have its mark yet
        holds |= Image.state == "open"
    with run.backend.read() as session:
        numbers = session.scalars(select(Image.number).where(Image.project_id == run.project_id, holds)).all()
        taxonomy = read_taxonomy(session, run.project_id)
    places = np.flatnonzero(np.isin(cover["numbers"][: (certificate.verdict or {})["covered"]], numbers))
    if certificate.tolerated_errors is None:
        book = read_book(run.backend.blobs, taxonomy, Codebook(), certificate)
        return book.machine_labels(places[(book.ledger.live & ~book.ledger.checked)[places]])
    places = places[np.argsort(cover["numbers"][places])]
    return {name: cover[name][places] for name in ("numbers", "classes", "confidence")}


def _from_model(run: Run, certificate: Certificate) -> Arrays | None:
    """None unless the model says of every drawn image what the audit judged."""
    with run.backend.read() as session:
        version = session.get_one(ModelVersion, (run.project_id, certificate.model_version))
        marked = select(Image.number).filter_by(certificate_id=certificate.id).order_by(Image.number)
        numbers = np.array(session.scalars(marked).all(), np.int64)
        draws = select(Image.number, LabelClass.position).join_from(CertificateDraw, Image).join(LabelClass)
        own = draws.where(CertificateDraw.certificate_id == certificate.id)
        drawn, said = np.array(session.execute(own).all()).T
    if not version.weights_key or not (state := read_state(run, (version.network_id, version.snapshot_id))):
        return None
    predicted, heirs = predict_pool(run, state, version), merged_positions(state.project)
    rows, checked = state.pool.rows_of(numbers), state.pool.rows_of(drawn)
    if (
        ABSENT in rows
        or ABSENT in checked
        or (heirs[predicted.level_classes[-1, checked]] != heirs[said]).any()
    ):
        return None
    classes, confidence = (
        predicted.level_classes[-1, rows],
        predicted.level_confidence[-1, rows].astype(np.float16),
    )
    return {"numbers": numbers, "classes": classes, "confidence": confidence}
