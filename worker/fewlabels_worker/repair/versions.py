"""Fits a model version again, on the labels that the log had when it was made."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np
from sqlalchemy import select

from fewlabels_core.evaluation.reserve import reserve_limit
from fewlabels_core.labels.deciding import Decider
from fewlabels_core.labels.votes import EVENTS, Event, standing_among
from fewlabels_core.storage.integrity import DamagedFile
from fewlabels_core.tables import Image, LabelEvent, ModelVersion, Project
from fewlabels_core.tables.project_parts import SINGLE_LABEL
from fewlabels_core.taxonomy import ClassRow, Taxonomy
from fewlabels_core.taxonomy.label_sets import LabelSet
from fewlabels_core.taxonomy.readout import Readout
from fewlabels_ml.heads.fitting import fit
from fewlabels_ml.ranking import Labels, Model
from fewlabels_worker.embedding.snapshots import ABSENT
from fewlabels_worker.models.project_state import ProjectState, Rows, read_state
from fewlabels_worker.models.standing import as_targets
from fewlabels_worker.models.versions import write_weights
from fewlabels_worker.models.warm_start import name_guesses
from fewlabels_worker.runtime.run import Run


def repair_versions(run: Run, damaged: set[str]) -> None:
    own = select(ModelVersion).filter_by(project_id=run.project_id).where(ModelVersion.weights_key > "")
    with run.backend.read() as session:
        versions = [version for version in session.scalars(own) if version.weights_key in damaged]
    for then in versions:
        model = None
        with suppress(DamagedFile):  # its features are lost too
            model = run.gently(_refit, run, then)
        key = write_weights(run.backend.blobs, run.project_id, model) if model else None
        with run.publish() as session:
            project = run.project(session, lock=True)
            version = session.get_one(ModelVersion, (project.id, then.number))
            if model and version.weights_key:
                version.weights_key, version.recipe = key, model.recipe
            elif not version.kept:
                version.weights_key = None  # as pruning would soon
            if not model and project.model.model_version == version.number:
                project.model.model_version = None  # the next ranking makes a new one


def _refit(run: Run, version: ModelVersion) -> Model | None:
    """None unless the log gives as many labels as it had, and the name guesses that taught it remain."""
    state = read_state(run, (version.network_id, version.snapshot_id))
    assert state
    for labels, rejected in _possible_labels(run, state, version):
        if len(labels.rows) == version.label_count:
            fitted = fit(
                state.pool.space, labels, rejected, version.method, version.seed, run.resources.device
            )
            return _calibrated_as(version, fitted.model) if fitted else None
    return None


def _calibrated_as(version: ModelVersion, model: Model) -> Model:
    """Today's spot checks are not those that it had."""
    kept = {
        name: version.recipe[name] for name in ("correction", "spot_checks", "tree") if name in version.recipe
    }
    return replace(model, recipe=model.recipe | kept)


def _possible_labels(run: Run, state: ProjectState, version: ModelVersion) -> Iterator[tuple[Labels, Rows]]:
    """The log does not say when an image was removed, nor when the pool grew large enough for a reserve."""
    pool, readout = state.pool, Readout.newest(_classes_then(state.project, version))
    images, said = _answers(run, readout.taxonomy, version)
    numbers, is_removed = np.array(images, np.int64).reshape(-1, 2).T
    is_current = np.array_equal(readout.outputs, state.readout.outputs)
    rows, now = pool.rows_of(numbers), state.labels
    guesses, by_name = now.warm_start if is_current else None, None
    if version.recipe.get("name_guesses"):
        with run.backend.read() as session:
            stored = name_guesses(run.backend, session, state.project) if is_current else None
        if stored is None:
            return
        by_name = stored.classes[pool.numbers]
    parents = None if readout.is_multi_label or readout.taxonomy.is_flat else readout.parents
    has_class = np.array([readout.is_multi_label or bool(label.yes) for label in said], np.bool_)
    deepest = [max(readout.taxonomy.deepest(label.yes), default=0) for label in said]
    classes = as_targets(said, readout) if readout.is_multi_label else readout.outputs.searchsorted(deepest)
    for limit, with_removed in product((reserve_limit(state.project), 0), (False, True)):
        teaches = (rows != ABSENT) & (pool.keys[rows] >= limit) & ((is_removed == 0) | with_removed)
        named = teaches & has_class
        groups, count = None if pool.groups is None else pool.groups[rows[named]], len(readout.outputs)
        labels = Labels(rows[named], classes[named], count, groups, guesses, now.memorized, parents, by_name)
        yield labels, rows[teaches & ~named]


def _classes_then(project: Project, version: ModelVersion) -> Taxonomy:
    """A class that had been merged by then counts for the output that shares its heir."""
    outputs, part = project.outputs_of(version), project.labels
    heirs = {named.stands_for: named.id for named in reversed(outputs) if named.stands_for}
    heirs, living = heirs | {named.id: named.id for named in outputs}, set(outputs)
    rows = [
        ClassRow(c.id, c.name, c.position, c.parent_id, c not in living, heirs.get(c.stands_for or ""))
        for c in project.all_classes
    ]
    return Taxonomy(
        rows, version.recipe.get("task", SINGLE_LABEL), part.converted_classes, part.were_exclusive
    )


def _answers(
    run: Run, taxonomy: Taxonomy, version: ModelVersion
) -> tuple[list[tuple[int, bool]], list[LabelSet]]:
    """In the order given: each image's number and whether it is removed now; and their labels."""
    events = (
        EVENTS.add_columns(LabelEvent.class_id, Image.number, Image.state == "removed")
        .join(Image, Image.id == LabelEvent.image_id)
        .where(LabelEvent.project_id == version.project_id, LabelEvent.number <= version.label_revision)
    )
    histories: defaultdict[tuple[int, bool], list[Event]] = defaultdict(list)
    with run.backend.read() as session:
        for *fields, given, number, is_removed in session.execute(events):
            heir = taxonomy.heirs[taxonomy.positions[given]] if given else -1
            output = taxonomy.rows[heir].id if heir >= 0 else None
            then = Event(*fields)._replace(
                class_id=output, class_is_retired=bool(given) and not output, heir_id=None
            )
            histories[number, is_removed].append(then)
    decider, answers = Decider(taxonomy.is_multi_label, lambda: taxonomy), []
    for image, history in histories.items():
        decided = decider.decide(standing_among(history))
        if decided and (decided.multi_hot or decided.kind != "skip"):
            answers.append((decided.event.number, image, taxonomy.label(decided.class_id, decided.multi_hot)))
    answers.sort()
    return [image for _, image, _ in answers], [label for _, _, label in answers]
