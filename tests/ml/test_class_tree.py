"""Labels that name a parent."""

import numpy as np
import pytest
import torch

from fewlabels_core.taxonomy.tree import Tree
from fewlabels_ml.analysis.mistakes import find_suspects, held_out_suspects
from fewlabels_ml.blocks import MAIN
from fewlabels_ml.export.head import portable_head
from fewlabels_ml.export.remainder import remainder_of
from fewlabels_ml.heads.labels import NO, UNKNOWN, YES, Labels
from fewlabels_ml.heads.posterior import Posterior
from fewlabels_ml.ranking import METHODS, fit, fit_model, load_model
from tests.ml.pools import NO_ROWS, clusters, features_of

# Birds and fish are animals. Trees are not.
SPARROW, EAGLE, TROUT, SHARK, OAK, PINE, BIRD, FISH, TREE, ANIMAL = range(10)
PARENTS = np.array([BIRD, BIRD, FISH, FISH, TREE, TREE, ANIMAL, ANIMAL, -1, -1])
EMBEDDINGS, TRUTH = clusters(600, classes=6, noise=1.5)
SPACE, EVERY = features_of(EMBEDDINGS), np.arange(600)


def labels_of(*parts):
    classes = np.concatenate(parts)
    return Labels(EVERY[: len(classes)], classes, 10, parents=PARENTS)


def test_a_label_is_partial_once_a_class_below_it_has_one():
    labels = labels_of([ANIMAL, BIRD, SPARROW, FISH, TREE, OAK])
    assert labels.finest().classes.tolist() == [SPARROW, FISH, OAK]
    assert labels.says(BIRD).tolist() == [UNKNOWN, YES, YES, NO, NO, NO]


@pytest.mark.parametrize("method", METHODS)
def test_parents_without_labels_change_nothing(method):
    fitted = fit(SPACE, labels_of(TRUTH[:30]), NO_ROWS, method, 0, "cpu")
    flat = fit_model(SPACE, Labels(EVERY[:30], TRUTH[:30], 6), method).predict_rows(SPACE, EVERY)
    assert np.allclose(fitted.model.predict_rows(SPACE, EVERY), np.pad(flat, ((0, 0), (0, 4))), atol=1e-5)
    posterior = Posterior(fitted, SPACE, EVERY[30:], "cpu")
    assert posterior.has_seen_all and posterior.sample(range(5), NO_ROWS, 0)[:, :, 6:].max() < 1e-6


def test_a_parent_with_no_label_below_it_is_taught_like_a_leaf():
    coarse = np.where(TRUTH < TROUT, TRUTH, PARENTS[TRUTH])
    assert (
        fit_model(SPACE, labels_of(coarse[:60])).predict_rows(SPACE, EVERY).argmax(1) == coarse
    ).mean() > 0.95


def test_a_parent_is_no_rival_of_its_children_however_often_it_is_named():
    model = fit_model(SPACE, labels_of(TRUTH[:12], PARENTS[TRUTH[12:300]], PARENTS[PARENTS[TRUTH[300:304]]]))
    assert (model.predict_rows(SPACE, EVERY).argmax(1) == TRUTH).mean() > 0.95


def test_partial_labels_teach_the_parent_of_a_leaf_that_has_no_label_and_leave_the_leaf_open():
    fine = EVERY[:24][TRUTH[:24] % 2 == 0]
    rows, classes = np.append(fine, EVERY[24:200]), np.append(TRUTH[fine], PARENTS[TRUTH[24:200]])
    labels, unseen, tree = Labels(rows, classes, 10, parents=PARENTS), EVERY[201::2], Tree(PARENTS)
    without, own = (fit_model(SPACE, each).predict_rows(SPACE, unseen) for each in (labels.finest(), labels))
    right = [(tree.likeliest(each, 2)[0] == tree.at_level(2)[TRUTH[unseen]]) for each in (without, own)]
    is_animal = TRUTH[unseen] < OAK
    assert right[0][is_animal].mean() < 0.7 and right[1][is_animal].mean() > 0.9
    assert np.allclose(own.sum(1), 1) and own[np.arange(len(own)), TRUTH[unseen]].mean() > 0.1


def test_the_first_sparrow_does_not_make_every_bird_a_sure_sparrow():
    """The two kinds of bird look alike here."""
    embeddings, kinds = clusters(600, classes=3)
    space, birds = features_of(embeddings), EVERY[kinds == 0]
    answered = []
    for sparrows in (1, 60):
        classes = BIRD + kinds[:200]
        classes[birds[:sparrows]] = SPARROW
        own = fit_model(space, labels_of(classes)).predict_rows(space, birds[100:])
        answered.append(set(Tree(PARENTS).surest(own)[0]))
    assert answered == [{BIRD}, {SPARROW}]


def test_it_is_stored_exported_and_moved_over_with_its_vacant_parents():
    made = fit_model(SPACE, labels_of(TRUTH[:12], PARENTS[TRUTH[12:60]]))
    model, new = load_model(made.to_tensors(), made.recipe), clusters(50, classes=6, noise=1.5, seed=1)[0]
    remainder, expected = (
        remainder_of(SPACE, EMBEDDINGS, EVERY % 11 == 0, "cpu"),
        made.predict_new(SPACE, new),
    )
    exported = portable_head(model, SPACE, NO_ROWS)({MAIN: torch.tensor(new)})[0].numpy()
    for chances in exported, remainder.adapted(model).predict_new(remainder.space, new):
        assert np.abs(chances - expected).mean() < 0.005 and chances[:, 6:].max() < 1e-6


def test_a_coarse_label_is_a_suspect_only_if_it_is_wrong():
    coarse = np.where(
        EVERY < 120, TRUTH, np.where(EVERY < 180, PARENTS[TRUTH], Tree(PARENTS).at_level(1)[TRUTH])
    )
    coarse[[0, 120, 184]] = EAGLE, FISH, ANIMAL
    space = features_of(clusters(600, classes=6, noise=0.8)[0])
    labels, teacher = labels_of(coarse[:200]), fit_model(space, labels_of(TRUTH))
    for found in find_suspects(space, labels), held_out_suspects(teacher, space, labels):
        assert dict(zip(found.rows, found.classes, strict=True)) == {0: SPARROW, 120: SPARROW, 184: OAK}


def test_a_fine_label_is_no_suspect_to_a_model_that_knows_only_its_parent():
    teacher = fit_model(SPACE, labels_of(PARENTS[TRUTH[:300]]))
    assert not len(held_out_suspects(teacher, SPACE, labels_of(TRUTH[:100])).rows)
