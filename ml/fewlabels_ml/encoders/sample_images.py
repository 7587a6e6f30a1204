"""Pictures for checking engines, made without any download."""

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from fewlabels_ml.encoders.encoder import Pixels


def sample_images(side: int) -> Pixels:
    """scikit-learn's two photos, sharp and enlarged from thumbnails; a line drawing; and one flat colour.

    The last two are the hard ones: all their tokens share one rounding error, which does not average out.
    """
    from sklearn.datasets import load_sample_images  # slow to import, and needed once a machine

    photos = [Image.fromarray(photo).resize((side, side)) for photo in load_sample_images().images]
    enlarged = [photo.resize((48, 48)).resize((side, side)) for photo in photos]
    edges = photos[1].convert("L").filter(ImageFilter.GaussianBlur(1)).filter(ImageFilter.FIND_EDGES)
    drawing = ImageOps.invert(edges.point(lambda value: 255 * (value > 24))).convert("RGB")
    flat = Image.new("RGB", (side, side), (20, 60, 90))
    return np.stack([np.asarray(picture) for picture in (*photos, *enlarged, drawing, flat)])
