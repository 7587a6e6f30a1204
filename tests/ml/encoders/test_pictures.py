import numpy as np
import pytest
import torch
from PIL import Image

from fewlabels_ml.encoders.pictures import Pictures
from tests.ml.pools import DEVICES


def noise(*sizes):
    """The hardest case for a filter: it overshoots at every pixel."""
    return [np.random.default_rng(size).integers(0, 256, (*size, 3), np.uint8) for size in sizes]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("sizes", [[(64, 64)] * 2, [(1, 1), (32, 32), (128, 3), (17, 101), (224, 224)]])
def test_a_device_enlarges_pictures_as_pillow_does(device, sizes):
    pictures, device = noise(*sizes), torch.device(device)
    found = Pictures.packed(pictures, device).stretched(224, device).cpu().numpy()
    for picture, own in zip(pictures, found, strict=True):
        expected = np.asarray(Image.fromarray(picture).resize((224, 224), Image.Resampling.BICUBIC))
        errors = np.abs(own.astype(int) - expected)
        assert errors.max() <= 2 and errors.mean() < 0.02


@pytest.mark.parametrize("device", DEVICES)
def test_a_picture_does_not_depend_on_its_batch(device):
    pictures, device = noise((40, 30), (224, 224), (9, 120)), torch.device(device)
    together = Pictures.packed(pictures, device)
    assert np.array_equal(together.stretched(224, device)[1].cpu(), pictures[1])
    for row, picture in enumerate(pictures):
        alone = Pictures.packed([picture], device).stretched(224, device).int()
        assert (together[row : row + 1].stretched(224, device) - alone).abs().float().mean() < 0.01
