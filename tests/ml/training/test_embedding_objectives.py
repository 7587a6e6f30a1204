"""The objective of each method on embeddings, against the same thing worked out another way."""

import copy
import math

import numpy as np
import pytest
import torch
from scipy.stats import entropy, norm
from torch.nn.functional import normalize

from fewlabels_ml.heads.attention import FOCUS, attended, attended_left_out, class_votes
from fewlabels_ml.heads.outputs import Softmax
from fewlabels_ml.statistics.information import bald
from fewlabels_ml.strategies.synthesis import information, synthesise
from fewlabels_ml.training import NO_CLASS, Examples, Recipe, TrainingFailed, gaussians, policy_search
from fewlabels_ml.training.episodes import Episodes
from fewlabels_ml.training.methods import METHODS, maml
from tests.ml.training.test_losses import softmax
from tests.ml.training.toys import for_any_adapter, network_for

EXAMPLES = for_any_adapter()
# In place of every draw from a standard normal distribution.
DRAW = 0.7


def shaken(name):
    """Away from the identity that it starts as, with eight of its points."""
    method = METHODS[name](network_for(name, EXAMPLES), EXAMPLES, Recipe(name, steps=1))
    for weights in method.parameters():
        weights.data += 0.05 * torch.randn_like(weights)
    method.progress = 0.3
    return method, method.network.points(EXAMPLES.pixels[:8])


@pytest.fixture
def fixed_draws(monkeypatch):
    def fix():
        monkeypatch.setattr(gaussians.torch, "randn", lambda shape: torch.full(shape, DRAW))

    return fix


def one(module, *parts):
    return module(torch.tensor(np.concatenate(parts), dtype=torch.float32)[None])[0].detach().numpy()


