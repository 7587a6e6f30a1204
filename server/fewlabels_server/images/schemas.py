from fastapi import UploadFile
from pydantic import Field

from fewlabels_core.ingest.records import FileStatus
from fewlabels_server.schemas import Body, View


class Upload(Body):
    labels_from_folders: bool = Field(False, description="Label each image with the name of its folder.")


class ImageUpload(Upload):
    files: list[UploadFile] = Field(description="At most 1,000. A part's filename is its relative path.")


class ArchiveUpload(Upload):
    file: UploadFile = Field(description="A zip, or a tar that may be compressed.")


class FileResult(View):
    name: str
    status: FileStatus
    id: str | None
    reason: str | None


class UploadResults(View):
    results: list[FileResult]
