"""How an evaluator's table is laid out in the workbook. It is kept in result.json."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..registry.translations import translate


@dataclass(frozen=True)
class Sheet:
    """A table may have several sheets. One that has none gets its names in plain words."""

    table: str
    title: str  # empty to leave the table out
    headings: Mapping[str, str] = field(default_factory=dict)  # by column; others keep their names
    hidden: Sequence[str] = ()  # columns that this sheet leaves out
    percent: Sequence[str] = ()  # columns of shares, to show times 100
    added: Mapping[str, Sequence[float]] = field(default_factory=dict)  # short columns, by heading
    upright: bool = False  # a line for each column, as suits a table of one row
    note: str = ""  # stands under the table
    place: int = 0  # lower ones come first, and equal ones stay in their order

    def translated(self, language: str) -> "Sheet":
        """Return this sheet with its title, headings and note in another language."""
        return replace(
            self,
            title=translate(self.title, language),
            headings={key: translate(text, language) for key, text in self.headings.items()},
            added={translate(text, language): cells for text, cells in self.added.items()},
            note=translate(self.note, language),
        )
