"""A model that stands alone, as ONNX and as safetensors."""

from fewlabels_ml.export.files import load_standalone, save_onnx, save_safetensors
from fewlabels_ml.export.standalone import Frame, FramedNetwork, Standalone, TextStandalone

__all__ = [
    "Frame",
    "FramedNetwork",
    "Standalone",
    "TextStandalone",
    "load_standalone",
    "save_onnx",
    "save_safetensors",
]
