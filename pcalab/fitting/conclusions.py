"""What a head says of a whole batch of rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Drift:
    """Whether a batch as a whole has moved away from the training rows."""

    drifted: bool
    sentence: str
    # The features along which it moved, each with its mean's shift in training deviations
    features: Mapping[str, float] = field(default_factory=dict)
    # Those whose spread changed, each with its deviation over that in training
    spreads: Mapping[str, float] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.sentence


@dataclass(frozen=True)
class Conclusion:
    findings: Sequence[str] = ()
    drift: Drift | None = None

    @property
    def sentences(self) -> list[str]:
        return [*self.findings, *([self.drift.sentence] if self.drift else [])]
