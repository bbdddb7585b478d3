"""Apply Cattell's scree test, with the bend at the point furthest below the plot's chord."""

from dataclasses import dataclass

import numpy as np

from pcalab.api import Count, Message, Rule, Spectrum


@dataclass(frozen=True)
class Elbow(Rule):
    """Keep the components before the bend of the scree plot."""

    name = "elbow"
    phrase = Message("elbow.phrase", "by the scree test (Cattell, 1966)")
    window: Count = 50  # The rule reads this many eigenvalues, as a longer tail moves the bend.

    def choose(self, spectrum: Spectrum) -> int | None:
        values = spectrum.values[: self.window]
        if len(values) < self.window and not spectrum.complete:
            return None
        if len(values) < 3:
            return 1
        below = np.linspace(values[0], values[-1], len(values)) - values
        # Noise alone also sags a little below its chord.
        return int(below.argmax()) if below.max() > 0.25 * values[0] else 0
