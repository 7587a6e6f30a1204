"""A certificate as people read it."""

from sqlalchemy.orm import Session

from fewlabels_core.certificates.certificates import decisions_left
from fewlabels_core.certificates.checks import checks_of, wrong_means
from fewlabels_core.tables import Certificate, Project
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_server.certificates.schemas import Audit, CertificateView, Claim, Draw, MissedClass

_START_AGAIN = "Start a new certificate. It cannot fail, and the answers so far have taught the model."
_WAYS_ON = {
    "failed": [_START_AGAIN],
    "qualified": [
        "Accept the machine labels with this warning on the certificate.",
        "Cancel. " + _START_AGAIN,
    ],
    "suspended": ["Answer its spot checks again, or restore the answers that were set aside.", _START_AGAIN],
}
_COMPUTED = {"ways_on", "wrong_means", "decisions_left", "covered_now", "audit", "missed", "claim"}


def certificate_view(session: Session, project: Project, certificate: Certificate) -> CertificateView:
    verdict = certificate.verdict or {}
    missed = [
        MissedClass(class_id=(named := project.all_classes[each["named"]]).id, name=named.name, **each)
        for each in verdict.get("missed", ())
        if verdict["covered"]
    ]
    claim = None
    if certificate.granted_id and certificate.state not in ("cancelled", "suspended"):
        claim = Claim(
            machine_labels=verdict["unanswered"],
            sample=verdict["covered_sample"],
            errors=verdict["covered_errors"],
            bound=certificate.error_rate,
            out_of=verdict["out_of"],
            wrong_at_most=verdict["wrong_at_most"],
            clean=all(each.is_bounded for each in missed),
            changed_answers=verdict.get("changed_answers", 0),
        )
    is_asking = certificate.id == project.queue.certificate_id
    return CertificateView(
        **{name: getattr(certificate, name) for name in set(CertificateView.model_fields) - _COMPUTED},
        ways_on=_WAYS_ON.get(certificate.state, []),
        wrong_means=wrong_means(project, certificate.level),
        decisions_left=decisions_left(session, project) if is_asking else None,
        covered_now=verdict.get("unanswered", 0),
        audit=Audit(**verdict) if verdict else None,
        missed=missed,
        claim=claim,
    )


def sample(session: Session, project: Project, certificate: Certificate) -> list[Draw]:
    """With their answers of today. A machine label stays unseen while anyone may still be asked about it."""
    taxonomy = Taxonomy.of(project)
    return [
        Draw(
            position=check.position,
            chance=check.chance,
            image_id=check.image_id,
            name=check.name,
            machine_label=check.caption,
            answer=taxonomy.caption(check.label),
            agrees=check.agrees,
        )
        for check in checks_of(session, project, certificate)
        if check.is_random
        and not check.is_open
        and not (certificate.state == "auditing" and check.answer and check.answer.kind == "skip")
    ]
