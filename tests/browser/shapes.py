"""Drawn images that show any number of three shapes."""

import io
import random

from PIL import Image, ImageDraw

from tests.browser.digits import Digit

SHAPES = ["disc", "square", "triangle"]
_COLOURS = {"disc": "crimson", "square": "royalblue", "triangle": "seagreen"}


def shapes(count):
    """Each label has the names joined by |, and every set of shapes comes in turn."""
    sets = ([name for bit, name in enumerate(SHAPES) if index >> bit & 1] for index in range(count))
    return [Digit(f"{index:04}.png", "|".join(names), _png(names, index)) for index, names in enumerate(sets)]


def _png(names, seed):
    chance = random.Random(seed)
    image = Image.new("RGB", (128, 128), tuple(chance.randrange(235, 256) for _ in range(3)))
    corners = chance.sample([(34, 34), (34, 94), (94, 34), (94, 94)], len(names))
    for name, centre in zip(names, corners, strict=True):
        circle = (*(at + chance.randint(-4, 4) for at in centre), chance.randint(22, 28))
        sides = {"disc": 40, "square": 4, "triangle": 3}[name]
        ImageDraw.Draw(image).regular_polygon(circle, sides, fill=_COLOURS[name])
    encoded = io.BytesIO()
    image.save(encoded, "PNG")
    return encoded.getvalue()
