"""Draws what augmentation makes of a few images, while the server waits."""

import base64
import io
import random

import numpy as np
import torch
from PIL import Image
from torchvision.utils import make_grid

from fewlabels_core.framing import Framing
from fewlabels_core.projects import get_project
from fewlabels_ml.augmentation import Augmenter, Invariances
from fewlabels_worker.embedding import model_input
from fewlabels_worker.originals import images_by_number, readers_of
from fewlabels_worker.run import Run

ROWS, SIDE, GAP = 3, 128, 4
WEAK_VIEWS, STRONG_VIEWS = 2, 4


def preview_augmentation(run: Run) -> None:
    with run.backend.read() as session:
        project = get_project(session, run.project_id)
    seed, count = run.params["seed"], project.image_count
    images = images_by_number(run, random.Random(seed).sample(range(count), min(ROWS, count)))
    framing = Framing(region=Framing.of(project.framing).region)
    readers = readers_of(run, images, framing.source_side(SIDE))
    pixels = np.stack([model_input(read, SIDE, framing) for read in readers])
    plain, augment = (
        torch.from_numpy(pixels).permute(0, 3, 1, 2),
        Augmenter(Invariances(**project.invariances)),
    )
    torch.manual_seed(seed)
    views = [view(plain) for view in [augment.weak] * WEAK_VIEWS + [augment.strong] * STRONG_VIEWS]
    sheet = make_grid(torch.stack([plain, *views], 1).flatten(0, 1), 1 + len(views), GAP, pad_value=255)
    encoded = io.BytesIO()
    Image.fromarray(sheet[:, GAP:-GAP, GAP:-GAP].permute(1, 2, 0).numpy()).save(encoded, "JPEG", quality=90)
    with run.publish() as session:
        run.finish(session, {"jpeg": base64.b64encode(encoded.getvalue()).decode()})
