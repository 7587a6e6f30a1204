"""Certificates."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, cast

from fewlabels import answers
from fewlabels.client.base import Base

Scope = Literal["machine-labels", "pool"]
_UNDER_WAY = ("preparing", "auditing", "granting")


class Certificates(Base):
    def start_certificate(
        self,
        project_id: str,
        error_rate: float = 0.02,
        *,
        scope: Scope = "machine-labels",
        **options: float | None,
    ) -> answers.Certificate:
        """From now on the queue asks what it needs.

        `options` are `standing`, `confidence`, `missed_share`, and the `level` of a tree of classes.
        """
        body = {"error_rate": error_rate, "scope": scope, **options}
        return cast(answers.Certificate, self.call("POST", f"/projects/{project_id}/certificates", body))

    def certificates(self, project_id: str) -> Iterator[answers.Certificate]:
        """The certificates, newest first."""
        return self._http.items(f"/projects/{project_id}/certificates")

    def stop_certificate(self, certificate_id: str) -> answers.Certificate:
        """Stops it early, or ends a standing one. It keeps the machine labels that its checks support."""
        return cast(answers.Certificate, self.call("POST", f"/certificates/{certificate_id}/accept"))

    def wait_for_certificate(
        self, certificate_id: str, on_progress: Callable[[answers.Certificate], object] | None = None
    ) -> answers.Certificate:
        """Returns it once people have answered all that it asks, or it has ended otherwise."""
        path = f"/certificates/{certificate_id}"
        while (now := cast(answers.Certificate, self.call("GET", path)))["state"] in _UNDER_WAY:
            if on_progress:
                on_progress(now)
            time.sleep(1)
        return now

    def save_certificate_report(self, certificate_id: str, target: Path | str) -> None:
        """Saves the report to hand on, which is one HTML file."""
        self._http.save(f"/certificates/{certificate_id}/report", Path(target), None)
