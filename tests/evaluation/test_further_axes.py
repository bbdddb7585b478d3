"""Any plugin's head gives further scores by setting `gives_scores`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pcalab
from helpers import planted, reference
from pcalab.api import Failure
from pcalab.evaluation.space import Space

PLUGIN = """
from dataclasses import dataclass
from pcalab.api import Evaluation, Evaluator, Fitted, Head, hookimpl

@dataclass(frozen=True)
class Contrast(Head):
    name = "contrast"
    gives_scores = True

    def apply(self, batch, state):
        return {"contrast": batch.scores[:, 0] ** state["power"] - 2 * batch.scores[:, 1]}

@dataclass(frozen=True)
class Contrasts(Evaluator):
    name = "contrasts"
    power: int = 1

    def evaluate(self, context):
        import numpy as np
        return Evaluation(heads={"c": Fitted(Contrast(), {"power": np.array(self.power)})})

@hookimpl
def pcalab_heads():
    return [Contrast]

@hookimpl
def pcalab_evaluators():
    return [Contrasts]
"""
ROWS = planted(50, 4, [4, 3, 2, 1])


@pytest.fixture
def keys(tmp_path):
    (path := tmp_path / "contrast.py").write_text(PLUGIN)
    return {"k": 2, "preprocess": "none", "evaluate": ["contrasts"], "plugins": [str(path)]}


def test_the_column_is_a_score_and_an_axis(keys):
    result = pcalab.analyze(ROWS, **keys)
    expected = (ROWS - ROWS.mean(axis=0)) @ reference(ROWS)[1][:2].T @ [1, -2]
    assert_allclose(result.scores.contrast, expected)
    space = Space.read(result.record.space.plain())
    axes = [space.axis_titles.index("contrast")]
    assert_allclose(space.along("scores", axes)[:, 0], expected, atol=1e-5)
    covariances = np.cov(ROWS.T, expected / expected.std(ddof=1))[:4, 4:]
    assert_allclose(space.along("loadings", axes), covariances, atol=1e-5)
    correlations = np.corrcoef(ROWS.T, expected)[:4, 4:]
    assert_allclose(space.along("correlations", axes), correlations, atol=1e-5)


def test_a_column_that_is_no_weighted_sum_is_refused(keys):
    with pytest.raises(Failure, match="weighted sum"):
        pcalab.analyze(ROWS, contrasts={"power": 2}, **keys)
