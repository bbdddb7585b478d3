"""The output `workbook`."""

from dataclasses import dataclass
from pathlib import Path

from pcalab.api import Output, Result, offered


@dataclass(frozen=True)
class Workbook(Output):
    """Writes all the run's tables to tables.xlsx."""

    name = "workbook"

    def applies(self, result: Result) -> bool:
        """Return whether an evaluator made tables for handing in, and the run is no sweep's job."""
        record = result.record
        asking = {name for name, evaluator in offered("evaluator").items() if evaluator.workbook}
        return not record.sweep and not asking.isdisjoint((record.tables or {}).values())

    def write(self, result: Result, folder: Path) -> None:
        from .writing import write_workbook

        write_workbook(folder / "tables.xlsx", result.record, result.all_tables)
