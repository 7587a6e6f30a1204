import numpy as np
import pytest

from fewlabels_core.errors import InvalidInput
from fewlabels_core.taxonomy import ClassRow, Taxonomy
from fewlabels_core.taxonomy.codebook import Codebook
from fewlabels_core.taxonomy.label_sets import LabelSet, marks_of, masks_of
from fewlabels_core.taxonomy.readout import Readout
from fewlabels_core.taxonomy.tree import Tree

NAMES, PARENTS = ["animal", "bird", "wren", "owl", "cat", "car"], [-1, 0, 1, 1, 0, -1]


def test_a_label_set_comes_back_from_its_text_and_from_an_array():
    random = np.random.default_rng(0)
    for size in (1, 7, 8, 9, 1000):
        text = "".join(random.choice(list("01?"), size - 1)) + "0"
        said = LabelSet.parse(text)
        assert said.multi_hot == text
        assert marks_of([said.yes], size)[0].tolist() == [mark == "1" for mark in text]
        assert masks_of(marks_of(said, size)) == list(said)


def test_totals_are_those_of_a_naive_sum_in_any_tree():
    random = np.random.default_rng(1)
    parents = [int(random.integers(-1, child)) for child in range(40)]
    own, tree = random.dirichlet(np.ones(40), 5), Tree(parents)
    naive = own.copy()
    for child in reversed(range(40)):
        if parents[child] >= 0:
            naive[:, parents[child]] += naive[:, child]
    assert tree.totals(own) == pytest.approx(naive)
    assert own[:, tree.within(0)].sum(1) == pytest.approx(naive[:, 0])


def test_a_model_answers_at_the_deepest_level_of_which_it_is_sure():
    own = [
        [0, 0, 0.9, 0.1, 0, 0],
        [0, 0, 0.5, 0.4, 0.1, 0],
        [0, 0, 0.3, 0.3, 0.3, 0.1],
        [0, 0, 0.2, 0.2, 0.15, 0.45],
    ]
    readout = Readout.plain(NAMES, False, PARENTS)
    told = readout.told(np.array(own), np.zeros(4, np.int8))
    assert [each.label for each in told] == ["wren", "bird", "animal", "animal"]
    assert [each.confidence for each in told] == pytest.approx([0.9, 0.9, 0.9, 0.55])
    assert [NAMES[at] for at in readout.likeliest(np.array(own), 2)[0]] == ["bird", "bird", "bird", "car"]


def test_a_label_that_ends_above_the_level_has_no_chance_of_being_right_there():
    single, several = (Readout.plain(NAMES, is_multi, PARENTS) for is_multi in (False, True))
    own = np.array([[0, 0.9, 0, 0, 0.1, 0]])
    assert (single.confidence(own, 2), single.confidence(own)) == (pytest.approx(0.9), 0)
    chances = np.array([[1, 0.9, 0.2, 0.2, 0, 0], [1, 1, 0.9, 0, 0, 0]])
    assert several.confidence(chances, 2) == pytest.approx([0.9, 1])
    assert several.confidence(chances) == pytest.approx([0, 0.9])


def test_a_cycle_is_named():
    rows = [
        ClassRow(name, name, at, parent, False, None) for at, (name, parent) in enumerate(["ab", "bc", "cb"])
    ]
    with pytest.raises(InvalidInput, match="cycle: 'b' under 'c' under 'b'"):
        Taxonomy(rows, "single-label")


def test_codes_keep_their_meaning_through_a_file():
    taxonomy, book, other = Readout.plain(NAMES, True, PARENTS).taxonomy, Codebook(), Codebook()
    labels = [taxonomy.whole(each) for each in ([2, 5], [], [1], [2, 5])]
    other.code(LabelSet(1 << 4))
    stored = book.written(
        len(NAMES), {"classes": np.array([book.code(taxonomy.unfolded(one)) for one in labels])}
    )
    codes = other.read(taxonomy, stored)
    assert [other.label(taxonomy, code) for code in codes] == labels
    assert other.having(taxonomy, np.append(codes, [-1, -3]), 1).tolist() == [
        True,
        False,
        True,
        True,
        False,
        False,
    ]
