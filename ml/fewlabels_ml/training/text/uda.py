import torch
from torch import Tensor

from fewlabels_ml.training.losses import divergences, sharpened
from fewlabels_ml.training.method import Losses, SemiSupervised
from fewlabels_ml.training.methods.uda import TEMPERATURE, THRESHOLD
from fewlabels_ml.training.text.finetune import Finetune
from fewlabels_ml.training.text.passages import passage, unpacked
from fewlabels_ml.training.text.word_replacement import WordReplacement


class Uda(Finetune):
    """A sure guess about a text, sharpened, is the target for a changed copy of it (Xie et al., 2020).

    With several labels, each class is a question of its own.
    """

    def setup(self) -> None:
        super().setup()
        self.replace_words = WordReplacement(map(passage, self.texts))
        given = self.examples.paraphrases
        every = [] if given is None else unpacked(given)
        self.paraphrased = [(passage(text), own) for text, own in zip(self.texts, every, strict=False) if own]

    def losses(self) -> Losses:
        if not self.recipe.unlabeled_weight or self.progress < SemiSupervised.unlabeled_from:
            return super().losses()
        passages, targets = self.labeled_passages()
        plain, changed = self.pairs(self.batch_size * self.recipe.unlabeled_ratio)
        guesses, logits = self.guess(plain), self.logits(passages + changed)
        return {
            "labeled": self.task.loss(logits[: len(passages)], targets),
            "unlabeled": self.recipe.unlabeled_weight * self.consistency(logits[len(passages) :], guesses),
        }

    def pairs(self, count: int) -> tuple[list[str], list[str]]:
        """Passages and their changed copies. Up to half of those are paraphrases."""
        pairs = [self.paraphrased[at] for at in torch.randperm(len(self.paraphrased))[: count // 2].tolist()]
        pairs += [
            (own, self.replace_words(own)) for own in self.passages(self.random_rows(count - len(pairs)))
        ]
        return [plain for plain, _ in pairs], [changed for _, changed in pairs]

    def consistency(self, logits_nc: Tensor, guesses_nc: Tensor) -> Tensor:
        logits, guesses = self.task.question_logits(logits_nc), self.task.outputs.questions(guesses_nc)
        logits, guesses = logits.flatten(0, 1), guesses.flatten(0, 1)
        is_sure = guesses.amax(1) >= (self.recipe.threshold or THRESHOLD)
        return (divergences(logits, sharpened(guesses, TEMPERATURE)) * is_sure).sum() / len(logits_nc)
