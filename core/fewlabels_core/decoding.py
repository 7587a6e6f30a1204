"""The one image decoder: the browser and the model both see what it returns."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from fewlabels_core.errors import InvalidInput

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF")
BACKGROUND = (255, 255, 255)
_MARKUP = re.compile(rb"\s*(\xef\xbb\xbf)?<(\?xml|svg|!doctype|html)", re.IGNORECASE)
_QUARTER_TURNS = {5, 6, 7, 8}

pi_heif.register_heif_opener()
# `inspect_image` applies the configured limit at the door, with a message that names it.
Image.MAX_IMAGE_PIXELS = None
warnings.filterwarnings("ignore", module=r"PIL\.")


class BadImage(InvalidInput):
    code = "bad-image"


@dataclass(frozen=True)
class ImageFacts:
    media_type: str
    width: int
    height: int


def inspect_image(data: bytes, max_pixels: int) -> ImageFacts:
    """Prove that the whole file decodes, and say what it is. The size is the upright one."""
    with _opened(data) as image:
        width, height = image.size
        if width * height > max_pixels:
            raise BadImage(
                f"{width} x {height} pixels is over the limit of {max_pixels:,} (FEWLABELS_MAX_IMAGE_PIXELS)"
            )
        media_type = "image/jpeg" if image.format == "MPO" else Image.MIME[str(image.format)]
        if image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS and image.format != "TIFF":
            width, height = height, width
        _upright_rgb(image, at_least=1)
        return ImageFacts(media_type, width, height)


def decode_image(data: bytes, at_least: int | None = None) -> Image.Image:
    """The first frame, upright, as 8-bit sRGB without metadata.

    A JPEG is decoded at a reduced scale when both sides then still have `at_least` pixels.
    """
    with _opened(data) as image:
        return _upright_rgb(image, at_least)


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    if not data:
        raise BadImage("the file is empty")
    try:
        yield Image.open(io.BytesIO(data), formats=FORMATS)
    except UnidentifiedImageError:
        if _MARKUP.match(data):
            raise BadImage("SVG and HTML are not raster images") from None
        raise BadImage("not a readable JPEG, PNG, WebP, TIFF, BMP, GIF, AVIF or HEIC image") from None
    except (BadImage, MemoryError):
        raise
    except Exception as error:  # Pillow's decoders raise almost any type on damaged data
        raise BadImage(f"the image is damaged or cut short: {error}") from error


def _upright_rgb(image: Image.Image, at_least: int | None) -> Image.Image:
    if at_least:
        image.draft(None, (at_least, at_least))
    image.load()
    ImageOps.exif_transpose(image, in_place=True)
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(image)
    if image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, BACKGROUND)
        image = Image.alpha_composite(backdrop, image.convert("RGBA")).convert("RGB")
    if profile:
        image = _to_srgb(image, profile)
    if image.mode != "RGB":
        image = image.convert("RGB")
    image.info = {}
    return image


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Scale by the smallest usual range that holds the data, so that 12 bits kept in 16 are not black."""
    stored = np.asarray(image)
    values = np.nan_to_num(stored.astype(np.float32), posinf=0, neginf=0)
    low, high = min(float(values.min()), 0.0), float(values.max())
    ranges = (1, 255, 4095, 65535) if image.mode == "F" else (255, 4095, 65535)
    top = next((limit for limit in ranges if low == 0 and high <= limit), high)
    grey = Image.fromarray(np.rint((values - low) * (255 / ((top - low) or 1))).astype(np.uint8))
    if isinstance(clear := image.info.get("transparency"), int):
        grey.putalpha(Image.fromarray(np.where(stored == clear, 0, 255).astype(np.uint8)))
    return grey


def _to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    if image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("RGB")
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        converted = ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode="RGB")
    except (ImageCms.PyCMSError, OSError):
        return image  # browsers ignore a broken profile too
    return converted or image
