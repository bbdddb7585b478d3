"""Components that are not kept, and a single axis, on paper and in the run's small picture."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from helpers import normal, reference, survey
from pcalab_plugins.outputs.thumbnail.drawing import thumbnail


@pytest.mark.parametrize(("shape", "solver"), [((40, 8), "svd"), ((30, 400), "lanczos")])
def test_the_leading_components_are_drawn_whatever_k_is(analyze, shape, solver):
    x = normal(*shape) * np.geomspace(9, 1, shape[1])
    result = analyze(x, k=1, preprocess="none", solver=solver)
    (axes,) = result.plot("scores", axes=(2, 5)).axes
    expected = (x - x.mean(axis=0)) @ reference(x)[1][[1, 4]].T
    assert_allclose(axes.collections[0].get_offsets(), expected, atol=1e-4)
    assert re.fullmatch(r"PC2 \([\d.]+%, not kept\)", axes.get_xlabel())
    assert result.scores.shape[1] == 1 and "not kept" in thumbnail(result.record)


def test_directions_without_variance_are_not_offered(analyze):
    result = analyze(normal(30, 2) @ normal(2, 6, 1), k=1, preprocess="none")
    assert len(result.record.space.titles) == 2


def test_a_single_axis_is_strips_whatever_the_order_of_the_rows(analyze):
    result = analyze(survey(200).sort_values("site"), k=1, method="ica", label="site")
    (axes,) = result.plot("scores").axes
    assert [x.get_text() for x in axes.get_yticklabels()] == ["north", "south", "west"]
    for tick, dots in zip(axes.get_yticks(), axes.collections, strict=True):
        y = dots.get_offsets()[:, 1]
        assert np.abs(y - tick).max() <= 0.3 and abs(np.corrcoef(y, range(len(y)))[0, 1]) < 0.4

    rising = np.arange(200)[:, None] + normal(200, 3)
    picture = thumbnail(analyze(rising, k=1, method="ica").record)
    across, up = np.array(re.findall(r"M(\d+) (\d+)h", picture), int).T
    assert len(up) == 200 and abs(np.corrcoef(across, up)[0, 1]) < 0.3
