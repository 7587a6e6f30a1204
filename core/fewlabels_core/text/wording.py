"""The product's own sentences are written about images. This turns one to a project's medium."""

import re

_FOR_TEXTS = {"an image": "a text", "An image": "A text", "image": "text", "Image": "Text"}
_NOUNS = re.compile(rf"\b({'|'.join(_FOR_TEXTS)})(?=s?\b)")


def worded(sentence: str, media: str) -> str:
    """Never give it what a user wrote: a class may well be named "image"."""
    return _NOUNS.sub(lambda noun: _FOR_TEXTS[noun[0]], sentence) if media == "text" else sentence
