"""A text is read in windows of about equal length. Its vector is the direction of their vectors' sum."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

Ids = NDArray[np.int64]
# Token ids, with the model's special tokens around them.
Window = list[int]


class Windows(NamedTuple):
    ids: list[Window]
    # By window: its text's place. Every text has at least one, and they are in order.
    owners: Ids


def cut_windows(tokenizer: Tokenizer, texts: Sequence[str], side: int) -> Windows:
    """None has more than `side` tokens. The tokenizer must neither truncate nor pad."""
    before, after = special_ends(tokenizer)
    room, windows, owners = side - len(before) - len(after), [], []
    for place, encoding in enumerate(tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)):
        ids = encoding.ids
        count = max(1, -(-len(ids) // room))
        for part in range(count):
            windows.append(before + ids[part * len(ids) // count : (part + 1) * len(ids) // count] + after)
        owners += [place] * count
    return Windows(windows, np.array(owners, np.int64))


def special_ends(tokenizer: Tokenizer) -> tuple[list[int], list[int]]:
    """What the model expects before and after a text, such as BERT's [CLS] and [SEP]."""
    probe = tokenizer.encode("a")
    own = [place for place, sequence in enumerate(probe.sequence_ids) if sequence is not None]
    return probe.ids[: own[0]], probe.ids[own[-1] + 1 :]


def padded(windows: Sequence[Window]) -> tuple[Ids, Ids]:
    """The ids and the mask, both [windows, tokens]."""
    lengths = np.array([len(window) for window in windows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = np.concatenate(windows)
    return ids, mask.astype(np.int64)


def by_length(windows: Sequence[Window], tokens: int) -> Iterator[list[int]]:
    """Their places, in batches of like length that hold at most `tokens` with padding, or one window."""
    order = sorted(range(len(windows)), key=lambda place: -len(windows[place]))
    start = 0
    while start < len(order):
        count = max(1, tokens // len(windows[order[start]]))
        yield order[start : start + count]
        start += count
