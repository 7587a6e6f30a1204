"""Each method's loss against the same thing worked out one number at a time."""

import math

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from fewlabels_ml.training import Examples, Recipe
from fewlabels_ml.training.methods import METHODS, mixmatch, remixmatch, vat
from fewlabels_ml.training.methods.masked_patches import masked_error
from fewlabels_ml.training.methods.moco import info_nce
from fewlabels_ml.training.methods.rotation import rotation_loss
from fewlabels_ml.training.methods.simclr import nt_xent
from tests.ml.training.toys import ToyNetwork, tinted

ROWS = torch.arange(24)


def softmax(logits):
    powers = [math.exp(logit - max(logits)) for logit in logits]
    return [power / sum(powers) for power in powers]


def sharpen(probabilities, temperature):
    powers = [p ** (1 / temperature) for p in probabilities]
    return [power / sum(powers) for power in powers]


def cross_entropy(target, predicted):
    return -sum(t * math.log(p) for t, p in zip(target, predicted, strict=True))


def kl(target, predicted):
    return cross_entropy(target, predicted) - cross_entropy(target, target)


def squared(first, second):
    return sum((a - b) ** 2 for a, b in zip(first, second, strict=True))


def mean(function, *columns):
    return np.mean([function(*row) for row in zip(*columns, strict=True)])


def hard_loss(guess, predicted, threshold):
    return -math.log(predicted[np.argmax(guess)]) if max(guess) >= threshold else 0


