"""Varimax finds the global maximum of its criterion."""

import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from helpers import normal
from pcalab_plugins.library.varimax import varimax


def test_varimax_recovers_a_simple_structure():
    simple = np.kron(np.diag([0.9, 0.8, 0.7]), np.ones((3, 1)))
    assert_allclose(varimax(simple @ np.linalg.qr(normal(3, 3))[0], True), simple, atol=1e-8)


def test_varimax_leaves_a_minimum():
    rotated = varimax(np.array([[0.8, 0.6], [0.8, -0.6]]), True)
    assert_allclose(rotated, np.array([[1.4, 0.2], [0.2, 1.4]]) / 2**0.5)


def test_varimax_finds_the_best_of_all_rotations():
    rotations = Rotation.random(3000, random_state=0).as_matrix()
    for seed in range(25):
        x = normal(9, 3, seed)
        best = np.square(x @ rotations).var(axis=1).sum(axis=1).max()
        assert np.square(varimax(x, False)).var(axis=0).sum() >= best - 1e-9
