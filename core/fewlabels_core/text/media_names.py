"""Tells from the names of some files which medium a new project for them is to have."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from fewlabels_core.text.paths import TEXT_ENDINGS, has_image_ending, is_ignored, is_text_name

# They come with data sets of any kind.
_ABOUT = ("readme", "license", "licence", "notice", "citation", "classes", "labels", "train", "val", "test")
# So many settle it, and a large folder need not be listed to its end.
_ENOUGH_IMAGES = 1000
# Texts win only with so many for each image: a folder of them may hold a logo.
_LEAD = 3


def media_of_files(paths: Iterable[str]) -> Literal["image", "text"]:
    """A text file with an image's name is its caption or boxes. A file with no extension may be DICOM."""
    images, texts = Counter[str](), Counter[str]()
    count = 0
    for path in paths:
        name = path.rpartition("/")[2].lower()
        stem = name.rpartition(".")[0] or name
        if is_ignored(path) or (stem in _ABOUT and not has_image_ending(name)):
            continue
        if name.endswith(TEXT_ENDINGS):
            texts[stem] += 1
        elif has_image_ending(name) or is_text_name(name):
            images.update((stem, name))
            if (count := count + 1) >= _ENOUGH_IMAGES:
                return "image"
    own = sum(number for stem, number in texts.items() if stem not in images)
    return "text" if own and own >= _LEAD * count else "image"
