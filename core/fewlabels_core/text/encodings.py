"""Text is UTF-8, unless a byte order mark or the user says otherwise. Nothing here guesses."""

import codecs
from collections.abc import Iterator
from contextlib import suppress

from fewlabels_core.errors import InvalidInput
from fewlabels_core.text.choices import Choice, NeedsChoice
from fewlabels_core.text.paths import without_controls

_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_EAST_ASIAN = {
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Simplified Chinese (GBK)",
    "cp950": "Traditional Chinese (Big5)",
    "cp949": "Korean (EUC-KR)",
}
_WINDOWS = {
    "cp1252": "Western European (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    **_EAST_ASIAN,
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
}
OF_FILES = {"utf-8": "Unicode (UTF-8)", **_WINDOWS, "mac_roman": "Western European (Mac)"}
WITH_NULS = {"utf-16-le": "Unicode (UTF-16, little-endian)", "utf-16-be": "Unicode (UTF-16, big-endian)"}
# Windows writes a zip's names in its DOS code page.
OF_NAMES = {
    "cp437": "English (DOS)",
    "cp850": "Western European (DOS)",
    "cp852": "Central European (DOS)",
    "cp866": "Cyrillic (DOS)",
    **OF_FILES,
}
# Python's own, which no program saves text in.
_NOT_FOR_FILES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined")


def marked_encoding(start: bytes) -> str | None:
    """The one that a byte order mark names. It also drops the mark."""
    return next((name for mark, name in _MARKS if start.startswith(mark)), None)


def check_encoding(encoding: str, option: str) -> None:
    with suppress(LookupError, ValueError):
        if codecs.lookup(encoding).name not in _NOT_FOR_FILES:
            b"a".decode(encoding, "replace")
            return
    raise InvalidInput(f"{option}: {encoding!r} is not a known encoding.")


def ask_encoding(message: str, option: str, sample: bytes, offered: dict[str, str]) -> NeedsChoice:
    """Offers those encodings in which `sample` is text at all."""

    def choices() -> Iterator[Choice]:
        for encoding, title in offered.items():
            with suppress(UnicodeError):
                # The sample may end in the middle of a letter.
                lines = codecs.getincrementaldecoder(encoding)().decode(sample).splitlines()
                if not any("\0" in line for line in lines):
                    yield Choice(encoding, title, without_controls(" / ".join(lines).replace("\t", " ")))

    return NeedsChoice(message, option, choices())
