from fewlabels_ml.training.method import Supervised


class Finetune(Supervised):
    """Labels alone. The backbone learns slowly, since a few labels would soon undo its pretraining."""

    rate_scale = 0.2
