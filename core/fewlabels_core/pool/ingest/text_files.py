"""What counts as a text, whether it comes as a file or as a string."""

import hashlib
import io
import re

from fewlabels_core.errors import BadImage
from fewlabels_core.media.formats import open_source
from fewlabels_core.settings import Settings
from fewlabels_core.text.encodings import marked_encoding
from fewlabels_core.text.paths import visible, without_controls

# CR and LF in UTF-32, which are one character once they are read.
_MOST_BYTES_A_CHARACTER = 8
_HALF = re.compile("[\ud800-\udfff]")


def read_text(data: bytes, settings: Settings) -> str:
    """Without a byte order mark, and with `\\n` at the end of a line. Raises BadImage with the cause."""
    try:
        text = io.TextIOWrapper(io.BytesIO(data), marked_encoding(data) or "utf-8").read()
    except UnicodeError:
        text = None
    if text is None or "\0" in text:
        if _is_image(data):
            raise BadImage("it is an image, and this project holds texts")
        raise BadImage("it is not text in UTF-8; save it as UTF-8, or as UTF-16 with a byte order mark")
    return check_text(text, settings)


def check_text(text: str, settings: Settings) -> str:
    """Returns it as it is, or raises BadImage with the cause."""
    if len(text) > settings.max_text_length:
        raise _too_long(f"its {len(text):,} characters are", settings)
    if is_blank(text):
        raise BadImage("the text is empty")
    if "\0" in text:
        raise BadImage("the text holds a NUL character")
    if _HALF.search(text):
        raise BadImage("the text holds half of a character (a lone surrogate)")
    return text


def check_text_size(size: int, settings: Settings) -> None:
    """Of a file, before it is read."""
    if size > _MOST_BYTES_A_CHARACTER * (settings.max_text_length + 1):
        raise _too_long(f"its {size:,} bytes are", settings)


def is_blank(text: str) -> bool:
    return not (text[:1].isalnum() or visible(without_controls(text)).strip())


def text_hash(text: str) -> str:
    """Also of a text that no pool would take."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def _too_long(subject: str, settings: Settings) -> BadImage:
    return BadImage(
        f"{subject} over the limit of {settings.max_text_length:,} characters (FEWLABELS_MAX_TEXT_LENGTH)"
    )


def _is_image(data: bytes) -> bool:
    try:
        open_source(data)
    except Exception:  # each reader has its own
        return False
    return True
