import numpy as np
import pytest

from chronotalk_server.methods.kmeans import BLOCK, kmeans


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def squares(points, labels):
    return sum(points[labels == label].var(axis=0).sum() * (labels == label).sum() for label in set(labels))


@pytest.mark.parametrize("n_starts", [1, 20])
def test_no_single_move_improves_a_result(rng, n_starts):
    points = rng.normal(size=(BLOCK + 30, 5))

    (labels,) = kmeans(points, [4], n_starts, rng)

    places = np.arange(len(points))
    moved = [squares(points, np.where(places == point, to, labels)) for point in places for to in range(4)]
    assert min(moved) > squares(points, labels) - 1e-3


def test_many_starts_find_planted_clusters_of_uneven_size(rng):
    truth = np.repeat(np.arange(6), [200, 100, 50, 50, 30, 30])
    points = 12 * np.eye(6)[truth] + rng.normal(size=(len(truth), 6))

    (labels,) = kmeans(points, [6], 100, rng)

    assert len(set(zip(labels, truth, strict=True))) == 6


def test_no_cluster_is_left_empty_among_equal_points(rng):
    few, many = kmeans(np.repeat(np.eye(2), 10, axis=0), [2, 5], 3, rng)

    assert set(few) == {0, 1} and set(many) == set(range(5))
