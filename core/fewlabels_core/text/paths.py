"""Relative paths as users bring them. A path is a name to keep, and is never opened."""

import re
import unicodedata

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}
# Windows keeps these for devices, with any extension.
RESERVED_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)
_IMAGE_NAME = re.compile(
    r"\.(jpe?g|jfif|png|webp|tiff?|bmp|gif|avif|hei[cf]|p[bgpn]m|jp[2xf]|j2[kc]|jxl|dcm|dicom"
    r"|dng|cr[23w]|nef|nrw|arw|sr[2w]|raf|orf|rw2|pef)($|[?&#])",
    re.IGNORECASE,
)
TEXT_ENDINGS = (".txt", ".text", ".md")
TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")
# What follows the dot in `mail.0042` or `Dr. Who` is no extension.
_EXTENSION = re.compile(r"\.\d?[a-z][a-z0-9]{0,7}$")
# File systems allow 255; the rest is for an extension and whatever sets a name apart.
_MAX_NAME_BYTES = 200


def clean_path(raw: str) -> str:
    """One spelling for each path: forward slashes, composed accents, nothing that climbs or controls."""
    text = raw.encode("utf-8", "replace").decode()
    text = unicodedata.normalize("NFC", without_controls(text)).replace("\\", "/")
    return "/".join(part for part in text.split("/") if part not in ("", ".", "..")) or "unnamed"


def text_name(raw: str) -> str:
    """Of a text that is no file. It keeps its slashes and dots, since it may be an id or a URL."""
    return unicodedata.normalize("NFC", without_controls(raw.encode("utf-8", "replace").decode()).strip())


def without_controls(text: str) -> str:
    return _CONTROLS.sub("", text)


def path_of_part(filename: str | None) -> str:
    """Multipart senders write a quote as %22. In a name with other such escapes it was there before."""
    name = filename or ""
    return name if re.search("%(?!22)[0-9A-Fa-f]{2}", name) else name.replace("%22", '"')


def visible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def is_ignored(path: str) -> bool:
    """Whether this is a hidden file or something an operating system left behind."""
    return any(part.startswith(".") or part.lower() in _CLUTTER for part in path.split("/"))


def has_image_ending(name: str) -> bool:
    return bool(_IMAGE_NAME.search(name))


def is_text_name(path: str) -> bool:
    """Whether a text project takes such a file. Collections of mail often have no extension at all."""
    return path.lower().endswith(TEXT_ENDINGS) or not _EXTENSION.search(path.lower())


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def caseless(name: str) -> str:
    """The same for any two names that some file system would take for one."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).upper().casefold())


def loosely(name: str) -> str:
    """The same for names that differ only in case, in spacing or in invisible marks."""
    name = name.lower() if name.isascii() else caseless(visible(name))
    return " ".join(name.split()).replace(" /", "/").replace("/ ", "/")


def shortened(name: str) -> str:
    return name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
