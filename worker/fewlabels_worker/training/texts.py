"""What a train job chooses and reads in a text project."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from fewlabels_core.errors import Unavailable
from fewlabels_core.jobs.kinds import Training
from fewlabels_core.pool.texts import texts_by_number
from fewlabels_core.settings import MULTILINGUAL, SENTENCE, model_name
from fewlabels_core.tables import TrainedNetwork
from fewlabels_core.training.methods import DEFAULT_MINUTES, TEXT_METHODS, is_quick, own_text_backbone
from fewlabels_ml.encoders import EncoderUnavailable
from fewlabels_ml.networks.adapter import ADAPTER_VIEWS
from fewlabels_ml.text.loading import load_text_encoder, load_text_network
from fewlabels_ml.text.network import TextNetwork
from fewlabels_ml.training import Examples
from fewlabels_ml.training.registry import needs_labels
from fewlabels_ml.training.sizes import default_text_sizes, enough_steps
from fewlabels_ml.training.text.back_translation import BackTranslation
from fewlabels_ml.training.text.passages import excerpts, packed, unpacked
from fewlabels_worker.models.project_state import ProjectState, Rows
from fewlabels_worker.runtime.run import Run
from fewlabels_worker.runtime.stages import report_stage
from fewlabels_worker.training.choices import Choices
from fewlabels_worker.training.examples import gather_examples
from fewlabels_worker.training.teachers import teacher_without_the_tests

Model = TypeVar("Model")
_CHUNK = 256
_TRANSLATING_SHARE, _MOST_PARAPHRASES = 0.4, 4096


class Texts:
    def choices(self, run: Run[Training], state: ProjectState) -> Choices:
        project, method = state.project, run.params.method
        backbone = run.params.backbone or own_text_backbone(project) or SENTENCE
        # What "sentence" stands for may change, and the model card must name it.
        source = model_name(run.backend.settings.offered_text_encoders.get(backbone, backbone))
        options: dict[str, Any] = {"backbone": backbone, "backbone_model": source}
        if project.pool.grouping:
            options["grouping"] = project.pool.grouping
        if run.params.network_id:
            with run.backend.read() as session:
                earlier = session.get_one(TrainedNetwork, run.params.network_id).recipe
            options |= {name: earlier[name] for name in ("backbone", "backbone_model")}
        asked = run.params.model_dump(exclude_unset=True)
        if not is_quick(method):
            sizes, takes = default_text_sizes(run.resources.device), TEXT_METHODS[method].options
            teacher = asked.get("teacher", "fast-loop" if "teacher" in takes else "none")
            uses_pool = teacher != "none" or "unlabeled_weight" in takes or not needs_labels(method)
            count = min(len(state.pool.numbers) if uses_pool else len(state.labels.rows), sizes.texts)
            options |= {
                "minutes": None if run.params.steps else DEFAULT_MINUTES,
                "steps": enough_steps(count, asked.get("batch_size", sizes.batch_size)),
                "batch_size": sizes.batch_size,
                "unlabeled_ratio": sizes.unlabeled_ratio,
                "frozen_share": sizes.frozen_share,
                "teacher": teacher,
            }
        return Choices(options | asked)

    def adapter_options(self, run: Run[Training], state: ProjectState) -> dict[str, Any]:
        options: dict[str, Any] = {"view": ADAPTER_VIEWS.index("object")}
        if "backbone" in TEXT_METHODS[run.params.method].options:
            options["backbone"] = MULTILINGUAL if own_text_backbone(state.project) == SENTENCE else SENTENCE
        return options

    def backbone(self, run: Run, choices: Choices, name: str) -> TextNetwork:
        return _loaded(run, name, load_text_network)

    def examples(
        self, run: Run[Training], state: ProjectState, choices: Choices, side: int
    ) -> tuple[Examples, Rows]:
        most = default_text_sizes(run.resources.device).texts
        teacher = teacher_without_the_tests(run, state, choices.options["teacher"])
        examples, labeled = gather_examples(state, run.params.seed, most, teacher, partial(_read, run))
        if choices.options.get("back_translation"):
            examples = replace(examples, paraphrases=_paraphrases(run, examples, choices))
        return examples, labeled

    def second_view(
        self, run: Run, state: ProjectState, choices: Choices, numbers: Rows
    ) -> NDArray[np.float16]:
        load = partial(load_text_encoder, device=run.resources.device)
        encoder = _loaded(run, choices.options["backbone"], load)
        return np.concatenate([encoder.embed(texts) for texts in _in_chunks(run, numbers)])


def _loaded(run: Run, name: str, load: Callable[[str, Path], Model]) -> Model:
    settings = run.backend.settings
    if (source := settings.offered_text_encoders.get(name)) is None:
        raise Unavailable(f"The backbone {name} is no longer offered in FEWLABELS_LANGUAGE_MODELS.")
    try:
        return load(source, settings.cache_dir)
    except EncoderUnavailable as error:
        raise Unavailable(f"{error} FEWLABELS_LANGUAGE_MODELS can name a folder with a model.") from error


def _in_chunks(run: Run, numbers: Rows) -> Iterator[list[str]]:
    for start in range(0, len(numbers), _CHUNK):
        run.check_claim()
        with run.backend.read() as session:
            texts = texts_by_number(session, run.project_id, numbers[start : start + _CHUNK].tolist())
        yield [excerpts(text) for text in texts]


def _read(run: Run, numbers: Rows, _label_count: int) -> dict[str, torch.Tensor]:
    texts = packed(text for chunk in _in_chunks(run, numbers) for text in chunk)
    return {"pixels": torch.arange(len(numbers)), "texts": texts}


def _paraphrases(run: Run[Training], examples: Examples, choices: Choices) -> torch.Tensor:
    """Of as many texts as there is time for, from the last: those are unlabeled, and in random order."""
    assert examples.texts is not None
    settings, texts = run.backend.settings, unpacked(examples.texts)
    with run.publish() as session:
        report_stage(run, session, "Translating there and back")
    try:
        paraphrase = BackTranslation(settings.translation_models, settings.cache_dir, run.resources.device)
    except EncoderUnavailable as error:
        raise Unavailable(f"{error} FEWLABELS_TRANSLATION_MODELS names the two models.") from error
    deadline = time.monotonic() + _TRANSLATING_SHARE * (choices.seconds or math.inf)
    # No step would read more.
    most = min(len(texts), _MOST_PARAPHRASES, choices.options["steps"] * choices.options["batch_size"])
    wanted, made = texts[::-1][:most], list[str]()
    while len(made) < most and (not made or time.monotonic() < deadline):
        run.check_claim()
        made += paraphrase(wanted[len(made) :][: paraphrase.batch_size], run.params.seed + len(made))
    return packed([""] * (len(texts) - len(made)) + made[::-1])
