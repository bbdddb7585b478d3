"""The scores plot for components that are not kept, for a single axis, and in Chinese."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from helpers import normal, reference, survey
from pcalab import PcalabWarning


@pytest.mark.parametrize(("shape", "solver"), [((40, 8), "svd"), ((30, 400), "lanczos")])
def test_the_leading_components_are_drawn_whatever_k_is(analyze, shape, solver):
    x = normal(*shape) * np.geomspace(9, 1, shape[1])
    result = analyze(x, k=1, preprocess="none", solver=solver)
    (axes,) = result.plot("scores", axes=(2, 5)).axes
    expected = (x - x.mean(axis=0)) @ reference(x)[1][[1, 4]].T
    assert_allclose(axes.collections[0].get_offsets(), expected, atol=1e-4)
    assert re.fullmatch(r"PC2 \([\d.]+%, not kept\)", axes.get_xlabel())
    assert result.scores.shape[1] == 1


def test_directions_without_variance_are_not_offered(analyze):
    result = analyze(normal(30, 2) @ normal(2, 6, 1), k=1, preprocess="none")
    assert len(result.record.space.titles) == 2


def test_a_single_axis_is_strips_whatever_the_order_of_the_rows(analyze):
    result = analyze(survey(200).sort_values("site"), k=1, method="ica", label="site")
    (axes,) = result.plot("scores").axes
    assert [x.get_text() for x in axes.get_yticklabels()] == ["north", "south", "west"]
    for tick, dots in zip(axes.get_yticks(), axes.collections, strict=True):
        y = dots.get_offsets()[:, 1]
        assert np.abs(y - tick).max() <= 0.3
        assert abs(np.corrcoef(y, range(len(y)))[0, 1]) < 0.4


def test_the_legend_and_the_warnings_are_in_the_run_s_language(analyze):
    frame = survey(100).assign(part=["train", "train", "train", "test"] * 25)
    result = analyze(frame, k=2, split="part", language="zh")
    with pytest.warns(PcalabWarning) as warnings:
        (legend,) = result.plot("scores", names=True).legends
    assert "共 100 个个案" in str(warnings[0].message)
    assert legend.texts[-1].get_text() == "测试个案"
