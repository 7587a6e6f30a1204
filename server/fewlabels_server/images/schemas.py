from datetime import datetime

from fastapi import UploadFile
from pydantic import Field

from fewlabels_core.pool.fields import DOMAIN, MAX_FIELDS, parsed_fields
from fewlabels_core.pool.ingest.records import FileStatus
from fewlabels_server.access.request_limits import MAX_JSON_BYTES
from fewlabels_server.schemas import Body, Page, View


class WithFields(Body):
    field: list[str] = Field(
        [],
        max_length=MAX_FIELDS,
        description="NAME=VALUE, such as `camera=north`, for every image; may be repeated.",
    )
    domain: str | None = Field(
        None, description="Where they come from, such as a site. It is the field `domain`."
    )

    def fields(self) -> dict[str, str]:
        return parsed_fields([*self.field, *([f"{DOMAIN}={self.domain}"] if self.domain else [])])


class Upload(WithFields):
    labels_from_folders: bool = Field(False, description="Label each image with the name of its folder.")


class Batched(Upload):
    cleaned_later = ("folders",)

    folders: str = Field(
        "",
        max_length=MAX_JSON_BYTES,
        description="The folders of an upload that takes several requests, one a line. With them, a folder "
        "that only wraps or splits the class folders is known for one in every request.",
    )


class ImageUpload(Batched):
    files: list[UploadFile] = Field(description="A part's filename is its relative path.")


class OfferedFile(Body):
    cleaned_later = ("name",)

    name: str
    sha256: str = Field(pattern="^[0-9a-f]{64}$")


class Offer(Batched):
    files: list[OfferedFile] = Field(max_length=1000)


class ArchiveUpload(Upload):
    file: UploadFile = Field(description="A zip, or a tar that may be compressed.")
    name_encoding: str | None = Field(None, description="Of names that are not UTF-8, such as `shift_jis`.")


class FileResult(View):
    name: str
    status: FileStatus
    id: str | None
    reason: str | None


class UploadResults(View):
    results: list[FileResult]


class OfferResults(View):
    results: list[FileResult | None] = Field(description="Null for each file that has to be uploaded.")


class UnsentFile(Body):
    cleaned_later = ("name",)

    name: str
    reason: str


class UnsentFiles(Body):
    files: list[UnsentFile] = Field(max_length=1000)


class RefusedFileView(View):
    name: str
    reason: str
    created_at: datetime


class RefusedFiles(Page[RefusedFileView]):
    total: int


class Limits(View):
    max_image_bytes: int
    max_image_pixels: int
    max_text_length: int
    max_files_per_request: int
    max_upload_bytes: int
    max_unpacked_bytes: int
    max_label_file_bytes: int
