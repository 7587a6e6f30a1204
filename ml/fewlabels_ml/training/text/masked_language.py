import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, layer_norm

from fewlabels_ml.text.windows import by_length, padded, special_ends
from fewlabels_ml.training.errors import TrainingFailed
from fewlabels_ml.training.method import Losses
from fewlabels_ml.training.text.on_texts import OnTexts

HIDDEN_SHARE = 0.15
# Of the hidden tokens. The rest stay as they are.
_MASKED, _SWAPPED = 0.8, 0.1
# BERT's, RoBERTa's and T5's. A model without one, such as GPT-2, gets its first special token instead.
_MASK_TOKENS = ("[MASK]", "<mask>", "<extra_id_0>")
_TEXTS_AT_ONCE = 1024


class MaskedLanguage(OnTexts):
    """Tells hidden tokens from those around them (Devlin et al., 2019; Gururangan et al., 2020).

    A sentence encoder comes without the layers for that, so they are new. They choose among the pool's
    tokens alone, by the likeness to each one's embedding.
    """

    rate_scale = 2.0

    def setup(self) -> None:
        super().setup()
        tokenizer = self.network.tokenizer
        before, after = special_ends(tokenizer)
        self.ends = len(before), len(after)
        named = (tokenizer.token_to_id(token) for token in _MASK_TOKENS)
        self.mask_id = next(known for known in (*named, *before, *after) if known is not None)
        table = self.transformer.get_input_embeddings()
        counts = self._token_counts(table.num_embeddings)
        if not counts.any():
            raise TrainingFailed("The backbone's tokenizer finds no word in these texts.")
        self.vocabulary = nn.Buffer(counts.nonzero()[:, 0])
        width = table.embedding_dim
        self.transform = nn.Sequential(nn.Linear(self.transformer.config.hidden_size, width), nn.GELU())
        self.gain = nn.Linear(width, width)
        nn.init.zeros_(self.gain.weight), nn.init.zeros_(self.gain.bias)
        # With those at zero it starts by guessing from the counts, and sends no noise into the network.
        self.bias = nn.Parameter(counts[self.vocabulary].float().log())

    def _token_counts(self, size: int) -> Tensor:
        counts = np.zeros(size, np.int64)
        for start in range(0, len(self.texts), _TEXTS_AT_ONCE):
            part = self.texts[start : start + _TEXTS_AT_ONCE]
            encodings = self.network.tokenizer.encode_batch_fast(part, add_special_tokens=False)
            ids = np.array([token for encoding in encodings for token in encoding.ids], np.int64)
            counts += np.bincount(ids, minlength=size)
        return torch.from_numpy(counts)

    def losses(self) -> Losses:
        windows, states, answers = self.windows(self.passages(self.pool_rows())), [], []
        for batch in by_length(windows, self.tokens_at_once):
            ids, mask = (
                torch.from_numpy(part).to(self.network.device)
                for part in padded([windows[place] for place in batch])
            )
            shown, is_hidden = self.hidden(ids, mask)
            states.append(self.transformer(input_ids=shown, attention_mask=mask).last_hidden_state[is_hidden])
            answers.append(torch.searchsorted(self.vocabulary, ids[is_hidden]))
        total = cross_entropy(self.logits(torch.cat(states)), torch.cat(answers), reduction="sum")
        return {"masked": total / max(1, sum(map(len, answers)))}

    def hidden(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """What the network is shown, and which tokens it is asked for."""
        places = torch.arange(ids.shape[1], device=ids.device)
        is_own = (places >= self.ends[0]) & (places < mask.sum(1, keepdim=True) - self.ends[1])
        # A passage may begin within a word, and so have a token that its whole text has not.
        is_own &= torch.isin(ids, self.vocabulary)
        chosen, fate = torch.rand(2, *ids.shape).to(ids.device)
        is_hidden = is_own & (chosen < HIDDEN_SHARE)
        others = self.vocabulary[torch.randint(len(self.vocabulary), ids.shape).to(ids.device)]
        changed = torch.where(
            fate < _MASKED, self.mask_id, torch.where(fate < _MASKED + _SWAPPED, others, ids)
        )
        return torch.where(is_hidden, changed, ids), is_hidden

    def logits(self, states: Tensor) -> Tensor:
        def standard(vectors: Tensor) -> Tensor:
            return layer_norm(vectors.float(), vectors.shape[-1:])

        tokens = standard(self.transformer.get_input_embeddings()(self.vocabulary))
        likeness = self.gain(standard(self.transform(standard(states)))) @ tokens.T
        logits: Tensor = likeness.float() / tokens.shape[1] ** 0.5 + self.bias
        return logits
