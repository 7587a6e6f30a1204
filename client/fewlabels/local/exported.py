"""An exported model, run in this process."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fewlabels.answers import Prediction
from fewlabels.files import Files, Refuse
from fewlabels_core.catalog import OUTCOMES
from fewlabels_core.errors import BadImage, FewlabelsError
from fewlabels_core.exports.onnx_model import OnnxClassifier
from fewlabels_core.media.decoding import inspect_image
from fewlabels_core.pool.ingest.text_files import read_text
from fewlabels_core.settings import load_settings
from fewlabels_core.tables.project_parts import TEXT

if TYPE_CHECKING:
    import torch


class ExportedClassifier:
    def __init__(self, path: Path) -> None:
        try:
            self._model = OnnxClassifier(path / "model.onnx" if path.is_dir() else path)
            self._settings = load_settings()
        except FewlabelsError as error:
            sys.exit(f"fewlabels: {error}")
        self.is_multi_label, self.media = self._model.readout.is_multi_label, self._model.media
        if not self._model.has_outcomes:
            print(
                "fewlabels: this model always names a class. A new export can also be unsure.",
                file=sys.stderr,
            )

    def __call__(self, files: Files, refuse: Refuse) -> Iterator[Prediction]:
        for name, data in files:
            try:
                chances, outcome = self._model.judge(self._checked(data))
            except BadImage as error:
                refuse(name, str(error))
                continue
            [told] = self._model.readout.told(chances[None], np.array([outcome], np.int8))
            yield {
                "name": name,
                "outcome": OUTCOMES[outcome],
                "label": told.label,
                "labels": told.labels,
                "confidence": told.confidence,
                "probabilities": told.probabilities,
            }

    def _checked(self, data: bytes) -> bytes:
        if self.media == TEXT:
            return read_text(data, self._settings).encode()
        inspect_image(data, self._settings.max_image_pixels)
        return data


def torch_module(folder: Path) -> "torch.nn.Module":
    from fewlabels_ml.export import load_standalone

    return load_standalone(folder / "model.safetensors")[0]
