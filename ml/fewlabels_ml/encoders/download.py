"""Finding a model's files: in a folder, in the cache, or on the Hugging Face Hub."""

import os
import re
import shutil
from pathlib import Path

from filelock import FileLock

from fewlabels_ml.encoders.errors import EncoderUnavailable
from fewlabels_ml.encoders.model_files import (
    CONFIG_FILE,
    INDEX_FILE,
    PREPROCESSOR_FILE,
    WEIGHTS_FILE,
    BadModelFiles,
    model_files,
    shard_names,
)

# The default models, at the commits that were tested. Every host must embed with the same weights.
PINNED_REVISIONS = {
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "google-t5/t5-small": "df1b051c49625cf57a3d0d8d3863ed4d13564fe4",
    "google/flan-t5-base": "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    "google/siglip2-base-patch16-224": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
}
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@\w[\w./-]*)?")
_PROBE_SECONDS = 5


def model_folder(
    name_or_folder: str, cache_dir: Path, also: tuple[str, ...] = (), optional: tuple[str, ...] = ()
) -> Path:
    """The folder that holds the model, downloaded if need be. A name may end in `@REVISION`.

    `also` names more files that it must have, and `optional` has patterns of those that it may have.
    A finished download is never checked again, whatever its revision: stored embeddings rest on it.
    """
    local = Path(name_or_folder).expanduser()
    if name_or_folder and local.is_dir():
        return local
    if not _HUB_NAME.fullmatch(name_or_folder):
        raise EncoderUnavailable(
            f"The encoder {name_or_folder!r} is neither a folder nor a model name like facebook/dinov2-small."
        )
    folder = cached_folder(name_or_folder, cache_dir)
    if not _is_complete(folder, also):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not _is_complete(folder, also):
                partial = folder.with_name(f"{folder.name}.partial")
                _download(name_or_folder, partial, also, optional)
                shutil.rmtree(folder, ignore_errors=True)
                partial.rename(folder)
    return folder


def cached_folder(name: str, cache_dir: Path) -> Path:
    return cache_dir / "encoders" / name.replace("/", "--")


def _is_complete(folder: Path, also: tuple[str, ...]) -> bool:
    try:
        model_files(folder)
    except BadModelFiles:
        return False
    return all((folder / file).is_file() for file in also)


def _download(name: str, folder: Path, also: tuple[str, ...], patterns: tuple[str, ...]) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import hf_hub_download, snapshot_download  # reads the variables above

    repository, _, revision = name.partition("@")
    revision = revision or PINNED_REVISIONS.get(repository, "main")
    try:
        weights, commit = _find_weights(repository, revision)
        optional = [PREPROCESSOR_FILE] if _has(repository, PREPROCESSOR_FILE, commit) else []
        for file in (CONFIG_FILE, weights, *optional, *also):
            hf_hub_download(repository, file, revision=commit, local_dir=folder)
        for file in shard_names(folder / INDEX_FILE) if weights == INDEX_FILE else ():
            hf_hub_download(repository, file, revision=commit, local_dir=folder)
        if patterns:
            snapshot_download(repository, revision=commit, local_dir=folder, allow_patterns=list(patterns))
    except Exception as error:  # the client's error types change with its HTTP library
        cause = _cause(error, revision)
        raise EncoderUnavailable(f"The encoder {name} could not be downloaded: {cause}.") from error


def _find_weights(repository: str, revision: str) -> tuple[str, str]:
    """The file that holds or lists them, and the revision's commit, from which all files must come."""
    if commit := _has(repository, WEIGHTS_FILE, revision):
        return WEIGHTS_FILE, commit
    return INDEX_FILE, _commit_of(repository, INDEX_FILE, revision)


def _has(repository: str, file: str, revision: str) -> str | None:
    """The revision's commit, if it has the file."""
    try:
        return _commit_of(repository, file, revision)
    except Exception as error:
        if not _is_absent(error):
            raise
    return None


def _commit_of(repository: str, file: str, revision: str) -> str:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    # One try with a short timeout: the download itself retries for long when there is no network.
    url = hf_hub_url(repository, file, revision=revision)
    return get_hf_file_metadata(url, timeout=_PROBE_SECONDS).commit_hash or revision


def _is_absent(error: Exception) -> bool:
    from huggingface_hub.errors import HfHubHTTPError

    return isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404)


def _cause(error: Exception, revision: str) -> str:
    from huggingface_hub.errors import OfflineModeIsEnabled

    if isinstance(error, OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE forbids it"
    if isinstance(error, BadModelFiles):
        return f"its {error}"
    if _is_absent(error):
        return f"the model hub has no public model of that name with safetensors weights at {revision}"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename} cannot be written ({error.strerror})"
    detail = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
    return f"the model hub cannot be reached ({detail})"
