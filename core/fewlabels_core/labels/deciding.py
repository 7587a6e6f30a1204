"""What the answers on one image come to."""

from collections.abc import Callable
from functools import cached_property, partial, reduce
from operator import or_
from typing import NamedTuple

from sqlalchemy.orm import Session

from fewlabels_core.labels.class_votes import count_class_votes
from fewlabels_core.labels.votes import Event, Votes, count_votes, weighed_winner
from fewlabels_core.projects import ProjectRow
from fewlabels_core.tables import Project
from fewlabels_core.taxonomy import Taxonomy, read_taxonomy
from fewlabels_core.taxonomy.label_sets import LabelSet


class Decided(NamedTuple):
    # The answer behind it, or the latest of several.
    event: Event
    kind: str
    class_id: str | None
    multi_hot: str | None
    # How many people have decided, and how many of them are against it.
    opinions: int
    dissent: int = 0


class Decider:
    """It loads the classes only if it must, which one person's single label never needs."""

    def __init__(self, is_multi_label: bool, load: Callable[[], Taxonomy]) -> None:
        self.is_multi_label, self._load = is_multi_label, load

    @classmethod
    def of(cls, project: Project) -> "Decider":
        return cls(project.is_multi_label, partial(Taxonomy.of, project))

    @classmethod
    def reading(cls, session: Session, project: ProjectRow) -> "Decider":
        return cls(project.is_multi_label, partial(read_taxonomy, session, project.id))

    @cached_property
    def taxonomy(self) -> Taxonomy:
        return self._load()

    def decide(self, answers: list[Event], votes: Votes | None = None) -> Decided | None:
        """`answers` are those that stand, and `votes` their count, if the caller has it."""
        if not self.is_multi_label:
            return self._one_class(answers, votes or count_votes(answers))
        answers = self._without_voids(answers)
        earlier = [event for event in answers if not event.multi_hot]
        decided = self._one_class(earlier, count_votes(earlier))
        said = LabelSet()
        if decided and decided.kind != "skip":  # from before it was multi-label
            said = self.taxonomy.said(decided.class_id, None)
            kind, multi_hot = "class" if said.yes else "none", self.taxonomy.multi_hot(said)
            decided = decided._replace(kind=kind, class_id=None, multi_hot=multi_hot) if said.known else None
        return decided if len(earlier) == len(answers) else self._class_by_class(answers, said)

    def _without_voids(self, answers: list[Event]) -> list[Event]:
        """An answer of one class still speaks of the others, if its own was deleted since the change."""
        return [
            event._replace(class_is_retired=False)
            if event.is_void and self.taxonomy.was_a_choice(str(event.class_id))
            else event
            for event in answers
        ]

    def _one_class(self, answers: list[Event], votes: Votes) -> Decided | None:
        """A finer class refines a coarser one, and does not dispute it."""
        ruling, cast, fallback = votes
        if ruling:
            cast = [vote for vote in cast if vote.number > ruling.number and self._refines(vote, ruling)]
        winner, dissent = self._weighed(cast) if cast else (ruling or fallback, 0)
        if winner is None:
            return None
        imported = next((event for event in answers[::-1] if event.force is None and event.class_id), None)
        if imported and not ruling and self._refines(imported, winner):
            winner = imported
        return Decided(winner, winner.kind, winner.class_id, None, votes.opinions, dissent)

    def _refines(self, finer: Event, coarser: Event) -> bool:
        return finer.class_id != coarser.class_id and self.taxonomy.is_within(
            finer.class_id, coarser.class_id
        )

    def _weighed(self, cast: list[Event]) -> tuple[Event, int]:
        """Level by level, and the number of votes against it."""
        if len({vote.class_id for vote in cast}) == 1:
            return cast[-1], 0
        taxonomy = self.taxonomy
        paths = {
            vote.number: [taxonomy.rows[p].id for p in taxonomy.path(taxonomy.positions[vote.class_id])]
            if vote.class_id
            else [""]
            for vote in cast
        }
        left, level = cast, 0
        while deeper := [vote for vote in left if len(paths[vote.number]) > level]:
            branches = [vote._replace(class_id=paths[vote.number][level]) for vote in deeper]
            branch = weighed_winner(branches, taxonomy.living.bit_count()).class_id
            left, level = [vote for vote in deeper if paths[vote.number][level] == branch], level + 1
        return left[-1], sum(not taxonomy.is_within(left[-1].class_id, vote.class_id) for vote in cast)

    def _class_by_class(self, answers: list[Event], earlier: LabelSet) -> Decided | None:
        """`earlier` is its label from before the change of task. That holds where nobody has spoken."""
        taxonomy, votes, whole = (
            self.taxonomy,
            count_class_votes(answers, self.taxonomy),
            count_votes(answers),
        )
        spoken = (
            reduce(or_, (taxonomy.said(None, event.multi_hot).known for event in answers if event.multi_hot))
            if earlier.known
            else 0
        )
        label = taxonomy.folded(taxonomy.unfolded(votes.label.overlaid(earlier.only(~spoken))))
        skip = whole.fallback if whole.fallback and whole.fallback.kind == "skip" else None
        if not label.known:
            return skip and Decided(skip, "skip", None, None, 0)
        latest = next(event for event in reversed(answers) if event.kind != "skip")
        basis = whole.ruling or (whole.cast[-1] if whole.cast else None if skip else whole.fallback)
        fewest = min(
            (len(event.multi_hot or "") for event in answers if event.kind == "partial"), default=None
        )
        if basis or taxonomy.is_whole(label, fewest):
            # One class more does not make an import a person's label, nor the other way round.
            event, kind = latest._replace(source=(basis or latest).source), "class" if label.yes else "none"
        else:
            event, kind = (skip, "skip") if skip else (latest, "partial")
        people = {opinion.event.user_id for opinion in (*votes.rulings, *votes.cast)}
        dissent = sum(said.clashes(label) & votes.split > 0 for _, said in votes.cast)
        return Decided(event, kind, None, taxonomy.multi_hot(label), len(people), dissent)
