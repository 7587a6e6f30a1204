"""Reads what a project's certificates are judged by, at one moment."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sqlalchemy import select

from fewlabels_core.certificates.certificates import JUDGED, certificates_in, goal_of, next_try
from fewlabels_core.certificates.checks import Check, checks_of
from fewlabels_core.certificates.ledger import NO_CLASS, OPEN, WITHHELD, Goal, Ints
from fewlabels_core.pool.missing import missing_numbers
from fewlabels_core.tables import Certificate, Image, Label, Project
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.codebook import Codebook
from fewlabels_core.taxonomy.label_sets import LabelSet, mask_of
from fewlabels_worker.runtime.run import Run


@dataclass(frozen=True)
class Evidence:
    project: Project
    taxonomy: Taxonomy
    # Of every code here, and in the ledgers.
    book: Codebook
    # Oldest first.
    certificates: list[Certificate]
    checks: dict[str, list[Check]]
    # By image number.
    answers: Ints
    next_try: int

    def goal(self, certificate: Certificate) -> Goal:
        return replace(goal_of(self.project, certificate), has=partial(self.book.having, self.taxonomy))

    def answers_at(self, level: int | None) -> Ints:
        if level is None:
            return self.answers
        classes = self.taxonomy.down_to(level)
        coarse = self.book.mapped(self.taxonomy, self.answers, lambda label: self._code(label.only(classes)))
        return np.where(self.answers < 0, self.answers, coarse)

    def verdicts(self, certificate: Certificate, guessed: Ints) -> Ints:
        """By entry of its ledger, which has these guesses."""
        verdicts, watched = np.full(len(guessed), OPEN), mask_of(goal_of(self.project, certificate).watched)
        for check in self.checks[certificate.id]:
            if check.agrees:
                verdicts[check.position] = guessed[check.position]
            elif check.is_dissent and not watched & ~check.label.known:
                verdicts[check.position] = self._code(check.label)
            elif not check.is_open:
                verdicts[check.position] = WITHHELD
        return verdicts

    def _code(self, label: LabelSet) -> int:
        if self.taxonomy.is_multi_label:
            return self.book.code(self.taxonomy.unfolded(label))
        return max(self.taxonomy.deepest(label.yes), default=NO_CLASS)


def read_evidence(run: Run) -> Evidence | None:
    with run.backend.read() as session:
        if not (certificates := certificates_in(session, run.project_id, JUDGED)):
            return None
        project = run.project(session)
        taxonomy, book, answers = Taxonomy.of(project), Codebook(), np.full(project.pool.image_count, OPEN)
        # Nobody can be shown these, and no certificate may wait for them.
        answers[list(missing_numbers(session, project))] = WITHHELD
        labels = select(Image.number, Label.kind, Label.class_id, Label.multi_hot).join(Label)
        own = labels.where(Label.project_id == project.id, Label.kind != "partial")
        for number, kind, named, multi_hot in session.execute(own):
            answers[number] = WITHHELD if kind == "skip" else book.stored(taxonomy, named, multi_hot)
        removed = select(Image.number).filter_by(project_id=project.id, state="removed")
        answers[list(session.scalars(removed))] = WITHHELD
        # Checks whose ledger is gone count for nothing.
        checks = {
            each.id: checks_of(session, project, each) if each.cover_id or each.granted_id else []
            for each in certificates
        }
        return Evidence(project, taxonomy, book, certificates, checks, answers, next_try(session, project.id))
