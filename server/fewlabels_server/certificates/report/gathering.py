"""Reads a report's contents from the database and from the file of machine labels."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from pathlib import PurePath

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.certificates.certificates import goal_of, granted_key
from fewlabels_core.certificates.checks import Check, checks_of, wrong_means
from fewlabels_core.projects.encoders import shown
from fewlabels_core.projects.framing import Framing
from fewlabels_core.settings import DEFAULT, SENTENCE
from fewlabels_core.storage.arrays import read_arrays
from fewlabels_core.tables import Certificate, Image, LabelClass, ModelVersion, Project, User, now
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.codebook import Codebook
from fewlabels_core.taxonomy.label_sets import LabelSet, mask_of, positions_in
from fewlabels_server.certificates.report import contents


def gather(
    backend: Backend, session: Session, project: Project, certificate: Certificate
) -> contents.Contents:
    verdict, goal = certificate.verdict or {}, goal_of(project, certificate)
    granted = read_arrays(backend.blobs, granted_key(certificate))
    taxonomy, book, by_class = Taxonomy.of(project), Codebook(), Counter[int]()
    for code, count in Counter(book.read(taxonomy, granted).tolist()).items():
        by_class.update(dict.fromkeys(positions_in(book.label(taxonomy, code).yes), count))
    versions = granted.get(
        "versions", np.full(total := len(granted["numbers"]), certificate.model_version or 0)
    )
    watched = [project.all_classes[each["named"]] for each in verdict["missed"]]
    checks = [check for check in checks_of(session, project, certificate) if check.is_random]
    if certificate.tolerated_errors is None:
        checks = [check for check in checks if check.position < verdict["covered"]]
    people = _names(session, {certificate.user_id, *(c.answer.user_id for c in checks if c.answer)})
    return contents.Contents(
        certificate_id=certificate.id,
        project=project.name,
        started_by=people.get(certificate.user_id),
        started_at=certificate.created_at,
        made_at=now(),
        error_rate=certificate.error_rate,
        confidence=certificate.confidence,
        scope=certificate.scope,
        wrong_means=wrong_means(project, certificate.level),
        media=project.pool.media,
        covers_new_images=certificate.standing and not certificate.stopped,
        machine_labels=verdict["unanswered"],
        wrong_at_most=verdict["wrong_at_most"],
        out_of=verdict["out_of"],
        other_certificates_wrong_at_most=verdict.get("other_errors", 0),
        missed_share=certificate.missed_share,
        must_not_miss=[
            contents.Watched(
                name=named.name,
                missed_at_most=each["at_most"],
                found=each["found"],
                is_bounded=each["is_bounded"],
                labeled_otherwise=total - by_class[named.position],
            )
            for named, each in zip(watched, verdict["missed"], strict=True)
        ],
        pool=_pool(session, project, certificate),
        classes=[
            contents.ClassCount(name=c.name, answered=c.label_count, machine_labels=by_class[c.position])
            for c in project.classes
        ],
        models=_models(session, project, Counter(versions.tolist())),
        encoders=_encoders(project),
        covered=verdict["covered"],
        sweeps=[
            contents.Sweep(
                start=each["start"], unchecked=count, risks=goal.risks(each["risk"]), bets=each["bets"]
            )
            for each, count in zip(certificate.sweeps, verdict.get("unchecked", ()), strict=True)
        ],
        uniform_sample=_uniform_sample(project, certificate),
        checks=[_check(check, watched, taxonomy, people) for check in checks],
    )


def _names(session: Session, user_ids: Iterable[str | None]) -> dict[str | None, str]:
    return {user.id: user.display_name for user in session.scalars(select(User).where(User.id.in_(user_ids)))}


def _check(
    check: Check, watched: list[LabelClass], taxonomy: Taxonomy, people: dict[str | None, str]
) -> contents.Check:
    answer = check.answer
    # Unless someone has said what the image has, it could be a miss of any class that its label lacks.
    known = (
        check.label
        if check.is_dissent and not mask_of(c.position for c in watched) & ~check.label.known
        else LabelSet()
    )
    could_be = [c for c in watched if not check.agrees and not (check.said.yes | known.no) >> c.position & 1]
    told = contents.Check(
        position=check.position,
        chance=check.chance,
        outcome="agrees" if check.agrees else "disagrees" if check.is_dissent else "unconfirmed",
        is_error=not check.agrees,
        misses=[named.name for named in could_be],
    )
    if answer and answer.kind != "skip":
        told.image, told.sha256 = check.name, check.sha256
        told.machine_label = taxonomy.caption(check.said) or check.caption
        told.answer, told.checked_by = taxonomy.caption(check.label), people.get(answer.user_id)
    return told


def _pool(session: Session, project: Project, certificate: Certificate) -> contents.Pool:
    marked = (
        select(func.count()).select_from(Image).filter_by(certificate_id=certificate.id, state="certified")
    )
    labels, own = project.labels, session.scalar(marked) or 0
    return contents.Pool(
        images=project.pool.size,
        by_people=labels.by_people_count,
        imported=labels.imported_count,
        by_this_certificate=own,
        by_other_certificates=labels.certified_count - own,
        without_label=project.pool.size - labels.done_count,
    )


def _models(session: Session, project: Project, labels: Counter[int]) -> list[contents.Models]:
    rows = session.execute(
        select(ModelVersion.method, ModelVersion.number, ModelVersion.label_count)
        .where(ModelVersion.project_id == project.id, ModelVersion.number.in_(labels))
        .order_by(ModelVersion.number)
    )
    runs = [(method, list(run)) for method, run in groupby(rows, key=lambda row: row.method)]
    return [
        contents.Models(
            method=method,
            versions=[row.number for row in run],
            learned_from=[row.label_count for row in run],
            machine_labels=sum(labels[row.number] for row in run),
        )
        for method, run in runs
    ]


def _encoders(project: Project) -> list[str]:
    """One that is a folder goes by its last name: the server's paths are not for strangers."""
    chosen = shown(Framing.of(project.model.framing).encoders)
    names = [project.model.encoder or name if name in (DEFAULT, SENTENCE) else name for name in chosen]
    return [PurePath(name).name if PurePath(name).is_absolute() else name for name in names]


def _uniform_sample(project: Project, certificate: Certificate) -> contents.UniformSample | None:
    if certificate.tolerated_errors is None:
        return None
    verdict = certificate.verdict or {}
    return contents.UniformSample(
        size=verdict["covered"],
        drawn=verdict["covered_sample"],
        errors=verdict["covered_errors"],
        risk=goal_of(project, certificate).risks(certificate.risk or 0)[0],
        tolerated_errors=certificate.tolerated_errors,
    )
