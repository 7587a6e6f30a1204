"""Models, their predictions, and the jobs that make them."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, cast

from fewlabels import answers
from fewlabels.answers import Job
from fewlabels.client.base import Base
from fewlabels.transport import OnBytes


def caption(prediction: answers.Prediction, is_multi_label: bool) -> str:
    """For a table's `label`, as in an export."""
    return "|".join(prediction["labels"]) if is_multi_label else prediction["label"]


class Models(Base):
    def train(self, project_id: str, method: str = "head", **options: Any) -> Job:
        """Starts training. `options` are the route's others, such as `minutes`."""
        return self._start(f"/projects/{project_id}/train", {"method": method, **options})

    def models(self, project_id: str) -> Iterator[answers.Model]:
        """The model version in use and the kept ones, newest first."""
        return self._http.items(f"/projects/{project_id}/models")

    def promote(self, project_id: str, number: int) -> Job:
        """Returns the job that puts the version in use."""
        return self._start(f"/projects/{project_id}/models/{number}/promote")

    def export_model(self, project_id: str, number: int) -> Job:
        """Starts exporting a model version. Once the job is done, `download` fetches its files."""
        return self._start(f"/projects/{project_id}/models/{number}/export")

    def predict(self, project_id: str, files: Sequence[tuple[str, bytes]]) -> list[answers.Prediction]:
        """A prediction for each (name, bytes) pair. The files do not join the pool."""
        answer = self._http.call(
            "POST", f"/projects/{project_id}/predict", files=[("files", f) for f in files]
        )
        return list(answer["predictions"])

    def stream(
        self, project_id: str, name: str, data: bytes, *, fields: Mapping[str, str] | None = None
    ) -> answers.Streamed:
        """A prediction. The image joins the pool only if a person should label it."""
        pairs = {"field": [f"{field}={value}" for field, value in (fields or {}).items()]}
        answer = self._http.call(
            "POST", f"/projects/{project_id}/stream", files={"file": (name, data)}, data=pairs
        )
        return cast(answers.Streamed, answer)

    def export_predictions(
        self, project_id: str, format: Literal["csv", "jsonl"] = "csv", *, verbatim: bool = False
    ) -> Job:
        """Starts predicting the whole pool. The job's result names the file under `files`."""
        return self._start(
            f"/projects/{project_id}/export/predictions", {"format": format, "verbatim": verbatim}
        )

    def download(self, job_id: str, name: str) -> bytes:
        """One of the files that a job's result lists."""
        return self._http.request("GET", f"/jobs/{job_id}/files/{name}").content

    def save_download(
        self, job_id: str, name: str, target: Path | str, on_progress: OnBytes | None = None
    ) -> None:
        """Saves one of a job's files, which appears only once it is whole."""
        self._http.save(f"/jobs/{job_id}/files/{name}", Path(target), on_progress)

    def cancel_job(self, job_id: str) -> Job:
        """Cancels a job. What it has stored so far stays."""
        return self._start(f"/jobs/{job_id}/cancel")

    def wait_for_job(self, job_id: str, on_progress: Callable[[Job], object] | None = None) -> Job:
        """Returns the job once it has ended, in whatever state."""
        while (job := cast(Job, self.call("GET", f"/jobs/{job_id}")))["state"] in ("queued", "running"):
            if on_progress:
                on_progress(job)
            time.sleep(0.3)
        return job
