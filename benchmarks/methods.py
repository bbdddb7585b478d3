"""Each method's fit beside the library that it wraps or replaces.

python benchmarks/methods.py

Needs `pip install robpy` for the last row.
"""

import warnings
from importlib.util import find_spec

import numpy as np
from sklearn import decomposition, random_projection

from measure import best_time, header, row
from pcalab.api import build

K = 5


def peers(x):
    """Each with the rows as pcalab hands them over, since scaling changes the count of steps."""
    z, gamma = (x - x.mean(axis=0)) / x.std(axis=0), build("kernel_pca").fit(x, 1)["gamma"]
    shared = {"random_state": 0, "max_iter": 1000}
    found = {
        "kernel_pca": (decomposition.KernelPCA(K, kernel="rbf", gamma=float(gamma)), x),
        "sparse_pca": (decomposition.SparsePCA(K, **shared), z),
        "ica": (decomposition.FastICA(K, **shared), x),
        "factor_analysis": (decomposition.FactorAnalysis(K, **shared), z),
        "nmf": (decomposition.NMF(K, init="nndsvda", **shared), x / x.mean()),
        "random_projection": (random_projection.GaussianRandomProjection(K), x),
    }
    if find_spec("robpy"):
        from robpy.pca import ROBPCA

        found["robust_pca"] = ROBPCA(n_components=K), x
    return found


def main():
    warnings.simplefilter("ignore")
    random = np.random.default_rng(0)
    x = random.exponential(size=(2000, K)) @ random.random((K, 50)) + random.random((2000, 50))
    x /= x.std(axis=0)
    header("Method", "Seconds", "Peer", "pcalab ÷ peer")
    for name, (peer, rows) in peers(x).items():
        repeats = 1 if name in ("sparse_pca", "robust_pca") else 5
        ours = best_time(lambda name=name: build(name).fit(x, K), repeats)
        theirs = best_time(lambda peer=peer, rows=rows: peer.fit(rows), repeats)
        row(name, f"{ours:.2g}", type(peer).__name__, f"{ours / theirs:.2f}")


if __name__ == "__main__":
    main()
