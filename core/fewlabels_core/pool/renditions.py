"""An image at the size that a browser or a model needs. It is encoded afresh, and so carries no metadata."""

import io

from PIL.Image import Image as Picture
from PIL.Image import Resampling

from fewlabels_core.backend import Backend
from fewlabels_core.errors import Conflict
from fewlabels_core.media.decoding import decode_image
from fewlabels_core.media.stretch import Stretches, tag_of
from fewlabels_core.pool.originals import PoolImage, read_original
from fewlabels_core.pool.texts import TEXT_TYPE
from fewlabels_core.tables import Image

THUMBNAIL_SIDE = 256
SMALL_DISPLAY_SIDE = 1024
DISPLAY_SIDE = 2048
ZOOM_SIDE = 8192
# Smaller pictures decode too quickly to be worth a place in the cache.
LARGE_PIXELS = 1_000_000
# Small pictures are shown enlarged, where JPEG's artefacts would be too.
_LOSSLESS_PIXELS = 256 * 256
# A JPEG that is nearly large enough at half its scale is shown so, for a third of the work.
_NEARLY = 0.9
_MAX_JPEG_SIDE = 65_500
_FACTORS = (64, 32, 16, 8, 4, 2)

Size = tuple[int, int]


def require_a_picture(image: Image) -> None:
    """A text has no file, and looking for one would mark it as missing."""
    if image.media_type == TEXT_TYPE:
        raise Conflict("This is a text, and has no picture. `GET /images/{id}/text` gives it.")


def rendition(backend: Backend, image: Image, max_side: int, stretches: Stretches) -> tuple[bytes, str]:
    """What a browser is shown, and its media type."""
    require_a_picture(image)
    size, kind = (image.width, image.height), f"{max_side}px{tag_of(stretches)}"
    if image.width * image.height < LARGE_PIXELS:
        return render(read_original(backend, image), size, max_side, stretches)
    if (data := backend.renditions.get(image.sha256, kind)) is None:
        copy = _cached_copy(backend, image, _shorter_side(size, max_side), stretches)
        data, _ = render(copy or read_original(backend, image), size, max_side, stretches)
        backend.renditions.put(image.sha256, kind, data)
    return data, "image/jpeg"


def render(data: bytes, size: Size, max_side: int, stretches: Stretches) -> tuple[bytes, str]:
    """The picture of upright `size`, shrunk to fit `max_side`, and its media type."""
    picture = decode_image(data, _shorter_side(size, max_side), stretches)
    picture.thumbnail((max_side, max_side), Resampling.BICUBIC)
    encoded = io.BytesIO()
    if size[0] * size[1] <= _LOSSLESS_PIXELS:
        picture.save(encoded, "PNG", compress_level=1)
        return encoded.getvalue(), "image/png"
    picture.save(encoded, "JPEG", quality=90)
    return encoded.getvalue(), "image/jpeg"


def working_copy(backend: Backend, image: Image | PoolImage, at_least: int, stretches: Stretches) -> bytes:
    """A file of the picture whose sides have `at_least` pixels, if the original's have."""
    size = image.width, image.height
    if not _factors(size, at_least):
        return read_original(backend, image)
    if data := _cached_copy(backend, image, at_least, stretches):
        return data
    picture = decode_image(read_original(backend, image), at_least, stretches)
    return keep_working_copy(backend, image.sha256, picture, size, at_least, stretches)


def keep_working_copy(
    backend: Backend, sha256: str, picture: Picture, size: Size, at_least: int, stretches: Stretches
) -> bytes:
    """`picture` may be reduced already. The answer is empty if the original will do."""
    if not (factors := _factors(size, at_least)):
        return b""
    encoded = io.BytesIO()
    left = max(1, round(factors[0] * picture.width / size[0]))
    copy = picture.reduce(left)
    copy.save(encoded, "JPEG" if fits_a_jpeg(copy) else "PNG", quality=95, subsampling=0, compress_level=1)
    backend.renditions.put(sha256, f"by{factors[0]}{tag_of(stretches)}", encoded.getvalue())
    return encoded.getvalue()


def fits_a_jpeg(picture: Picture) -> bool:
    return max(picture.size) <= _MAX_JPEG_SIDE


def _cached_copy(
    backend: Backend, image: Image | PoolImage, at_least: int, stretches: Stretches
) -> bytes | None:
    kinds = (f"by{factor}{tag_of(stretches)}" for factor in _factors((image.width, image.height), at_least))
    return next(filter(None, (backend.renditions.get(image.sha256, kind) for kind in kinds)), None)


def _factors(size: Size, at_least: int) -> list[int]:
    """By which a large picture may be reduced, the largest first."""
    return [f for f in _FACTORS if min(size) // f >= at_least] if size[0] * size[1] >= LARGE_PIXELS else []


def _shorter_side(size: Size, max_side: int) -> int:
    slack = _NEARLY if max_side in (SMALL_DISPLAY_SIDE, DISPLAY_SIDE) else 1
    return max(1, int(slack * min(size) * max_side / max(size)))
