"""The short description that travels with an exported model."""

import re
from typing import Any, NamedTuple

from fewlabels_core.catalog import POOL_ENCODERS
from fewlabels_core.media.stretch import Stretch
from fewlabels_core.projects.encoders import parts_in, shown
from fewlabels_core.projects.framing import EVERYTHING
from fewlabels_core.settings import model_name
from fewlabels_core.tables import ModelVersion, Project, TrainedNetwork
from fewlabels_core.taxonomy.readout import APPLIES, Readout
from fewlabels_core.taxonomy.tree import NO_PARENT, SURE
from fewlabels_core.text.wording import worded
from fewlabels_ml.export import Frame, Standalone, TextStandalone
from fewlabels_worker.embedding import PART_NAMES, Embedder

_CARD = """\
# {project}, model {number}

An image classifier exported from fewlabels. Made on {date} by `{method}`, from {labels:,} labels.

- Networks: {networks}. Their licences apply to these files too.
- Classes: {class_count:,}, [listed below](#classes) and in the files' metadata.

## Accuracy

{accuracy}

## Use

```python
import json, numpy, onnxruntime
{imports}

session = onnxruntime.InferenceSession("model.onnx")
metadata = session.get_modelmeta().custom_metadata_map
classes, outcomes = json.loads(metadata["classes"]), json.loads(metadata["outcomes"])
{running}
{reading}

{inputs}
`model.safetensors` holds the same model for PyTorch: see `fewlabels_ml.export.load_standalone`.
{stretches}
## Limits

- {probabilities}
- {unsure}
- {none}
- The accuracy holds for images like the project's, and measures agreement with the people who labeled them.
  An `unsure` answer counts there as its likeliest class.
- It holds feature vectors of {anchors:,} of the project's images, but {lacks}

## Classes

{classes}
"""
_RUNS_A_PICTURE = """\
image = ImageOps.exif_transpose(Image.open("photo.jpg")).convert("RGB")
[probabilities], [outcome] = session.run(None, {"pixels": numpy.asarray(image)[None]})"""
_RUNS_A_TEXT = """\
tokenizers = {name: Tokenizer.from_str(each) for name, each in json.loads(metadata["tokenizers"]).items()}

text = "Put your own text here."
tokens = {name: each.encode(text, add_special_tokens=False).ids for name, each in tokenizers.items()}
[probabilities], [outcome] = session.run(None, {name: numpy.int64(ids) for name, ids in tokens.items()})"""
_TAKES_A_TEXT = """\
The input is one text's tokens under each tokenizer. The file reads a long text in windows, to its end."""
_HAS_NO_TEXTS = "neither the texts nor their names.\n  Such vectors can give away much of what a text says."
_HAS_WORDS = """
- An encoder that was fitted on the pool lists the pool's words, names and numbers among them."""
_ONE_CLASS = """\
print(classes[probabilities.argmax()], probabilities.max(), outcomes[outcome])
```

Trust the class only if the outcome is `class`. With `none`, the image looks like those that people answered
"none of these". With `unsure`, it is unlike the project's images, and a person should look at it."""
_SEVERAL_LABELS = f"""\
print([name for name, chance in zip(classes, probabilities) if chance >= {APPLIES}], outcomes[outcome])
```

Each class has a probability of its own. With the outcome `none`, no class applies. With `unsure`, the image
is unlike the project's, and a person should look at it. In the accuracy, an image is right only if every
class is."""
_TREE = f"""

The classes form a tree, and the metadata `parents` has each one's parent, or -1. A parent's output is the
chance of no child in particular, so add those below it. `fewlabels predict --model` does that, and answers
with the deepest class that reaches {SURE}."""
_SHARED = (
    "The probabilities are shared among the classes, so they can be high for an image that belongs to none."
)
_APART = "It never names a class that had no label, and a class with few labels is missed more often."
_SOME_COPIES = (
    "{copies:,} of them have a near-copy among the images that taught the model, which makes the pool easier "
    "than new images. For the first figure, they were scored by heads fitted without those copies."
)
_ALL_COPIES = (
    "**The accuracy on new images is not known, and may be much lower.** Each of these has a near-copy among "
    "the images that taught the model, and none could be scored without it."
)
_CAN_BE_UNSURE = "A new kind of thing that looks like the project's images may not come out as `unsure`."
_IS_NEVER_UNSURE = "It is never `unsure`: the release that made it could not tell. Export a newer version."
_CAN_SAY_NONE = 'It says `none` only of the kinds of image that were answered "none of these".'
_NONE_APPLIES = "It says `none` whenever no class applies, also of a kind of image that it has not learned."
_NEVER_SAYS_NONE = 'It never says `none`: it has not learned from any answer "none of these".'
_DEEP_IMAGES = """
It learned from deep images, which `fewlabels predict --model` turns into such bytes as the project did. To do
that yourself, scale each band from its low end (0) to its high end (255). One band is grey, and two are red,
green and the first again. The metadata `stretches` holds the same, with bands from 0.

"""
# All that some renderer takes for HTML, emphasis, a link, a table, mathematics or a template.
_MARKUP = re.compile(r"[&<>\\`*\[\]{}|~^$#@:]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.", re.IGNORECASE)


class _OfTheMedium(NamedTuple):
    networks: str
    imports: str
    running: str
    inputs: str
    lacks: str
    stretches: str = ""


