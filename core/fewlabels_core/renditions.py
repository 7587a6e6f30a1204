"""What browsers are shown: the decoder's picture, encoded afresh, so that it carries no metadata."""

import io

from PIL import Image

from fewlabels_core.decoding import decode_image

THUMBNAIL_SIDE = 256
DISPLAY_SIDE = 2048
ZOOM_SIDE = 8192
# Small pictures are shown enlarged, where JPEG's artefacts would be too.
_LOSSLESS_PIXELS = 256 * 256


def render(data: bytes, size: tuple[int, int], max_side: int) -> tuple[bytes, str]:
    """The picture of upright `size`, shrunk to fit `max_side`, and its media type."""
    image = decode_image(data, at_least=max(1, min(size) * max_side // max(size)))
    image.thumbnail((max_side, max_side), Image.Resampling.BICUBIC)
    encoded = io.BytesIO()
    if size[0] * size[1] <= _LOSSLESS_PIXELS:
        image.save(encoded, "PNG", compress_level=1)
        return encoded.getvalue(), "image/png"
    image.save(encoded, "JPEG", quality=90)
    return encoded.getvalue(), "image/jpeg"
