"""Print the answer of a single run, and say where its results are."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence

from ..results import summary
from ..results.record import Record
from ..tracking import links
from .terminal import Terminal


def show_answer(terminal: Terminal, record: Record, verbose: bool) -> None:
    terminal.labelled([("Read", record.read), ("Done", record.done)])
    terminal.line()
    terminal.table(summary.variance_header(record), summary.variance_rows(record))
    terminal.line()
    terminal.labelled(summary.findings_by_title(record, verbose))
    terminal.line()


def show_files(terminal: Terminal, record: Record, uri: str) -> None:
    if not record.files:
        return
    folder = short_path(record.output_dir or "")
    has_scores = any(name.startswith("scores.") for name in record.files)
    terminal.line(files_line(folder, record.files, ", beside the scores" if has_scores else ""))
    if record.scores_uri:
        terminal.line(f"Scores: {record.scores_uri}")
    terminal.line(f"Run:    {record.run_id}")
    start = "" if links.is_shown(uri) else " (start `pcalab ui` first)"
    terminal.line(f"MLflow{start}: {links.run_page(links.ui_address(uri), record)}")
    for line in _encoding_lines(record, folder):
        terminal.line(line)


def _encoding_lines(record: Record, folder: str) -> Iterator[str]:
    """Yield the command that encodes the run's data with each of the model's codecs."""
    path = record.params.get("data.path")
    data = short_path(path) if path else "FILE"
    plugins = [word for file in record.plugins for word in ("--plugin", short_path(file))]
    for codec in record.codecs or ():
        output = f"{codec}_codes.npy"
        words = [folder, data, "--encode", "--codec", codec, "-o", output, *plugins]
        yield f"Encode: pcalab transform {' '.join(map(_shell_word, words))}"


def _shell_word(word: str) -> str:
    """Write a path so that bash, zsh, PowerShell and cmd.exe all pass the path on unchanged."""
    word = word.replace(os.sep, "/")
    if re.fullmatch(r"[\w./:-]+", word):
        return word
    # Double quotes suit every shell, but most shells expand these characters inside them.
    return shlex.quote(word) if re.search(r'[$`!"\\]', word) else f'"{word}"'


def files_line(folder: str, files: Sequence[str], remark: str = "") -> str:
    """Point to the first web page that an output wrote, or to the folder if there is none."""
    if pages := [name for name in files if name.endswith(".html")]:
        return f"Report: {folder}{os.sep}{pages[0]}{remark}"
    return f"Files:  {folder}"


def short_path(path: os.PathLike[str] | str) -> str:
    return os.fspath(path).removeprefix(os.getcwd() + os.sep)  # noqa: PTH109
