"""Stands in a model for a predictor that was scored, but cannot be saved."""

from collections.abc import Mapping
from dataclasses import dataclass

from pcalab.api import Array, Batch, Fitted, Head, State, UserError, warn


@dataclass(frozen=True)
class Unsaved(Head):
    """Refuses to predict, so that no other model's numbers pass for those that were scored."""

    name = "unsaved"
    flag = "predict"
    model: str = ""
    arms: tuple[str, ...] = ()  # that were saved beside it

    def check(self) -> None:
        raise UserError(
            f"The run scored {self.model}, which is not saved, as a model holds no pickle. To "
            f"predict by a built-in model in its place, name an arm: {', '.join(self.arms)}."
        )

    def apply(self, batch: Batch, state: State) -> dict[str, Array]:
        return {}


def unsaved_first(model: str, arms: Mapping[str, Fitted]) -> dict[str, Fitted]:
    """A run's predictors if it scored the user's own model: a refusal, then the built-in arms."""
    warn(f"{model} is scored, but not saved. To predict, name a built-in arm: {', '.join(arms)}.")
    return {"own": Fitted(Unsaved(model, tuple(arms)), {}), **arms}
