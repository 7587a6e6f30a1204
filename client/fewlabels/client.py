"""A client for the REST API."""

import csv
import io
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import httpx

Json = dict[str, Any]
DEFAULT_URL = "http://localhost:8000"
_RETRY_WAITS = (0.5, 1, 2, 4)


class ApiError(Exception):
    """The server refused or could not be reached. `status` is None in the second case."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Client:
    def __init__(self, url: str = DEFAULT_URL, token: str = "") -> None:
        self._url = url.rstrip("/")
        self._http = httpx.Client(
            base_url=f"{self._url}/api/v1",
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx.Timeout(600, connect=10),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def projects(self) -> Iterator[Json]:
        return self._items("/projects")

    def create_project(self, name: str, classes: Sequence[str] = ()) -> Json:
        return self._call("POST", "/projects", json={"name": name, "classes": list(classes)})

    def upload_images(
        self, project_id: str, files: Sequence[tuple[str, bytes]], *, labels_from_folders: bool = False
    ) -> list[Json]:
        """One request, of (relative path, bytes) pairs. Returns a result for each."""
        answer = self._call(
            "POST",
            f"/projects/{project_id}/images",
            files=[("files", file) for file in files],
            data={"labels_from_folders": labels_from_folders},
            retry=True,  # the same bytes again add nothing
        )
        results: list[Json] = answer["results"]
        return results

    def upload_archive(self, project_id: str, archive: Path, *, labels_from_folders: bool = False) -> Json:
        """Returns the import's job."""
        with archive.open("rb") as stream:
            return self._call(
                "POST",
                f"/projects/{project_id}/archives",
                files={"file": ("archive", stream)},
                data={"labels_from_folders": labels_from_folders},
            )

    def status(self, project_id: str) -> Json:
        return self._call("GET", f"/projects/{project_id}/status", retry=True)

    def lease(self, project_id: str, count: int = 1) -> list[Json]:
        """The next images to label. Fewer than `count` means that no more are free."""
        answer = self._call("POST", f"/projects/{project_id}/queue/lease", json={"count": count})
        items: list[Json] = answer["items"]
        return items

    def label(self, project_id: str, class_ids: Mapping[str, str]) -> None:
        """Stores a class id for each image id: all of them once, or none."""
        labels = [{"image_id": image, "class_id": named} for image, named in class_ids.items()]
        once = {"Idempotency-Key": uuid.uuid4().hex}
        self._call(
            "POST", f"/projects/{project_id}/labels", json={"labels": labels}, headers=once, retry=True
        )

    def picture(self, image_id: str) -> bytes:
        """The image as annotators see it, as a PNG or JPEG file."""
        return self._request("GET", f"/images/{image_id}/display", retry=True).content

    def train(self, project_id: str, method: str = "head", **options: Any) -> Json:
        """Returns the training's job."""
        return self._call("POST", f"/projects/{project_id}/train", json={"method": method, **options})

    def models(self, project_id: str) -> Iterator[Json]:
        """Newest first: the version in use, and the kept ones."""
        return self._items(f"/projects/{project_id}/models")

    def promote(self, project_id: str, number: int) -> Json:
        """Returns the job that puts the version in use."""
        return self._call("POST", f"/projects/{project_id}/models/{number}/promote")

    def export_model(self, project_id: str, number: int) -> Json:
        """Returns the export's job. Once it is done, `download` fetches its files."""
        return self._call("POST", f"/projects/{project_id}/models/{number}/export")

    def download(self, job_id: str, name: str) -> bytes:
        return self._request("GET", f"/jobs/{job_id}/files/{name}", retry=True).content

    def cancel_job(self, job_id: str) -> Json:
        return self._call("POST", f"/jobs/{job_id}/cancel")

    def predict(self, project_id: str, files: Sequence[tuple[str, bytes]]) -> list[Json]:
        """A prediction for each (name, bytes) pair. The files do not join the pool."""
        answer = self._call("POST", f"/projects/{project_id}/predict", files=[("files", f) for f in files])
        predictions: list[Json] = answer["predictions"]
        return predictions

    def export(self, project_id: str) -> list[dict[str, str]]:
        """The CSV export's rows, with names exactly as they are stored."""
        response = self._request(
            "GET", f"/projects/{project_id}/export", params={"verbatim": True}, retry=True
        )
        return list(csv.DictReader(io.StringIO(response.text, newline="")))

    def wait_for_job(self, job_id: str, on_progress: Callable[[Json], object] | None = None) -> Json:
        """Returns the job once it has ended, in whatever state."""
        while (job := self._call("GET", f"/jobs/{job_id}", retry=True))["state"] in ("queued", "running"):
            if on_progress:
                on_progress(job)
            time.sleep(0.3)
        return job

    def _items(self, path: str) -> Iterator[Json]:
        page = self._call("GET", path, retry=True)
        yield from page["items"]
        while page["next_cursor"]:
            page = self._call("GET", path, params={"cursor": page["next_cursor"]}, retry=True)
            yield from page["items"]

    def _call(self, method: str, path: str, **options: Any) -> Json:
        return _json(self._request(method, path, **options))

    def _request(self, method: str, path: str, *, retry: bool = False, **options: Any) -> httpx.Response:
        waits = list(_RETRY_WAITS if retry else ())
        while True:
            try:
                return _accepted(self._http.request(method, path, **options))
            except httpx.TransportError as error:
                if not waits or isinstance(error, httpx.UnsupportedProtocol):
                    raise ApiError(f"Cannot reach fewlabels at {self._url}: {error}") from error
            time.sleep(waits.pop(0))


def _accepted(response: httpx.Response) -> httpx.Response:
    if not response.is_success:
        problem = _json(response)
        raise ApiError(str(problem.get("detail", problem)), response.status_code)
    return response


def _json(response: httpx.Response) -> Json:
    try:
        body: Json = response.json()
    except ValueError:
        message = f"{response.url} answered {response.status_code}, but not as fewlabels would."
        raise ApiError(message, response.status_code) from None
    return body
