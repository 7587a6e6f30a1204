"""A model's files say what kind it is, and answer as it does."""

import numpy as np
import onnxruntime
import pytest
import torch
from safetensors import safe_open

from fewlabels_ml.blocks import MAIN
from fewlabels_ml.export import FramedNetwork, Standalone, load_standalone, save_onnx, save_safetensors
from fewlabels_ml.export.head import portable_head
from fewlabels_ml.networks import load_backbone
from fewlabels_ml.ranking import Labels, fit_model
from tests.ml.pools import NO_ROWS, features_of

BRIGHT = np.random.default_rng(0).integers(2, size=(80, 3), dtype=np.int8)
ROWS, LEAVES = np.arange(40), BRIGHT[:40, :2] @ [1, 2]
KINDS = {
    "several": (Labels(ROWS, BRIGHT[:40], 3), "multi-label", "3"),
    "tree": (
        Labels(ROWS, np.where(ROWS < 20, LEAVES, 4 + LEAVES // 2), 6, parents=np.array([4, 4, 5, 5, -1, -1])),
        "single-label",
        "3",
    ),
    "flat": (Labels(ROWS, LEAVES, 4), "single-label", "2"),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_both_files_answer_as_the_model_does(kind, tiny_encoder, tmp_path):
    labels, task, format_number = KINDS[kind]
    encoder = FramedNetwork(load_backbone(str(tiny_encoder), tmp_path, 28, True, 0).eval(), 2)
    noise = np.random.default_rng(1).integers(60, size=(80, encoder.frame.side, encoder.frame.side, 3))
    pixels = torch.tensor(noise + 180.0 * BRIGHT[:, None, None]).byte()
    with torch.no_grad():
        embeddings = encoder(pixels).half().numpy()
    space = features_of(embeddings[:60])
    model, names = fit_model(space, labels), list("abcdef")[: labels.class_count]
    standalone = Standalone({MAIN: encoder}, {}, portable_head(model, space, NO_ROWS))
    save_onnx(standalone, names, tmp_path / "model.onnx")
    save_safetensors(standalone, names, tmp_path / "model.safetensors")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    with safe_open(tmp_path / "model.safetensors", "pt") as file:
        for metadata in file.metadata(), session.get_modelmeta().custom_metadata_map:
            assert (metadata["task"], metadata["fewlabels_format"]) == (task, format_number)
    expected, loaded = (
        model.judge_new(space, embeddings[60:]),
        load_standalone(tmp_path / "model.safetensors")[0],
    )
    for chances, outcomes in session.run(None, {"pixels": pixels[60:].numpy()}), loaded.judge(pixels[60:]):
        assert np.allclose(chances, expected.probabilities, atol=0.01)
        assert outcomes.tolist() == expected.outcomes.tolist()
