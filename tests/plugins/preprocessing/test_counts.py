import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import pcalab
from helpers import experiment, reference
from pcalab.api import Dataset

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")


@pytest.mark.parametrize("depth", [300, 3e6])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_counts_are_scaled_to_the_median_total_and_auto_takes_them(depth, form):
    random = np.random.default_rng(0)
    x = random.poisson(depth * random.lognormal(0, 0.5, (21, 1)) * random.dirichlet([0.3] * 40))
    totals = x.sum(axis=1, keepdims=True)
    expected = np.log1p(x / totals * min(np.median(totals), 1e6))
    outcome = experiment(Dataset("t", form(x), quantity="counts"), k=3, evaluate=[])
    assert_allclose(outcome.model.explained_variance, reference(expected)[0][:3])
    assert sparse.issparse(outcome.model.prepare(form(x))) == (form is sparse.csr_array)
    with pytest.raises(pcalab.UserError, match="negative"):
        outcome.model.transform(-x)


def test_airway_s_first_component_is_the_treatment(shared):
    labels = shared / "jobs/airway.samples.csv"
    result = pcalab.analyze(
        shared / "jobs/airway.csv", labels=labels, label="dex", k=3, evaluate=[]
    )
    assert_allclose(result.explained_variance_ratio, [0.3716, 0.2344, 0.1736], atol=5e-5)
    treated = pd.read_csv(labels).dex.to_numpy() == "treated"
    assert np.corrcoef(result.scores.PC1, treated)[0, 1] ** 2 > 0.9
