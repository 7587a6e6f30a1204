import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.analyses import POOL_PREDICTIONS, Analysis, wanted_analysis
from fewlabels_core.backend import Backend
from fewlabels_core.certificates.certificates import (
    IN_FORCE,
    JUDGED,
    UNDECIDED,
    certificates_in,
    give_up,
    goal_of,
    in_force,
    next_try,
)
from fewlabels_core.certificates.checks import wrong_means
from fewlabels_core.certificates.forecast import Census, Forecast, forecast
from fewlabels_core.certificates.martingale import risk_of_try
from fewlabels_core.certificates.planning import Outlook
from fewlabels_core.certificates.steering import labels_to_teach
from fewlabels_core.errors import Conflict, existing
from fewlabels_core.jobs.kinds import CERTIFY
from fewlabels_core.projects import changing_project, get_project, reading_project
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.tables import Certificate, Project, User, now
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.training.promotion import end_comparison
from fewlabels_server.certificates import schemas
from fewlabels_server.certificates.report.gathering import gather
from fewlabels_server.certificates.report.page import render
from fewlabels_server.certificates.views import certificate_view, sample
from fewlabels_server.schemas import Page, PageRequest


def next_forecast(
    session: Session, project: Project, predictions: Analysis, target: schemas.Target
) -> Forecast | None:
    by_level = dict(enumerate(predictions.facts.get("doubts_by_level", ()), 1))
    doubts = by_level.get(target.level or 0, predictions.facts.get("doubts"))
    return _forecast(session, project, Outlook(*doubts), target) if doubts else None


def _forecast(
    session: Session, project: Project, outlook: Outlook, target: schemas.Target
) -> Forecast | None:
    goal, labels = goal_of(project, _draft(project, target)), project.labels
    tree, sizes = Taxonomy.of(project).tree, np.array([named.label_count for named in project.all_classes])
    counts = {named: int(sizes[tree.within(named)].sum()) for named in goal.watched}
    census = Census(
        project.open_count,
        labels.labeled_count + labels.none_count + labels.certified_count,
        _wrong_at_most(session, project),
        # The labels so far are all that tells how common a class is.
        [counts[named] * (1 + project.open_count / max(labels.labeled_count, 1)) for named in goal.watched],
    )
    return forecast(goal, outlook, census, next_try(session, project.id))


def prospect(backend: Backend, project_id: str, target: schemas.Target) -> schemas.Prospect:
    with reading_project(backend, project_id) as (session, project):
        predictions = wanted_analysis(backend, session, project, POOL_PREDICTIONS)
        number, left = next_try(session, project.id), project.open_count
        expected = next_forecast(session, project, predictions, target)
        lacking = min(
            max(
                0, labels_to_teach(Taxonomy.of(project).count_at(target.level)) - project.labels.labeled_count
            ),
            left,
        )
        flawless = _forecast(session, project, Outlook([0], [left - lacking]), target)
        return schemas.Prospect(
            open_images=left,
            wrong_means=wrong_means(project, _draft(project, target).level),
            try_number=number,
            risk=risk_of_try(number, target.confidence),
            forecast=schemas.ForecastView(**expected._asdict(), teaching=True) if expected else None,
            taught=not lacking and project.model.model_version is not None,
            fewest_decisions=min(each.decisions for each in (flawless, expected) if each)
            if flawless
            else left,
            stale=predictions.is_stale,
            notice=predictions.error,
        )


def create(backend: Backend, caller: User, project_id: str, body: schemas.Target) -> schemas.CertificateView:
    with changing_project(backend, project_id, alone=True) as (session, project):
        _refuse_to_start(session, project, body)
        for earlier in certificates_in(session, project.id, JUDGED):
            earlier.stopped = True
            if earlier.state == "suspended":
                give_up(session, project, earlier, "revoked", "A new certificate has taken its place.")
        certificate = _draft(project, body)
        certificate.user_id = caller.id
        session.add(certificate)
        session.flush()
        # It would go on asking about images that need no answer.
        end_comparison(session, project, "closed", "A certificate was started before it was settled.")
        setup_changed(session, project)
        return certificate_view(session, project, certificate)


def _draft(project: Project, target: schemas.Target) -> Certificate:
    watched = [named.id for named in project.classes if named.must_not_miss]
    is_coarse = target.level is not None and target.level < Taxonomy.of(project).tree.height
    options = dict(target) | {"level": target.level if is_coarse else None}
    return Certificate(
        project_id=project.id, watched_class_ids=watched, image_count=project.pool.image_count, **options
    )


