import tracemalloc

import numpy as np

from helpers import normal
from pcalab_plugins.library.discriminant import Lda


def test_lda_forms_no_square_matrix_of_wide_data():
    x = normal(30, 6000)
    tracemalloc.start()
    Lda().fit(x, np.arange(30) % 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * x.nbytes
