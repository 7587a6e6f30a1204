"""A client for the REST API."""

import time
from collections.abc import Callable, Iterator, Sequence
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
        page = self._call("GET", "/projects", retry=True)
        yield from page["items"]
        while page["next_cursor"]:
            page = self._call("GET", "/projects", params={"cursor": page["next_cursor"]}, retry=True)
            yield from page["items"]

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

    def wait_for_job(self, job_id: str, on_progress: Callable[[Json], object] | None = None) -> Json:
        """Returns the job once it has ended, in whatever state."""
        while (job := self._call("GET", f"/jobs/{job_id}", retry=True))["state"] in ("queued", "running"):
            if on_progress:
                on_progress(job)
            time.sleep(0.3)
        return job

    def _call(self, method: str, path: str, *, retry: bool = False, **options: Any) -> Json:
        waits = list(_RETRY_WAITS if retry else ())
        while True:
            try:
                return _read(self._http.request(method, path, **options))
            except httpx.TransportError as error:
                if not waits or isinstance(error, httpx.UnsupportedProtocol):
                    raise ApiError(f"Cannot reach fewlabels at {self._url}: {error}") from error
            time.sleep(waits.pop(0))


def _read(response: httpx.Response) -> Json:
    try:
        body: Json = response.json()
    except ValueError:
        message = f"{response.url} answered {response.status_code}, but not as fewlabels would."
        raise ApiError(message, response.status_code) from None
    if not response.is_success:
        raise ApiError(str(body.get("detail", body)), response.status_code)
    return body
