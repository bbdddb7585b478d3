"""Every built-in message has its Chinese, in the catalogue of the package that has the message."""

import ast
import re
import tomllib
from collections import Counter
from functools import cache
from string import Formatter

import pytest

from helpers import ROOT

CATALOGUES = sorted(
    path.relative_to(ROOT).as_posix()
    for top in ("pcalab", "plugins")
    for path in (ROOT / top).rglob("zh.toml")
)
# These ids are made from the names of tables, columns, metrics and evaluators, and not in the code.
BY_NAME = ("table.", "column.", "metric.", "section.")


def entries_of(catalogue):
    tables = tomllib.loads((ROOT / catalogue).read_text("utf-8"))
    return {
        f"{feature}.{name}": text
        for feature, table in tables.items()
        for name, text in table.items()
    }


def catalogue_above(path):
    candidates = (f"{folder.as_posix()}/zh.toml" for folder in path.relative_to(ROOT).parents)
    return next((name for name in candidates if name in CATALOGUES), None)


@cache
def messages():
    """Return each message in the source, as its id, its arguments' names and its file."""
    found = []
    for path in [*(ROOT / "pcalab").rglob("*.py"), *(ROOT / "plugins").rglob("*.py")]:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Message":
                first = node.args[0]
                id = first.value if isinstance(first, ast.Constant) else ast.unparse(first)[2:-1]
                found.append((id, {keyword.arg for keyword in node.keywords}, path))
    return [message for message in found if not message[0].startswith(BY_NAME)]


def test_every_message_is_under_a_catalogue():
    assert len(messages()) > 100
    assert {str(path) for _, _, path in messages() if not catalogue_above(path)} == set()


def test_ids_are_literal_and_unique():
    ids = Counter(id for id, _, _ in messages())
    assert [id for id in ids if not re.fullmatch(r"[a-z0-9_]+\.[a-z0-9_]+", id)] == []
    assert [id for id, count in ids.items() if count > 1] == []


def test_no_two_catalogues_have_one_id():
    ids = Counter(id for catalogue in CATALOGUES for id in entries_of(catalogue))
    assert [id for id, count in ids.items() if count > 1] == []


@pytest.mark.parametrize("catalogue", CATALOGUES)
def test_a_catalogue_has_exactly_its_package_s_messages(catalogue):
    entries = entries_of(catalogue)
    own = {id: names for id, names, path in messages() if catalogue_above(path) == catalogue}
    assert sorted(own.keys() - entries.keys()) == [], "these messages lack their Chinese"
    unused = [id for id in entries if id not in own and not id.startswith(BY_NAME)]
    assert unused == [], "no message has these ids"
    for id, names in own.items():
        fields = {field for _, field, _, _ in Formatter().parse(entries[id]) if field}
        assert None in names or fields <= names, f"{id} has a field that is no argument"
        assert ":plural}" not in entries[id], id
