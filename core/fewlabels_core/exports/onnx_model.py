"""Runs an exported ONNX file on image files or texts, without torch."""

import json
import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from fewlabels_core.catalog import AS_CLASS
from fewlabels_core.errors import InvalidInput
from fewlabels_core.media.decoding import decode_image
from fewlabels_core.media.stretch import stretches_of
from fewlabels_core.runtime.limits import usable_cores
from fewlabels_core.tables.project_parts import IMAGE, MULTI_LABEL, TEXT, Media
from fewlabels_core.taxonomy.readout import Readout

# Its telemetry begins with the import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

# A large photo is decoded at a reduced scale, which is still larger than any network's input.
_DECODED_SIDE = 1024


class OnnxClassifier:
    def __init__(self, path: Path) -> None:
        onnxruntime.disable_telemetry_events()  # for a program that imported it first
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = usable_cores()
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
            metadata = self._session.get_modelmeta().custom_metadata_map
            self.classes: list[str] = json.loads(metadata["classes"])
            parents = json.loads(metadata.get("parents", "[]"))
            self.readout = Readout.plain(self.classes, metadata.get("task") == MULTI_LABEL, parents)
            self.has_outcomes = "outcomes" in metadata
            self._side = max(_DECODED_SIDE, int(metadata.get("source_side", 0)))
            self._stretches = stretches_of(json.loads(metadata.get("stretches", "[]")))
            tokenizers = json.loads(metadata.get("tokenizers", "{}"))
            self._tokenizers = {name: Tokenizer.from_str(each) for name, each in tokenizers.items()}
            self.media: Media = TEXT if tokenizers else IMAGE
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise InvalidInput(f"{path} is not a model.onnx that fewlabels exported.") from error

    def probabilities(self, data: bytes) -> NDArray[np.float32]:
        return self.judge(data)[0]

    def judge(self, data: bytes) -> tuple[NDArray[np.float32], int]:
        """From an image's file or a text in UTF-8, the probabilities and a place in OUTCOMES.

        A model of format 1 always names a class.
        """
        outputs = self._session.run(None, self._tokens(data) if self.media == TEXT else self._pixels(data))
        return outputs[0][0], int(outputs[1][0]) if self.has_outcomes else AS_CLASS

    def _pixels(self, data: bytes) -> dict[str, NDArray[np.uint8]]:
        return {"pixels": np.asarray(decode_image(data, self._side, self._stretches))[None]}

    def _tokens(self, data: bytes) -> dict[str, NDArray[np.int64]]:
        return {
            name: np.array(each.encode(data.decode(), add_special_tokens=False).ids, np.int64)
            for name, each in self._tokenizers.items()
        }