def negative_bound(point, code, decode, log_variance):
    mean, spread = code[: len(code) // 2], np.exp(code[len(code) // 2 :] / 2)
    divergence = sum(-math.log(s) + (s**2 + m**2) / 2 - 0.5 for m, s in zip(mean, spread, strict=True))
    return -norm.logpdf(point, decode(mean + DRAW * spread), math.exp(log_variance / 2)).sum(), divergence


def test_m1(fixed_draws):
    method, points = shaken("m1")
    fixed_draws()
    terms = [
        negative_bound(
            x,
            one(method.network.body.layers, x),
            lambda z: one(method.decoder, z),
            method.log_variance.item(),
        )
        for x in points.numpy()
    ]
    assert [loss.item() for loss in method.negative_bound(points).values()] == pytest.approx(
        np.mean(terms, 0) / 12, rel=1e-3
    )


def test_m2(fixed_draws):
    method, points = shaken("m2")
    fixed_draws()

    def with_class(x, named):
        y, centre = np.eye(3)[named], method.class_means()[named].detach().numpy()
        code, variance = one(method.encoder, x, y), method.log_variance.item()
        return sum(
            negative_bound(
                x, code, lambda z: centre + math.exp(-5 * 0.7**2) * one(method.decoder, z, y), variance
            )
        ) + math.log(3)

    def without(x):
        guess = softmax(one(method.logits, x).tolist())
        return sum(chance * with_class(x, named) for named, chance in enumerate(guess)) - entropy(guess)

    classes = torch.arange(8) % 3
    assert method.labeled_bound(points, classes).tolist() == pytest.approx(
        list(map(with_class, points.numpy(), classes.tolist())), rel=1e-3
    )
    assert method.unlabeled_bound(points).tolist() == pytest.approx(
        list(map(without, points.numpy())), rel=1e-3
    )


def test_gan():
    method, points = shaken("gan")
    real, fakes = points[:4], points[4:].requires_grad_()
    real_as_fake, fake_as_fake = (
        [softmax([*one(method.logits, x), 0])[-1] for x in some.detach().numpy()] for some in (real, fakes)
    )
    expected = -(np.mean(np.log(1 - np.array(real_as_fake))) + np.mean(np.log(fake_as_fake))) / 2
    assert method.critic_loss(real, fakes).item() == pytest.approx(expected, rel=1e-3)
    means = [
        np.mean([one(method.network.body.change[:2], x) for x in some.detach().numpy()], 0)
        for some in (real, fakes)
    ]
    (loss := method.generator_loss(real, fakes)).backward()
    assert loss.item() == pytest.approx(((means[0] - means[1]) ** 2).sum(), rel=1e-3)
    assert fakes.grad.any() and all(weights.grad is None for weights in method.parameters())


def test_flow():
    method, points = shaken("flow")
    for x, found in zip(points, method.log_joint(points).tolist(), strict=True):
        stretch = (
            torch.autograd.functional.jacobian(lambda point: method.network.body(point[None])[0], x)
            .slogdet()[1]
            .item()
        )
        code = one(method.network.body, x.numpy())
        assert found == pytest.approx(
            [norm.logpdf(code, mean).sum() + stretch - math.log(3) for mean in method.class_means().tolist()],
            rel=1e-3,
        )


def test_dann_has_the_critics_loss_and_gives_the_features_its_reversed_gradient():
    method, points = shaken("dann")
    plain = copy.deepcopy(method)
    chances = plain.critic(plain.network.body(points))[:, 0].sigmoid()
    (expected := -torch.cat([1 - chances[:3], chances[3:]]).log().mean()).backward()
    (loss := method.domain_loss(points[:3], points[3:])).backward()
    assert loss.item() == pytest.approx(expected.item(), rel=1e-4)
    for part, factor in (("critic", 1), ("network", -math.tanh(5 * 0.3))):
        for own, usual in zip(
            getattr(method, part).parameters(), getattr(plain, part).parameters(), strict=True
        ):
            torch.testing.assert_close(own.grad, factor * usual.grad, rtol=1e-3, atol=1e-6)


def test_matching():
    method, _ = shaken("matching")
    episode = Episodes(EXAMPLES).draw(torch.device("cpu"))
    keys, queries = (
        normalize(method.network(part).summary).detach().numpy()
        for part in (episode.support, episode.queries)
    )
    losses = []
    for query, named in zip(queries, episode.query_classes.tolist(), strict=True):
        attention = softmax([FOCUS * float(query @ key) for key in keys])
        losses.append(
            -math.log(
                sum(a for a, own in zip(attention, episode.support_classes, strict=True) if own == named)
            )
        )
    assert method.episode_loss(episode).item() == pytest.approx(np.mean(losses), rel=1e-3)


def test_leaving_an_example_out_of_attention():
    keys, targets = torch.randn(7, 5), torch.eye(2)[[0, 0, 0, 0, 0, 1, 1]]
    for row, found in enumerate(attended_left_out(keys, targets)):
        others = torch.arange(7) != row
        torch.testing.assert_close(
            found, attended(keys[[row]], keys[others], class_votes(targets[others]))[0]
        )


def test_maml_has_the_loss_after_plain_gradient_steps_and_its_whole_gradient():
    method, _ = shaken("maml")
    episode = Episodes(EXAMPLES).draw(torch.device("cpu"))
    support, queries = (method.network.points(part).double() for part in (episode.support, episode.queries))

    def after_steps(nudge):
        body = copy.deepcopy(method.network.body).double()
        body.change[2].bias.data[0] += nudge
        means = [normalize(body(support[episode.support_classes == named])).mean(0) for named in range(3)]
        last = normalize(torch.stack(means)).detach().requires_grad_()
        optimizer = torch.optim.SGD([*body.parameters(), last], maml.INNER_RATE)
        for _ in range(maml.INNER_STEPS):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(
                FOCUS * normalize(body(support)) @ last.T, episode.support_classes
            ).backward()
            optimizer.step()
        return torch.nn.functional.cross_entropy(
            FOCUS * normalize(body(queries)) @ last.T, episode.query_classes
        ).item()

    (loss := method.episode_loss(episode)).backward()
    assert loss.item() == pytest.approx(after_steps(0), rel=1e-3)
    assert method.network.body.change[2].bias.grad[0].item() == pytest.approx(
        (after_steps(1e-4) - after_steps(-1e-4)) / 2e-4, rel=2e-2
    )


def test_an_episode_stays_within_one_project_and_asks_about_other_images():
    numbers = torch.arange(80)
    examples = Examples(
        numbers, numbers, earlier=numbers, earlier_classes=numbers // 4, earlier_projects=numbers // 40
    )
    for episode in (Episodes(examples).draw(torch.device("cpu")) for _ in range(20)):
        both = torch.cat([episode.support, episode.queries])
        assert len((both // 40).unique()) == 1 and len(both.unique()) == len(both)
        assert (
            len(
                set(
                    zip(
                        (both // 4).tolist(),
                        [*episode.support_classes.tolist(), *episode.query_classes.tolist()],
                        strict=True,
                    )
                )
            )
            == 5
        )
    with pytest.raises(TrainingFailed, match="two classes with two labels"):
        Episodes(
            Examples(
                numbers, numbers, earlier=numbers, earlier_classes=numbers, earlier_projects=numbers // 40
            )
        )


def test_co_training_hands_each_classifier_the_others_surest_guesses():
    method, _ = shaken("co-training")
    method.exchange(share=0.5)
    first, second = method.predict(EXAMPLES.pixels), method.other(EXAMPLES.second_view).softmax(1)
    for teacher, taught in ((second.tolist(), method.target_classes), (first.tolist(), method.other_classes)):
        expected = EXAMPLES.classes.tolist()
        for named in range(3):
            own = sorted(
                (row for row in range(6, 60) if np.argmax(teacher[row]) == named),
                key=lambda row: -max(teacher[row]),
            )
            for row in own[: round(len(own) / 2)]:
                expected[row] = named
        assert taught.tolist() == expected


def test_tri_training_teaches_each_what_the_other_two_agree_on():
    method, _ = shaken("tri-training")
    for head in method.heads:
        head.weight.data.normal_()
    votes = method.opinions(EXAMPLES.pixels).argmax(2).T.tolist()
    method.teach_each_other()
    for own in range(3):
        others = [{vote for member, vote in enumerate(row) if member != own} for row in votes[6:]]
        expected = [min(pair) if len(pair) == 1 else NO_CLASS for pair in others]
        assert (
            NO_CLASS in expected
            and method.own_classes[own].tolist() == method.bootstraps[own, :6].tolist() + expected
        )
    assert len(method.bootstraps.unique(dim=0)) > 1 and all(
        {0, 1, 2} <= set(row) for row in method.bootstraps.tolist()
    )


def test_the_search_holds_out_whole_groups_and_scores_each_class_alike():
    classes, groups = torch.tensor([0] * 8 + [1] * 4 + [2, NO_CLASS]), torch.arange(14) // 2
    held = policy_search.held_out(Examples(classes, classes, groups=groups), seed=0)
    assert held[0::2].equal(held[1::2]) and classes[held].tolist() == [0, 0, 1, 1]
    chances = torch.tensor([[0.9, 0.1], [0.7, 0.3], [0.6, 0.4]])
    assert policy_search.score(chances, torch.tensor([0, 0, 1])) == pytest.approx((0.8 + 0.4) / 2)


def test_synthesis_climbs_bald_and_stays_near_its_start():
    torch.manual_seed(0)
    starts, weights = normalize(torch.randn(20, 6)), 4 * torch.randn(1, 7, 3) + torch.randn(16, 7, 3)
    naive = torch.tensor(
        [[softmax((torch.tensor([*x, 0.3]) @ w).tolist()) for w in weights] for x in starts.tolist()]
    )
    torch.testing.assert_close(
        information(starts, weights, Softmax()), bald(naive).float(), atol=1e-4, rtol=1e-3
    )
    points = synthesise(starts, torch.full((20,), 0.3), weights, Softmax())
    assert (information(points, weights, Softmax()) > information(starts, weights, Softmax())).all() and (
        points - starts
    ).norm(dim=1).max() < 0.33
