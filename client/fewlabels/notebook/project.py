"""One project, as a data scientist uses it."""

import atexit
import html
import json
import shutil
import sys
import tempfile
import time
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewlabels import answers
from fewlabels.client import ApiError, Client, Media, OtherClasses, Scope, Task
from fewlabels.files import EXPORTED_MODEL_FILES, is_table
from fewlabels.notebook.adding import add_table, tally
from fewlabels.notebook.model import Model
from fewlabels.notebook.progress import finished, progress
from fewlabels.notebook.sources import Source, TextSource
from fewlabels.notebook.texts import add_table_file, add_texts, usual_column

if TYPE_CHECKING:
    import pandas

    from fewlabels.notebook.data_set import LabeledImages, Transform

_COLUMNS = ["file_name", "label", "source", "confidence", "answer", "sha256"]


class Project:
    def __init__(self, client: Client, url: str, project_id: str, name: str, media: Media = "image") -> None:
        self.client, self.id, self.name, self.media, self._url = client, project_id, name, media, url

    def __repr__(self) -> str:
        status = self.status()
        return f"<project {self.name!r}: {status['done']:,} of {status['images']:,} {self.media}s labeled>"

    def status(self) -> answers.Status:
        """The counts, and the state of the model."""
        return self.client.status(self.id)

    def set_task(self, task: Task, *, other_classes: OtherClasses | None = None) -> None:
        """Makes it "multi-label". Beside an earlier label, `other_classes` are "absent", or "unknown"."""
        self.client.set_task(self.id, task, other_classes=other_classes)

    def add_classes(self, paths: Sequence[str] | Path | str) -> None:
        """Adds a tree of classes, from paths such as "animal > bird > wren" or from a file."""
        if isinstance(paths, Path | str):
            self.client.import_classes(self.id, Path(paths).expanduser())
        else:
            self.client.ensure_paths(self.id, paths)

    def add(
        self,
        images: Any,
        *,
        image: str | None = None,
        text: str | None = None,
        label: str | Sequence[str] | None = None,
        fields: Sequence[str] = (),
        labels_from_folders: bool = False,
        complete: bool | None = None,
    ) -> dict[str, int]:
        """Adds a folder, a DataFrame, a Hugging Face data set or a list. Running it again adds nothing twice.

        `image`, `label` and `fields` name columns. Labels are taken only from the column that `label` names.
        It may hold lists, or `label` may list a column of 1 and 0 for each class. `complete` is an import's.

        A text project also takes a table's file. `text` names the column, and the others are fields.
        """
        if (image if self.media == "text" else text) is not None:
            raise ValueError(
                f'This project holds {self.media}s. For texts, make one with `media="text"`, and use `text=`.'
            )
        if not isinstance(images, str | Path):
            if labels_from_folders:
                raise ValueError("`labels_from_folders` goes with a folder. Name a column with `label=`.")
            columns = [fields] if isinstance(fields, str) else fields
            if self.media == "text":
                return add_texts(self.client, self.id, images, text, label, columns, complete)
            return tally(add_table(self.client, self.id, Source(images, image), label, columns, complete))
        path = Path(images).expanduser().resolve(strict=True)
        if self.media == "text" and is_table(path):
            if fields:
                raise ValueError("All the other columns of a file become fields. Leave `fields` out.")
            labels = label if isinstance(label, str | None) else ",".join(label)
            return add_table_file(self.client, self.id, path, text_column=text, label_column=labels)
        if image or text or label or fields:
            raise ValueError("`image`, `text`, `label` and `fields` name columns, and a folder has none.")
        with progress("Uploading", " files") as show:
            return tally(
                self.client.upload(self.id, path, labels_from_folders=labels_from_folders, on_progress=show)
            )

    def show(self, page: str = "label", *, height: int = 680, url: str | None = None) -> None:
        """Shows a page in the cell, signed in. `url` is the service's address as your browser sees it."""
        path, _, secret = self.client.call("POST", "/session/tickets")["path"].partition("#")
        inner = f"/projects/{self.id}" + ("" if page == "overview" else f"/{page}")
        address = f"{(url or self._url).rstrip('/')}{path}?page={inner}#{secret}"
        if (ipython := sys.modules.get("IPython")) is None or ipython.get_ipython() is None:
            return print(f"Open {address}")
        style = f"width: 100%; height: {height:d}px; border: 1px solid #8884; border-radius: 8px"
        frame = (
            f'<iframe src="{html.escape(address)}" title="{html.escape(self.name)}" style="{style}"></iframe>'
        )
        ipython.display.display({"text/html": frame, "text/plain": repr(self)}, raw=True)

    def certify(
        self,
        error_rate: float = 0.02,
        *,
        scope: Scope = "pool",
        standing: bool = False,
        level: int | None = None,
    ) -> answers.Certificate:
        """The page then asks only what is needed for the model to label the rest at this error rate."""
        return self.client.start_certificate(self.id, error_rate, scope=scope, standing=standing, level=level)

    def dataframe(
        self,
        like: Any = None,
        *,
        image: str | None = None,
        text: str | None = None,
        split: Sequence[float] = (),
        machine_labels: bool = True,
        level: int | None = None,
    ) -> "pandas.DataFrame":
        """A row for each path, with its label and fields. With `like`: that table, with its labels.

        A multi-label project adds the lists `labels` and `unknown`. `level` is that of a tree of classes.
        """
        import pandas

        with tempfile.TemporaryDirectory() as scratch:
            file = self._download(Path(scratch, "labels"), "jsonl", split, machine_labels, level)
            records = [json.loads(line) for line in file.read_text().splitlines()]
        is_multi_label = self.client.project(self.id)["task"] == "multi-label"
        own = [*_COLUMNS, *(["split"] if split else []), *(["labels", "unknown"] if is_multi_label else [])]
        fields = list(records[0])[list(records[0]).index("captured_at") :] if records else []
        if is_multi_label:
            records = list(map(_with_lists, records))
            fields = [f"field={name}" if name == "labels" else name for name in fields]
        labels = pandas.DataFrame(records, columns=own + ["text"] * (self.media == "text") + fields)
        if like is None:
            return labels
        source: Source | TextSource = (
            TextSource(like, text or usual_column(self.client, self.id, like))
            if self.media == "text"
            else Source(like, image)
        )
        rows, by_hash = source.frame(), labels.drop_duplicates("sha256").set_index("sha256")
        found = by_hash.reindex(source.hashes())
        for name in ("label", "source", "confidence", *own[len(_COLUMNS) :]):
            rows[f"fewlabels_{name}" if name in rows else name] = found[name].to_numpy()
        return rows

    def dataset(
        self,
        transform: "Transform | None" = None,
        *,
        split: Sequence[float] = (),
        machine_labels: bool = True,
        level: int | None = None,
        folder: Path | str | None = None,
    ) -> "LabeledImages":
        """A torch `Dataset` of the images or texts that have a class, saved in `folder` or until Python ends.

        A multi-label project's has the answered images, and a target has 1, 0 or NaN for each class.
        """
        from fewlabels.notebook.data_set import KINDS

        target, project = _empty_folder(folder), self.client.project(self.id)
        is_multi_label = project["task"] == "multi-label"
        format, kind = KINDS[self.media, is_multi_label]
        archive = self._download(target / "download", format, split, machine_labels, level)
        with zipfile.ZipFile(archive) as packed:
            packed.extractall(target)
        archive.unlink()
        parents = _parents(self.client.project(self.id)["classes"], level)
        return kind(target, parents, transform)

    def model(self, folder: Path | str | None = None) -> Model:
        """The model, once it has learned from every label. It is saved in `folder`, or until Python ends."""
        target = _empty_folder(folder)
        with progress(f"Looking at the {self.media}s", f" {self.media}s") as show:
            while (status := self.status())["model_stale"]:
                if status["order"] != "embedding" and status["notice"] and status["order"] != "ranked":
                    raise ApiError(status["notice"], 409)
                show(status["embedded"], status["images"])
                time.sleep(0.3)
        if status["model_version"] is None:
            raise ApiError(f"This project has no model yet. Label some {self.media}s first.", 409)
        job = finished(
            self.client, self.client.export_model(self.id, status["model_version"]), "Exporting the model"
        )
        for name in EXPORTED_MODEL_FILES:
            with progress(name, "B") as show:
                self.client.save_download(job["id"], name, target / name, show)
        return Model(target)

    def _download(
        self, file: Path, format: Any, split: Sequence[float], machine_labels: bool, level: int | None
    ) -> Path:
        shares = split if isinstance(split, str) else ",".join(map(str, split))
        options: dict[str, Any] = {"verbatim": True, "metadata": format == "jsonl", "split": shares}
        options |= {} if level is None else {"level": level}
        with progress("Downloading", "B") as show:
            self.client.save_export(
                self.id, file, format, machine_labels=machine_labels, on_progress=show, **options
            )
        return file


def _with_lists(record: dict[str, Any]) -> dict[str, Any]:
    """They are None while nothing is known, so that the empty list can say that no class applies."""
    joined = {"labels": record["label"], "unknown": record["unknown"]}
    lists: dict[str, Any] = {
        name: (cell.split("|") if cell else []) if record["source"] else None for name, cell in joined.items()
    }
    return record | {"field=labels": record.get("labels")} | lists


def _parents(classes: Sequence[answers.LabelClass], level: int | None) -> dict[str, str | None]:
    """By name, for the classes down to that level."""
    names = {named["id"]: named["name"] for named in classes}
    parents = {named["name"]: names.get(named["parent_id"] or "") for named in classes}

    def depth(name: str | None) -> int:
        return 0 if name is None else 1 + depth(parents[name])

    return {name: parent for name, parent in parents.items() if level is None or depth(name) <= level}


def _empty_folder(wanted: Path | str | None) -> Path:
    if wanted is None:
        folder = Path(tempfile.mkdtemp(prefix="fewlabels-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        return folder
    (folder := Path(wanted).expanduser().resolve()).mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty. Choose another folder.")
    return folder
