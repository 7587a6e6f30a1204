import numpy as np
import pytest

from fewlabels_ml.analysis.occlusion import weighed_pieces


def counting(word, read=None):
    def score(texts):
        if read is not None:
            read.extend(texts)
        return np.array([float(text.count(word)) for text in texts])

    return score


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("I can't log in, at all!", "can't"),
        ("明日は雨です", "雨"),
        ("هل ستمطر غدًا؟", "غدًا"),
        ("so 👍 good", "👍"),
    ],
)
def test_only_the_word_that_counts_has_weight(text, word):
    pieces = weighed_pieces(text, counting(word))
    assert "".join(piece for piece, _ in pieces) == text
    assert [piece for piece in pieces if piece[1]] == [(word, 1.0)]


@pytest.mark.parametrize("words", [200, 2000, 40_000])
def test_a_long_text_is_weighed_in_parts_at_a_bounded_cost(words):
    text, read = "some " * 100 + "rain " + "more " * words, []
    pieces = weighed_pieces(text, counting("rain", read))
    assert "".join(piece for piece, _ in pieces) == text and sum(map(len, read)) < 30_000
    assert "rain" in max(pieces, key=lambda piece: piece[1])[0]


def test_a_text_without_words_is_one_piece():
    assert weighed_pieces("?!", counting("?")) == [("?!", 0.0)]
