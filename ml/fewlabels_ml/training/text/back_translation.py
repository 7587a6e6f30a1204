"""Paraphrases, by translating into another language and back (Sennrich et al., 2016; Xie et al., 2020)."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from fewlabels_ml.encoders.download import model_folder
from fewlabels_ml.encoders.model_files import TOKENIZER_FILE
from fewlabels_ml.text.loading import explained
from fewlabels_ml.training.text.passages import passage

# T5's tokenizer is in the first file, and Marian's in the last three.
_OTHER_FILES = (TOKENIZER_FILE, "*_config.json", "special_tokens_map.json", "vocab.json", "*.spm")
# The likeliest way back is often the text itself, and a small model's unlikely words are nonsense.
_SAMPLING = {"do_sample": True, "temperature": 0.8, "top_k": 5}
_LONGEST = 400


class Translator:
    def __init__(self, model: str, cache_dir: Path, device: str) -> None:
        """`model` is a sequence-to-sequence model's name or folder, or that and `=PROMPT`."""
        from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        name, _, self._prompt = model.partition("=")
        with explained(f"The translation model {name}"), warnings.catch_warnings(action="ignore"):
            folder = model_folder(name, cache_dir, ("tokenizer_config.json",), _OTHER_FILES)
            self._tokenizer: Any = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            loaded: Any = AutoModelForSeq2SeqLM.from_pretrained(
                folder, dtype=torch.float32, use_safetensors=True, trust_remote_code=False
            )
        self._model = loaded.to(device).eval()

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str], samples: bool = False) -> list[str]:
        prompts = [f"{self._prompt} {text}".strip() for text in texts]
        given = self._tokenizer(
            prompts, return_tensors="pt", padding=True, truncation=True, max_length=_LONGEST
        )
        most = min(_LONGEST, 2 * given["input_ids"].shape[1])
        manner = _SAMPLING if samples else {"do_sample": False}
        said = self._model.generate(
            **given.to(self._model.device), max_new_tokens=most, num_beams=1, **manner
        )
        return list(self._tokenizer.batch_decode(said, skip_special_tokens=True))


class BackTranslation:
    def __init__(self, models: Sequence[str], cache_dir: Path, device: str = "cpu") -> None:
        self._there, self._back = (Translator(model, cache_dir, device) for model in models)
        self.batch_size = 16 if torch.device(device).type == "cpu" else 256

    def __call__(self, texts: Sequence[str], seed: int) -> list[str]:
        """Of each one's first passage."""
        torch.manual_seed(seed)
        return [text.strip() for text in self._back(self._there([*map(passage, texts)]), samples=True)]
