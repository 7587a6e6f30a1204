"""Estimates each annotator's reliability, and counts the split votes again with the new weights."""

from collections import Counter, defaultdict

import numpy as np
from sqlalchemy import select, update

from fewlabels_core.labels.deciding import Decider
from fewlabels_core.labels.log import recount
from fewlabels_core.labels.teams import RECOUNT_CHUNK, annotator_row
from fewlabels_core.labels.votes import (
    USUAL_RELIABILITY,
    Event,
    Votes,
    standing_by_image,
    weighed_winner,
)
from fewlabels_core.queue.checks import IS_CHECKED, IS_DISPUTED
from fewlabels_core.tables import Annotator, Label
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_ml.statistics.consensus import UNKNOWN, estimate_reliability
from fewlabels_worker.runtime.run import Run
from fewlabels_worker.teams.questions import questions_in

# Enough to know everyone well, and few enough that a ranking does not wait long.
LATEST_CHECKS = 20_000
_TALLIES = ("compared", "agreed", "gold_asked", "gold_right")


def weigh_annotators(run: Run) -> None:
    with run.backend.read() as session:
        project = run.project(session)
        taxonomy = Taxonomy.of(project)
        own = select(Label.image_id).filter_by(project_id=project.id).order_by(Label.event_number.desc())
        checked = standing_by_image(
            session, list(session.scalars(own.where(IS_CHECKED).limit(LATEST_CHECKS)))
        )
        stored = session.execute(
            own.add_columns(Label.event_number, Label.multi_hot).where(IS_DISPUTED)
        ).all()
        split = standing_by_image(session, [image_id for image_id, _, _ in stored])
    decider = Decider(project.is_multi_label, lambda: taxonomy)
    # Each of several labels is a question with two answers.
    class_count = 1 if project.is_multi_label else max(1, len(project.classes))
    questions = [_tested(votes) for answers in checked.values() for votes in questions_in(answers, decider)]
    reliability = run.gently(_reliability, questions, class_count)
    tallies: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
    for votes in questions:
        _tally(tallies, votes._replace(cast=_reweighed(votes.cast, reliability)), class_count)
    overturned = [
        image_id
        for image_id, *label in stored
        if (decided := decider.decide(_reweighed(split[image_id], reliability)))
        and [decided.event.number, decided.multi_hot] != label
    ]

    with run.publish() as session:
        unchecked = dict.fromkeys(_TALLIES, 0) | {"reliability": None}
        session.execute(update(Annotator).filter_by(project_id=project.id).values(unchecked))
        for user_id, estimate in reliability.items():
            row = annotator_row(session, project.id, user_id)
            row.reliability = estimate
            for name in _TALLIES:
                setattr(row, name, tallies[user_id][name])
    for start in range(0, len(overturned), RECOUNT_CHUNK):
        with run.publish() as session:
            recount(session, project.id, overturned[start : start + RECOUNT_CHUNK])
    with run.publish() as session:
        run.project(session, lock=True).labels.weighed_revision = project.labels.team_revision
        run.finish(session)


def _tested(votes: Votes) -> Votes:
    """Nobody is measured against their own ruling."""
    ruler = votes.ruling.user_id if votes.ruling else None
    return votes._replace(cast=[vote for vote in votes.cast if vote.user_id != ruler])


def _reliability(checked: list[Votes], class_count: int) -> dict[str, float]:
    people: dict[str, int] = {}
    codes: dict[str | None, int] = {}
    coded = [
        (
            image,
            people.setdefault(str(vote.user_id), len(people)),
            codes.setdefault(vote.class_id, len(codes)),
        )
        for image, votes in enumerate(checked)
        for vote in votes.cast
    ]
    if not coded:
        return {}
    truths = [codes.setdefault(v.ruling.class_id, len(codes)) if v.ruling else UNKNOWN for v in checked]
    images, voters, choices = np.array(coded).T
    estimates = estimate_reliability(
        images, voters, choices, np.array(truths), class_count + 1, USUAL_RELIABILITY
    )
    return {user_id: round(float(estimates[index]), 4) for user_id, index in people.items()}


def _reweighed(answers: list[Event], reliability: dict[str, float]) -> list[Event]:
    return [
        each._replace(reliability=reliability.get(str(each.user_id), USUAL_RELIABILITY)) for each in answers
    ]


def _tally(tallies: defaultdict[str | None, Counter[str]], votes: Votes, class_count: int) -> None:
    """Each vote is held against what the label would be without it."""
    for vote in votes.cast:
        others = [other for other in votes.cast if other is not vote]
        if verdict := votes.ruling or (weighed_winner(others, class_count) if others else None):
            asked, right = _TALLIES[2:] if vote.picked_by == "gold" else _TALLIES[:2]
            tallies[vote.user_id].update({asked: 1, right: int(vote.class_id == verdict.class_id)})
