import os
import subprocess
import sys

import pytest

# Notes the setting at the moment when the library is first looked for.
WATCH = """
import importlib, os, sys
class Watch:
    def find_spec(name, *_):
        if name == "onnxruntime":
            print(os.environ.get("ORT_DISABLE_TELEMETRY"))
            os._exit(0)
sys.meta_path.insert(0, Watch)
importlib.import_module(sys.argv[1])
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "module", ["fewlabels_core.exports.onnx_model", "fewlabels_ml.encoders.onnx_int8.model"]
)
def test_onnx_runtime_is_never_loaded_with_its_telemetry_on(module):
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert (
        subprocess.check_output([sys.executable, "-uc", WATCH, module], env=environment, text=True) == "1\n"
    )
