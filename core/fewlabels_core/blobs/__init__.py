"""Files by key. A key holds a whole file or none, and is stored for good before any row names it."""

from fewlabels_core.blobs.folder import FolderStore
from fewlabels_core.blobs.keys import job_folder, original_key, project_folder
from fewlabels_core.blobs.store import BlobStore
from fewlabels_core.settings import Settings

__all__ = ["BlobStore", "job_folder", "open_blobs", "original_key", "project_folder"]


def open_blobs(settings: Settings) -> BlobStore:
    if settings.s3_url is None:
        return FolderStore(settings.data_dir / "blobs")
    from fewlabels_core.blobs.s3 import S3Store

    return S3Store(settings)
