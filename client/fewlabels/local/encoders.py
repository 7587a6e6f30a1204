"""`fewlabels encoders download`: the models that a machine without a network needs."""

import json
import shutil
from pathlib import Path
from typing import Annotated

import typer

from fewlabels.local.installation import plain_errors
from fewlabels.terminal.options import JsonOption
from fewlabels.terminal.output import Failure


def download(
    folder: Annotated[Path, typer.Argument(file_okay=False, help="The folder to carry over.")],
    text: Annotated[bool, typer.Option("--text", help="Also the model for search by text (1.5 GB).")] = False,
    also: Annotated[
        list[str] | None, typer.Option(help="Another model's name, or multilingual; may be repeated.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Save the encoders and backbones that the settings name, for a machine without a network."""
    from fewlabels_core.settings import load_settings
    from fewlabels_core.storage.disk_space import require_room
    from fewlabels_ml.encoders.download import cached_folder
    from fewlabels_ml.encoders.model_files import TOKENIZER_FILE

    with plain_errors():
        settings, folder, saved = load_settings(), folder.expanduser().resolve(), {}
        for_texts = settings.offered_text_encoders
        names = [settings.encoder, *settings.encoders, *settings.backbones]
        names += [] if _is_folder(settings.sentence_encoder) else [settings.sentence_encoder]
        names += [for_texts.get(name, name) for name in also or ()]
        wanted = dict.fromkeys(names, tuple[str, ...]())
        wanted |= {settings.text_encoder: (TOKENIZER_FILE,)} if text else {}
        for name, more in wanted.items():
            if _is_folder(name):
                raise Failure(f"{name} is a folder already. Carry it over as it is, and leave it out here.")
            source, files = _fetched(name, settings.cache_dir, more, name in for_texts.values())
            target = cached_folder(name, folder)
            for file in files if source.resolve() != target else ():
                (copy := target / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
                require_room(target, file.stat().st_size)
                shutil.copyfile(file, copy.with_name(f"{copy.name}.partial")).replace(copy)
            saved[name] = str(target)
    if as_json:
        return print(json.dumps(saved))
    print(f"Saved {', '.join(saved)}. Copy {folder} to the other machine, and start fewlabels there with")
    print("  FEWLABELS_CACHE_DIR=THAT_FOLDER HF_HUB_OFFLINE=1")


def _is_folder(name: str) -> bool:
    return Path(name).expanduser().is_dir()


def _fetched(name: str, cache_dir: Path, more: tuple[str, ...], reads_texts: bool) -> tuple[Path, list[Path]]:
    """The model's folder, and the files in it that a copy needs."""
    from fewlabels_ml.encoders import EncoderUnavailable
    from fewlabels_ml.encoders.download import model_folder
    from fewlabels_ml.encoders.model_files import model_files
    from fewlabels_ml.text.model_files import text_model_files, text_model_folder

    try:
        if reads_texts:
            source = text_model_folder(name, cache_dir)
            return source, text_model_files(source)
        source = model_folder(name, cache_dir, more)
    except EncoderUnavailable as error:
        raise Failure(str(error)) from error
    return source, [*model_files(source), *(source / file for file in more)]
