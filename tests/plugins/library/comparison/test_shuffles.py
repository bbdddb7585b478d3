import numpy as np

from pcalab_plugins.library.comparison.shuffles import Shuffles


def test_shuffles_keep_stretches_of_time_and_whole_groups():
    random = np.random.default_rng(0)
    rows = np.arange(60)
    in_time = Shuffles(1.0 * rows, rows, ordered=True).draw(20, random)
    assert (np.sort(in_time) == rows).all()
    assert (np.count_nonzero(np.diff(in_time) != 1, axis=1) <= 10).all()
    grouped = Shuffles(1.0 * rows, rows % 20, ordered=False).draw(20, random)
    assert (np.sort(grouped) == rows).all()
    assert (grouped != rows).any()
    assert not np.ptp(grouped.reshape(20, 3, 20) % 20, axis=1).any()
