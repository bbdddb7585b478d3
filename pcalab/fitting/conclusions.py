"""The conclusions that a head draws from a whole batch of rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

NO_DRIFT_TEST = 'This model cannot test for drift. Refit it with "also=[outliers]".'


@dataclass(frozen=True)
class Drift:
    """Whether a batch as a whole has moved away from the training rows.

    Attributes:
        drifted: Whether the batch has moved, or has a frozen or a missing feature.
        sentence: The finding in words, which `str` also gives.
        features: The features whose mean moved, each with the shift in training standard
            deviations.
        spreads: The features whose spread changed, each with the ratio of its standard deviation to
            that in training.
        frozen: The features that varied in training and have one value throughout the batch.
        missing: The features that have no value in the batch.
        is_tested: False if the batch is too small for a test.
    """

    drifted: bool
    sentence: str
    features: Mapping[str, float] = field(default_factory=dict)
    spreads: Mapping[str, float] = field(default_factory=dict)
    frozen: Sequence[str] = ()
    missing: Sequence[str] = ()
    is_tested: bool = True

    def __str__(self) -> str:
        return self.sentence

    @property
    def changed(self) -> list[str]:
        """The names of all the features that moved, changed their spread, froze or are missing."""
        return list(dict.fromkeys([*self.frozen, *self.missing, *self.features, *self.spreads]))


@dataclass(frozen=True)
class Conclusion:
    """What a head concludes about a whole batch of rows.

    Attributes:
        findings: Sentences for the user.
        drift: The result of the head's test for drift, if it has one.
        alarms: The positions of the rows outside the head's limits, if the head has limits.
    """

    findings: Sequence[str] = ()
    drift: Drift | None = None
    alarms: Sequence[int] | None = None
