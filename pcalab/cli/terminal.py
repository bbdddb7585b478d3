"""Print to the terminal. The user's text is never read as markup or as control codes."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import IO, Any

from ..base.errors import collect_warnings, redact
from ..base.resources import using
from ..base.text import printable


def _text(content: object, style: str = "") -> Any:
    from rich.text import Text

    return Text(printable(redact(str(content))), style)


class Terminal:
    """Prints results on stdout, and progress, warnings and plugins' own output on stderr."""

    def __init__(self) -> None:
        from rich.console import Console  # `pcalab --help` does not wait for this import

        from .progress import Bars

        self.stdout: IO[str] = sys.stdout
        width = None if sys.stdout.isatty() else 10_000  # a pipe gets whole lines
        self._out = Console(file=sys.stdout, highlight=False, width=width)
        self._err = Console(file=sys.stderr, highlight=False, soft_wrap=True)
        self._bars = Bars(self._err)
        self._warned: set[str] = set()

    def line(self, content: object = "", style: str = "") -> None:
        """Print one line without wrapping it, so that a link or a path can be copied.

        Args:
            content: The text.
            style: A Rich style, such as "red".
        """
        with self._bars.cleared():
            self._out.print(_text(content, style), soft_wrap=True)

    def data(self, content: str) -> None:
        """Write output for another program.

        Args:
            content: The text, which is written exactly as it is given.
        """
        with self._bars.cleared():
            self.stdout.write(content)
            self.stdout.flush()

    def labelled(self, blocks: Iterable[tuple[str, Sequence[str]]]) -> None:
        """Print blocks of lines, each beside its label.

        Args:
            blocks: Pairs of a label and its lines.
        """
        from rich.table import Table

        grid = Table.grid(padding=(0, 2))
        grid.add_column(style="bold", min_width=14)
        grid.add_column(overflow="fold")
        for label, lines in blocks:
            for i, line in enumerate(lines):
                grid.add_row(_text("" if i else label), _text(line))
        self._print(grid)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> None:
        """Print a table.

        Args:
            header: The columns' headings.
            rows: The cells as text.
            left: The number of leading columns to align left. The others are aligned right.
        """
        from rich.table import Table

        table = Table(box=None, pad_edge=False, header_style="bold")
        for i, name in enumerate(header):
            table.add_column(_text(name), justify="left" if i < left else "right", overflow="fold")
        for row in rows:
            table.add_row(*map(_text, row))
        self._print(table)

    def note(self, content: str, style: str = "") -> None:
        """Print a line on stderr.

        Args:
            content: The text.
            style: A Rich style, such as "yellow".
        """
        self._err.print(_text(content, style))

    def warnings(self, messages: Iterable[str], shown: Iterable[str] = ()) -> None:
        """Print the warnings that have not been printed yet.

        Args:
            messages: The warnings.
            shown: Warnings to leave out, because they appear elsewhere on the screen.
        """
        self._warned.update(shown)
        for message in messages:
            if message not in self._warned:
                self._warned.add(message)
                self.note(f"Warning: {message}", "yellow")

    @contextmanager
    def working(self) -> Iterator[None]:
        """Show progress bars and warnings for a block of work.

        Returns:
            A context manager, inside which `print` goes to stderr.
        """
        with using(bar=self._bars.bar), redirect_stdout(sys.stderr), collect_warnings() as messages:
            try:
                with self._bars.watching():
                    yield
            finally:
                self.warnings(messages)

    def _print(self, table: Any) -> None:
        with self._out.capture() as captured:
            self._out.print(table)
        self.data("".join(f"{line.rstrip()}\n" for line in captured.get().splitlines()))
