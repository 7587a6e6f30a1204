"""The training methods that an admin can start, and the options that each takes."""

from typing import Literal, NamedTuple

from fewlabels_core.errors import InvalidInput
from fewlabels_core.settings import Settings

Family = Literal[
    "quick",
    "transfer",
    "semi-supervised",
    "pretraining",
    "distillation",
    "few-shot",
    "domain",
    "several-views",
    "generative",
]
DEFAULT_METHOD = "fixmatch"
DEFAULT_MINUTES, MAX_MINUTES = 5.0, 7 * 24 * 60
CHAIN = "pretrain-finetune-distill"
# What a strong augmentation is made of.
OPERATIONS = (
    *("Sharpness", "AutoContrast", "Brightness", "Color", "Contrast", "Equalize", "Invert", "Posterize"),
    *("Solarize", "TranslateX", "TranslateY", "ShearX", "ShearY", "Rotate"),
)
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
_STRONG = ("augmentation", "cutout", "operations", "magnitude")
_LABELED = (*_NETWORK, *_STRONG, "mixup")
_SEMI = (*_NETWORK, *_STRONG, "teacher", "unlabeled_weight")
_UNMIXED = (*_SEMI, "mixup")
_ADAPTER = ("steps", "batch_size", "learning_rate")
_SEMI_ADAPTER = (*_ADAPTER, "unlabeled_weight")
# These learn on the encoder's embeddings, and end after this many steps if the time has not run out.
_ON_EMBEDDINGS, ADAPTER_STEPS = ("few-shot", "domain", "several-views", "generative"), 1500
# What a newcomer is offered.
USUAL_METHODS = ("fixmatch", "head", "finetune", "distill")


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
    "gamma-model": TrainingMethod(
        "semi-supervised", "Learns to get an image's clean scores back from noisy ones.", _UNMIXED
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
    "augmentation-search": TrainingMethod(
        "transfer",
        "Tries six augmentations on held-out labels, then fine-tunes with the best. Wants a hundred labels.",
        _NETWORK,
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
    "matching": TrainingMethod(
        "few-shot",
        "Learns from other projects to classify by likeness to a few labels.",
        ("steps", "learning_rate", "from_projects"),
    ),
    "maml": TrainingMethod(
        "few-shot",
        "Learns from other projects how to adapt to a few labels in three steps.",
        ("steps", "learning_rate", "from_projects"),
    ),
    "dann": TrainingMethod(
        "domain", "Makes a domain without labels look like those that have them.", (*_SEMI_ADAPTER, "domain")
    ),
    "co-training": TrainingMethod(
        "several-views", "The encoder and a second one teach each other.", (*_SEMI_ADAPTER, "backbone")
    ),
    "tri-training": TrainingMethod(
        "several-views", "Three classifiers teach each other what two of them agree on.", _SEMI_ADAPTER
    ),
    "m1": TrainingMethod(
        "generative", "Compresses the embeddings with an autoencoder, with no labels.", _ADAPTER
    ),
    "m2": TrainingMethod("generative", "Learns to generate each class's embeddings.", _SEMI_ADAPTER),
    "gan": TrainingMethod(
        "generative", "Tells the classes from each other and from made-up embeddings.", _SEMI_ADAPTER
    ),
    "flow": TrainingMethod(
        "generative", "Learns how likely each embedding is, and so also finds outliers.", _SEMI_ADAPTER
    ),
}


def needs_labels(method: str) -> bool:
    return TRAINING_METHODS[method].family not in ("pretraining", "few-shot") and method != "m1"


def is_on_embeddings(method: str) -> bool:
    return TRAINING_METHODS[method].family in _ON_EMBEDDINGS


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
