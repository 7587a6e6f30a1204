"""A model that stands alone, as ONNX and as safetensors."""

from fewlabels_ml.export.files import load_standalone, save_onnx, save_safetensors
from fewlabels_ml.export.standalone import Frame, Standalone, make_standalone

__all__ = ["Frame", "Standalone", "load_standalone", "make_standalone", "save_onnx", "save_safetensors"]
