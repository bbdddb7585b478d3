"""`PCA(k).fit` beside scikit-learn and scikit-learn-intelex: time, memory and eigenvalue error.

python benchmarks/solvers.py [WORKLOAD ...] [--faces FOLDER]

Needs `pip install scikit-learn-intelex`, and Debian's dataset-fashion-mnist for that workload.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import scipy.linalg
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn import datasets
from sklearn.decomposition import PCA as ScikitPCA

from measure import best_time, extra_memory, header, row
from pcalab import PCA
from pcalab.api import build

FASHION = Path("/usr/share/datasets/fashion-mnist")


def dense(n, d, dtype=np.float64):
    """Eigenvalues that fall as 1 / j over 200 directions, then noise, around a mean of 5."""
    random = np.random.default_rng(0)
    axes = (
        np.linalg.qr(random.standard_normal((d, 200)))[0].T
        * (30 / np.arange(1, 201) ** 0.5)[:, None]
    )
    x = random.standard_normal((n, 200), dtype) @ axes.astype(dtype)
    x += 0.3 * random.standard_normal((n, d), dtype) + 5
    return x


def counts(n, d, entries):
    """Documents on 200 topics of falling popularity, each with its own common words."""
    random = np.random.default_rng(0)
    popularity = 1 / np.arange(1, 201) ** 0.7
    rows = np.repeat(np.arange(n, dtype=np.int32), entries // n)
    topics = random.choice(200, n, p=popularity / popularity.sum())[rows]
    words = (random.integers(d, size=200)[topics] + d ** random.random(len(rows))) % d
    return sparse.csr_array(
        (1.0 + random.poisson(1, len(rows)), (rows, words.astype(np.int32))), (n, d)
    )


def images(*paths):
    return np.concatenate([build("file", path=str(p)).load().rows.load() for p in paths]).astype(
        float
    )


def exact(x, k):
    n, d = x.shape
    if sparse.issparse(x):
        mean = x.mean(axis=0)
        product = LinearOperator((d, d), lambda v: x.T @ (x @ v) - n * mean * (mean @ v))
        return eigsh(product, k + 10, tol=1e-13, return_eigenvectors=False)[::-1][:k] / (n - 1)
    z = x - x.mean(axis=0, dtype=np.float64)
    square = z.T @ z if n > d else z @ z.T
    size = len(square)
    return scipy.linalg.eigvalsh(square, subset_by_index=(size - k, size - 1))[::-1] / (n - 1)


def contenders(x, k):
    from sklearnex.decomposition import PCA as IntelPCA

    found = {
        "pcalab": lambda: PCA(k).fit(x),
        "scikit-learn": lambda: ScikitPCA(k, random_state=0).fit(x),
        "arpack": lambda: ScikitPCA(k, svd_solver="arpack", random_state=0).fit(x),
        "intelex": lambda: IntelPCA(k, random_state=0).fit(x),
    }
    return {name: fit for name, fit in found.items() if name != "intelex" or not sparse.issparse(x)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*")
    parser.add_argument("--faces", help="the folder of the ORL faces")
    given = parser.parse_args()
    workloads = {
        "tall": lambda: (dense(70_000, 784), 50),
        "tall-tenth": lambda: (dense(7_000, 784), 50),
        "tall32": lambda: (dense(200_000, 768, np.float32), 64),
        "medium": lambda: (dense(10_000, 2_000), 50),
        "wide": lambda: (dense(1_000, 20_000), 50),
        "square": lambda: (dense(10_000, 8_000), 20),
        "sparse": lambda: (counts(100_000, 20_000, 6_000_000), 50),
        "iris": lambda: (datasets.load_iris().data, 2),
        "digits": lambda: (datasets.load_digits().data, 16),
    }
    if FASHION.exists():
        workloads["fashion"] = lambda: (images(*sorted(FASHION.glob("*images*"))), 50)
    if given.faces:
        workloads["faces"] = lambda: (images(given.faces), 50)

    header("Workload", "Library", "Seconds", "÷ pcalab", "Extra MB", "Eigenvalue error")
    for name in given.workloads or workloads:
        x, k = workloads[name]()
        truth, fits = exact(x, k), contenders(x, k)
        first, times = {}, {}
        for library, fit in fits.items():
            start = time.perf_counter()
            first[library], times[library] = extra_memory(fit), time.perf_counter() - start
        for _ in range(6):  # in turns, so that a slow spell of the machine hits all alike
            for library, fit in fits.items():
                if (
                    times[library] < 1.5 * min(list(times.values())[1:])
                    or library == "pcalab"
                    or x.size < 1e6
                ):
                    time.sleep(0.2)  # the last library's threads spin for a while
                    times[library] = min(times[library], best_time(fit, 1 if x.size > 1e6 else 50))
        for library, (fitted, memory) in first.items():
            error = np.max(np.abs(fitted.explained_variance_ / truth - 1))
            title = f"{name}, {x.shape[0]:,} × {x.shape[1]:,}, k={k}" * (library == "pcalab")
            solver = f" ({fitted.solver_})" if library == "pcalab" else ""
            ratio = f"{times[library] / times['pcalab']:.2f}"
            row(
                title,
                library + solver,
                f"{times[library]:.3g}",
                ratio,
                f"{memory / 1e6:.0f}",
                f"{error:.0e}",
            )


if __name__ == "__main__":
    main()
