"""Training a network where an image has several labels."""

import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from fewlabels_core.errors import InvalidInput
from fewlabels_core.training.methods import TRAINING_METHODS, check_method
from fewlabels_ml.heads.labels import NO, UNKNOWN, YES
from fewlabels_ml.training import Examples, Recipe
from fewlabels_ml.training.augmentation import Invariances
from fewlabels_ml.training.examples import yes_no_targets
from fewlabels_ml.training.methods.fixmatch import ClassThresholds
from fewlabels_ml.training.pipeline import Pipeline
from fewlabels_ml.training.tasks import MultiLabel
from tests.ml.pools import DEVICES
from tests.ml.training.toys import SIDE, ToyNetwork, trained, weights_of

COLOUR_IS_THE_CLASS = Invariances(colour=False)


def lit(count, shares=(0.5, 0.5, 0.5), labeled=24, seed=0):
    """Each bright channel is a class. The labeled rows come first, and the first eight have every set."""
    random = torch.Generator().manual_seed(seed)
    truth = (torch.rand(count, 3, generator=random) < torch.tensor(shares)).to(torch.int8)
    truth[:8] = torch.arange(8)[:, None] >> torch.arange(3) & 1
    colours = 80 + 80.0 * truth + 10 * torch.randn(count, 3, generator=random)
    pixels = colours[:, :, None, None] + 10 * torch.randn(count, 3, SIDE, SIDE, generator=random)
    classes = truth.where(torch.arange(count)[:, None] < labeled, UNKNOWN)
    return Examples(pixels.clamp(0, 255).byte(), classes), truth


def worst_recall(method):
    """Among each class's yeses and each class's noes."""
    test, truth = lit(300, seed=1)
    is_right = (method.predict(test.pixels) >= 0.5) == truth
    return min(is_right[truth[:, at] == said, at].float().mean() for at in range(3) for said in (YES, NO))


def test_the_loss_is_binary_cross_entropy_and_an_unknown_answer_pulls_on_nothing():
    logits, said = torch.randn(2, 3, requires_grad=True), torch.tensor([[1, 0, -1], [-1, -1, 1]])
    loss = MultiLabel().loss(logits, MultiLabel().encoded(said, 3))
    naive = binary_cross_entropy_with_logits(logits[said >= 0], said[said >= 0].float(), reduction="sum") / 2
    torch.testing.assert_close(loss, naive)
    assert (torch.autograd.grad(loss, logits)[0] == 0).equal(said == UNKNOWN)


def test_each_class_has_its_own_threshold_for_yes_and_for_no():
    easy, hard = torch.tensor([0.99, 0.9, 0.01, 0.1]), torch.tensor([0.85, 0.72, 0.01, 0.1])
    noes, yeses = ClassThresholds(3, 0.95)(torch.stack([easy, hard, torch.full((4,), 0.6)], 1)).chunk(2, 1)
    assert yeses.T.tolist() == [[1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]]
    assert noes.T.tolist() == [[0, 0, 1, 0], [0, 0, 1, 0], [0, 0, 0, 0]]


def test_a_teacher_fills_in_only_what_is_unknown_and_a_rare_yes_is_drawn_often():
    labels = torch.full((200, 2), UNKNOWN)
    labels[:100, 0], labels[:100, 1], labels[0, 1] = YES, NO, YES
    assert yes_no_targets(labels, None).chances[0] > 0.25
    classes, _ = yes_no_targets(labels, torch.linspace(0, 0.4, 200)[:, None].repeat(1, 2))
    assert classes[:100].equal(labels[:100]) and classes[100:, 0].tolist() == [NO] * 60 + [UNKNOWN] * 40


def test_a_method_that_needs_one_class_is_refused_with_those_that_fit():
    check_method("mixmatch", False)
    check_method("fixmatch", True)
    with pytest.raises(InvalidInput, match="Choose from head, label-propagation, fixmatch"):
        check_method("mixmatch", True)


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("fixmatch", {}),
        ("fixmatch", {"mixup": True, "augmentation": "ctaugment"}),
        ("finetune", {}),
        ("lora", {}),
    ],
)
def test_it_learns_each_class_from_partial_answers_and_keeps_a_rare_one(method, options, device):
    examples, _ = lit(600, shares=(0.5, 0.5, 0.01), labeled=48)
    examples.classes[9:48:2, 0] = examples.classes[10:48:2, 1] = UNKNOWN
    options = {"steps": 150, "batch_size": 16, "invariances": COLOUR_IS_THE_CLASS} | options
    assert worst_recall(trained(method, examples, device, **options).method) > 0.8


@pytest.mark.slow
def test_fixmatch_learns_from_the_unlabeled_images():
    without, again, with_term = (
        weights_of(trained("fixmatch", lit(60)[0], unlabeled_weight=weight, threshold=0.5).method.network)
        for weight in (1e-30, 1e-31, 1)
    )
    assert (without - again).abs().max() < 1e-6 and (without - with_term).abs().max() > 1e-4


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fixmatch", "distill"])
def test_a_teacher_s_guesses_alone_teach(method):
    examples, truth = lit(200, labeled=0)
    taught = Examples(examples.pixels, examples.classes, 0.05 + 0.9 * truth + 0.01 * torch.rand(200, 3))
    trainer = trained(method, taught, steps=120, batch_size=16, invariances=COLOUR_IS_THE_CLASS)
    assert worst_recall(trainer.method) > 0.8


@pytest.mark.slow
@pytest.mark.parametrize(
    "method",
    [name for name, each in TRAINING_METHODS.items() if each.multi_label and "pretrained" in each.options],
)
def test_every_network_method_that_is_offered_runs_to_its_end(method):
    examples, truth = lit(40)
    examples = Examples(examples.pixels, examples.classes, truth.float() if method == "distill" else None)
    pipeline = Pipeline(ToyNetwork(), examples, Recipe(method, steps=8, batch_size=4), "cpu", ToyNetwork)
    while not pipeline.is_done:
        pipeline.run(1)
    assert not weights_of(pipeline.trainer.finish()).equal(weights_of(ToyNetwork()))
