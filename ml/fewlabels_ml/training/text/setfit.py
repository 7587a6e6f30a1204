"""Names carry the axis order: n texts of a batch, m texts with a target, c classes."""

import torch
from torch import Tensor, nn

from fewlabels_ml.heads.labels import NO, YES
from fewlabels_ml.training.method import Losses
from fewlabels_ml.training.text.on_texts import LabeledTexts


class SetFit(LabeledTexts):
    """The cosine of two texts is to be 1 if they share a class, and else 0 (Tunstall et al., 2022).

    Every two texts of a batch are a pair. The classifier is fitted afterwards, as for any other view.
    """

    rate_scale = 2.0

    def setup(self) -> None:
        super().setup()
        self.classifier.head.requires_grad_(False)
        self.taught = nn.Buffer(self.target_chances.nonzero()[:, 0], persistent=False)

    def losses(self) -> Losses:
        anchors = self.drawn(max(2, self.batch_size // 2))
        rows = torch.cat([anchors, self.partners(anchors)])
        summaries_nd = self.summaries(self.passages(rows))
        classes = self.classes_of(rows)
        with torch.autocast(summaries_nd.device.type, enabled=False):
            cosines_nn = summaries_nd @ summaries_nd.T
        others_nn = ~torch.eye(len(rows), dtype=torch.bool, device=classes.device)
        return {
            "alike": _mean_over((1 - cosines_nn).square(), share_a_class(classes, classes) & others_nn),
            "unlike": _mean_over(cosines_nn.square(), share_no_class(classes)),
        }

    def partners(self, anchors: Tensor) -> Tensor:
        """For each, a text that shares a class with it; itself if there is no other."""
        is_self_nm = anchors.to(self.taught.device)[:, None] == self.taught
        fits_nm = share_a_class(self.classes_of(anchors), self.classes_of(self.taught)) & ~is_self_nm
        chances_nm = torch.where(fits_nm.any(1, keepdim=True), fits_nm, is_self_nm).float()
        return self.taught.cpu()[chances_nm.cpu().multinomial(1)[:, 0]]


def share_a_class(first: Tensor, second: Tensor) -> Tensor:
    if first.ndim == 1:
        return first[:, None] == second
    return (first == YES).float() @ (second == YES).float().T > 0


def share_no_class(classes: Tensor) -> Tensor:
    """With several labels: one of the two has a class, and each is known to lack those of the other."""
    if classes.ndim == 1:
        return classes[:, None] != classes
    has_class_n = (classes == YES).any(1)
    may_share_nn = (classes == YES).float() @ (classes != NO).float().T > 0
    return ~may_share_nn & ~may_share_nn.T & (has_class_n[:, None] | has_class_n)


def _mean_over(values: Tensor, marks: Tensor) -> Tensor:
    return (values * marks).sum() / marks.sum().clamp(min=1)
