"""The training methods that an admin can start. What each does is in `fewlabels_ml.training`, by its name."""

from functools import partial
from typing import Any, Literal, NamedTuple

from fewlabels_core.catalog import POOL_ENCODERS
from fewlabels_core.errors import InvalidInput
from fewlabels_core.projects.encoders import vectors_key
from fewlabels_core.projects.framing import Framing
from fewlabels_core.settings import MULTILINGUAL, SENTENCE, Settings
from fewlabels_core.tables import Project
from fewlabels_core.tables.project_parts import IMAGE, TEXT, Media
from fewlabels_core.text.wording import worded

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
DEFAULT_METHODS: dict[Media, str] = {IMAGE: "fixmatch", TEXT: "setfit"}
DEFAULT_MINUTES, MAX_MINUTES = 5.0, 7 * 24 * 60
# A method on the embeddings ends after this many steps, if the time has not run out.
ADAPTER_STEPS = 1500
# What a strong augmentation is made of.
OPERATIONS = (
    *("Sharpness", "AutoContrast", "Brightness", "Color", "Contrast", "Equalize", "Invert", "Posterize"),
    *("Solarize", "TranslateX", "TranslateY", "ShearX", "ShearY", "Rotate"),
)
# Every method takes these.
COMMON_OPTIONS = ("method", "minutes", "promote", "seed")

_ADAPTER = ("steps", "batch_size", "learning_rate")
_NETWORK = ("backbone", "pretrained", "start_from", "image_size", *_ADAPTER, "swa")
_STRONG = ("augmentation", "cutout", "operations", "magnitude")
_LABELED = (*_NETWORK, *_STRONG, "mixup")
_SEMI = (*_NETWORK, *_STRONG, "teacher", "unlabeled_weight")
_UNMIXED = (*_SEMI, "mixup")
_SEMI_ADAPTER = (*_ADAPTER, "unlabeled_weight")
_TEXT_NETWORK = ("backbone", "start_from", *_ADAPTER, "swa")


class TrainingMethod(NamedTuple):
    family: Family
    description: str
    options: tuple[str, ...]
    # Offered to a newcomer.
    usual: bool = False
    # It copies a teacher, which it cannot do without, into a small network.
    is_student: bool = False
    # It can learn where an image has several labels.
    multi_label: bool = False

    @property
    def trains_adapter(self) -> bool:
        """On the embeddings, so that it suits any medium and leaves no network to start from."""
        return self.family != "quick" and "start_from" not in self.options


# Families whose methods take the same options, unless they say otherwise.
_quick = partial(TrainingMethod, "quick", options=("backbone", "image_size"), multi_label=True)
_semi = partial(TrainingMethod, "semi-supervised", options=_UNMIXED)
_transfer = partial(TrainingMethod, "transfer", options=_LABELED)
_pretraining = partial(TrainingMethod, "pretraining", options=_NETWORK, multi_label=True)
_few_shot = partial(TrainingMethod, "few-shot", options=("steps", "learning_rate", "from_projects"))
_generative = partial(TrainingMethod, "generative", options=_SEMI_ADAPTER)

TRAINING_METHODS = {
    "head": _quick("Fits a small classifier, and trains no network. Takes seconds.", usual=True),
    "label-propagation": _quick(
        "Spreads the labels to similar images, and learns from those too. Takes seconds."
    ),
    "fixmatch": _semi(
        "A network learns from the current model, then from its own sure guesses about distorted images.",
        options=(*_UNMIXED, "threshold"),
        usual=True,
        multi_label=True,
    ),
    "freematch": _semi("FixMatch that works out for each class how sure a guess must be."),
    "uda": _semi("FixMatch with softer guesses.", options=(*_UNMIXED, "threshold")),
    "pseudo-label": _semi(
        "Treats the network's sure guesses as labels.", options=(*_UNMIXED, "threshold", "offline")
    ),
    "entropy-min": _semi(
        "Pushes the network to make up its mind.", options=(*_UNMIXED, "mutual_information")
    ),
    "pi-model": _semi("Makes two views of an image agree."),
    "temporal-ensembling": _semi("Makes each prediction agree with the image's earlier ones."),
    "mean-teacher": _semi("Makes the network agree with an average of its earlier selves."),
    "gamma-model": _semi("Learns to get an image's clean scores back from noisy ones."),
    "vat": _semi("Makes predictions withstand the small change that harms them most."),
    "mixmatch": _semi("Learns from blends of labeled and unlabeled images.", options=_SEMI),
    "remixmatch": _semi(
        "MixMatch with strong distortions and guesses that keep the classes' sizes.", options=_SEMI
    ),
    "finetune": _transfer(
        "Adapts a whole pretrained network to the labels. Wants hundreds of them.",
        usual=True,
        multi_label=True,
    ),
    "lora": _transfer(
        "Adapts a pretrained network through a few added weights. Suits large backbones.",
        options=(*_LABELED, "lora_rank"),
        multi_label=True,
    ),
    "augmentation-search": _transfer(
        "Tries six augmentations on held-out labels, then fine-tunes with the best. Wants a hundred labels.",
        options=_NETWORK,
    ),
    "simclr": _pretraining("Learns to tell the pool's images apart, with no labels. Suits unusual pools."),
    "moco": _pretraining("Like SimCLR, and made for small batches."),
    "rotation": _pretraining("Learns which way is up, with no labels. Needs images that have an up."),
    "masked-patches": _pretraining("Learns to paint in hidden patches, with no labels. Needs long runs."),
    "distill": TrainingMethod(
        "distillation",
        "Copies the current model into a small, fast network.",
        (*_NETWORK, "teacher"),
        usual=True,
        is_student=True,
        multi_label=True,
    ),
    "pretrain-finetune-distill": TrainingMethod(
        "distillation",
        "SimCLR on the pool, then fine-tuning on the labels, then a small copy of the result.",
        (*_LABELED, "student"),
        multi_label=True,
    ),
    "matching": _few_shot("Learns from other projects to classify by likeness to a few labels."),
    "maml": _few_shot("Learns from other projects how to adapt to a few labels in three steps."),
    "dann": TrainingMethod(
        "domain", "Makes a domain without labels look like those that have them.", (*_SEMI_ADAPTER, "domain")
    ),
    "co-training": TrainingMethod(
        "several-views", "The encoder and a second one teach each other.", (*_SEMI_ADAPTER, "backbone")
    ),
    "tri-training": TrainingMethod(
        "several-views", "Three classifiers teach each other what two of them agree on.", _SEMI_ADAPTER
    ),
    "m1": _generative(
        "Compresses the embeddings with an autoencoder, with no labels.", options=_ADAPTER, multi_label=True
    ),
    "m2": _generative("Learns to generate each class's embeddings."),
    "gan": _generative("Tells the classes from each other and from made-up embeddings."),
    "flow": _generative("Learns how likely each embedding is, and so also finds outliers."),
}


