"""Starts or joins a service, and finds its projects."""

import os
from collections.abc import Sequence
from pathlib import Path

from fewlabels.client import DEFAULT_URL, ApiError, Client, Media, Task
from fewlabels.notebook.project import Project


class Service:
    def __init__(self, url: str, token: str, data: Path | None = None) -> None:
        self.url, self.client, self._data = url.rstrip("/"), Client(url, token), data

    def __repr__(self) -> str:
        return f"<fewlabels at {self.url}>"

    def project(
        self, name: str, classes: Sequence[str] = (), *, task: Task | None = None, media: Media | None = None
    ) -> Project:
        """The project with this name or id, made if there is none. It gets the classes that it lacks.

        The `task` "multi-label" lets an image have several classes. With the `media` "text" it holds texts.
        """
        if isinstance(classes, str):
            raise TypeError('Give the classes as a list, such as ["cat", "dog"].')
        names = [str(each) for each in classes]
        found = [one for one in self.client.projects() if name.strip() in (one["id"], one["name"])]
        if len(found) > 1:
            ids = ", ".join(one["id"] for one in found)
            raise ApiError(f"Several projects are named {name!r}. Give one of their ids: {ids}", 409)
        if found and task not in (None, found[0]["task"]):
            advice = "Choose another name, or change that with `set_task`"
            raise ApiError(f"The project {name!r} is {found[0]['task']}. {advice}.", 409)
        if found and media not in (None, found[0]["media"]):
            raise ApiError(f"The project {name!r} holds {found[0]['media']}s. Choose another name.", 409)
        if found and (lacking := [n for n in names if n not in {c["name"] for c in found[0]["classes"]}]):
            self.client.ensure_classes(found[0]["id"], lacking)
        [project] = found or [self.client.create_project(name, names, task=task, media=media)]
        return Project(self.client, self.url, project["id"], project["name"], project["media"])

    def stop(self) -> None:
        """Ends the service, if `start` began it in this process. Everything stays in its data folder."""
        self.client.close()
        if self._data:
            from fewlabels.local.up.joining import stop

            stop(self._data)


def start(data: Path | str | None = None, *, port: int = 0) -> Service:
    """Runs a service on the data folder until this process ends, or joins the `fewlabels up` that does."""
    from fewlabels.local.up.joining import start_or_join

    return Service(
        *start_or_join(Path(data or os.environ.get("FEWLABELS_DATA_DIR") or "fewlabels-data"), port)
    )


def connect(url: str | None = None, token: str | None = None) -> Service:
    """Joins a service anywhere. The defaults are FEWLABELS_URL and FEWLABELS_TOKEN."""
    given = os.environ.get
    token = token or given("FEWLABELS_TOKEN") or given("FEWLABELS_ADMIN_TOKEN") or ""
    service = Service(url or given("FEWLABELS_URL") or DEFAULT_URL, token)
    service.client.call("GET", "/session")
    return service
