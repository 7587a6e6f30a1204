"""The class folders of an export, written to a local disk as links or copies. Only a command calls this."""

import errno
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from fewlabels_core.errors import Conflict, InvalidInput
from fewlabels_core.pool.linked.places import Prefix, stored_folder
from fewlabels_core.pool.originals import original_path
from fewlabels_core.storage import original_key
from fewlabels_core.storage.disk_space import require_room
from fewlabels_core.text.wording import worded
from fewlabels_server.exports.data_sets import MANIFEST, ClassFolderLayout, require_one_class, unchanged
from fewlabels_server.exports.pictures import Pictures, converted_picture
from fewlabels_server.exports.rows import Rows
from fewlabels_server.exports.service import require_files

Links = Literal["symbolic", "hard", "none"]
_PLACE: dict[Links, Callable[[Path, Path], object]] = {
    "symbolic": lambda source, target: target.symlink_to(source),
    "hard": lambda source, target: target.hardlink_to(source.resolve()),
    "none": shutil.copyfile,
}


def write_class_folders(
    rows: Rows, target: Path, links: Links, wanted: Pictures, show: Callable[[int, int], object]
) -> int:
    """The folder appears whole or not at all. Returns the number of images."""
    require_one_class(rows)
    backend, stored = rows.backend, rows.project.linked_folder
    linked = stored_folder(backend.settings, stored) if stored else None
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise Conflict(f"{target} is not an empty folder. Choose another.")
    if linked and linked.holds(target):
        raise InvalidInput("Nothing is written to a folder that is indexed in place. Choose one outside it.")
    if not (images := list(unchanged(rows))):
        raise Conflict(worded("No image has a class yet.", rows.project.pool.media))
    if rows.project.is_text:
        links = "none"
    else:
        require_files(backend, images)
    if links != "none" and (backend.settings.s3_url or isinstance(linked, Prefix)):
        keys = [original_key(row.sha256) for row in images]
        if isinstance(linked, Prefix) or len(backend.blobs.missing(keys)) < len(keys):
            raise InvalidInput("Files in S3 cannot be linked to. Use --links none.")
    target.parent.mkdir(parents=True, exist_ok=True)
    require_room(target.parent, sum(row.byte_size for row in images) if links == "none" else 0, "Use links.")
    draft, layout = target.with_name(f".{target.name}-{secrets.token_hex(4)}"), ClassFolderLayout(rows, False)
    try:
        for done, row in enumerate(images, start=1):
            data, media_type = converted_picture(rows, row, wanted) or (None, row.media_type)
            path = draft / layout.place(row, media_type)
            path.parent.mkdir(parents=True, exist_ok=True)
            if data:
                path.write_bytes(data)
            else:
                _PLACE[links](original_path(backend, row), path)
            show(done, len(images))
        (draft / MANIFEST).write_bytes(layout.table)
        draft.replace(target)
    except OSError as error:
        if error.errno in (errno.EXDEV, errno.EPERM, errno.EOPNOTSUPP) and links != "none":
            raise InvalidInput(
                f"{links.title()} links cannot be made there: {error.strerror}. Try other --links."
            ) from None
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return len(images)