def _refuse_to_start(session: Session, project: Project, target: schemas.Target) -> None:
    if not project.open_count and not (target.standing and project.pool.size):
        raise Conflict(f"No {project.pool.media} is left without an answer or a machine label.")
    if certificates_in(session, project.id, (*UNDECIDED, "granting")):
        raise Conflict("Another certificate's spot checks are under way. Let it end, or stop it.")
    if any(each.standing and not each.stopped for each in in_force(session, project.id)):
        raise Conflict(f"A standing certificate covers new {project.pool.media}s already. Stop it first.")
    covered = Taxonomy.of(project).down_to(target.level)
    if finer := [c.name for c in project.classes if c.must_not_miss and not covered >> c.position & 1]:
        raise Conflict(
            f"The class {finer[0]!r} must not be missed, and lies below level {target.level}. Certify a "
            "deeper level, or mark a class above it instead."
        )
    wrong = _wrong_at_most(session, project)
    if target.scope == "pool" and wrong > target.error_rate * project.pool.size:
        raise Conflict(
            f"Earlier certificates allow {wrong:,} wrong labels, which is more than this rate allows the "
            "whole pool. Revoke them, or name a higher rate."
        )


def _wrong_at_most(session: Session, project: Project) -> int:
    return sum((each.verdict or {})["wrong_at_most"] for each in in_force(session, project.id))


def list_all(backend: Backend, project_id: str, paging: PageRequest) -> Page[schemas.CertificateView]:
    with reading_project(backend, project_id) as (session, project):
        own = select(Certificate).filter_by(project_id=project.id)
        return paging.fetch(
            session, own, Certificate.id, lambda c: certificate_view(session, project, c), newest_first=True
        )


def get(backend: Backend, certificate_id: str) -> schemas.CertificateView:
    with backend.read() as session:
        return certificate_view(session, *_find(session, certificate_id))


def get_sample(backend: Backend, certificate_id: str) -> Page[schemas.Draw]:
    with backend.read() as session:
        return Page(items=sample(session, *_find(session, certificate_id)))


def get_report(backend: Backend, certificate_id: str) -> str:
    with backend.read() as session:
        project, certificate = _find(session, certificate_id)
        if certificate not in in_force(session, project.id):
            raise Conflict(
                f"This certificate is {certificate.state}, and has no machine labels in force to report on."
            )
        if certificate.marked_id != certificate.granted_id:
            raise Conflict("Its machine labels are being given just now. Try again in a moment.")
        contents = gather(backend, session, project, certificate)
    return render(contents)


def cancel(backend: Backend, certificate_id: str) -> schemas.CertificateView:
    with backend.write() as session:
        project, certificate = _find(session, certificate_id, UNDECIDED, "cancelled")
        if certificate in in_force(session, project.id):
            raise Conflict("This certificate has given machine labels. Accept it to keep them, or revoke it.")
        spent = " The next one will need somewhat more spot checks." if certificate.risk else ""
        give_up(session, project, certificate, "cancelled", f"An admin cancelled it.{spent}")
        return certificate_view(session, project, certificate)


def accept(backend: Backend, certificate_id: str) -> schemas.CertificateView:
    with backend.write() as session:
        project, certificate = _find(session, certificate_id, (*UNDECIDED, *IN_FORCE), "accepted")
        if certificate.state == "qualified":
            certificate.reason = f"{certificate.reason} An admin accepted that."
            certificate.state, certificate.ended_at = "granting", now()
            CERTIFY.ensure(session, project.id)
        certificate.stopped = True
        setup_changed(session, project)
        return certificate_view(session, project, certificate)


def revoke(backend: Backend, certificate_id: str) -> schemas.CertificateView:
    with backend.write() as session:
        project, certificate = _find(session, certificate_id, (*IN_FORCE, "suspended"), "revoked")
        give_up(session, project, certificate, "revoked", "An admin took its machine labels back.")
        return certificate_view(session, project, certificate)


def _find(
    session: Session, certificate_id: str, from_states: tuple[str, ...] = (), to_be: str = ""
) -> tuple[Project, Certificate]:
    """With `from_states`, for a change: the project is locked, and any other state is refused."""
    owner = session.scalar(select(Certificate.project_id).filter_by(id=certificate_id))
    project = get_project(session, existing(owner, "certificate", certificate_id), lock=bool(from_states))
    certificate = session.get_one(Certificate, certificate_id)
    if from_states and certificate.state not in from_states:
        raise Conflict(f"This certificate is {certificate.state}, and cannot be {to_be}.")
    return project, certificate
