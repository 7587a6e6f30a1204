"""Exports of labels, and the feed of events."""

import csv
import io
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, cast
from urllib.parse import quote

from fewlabels import answers
from fewlabels.client.base import Base
from fewlabels.transport import Json, OnBytes

ExportFormat = Literal[
    "csv", "xlsx", "jsonl", "parquet", "label-studio", "folders", "imagefolder", "table", "dataset"
]
Layout = Literal["joined", "one-hot", "pairs"]


class Exports(Base):
    def export(
        self,
        project_id: str,
        *,
        machine_labels: bool = True,
        split: str = "",
        layout: Layout = "joined",
        level: int | None = None,
    ) -> list[dict[str, str]]:
        """The CSV export's rows, with names exactly as they are stored. `split` is such as "70,15,15".

        `layout` may be "one-hot" or "pairs". `level` gives the classes of that level of the tree.
        """
        params: Json = {"verbatim": True, "machine_labels": machine_labels, "split": split, "layout": layout}
        params |= {} if level is None else {"level": level}
        response = self._http.request("GET", f"/projects/{project_id}/export", params=params)
        # A text can be longer than the module's usual limit.
        csv.field_size_limit(max(csv.field_size_limit(), len(response.text)))
        return list(csv.DictReader(io.StringIO(response.text, newline="")))

    def save_export(
        self,
        project_id: str,
        target: Path | str,
        format: ExportFormat = "csv",
        *,
        machine_labels: bool = True,
        on_progress: OnBytes | None = None,
        **options: str | int,
    ) -> None:
        """Saves an export. `options` are the route's others, such as `split`, `layout` and `level`."""
        options |= {"format": format, "machine_labels": machine_labels}
        self._http.save(f"/projects/{project_id}/export", Path(target), on_progress, **options)

    def pin_export(
        self, project_id: str, name: str, format: ExportFormat = "csv", **options: str | int
    ) -> answers.PinnedExport:
        """Keeps an export on the server for good. `options` are those of `save_export`."""
        body = {"name": name, "format": format, **options}
        return cast(answers.PinnedExport, self.call("POST", f"/projects/{project_id}/pinned-exports", body))

    def pinned_exports(self, project_id: str) -> Iterator[answers.PinnedExport]:
        """The pinned exports, newest first."""
        return self._http.items(f"/projects/{project_id}/pinned-exports")

    def save_pinned_export(
        self, project_id: str, name: str, target: Path | str, on_progress: OnBytes | None = None
    ) -> None:
        """Saves a pinned export, with the bytes that it has always had."""
        self._http.save(
            f"/projects/{project_id}/pinned-exports/{quote(name, safe='')}", Path(target), on_progress
        )

    def events(
        self, project_id: str, cursor: str | None = None, *, types: Sequence[str] = (), follow: bool = False
    ) -> Iterator[answers.Event]:
        """The events after the one whose id is `cursor`, oldest first. `follow` waits for more."""
        while True:
            page = self.call("GET", f"/projects/{project_id}/events", cursor=cursor or "", type=list(types))
            yield from page["items"]
            if not page["items"] and not follow:
                return
            cursor = page["next_cursor"]
            time.sleep(0 if page["items"] else 1)

    def days(self, project_id: str, days: int = 30, timezone: str = "UTC") -> list[answers.Day]:
        """By day: what arrived, who answered it, what waits, and whether it was unlike the days before."""
        return list(self.call("GET", f"/projects/{project_id}/days", days=days, timezone=timezone)["items"])

    def create_webhook(
        self, project_id: str, url: str, *, types: Sequence[str] = ()
    ) -> answers.CreatedWebhook:
        """Sends the events from now on. The answer has the `secret` that signs them, this once."""
        body = {"url": url, "types": list(types)}
        return cast(answers.CreatedWebhook, self.call("POST", f"/projects/{project_id}/webhooks", body))
