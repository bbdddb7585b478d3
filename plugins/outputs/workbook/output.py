"""The output `workbook`."""

from dataclasses import dataclass
from pathlib import Path

from pcalab.api import Output, Result, offered


@dataclass(frozen=True)
class Workbook(Output):
    """Writes all the run's tables to tables.xlsx."""

    name = "workbook"

    def applies(self, result: Result) -> bool:
        """Return whether an evaluator that asks for a workbook made a table, outside a sweep."""
        record = result.record
        evaluators = offered("evaluator")
        want_workbook = {name for name, evaluator in evaluators.items() if evaluator.workbook}
        table_owners = (record.tables or {}).values()
        return not record.sweep and not want_workbook.isdisjoint(table_owners)

    def write(self, result: Result, folder: Path) -> None:
        from .writing import write_workbook

        write_workbook(folder / "tables.xlsx", result.record, result.all_tables)
