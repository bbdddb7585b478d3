"""The conclusions that a head draws from a whole batch of rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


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
    """

    drifted: bool
    sentence: str
    features: Mapping[str, float] = field(default_factory=dict)
    spreads: Mapping[str, float] = field(default_factory=dict)
    frozen: Sequence[str] = ()
    missing: Sequence[str] = ()

    def __str__(self) -> str:
        return self.sentence


@dataclass(frozen=True)
class Conclusion:
    """What a head concludes about a whole batch of rows.

    Attributes:
        findings: Sentences for the user.
        drift: The result of the head's test for drift, if it has one.
    """

    findings: Sequence[str] = ()
    drift: Drift | None = None

    @property
    def sentences(self) -> list[str]:
        """The findings, followed by the sentence on drift."""
        return [*self.findings, *([self.drift.sentence] if self.drift else [])]
