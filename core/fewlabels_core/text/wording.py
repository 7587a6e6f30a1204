"""The product's own sentences are written about images. This turns one to a project's medium."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from fewlabels_core.errors import FewlabelsError

_FOR_TEXTS = {"an image": "a text", "An image": "A text", "image": "text", "Image": "Text"}
_NOUNS = re.compile(rf"\b({'|'.join(_FOR_TEXTS)})(?=s?\b)")
_QUOTED = re.compile(r"""(?<!\w)('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""")


def worded(sentence: str, media: str) -> str:
    """Never give it what a user wrote: a class may well be named "image"."""
    return _NOUNS.sub(lambda noun: _FOR_TEXTS[noun[0]], sentence) if media == "text" else sentence


def worded_around_quotes(sentence: str, media: str) -> str:
    """For a sentence that has what users wrote in quotes, as `repr` sets them."""
    parts = _QUOTED.split(sentence) if media == "text" else [sentence]
    return "".join(part if at % 2 else worded(part, media) for at, part in enumerate(parts))


@contextmanager
def errors_worded(media: str) -> Iterator[None]:
    try:
        yield
    except FewlabelsError as error:
        error.args = (worded_around_quotes(str(error), media),)
        raise
