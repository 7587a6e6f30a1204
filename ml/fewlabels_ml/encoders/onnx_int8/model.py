"""Running the graph with ONNX Runtime."""

import os

from fewlabels_ml.encoders.encoder import Pixels, Vectors

# ONNX Runtime reports usage to its makers unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime


class OnnxModel:
    """Callable from any number of threads; each call stays on its own."""

    def __init__(self, graph: bytes) -> None:
        onnxruntime.disable_telemetry_events()  # for a program that imported it first
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # The fused addition and LayerNorm is several times slower than the two apart.
        self._session = onnxruntime.InferenceSession(
            graph, options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )

    def __call__(self, image: Pixels) -> Vectors:
        vectors: Vectors = self._session.run(None, {"pixels": image})[0]
        return vectors