class Case:
    """A method late in its run, whose weak view is the image and whose strong view is a darker one."""

    def __init__(self, name, **options):
        plain, _ = tinted([8, 8, 8], spread=25)
        self.teacher = torch.rand(24, 3, generator=torch.Generator().manual_seed(0)).mul(5).softmax(1)
        examples = Examples(plain.pixels, plain.classes, self.teacher)
        self.method = METHODS[name](ToyNetwork(batch_norm=False), examples, Recipe(name, steps=1, **options))
        self.method.progress = 0.9
        self.method.augment.weak, self.method.augment.strong = lambda x: x, lambda x: x // 2
        self.method.classifier.head.weight.data *= 40  # so that some guesses are sure and some are not
        self.pixels, self.images, self.targets = plain.pixels, plain.pixels[::6], torch.eye(3)[[0, 0, 1, 2]]
        self.weak, self.strong = self.predict(self.pixels), self.predict(self.pixels // 2)

    def predict(self, images, classifier=None):
        classifier = classifier or self.method.classifier
        return [softmax(classifier(image[None])[0][0].tolist()) for image in images]

    def losses(self):
        return [loss.item() for loss in self.method.both_losses(self.images, self.targets, ROWS)]

    def check(self, unlabeled):
        labeled = mean(cross_entropy, self.targets.tolist(), self.predict(self.images))
        assert unlabeled != 0 and self.losses() == pytest.approx([labeled, unlabeled], rel=1e-3)


def test_fixmatch():
    case = Case("fixmatch")
    shares = np.mean(case.weak, 0).clip(min=1e-3)
    fair = [list(guess / shares**0.5 / sum(guess / shares**0.5)) for guess in case.weak]
    favoured = [list(strong * shares / sum(strong * shares)) for strong in case.strong]
    assert 0 < sum(max(guess) >= 0.95 for guess in fair) < 24
    case.check(mean(lambda guess, strong: hard_loss(guess, strong, 0.95), fair, favoured))


def test_freematch():
    case = Case("freematch")
    shares, confidence = np.mean(case.weak, 0), mean(max, case.weak)
    thresholds = confidence * shares / shares.max()
    assert 0 < sum(max(guess) >= thresholds[np.argmax(guess)] for guess in case.weak) < 24
    case.check(mean(lambda g, strong: hard_loss(g, strong, thresholds[np.argmax(g)]), case.weak, case.strong))


def test_uda():
    case = Case("uda")
    case.check(mean(lambda g, strong: kl(sharpen(g, 0.4), strong) * (max(g) >= 0.8), case.weak, case.strong))


def test_pseudo_label():
    case = Case("pseudo-label", threshold=0.7)
    case.check(mean(lambda guess: hard_loss(guess, guess, 0.7), case.weak))


@pytest.mark.parametrize("mutual_information", [False, True])
def test_entropy_min(mutual_information):
    case = Case("entropy-min", mutual_information=mutual_information)
    overall = np.mean(case.weak, 0)
    case.check(
        0.3
        * (mean(cross_entropy, case.weak, case.weak) - mutual_information * cross_entropy(overall, overall))
    )


def test_pi_model_and_its_ramp():
    case = Case("pi-model")
    views = iter([case.pixels, case.pixels // 2])
    case.method.augment.weak, case.method.progress = lambda _: next(views), 0.2
    case.check(3 * math.exp(-5 * 0.5**2) * mean(squared, case.weak, case.strong))


def test_temporal_ensembling_corrects_its_bias():
    case = Case("temporal-ensembling")
    assert case.losses()[1] == 0, "a first visit has no target"
    case.method.augment.weak = lambda x: x // 2
    case.check(3 * mean(squared, case.strong, case.weak))
    average = (0.6 * 0.4 * np.array(case.weak) + 0.4 * np.array(case.strong)) / (1 - 0.6**2)
    case.check(3 * mean(squared, case.strong, average))


def test_mean_teacher_and_its_average():
    case = Case("mean-teacher")
    case.check(3 * mean(squared, case.weak, case.predict(case.pixels, case.method.teacher)))
    expected = 0.99 * case.method.teacher.head.weight + 0.01 * case.method.classifier.head.weight
    case.method.step = 1000
    case.method.after_step()
    torch.testing.assert_close(case.method.teacher.head.weight, expected)


def test_vat_on_a_model_whose_worst_direction_is_known():
    """With two classes and a linear model it is the weights', up to a sign that a tie makes irrelevant."""
    weights = torch.randn(3, 4, 4, generator=torch.Generator().manual_seed(0)) / 50

    def logits_of(pixels):
        score = (pixels * weights).sum((1, 2, 3))
        return torch.stack([score, 0 * score], 1)

    shift = 2.0 * math.sqrt(48) * float(weights.norm())
    found = vat.adversarial_loss(logits_of, torch.zeros(5, 3, 4, 4))
    assert found.item() == pytest.approx(kl([0.5, 0.5], softmax([shift, 0])), rel=1e-3)


def mix_with_next(images, targets, _alpha):
    return 0.75 * images + 0.25 * images.roll(-1, 0), 0.75 * targets + 0.25 * targets.roll(-1, 0)


def mixed_by_hand(case, images, targets):
    pairs = [(i, (i + 1) % len(images)) for i in range(len(images))]
    blends = [0.75 * np.array(targets[i]) + 0.25 * np.array(targets[j]) for i, j in pairs]
    return blends, case.predict([0.75 * images[i] + 0.25 * images[j] for i, j in pairs])


def test_mixmatch(monkeypatch):
    monkeypatch.setattr(mixmatch, "mixup", mix_with_next)
    case = Case("mixmatch")
    views = torch.cat([case.pixels, case.pixels // 2])
    case.method.augment.weak = lambda _: views
    guesses = [sharpen(np.mean(pair, 0), 0.5) for pair in zip(case.weak, case.strong, strict=True)]
    blends, predicted = mixed_by_hand(case, [*case.images, *views], case.targets.tolist() + guesses * 2)
    expected = [mean(cross_entropy, blends[:4], predicted[:4]), 3 * mean(squared, blends[4:], predicted[4:])]
    assert case.losses() == pytest.approx(expected, rel=1e-3)


def rotation_by_hand(network, head, images):
    turned = [torch.tensor(np.rot90(image.numpy(), i % 4, (1, 2)).copy()) for i, image in enumerate(images)]
    chances = [softmax(head(network(image[None]).summary)[0].tolist()) for image in turned]
    return np.mean([-math.log(found[i % 4]) for i, found in enumerate(chances)])


def test_remixmatch(monkeypatch):
    monkeypatch.setattr(remixmatch, "mixup", mix_with_next)
    case = Case("remixmatch")
    case.method.guessed_shares.copy_(torch.tensor([0.7, 0.2, 0.1]))
    ratios = case.teacher.mean(0).numpy() / (0.99 * np.array([0.7, 0.2, 0.1]) + 0.01 * np.mean(case.weak, 0))
    guesses = [sharpen(ratios * guess, 0.5) for guess in case.weak]
    blends, predicted = mixed_by_hand(
        case, [*case.images, *case.pixels // 2], case.targets.tolist() + guesses
    )
    unlabeled = 1.5 * mean(cross_entropy, blends[4:], predicted[4:]) + 0.5 * mean(
        cross_entropy, guesses, case.strong
    )
    unlabeled += 0.5 * rotation_by_hand(case.method.network, case.method.turn_head, case.pixels)
    assert case.losses() == pytest.approx(
        [mean(cross_entropy, blends[:4], predicted[:4]), unlabeled], rel=1e-3
    )


def test_distill():
    case = Case("distill")
    expected = 4 * mean(lambda t, s: kl(sharpen(t, 2), sharpen(s, 2)), case.teacher.tolist(), case.weak)
    assert case.losses() == pytest.approx([-math.log(case.weak[0][0]) / 4, expected], rel=1e-3)


@pytest.mark.parametrize("name", ["finetune", "lora"])
def test_labels_alone(name):
    case = Case(name)
    case.method.labeled_batch = lambda: (case.images, case.targets)
    [loss] = case.method.losses().values()
    assert loss.item() == pytest.approx(
        mean(cross_entropy, case.targets.tolist(), case.predict(case.images)), 1e-3
    )


def test_rotation():
    network, head, images = ToyNetwork(batch_norm=False), torch.nn.Linear(16, 4), tinted([5, 5])[0].pixels
    head.weight.data *= 20
    assert rotation_loss(network, head, images).item() == pytest.approx(
        rotation_by_hand(network, head, images), 1e-4
    )


def test_simclr():
    points = normalize(torch.randn(8, 5))
    power = [[math.exp(float(a @ b) / 0.2) for b in points] for a in points]
    expected = np.mean([-math.log(power[i][(i + 4) % 8] / (sum(power[i]) - power[i][i])) for i in range(8)])
    assert nt_xent(points).item() == pytest.approx(expected, rel=1e-4)


def test_moco_takes_no_older_key_of_the_same_image_for_a_rival():
    queries, keys, rows = normalize(torch.randn(3, 5)), normalize(torch.randn(7, 5)), [4, 5, 6, 9, 4, -1, 6]
    losses = []
    for i, query in enumerate(queries):
        power = [math.exp(float(query @ key) / 0.2) for key in keys]
        rivals = sum(p for p, row in zip(power, rows, strict=True) if row != rows[i])
        losses.append(-math.log(power[i] / (power[i] + rivals)))
    assert info_nce(queries, keys, torch.tensor(rows)).item() == pytest.approx(np.mean(losses), rel=1e-4)


def test_masked_patches_count_only_what_was_hidden():
    painted, truth, hidden = (
        torch.randn(2, 3, 4, 4),
        torch.randn(2, 3, 4, 4),
        (torch.rand(2, 1, 4, 4) < 0.6).float(),
    )
    errors = [
        abs(painted[n, c, y, x] - truth[n, c, y, x])
        for n, c, y, x in np.ndindex(2, 3, 4, 4)
        if hidden[n, 0, y, x]
    ]
    assert masked_error(painted, truth, hidden).item() == pytest.approx(np.mean(errors), rel=1e-4)


def test_gamma_model(monkeypatch):
    case = Case("gamma-model")
    monkeypatch.setattr(torch, "randn", lambda shape: torch.full(shape, 0.5))
    numbers = case.method.denoiser.data.uniform_(-1, 1).tolist()
    clean, noisy = (
        case.method.classifier(pixels)[0].detach().numpy() for pixels in (case.pixels, case.pixels + 8.0)
    )
    errors = []
    for image in range(24):
        for named in range(3):
            above = softmax(noisy[image].tolist())[named]
            centre, trust = (
                a[named] / (1 + math.exp(-b[named] * above - c[named])) + d[named] * above + e[named]
                for a, b, c, d, e in numbers
            )
            target, seen = (
                (z[image, named] - z[:, named].mean()) / z[:, named].std() for z in (clean, noisy)
            )
            errors.append(((seen + 0.15 - centre) * trust + centre - target) ** 2)
    case.check(np.mean(errors))
