"""Stands in a model for a predictor that was scored, but cannot be saved."""

from dataclasses import dataclass

from pcalab.api import Array, Batch, Head, State, UserError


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
