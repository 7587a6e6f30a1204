"""An image or a text as a file in an export, under a name that every file system and loader accepts."""

import io
import re
from typing import Literal

from fewlabels_core.backend import Backend
from fewlabels_core.errors import Conflict
from fewlabels_core.media.decoding import decode_image, is_plain
from fewlabels_core.pool.missing import mark_gone
from fewlabels_core.pool.originals import FileGone, read_original
from fewlabels_core.pool.renditions import LARGE_PIXELS, fits_a_jpeg
from fewlabels_core.pool.stretches import project_stretches
from fewlabels_core.pool.texts import TEXT_TYPE, texts_by_id
from fewlabels_core.text.csv_text import SIGN
from fewlabels_core.text.paths import RESERVED_NAME, caseless, shortened
from fewlabels_server.exports.rows import Row, Rows

Pictures = Literal["loadable", "original", "decoded"]
# The usual one first.
_LOADABLE = {
    "image/jpeg": (".jpg", ".jpeg"),
    "image/png": (".png",),
    "image/webp": (".webp",),
    "image/tiff": (".tif", ".tiff"),
    "image/bmp": (".bmp",),
    "image/x-portable-graymap": (".pgm",),
    "image/x-portable-pixmap": (".ppm",),
}
_RAW = "3fr arw cr2 cr3 crw dng erf iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2 srf srw x3f"
_EXTENSIONS = _LOADABLE | {
    TEXT_TYPE: (".txt",),
    "image/gif": (".gif",),
    "image/avif": (".avif",),
    "image/heif": (".heic", ".heif"),
    "image/jp2": (".jp2", ".j2k", ".jpx", ".jpf", ".j2c"),
    "image/jxl": (".jxl",),
    "image/x-portable-bitmap": (".pbm",),
    "image/x-dcraw": (".raw", *(f".{extension}" for extension in _RAW.split())),
    "application/dicom": (".dcm", ".dicom"),
}
_LOSSY = ("image/avif", "image/heif")
# As PNGs, large ones would take ten times the room.
_PHOTOS = ("image/jpeg", "image/x-dcraw")
# `datasets` reads a name with brackets or "::" as a pattern, and a spreadsheet one with a sign as a formula.
_UNSAFE = re.compile(rf"""[\\:*?"<>|\[\]]|^[\s']|^{SIGN}|;(?=[\s']*{SIGN})""")


def picture_of(rows: Rows, row: Row, wanted: Pictures) -> tuple[bytes, str]:
    """The bytes and their media type."""
    if row.media_type == TEXT_TYPE:
        with rows.backend.read() as session:
            return texts_by_id(session, [row.id])[row.id].encode(), TEXT_TYPE
    data = _original(rows.backend, row)
    return _converted(rows, row, data, wanted) or (data, row.media_type)


def converted_picture(rows: Rows, row: Row, wanted: Pictures) -> tuple[bytes, str] | None:
    """None if the original's file will do. A text has none."""
    if row.media_type == TEXT_TYPE:
        return picture_of(rows, row, wanted)
    return None if wanted == "original" else _converted(rows, row, _original(rows.backend, row), wanted)


def _original(backend: Backend, row: Row) -> bytes:
    try:
        return read_original(backend, row)
    except FileGone as gone:
        mark_gone(backend, [gone])
        raise missing_files([row.file_name], 1) from None


def _converted(rows: Rows, row: Row, data: bytes, wanted: Pictures) -> tuple[bytes, str] | None:
    if wanted == "original" or (wanted == "loadable" and row.media_type in _LOADABLE and is_plain(data)):
        return None
    picture, encoded = decode_image(data, stretches=project_stretches(rows.project)), io.BytesIO()
    is_large_photo = row.media_type in _PHOTOS and picture.width * picture.height >= LARGE_PIXELS
    if wanted == "loadable" and (row.media_type in _LOSSY or is_large_photo) and fits_a_jpeg(picture):
        picture.save(encoded, "JPEG", quality=95, subsampling=0)
        return encoded.getvalue(), "image/jpeg"
    picture.save(encoded, "PNG", compress_level=1)
    return encoded.getvalue(), "image/png"


def missing_files(names: list[str], count: int) -> Conflict:
    files = "The file of 1 image is" if count == 1 else f"The files of {count:,} images are"
    listed = ", ".join(map(repr, names)) + (", …" if count > len(names) else "")
    return Conflict(
        f"{files} missing or damaged: {listed}. Put them back or upload them again, or remove them."
    )


class FileNames:
    """Gives no path twice, also where letter case is ignored."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def path_for(self, folder: str, row: Row, media_type: str) -> str:
        name, extensions = _UNSAFE.sub("_", row.file_name.rpartition("/")[2]), _EXTENSIONS[media_type]
        stem, extension = name, extensions[0]
        if name.lower().endswith(extensions):
            stem, extension = name[: name.rindex(".")], name[name.rindex(".") :]
        # A text's name can be anything, and loaders pass over hidden files.
        stem = shortened(f"_{stem}" if RESERVED_NAME.match(stem) or stem[:1] in "." else stem)
        mark, tries = "", 0
        while caseless(path := f"{folder}/{stem}{mark}{extension}") in self._taken:
            tries += 1
            mark = f"-{row.sha256[:8]}" + (f"-{tries}" if tries > 1 else "")
        self._taken.add(caseless(path))
        return path
