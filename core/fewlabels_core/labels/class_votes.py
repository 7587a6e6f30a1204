"""Counts the answers on an image class by class, as a multi-label project does."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from fewlabels_core.labels.votes import Event, count_votes, weight_of
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.label_sets import LabelSet, positions_in


class Opinion(NamedTuple):
    """All that still counts of one person's answers, and the latest of them."""

    event: Event
    said: LabelSet


class ClassVotes(NamedTuple):
    rulings: list[Opinion]
    # Oldest first.
    cast: list[Opinion]
    imported: LabelSet

    @property
    def ruled(self) -> LabelSet:
        return reduce(LabelSet.overlaid, (ruling.said for ruling in self.rulings), LabelSet())

    @property
    def split(self) -> int:
        """The classes on which votes differ, and nobody has ruled."""
        yes = no = 0
        for _, said in self.cast:
            yes, no = yes | said.yes, no | said.no
        return yes & no & ~self.ruled.known

    @property
    def label(self) -> LabelSet:
        """For each class the answer with the most weight. The later one wins a tie."""
        label = reduce(LabelSet.overlaid, (vote.said for vote in self.cast), self.imported)
        for bit in (1 << position for position in positions_in(self.split)):
            lead = sum(
                weight_of(event.reliability, 1) * (bool(said.yes & bit) - bool(said.no & bit))
                for event, said in self.cast
            )
            if round(lead, 6):
                label = label.overlaid(LabelSet(bit) if lead > 0 else LabelSet(0, bit))
        return label.overlaid(self.ruled)


def count_class_votes(answers: list[Event], taxonomy: Taxonomy) -> ClassVotes:
    """The rules of `count_votes` hold for each class. An answer changes only those that it speaks of."""
    rulings: dict[str | None, Opinion] = {}
    votes: dict[str | None, Opinion] = {}
    imported = LabelSet()

    def forget(opinions: dict[str | None, Opinion], people: Iterable[str | None], classes: int) -> None:
        for person in opinions.keys() & people:
            opinions[person] = opinions[person]._replace(said=opinions[person].said.only(~classes))

    # Of the answers from before the project was multi-label, each replaced the one before it as a whole.
    ruling, cast, fallback = count_votes(
        event for event in answers if not event.multi_hot and event.kind != "skip"
    )
    earlier_answers = [ruling] if ruling else [fallback] if fallback else cast
    for event in (*earlier_answers, *(event for event in answers if event.multi_hot)):
        said = taxonomy.said(event.class_id, event.multi_hot)
        if event.force is None:
            imported = imported.overlaid(said)
            forget(rulings, rulings, said.known)
            forget(votes, votes, said.known)
            continue
        # Whoever answers "bird" in full takes back their own "sparrow".
        covered = said.known | (0 if event.kind == "partial" else taxonomy.unspoken(said.yes))
        imported, own = imported.only(~said.known), rulings if event.force == "ruling" else votes
        if own is rulings:
            forget(rulings, rulings, covered)
        elif event.user_id in rulings:  # to confirm one's own ruling does not make it a vote
            forget(rulings, [event.user_id], rulings[event.user_id].said.clashes(said))
        forget(votes, [event.user_id], covered)
        earlier = own.pop(event.user_id, None)
        own[event.user_id] = Opinion(event, earlier.said.overlaid(said) if earlier else said)
    standing = ([opinion for opinion in each.values() if opinion.said.known] for each in (rulings, votes))
    return ClassVotes(next(standing), next(standing), imported)
