"""The factors' scores, their weighted sum, and whether a ranking by it means anything."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pcalab.api import Array, Context, listing, numbered

SALIENT = 0.4  # a loading that counts in what its factor means


@dataclass(frozen=True)
class Composite:
    names: list[str]
    pattern: Array
    coefficients: Array  # from standardized features to the factors' scores
    shares: Array  # of the factors in the composite
    lower_is_better: Array  # a mask of the features

    @property
    def plain_weights(self) -> Array:
        return self.coefficients @ self.shares

    @property
    def turned(self) -> Array:
        """The features that the factors' sum counts against the direction that the user gave.

        No sign of a factor can mend that, if a cost rises and falls with the benefits.
        """
        if not self.lower_is_better.any():
            return self.lower_is_better
        main = self.pattern[np.arange(len(self.names)), np.abs(self.pattern).argmax(axis=1)]
        harms = (self.plain_weights < 0) & (main < 0)
        return np.where(self.lower_is_better, self.plain_weights > 0, harms)

    @property
    def weights(self) -> Array:
        """Standardized features times these give the composite."""
        return np.where(self.turned, -self.plain_weights, self.plain_weights)

    def table(self, context: Context, used: Array) -> dict[str, Any]:
        data, model = context.data, context.model
        spread = context.matrix.moments.std(ddof=1)[used]
        weights = np.zeros((len(model.mean), len(self.shares) + 1))
        weights[used] = np.column_stack([self.coefficients, self.weights]) / spread[:, np.newaxis]
        parts = [(model.prepare(x) - model.mean) @ weights for x in data.rows.dense_blocks()]
        *scores, composite = np.concatenate(parts).T
        return {
            "id": data.row_names(np.arange(len(data))),
            **dict(zip(numbered("RC", len(scores)), scores, strict=True)),
            "composite": composite,
            "rank": np.searchsorted(np.sort(-composite), -composite) + 1,  # ties share the higher
        }

    def finding(self, table: dict[str, Any]) -> str:
        if not self.lower_is_better.any() and (conflicts := self._conflicts()):
            return (
                f"The composite's ranking is arbitrary, as features pull both ways: {conflicts}. "
                "To rank the rows, name those where lower is better in factors.lower_is_better."
            )
        best = np.argsort(table["rank"], kind="stable")[:3]
        text = f"Highest by the composite: {listing(table['id'][best])}."
        if not self.lower_is_better.any():
            return f"{text} Name any features where lower is better in factors.lower_is_better."
        text += f" Lower is better in {self._named(self.lower_is_better)}, and higher in the rest."
        if self.turned.any():
            text += (
                f" The factors' sum would count {self._named(self.turned)} the wrong way, which "
                "the composite reverses."
            )
        return text

    def _conflicts(self) -> str:
        sides = zip(self.pattern.T >= SALIENT, self.pattern.T <= -SALIENT, strict=True)
        found = [
            f"in RC{j}, {self._named(high)} against {self._named(low)}"
            for j, (high, low) in enumerate(sides, 1)
            if high.any() and low.any()
        ]
        return "; ".join(found[:5])

    def _named(self, mask: Array) -> str:
        return listing((self.names[i] for i in np.flatnonzero(mask)), 6)
