"""Images, with their fields and vectors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import cast

from fewlabels import answers
from fewlabels.answers import FileResult, Job
from fewlabels.client.base import Base
from fewlabels.files import named_files
from fewlabels.transport import OnBytes
from fewlabels.uploading import send_batch, upload_files, upload_options


class Pool(Base):
    def limits(self) -> answers.Limits:
        """The limits on uploads that are in force."""
        return cast(answers.Limits, self.call("GET", "/limits"))

    def upload(
        self,
        project_id: str,
        *paths: Path | str,
        labels_from_folders: bool = False,
        fields: Mapping[str, str] | None = None,
        on_progress: Callable[[int, int], object] | None = None,
    ) -> list[FileResult]:
        """Uploads files and folders of any size. Repeat it after a break: what arrived is not sent again.

        `fields`, such as a camera or a `domain`, go to every image. `on_progress` takes the files done
        and their total.
        """
        files, results = list(named_files([Path(path) for path in paths])), []
        options = upload_options(labels_from_folders, fields)
        for result in upload_files(self._http, project_id, files, options):
            results.append(result)
            if on_progress:
                on_progress(len(results), len(files))
        return results

    def upload_images(
        self,
        project_id: str,
        files: Sequence[tuple[str, bytes]],
        *,
        labels_from_folders: bool = False,
        fields: Mapping[str, str] | None = None,
    ) -> list[FileResult]:
        """Uploads (relative path, bytes) pairs in one request. Returns a result for each."""
        return send_batch(self._http, project_id, files, upload_options(labels_from_folders, fields))

    def upload_archive(
        self,
        project_id: str,
        archive: Path | str,
        *,
        labels_from_folders: bool = False,
        name_encoding: str | None = None,
        fields: Mapping[str, str] | None = None,
        on_progress: OnBytes | None = None,
    ) -> Job:
        """Uploads a zip or tar archive. Returns the job that imports it."""
        options = upload_options(labels_from_folders, fields) | {"name_encoding": name_encoding}
        path = f"/projects/{project_id}/archives"
        return cast(Job, self._send_file(path, Path(archive), "max_upload_bytes", options, on_progress))

    def picture(self, image_id: str) -> bytes:
        """The image as annotators see it, as a PNG or JPEG file."""
        return self._http.request("GET", f"/images/{image_id}/display").content

    def import_fields(
        self, project_id: str, file: Path | str, *, dry_run: bool = False, **options: str | bool | None
    ) -> answers.SidecarResult:
        """Imports a table of fields. `options` are the route's others, such as `date_order`."""
        path, given = f"/projects/{project_id}/fields/import", options | {"dry_run": dry_run}
        return cast(
            answers.SidecarResult, self._send_file(path, Path(file), "max_label_file_bytes", given, None)
        )

    def field_imports(self, project_id: str) -> Iterator[answers.FieldImport]:
        """The imports of fields, newest first."""
        return self._http.items(f"/projects/{project_id}/field-imports")

    def delete_field(self, project_id: str, name: str) -> answers.FieldImport:
        """Takes a field off every image. `undo_field_import` brings it back."""
        path = f"/projects/{project_id}/fields/delete"
        return cast(answers.FieldImport, self._http.call("POST", path, json={"name": name}))

    def undo_field_import(self, import_id: str) -> answers.FieldImport:
        """Puts back the values that one import of fields replaced."""
        path = f"/field-imports/{import_id}/undo"
        return cast(answers.FieldImport, self._http.call("POST", path, retry=True))

    def encoders(self) -> Iterator[answers.Encoder]:
        """The encoders that projects may choose."""
        return self._http.items("/encoders")

    def use_encoders(self, project_id: str, names: Sequence[str]) -> answers.Project:
        """Moves a project to these encoders in the background. `vectors` names its uploaded ones."""
        return cast(answers.Project, self.call("PATCH", f"/projects/{project_id}", {"encoders": list(names)}))

    def import_vectors(
        self,
        project_id: str,
        file: Path | str,
        names: Path | str | Sequence[str] | None = None,
        **options: str | bool | None,
    ) -> answers.VectorResult:
        """Uploads a Parquet file, or a .npy file with its rows' `names`: a list, or a file of lines."""
        more = {}
        if names is not None:
            more["names"] = (
                Path(names).read_bytes()
                if isinstance(names, Path | str)
                else "\n".join(map(str, names)).encode()
            )
        path = f"/projects/{project_id}/vectors"
        answer = self._send_file(path, Path(file), "max_label_file_bytes", options, None, **more)
        return cast(answers.VectorResult, answer)
