"""The layout of an evaluator's table in the workbook, which is kept in result.json."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..registry.translations import translate


@dataclass(frozen=True)
class Sheet:
    """The layout of one table on one sheet of the workbook.

    A table may have several sheets. A table without a sheet is shown with its names in plain words.

    Attributes:
        table: The table's name in `Evaluation.tables`.
        title: The sheet's title. An empty title leaves the table out.
        headings: Headings by column. The other columns keep their names.
        hidden: The columns that this sheet leaves out.
        percent: The columns of shares, which are shown times 100.
        added: Further columns by heading, which may be shorter than the table.
        upright: Whether each column is shown as a line, as suits a table of one row.
        note: The text under the table.
        place: Sheets with a lower place come first. Sheets with equal places keep their order.
    """

    table: str
    title: str
    headings: Mapping[str, str] = field(default_factory=dict)
    hidden: Sequence[str] = ()
    percent: Sequence[str] = ()
    added: Mapping[str, Sequence[float]] = field(default_factory=dict)
    upright: bool = False
    note: str = ""
    place: int = 0

    def translated(self, language: str) -> "Sheet":
        """Translate the sheet's title, headings and note.

        Args:
            language: A value of the key `language`.

        Returns:
            A translated copy.
        """
        return replace(
            self,
            title=translate(self.title, language),
            headings={key: translate(text, language) for key, text in self.headings.items()},
            added={translate(text, language): cells for text, cells in self.added.items()},
            note=translate(self.note, language),
        )
