"""Make the seeded data that the speed benchmarks use."""

import numpy as np
import pandas as pd
from scipy import sparse

SHAPES = {"small": (200, 16), "tall": (50_000, 60), "wide": (200, 8000), "sparse": (6000, 2500)}


def factors(n, d, seed=0):
    """Return eight factors plus noise. Every value is positive, so that every step takes them."""
    random = np.random.default_rng(seed)
    x = random.laplace(size=(n, 8)) @ random.standard_normal((8, d)) / 2**0.5
    x += random.standard_normal((n, d))
    x -= x.min() - 1
    return x


def decaying(n, d, dtype=np.float64, seed=0):
    """Return rows whose eigenvalues fall as 1 / j over 200 directions, plus noise around 5."""
    random = np.random.default_rng(seed)
    axes = np.linalg.qr(random.standard_normal((d, 200)))[0] * 30 / np.sqrt(np.arange(1, 201))
    x = random.standard_normal((n, 200), dtype) @ axes.T.astype(dtype)
    x += 0.3 * random.standard_normal((n, d), dtype) + 5
    return x


def word_counts(n, d, seed=0):
    """Return documents of 60 words. Half are common words, and half belong to one of 200 topics."""
    random = np.random.default_rng(seed)
    popularity = 1 / np.arange(1, 201) ** 0.7
    rows = np.repeat(np.arange(n, dtype=np.int32), 60)
    topics = random.choice(200, n, p=popularity / popularity.sum())[rows]
    first_word = random.integers(d, size=200)[topics] * (random.random(len(rows)) < 0.5)
    words = (first_word + d ** random.random(len(rows))) % d
    return sparse.csr_array((np.ones(len(rows)), (rows, words.astype(np.int32))), (n, d))


def of_shape(shape, seed=0):
    return (word_counts if shape == "sparse" else factors)(*SHAPES[shape], seed=seed)


def with_missing(x, share=0.05):
    x = x.copy()
    cells = x.data if sparse.issparse(x) else x
    cells[np.random.default_rng(1).random(cells.shape) < share] = np.nan
    return x


def target_of(x):
    """Return a number for each row that the features predict in part."""
    random = np.random.default_rng(2)
    signal = x @ random.standard_normal(x.shape[1])
    return (signal - signal.mean()) / signal.std() + random.standard_normal(x.shape[0])


def labels_of(x):
    return np.digitize(target_of(x), [-0.6, 0.6])


def frame_of(x):
    return pd.DataFrame(x).add_prefix("v")


def survey_of(x):
    """Return a frame of answers from a to e."""
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    return frame_of(np.array(list("abcde"))[np.digitize(z, [-1.2, -0.4, 0.4, 1.2])])
