"""The connection, which the methods of every noun share."""

from pathlib import Path
from typing import Any, Self, cast

from fewlabels.answers import Job
from fewlabels.files import WatchedFile, over_the_limit
from fewlabels.transport import DEFAULT_URL, ApiError, Json, OnBytes, Transport


class Base:
    def __init__(self, url: str = DEFAULT_URL, token: str = "") -> None:
        self._http = Transport(url, token)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the connections, as leaving a `with` block does."""
        self._http.close()

    def call(self, method: str, path: str, body: Json | None = None, **params: Any) -> Any:
        """Any route under `/api/v1` that has no method here. Returns the answer's JSON."""
        return self._http.call(method, path, json=body, params=params or None)

    def _start(self, path: str, body: Json | None = None) -> Job:
        return cast(Job, self.call("POST", path, body))

    def _send_file(
        self,
        path: str,
        file: Path,
        limit_name: str,
        options: Json,
        on_progress: OnBytes | None,
        **more: bytes,
    ) -> Any:
        if (size := file.stat().st_size) > (limit := self.call("GET", "/limits")[limit_name]):
            raise ApiError(f"{over_the_limit(size, limit, f'FEWLABELS_{limit_name.upper()}')}.", 413)
        given = {name: value for name, value in options.items() if value is not None}
        name = file.name.encode(errors="replace").decode()
        with WatchedFile(file, on_progress) as stream:
            # An import changes nothing when it is sent again.
            return self._http.call(
                "POST", path, files={"file": (name, stream), **more}, data=given, retry=True
            )
