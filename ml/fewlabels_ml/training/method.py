"""The parts that a training method is put together from."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

import torch
from torch import Tensor, nn

from fewlabels_ml.heads.outputs import Outputs
from fewlabels_ml.networks import Network
from fewlabels_ml.training.augmentation import Augmenter
from fewlabels_ml.training.augmentation.mixing import mixup
from fewlabels_ml.training.augmentation.policies import CTAugment
from fewlabels_ml.training.examples import Examples
from fewlabels_ml.training.recipe import Recipe
from fewlabels_ml.training.tasks import task_of

Losses = dict[str, Tensor]
_PROBES = 8
_MIXUP_ALPHA = 0.4


class Method(nn.Module):
    """Whatever a method must remember is a parameter or a buffer, and so is in the checkpoint."""

    # Times the usual learning rate for the backbone.
    rate_scale: ClassVar[float] = 1.0
    # For a method that learns on embeddings: the body of its adapter.
    body: ClassVar[type[nn.Module] | None] = None
    # The options that save memory.
    smaller: ClassVar[str] = "image_size or backbone"

    def __init__(self, network: Network, examples: Examples, recipe: Recipe) -> None:
        super().__init__()
        self.network, self.examples, self.recipe = network, examples, recipe
        self.augment = Augmenter(
            recipe.invariances, recipe.augmentation, recipe.cutout, recipe.operations, recipe.magnitude
        )
        # The trainer keeps these up to date.
        self.batch_size, self.progress, self.step = recipe.batch_size, 0.0, 0
        self.setup()

    def setup(self) -> None:
        """Makes the method's own layers and buffers."""

    def prepare(self) -> None:
        """Runs on the device before the first step, and not when a run is resumed."""

    def losses(self) -> Losses:
        """Draws a batch. The trainer minimises the sum."""
        raise NotImplementedError

    def after_step(self) -> None:
        pass

    def trained_network(self) -> Network:
        return self.network

    def predict(self, pixels: Tensor) -> Tensor | None:
        """Probabilities from its own classifier, on the CPU, if it has one."""
        return None

    def images(self, rows: Tensor) -> Tensor:
        return self.examples.pixels[rows].to(self.network.device)

    def contrastive_view(self, images: Tensor) -> Tensor:
        return self.augment.contrastive(images, halved=self.network.takes_half_size)

    def pool_rows(self) -> Tensor:
        """A whole step's worth, for a method that needs no labels."""
        return self.random_rows(self.batch_size * (1 + self.recipe.unlabeled_ratio))

    def random_rows(self, count: int) -> Tensor:
        return torch.randperm(len(self.examples))[:count]


class Classifier(nn.Module):
    def __init__(self, network: Network, class_count: int, outputs: Outputs) -> None:
        super().__init__()
        self.network, self.head, self.outputs = network, nn.Linear(network.width, class_count), outputs

    def forward(self, *views: Tensor) -> tuple[Tensor, ...]:
        """Each view's logits, from one pass."""
        logits: Tensor = self.head(self.network(torch.cat(views)).summary).float()
        return torch.split(logits, [len(view) for view in views])

    @contextmanager
    def judging(self) -> Iterator[None]:
        """Each image alone. A batch's own statistics would mislead: the pool's classes need not be balanced
        like those of the batches that the network learns from."""
        was_training = self.training
        self.eval()
        try:
            yield
        finally:
            self.train(was_training)

    def guess(self, images: Tensor) -> Tensor:
        with torch.no_grad(), self.judging():
            return self.outputs.probabilities(self(images)[0])

    def predict(self, pixels: Tensor, batch_size: int = 64) -> Tensor:
        """Probabilities for any number of images, on the CPU."""
        return torch.cat(
            [self.guess(part.to(self.head.weight.device)).cpu() for part in pixels.split(batch_size)]
        )


class Supervised(Method):
    """Cross-entropy on people's labels, and on the surest guesses of a teacher if there is one."""

    def setup(self) -> None:
        self.task = task_of(self.examples)
        self.classifier = Classifier(self.network, self.examples.class_count, self.task.outputs)
        classes, chances = self.task.drawn_from(self.examples)
        self.target_classes, self.target_chances = nn.Buffer(classes.clone()), nn.Buffer(chances)

    def losses(self) -> Losses:
        images, targets = self.labeled_batch()
        return {"labeled": self.task.loss(self.classifier(images)[0], targets)}

    def after_step(self) -> None:
        if isinstance(policy := self.augment.policy, CTAugment):
            images, classes = self._draw(_PROBES)
            probes, bins = policy.probe(self.augment.weak(images))
            policy.learn(bins, self.task.right_chance(self.classifier.guess(probes), classes))

    def predict(self, pixels: Tensor) -> Tensor:
        return self.classifier.predict(pixels)

    def labeled_view(self, images: Tensor) -> Tensor:
        return self.augment.strong(images)

    def labeled_batch(self) -> tuple[Tensor, Tensor]:
        """Augmented images, and their targets as probabilities."""
        images, classes = self._draw(self.batch_size)
        views, targets = self.labeled_view(images), self.task.encoded(classes, self.examples.class_count)
        return mixup(views, targets, _MIXUP_ALPHA) if self.recipe.mixup else (views, targets)

    def _draw(self, count: int) -> tuple[Tensor, Tensor]:
        rows = self.target_chances.cpu().multinomial(count, replacement=True)
        return self.images(rows), self.target_classes[rows.to(self.target_classes.device)]


class SemiSupervised(Supervised):
    """Adds a term on unlabeled images, once the labels have given the network something to go by."""

    unlabeled_from: ClassVar[float] = 0.15

    def losses(self) -> Losses:
        # A teacher's guesses take longer to learn than a few labels, and steps on them alone cost far less.
        start = self.unlabeled_from * (1 if self.examples.guesses is None else 2)
        if not self.recipe.unlabeled_weight or self.progress < start:
            return super().losses()
        images, targets = self.labeled_batch()
        rows = self.random_rows(self.batch_size * self.recipe.unlabeled_ratio)
        labeled, unlabeled = self.both_losses(images, targets, rows)
        return {"labeled": labeled, "unlabeled": self.recipe.unlabeled_weight * unlabeled}

    def both_losses(self, images: Tensor, targets: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        """For a labeled batch and the rows of an unlabeled one."""
        raise NotImplementedError

    def labeled_view(self, images: Tensor) -> Tensor:
        return self.augment.weak(images)
