"""Trains a job's network, with reports and checkpoints on the way."""

import time
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from fewlabels_core.errors import Conflict
from fewlabels_core.evaluation.reserve import reserve_limit
from fewlabels_core.jobs.kinds import Training
from fewlabels_core.storage import job_folder
from fewlabels_core.storage.integrity import DamagedFile
from fewlabels_core.tables import Job, TrainedNetwork
from fewlabels_core.text.wording import worded
from fewlabels_core.training.exposure import LEARNED, LEARNED_FILES, SEEN, learned_by, packed, seen_by
from fewlabels_core.training.methods import is_quick
from fewlabels_ml.text.network import AnyNetwork
from fewlabels_ml.training import Examples, TrainingFailed
from fewlabels_ml.training.methods import is_on_embeddings
from fewlabels_ml.training.methods.flow import Flow
from fewlabels_ml.training.pipeline import Pipeline
from fewlabels_ml.training.policy_search import best_policy
from fewlabels_ml.training.registry import needs_labels
from fewlabels_worker.embedding.networks import read_network, write_network
from fewlabels_worker.models.project_state import ProjectState, Rows
from fewlabels_worker.runtime.run import Run
from fewlabels_worker.runtime.stages import TRAINING, report_stage
from fewlabels_worker.runtime.tensors import read_torch, write_torch
from fewlabels_worker.training.choices import Choices
from fewlabels_worker.training.density import publish_outliers
from fewlabels_worker.training.embedded_examples import adapter_choices, gather_embeddings
from fewlabels_worker.training.media import medium_of

REPORT_SECONDS = 1
_UNRECORDED = ("promote", "network_id", "memory_bytes")


def train_network(run: Run[Training], state: ProjectState) -> bool:
    """Stores a network under the job's id. False if it made way for another job instead."""
    if is_quick(run.params.method):
        choices = medium_of(state).choices(run, state)
        _store(run, run.gently(_first_network, run, state, choices), choices.options, [], label_count=0)
        return True
    try:
        return _train(run, state)
    except TrainingFailed as error:
        run.backend.blobs.delete(job_folder(run.job_id))  # trying again starts afresh
        raise Conflict(f"{worded(str(error), state.project.pool.media)} The current model stays.") from error


def should_make_way(run: Run[Training], session: Session) -> bool:
    """Training that started by itself gives way to any that a person asked for."""
    asked_for = exists().where(Job.queue == "train", Job.state == "queued", Job.user_id.is_not(None))
    return bool(run.params.automatic and session.scalar(select(asked_for)))


def _train(run: Run[Training], state: ProjectState) -> bool:
    gently, blobs = run.gently, run.backend.blobs
    checkpoint = f"{job_folder(run.job_id)}/checkpoint"
    with run.publish() as session:
        report_stage(run, session, f"Preparing the {state.project.pool.media}s")
    choices, pipeline, label_count = gently(_prepare, run, state)
    with suppress(DamagedFile):  # without a whole checkpoint it begins anew
        pipeline.restore(*read_torch(blobs, checkpoint))
    saved_at = pipeline.seconds
    while not pipeline.is_done:
        before = pipeline.seconds
        gently(pipeline.run, REPORT_SECONDS)
        with run.publish() as session:
            seconds_left = pipeline.seconds * (1 / pipeline.progress - 1) if pipeline.progress else None
            report_stage(run, session, TRAINING, pipeline.progress, seconds_left, losses=pipeline.curve)
            if run.params.automatic:
                project = run.project(session, lock=True)
                project.training.auto_train_seconds += pipeline.seconds - before
            makes_way = should_make_way(run, session)
        if makes_way or pipeline.seconds - saved_at >= run.backend.settings.checkpoint_seconds:
            write_torch(blobs, checkpoint, *pipeline.state())
            saved_at = pipeline.seconds
        if makes_way:
            return False
    trainer = pipeline.trainer
    facts: dict[str, Any] = {
        "steps": pipeline.steps,
        "seconds": round(pipeline.seconds, 1),
        "batch_size": trainer.method.batch_size,
        "images": len(trainer.method.examples),
        "device": run.resources.device_in_use,
        "precision": str(trainer.dtype).removeprefix("torch."),
    }
    if pipeline.trials:
        facts |= best_policy(pipeline.trials) | {"trials": pipeline.trials}
    if isinstance(trainer.method, Flow):
        publish_outliers(run, state, trainer.method)
    _store(run, gently(trainer.finish), choices.options | facts, pipeline.curve, label_count)
    blobs.delete(job_folder(run.job_id))
    return True


