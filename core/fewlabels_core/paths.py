"""Relative paths as users bring them. A path is a name to keep, and is never opened."""

import re
import unicodedata

_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}
_UNLABELED_FOLDERS = {"no_label", "_unlabeled"}


def clean_path(raw: str) -> str:
    """One spelling for each path: forward slashes, composed accents, nothing that climbs or controls."""
    text = raw.encode("utf-8", "replace").decode()
    text = unicodedata.normalize("NFC", text).replace("\\", "/")
    text = "".join(letter for letter in text if unicodedata.category(letter) != "Cc")
    return "/".join(part for part in text.split("/") if part not in ("", ".", "..")) or "unnamed"


def path_of_part(filename: str | None) -> str:
    """Multipart senders write a quote as %22. In a name with other such escapes it was there before."""
    name = filename or ""
    return name if re.search("%(?!22)[0-9A-Fa-f]{2}", name) else name.replace("%22", '"')


def is_ignored(path: str) -> bool:
    """Whether this is a hidden file or something an operating system left behind."""
    return any(part.startswith(".") or part.lower() in _CLUTTER for part in path.split("/"))


def folder_class(path: str) -> str | None:
    """The class that the folder around a file stands for."""
    folder = path.rpartition("/")[0].rpartition("/")[2].strip()
    return folder if folder and folder.lower() not in _UNLABELED_FOLDERS else None
