"""An exported model, which needs no service any more."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewlabels.client.models import caption
from fewlabels.client.texts import text_hash
from fewlabels.notebook.adding import warn_of
from fewlabels.notebook.progress import progress
from fewlabels.notebook.sources import Picture, Source, TextSource

if TYPE_CHECKING:
    import pandas
    import torch


class Model:
    """`folder` holds `model.onnx`, `model.safetensors` and the model card."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)

    def _repr_markdown_(self) -> str:
        return (self.folder / "README.md").read_text(encoding="utf-8")

    def predict(
        self, images: Any, *, image: str | None = None, text: str | None = None
    ) -> "pandas.DataFrame":
        """A row for each image or text: `file_name`, `label`, `confidence`, `outcome` and `probabilities`.

        A multi-label model joins its labels by |, and adds them as a list in `labels`.
        """
        import pandas

        from fewlabels.local.exported import ExportedClassifier

        classify = ExportedClassifier(self.folder)
        source, files = _files(images, text if classify.media == "text" else image, classify.media)
        rows, problems = list[dict[str, Any]](), list[str]()
        with progress("Predicting", f" {classify.media}s") as show:
            for name, data in files:
                rows.append({"file_name": name})
                if isinstance(data, OSError):
                    problems.append(f"{name}: {data.strerror}")
                else:
                    for said in classify(
                        [(name, data)], lambda name, reason: problems.append(f"{name}: {reason}")
                    ):
                        rows[-1] |= {**said, "label": caption(said, classify.is_multi_label)}
                show(len(rows), len(source))
        warn_of(f"{classify.media}s have no prediction", problems)
        columns = ["file_name", "label", "confidence", "outcome", "probabilities"]
        columns += ["labels"] * classify.is_multi_label
        return pandas.DataFrame(rows, source.frame().index, columns)

    @cached_property
    def module(self) -> "torch.nn.Module":
        """For PyTorch. It gives probabilities. One for images takes RGB bytes, [images, height, width, 3]."""
        from fewlabels.local.exported import torch_module

        return torch_module(self.folder)


def _files(given: Any, column: str | None, media: str) -> tuple[Source | TextSource, Iterator[Picture]]:
    """A string is a text, unless it names a folder. A `Path` names a folder or a .txt file."""
    is_folder = isinstance(given, str) and os.path.isdir(given)  # noqa: PTH112 (a text may be too long a path)
    if media != "text" or isinstance(given, Path) or is_folder:
        return (files := Source(given, column)), files.pictures()
    source = TextSource(given, column)
    named = ((f"text-{text_hash(text)[:12]}", text) for text in source.texts())
    return source, (Picture(name, text.encode(errors="surrogatepass")) for name, text in named)
