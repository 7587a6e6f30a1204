import numpy as np
import pytest
from PIL import ExifTags, Image

from fewlabels_core.decoding import BadImage, decode_image, inspect_image
from tests.pictures import encoded


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_turned_picture_is_measured_and_decoded_upright(kind):
    stored = Image.new("RGB", (64, 32), "black")
    stored.paste("white", (0, 0, 32, 32))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    data = encoded(stored, kind, exif=exif)
    facts, upright = inspect_image(data, 10**6), decode_image(data)
    assert (facts.width, facts.height) == upright.size == (32, 64)
    assert upright.getpixel((16, 8))[0] > 240 and upright.getpixel((16, 56))[0] < 15


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        (Image.new("RGBA", (2, 2), (0, 0, 0, 0)), (255, 255, 255)),
        (Image.new("CMYK", (2, 2), (0, 255, 255, 0)), (255, 0, 0)),
        (Image.fromarray(np.full((2, 2), 32896, np.uint16)), (128, 128, 128)),
        (Image.fromarray(np.full((2, 2), 4095, np.uint16)), (255, 255, 255)),
        (Image.fromarray(np.full((2, 2), 0.2, np.float32)), (51, 51, 51)),
    ],
    ids=["transparent", "cmyk", "16 bits", "12 bits", "float"],
)
def test_every_kind_of_pixel_becomes_visible_rgb(image, expected):
    assert decode_image(encoded(image, "TIFF")).getpixel((0, 0)) == expected


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF"])
def test_a_file_cut_short_is_refused(kind):
    data = encoded(Image.effect_noise((64, 64), 60).convert("RGB"), kind)
    for length in (8, len(data) // 3, len(data) * 9 // 10):
        with pytest.raises(BadImage):
            inspect_image(data[:length], 10**6)