def _prepare(run: Run[Training], state: ProjectState) -> tuple[Choices, Pipeline, int]:
    """The examples are stored, so that a resumed run sees the same ones whatever was labeled since."""
    blobs, key = run.backend.blobs, f"{job_folder(run.job_id)}/examples"
    try:
        tensors, facts = read_torch(blobs, key)
    except DamagedFile:
        blobs.delete(job_folder(run.job_id))  # a checkpoint goes with the examples that it was made on
        started = time.monotonic()
        choices, network, examples, labeled = _gather(run, state)
        records = {SEEN: _seen(run, state, choices)} | _learned(run, state, labeled)
        choices = Choices(choices.options | records)
        facts = {
            "options": choices.options,
            "seconds": time.monotonic() - started,
            "labels": len(state.labels.rows),
        }
        write_torch(
            blobs, key, {name: part for name, part in vars(examples).items() if part is not None}, facts
        )
    else:
        choices, examples = Choices(facts["options"]), Examples(**tensors)
        is_adapter = is_on_embeddings(run.params.method)
        network = choices.adapter(examples) if is_adapter else _first_network(run, state, choices)
    recipe = choices.recipe(facts["seconds"])
    student = partial(medium_of(state).backbone, run, choices, choices.options.get("student", ""))
    return choices, Pipeline(network, examples, recipe, run.resources.device, student), facts["labels"]


def _first_network(run: Run[Training], state: ProjectState, choices: Choices) -> AnyNetwork:
    if network_id := choices.options.get("network_id"):
        return read_network(run.backend, network_id)
    return medium_of(state).backbone(run, choices, choices.options["backbone"])


def _seen(run: Run[Training], state: ProjectState, choices: Choices) -> str:
    """All outside the reserve, and what the networks saw that it starts from or is taught by."""
    teacher = None if choices.options.get("teacher", "none") == "none" else state.network_id
    with run.backend.read() as session:
        handed_on = [seen_by(session, state.project, one) for one in (run.params.network_id, teacher)]
    own = state.pool.numbers[state.pool.keys >= reserve_limit(state.project)]
    return packed(np.concatenate([own, *handed_on]))


def _learned(run: Run[Training], state: ProjectState, labeled: Rows) -> dict[str, Any]:
    """The labels that it is given, and those that the network it starts from was given."""
    own = state.pool.numbers[labeled if needs_labels(run.params.method) else labeled[:0]]
    with run.backend.read() as session:
        inherited = learned_by(session, state.project, run.params.network_id)
        earlier = session.get(TrainedNetwork, run.params.network_id or "")
    files = earlier.recipe.get(LEARNED_FILES) if earlier else None
    return {LEARNED: packed(np.concatenate([own, inherited])), LEARNED_FILES: files}


def _gather(run: Run[Training], state: ProjectState) -> tuple[Choices, AnyNetwork, Examples, Rows]:
    """Last come the rows whose labels are among the examples."""
    if is_on_embeddings(run.params.method):
        examples = gather_embeddings(run, state, choices := adapter_choices(run, state))
        return choices, choices.adapter(examples), examples, state.labels.rows
    medium = medium_of(state)
    network = _first_network(run, state, choices := medium.choices(run, state))
    return choices, network, *medium.examples(run, state, choices, network.blueprint.side)


def _store(
    run: Run[Training],
    network: AnyNetwork,
    recipe: dict[str, Any],
    losses: list[dict[str, float]],
    label_count: int,
) -> None:
    recipe = {name: value for name, value in recipe.items() if name not in _UNRECORDED and value is not None}
    if "image_size" in recipe:  # a network takes the nearest that it can
        recipe["image_size"] = network.blueprint.side
    row = TrainedNetwork(
        id=run.job_id,
        project_id=run.project_id,
        method=run.params.method,
        blueprint=asdict(network.blueprint),
        recipe=recipe,
        losses=losses,
        label_count=label_count,
    )
    # A worker that has lost its claim must not replace the weights of the one that took over.
    run.check_claim()
    write_network(run.backend, row, network)
    with run.publish() as session:
        session.add(row)
