"""PCA in the space of a kernel (Schölkopf, Smola and Müller), or of Nyström's approximation."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import scipy

from pcalab.api import (
    Array,
    Count,
    Message,
    Method,
    Positive,
    State,
    Symbol,
    Whole,
    budget,
    random_stream,
    seeded_choice,
    slices,
    warn,
)

MOST_EXACT, LANDMARKS = 10_000, 2000  # rows


@dataclass(frozen=True)
class KernelPca(Method):
    """Curved components. The state holds the training rows, and there is no inverse."""

    name = "kernel_pca"
    prefix = "KPC"
    unbounded = True
    kernel: Literal["rbf", "poly", "linear"] = "rbf"
    gamma: Positive | None = None  # by default 1 / the median squared distance between rows
    degree: Count = 3  # of poly
    seed: Whole = 0

    @property
    def phrase(self) -> str:  # type: ignore[override]
        options = {"rbf": ", gamma = $gamma", "poly": ", gamma = $gamma, degree = $degree"}
        kernel = f"kernel = {self.kernel}{options.get(self.kernel, '')}"
        text = "A kernel principal component analysis (Schölkopf et al., 1998; {kernel})"
        return Message("kernel_pca.phrase", text, kernel=kernel)

    def fit(self, rows: Array, k: int) -> State:
        x = rows - (mean := rows.mean(axis=0))
        state = {"mean": mean, "gamma": np.array(self.gamma or self._gamma(x)), "rows": x}
        if len(x) > min(MOST_EXACT, (budget() / 32) ** 0.5):
            return self._nystrom(x, k, state)
        kernel = self._kernel(x, state)
        level = kernel.mean(axis=0)
        kernel -= level
        kernel -= (level - level.mean())[:, np.newaxis]
        values, vectors = self._leading(kernel, k)
        weights = (vectors - vectors.mean(axis=0)) / np.sqrt(values)
        return _finished(state, weights, level, np.full(len(x), 1 / len(x)), values / (len(x) - 1))

    def transform(self, rows: Array, state: State) -> Array:
        parts = slices(rows - state["mean"], max(1, 2**20 // len(state["rows"])))
        scores = np.concatenate([self._kernel(x, state) @ state["weights"] for x in parts])
        return scores - state["offset"]

    def distances(self, rows: Array, state: State) -> tuple[Array, Array]:
        """Q is Hoffmann's: what the scores leave of a row in the kernel's space."""
        both = {
            **state,
            "weights": np.column_stack([state["weights"], state["centre"]]),
            "offset": np.array(0),
        }
        found = self.transform(rows, both)
        squares, lengths = (
            np.square(found[:, :-1] - state["offset"]),
            np.square(rows - state["mean"]).sum(axis=1),
        )
        own = {"rbf": 1, "poly": (state["gamma"] * lengths + 1) ** self.degree, "linear": lengths}
        whole = own[self.kernel] - 2 * found[:, -1] + state["size"]
        return squares @ (1 / state["variances"]), np.maximum(whole - squares.sum(axis=1), 0)

    def express(self, x: Symbol, state: State, width: int) -> Symbol:
        return self._kernel(x - state["mean"], state) @ state["weights"] - state["offset"]

    def express_distances(self, x: Symbol, state: State) -> tuple[Symbol, Symbol]:
        x = x - state["mean"]
        kernel, lengths = self._kernel(x, state), (x * x).sum()
        scores = kernel @ state["weights"] - state["offset"]
        own = lengths if self.kernel == "linear" else lengths * 0 + 1
        for _ in range(self.degree if self.kernel == "poly" else 0):
            own = own * (lengths * state["gamma"] + 1)
        whole = own - kernel @ state["centre"][:, np.newaxis] * 2 + state["size"]
        rest = whole - (scores * scores).sum()
        return (scores * scores / state["variances"]).sum(), (rest > 0).where(rest, 0)

    def _kernel(self, x: Any, state: State) -> Any:
        """Return the kernel between centred rows, or a symbol for them, and the stored rows."""
        known, gamma = state["rows"], float(state["gamma"])
        if self.kernel == "linear":
            return x @ known.T
        if self.kernel == "poly":
            power = base = x @ (gamma * known.T) + 1
            for _ in range(1, self.degree):
                power = power * base
            return power
        exponent = x @ (2 * gamma * known.T)
        exponent -= (x * x) @ np.full((known.shape[1], 1), gamma)
        exponent -= gamma * np.square(known).sum(axis=1)
        return exponent.exp() if isinstance(exponent, Symbol) else np.exp(exponent, out=exponent)

    def _gamma(self, x: Array) -> float:
        some = x[seeded_choice(len(x), 300, self.seed)]
        lengths = np.square(some).sum(axis=1)
        squares = lengths + lengths[:, np.newaxis] - 2 * some @ some.T
        apart = squares[squares > 1e-12 * lengths.max()]
        return 1 / float(np.median(apart) if len(apart) else x.var(axis=0).sum())

    def _leading(self, symmetric: Array, k: int) -> tuple[Array, Array]:
        size = len(symmetric)
        if size > 200 + 20 * k:
            from scipy.sparse.linalg import eigsh

            start = random_stream(self.seed, self.name).standard_normal(size)
            values, vectors = eigsh(symmetric, k, which="LA", v0=start)
        else:
            values, vectors = scipy.linalg.eigh(
                symmetric, subset_by_index=(max(size - k, 0), size - 1)
            )
        real = values > 1e-11 * values.max()
        if real.sum() < k:
            text = "The kernel's space has only {rank} directions with variance, and not {k}."
            warn(Message("kernel_pca.low_rank", text, rank=int(real.sum()), k=k))
        return values[real], vectors[:, real]

    def _nystrom(self, x: Array, k: int, state: dict[str, Array]) -> State:
        count = int(min(LANDMARKS, max(k + 1, (budget() / 80) ** 0.5)))
        text = "kernel_pca used Nyström's approximation, from {count:,} of the {total:,} rows."
        warn(Message("kernel_pca.nystrom", text, count=count, total=len(x)))
        state["rows"] = x[seeded_choice(len(x), count, self.seed)]
        values, vectors = np.linalg.eigh(self._kernel(state["rows"], state))
        real = values > 1e-9 * values[-1]
        basis = vectors[:, real] / np.sqrt(values[real])
        level = np.zeros(count)
        products = np.zeros((real.sum(), real.sum()))
        for part in slices(x, count):
            kernel = self._kernel(part, state)
            level += kernel.sum(axis=0) / len(x)
            products += (features := kernel @ basis).T @ features
        mean = level @ basis
        values, vectors = self._leading(products - len(x) * np.outer(mean, mean), k)
        return _finished(state, basis @ vectors, level, basis @ mean, values / (len(x) - 1))


def _finished(state: State, weights: Array, level: Array, centre: Array, variances: Array) -> State:
    """`level` is the mean kernel with each stored row, and `centre` the mean as their sum."""
    found = {
        "weights": weights,
        "offset": level @ weights,
        "centre": centre,
        "size": level @ centre,
    }
    return {**state, **found, "variances": variances}
