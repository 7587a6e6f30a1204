"""The examples of a method that learns on embeddings. No project's reserve is ever among them."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from sqlalchemy import select

from fewlabels_core.errors import Conflict
from fewlabels_core.evaluation.reserve import reserve_limit
from fewlabels_core.jobs.kinds import Training
from fewlabels_core.pool.fields import DOMAIN, values_by_number
from fewlabels_core.projects import get_project
from fewlabels_core.projects.encoders import network_in
from fewlabels_core.projects.framing import Framing
from fewlabels_core.tables import FeatureSnapshot, Image, Label
from fewlabels_core.training.methods import ADAPTER_STEPS, DEFAULT_MINUTES, TRAINING_METHODS
from fewlabels_ml.blocks import MAIN, TRAINED, Embeddings, by_encoder
from fewlabels_ml.networks.adapter import ADAPTER_VIEWS
from fewlabels_ml.space.views import VIEWS, fit_projection, projected
from fewlabels_ml.training import Examples
from fewlabels_worker.embedding.encoders import Encoders
from fewlabels_worker.embedding.originals import readers_of
from fewlabels_worker.embedding.shards import all_embedded, read_shards
from fewlabels_worker.models.project_state import ProjectState, Rows
from fewlabels_worker.runtime.run import Run
from fewlabels_worker.training.choices import Choices
from fewlabels_worker.training.examples import as_examples, chosen_rows
from fewlabels_worker.training.media import medium_of

MOST_IMAGES, MOST_SEEN_TWICE, MOST_PER_CLASS = 20_000, 6000, 100
_BATCH, _CHUNK = 64, 256


def adapter_choices(run: Run[Training], state: ProjectState) -> Choices:
    framing = Framing.of(state.project.model.framing)
    options = {
        "minutes": None if run.params.steps else DEFAULT_MINUTES,
        "steps": ADAPTER_STEPS,
        "batch_size": _BATCH,
        "encoder": run.kept(Encoders).embedder(None, framing).encoder.version,
        "framing": framing.stored(),
        "grouping": state.project.pool.grouping,
    }
    own = medium_of(state).adapter_options(run, state)
    return Choices(options | own | run.params.model_dump(exclude_unset=True))


def gather_embeddings(run: Run[Training], state: ProjectState, choices: Choices) -> Examples:
    """Beside the embeddings, a method gets what its options speak of: a domain, a second view, projects."""
    takes = TRAINING_METHODS[choices.options["method"]].options
    rows, labels = chosen_rows(
        state, run.params.seed, MOST_SEEN_TWICE if "backbone" in takes else MOST_IMAGES
    )
    with run.backend.read() as session:
        snapshot = session.get_one(FeatureSnapshot, state.snapshot_id)
    numbers, embeddings = state.pool.numbers[rows], read_shards(run.backend, snapshot)[rows]
    # In stored embeddings of two blocks, a network stands in for the encoder.
    if network_in(snapshot.encoder_version) and TRAINED not in by_encoder(embeddings):
        raise Conflict("The pool is being embedded again. Try again when that is done.")
    known = np.flatnonzero(labels.sizes())
    examples = as_examples(state, torch.from_numpy(_adapter_input(embeddings)), rows, labels, known)
    if "domain" in takes:
        return replace(examples, is_target=_is_target(run, state, numbers, len(labels.rows)))
    if "backbone" in takes:
        return replace(examples, second_view=_second_view(run, state, choices, numbers))
    return _with_earlier(run, state, examples) if run.params.from_projects else examples


def _is_target(run: Run[Training], state: ProjectState, numbers: Rows, label_count: int) -> torch.Tensor:
    """The domain that was asked for, or else the one with the smallest share of labels."""
    with run.backend.read() as session:
        domains = list(map(values_by_number(session, state.project, DOMAIN).get, numbers.tolist()))
    sizes, labeled, media = Counter(domains), Counter(domains[:label_count]), state.project.pool.media
    if len(sizes) < 2:
        raise Conflict(f"This method needs two domains. Name the domain when you upload the new {media}s.")
    target = run.params.domain or min(sizes, key=lambda name: (labeled[name] / sizes[name], -sizes[name]))
    if target not in sizes:
        raise Conflict(
            f"No {media} has the domain {target!r}, only {', '.join(map(repr, filter(None, sizes)))}."
        )
    return torch.tensor([domain == target for domain in domains])


def _second_view(run: Run, state: ProjectState, choices: Choices, numbers: Rows) -> torch.Tensor:
    embeddings = medium_of(state).second_view(run, state, choices, numbers)
    projection = fit_projection(embeddings, VIEWS[ADAPTER_VIEWS[choices.options["view"]]])
    points = projected(torch.from_numpy(embeddings), projection.tensors())
    return points * math.sqrt(points.shape[1])


def _with_earlier(run: Run[Training], state: ProjectState, examples: Examples) -> Examples:
    parts, classes, projects = [], [], []
    codes: dict[str | None, int] = {}
    for index, project_id in enumerate(run.params.from_projects):
        if labeled := _labeled_in(run, state, project_id):
            parts.append(_embeddings_of(run, state, project_id, [image for image, _ in labeled]))
            classes += [codes.setdefault(class_id, len(codes)) for _, class_id in labeled]
            projects += [index] * len(labeled)
    if not parts:
        raise Conflict("Those projects have no labels to learn from, beside spot checks.")
    earlier = torch.from_numpy(np.concatenate(parts))
    return replace(
        examples,
        earlier=earlier,
        earlier_classes=torch.tensor(classes),
        earlier_projects=torch.tensor(projects),
    )


def _labeled_in(run: Run, state: ProjectState, project_id: str) -> list[tuple[Image, str | None]]:
    """Without the images that measure either project."""
    measuring = select(Image.sha256).filter_by(project_id=run.project_id)
    with run.backend.read() as session:
        limit, own_limit = reserve_limit(get_project(session, project_id)), reserve_limit(state.project)
        barred = set(session.scalars(measuring.where(Image.random_key < own_limit)))
        labeled = (
            select(Image, Label.class_id)
            .join(Label)
            .where(Label.project_id == project_id, Label.kind == "class")
        )
        wanted = labeled.where(Image.random_key >= limit, ~Image.missing).order_by(Image.sha256)
        found = session.execute(wanted.limit(MOST_IMAGES)).all()
    sizes, kept = Counter[str | None](), []
    for image, class_id in found:
        sizes[class_id] += 1
        if image.sha256 not in barred and sizes[class_id] <= MOST_PER_CLASS:
            kept.append((image, class_id))
    return kept


def _embeddings_of(
    run: Run, state: ProjectState, project_id: str, images: list[Image]
) -> NDArray[np.float16]:
    """As this project's encoder sees them, which the other one may have stored."""
    embedder = run.kept(Encoders).embedder(None, Framing.of(state.project.model.framing))
    stored = all_embedded(run.backend, project_id, embedder.version)
    if stored and (embeddings := stored.of([image.number for image in images])) is not None:
        return _adapter_input(embeddings)
    parts = []
    for start in range(0, len(images), _CHUNK):
        run.check_claim()
        some = images[start : start + _CHUNK]
        parts.append(embedder.embed(readers_of(run, some, embedder.source_side, embedder.framing.stretches)))
    return _adapter_input(np.concatenate(parts))


def _adapter_input(embeddings: Embeddings) -> NDArray[np.float16]:
    """Two blocks. An encoder that has only one gives it twice."""
    own = by_encoder(embeddings)[MAIN]
    return own[:, [0, min(1, own.shape[1] - 1)]].copy()
