from torch import Tensor

from fewlabels_ml.training.losses import divergences, sharpened
from fewlabels_ml.training.methods.fixmatch import WeakToStrong

TEMPERATURE, THRESHOLD = 0.4, 0.8


class Uda(WeakToStrong):
    """Like FixMatch, with a sharpened guess in place of a hard one (Xie et al., 2020)."""

    def consistency(self, logits_nc: Tensor, guesses_nc: Tensor) -> Tensor:
        sure_n = guesses_nc.amax(1) >= (self.recipe.threshold or THRESHOLD)
        return (divergences(logits_nc, sharpened(guesses_nc, TEMPERATURE)) * sure_n).mean()
