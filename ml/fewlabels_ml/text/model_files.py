"""A pretrained text model's folder: its tokenizer, its window, and how sentence-transformers pools it."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer, normalizers, processors

from fewlabels_ml.encoders.download import model_folder
from fewlabels_ml.encoders.model_files import (
    CONFIG_FILE,
    TOKENIZER_FILE,
    WEIGHTS_FILE,
    BadModelFiles,
    model_files,
    weight_files,
)
from fewlabels_ml.networks.network import Blueprint
from fewlabels_ml.text.network import text_blueprint

TRANSFORMER = "transformer"
_VOCABULARIES = ("vocab.txt", "vocab.json")
# Beside the weights and their config, a model has some of these.
_OTHER_FILES = (
    *(TOKENIZER_FILE, *_VOCABULARIES, "merges.txt", "tokenizer_config.json", "special_tokens_map.json"),
    *("modules.json", "sentence_bert_config.json", "*_Pooling/config.json"),
    *("*_Dense/config.json", f"*_Dense/{WEIGHTS_FILE}"),
)
# These number their positions from the padding token's id on.
OFFSET_POSITIONS = ("roberta", "xlm-roberta", "camembert", "mpnet")
_USUAL_WINDOW, _LONGEST_WINDOW = 512, 2048
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
# Part of every version: change it when the same files would give other vectors.
_READING = "even-windows-v1"


@dataclass(frozen=True)
class TextModel:
    folder: Path
    blueprint: Blueprint
    tokenizer: Tokenizer
    # The weights of the layers that follow the pooling.
    dense_files: list[Path]

    def version(self) -> str:
        digest = hashlib.sha256(json.dumps([_READING, asdict(self.blueprint)], sort_keys=True).encode())
        for path in (*weight_files(self.folder), *self.dense_files, _tokenizer_files(self.folder)[0]):
            with path.open("rb") as stream:
                hashlib.file_digest(stream, lambda: digest)
        return f"text-{digest.hexdigest()[:16]}"


def text_model_folder(name_or_folder: str, cache_dir: Path) -> Path:
    folder = model_folder(name_or_folder, cache_dir, optional=_OTHER_FILES)
    if _tokenizer_files(folder):
        return folder
    # It was first fetched as an image model would be.
    return model_folder(name_or_folder, cache_dir, (TOKENIZER_FILE,), _OTHER_FILES)


def text_model_files(folder: Path) -> list[Path]:
    """All that a copy of the model needs."""
    return [*model_files(folder), *(path for pattern in _OTHER_FILES for path in folder.glob(pattern))]


def open_text_model(folder: Path) -> TextModel:
    model_files(folder)
    config, sentence = _read(folder / CONFIG_FILE), _read(folder / "sentence_bert_config.json", {})
    tokenizer = _tokenizer(folder, config, bool(sentence.get("do_lower_case")))
    pooling, dense = "mean", []
    for module in _read(folder / "modules.json", []):
        kind, own = module["type"].rpartition(".")[2], folder / module["path"]
        if kind == "Pooling":
            pooling = _pooling(_read(own / CONFIG_FILE))
        elif kind == "Dense":
            dense.append(own)
        elif kind not in ("Transformer", "Normalize"):
            raise BadModelFiles(f"its sentence-transformers module {kind} is not supported")
    layers = [_read(own / CONFIG_FILE) for own in dense]
    side = _window(folder, config, sentence)
    blueprint = text_blueprint(TRANSFORMER, side, model=config, pooling=pooling, dense=layers)
    return TextModel(folder, blueprint, tokenizer, [own / WEIGHTS_FILE for own in dense])


def _pooling(config: dict[str, Any]) -> str:
    modes = config.get("pooling_mode") or [mode for flag, mode in _POOLING_FLAGS.items() if config.get(flag)]
    modes = [modes] if isinstance(modes, str) else modes
    if len(modes) != 1 or modes[0] not in _POOLING_FLAGS.values():
        raise BadModelFiles(f"its pooling ({', '.join(modes) or 'none'}) is not supported")
    return str(modes[0])


def _window(folder: Path, config: dict[str, Any], sentence: dict[str, Any]) -> int:
    stated = _read(folder / "tokenizer_config.json", {}).get("model_max_length")
    own = sentence.get("max_seq_length") or min(stated or _USUAL_WINDOW, _USUAL_WINDOW)
    positions = config.get("max_position_embeddings") or config.get("n_positions") or 0
    positions -= 2 * (config.get("model_type") in OFFSET_POSITIONS)
    return int(min(own, positions if positions > 0 else own, _LONGEST_WINDOW))


def _tokenizer(folder: Path, config: dict[str, Any], lower_case: bool) -> Tokenizer:
    tokenizer = _read_tokenizer(folder)
    tokenizer.no_truncation()
    tokenizer.no_padding()
    if lower_case:
        steps = [normalizers.Lowercase(), *filter(None, [tokenizer.normalizer])]
        tokenizer.normalizer = normalizers.Sequence(steps)
    if not tokenizer.encode("").ids:  # GPT-2 adds no token, and an empty text needs one
        start = config.get("bos_token_id") or 0
        tokenizer.post_processor = processors.TemplateProcessing(
            single="start $A", special_tokens=[{"id": "start", "ids": [start], "tokens": ["start"]}]
        )
    return tokenizer


def _tokenizer_files(folder: Path) -> list[Path]:
    return [folder / name for name in (TOKENIZER_FILE, *_VOCABULARIES) if (folder / name).is_file()]


def _read_tokenizer(folder: Path) -> Tokenizer:
    if not _tokenizer_files(folder):
        raise BadModelFiles(f"it has no {TOKENIZER_FILE}, so it is no text model")
    try:
        if (folder / TOKENIZER_FILE).is_file():
            return Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        from transformers import AutoTokenizer

        converted: Any = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        return Tokenizer.from_str(converted.backend_tokenizer.to_str())
    except Exception as error:  # the library raises nothing more specific
        raise BadModelFiles(f"its tokenizer is damaged ({error})") from error


def _read(path: Path, default: Any = None) -> Any:
    if default is not None and not path.is_file():
        return default
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise BadModelFiles(f"{path.name} is damaged ({error})") from error
