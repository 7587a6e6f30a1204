"""Value of information (Kapoor et al., 2007): how many mistakes on the pool a label is expected to remove.

Names carry the axis order: n candidates, m images of the pool, k posterior samples, c and y classes.
"""

import numpy as np
from torch import Tensor

from fewlabels_ml.heads.posterior import Posterior
from fewlabels_ml.statistics.information import likeliest_outcomes
from fewlabels_ml.strategies.candidates import Batch, Candidates
from fewlabels_ml.strategies.coverage import greedy_cover

# Two images' labels are only faintly related, and few samples would drown that in noise.
_SAMPLES = 256
_DOUBTFUL_IMAGES = 512
_LIKELY_CLASSES = 3


def risk_drop(asked_nky: Tensor, pool_mkc: Tensor) -> Tensor:
    """[n, m]: how much less likely the best guess for image m is to be wrong once label n is known."""
    (count, samples, answers), (images, _, classes) = asked_nky.shape, pool_mkc.shape
    joint = asked_nky.transpose(1, 2).flatten(0, 1) @ pool_mkc.transpose(0, 1).flatten(1) / samples
    right_after_nm = joint.view(count, answers, images, classes).amax(3).sum(1)
    return (right_after_nm - pool_mkc.mean(1).amax(1)).clamp_(min=0)


def pick_voi(candidates: Candidates, posterior: Posterior, count: int) -> Batch:
    """Among the images with the smallest margins: one label changes no guess for the others."""
    outputs = posterior.outputs
    # The work grows with the questions, and with the square of the images.
    affordable = round(_DOUBTFUL_IMAGES / len(outputs.questions(posterior.scores[0])) ** 0.5)
    size = min(max(min(affordable, posterior.affordable(_SAMPLES)), count), int(candidates.open.sum()))
    positions = np.array([at for at, _ in candidates.best(-outputs.margins(posterior.scores), size, "")])
    probs_nkc = posterior.sample(positions, candidates.asked, candidates.new_seed(), _SAMPLES)
    worth_nm = probs_nkc.new_zeros(size, size)
    for question_nkc in outputs.questions(probs_nkc).unbind(2):
        answers_nky = likeliest_outcomes(question_nkc, _LIKELY_CLASSES)
        worth_nm += risk_drop(answers_nky, answers_nky[:, :, :_LIKELY_CLASSES])
    picks = greedy_cover(candidates, positions, worth_nm, count)
    return [(position, "informative") for position in picks]
