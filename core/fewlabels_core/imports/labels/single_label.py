"""An import into a single-label project. A finer class refines a coarser one, and does not dispute it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy.orm import Session

from fewlabels_core.imports.formats.entries import TAKES_ONE
from fewlabels_core.imports.labels.plan import Claim, Plan
from fewlabels_core.imports.labels.standing import with_standing
from fewlabels_core.labels.answers import Answer
from fewlabels_core.taxonomy import Taxonomy

_LISTED_ROWS = 5


class SingleLabel:
    def __init__(self, plan: Plan, taxonomy: Taxonomy) -> None:
        self._plan, self._taxonomy = plan, taxonomy
        self._ids = {row.name: row.id for row in taxonomy.rows if not row.retired}

    def agreed(self, claims: Iterable[Claim]) -> list[Claim]:
        """One for each image whose rows agree. A row that names it exactly outweighs one that only may."""
        by_image: dict[str, list[Claim]] = defaultdict(list)
        for claim in claims:
            by_image[claim.image_id].append(claim)
        problems = len(self._plan.problems)
        agreed = [winner for rivals in by_image.values() for winner in self._winner(rivals)]
        if len(self._plan.problems) > problems:
            self._plan.notes.append(f"Some images have several labels in different rows, and {TAKES_ONE}.")
        return agreed

    def still_wanted(self, session: Session, claims: Sequence[Claim], overwrite: bool) -> list[Claim]:
        """Those that change their image's label, and may. The plan is told of the others."""
        wanted = []
        for claim, (kind, name, _) in with_standing(session, self._plan, claims):
            if (kind, name) == claim.answer or self._refines(name, claim.entry.label):
                self._plan.counts["unchanged"] += 1
            elif kind in ("class", "none") and not overwrite and not self._refines(claim.entry.label, name):
                self._plan.refuse(
                    claim.entry,
                    f"conflict: the row says {_said(claim.entry.label)}, but the image keeps its label "
                    f"{_said(name)}; choose to overwrite to replace it",
                )
            else:
                wanted.append(claim)
        return wanted

    def answer(self, claim: Claim) -> Answer:
        return Answer(claim.image_id, claim.entry.kind, self._ids.get(claim.entry.label))  # type: ignore[arg-type]

    def _winner(self, rivals: list[Claim]) -> Iterator[Claim]:
        if len(rivals) == 1:
            yield rivals[0]
            return
        decided = [claim for claim in rivals if claim.entry.kind != "skip"] or rivals
        surest = [claim for claim in decided if claim.is_exact] or decided
        finest = surest[0]
        for claim in surest:
            finest = claim if self._refines(claim.entry.label, finest.entry.label) else finest
        is_agreed = all(self._implies(finest, claim) for claim in surest)
        losers = [claim for claim in decided if not is_agreed or not self._implies(finest, claim)]
        self._plan.counts["unchanged"] += len(rivals) - len(losers) - is_agreed
        if losers:
            firsts = list({claim.answer: claim.entry for claim in reversed(decided)}.values())
            shown = sorted(firsts, key=lambda entry: (entry.row, entry.label))[:_LISTED_ROWS]
            rows = " and ".join(f"{_said(entry.label)} in row {entry.row}" for entry in shown)
            for claim in losers:
                self._plan.refuse(claim.entry, f"conflict: the same image is {rows}")
        if is_agreed:
            yield finest

    def _implies(self, claim: Claim, other: Claim) -> bool:
        return claim.answer == other.answer or self._refines(claim.entry.label, other.entry.label)

    def _refines(self, finer: str, coarser: str) -> bool:
        if self._taxonomy.is_flat or finer == coarser or not {finer, coarser} <= self._ids.keys():
            return False
        return self._taxonomy.is_within(self._ids[finer], self._ids[coarser])


def _said(label: str) -> str:
    return repr(label) if label else '"none of these"'
