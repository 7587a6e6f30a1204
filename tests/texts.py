"""Generated texts, and a tiny random text model."""

import random
from pathlib import Path

_WORDS = {
    "cooking": "oven flour butter soup garlic bake recipe onion pepper dough simmer spoon",
    "football": "goal match striker referee league penalty keeper coach stadium score corner team",
    "weather": "rain storm cloud wind forecast snow thunder sunny frost breeze fog humid",
}
_FILLERS = "the a today again very with and our new some was is for this that then"
TOPICS, FILLERS = {name: words.split() for name, words in _WORDS.items()}, _FILLERS.split()
WINDOW = 64
SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


def sample_texts(count: int, seed: int = 0) -> list[tuple[str, str]]:
    """Distinct texts with their classes, which take turns. Most of a text's words are its topic's."""
    generator, names = random.Random(seed), list(TOPICS)
    texts: dict[str, str] = {}
    while len(texts) < count:
        name = names[len(texts) % len(names)]
        words = generator.sample(TOPICS[name], generator.randint(5, 8)) + generator.sample(FILLERS, 2)
        generator.shuffle(words)
        texts[" ".join(words).capitalize() + "."] = name
    return list(texts.items())


def tiny_tokenizer():
    """BERT's kind. It knows the generated texts' words, and spells other Latin ones."""
    from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    words = [*TOPICS, *(word for own in TOPICS.values() for word in own), *FILLERS]
    tokens = dict.fromkeys([*SPECIAL_TOKENS, *words, *letters, *".,!?", *(f"##{c}" for c in letters)])
    tokenizer = Tokenizer(models.WordPiece({token: at for at, token in enumerate(tokens)}, unk_token="[UNK]"))
    tokenizer.add_special_tokens(SPECIAL_TOKENS)
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.decoder = decoders.WordPiece()
    return tokenizer


def tiny_text_model(folder: Path, width: int = 64, seed: int = 0) -> Path:
    """A random BERT of two layers, with a window of WINDOW tokens. The same seed gives the same files."""
    import torch
    from transformers import BertConfig, BertModel

    tokenizer = tiny_tokenizer()
    config = BertConfig(
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=width,
        num_hidden_layers=2,
        num_attention_heads=max(1, width // 32),
        intermediate_size=2 * width,
        max_position_embeddings=WINDOW,
    )
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(seed)
        model = BertModel(config)
        model.embeddings.word_embeddings.weight.mul_(4)  # so that words count for more than their places
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder
