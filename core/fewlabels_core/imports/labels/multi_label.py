"""An import into a multi-label project, class by class. What a file does not speak of stays unknown."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, reduce
from operator import or_

from sqlalchemy.orm import Session

from fewlabels_core.imports.labels.plan import Claim, Plan
from fewlabels_core.imports.labels.standing import with_standing
from fewlabels_core.labels.answers import Answer
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.label_sets import LabelSet, positions_in

_LISTED = 8


class MultiLabel:
    def __init__(self, plan: Plan, taxonomy: Taxonomy) -> None:
        self._plan, self._taxonomy = plan, taxonomy
        self._bits = {row.name: 1 << at for at, row in enumerate(taxonomy.rows) if not row.retired}
        self._mask = cache(lambda names: reduce(or_, map(self._bits.__getitem__, names), 0))

    def agreed(
        self,
        claims: Sequence[Claim],
        mentioned: Collection[str],
        doubted: Collection[str],
        complete: bool | None,
    ) -> list[Claim]:
        """One for each image whose rows agree.

        `mentioned` are the classes that the file names anywhere, and `doubted` the images with a refused row.
        """
        spoken = self._mask(tuple(name for name in mentioned if name in self._bits))
        spoken = self._taxonomy.with_parents(spoken)
        scope = {None: spoken, True: self._taxonomy.living, False: 0}[complete]
        are_pairs = all(len(claim.entry.names) < 2 for claim in claims if claim.entry.absent is None)
        by_image: dict[str, list[Claim]] = defaultdict(list)
        for claim in claims:
            by_image[claim.image_id].append(claim)
        agreed: list[Claim] = []
        for image_id, rows in by_image.items():
            decided = [claim for claim in rows if claim.entry.kind != "skip"]
            if not decided:
                self._plan.counts["unchanged"] += len(rows) - 1
                agreed.append(rows[0])
                continue
            # The refused row may have named any class.
            own = 0 if are_pairs and image_id in doubted else scope
            agreed += self._united(list(self._opinions(decided, are_pairs, own)), decided)
        self._tell_of_scope(claims, spoken, complete, are_pairs and len(by_image) == len(claims))
        return agreed

    def still_wanted(self, session: Session, claims: Sequence[Claim], overwrite: bool) -> list[Claim]:
        """Those that add to their image's label, or change it and may. The plan is told of the others."""
        wanted = []
        for claim, standing in with_standing(session, self._plan, claims):
            known = self._taxonomy.label(None, standing.multi_hot)
            clashes = claim.said.clashes(known)
            # Whoever gave the rest keeps their vote on it.
            news = claim.said.only(clashes | ~known.known)
            if claim.entry.kind == "skip":
                wanted.append(claim)
            elif not news.known:
                self._plan.counts["unchanged"] += 1
            elif clashes and not overwrite:
                self._plan.refuse(
                    claim.entry,
                    f"conflict: the row says {self._worded(claim.said.only(clashes))}, but the image keeps "
                    "the opposite; choose to overwrite to replace it",
                )
            else:
                is_whole = standing.kind in ("class", "none") or self._taxonomy.is_whole(known.overlaid(news))
                wanted.append(claim._replace(said=news, is_partial=not is_whole))
        return wanted

    def answer(self, claim: Claim) -> Answer:
        if claim.entry.kind == "skip":
            return Answer(claim.image_id, "skip")
        return Answer.saying(claim.image_id, claim.said, self._taxonomy)

    def _opinions(self, rows: list[Claim], are_pairs: bool, scope: int) -> Iterator[Claim]:
        """A row for each pair gives one opinion for each annotator. Any other row is one by itself."""
        taxonomy = self._taxonomy
        voices: dict[str | int, list[Claim]] = defaultdict(list)
        for at, claim in enumerate(rows):
            voice = claim.entry.voice
            is_pair = are_pairs and voice is not None and claim.entry.absent is None
            voices[str(voice) if is_pair else at].append(claim)
        for first, *others in voices.values():
            entry = first.entry
            yes = reduce(or_, (self._mask(claim.entry.names) for claim in (first, *others)))
            yes = taxonomy.folded(LabelSet(yes)).yes
            if entry.absent is not None:
                no = self._mask(entry.absent)
            elif entry.unknown:
                no = scope & ~yes & ~self._mask(entry.unknown)
            else:
                no = scope & ~yes & ~taxonomy.unspoken(yes)
            # Folding would hide that a row denies what it affirms.
            no |= taxonomy.folded(LabelSet(yes, taxonomy.with_merged(no))).no
            yield first._replace(said=LabelSet(yes, no))

    def _united(self, opinions: list[Claim], rows: list[Claim]) -> Iterator[Claim]:
        """A row that names the image exactly outweighs one that only may."""
        surest = [claim for claim in opinions if claim.is_exact] or opinions
        said = LabelSet(*(reduce(or_, masks) for masks in zip(*(c.said for c in surest), strict=True)))
        if split := said.yes & said.no:
            name = self._taxonomy.rows[bit := self._taxonomy.deepest(split)[0]].name
            yes, no = (next(c.entry.row for c in surest if c.said[side] >> bit & 1) for side in (0, 1))
            where = f"in row {yes}, and not in row {no}" if yes != no else f"and does not, in row {yes}"
            for claim in rows:
                self._plan.refuse(claim.entry, f"conflict: {name!r} applies to the same image {where}")
            return
        for claim in opinions:
            if clashes := claim.said.clashes(said):
                cause = f"row {surest[0].entry.row} says {self._worded(said.only(clashes))}"
                self._plan.refuse(claim.entry, f"conflict: of the same image, {cause}")
        self._plan.counts["unchanged"] += len(surest) - len({claim.said for claim in surest})
        if not said.known:
            self._plan.counts["blank"] += 1
            return
        entry = surest[0].entry._replace(kind="none", label="", labels=(), absent=None, unknown=())
        yield surest[0]._replace(entry=entry.labeled(self._taxonomy.names(said)), said=said)

    def _tell_of_scope(
        self, claims: Sequence[Claim], spoken: int, complete: bool | None, has_one: bool
    ) -> None:
        lists = [claim for claim in claims if claim.entry.absent is None and claim.entry.kind != "skip"]
        unspoken = (
            self._taxonomy.living & ~self._taxonomy.today(LabelSet(0, self._taxonomy.with_merged(spoken))).no
        )
        if unspoken and claims and (complete is None or not lists):
            advice = " If none of them applies to these images, choose complete." * bool(lists)
            names = self._listed(self._taxonomy.deepest(unspoken))
            self._plan.notes.append(f"The file never speaks of {names}, so that stays unknown.{advice}")
            self._plan.remedies.update(["complete"] * bool(lists))
        if has_one and len(lists) > 1 and complete is None and spoken.bit_count() > 1:
            self._plan.notes.append(
                "No image has two labels, so the file's other classes are taken not to apply to it. "
                "If they may, set complete to false."
            )

    def _worded(self, said: LabelSet) -> str:
        parts = {"yes": self._taxonomy.deepest(said.yes), "no": list(positions_in(said.no))}
        return " and ".join(
            f"{word} to {self._listed(classes)}" for word, classes in parts.items() if classes
        )

    def _listed(self, positions: Iterable[int]) -> str:
        names = [repr(self._taxonomy.rows[position].name) for position in positions]
        return ", ".join(names[:_LISTED]) + " and more" * (len(names) > _LISTED)
