"""Keeps a comparison up to date with the blind answers."""

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from fewlabels_core.evaluation.reserve import reserve_limit
from fewlabels_core.labels.blind import blind_answers
from fewlabels_core.tables import Comparison, ComparisonImage, Image, Project
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.label_sets import LabelSet, positions_in
from fewlabels_core.training.promotion import compared_numbers, end_comparison
from fewlabels_ml.statistics.comparison import Plan, Verdict, judge
from fewlabels_worker.models.standing import NO_CLASS


def start_comparison(session: Session, project: Project, number: int, plan: Plan) -> Comparison:
    end_comparison(session, project, "closed", "A newer candidate took its place.")
    session.flush()
    comparison = Comparison(project_id=project.id, candidate_version=number, plan=plan)
    comparison.reason, comparison.answered, comparison.wins, comparison.losses = "", 0, 0, 0
    session.add(comparison)
    project.model.candidate_version = number
    return update_comparison(session, project)


def update_comparison(session: Session, project: Project) -> Comparison:
    """Judges the undecided one, and says which images it needs next."""
    comparison = session.get_one(Comparison, (project.id, project.model.candidate_version))
    is_planned = Image.number.in_(compared_numbers(session, project))
    images = session.execute(
        select(Image.number, Image.id, Image.missing | (Image.state == "removed"), Image.random_key).where(
            Image.project_id == project.id, is_planned
        )
    ).all()
    labels = _labels_in(comparison.plan, taxonomy := Taxonomy.of(project))
    codes = {label: index for index, label in enumerate(labels)}
    answers = {
        given.number: codes.get(given.answer.yes, NO_CLASS) if given.answer.known else NO_CLASS
        for given in blind_answers(session, project, is_planned)
    }
    # One that can get no answer counts for neither model. Nor does one that has entered the reserve.
    limit = reserve_limit(project)
    answers |= {n: NO_CLASS for n, _, is_gone, key in images if is_gone or key < limit}
    verdict = judge(comparison.plan, answers)
    comparison.answered, comparison.wins, comparison.losses = verdict.answered, verdict.wins, verdict.losses
    harmed = verdict.harmed_class
    comparison.reason = _reason(
        verdict,
        None if harmed is None else taxonomy.caption(LabelSet(labels[harmed])) or "",
        project.pool.media,
    )
    if verdict.state != "undecided":
        end_comparison(session, project, verdict.state, comparison.reason)
        return comparison
    ids = {number: image_id for number, image_id, *_ in images}
    session.execute(delete(ComparisonImage).filter_by(project_id=project.id))
    session.execute(
        insert(ComparisonImage),
        [
            {"project_id": project.id, "rank": rank, "image_id": ids[n]}
            for rank, n in enumerate(verdict.wanted)
        ],
    )
    return comparison


def _labels_in(plan: Plan, taxonomy: Taxonomy) -> list[int]:
    """For each of its classes, those of the project that apply."""
    if "sets" in plan:
        return [int(each, 16) for each in plan["sets"]]
    return [taxonomy.whole([position]).yes for position in positions_in(taxonomy.living)]


def _reason(verdict: Verdict, harmed: str | None, media: str) -> str:
    if not verdict.answered:
        if verdict.state == "undecided":
            return f"Undecided: {media}s on which it and the current model disagree are now in the queue."
        return f"Among the {media}s that neither has learned from, none is left on which the two disagree."
    score = (
        f"Of {verdict.answered} {media}s on which they disagree, it got {verdict.wins} right "
        f"and the current model {verdict.losses}."
    )
    if harmed is not None:
        kind = f"the class {harmed!r}" if harmed else f"the {media}s without a class"
        return f"{score} But it misses clearly more of {kind}."
    endings = {"undecided": "That does not settle it yet.", "better": "It is better."}
    return f"{score} {endings.get(verdict.state, 'That is no clear gain.')}"
