"""What a train job chooses and reads in a project of images, to suit the device and the pool."""

import math
import statistics
import time
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sqlalchemy import case, select

from fewlabels_core.errors import Unavailable
from fewlabels_core.jobs.kinds import Training
from fewlabels_core.pool.originals import FileGone
from fewlabels_core.projects.framing import WHOLE, Framing
from fewlabels_core.runtime.limits import free_memory
from fewlabels_core.settings import SMALL_BACKBONE
from fewlabels_core.tables import Image, Project, TrainedNetwork
from fewlabels_core.training.methods import DEFAULT_MINUTES, TRAINING_METHODS, is_quick
from fewlabels_ml.encoders import EncoderUnavailable
from fewlabels_ml.networks import Network, load_backbone, network_encoder
from fewlabels_ml.networks.adapter import adapter_view
from fewlabels_ml.ranking import fit_model
from fewlabels_ml.training import Examples
from fewlabels_ml.training.sizes import default_sizes
from fewlabels_worker.embedding.encoders import Encoders
from fewlabels_worker.embedding.originals import images_by_number, mark_missing, readers_of
from fewlabels_worker.models.project_state import ProjectState, Rows
from fewlabels_worker.runtime.decoders import model_input
from fewlabels_worker.runtime.run import Run
from fewlabels_worker.training.choices import Choices
from fewlabels_worker.training.examples import gather_examples
from fewlabels_worker.training.teachers import teacher_with_all_labels

_SIZE_SAMPLE, _SECOND_SIDE, _CHUNK = 200, 96, 256
# Of the free memory, for the decoded images. Storing them takes as much again for a moment.
_IMAGES_SHARE = 0.25
# Of the time.
_DECODING_SHARE = 0.25


class Images:
    def choices(self, run: Run[Training], state: ProjectState) -> Choices:
        project = state.project
        settings, device, method = run.backend.settings, run.resources.device, run.params.method
        taught = run.params.teacher != "none"
        with run.backend.read() as session:
            shorter = case((Image.width < Image.height, Image.width), else_=Image.height)
            sample = (
                select(shorter).filter_by(project_id=project.id).order_by(Image.sha256).limit(_SIZE_SAMPLE)
            )
            sizes = default_sizes(device, statistics.median_low(session.scalars(sample)), taught)
            earlier = session.get(TrainedNetwork, run.params.network_id) if run.params.network_id else None
        about, small = TRAINING_METHODS[method], next(iter(settings.backbones), settings.encoder)
        # A GPU can train the encoder itself, which starts out far better than a small network.
        trains_encoder = device.startswith("cuda") and small == SMALL_BACKBONE and not about.is_student
        options: dict[str, Any] = {
            "backbone": settings.encoder if trains_encoder else small,
            "pretrained": True,
        }
        options["image_size"] = sizes.side
        # It sees the region whole, and keeps to it whatever the project sets later.
        if (framing := Framing.of(project.model.framing).untiled) != WHOLE:
            options["framing"] = {
                key: value for key, value in framing.stored().items() if key in ("region", "stretches")
            }
        if project.pool.grouping:
            options["grouping"] = project.pool.grouping
        if earlier:
            options |= {"backbone": earlier.recipe["backbone"], "image_size": earlier.blueprint["side"]}
        if not is_quick(method):
            options |= {
                "minutes": None if run.params.steps else DEFAULT_MINUTES,
                "batch_size": sizes.batch_size,
                "unlabeled_ratio": sizes.unlabeled_ratio,
                "memory_bytes": min(sizes.memory_bytes, int(_IMAGES_SHARE * free_memory())),
                "teacher": "fast-loop" if "teacher" in about.options else "none",
                "invariances": _invariances(project, taught and "teacher" in about.options),
            }
        if "student" in about.options:
            options["student"] = small
        return Choices(options | run.params.model_dump(exclude_unset=True))

    def adapter_options(self, run: Run[Training], state: ProjectState) -> dict[str, Any]:
        encoder = run.kept(Encoders).embedder(None, Framing.of(state.project.model.framing)).encoder
        view = adapter_view(fit_model(state.pool.space, state.labels))
        options: dict[str, Any] = {"invariances": {}, "view": view, "image_size": encoder.input_size}
        if "backbone" in TRAINING_METHODS[run.params.method].options:
            options["backbone"] = next(iter(run.backend.settings.backbones), SMALL_BACKBONE)
        return options

    def backbone(self, run: Run, choices: Choices, name: str) -> Network:
        side, pretrained, seed = (choices.options[key] for key in ("image_size", "pretrained", "seed"))
        try:
            return load_backbone(name, run.backend.settings.cache_dir, side, pretrained, seed)
        except EncoderUnavailable as error:
            raise Unavailable(
                f"{error} FEWLABELS_BACKBONES can name a folder with config.json and model.safetensors."
            ) from error

    def examples(
        self, run: Run[Training], state: ProjectState, choices: Choices, side: int
    ) -> tuple[Examples, Rows]:
        """As many as fit the memory and can be decoded in the time."""
        framing = Framing.of(state.project.model.framing).untiled
        seconds = _DECODING_SHARE * (choices.seconds or math.inf)

        def read(numbers: Rows, label_count: int) -> dict[str, torch.Tensor]:
            return {"pixels": decode(run, numbers, side, framing, label_count + _CHUNK, seconds)}

        most = max(2 * _CHUNK, choices.options["memory_bytes"] // (3 * side**2))
        teacher = teacher_with_all_labels(run, state, choices.options["teacher"], most)
        return gather_examples(state, run.params.seed, most, teacher, read)

    def second_view(
        self, run: Run, state: ProjectState, choices: Choices, numbers: Rows
    ) -> NDArray[np.float16]:
        small = Choices(choices.options | {"image_size": _SECOND_SIDE, "pretrained": True})
        network = self.backbone(run, small, choices.options["backbone"])
        framing = Framing.of(state.project.model.framing).untiled
        pixels = decode(run, numbers, network.blueprint.side, framing, len(numbers), math.inf)
        return network_encoder(network, "second", run.resources.device).embed(
            pixels.permute(0, 2, 3, 1).numpy()
        )


def _invariances(project: Project, taught: bool) -> dict[str, Any]:
    """A teacher gives thousands of examples, so mirrored ones add little, and harm where left and right
    matter. They are used only for images that have no upright either."""
    allowed = project.training.invariances
    return allowed | {"mirror": False} if taught and allowed.get("rotation") != "any" else allowed


def decode(
    run: Run, numbers: NDArray[np.int64], side: int, framing: Framing, at_least: int, seconds: float
) -> torch.Tensor:
    deadline, done = time.monotonic() + seconds, 0
    pixels = np.empty((len(numbers), 3, side, side), np.uint8)
    read = partial(model_input, side=side, framing=framing)
    while done < len(numbers) and (done < at_least or time.monotonic() < deadline):
        run.check_claim()
        images = images_by_number(run, numbers[done : done + _CHUNK].tolist())
        try:
            pictures = run.resources.decoders(
                read, readers_of(run, images, framing.source_side(side), framing.stretches)
            )
        except FileGone:
            # The job will start over without it, and should not have to for each of the others.
            for start in range(done, len(numbers), _CHUNK):
                mark_missing(run, images_by_number(run, numbers[start : start + _CHUNK].tolist()))
            raise
        for picture in pictures:
            pixels[done] = picture.transpose(2, 0, 1)
            done += 1
    return torch.from_numpy(pixels[:done])
