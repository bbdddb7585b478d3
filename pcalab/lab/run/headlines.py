"""Keep track of which of an evaluation's findings are its headlines."""

from dataclasses import dataclass, replace

from ...evaluation.contracts import Evaluation


@dataclass(frozen=True)
class Headlined(Evaluation):
    """An evaluation whose findings start with its headlines.

    An evaluator gives one headline. The test rows add another, and so does a guess that decides
    the result.
    """

    headline_count: int = 0

    @classmethod
    def of(cls, evaluation: Evaluation) -> "Headlined":
        findings = [line for line in (evaluation.headline, *evaluation.findings) if line]
        return cls(**vars(evaluation)).saying(findings[:1], findings[1:])

    @property
    def headlines(self) -> list[str]:
        return list(self.findings[: self.headline_count])

    @property
    def details(self) -> list[str]:
        return list(self.findings[self.headline_count :])

    def saying(self, headlines: list[str], details: list[str]) -> "Headlined":
        """Return a copy that has other findings."""
        return replace(self, findings=[*headlines, *details], headline_count=len(headlines))