def _for_texts(name: str, **changes: Any) -> TrainingMethod:
    about = TRAINING_METHODS[name]
    return about._replace(description=worded(about.description, TEXT), **changes)


TEXT_METHODS = {
    "head": _for_texts("head", options=("backbone",)),
    "label-propagation": _for_texts("label-propagation", options=("backbone",)),
    "setfit": _transfer(
        "Draws texts of one class together, and pushes the others apart (contrastive pairs, as in SetFit).",
        options=(*_TEXT_NETWORK, "teacher"),
        usual=True,
        multi_label=True,
    ),
    "uda": _semi(
        "A network learns from the current model, then to answer alike when unimportant words change.",
        options=(*_TEXT_NETWORK, "teacher", "unlabeled_weight", "threshold", "back_translation"),
        usual=True,
        multi_label=True,
    ),
    "finetune": _for_texts("finetune", options=_TEXT_NETWORK),
    "masked-language": _pretraining(
        "Learns to fill in hidden words, with no labels. Suits pools with a jargon of their own.",
        options=_TEXT_NETWORK,
    ),
} | {name: _for_texts(name) for name, about in TRAINING_METHODS.items() if about.trains_adapter}
METHODS_FOR: dict[Media, dict[str, TrainingMethod]] = {IMAGE: TRAINING_METHODS, TEXT: TEXT_METHODS}
# A name that both media have is of the same family in both.
FAMILIES = {name: about.family for methods in METHODS_FOR.values() for name, about in methods.items()}


def is_quick(method: str) -> bool:
    return FAMILIES[method] == "quick"


def check_method(method: str, is_multi_label: bool, media: Media = IMAGE) -> None:
    methods = METHODS_FOR[media]
    fitting = ", ".join(name for name, each in methods.items() if each.multi_label or not is_multi_label)
    if method not in methods:
        raise InvalidInput(f"{method} cannot learn from {media}s. Choose from {fitting}.")
    if is_multi_label and not methods[method].multi_label:
        cause = worded("needs one class an image, and this project allows several", media)
        raise InvalidInput(f"{method} {cause}. Choose from {fitting}.")


def registered_backbones(settings: Settings, media: Media) -> list[str]:
    of_images = dict.fromkeys([*settings.backbones, settings.encoder])
    return list(settings.offered_text_encoders if media == TEXT else of_images)


def own_text_backbone(project: Project) -> str | None:
    """The pretrained one among a text project's encoders; of several, a sentence encoder."""
    names = Framing.of(project.model.framing).encoders
    pretrained = [name for name in names if name not in POOL_ENCODERS and not vectors_key(name)]
    return min(pretrained, key=lambda name: name not in (SENTENCE, MULTILINGUAL), default=None)


def check_backbone(name: str, settings: Settings, media: Media) -> None:
    """A request may only choose: it never makes a worker download or open anything else."""
    if name not in (known := registered_backbones(settings, media)):
        variable = "LANGUAGE_MODELS" if media == TEXT else "BACKBONES"
        raise InvalidInput(
            f"The backbone {name!r} is not registered. Choose from {', '.join(known)}, "
            f"or start fewlabels with it in FEWLABELS_{variable}."
        )
