"""What kind of file it is, told from its first bytes."""

import os
import re
from typing import IO, Literal

from fewlabels_core.errors import InvalidInput, TooLarge
from fewlabels_core.imports.formats.entries import Hints
from fewlabels_core.imports.formats.text import Text

Syntax = Literal["csv", "xlsx", "json", "jsonl", "parquet", "xml"]
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_COMMENTS = r"(?:\s*+(?://|#|```)[^\r\n]*+)*+"
_JSON_LIST = re.compile(r"\s*+\[\s*+(\{|\[|\]\s*$)")
_JSON_OBJECT = re.compile(_COMMENTS + r'\s*+\{\s*+["}]')
_JSON_BELOW = re.compile(rf'(?:{_COMMENTS}|[^\n]*+\n)[\s\[]*+\{{\s*+"[^"\n]*+"\s*:')
_XML = re.compile(r"\s*+<(\?xml|!--|!DOCTYPE|annotations?[\s>])", re.IGNORECASE)
_DECLARED = re.compile(rb"""<\?xml[^>]*?encoding=["']([\w.-]+)""")
_FIRST_LETTERS = 4096


def is_zip(stream: IO[bytes], max_bytes: int) -> bool:
    check_size(stream.seek(0, os.SEEK_END), max_bytes)
    stream.seek(0)
    if (signature := stream.read(4)) == _OLD_OFFICE:
        raise InvalidInput("This is an old .xls file, or has a password. Save it as plain xlsx or CSV.")
    return signature == _ZIP


def check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise TooLarge(f"{size:,} bytes is over the limit of {max_bytes:,} (FEWLABELS_MAX_LABEL_FILE_BYTES).")


def text_in(stream: IO[bytes], hints: Hints) -> Text:
    """XML names its own encoding."""
    stream.seek(0)
    declared = _DECLARED.match(stream.read(_FIRST_LETTERS))
    return Text(stream, hints.encoding or (declared[1].decode() if declared else None), bool(hints.find_text))


def syntax_of(text: Text) -> Syntax:
    with text.opened() as opened:
        start = opened.read(_FIRST_LETTERS)
    if _XML.match(start):
        return "xml"
    if _JSON_LIST.match(start):
        return "json"
    if _JSON_OBJECT.match(start):
        return "jsonl"
    if _JSON_BELOW.match(start):
        raise InvalidInput(f"The JSON has other text above it: {start.splitlines()[0][:40]!r}. Remove that.")
    return "csv"
