"""The renderer behind `Result.plot`, which draws with Matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass

from pcalab.api import Figure
from pcalab.api.outputs import Record, Renderer, Section, to_plain

from ...library.figures.gallery import sections_of
from ...library.figures.sweep_plots import curves
from .figure_set import FigureSet


@dataclass(frozen=True)
class Paper(Renderer):
    """Draws figures with Matplotlib, in the size and style of a journal's column."""

    name = "paper"

    def of_run(self, record: Record) -> FigureSet:
        return FigureSet(sections_of(record), record.space, record.language)

    def of_sweep(self, records: Sequence[Record]) -> FigureSet:
        return FigureSet([curves(records)], language=records[0].language if records else "en")

    def of_figures(self, figures: Sequence[Figure]) -> FigureSet:
        return FigureSet([Section("", [], to_plain(list(figures)))])
