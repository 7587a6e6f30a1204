"""A file for each training method."""

from fewlabels_ml.training.method import Method
from fewlabels_ml.training.methods.co_training import CoTraining
from fewlabels_ml.training.methods.dann import Dann
from fewlabels_ml.training.methods.distill import Distill
from fewlabels_ml.training.methods.entropy_min import EntropyMin
from fewlabels_ml.training.methods.finetune import Finetune
from fewlabels_ml.training.methods.fixmatch import FixMatch
from fewlabels_ml.training.methods.flow import Flow
from fewlabels_ml.training.methods.freematch import FreeMatch
from fewlabels_ml.training.methods.gamma_model import GammaModel
from fewlabels_ml.training.methods.gan import Gan
from fewlabels_ml.training.methods.lora import Lora
from fewlabels_ml.training.methods.m1 import M1
from fewlabels_ml.training.methods.m2 import M2
from fewlabels_ml.training.methods.maml import Maml
from fewlabels_ml.training.methods.masked_patches import MaskedPatches
from fewlabels_ml.training.methods.matching import Matching
from fewlabels_ml.training.methods.mean_teacher import MeanTeacher
from fewlabels_ml.training.methods.mixmatch import MixMatch
from fewlabels_ml.training.methods.moco import MoCo
from fewlabels_ml.training.methods.pi_model import PiModel
from fewlabels_ml.training.methods.pseudo_label import PseudoLabel
from fewlabels_ml.training.methods.remixmatch import ReMixMatch
from fewlabels_ml.training.methods.rotation import Rotation
from fewlabels_ml.training.methods.simclr import SimCLR
from fewlabels_ml.training.methods.temporal_ensembling import TemporalEnsembling
from fewlabels_ml.training.methods.tri_training import TriTraining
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
    "gamma-model": GammaModel,
    "dann": Dann,
    "matching": Matching,
    "maml": Maml,
    "co-training": CoTraining,
    "tri-training": TriTraining,
    "m1": M1,
    "m2": M2,
    "gan": Gan,
    "flow": Flow,
}
