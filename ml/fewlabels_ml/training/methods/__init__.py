"""A file for each training method."""

from fewlabels_ml.training.method import Method
from fewlabels_ml.training.methods.distill import Distill
from fewlabels_ml.training.methods.entropy_min import EntropyMin
from fewlabels_ml.training.methods.finetune import Finetune
from fewlabels_ml.training.methods.fixmatch import FixMatch
from fewlabels_ml.training.methods.freematch import FreeMatch
from fewlabels_ml.training.methods.lora import Lora
from fewlabels_ml.training.methods.masked_patches import MaskedPatches
from fewlabels_ml.training.methods.mean_teacher import MeanTeacher
from fewlabels_ml.training.methods.mixmatch import MixMatch
from fewlabels_ml.training.methods.moco import MoCo
from fewlabels_ml.training.methods.pi_model import PiModel
from fewlabels_ml.training.methods.pseudo_label import PseudoLabel
from fewlabels_ml.training.methods.remixmatch import ReMixMatch
from fewlabels_ml.training.methods.rotation import Rotation
from fewlabels_ml.training.methods.simclr import SimCLR
from fewlabels_ml.training.methods.temporal_ensembling import TemporalEnsembling
from fewlabels_ml.training.methods.uda import Uda
from fewlabels_ml.training.methods.vat import Vat

METHODS: dict[str, type[Method]] = {
    "finetune": Finetune,
    "lora": Lora,
    "fixmatch": FixMatch,
    "freematch": FreeMatch,
    "pseudo-label": PseudoLabel,
    "entropy-min": EntropyMin,
    "pi-model": PiModel,
    "temporal-ensembling": TemporalEnsembling,
    "mean-teacher": MeanTeacher,
    "uda": Uda,
    "vat": Vat,
    "mixmatch": MixMatch,
    "remixmatch": ReMixMatch,
    "simclr": SimCLR,
    "moco": MoCo,
    "rotation": Rotation,
    "masked-patches": MaskedPatches,
    "distill": Distill,
}
