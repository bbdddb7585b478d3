"""The manual shows what its commands really print, and its links lead somewhere."""

import re
import shlex

import pytest

from helpers import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    "page",
    ["README.md", "docs/data.md", "docs/evaluation.md", "docs/methods.md", "docs/time-series.md"],
)
def test_the_output_that_is_shown_is_printed(cli, folder, page):
    text = (ROOT / page).read_text("utf-8")
    for name, content in re.findall(r"Save as `([\w.]+)`:\n\n```\w+\n(.*?)```", text, re.S):
        (folder / name).write_text(content, "utf-8")
    examples = re.findall(r"```sh\n([^`]*)```\n\n```text\n(.*?)```", text, re.S)
    assert examples
    for commands, shown in examples:
        printed = ""
        for program, *words in map(shlex.split, commands.splitlines()):
            if program == "python":
                exec(words[-1], {})
            else:
                done = cli(*words)
                printed += done.err + done.out
        printed = " ".join(printed.replace("\\", "/").split())
        pieces = [" ".join(piece.split()) for piece in re.split("[…\n]", shown)]
        assert [piece for piece in pieces if piece not in printed] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([\w./]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []
