"""The plugins that draw a run's figures for `Result.plot`, for notebooks and for commands."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Protocol

from ..base.errors import UserError
from ..evaluation.figures import Figure
from ..registry.host import offered
from ..registry.plugin import Plugin
from .record import Record


class Figures(Protocol):
    """Figures that can be drawn by their ids."""

    @property
    def ids(self) -> list[str]:
        """The ids of the figures, in the order of the report."""

    def draw(
        self, wanted: str, size: Sequence[float] | None = None, ax: Any = None, **options: Any
    ) -> Any:
        """Return one figure, drawn with the arguments of `Result.plot`."""

    def previews(self) -> list[tuple[str, bytes]]:
        """Return the title and a PNG of each figure that a notebook shows."""


class Renderer(Plugin, kind="renderer"):
    """Draws the figures that records hold as plain data."""

    configurable = False

    @abstractmethod
    def of_run(self, record: Record) -> Figures:
        """Prepare the figures of one run.

        Args:
            record: The run's record, with its figures.

        Returns:
            The figures, ready to be drawn.
        """

    @abstractmethod
    def of_sweep(self, records: Sequence[Record]) -> Figures:
        """Prepare the plots that compare the metrics of several runs.

        Args:
            records: The runs' records.

        Returns:
            The plots, ready to be drawn.
        """

    @abstractmethod
    def of_figures(self, figures: Sequence[Figure]) -> Figures:
        """Prepare figures that belong to no run.

        Args:
            figures: Figures such as `Plot` and `Heatmap`.

        Returns:
            The figures, ready to be drawn.
        """


def renderer() -> Renderer:
    """Return the renderer that was registered last."""
    classes = list(offered("renderer").values())
    if not classes:
        raise UserError("No plugin that draws figures is loaded. `pcalab plugins` lists them.")
    return classes[-1]()