def model_card(
    project: Project,
    version: ModelVersion,
    trained: TrainedNetwork | None,
    readout: Readout,
    standalone: Standalone | TextStandalone,
    measured: dict[str, Any],
    embedder: Embedder,
) -> str:
    parts = dict(standalone.head.named_buffers())
    own = trained.recipe.get("student", trained.recipe.get("backbone", "")) if trained else ""
    if isinstance(standalone, TextStandalone):
        about = _of_texts(standalone, embedder, trained.recipe.get("backbone_model", own) if trained else "")
    else:
        about = _of_images(standalone, embedder, own)
    classes, is_tree = [named.name for named in project.outputs_of(version)], not readout.taxonomy.is_flat
    says_none = _CAN_SAY_NONE if "none" in parts else _NEVER_SAYS_NONE
    sentences = {
        "reading": _SEVERAL_LABELS if readout.is_multi_label else _ONE_CLASS + _TREE * is_tree,
        "probabilities": _APART if readout.is_multi_label else _SHARED,
        "accuracy": _accuracy(measured["accuracy"], measured["accuracy_on_new_images"]),
        "unsure": _CAN_BE_UNSURE if "limits" in parts else _IS_NEVER_UNSURE,
        "none": _NONE_APPLIES if readout.is_multi_label else says_none,
    }
    return worded(_CARD, project.pool.media).format(
        **{name: worded(each, project.pool.media) for name, each in sentences.items()},
        **about._asdict(),
        project=_as_text(project.name),
        number=version.number,
        date=version.created_at.date(),
        method=trained.method if trained else version.method,
        labels=version.label_count,
        class_count=len(classes),
        classes=_class_table(classes, readout.parents.tolist() if is_tree else []),
        anchors=standalone.head.pool_items,
    )


def _of_images(standalone: Standalone, embedder: Embedder, backbone: str) -> _OfTheMedium:
    names = {name: _as_text(model_name(part.source or backbone)) for name, part in embedder.parts.items()}
    networks = (
        f"{names[name]}, at {each.network.blueprint.side} pixels"
        for name, each in standalone.encoders.items()
    )
    stretches = embedder.framing.stretches
    return _OfTheMedium(
        networks="; ".join(networks) + _framing(standalone.frame),
        imports="from PIL import Image, ImageOps",
        running=_RUNS_A_PICTURE,
        inputs="The input is upright RGB bytes of any size; the file crops and scales them itself.",
        lacks="no pictures or file names.",
        stretches=_DEEP_IMAGES + "".join(map(_stretch, stretches)) if stretches else "",
    )


def _of_texts(standalone: TextStandalone, embedder: Embedder, backbone: str) -> _OfTheMedium:
    chosen = dict(zip(PART_NAMES, shown(parts_in(embedder.version)), strict=False))
    fitted = {name for name in standalone.encoders if chosen.get(name) in POOL_ENCODERS}

    def described(name: str) -> str:
        if name in fitted:
            return f"{chosen[name]}, fitted on the pool"
        source = embedder.parts[name].source
        window = f"in windows of {standalone.encoders[name].blueprint.side} tokens"
        return f"{_as_text(model_name(source or backbone))}, {'' if source else 'trained further, '}{window}"

    return _OfTheMedium(
        networks="; ".join(map(described, standalone.encoders)),
        imports="from tokenizers import Tokenizer",
        running=_RUNS_A_TEXT,
        inputs=_TAKES_A_TEXT,
        lacks=_HAS_NO_TEXTS + _HAS_WORDS * bool(fitted),
    )


def _class_table(classes: list[str], parents: list[int]) -> str:
    rows = [[str(output), _as_text(name)] for output, name in enumerate(classes)]
    for row, parent in zip(rows, parents, strict=False):
        row.append("" if parent == NO_PARENT else rows[parent][1])
    header = ["output", "class", *["parent"] * bool(parents)]
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])


def _as_text(name: str) -> str:
    """By character references, since renderers differ in what a backslash escapes."""
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", name)


def _stretch(stretch: Stretch) -> str:
    shown = zip(stretch.bands, stretch.ranges, strict=True)
    bands = "; ".join(f"band {band + 1} from {low:.9g} to {high:.9g}" for band, (low, high) in shown)
    has_windows = stretch.automatic and stretch.layout.startswith("dicom")
    return f"- `{stretch.layout}`: {bands}{', unless the file has a window' if has_windows else ''}\n"


def _framing(frame: Frame) -> str:
    left, top, right, bottom = frame.region
    region = f", on the picture from {left:.0%} to {right:.0%} across and {top:.0%} to {bottom:.0%} down"
    tiles = f", in {frame.tiles} by {frame.tiles} tiles"
    return (region if tuple(frame.region) != EVERYTHING else "") + (tiles if frame.tiles > 1 else "")


def _accuracy(in_pool: dict[str, Any] | None, on_new: dict[str, Any] | None) -> str:
    if in_pool is None:
        return "Not measured: no spot checks were answered that this model can be scored on."
    figures = {
        "**New images**": on_new,
        "The rest of the project's pool, with `model.onnx`": in_pool["exported"],
        "The rest of the project's pool, in the service": in_pool["service"],
    }
    rows = [
        f"| {name} | {found['estimate']:.1%} | {found['low']:.1%} to {found['high']:.1%} |"
        for name, found in figures.items()
        if found
    ]
    checks = in_pool["service"]["audited"]
    heading = f"On {checks:,} random images whose labels trained and chose nothing:"
    return "\n".join(
        [
            heading,
            "",
            "| | accuracy | 95% interval |",
            "|---|---|---|",
            *rows,
            "",
            _about_copies(checks, on_new),
        ]
    )


def _about_copies(checks: int, on_new: dict[str, Any] | None) -> str:
    if on_new is None:
        return _ALL_COPIES
    if not on_new["near_copies"]:
        return "None of them has a near-copy among the images that taught the model."
    text = _SOME_COPIES.format(copies=on_new["near_copies"])
    if left_out := checks - on_new["audited"]:
        text += f" For {left_out:,} that was not possible, and they are left out of it."
    return text
