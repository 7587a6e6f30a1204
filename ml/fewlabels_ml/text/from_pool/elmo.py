"""A small language model in the manner of ELMo (Peters et al., 2018), on word parts instead of characters."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear

from fewlabels_ml.text.from_pool.corpus import WINDOW, Corpus
from fewlabels_ml.text.from_pool.counting import idf
from fewlabels_ml.text.network import text_blueprint
from fewlabels_ml.text.pool_networks import ELMO, Elmo
from fewlabels_ml.text.windows import Window, by_length, padded

# The softmax over the vocabulary takes most of the time.
ELMO_VOCABULARY = 4096
_WIDTH, _LAYERS = 256, 2
_TOKENS_A_STEP, _MOST_EPOCHS, _RATE = 512, 8, 5e-3
_STEPS_ON_A_CPU, _STEPS_ON_A_GPU = 800, 4000


@torch.enable_grad()
def fit_elmo(corpus: Corpus) -> Elmo:
    with torch.random.fork_rng([]):
        torch.manual_seed(corpus.seed)
        network = Elmo(text_blueprint(ELMO, WINDOW, width=_WIDTH, layers=_LAYERS), corpus.tokenizer)
        nn.init.normal_(network.words.weight, std=0.1)
    network.weights.copy_(torch.from_numpy(idf(corpus)))
    network.to(corpus.device)
    # The output layer is the words' vectors, with a bias that starts at their frequencies.
    counts = np.bincount(np.concatenate(corpus.windows), minlength=corpus.vocabulary) + 1.0
    bias = torch.tensor(np.log(counts), dtype=torch.float32, device=corpus.device, requires_grad=True)
    batches, parameters = _batches(corpus), [*network.parameters(), bias]
    optimiser = torch.optim.AdamW(parameters, _RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, len(batches))
    for batch in batches:
        ids, mask = (torch.from_numpy(each).to(corpus.device) for each in padded(batch))
        optimiser.zero_grad()
        next_token_loss(network, bias, ids, mask).backward()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
        schedule.step()
    return network


def next_token_loss(network: Elmo, bias: Tensor, ids: Tensor, mask: Tensor) -> Tensor:
    """The mean over both directions."""
    has_next, losses = mask[:, 1:] == 1, []
    for own, layers in network.directions(ids, mask):
        states = network.read(own[:, :-1], layers)[-1][has_next]
        losses.append(cross_entropy(linear(states, network.words.weight, bias), own[:, 1:][has_next]))
    return torch.stack(losses).mean()


def _batches(corpus: Corpus) -> list[list[Window]]:
    epoch, random = list(by_length(corpus.windows, _TOKENS_A_STEP)), np.random.default_rng(corpus.seed)
    order = np.concatenate([random.permutation(len(epoch)) for _ in range(_MOST_EPOCHS)])
    most = _STEPS_ON_A_GPU if corpus.device.startswith("cuda") else _STEPS_ON_A_CPU
    return [[corpus.windows[place] for place in epoch[batch]] for batch in order[:most]]
