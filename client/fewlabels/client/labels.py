"""Labels, from the queue or from a file."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import cast

from fewlabels import answers
from fewlabels.client.base import Base
from fewlabels.transport import Json, OnBytes


class Labels(Base):
    def lease(self, project_id: str, count: int = 1) -> list[answers.QueueItem]:
        """The next images to label. Fewer than `count` means that no more are free."""
        return list(self.call("POST", f"/projects/{project_id}/queue/lease", {"count": count})["items"])

    def unrefined(self, project_id: str, class_id: str | None = None) -> answers.Unrefined:
        """How many labels are coarse or leave a class open: any, or this one or one below it."""
        only = {"class_id": class_id} if class_id else {}
        return cast(answers.Unrefined, self.call("GET", f"/projects/{project_id}/refine", None, **only))

    def lease_unrefined(
        self, project_id: str, count: int = 1, class_id: str | None = None
    ) -> list[answers.QueueItem]:
        """The next of those images, each with what is `known` of it."""
        body = {"count": count, "class_id": class_id}
        return list(self.call("POST", f"/projects/{project_id}/refine/lease", body)["items"])

    def label(
        self,
        project_id: str,
        class_ids: Mapping[str, str | Sequence[str]],
        *,
        absent: Mapping[str, str | Sequence[str]] | None = None,
    ) -> None:
        """Stores a class id, or a list of all that apply, for each image id: all of them once, or none.

        An image in `absent` gets a partial answer: those classes do not apply, and any other stays as it is.
        """
        labels: list[Json] = []
        for image in {**class_ids, **(absent or {})}:
            present = class_ids.get(image, ())
            labels.append({"image_id": image})
            labels[-1] |= {"class_id": present} if isinstance(present, str) else {"class_ids": list(present)}
            if absent and (denied := absent.get(image)) is not None:
                labels[-1]["absent_class_ids"] = [denied] if isinstance(denied, str) else list(denied)
        once = {"Idempotency-Key": uuid.uuid4().hex}
        path = f"/projects/{project_id}/labels"
        self._http.call("POST", path, json={"labels": labels}, headers=once, retry=True)

    def import_labels(
        self,
        project_id: str,
        file: Path | str,
        *,
        dry_run: bool = False,
        create_classes: bool | None = None,
        overwrite: bool = False,
        on_progress: OnBytes | None = None,
        **options: str | bool | None,
    ) -> answers.ImportResult:
        """Imports a label file. `options` are the route's others, such as `label_column`."""
        options |= {"dry_run": dry_run, "create_classes": create_classes, "overwrite": overwrite}
        path = f"/projects/{project_id}/labels/import"
        answer = self._send_file(path, Path(file), "max_label_file_bytes", options, on_progress)
        return cast(answers.ImportResult, answer)

    def imports(self, project_id: str) -> Iterator[answers.LabelImport]:
        """The imports of labels, newest first."""
        return self._http.items(f"/projects/{project_id}/imports")

    def undo_import(self, import_id: str) -> answers.LabelImport:
        """Takes back all the labels of one import."""
        return cast(answers.LabelImport, self._http.call("POST", f"/imports/{import_id}/undo", retry=True))
