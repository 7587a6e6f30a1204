"""Labels images by the folder that they came in, when the user asks for that."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.errors import InvalidInput
from fewlabels_core.labels.answers import Answer
from fewlabels_core.labels.log import Batch, append_answers
from fewlabels_core.pool.ingest.records import Outcome
from fewlabels_core.projects.classes import ensure_classes
from fewlabels_core.tables import Label, Project
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.label_sets import LabelSet
from fewlabels_core.text.class_folders import ClassFolders
from fewlabels_core.text.names import clean_name


def label_from_folders(
    session: Session,
    project: Project,
    user_id: str | None,
    folders: ClassFolders,
    outcomes: Sequence[Outcome],
) -> None:
    """An image that already has an answer keeps it, and a disagreement is reported in its outcome."""
    claims, known = [], frozenset(label_class.name for label_class in project.classes)
    for outcome in outcomes:
        if outcome.id and (folder := folders.class_of(outcome.name, known)):
            try:
                claims.append((outcome, outcome.id, clean_name(folder, "a class name")))
            except InvalidInput as error:
                outcome.remark(f"left unlabeled: {error}")
    class_ids = ensure_classes(session, project, sorted({folder for _, _, folder in claims}), verbatim=True)
    taxonomy, image_ids = Taxonomy.of(project), [image_id for _, image_id, _ in claims]
    stored = session.scalars(
        select(Label).where(Label.image_id.in_(image_ids), Label.kind.in_(("class", "none")))
    )
    labels = {label.image_id: label for label in stored}
    decided = {
        image_id: taxonomy.label(label.class_id, label.multi_hot) for image_id, label in labels.items()
    }

    answers = []
    for outcome, image_id, folder in claims:
        said, kept = taxonomy.whole([taxonomy.positions[class_ids[folder]]]), decided.get(image_id)
        if kept and not said.yes & ~kept.yes:
            continue
        # With several labels, each of an image's folders adds one, but overrules no person.
        may_add = taxonomy.is_multi_label and (image_id not in labels or labels[image_id].source == "import")
        if kept is None or may_add or not said.clashes(kept):
            is_added = kept is not None and taxonomy.is_multi_label
            decided[image_id] = kept.overlaid(LabelSet(said.yes)) if kept and is_added else said
            answers.append(
                Answer(image_id, class_id=class_ids[folder], absent_class_ids=() if is_added else None)
            )
            outcome.labeled = True
        else:
            answer = repr(caption) if (caption := taxonomy.caption(kept)) else '"none of these"'
            outcome.remark(f"conflict: it is in the folder {folder!r} but keeps its earlier label {answer}")
    if answers:
        append_answers(session, Batch(project.id, user_id, "import"), answers)
