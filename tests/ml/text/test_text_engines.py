"""The quick engines against fp32, and the choice between them."""

import subprocess
import sys
from functools import cache

import numpy as np
import pytest
import torch

from fewlabels_ml.encoders import EncoderUnavailable
from fewlabels_ml.encoders.x86.instructions import available_instruction_sets
from fewlabels_ml.text.loading import load_text_encoder
from tests.ml.encoders.models import cosine
from tests.ml.text.models import saved
from tests.texts import WINDOW, sample_texts

COMPILED = [isa.engine.replace("8", bits) for isa in available_instruction_sets() for bits in ("8", "16")]
WORDS = " ".join(text for text, _ in sample_texts(20)).replace(".", "").split()
# Every length of a window, so that each ends at another place of a tile.
TEXTS = [" ".join(WORDS[length : 2 * length]) for length in range(WINDOW + 3)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    saved(folder := tmp_path_factory.mktemp("bert"), "bert")
    return folder


@cache
def engine_of(folder, name):
    return load_text_encoder(str(folder), folder, "cpu", name)


@pytest.mark.parametrize("name", ["onnx-int8", *COMPILED])
def test_it_agrees_with_fp32_at_every_length(folder, name):
    found, wanted = (engine_of(folder, each).embed(TEXTS) for each in (name, "torch-fp32"))
    assert cosine(found, wanted).min() > (0.99999 if "16" in name else 0.999)


@pytest.mark.parametrize("name", COMPILED)
def test_a_compiled_engine_gives_the_same_vector_in_any_batch_and_on_any_thread(folder, name):
    encoder, texts = engine_of(folder, name), TEXTS + [""] * 300
    alone = np.concatenate([encoder.embed([text]) for text in TEXTS])
    torch.set_num_threads(3)
    try:
        together = encoder.embed(texts)
    finally:
        torch.set_num_threads(1)
    np.testing.assert_allclose(together, np.concatenate([alone, alone[[0] * 300]]), rtol=2**-10, atol=1e-7)


def test_an_unknown_engine_is_refused(folder):
    with pytest.raises(
        EncoderUnavailable, match="engine 'steam' is not available here; choose auto, torch-fp32"
    ):
        load_text_encoder(str(folder), folder, "cpu", "steam")


@pytest.mark.slow
def test_a_first_start_holds_its_trial_without_importing_transformers(folder, tmp_path):
    script = (
        "import sys, pathlib; from fewlabels_ml.text.loading import load_text_encoder;"
        "load_text_encoder(sys.argv[1], pathlib.Path(sys.argv[2]), 'cpu').embed(['rain']);"
        "print('transformers' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, folder, tmp_path], text=True) == "False\n"
    assert len(list((tmp_path / "engines").glob("*.json"))) == 1
