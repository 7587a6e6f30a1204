"""Finding a model's files: in a folder, in the cache, or on the Hugging Face Hub."""

import os
import re
import shutil
from pathlib import Path

from filelock import FileLock

from fewlabels_ml.encoders.errors import EncoderUnavailable

CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"
TOKENIZER_FILE = "tokenizer.json"
MODEL_FILES = CONFIG_FILE, WEIGHTS_FILE
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_PROBE_SECONDS = 5


def model_folder(name_or_folder: str, cache_dir: Path, also: tuple[str, ...] = ()) -> Path:
    """The folder that holds the model, downloaded if need be. A finished download is never checked again."""
    local = Path(name_or_folder).expanduser()
    if name_or_folder and local.is_dir():
        return local
    if not _HUB_NAME.fullmatch(name_or_folder):
        raise EncoderUnavailable(
            f"The encoder {name_or_folder!r} is neither a folder nor a model name like facebook/dinov2-small."
        )
    folder, files = cached_folder(name_or_folder, cache_dir), (*MODEL_FILES, *also)
    if not _is_complete(folder, files):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not _is_complete(folder, files):
                partial = folder.with_name(f"{folder.name}.partial")
                _download(name_or_folder, partial, files)
                shutil.rmtree(folder, ignore_errors=True)
                partial.rename(folder)
    return folder


def cached_folder(name: str, cache_dir: Path) -> Path:
    return cache_dir / "encoders" / name.replace("/", "--")


def _is_complete(folder: Path, files: tuple[str, ...]) -> bool:
    return all((folder / file).is_file() for file in files)


def _download(name: str, folder: Path, files: tuple[str, ...]) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    import huggingface_hub as hub  # reads the variables above

    try:
        # One try with a short timeout: the download itself retries for long when there is no network.
        latest = hub.get_hf_file_metadata(hub.hf_hub_url(name, WEIGHTS_FILE), timeout=_PROBE_SECONDS)
        for file in files:
            hub.hf_hub_download(name, file, revision=latest.commit_hash, local_dir=folder)
    except Exception as error:  # the client's error types change with its HTTP library
        raise EncoderUnavailable(f"The encoder {name} could not be downloaded: {_cause(error)}.") from error


def _cause(error: Exception) -> str:
    from huggingface_hub import errors

    if isinstance(error, errors.OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE forbids it"
    if isinstance(error, errors.HfHubHTTPError) and error.response.status_code in (401, 403, 404):
        return f"the model hub has no public model of that name with a {WEIGHTS_FILE}"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename} cannot be written ({error.strerror})"
    detail = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
    return f"the model hub cannot be reached ({detail})"
