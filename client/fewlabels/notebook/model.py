"""An exported model, which needs no service any more."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewlabels.client.models import caption
from fewlabels.notebook.adding import warn_of
from fewlabels.notebook.progress import progress
from fewlabels.notebook.sources import Source

if TYPE_CHECKING:
    import pandas
    import torch


class Model:
    """`folder` holds `model.onnx`, `model.safetensors` and the model card."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)

    def _repr_markdown_(self) -> str:
        return (self.folder / "README.md").read_text(encoding="utf-8")

    def predict(self, images: Any, *, image: str | None = None) -> "pandas.DataFrame":
        """A row for each image: `file_name`, `label`, `confidence`, `outcome` and `probabilities`.

        A multi-label model joins its labels by |, and adds them as a list in `labels`.
        """
        import pandas

        from fewlabels.local.exported import ExportedClassifier

        source, classify = Source(images, image), ExportedClassifier(self.folder)
        rows, problems = list[dict[str, Any]](), list[str]()
        with progress("Predicting", " images") as show:
            for name, data in source.pictures():
                rows.append({"file_name": name})
                if isinstance(data, OSError):
                    problems.append(f"{name}: {data.strerror}")
                else:
                    for said in classify(
                        [(name, data)], lambda name, reason: problems.append(f"{name}: {reason}")
                    ):
                        rows[-1] |= {**said, "label": caption(said, classify.is_multi_label)}
                show(len(rows), len(source))
        warn_of("images have no prediction", problems)
        columns = ["file_name", "label", "confidence", "outcome", "probabilities"]
        columns += ["labels"] * classify.is_multi_label
        return pandas.DataFrame(rows, source.frame().index, columns)

    @cached_property
    def module(self) -> "torch.nn.Module":
        """For PyTorch. It takes RGB bytes, [images, height, width, 3], and gives probabilities."""
        from fewlabels.local.exported import torch_module

        return torch_module(self.folder)
