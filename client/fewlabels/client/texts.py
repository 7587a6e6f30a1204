"""The texts of a text project."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, cast

from fewlabels import answers
from fewlabels.answers import FileResult, Job
from fewlabels.client.base import Base
from fewlabels.files import in_batches
from fewlabels.transport import ApiError, OnBytes
from fewlabels.uploading import field_pairs, refusal

_BATCH_TEXTS, _BATCH_BYTES = 1000, 4 * 2**20


class Texts(Base):
    def add_texts(
        self,
        project_id: str,
        texts: Iterable[str | Mapping[str, Any]],
        *,
        fields: Mapping[str, str] | None = None,
    ) -> list[FileResult]:
        """Adds any number, and returns a result for each. Sending them again adds nothing.

        Each is a string, or has `text` and may have `name` and `fields`. `fields` here go to every text.
        """
        if isinstance(texts, str | Mapping):
            raise TypeError("Give the texts as a list.")
        results: list[FileResult] = []
        for batch in in_batches(_encoded(texts), _BATCH_TEXTS, _BATCH_BYTES):
            listed = b",".join(data for _, data in batch)
            body = b'{"field": %b, "texts": [%b]}' % (json.dumps(field_pairs(fields)).encode(), listed)
            try:
                results += self._http.call(
                    "POST",
                    f"/projects/{project_id}/texts",
                    content=body,
                    headers={"Content-Type": "application/json"},
                    retry=True,
                )["results"]
            except ApiError as error:
                if error.status != 413:
                    raise
                results += [refusal(name, str(error)) for name, _ in batch]
        return results

    def upload_table(
        self,
        project_id: str,
        file: Path | str,
        *,
        fields: Mapping[str, str] | None = None,
        on_progress: OnBytes | None = None,
        **options: str | bool | None,
    ) -> Job:
        """Uploads a table with a text in each row. Returns the job that imports it.

        `options` are the route's others, such as `text_column` and `label_column`.
        """
        path, given = f"/projects/{project_id}/tables", options | {"field": field_pairs(fields)}
        return cast(Job, self._send_file(path, Path(file), "max_label_file_bytes", given, on_progress))

    def tables(self, project_id: str) -> Iterator[answers.TextTable]:
        """The uploaded tables that an export can give back, newest first."""
        return self._http.items(f"/projects/{project_id}/tables")

    def text(self, image_id: str) -> str:
        """The whole of one text."""
        return str(self.call("GET", f"/images/{image_id}/text")["text"])


def text_hash(text: str) -> str:
    """Its `sha256` in exports."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def _encoded(texts: Iterable[str | Mapping[str, Any]]) -> Iterator[tuple[str, bytes]]:
    """As ASCII, in which half of a character can be sent too, and be refused by name."""
    unnamed = Counter[str]()
    for given in texts:
        one: dict[str, Any] = dict(given) if isinstance(given, Mapping) else {"text": given}
        if not isinstance(text := one.get("text"), str) and text is not None:
            if text == text:
                raise TypeError(f"A text must be a string, not {type(text).__name__}.")
            one["text"] = None  # NaN, a data frame's gap
        if one.get("name") is None:
            # As the server would, which sees a repeat only within one request.
            unnamed[name := f"text-{text_hash(one.get('text') or '')[:12]}"] += 1
            one["name"] = name if unnamed[name] == 1 else f"{name}-{unnamed[name]}"
        yield str(one["name"]), json.dumps(one).encode()
