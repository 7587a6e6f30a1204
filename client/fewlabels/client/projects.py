"""Projects and their classes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, cast

from fewlabels import answers
from fewlabels.client.base import Base
from fewlabels.transport import Json

Task = Literal["single-label", "multi-label"]
Media = Literal["image", "text"]
OtherClasses = Literal["absent", "unknown"]


class Projects(Base):
    def projects(self) -> Iterator[answers.Project]:
        """The projects, newest first."""
        return self._http.items("/projects")

    def project(self, project_id: str) -> answers.Project:
        """One project, with its classes."""
        return cast(answers.Project, self.call("GET", f"/projects/{project_id}"))

    def create_project(
        self,
        name: str,
        classes: Sequence[str] = (),
        *,
        task: Task | None = None,
        media: Media | None = None,
        start_from: str | None = None,
        verbatim: bool = False,
    ) -> answers.Project:
        """Creates a project. `start_from` is the id of a project whose model it begins from.

        With the `task` "multi-label" an image may have several classes. Classes whose names look alike, such
        as `Aa` and `AA`, need `verbatim`. With the `media` "text" it holds texts.
        """
        body: Json = {"name": name, "classes": list(classes), "start_from_project": start_from or None}
        body |= {"verbatim": verbatim, "task": task} | ({"media": media} if media else {})
        return cast(answers.Project, self.call("POST", "/projects", body))

    def set_task(
        self, project_id: str, task: Task, *, other_classes: OtherClasses | None = None
    ) -> answers.Project:
        """Makes it "multi-label". Beside an earlier label, `other_classes` are "absent", or "unknown"."""
        body = {"task": task, "other_classes": other_classes}
        return cast(answers.Project, self.call("PATCH", f"/projects/{project_id}", body))

    def delete_project(self, project_id: str) -> None:
        """Deletes a project for good, with its labels and models."""
        self.call("DELETE", f"/projects/{project_id}")

    def status(self, project_id: str) -> answers.Status:
        """A project's counts, and the state of its model."""
        return cast(answers.Status, self.call("GET", f"/projects/{project_id}/status"))

    def report(self, project_id: str) -> answers.Report:
        """Labels per class, the estimated accuracy and the learning curve."""
        return cast(answers.Report, self.call("GET", f"/projects/{project_id}/report"))

    def ensure_classes(self, project_id: str, names: Sequence[str]) -> list[answers.LabelClass]:
        """The class for each name. Those that the project lacks are added, all or none."""
        return list(
            self.call("POST", f"/projects/{project_id}/classes/ensure", {"names": list(names)})["items"]
        )

    def ensure_paths(self, project_id: str, paths: Sequence[str]) -> list[answers.LabelClass]:
        """The last class of each path, such as "animal > bird > wren". What the tree lacks is added."""
        return list(
            self.call("POST", f"/projects/{project_id}/classes/ensure", {"paths": list(paths)})["items"]
        )

    def set_parent(self, class_id: str, parent_id: str | None) -> answers.LabelClass:
        """Moves a class below another, or with None to the top level."""
        return cast(answers.LabelClass, self.call("PATCH", f"/classes/{class_id}", {"parent_id": parent_id}))

    def import_classes(
        self, project_id: str, file: Path | str, *, dry_run: bool = False, **options: str | bool | None
    ) -> answers.ClassImportResult:
        """Imports a tree of classes. `options` are the route's others, such as `columns`."""
        path, given = f"/projects/{project_id}/classes/import", options | {"dry_run": dry_run}
        answer = self._send_file(path, Path(file), "max_label_file_bytes", given, None)
        return cast(answers.ClassImportResult, answer)
