"""The training methods that an admin can start, and the options that each takes."""

from typing import Literal, NamedTuple

from fewlabels_core.errors import InvalidInput
from fewlabels_core.settings import Settings

Family = Literal["quick", "transfer", "semi-supervised", "pretraining", "distillation"]
DEFAULT_METHOD = "fixmatch"
DEFAULT_MINUTES, MAX_MINUTES = 5.0, 7 * 24 * 60
CHAIN = "pretrain-finetune-distill"
# Every method takes these.
COMMON_OPTIONS = ("method", "minutes", "promote", "seed")

_NETWORK = (
    "backbone",
    "pretrained",
    "start_from",
    "image_size",
    "steps",
    "batch_size",
    "learning_rate",
    "swa",
)
_STRONG = ("augmentation", "cutout")
_LABELED = (*_NETWORK, *_STRONG, "mixup")
_SEMI = (*_NETWORK, *_STRONG, "teacher", "unlabeled_weight")
_UNMIXED = (*_SEMI, "mixup")


class TrainingMethod(NamedTuple):
    family: Family
    description: str
    options: tuple[str, ...] = ()


TRAINING_METHODS = {
    "head": TrainingMethod(
        "quick", "Fits a small classifier on a frozen encoder. Takes seconds.", ("backbone", "image_size")
    ),
    "label-propagation": TrainingMethod(
        "quick",
        "Spreads the labels to similar images, and learns from those too. Takes seconds.",
        ("backbone", "image_size"),
    ),
    "fixmatch": TrainingMethod(
        "semi-supervised",
        "A network learns from the current model, then from its own sure guesses about distorted images.",
        (*_UNMIXED, "threshold"),
    ),
    "freematch": TrainingMethod(
        "semi-supervised", "FixMatch that works out for each class how sure a guess must be.", _UNMIXED
    ),
    "uda": TrainingMethod("semi-supervised", "FixMatch with softer guesses.", (*_UNMIXED, "threshold")),
    "pseudo-label": TrainingMethod(
        "semi-supervised", "Treats the network's sure guesses as labels.", (*_UNMIXED, "threshold", "offline")
    ),
    "entropy-min": TrainingMethod(
        "semi-supervised", "Pushes the network to make up its mind.", (*_UNMIXED, "mutual_information")
    ),
    "pi-model": TrainingMethod("semi-supervised", "Makes two views of an image agree.", _UNMIXED),
    "temporal-ensembling": TrainingMethod(
        "semi-supervised", "Makes each prediction agree with the image's earlier ones.", _UNMIXED
    ),
    "mean-teacher": TrainingMethod(
        "semi-supervised", "Makes the network agree with an average of its earlier selves.", _UNMIXED
    ),
    "vat": TrainingMethod(
        "semi-supervised", "Makes predictions withstand the small change that harms them most.", _UNMIXED
    ),
    "mixmatch": TrainingMethod(
        "semi-supervised", "Learns from blends of labeled and unlabeled images.", _SEMI
    ),
    "remixmatch": TrainingMethod(
        "semi-supervised", "MixMatch with strong distortions and guesses that keep the classes' sizes.", _SEMI
    ),
    "finetune": TrainingMethod(
        "transfer", "Adapts a whole pretrained network to the labels. Wants hundreds of them.", _LABELED
    ),
    "lora": TrainingMethod(
        "transfer",
        "Adapts a pretrained network through a few added weights. Suits large backbones.",
        (*_LABELED, "lora_rank"),
    ),
    "simclr": TrainingMethod(
        "pretraining",
        "Learns to tell the pool's images apart, with no labels. Suits unusual pools.",
        _NETWORK,
    ),
    "moco": TrainingMethod("pretraining", "Like SimCLR, and made for small batches.", _NETWORK),
    "rotation": TrainingMethod(
        "pretraining", "Learns which way is up, with no labels. Needs images that have an up.", _NETWORK
    ),
    "masked-patches": TrainingMethod(
        "pretraining", "Learns to paint in hidden patches, with no labels. Needs long runs.", _NETWORK
    ),
    "distill": TrainingMethod(
        "distillation", "Copies the current model into a small, fast network.", (*_NETWORK, "teacher")
    ),
    CHAIN: TrainingMethod(
        "distillation",
        "SimCLR on the pool, then fine-tuning on the labels, then a small copy of the result.",
        (*_LABELED, "student"),
    ),
}


def needs_labels(method: str) -> bool:
    return TRAINING_METHODS[method].family != "pretraining"


def is_quick(method: str) -> bool:
    return TRAINING_METHODS[method].family == "quick"


def registered_backbones(settings: Settings) -> list[str]:
    return list(dict.fromkeys([*settings.backbones, settings.encoder]))


def check_backbone(name: str, settings: Settings) -> None:
    """A request may only choose: it never makes a worker download or open anything else."""
    if name not in (known := registered_backbones(settings)):
        raise InvalidInput(
            f"The backbone {name!r} is not registered. Choose from {', '.join(known)}, "
            "or start fewlabels with it in FEWLABELS_BACKBONES."
        )
