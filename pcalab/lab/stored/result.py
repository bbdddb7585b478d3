"""What a user holds after a run, whichever way it was made."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Protocol

from ...base.errors import Failure, UserError
from ...fitting.migrations import listed_features
from ...fitting.model import Model
from ...report import brief
from ...results import summary, tabulation
from ...results.answer import answer
from ...results.record import Record


class Parts(Protocol):
    """Where a result finds what is too large for its record."""

    def with_figures(self, record: Record) -> Record: ...

    def model(self) -> Model: ...

    def scores(self, model: Model) -> Any: ...

    def tables(self) -> dict[str, Any]: ...


class Result(dict[str, Any]):
    """One run: the dict that `--json` prints, in which each key is also an attribute."""

    def __init__(self, record: Record, parts: Parts, columns: Iterable[Any] = ()):
        super().__init__(record.printed())
        self._record, self._parts = record, parts
        self._columns = {str(name): name for name in columns}

    @cached_property
    def model(self) -> Model:
        """The fitted model, for new rows."""
        return self._finished().model()

    @cached_property
    def scores(self) -> Any:
        """A DataFrame with a row for each row of the data, and a column for each component."""
        return self._finished().scores(self.model)

    @cached_property
    def components(self) -> Any:
        """A DataFrame with a row for each feature. Each column is a unit vector."""
        import pandas as pd

        names = [self._columns.get(name, name) for name in self.model.prepared_features]
        index = pd.Index(names, name="feature", tupleize_cols=False)
        listed = listed_features([step.state for step in self.model.steps], len(names))
        return pd.DataFrame(self.model.components.T, index, self.model.axis_names)[listed].copy()

    @cached_property
    def tables(self) -> dict[str, Any]:
        """The evaluators' tables as DataFrames, by name."""
        return self._finished().tables()

    @property
    def findings(self) -> list[str]:
        """What the evaluators found, in sentences."""
        return [line for section in self._record.sections for line in section.findings]

    @property
    def figures(self) -> list[str]:
        """The names that `plot` takes."""
        return list(self._album.entries)

    def plot(
        self,
        figure: str = "scores",
        *,
        axes: Sequence[int] | None = None,
        color: str | None = None,
        names: bool = False,
        ellipses: bool = False,
        size: tuple[float, float] | None = None,
        ax: Any = None,
    ) -> Any:
        """One of `figures`, as a Matplotlib figure.

        `axes` are components, counted from 1. `color` is a column's name, or "none". `size` is in
        inches, and by default suits a journal's column. With `ax`, it is drawn into those axes.
        """
        color = None if color is None else str(color)
        return self._album.draw(
            figure, size, ax, axes=axes, color=color, names=names, ellipses=ellipses
        )

    @cached_property
    def _album(self) -> Any:
        from ...report.paper.album import Album  # and with it Matplotlib

        return Album.of(self._finished().with_figures(self._record))

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"A result has no {name!r}.") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return brief.as_text(*self._summary())

    def _repr_html_(self) -> str:
        figures = []
        with suppress(UserError, Failure):  # it failed, or its files are gone
            figures = self._album.main_figures()
        return brief.as_html(*self._summary(), figures)

    def _finished(self) -> Parts:
        if self._record.failed:
            raise UserError(f"This run failed, so it has no results: {self._record.error}")
        return self._parts

    def _summary(self) -> tuple[brief.Blocks, brief.Cells]:
        record = self._record
        if record.failed:
            return [("Failed", [str(record.error)])], []
        warnings = [line for line in record.warnings if line not in record.read]
        blocks = [("Read", record.read), ("Done", record.done), *summary.findings_by_title(record)]
        blocks += [("Warnings", warnings), ("Run", [record.run_id or "not logged"])]
        return blocks, [summary.variance_header(record), *summary.variance_rows(record)]


class Results(list[Result]):
    """The jobs of a sweep, or the runs that are compared, in order."""

    @property
    def table(self) -> Any:
        """A DataFrame of what varied and the main metrics, with a row for each job."""
        import pandas as pd

        return pd.DataFrame(tabulation.table(self._records()))

    @property
    def summary(self) -> Any:
        """A DataFrame with a row for each setting: means over its seeds, and their `_std`."""
        import pandas as pd

        return pd.DataFrame(tabulation.summary(self._records()))

    @property
    def figures(self) -> list[str]:
        """The names that `plot` takes."""
        return list(self._album().entries)

    def plot(
        self, figure: str | None = None, *, size: tuple[float, float] | None = None, ax: Any = None
    ) -> Any:
        """One of `figures`, by default the first, as a Matplotlib figure or drawn into `ax`."""
        album = self._album()
        if not album.entries:
            raise UserError("No run here has a metric to draw. See .table for their errors.")
        return album.draw(figure or next(iter(album.entries)), size, ax)

    def _album(self) -> Any:
        from ...report.curves import curves
        from ...report.paper.album import Album  # and with it Matplotlib

        records = self._records()
        return Album([curves(records)], Record(language=records[0].language) if records else None)

    @property
    def answer(self) -> list[str]:
        """The sentences that name the winner."""
        return answer(self._records())

    def __repr__(self) -> str:
        return brief.as_text(*self._summary())

    def _repr_html_(self) -> str:
        return brief.as_html(*self._summary())

    def _records(self) -> Sequence[Record]:
        return [result._record for result in self]

    def _summary(self) -> tuple[brief.Blocks, brief.Cells]:
        records = self._records()
        failures = [str(record.error) for record in records if record.failed]
        cells = tabulation.as_text(tabulation.table(records), records) if records else []
        blocks = [("Answer", self.answer), ("Failed", list(dict.fromkeys(failures)))]
        return [*blocks, ("Notes", tabulation.unit_notes(records))], cells
