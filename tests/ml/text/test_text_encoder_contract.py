"""What every encoder of texts must do, and the network behind it."""

import json
from dataclasses import asdict

import numpy as np
import pytest
import torch
from safetensors.torch import load, save

from fewlabels_core.catalog import POOL_ENCODERS
from fewlabels_ml.blocks import BLOCKS
from fewlabels_ml.networks import Blueprint
from fewlabels_ml.text.encoder import text_encoder
from fewlabels_ml.text.from_pool import elmo, fit_on_pool, glove
from fewlabels_ml.text.loading import build_text_network, load_text_encoder, load_text_network
from tests.ml.encoders.models import cosine
from tests.ml.text.models import FAMILIES, ODD_TEXTS, saved
from tests.texts import sample_texts

TEXTS = [text for text, _ in sample_texts(60)]
RAIN, SOUP = "rain storm cloud wind " * 250, "soup garlic onion oven " * 250


@pytest.fixture(scope="module", params=[*FAMILIES, *POOL_ENCODERS])
def both(request, tmp_path_factory):
    if request.param in POOL_ENCODERS:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(elmo, "_MOST_EPOCHS", 1)
            patch.setattr(glove, "_STEPS", 20)
            network = fit_on_pool(request.param, TEXTS)
        return network, text_encoder(network, "any", "cpu")
    saved(folder := tmp_path_factory.mktemp("model"), request.param)
    engine = "onnx-int8" if request.param == "distilbert" else "torch-fp32"
    return load_text_network(str(folder), folder), load_text_encoder(str(folder), folder, "cpu", engine)


@pytest.fixture
def network(both):
    return both[0]


@pytest.fixture
def encoder(both):
    return both[1]


def test_it_gives_the_first_blocks_as_unit_vectors_in_16_bits(encoder):
    embeddings = encoder.embed(TEXTS[:3])
    assert encoder.blocks == BLOCKS[: len(encoder.blocks)]
    assert (embeddings.dtype, embeddings.shape) == (np.float16, (3, len(encoder.blocks), encoder.width))
    np.testing.assert_allclose(np.linalg.norm(embeddings.astype(np.float32), axis=2), 1, atol=0.002)
    assert (embeddings[0] != embeddings[1]).any(1).all()


def test_a_text_does_not_depend_on_its_company(encoder):
    crowd = encoder.embed([RAIN, "", *TEXTS[:6], "rain"])
    assert (
        cosine(crowd[[4, 8, 0]], np.concatenate([encoder.embed([t]) for t in (TEXTS[2], "rain", RAIN)])).min()
        > 0.9999
    )


def test_no_texts_give_no_rows(encoder, network):
    assert encoder.embed([]).shape == network.embed([]).shape == (0, len(encoder.blocks), encoder.width)


def test_any_string_gives_a_finite_vector(encoder):
    assert np.isfinite(encoder.embed(ODD_TEXTS)).all()


def test_the_end_of_a_long_text_counts_as_much_as_its_start(encoder):
    whole, start, end = encoder.embed([RAIN + SOUP, RAIN, SOUP])[:, 0].astype(np.float32)
    assert 0.7 < np.linalg.norm(whole - start) / np.linalg.norm(whole - end) < 1.4


def test_the_network_gives_the_encoder_s_vectors_and_a_gradient(encoder, network):
    texts = [TEXTS[0], RAIN[:400] + SOUP[:100], "goal"]
    vectors = network.embed(texts)
    assert cosine(vectors.detach().numpy(), encoder.embed(texts)).min() > 0.995
    gradients = torch.autograd.grad(vectors[0, 0] @ vectors[1, 0] + vectors.sum(), list(network.parameters()))
    assert all(each.isfinite().all() for each in gradients) and any(each.any() for each in gradients)


def test_it_is_built_again_from_its_json_and_its_weights(network):
    blueprint = Blueprint(**json.loads(json.dumps(asdict(network.blueprint))))
    again = build_text_network(blueprint, load(save(network.state_dict())))
    texts = [*TEXTS[:3], *ODD_TEXTS[:4]]
    torch.testing.assert_close(again.embed(texts), network.embed(texts))
