"""The slow steps of certificates: freezing a model and drawing its sample, granting, and revoking."""

import numpy as np
from sqlalchemy import insert, select

from fewlabels_core.arrays import Arrays, read_arrays, write_arrays
from fewlabels_core.errors import Conflict
from fewlabels_core.finishing import certificates
from fewlabels_core.finishing.certificates import CHUNK, certificates_in, cover_key, granted_key, move_to
from fewlabels_core.finishing.evidence import risk_of_try
from fewlabels_core.finishing.planning import coverable, make_plan
from fewlabels_core.projects import get_project, setup_changed
from fewlabels_core.tables import Certificate, CertificateDraw, Image, Lease, ModelVersion, new_id
from fewlabels_worker.auditing import goal_of, judge_audit, publish_verdict
from fewlabels_worker.pool_predictions import predict_pool
from fewlabels_worker.project_state import read_state
from fewlabels_worker.run import Run


def advance_certificates(run: Run) -> None:
    while True:
        with run.publish() as session:
            project = get_project(session, run.project_id, lock=True)
            if not certificates.reopen_some(session, project):
                continue
            waiting = certificates_in(session, project.id, ("preparing", "granting"))
            if not waiting:
                return run.finish(session)
        if waiting[0].state == "granting":
            _grant(run, waiting[0])
            continue
        try:
            _prepare(run, waiting[0])
        except Conflict as refusal:
            with run.publish() as session:
                project, refused = (
                    get_project(session, run.project_id, lock=True),
                    session.get_one(Certificate, waiting[0].id),
                )
                if refused.state == "preparing":
                    move_to(session, project, refused, "failed", f"{refusal} No confidence was spent.")


def _prepare(run: Run, certificate: Certificate) -> None:
    state = run.resources.gently(read_state, run)
    if state is None or state.current is None:
        raise Conflict("The project has no model.")
    project, version = state.project, state.current
    with run.backend.read() as session:
        certificate.try_number = certificates.next_try(session, project.id)
        # Whoever holds an image may be looking at a suggestion for it.
        shown = (
            select(Image.number)
            .join(Lease)
            .where(Lease.project_id == project.id, Lease.suggested_class_id.is_not(None))
        )
        is_shown = state.pool.marked(session.scalars(shown).all())
    certificate.risk = risk_of_try(certificate.try_number, certificate.confidence)
    goal, watched = (
        goal_of(project, certificate),
        [c for c in project.classes if c.id in certificate.watched_class_ids],
    )
    predicted = run.resources.gently(predict_pool, run, state, version, watched)
    classes = certificates.merged_positions(project)[predicted.classes].astype(np.int64)
    rows = np.flatnonzero(state.open & ~is_shown & (classes >= 0))
    rows = rows[coverable(classes[rows], predicted.keys[rows], goal)]
    plan = make_plan(1 - predicted.confidence[rows], goal, project.open_count, np.random.default_rng())
    if plan is None:
        raise Conflict("The model is sure of too few images for an audit to save any work.")
    rows = rows[: plan.rungs[-1]]
    cover: Arrays = {
        "numbers": state.pool.numbers[rows],
        "classes": classes[rows].astype(np.int16),
        "confidence": predicted.confidence[rows].astype(np.float16),
    }
    ladder = {"rungs": plan.rungs, "expected_errors": plan.expected_errors, "draws": plan.draws}
    certificate.model_version, certificate.cover_id = version.number, new_id()
    write_arrays(run.backend.blobs, cover_key(certificate), cover | ladder)
    numbers = cover["numbers"][plan.draws].tolist()

    with run.publish() as session:
        project = get_project(session, run.project_id, lock=True)
        stored = session.get_one(Certificate, certificate.id)
        if stored.state != "preparing":
            return
        stored.state, stored.forecast = "auditing", plan.forecast._asdict()
        for name in ("try_number", "risk", "model_version", "cover_id"):
            setattr(stored, name, getattr(certificate, name))
        session.get_one(ModelVersion, (project.id, version.number)).kept = True
        found = select(Image.number, Image.id).where(
            Image.project_id == project.id, Image.number.in_(numbers)
        )
        ids = dict(session.execute(found).all())
        draws = [
            {
                "certificate_id": stored.id,
                "position": position,
                "image_id": ids[number],
                "class_id": project.all_classes[named].id,
            }
            for position, (number, named) in enumerate(
                zip(numbers, cover["classes"][plan.draws], strict=True)
            )
        ]
        session.execute(insert(CertificateDraw), draws)
        project.certificate_id = stored.id
        setup_changed(session, project)
    if audit := judge_audit(run):
        with run.publish() as session:
            publish_verdict(session, get_project(session, run.project_id, lock=True), audit)


def _grant(run: Run, certificate: Certificate) -> None:
    numbers = read_arrays(run.backend.blobs, granted_key(certificate))["numbers"]
    for start in range(0, len(numbers) + 1, CHUNK):
        with run.publish() as session:
            project = get_project(session, run.project_id, lock=True)
            stored = session.get_one(Certificate, certificate.id)
            if stored.state != "granting":
                return
            certificates.grant_some(session, project, stored, numbers[start : start + CHUNK].tolist())
            if start + CHUNK > len(numbers):
                stored.state = "certified"
