import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from fewlabels_ml.space import neighbours
from fewlabels_ml.space.graph import build_graph
from fewlabels_ml.space.space import SPREAD, Look, build_space
from fewlabels_ml.space.views import Basis
from tests.ml.pools import DEVICES, clusters

EMBEDDINGS, _ = clusters(300)


def recall(found, expected):
    return float((found[:, :, None] == expected[:, None]).any(2).float().mean())


def brute_force(graph, embeddings, view):
    points = graph.basis.project(embeddings, view).float()
    return (points @ points.T).fill_diagonal_(-2).topk(15).indices


@pytest.mark.parametrize("device", DEVICES)
def test_the_graph_holds_each_images_nearest_others(device, monkeypatch):
    monkeypatch.setattr(neighbours, "_QUERY_BLOCK", 64)
    monkeypatch.setattr(neighbours, "_BASE_BLOCK", 97)
    graph = build_graph(EMBEDDINGS, device=device)
    for view in graph.basis.graph_views:
        assert recall(torch.tensor(graph.links(view)[0]), brute_force(graph, EMBEDDINGS, view)) > 0.998


@pytest.mark.parametrize("device", DEVICES)
def test_approximate_search_finds_nearly_all_neighbours(device):
    points = normalize(torch.tensor(clusters(6000, classes=40)[0][:, 0]).float()).half().to(device)
    for queries in (points, points[:500]):
        found = neighbours.approximate_nearest(queries, points, 15)
        assert recall(found.rows, neighbours.exact_nearest(queries, points, 15).rows) > 0.95
        products = (queries[:, None].float() * points[found.rows].float()).sum(2)
        assert torch.allclose(found.similarities, products, atol=1e-4)


@pytest.mark.parametrize("step", [build_graph, build_space])
def test_a_step_for_which_a_gpu_has_no_room_runs_on_the_cpu(step, monkeypatch, caplog):
    graph, project_each = build_graph(EMBEDDINGS[:200]), Basis.project_each
    embeddings = EMBEDDINGS if step is build_graph else EMBEDDINGS[:200]
    expected = step(embeddings, graph).to_tensors()

    def on_a_full_gpu(basis, embeddings, views, device):
        if device == "cuda":
            raise torch.OutOfMemoryError("CUDA out of memory")
        return project_each(basis, embeddings, views, device)

    monkeypatch.setattr(Basis, "project_each", on_a_full_gpu)
    np.testing.assert_equal(step(embeddings, graph, "cuda").to_tensors(), expected)
    assert "cuda is out of memory" in caplog.text


def test_approximate_search_fills_every_list_even_from_cells_that_are_too_small(monkeypatch):
    monkeypatch.setattr(neighbours, "PROBES", 1)
    points = normalize(torch.tensor(EMBEDDINGS[:60, 0]).float())
    assert all(
        len(set(rows)) == 15 for rows in neighbours.approximate_nearest(points, points, 15).rows.tolist()
    )


@pytest.mark.parametrize("first", [299, 200])
def test_an_extended_graph_keeps_its_basis_and_matches_a_full_search(first):
    previous = build_graph(EMBEDDINGS[:first])
    graph = build_graph(EMBEDDINGS, previous)
    assert graph.basis is previous.basis
    for view in graph.basis.graph_views:
        assert recall(torch.tensor(graph.links(view)[0]), brute_force(graph, EMBEDDINGS, view)) > 0.995


@pytest.mark.parametrize(("new", "fitted_at"), [(20, 260), (40, 300)])
def test_the_basis_is_fitted_again_once_a_tenth_of_the_pool_lies_to_one_side(new, fitted_at):
    shifted = np.concatenate([EMBEDDINGS[:260], EMBEDDINGS[260 : 260 + new] + 2])
    assert build_graph(shifted, build_graph(shifted[:260])).basis_rows == fitted_at


def test_a_graph_grows_one_image_at_a_time_and_is_refitted_at_each_doubling():
    graph, fitted_at = None, set()
    for size in range(1, 34):
        graph = build_graph(EMBEDDINGS[:size], graph)
        fitted_at.add(graph.basis_rows)
        assert graph.neighbours.shape == (2, size, min(15, size - 1))
        assert not (graph.neighbours == np.arange(size)[:, None]).any()
    assert fitted_at == {1, 2, 4, 8, 16, 32}


@pytest.mark.parametrize("device", DEVICES)
def test_spreading_comes_close_to_its_fixed_point(device):
    graph = build_graph(EMBEDDINGS)
    features, links = build_space(EMBEDDINGS, graph, device), graph.weights("texture").to_dense()
    assert torch.equal(links, links.T)
    links = links / torch.outer(links.sum(1), links.sum(1)).sqrt()
    expected = torch.linalg.solve(
        torch.eye(300) - SPREAD * links, features.stored("texture", slice(None), spread=False)
    )
    assert (features.at(np.arange(300))(Look("texture", 1.0)) * normalize(expected)).sum(1).min() > 0.999
