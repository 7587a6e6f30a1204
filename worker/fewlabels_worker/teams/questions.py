"""Turns the answers on an image into questions on which people either agree or differ."""

from fewlabels_core.labels.class_votes import count_class_votes
from fewlabels_core.labels.deciding import Decider
from fewlabels_core.labels.votes import Event, Votes, count_votes
from fewlabels_core.queue.sources import REFINE
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.label_sets import positions_in


def questions_in(answers: list[Event], decider: Decider) -> list[Votes]:
    """Whoever refines a label has seen it, and so measures nobody."""
    answers = [answer for answer in answers if answer.picked_by != REFINE]
    if decider.is_multi_label:
        return _for_each_class(answers, decider.taxonomy)
    ruling, cast, _ = count_votes(answers)
    given, taxonomy = [*filter(None, [ruling]), *cast], decider.taxonomy

    def refined(vote: Event) -> Event:
        """Someone who says "bird" agrees with whoever says "sparrow"."""
        for other in given:
            if taxonomy.is_within(other.class_id, vote.class_id):
                vote = vote._replace(class_id=other.class_id)
        return vote

    return [Votes(ruling and refined(ruling), list(map(refined, cast)), None)]


def _for_each_class(answers: list[Event], taxonomy: Taxonomy) -> list[Votes]:
    """Only the classes that someone gave: on the many others even a careless person is right."""
    rulings, cast, _ = count_class_votes(answers, taxonomy)
    ticked = sorted({position for _, said in (*rulings, *cast) for position in positions_in(said.yes)})
    questions = []
    for classes in [1 << position for position in ticked] or [taxonomy.living]:
        ruled, voted = (
            [
                event._replace(class_id="yes" if said.yes & classes else None)
                for event, said in each
                if said.known & classes
            ]
            for each in (rulings, cast)
        )
        questions.append(Votes(ruled[-1] if ruled else None, voted, None))
    return questions
