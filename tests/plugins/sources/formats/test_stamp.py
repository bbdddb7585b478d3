"""A run notices when a streamed file changes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import experiment, load, normal
from pcalab.api import Failure
from pcalab.base.resources import using


@pytest.mark.parametrize("name", ["t.npy", "t.parquet", "t.csv"])
def test_a_streamed_file_that_changes_fails_the_run(name):
    def write(path, values):
        frame = pd.DataFrame(values).add_prefix("v")
        save = {"npy": lambda: np.save(path, values), "parquet": lambda: frame.to_parquet(path)}
        save.get(name[2:], lambda: frame.to_csv(path))()

    values = normal(5000, 10)
    write(name, values)
    with using(memory=10**6):
        data = load(name)
        values[-100:] *= 50
        write(f"new{name}", values)
        Path(f"new{name}").replace(name)
        with pytest.raises(Failure, match="changed during the run"):
            experiment(data)
