"""A tiny random translation model, in the layout of the OPUS-MT ones."""

import json
from pathlib import Path

from tests.texts import sample_texts


def tiny_translator(folder: Path) -> Path:
    import sentencepiece
    import torch
    from transformers import MarianConfig, MarianMTModel

    folder.mkdir()
    with (folder / "source.spm").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(text for text, _ in sample_texts(200)),
            model_writer=file,
            vocab_size=80,
            minloglevel=2,
            num_threads=1,
        )
    (folder / "target.spm").write_bytes((folder / "source.spm").read_bytes())
    model = sentencepiece.SentencePieceProcessor(str(folder / "source.spm"))
    pieces = [*map(model.id_to_piece, range(len(model))), "<pad>"]
    (folder / "vocab.json").write_text(json.dumps({piece: at for at, piece in enumerate(pieces)}))
    (folder / "tokenizer_config.json").write_text("{}")
    end, pad = pieces.index("</s>"), pieces.index("<pad>")
    config = MarianConfig(
        vocab_size=len(pieces),
        d_model=16,
        **{f"{half}_layers": 1 for half in ("encoder", "decoder")},
        **{f"{half}_attention_heads": 1 for half in ("encoder", "decoder")},
        **{f"{half}_ffn_dim": 16 for half in ("encoder", "decoder")},
        pad_token_id=pad,
        decoder_start_token_id=pad,
        eos_token_id=end,
        forced_eos_token_id=end,
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        MarianMTModel(config).save_pretrained(folder)
    return folder
