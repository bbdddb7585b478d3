"""Find plugins, and build them by name."""

import dataclasses
import hashlib
import importlib.util
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, NamedTuple

import pluggy

from ..base.errors import UserError, describe, unknown, warn
from . import hooks, options
from .code import code_of_files, editable_files
from .plugin import BASES, with_base

# A plugin's name is also a section and a value of the config, which has these words of its own.
GRAMMAR = "data cv tracking sweep hydra defaults seed all none drop error".split()
OURS = "pcalab"  # the origin of a built-in plugin
PLUGIN_FILE_MODULE = "pcalab_plugin_"  # how the module name of a --plugin file starts


class Entry(NamedTuple):
    kind: str
    cls: Any
    origin: str


class Origin(NamedTuple):
    """Where an outside plugin came from, as it was loaded."""

    name: str  # of a package, or a file's path
    version: str  # a package's
    source: bytes | None  # a file's
    code: str  # changes with any edit


class Host:
    """The installed plugins, and those of the given files."""

    def __init__(self, files: Sequence[str] = ()):
        self.by_kind: dict[str, dict[str, Entry]] = {kind: {} for kind in hooks.KINDS}
        self.entries: dict[str, Entry] = {}  # whose section of the config each name is
        self.built_in: dict[tuple[str, str], Entry] = {}  # by kind and name
        self.origins: dict[str, Origin] = {}  # of the outside plugins
        self.problems: list[str] = []
        points = {
            (getattr(p.dist, "name", p.name), p.name): p for p in entry_points(group="pcalab")
        }
        # Ours come first, so that anyone else's plugin of the same name takes its place.
        for package, name in sorted(points, key=lambda key: (key[0] != OURS, key)):
            point = points[package, name]
            for problem in self._add(point.load, package, partial(_package, package, point)):
                self.problems.append(f"Plugin package {package} ({point.value}): {problem}")
        for file in files:
            if problems := self._add(partial(_import_file, file), file, partial(_file, file)):
                raise UserError(f"Plugin file {file}: {' '.join(problems)}")

    def names(self, kind: str) -> list[str]:
        """Those that users can choose."""
        return [name for name, entry in self.by_kind[kind].items() if entry.cls.configurable]

    def build(self, name: str, values: Mapping[str, Any], kind: str | None = None) -> Any:
        """A plugin with its options checked."""
        if name not in (choices := self.names(kind) if kind else self.entries):
            raise unknown(kind or "plugin", name, choices)
        entry = self.by_kind[kind][name] if kind else self.entries[name]
        if entry.kind == "source":
            return options.construct(entry.cls, values, "data")
        return options.construct(entry.cls, values if entry is self.entries[name] else {}, name)

    def ours(self, kind: str, test: Callable[[Any], bool]) -> Any:
        """The class of the built-in plugin that passes the test."""
        return next(x.cls for x in self.built_in.values() if x.kind == kind and test(x.cls))

    def displaced(self) -> dict[str, str]:
        """The built-in names that someone else's plugin has, each with our plugin's kind."""
        ours = [(name, x.kind) for (_, name), x in self.built_in.items() if x.cls.configurable]
        return {name: kind for name, kind in ours if self.entries[name].origin != OURS}

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Let `offered` see these plugins."""
        token = _working.set(self)
        try:
            yield
        finally:
            _working.reset(token)

    def warn_of_problems(self, keys: Iterable[str]) -> None:
        """Say what was left out, and which of our plugins and config `keys` had to give way."""
        for problem in self.problems:
            warn(problem)
        taken_keys = {key: "config key" for key in keys if key in self.entries}
        for name, ours in (self.displaced() | taken_keys).items():
            warn(
                f"The plugin {name!r} from {self.entries[name].origin} is used in place of "
                f"pcalab's own {ours} of that name. To have both, rename the plugin."
            )

    def _add(
        self, load: Callable[[], object], origin: str, find: Callable[[], Origin]
    ) -> list[str]:
        """Register what one module offers, and return what was wrong with it."""
        # A manager for each module keeps one module's fault from reaching the others.
        manager = pluggy.PluginManager("pcalab")
        manager.add_hookspecs(hooks)
        try:
            manager.register(load())
            manager.check_pending()
            outside = None if origin == OURS else find()
            classes_by_kind = [
                (kind, cls)
                for kind in hooks.KINDS
                for classes in getattr(manager.hook, f"pcalab_{kind}s")()
                for cls in classes
            ]
        except (Exception, SystemExit) as error:
            return [f"it could not be loaded. {describe(error)}"]
        if not classes_by_kind:
            return ["it offers no plugin. Add a hook such as @hookimpl def pcalab_solvers()."]
        problems = []
        for kind, cls in classes_by_kind:
            if fault := shape_fault(kind, cls) or self._duplicate(kind, cls.name):
                problems.append(f"{getattr(cls, '__name__', cls)} was left out: {fault}.")
                continue
            entry = self.by_kind[kind][cls.name] = Entry(kind, with_base(cls, BASES[kind]), origin)
            if entry.cls.configurable:
                self.entries[cls.name] = entry
            if outside is None:
                self.built_in[kind, cls.name] = entry
            else:
                self.origins[cls.name] = outside
        return problems

    def _duplicate(self, kind: str, name: str) -> str | None:
        rivals = self.entries if BASES[kind].configurable else self.by_kind[kind]
        if name in rivals and rivals[name].origin != OURS:
            return f"the name {name!r} is a duplicate of a plugin from {rivals[name].origin}"
        return None


_working: ContextVar[Host] = ContextVar("host")


def shape_fault(kind: str, cls: Any) -> str | None:
    """What keeps a class from being a plugin of this kind, if anything."""
    name = getattr(cls, "name", None)
    if not (isinstance(cls, type) and dataclasses.is_dataclass(cls)):
        return "a plugin must be a class with @dataclass(frozen=True)"
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", name):
        return "it needs a `name` of letters, digits and underscores"
    if name in GRAMMAR:
        return f"the name {name!r} is a word of the config; choose another"
    if lacking := sorted(with_base(cls, BASES[kind]).__abstractmethods__):
        return f"a {kind} needs the method {lacking[0]}"
    try:
        values = options.defaults(cls)
        json.dumps(values)
        options.construct(cls, values, name)
    except Exception as error:
        return f"each option needs a plain default of its type ({describe(error)})"
    return None


def _package(name: str, point: EntryPoint) -> Origin:
    version = getattr(point.dist, "version", "")
    return Origin(name, version, None, f"{version} {code_of_files(editable_files(point.module))}")


def _file(file: str) -> Origin:
    path = Path(file).resolve()
    return Origin(file, "", path.read_bytes(), code_of_files([path]))


def _import_file(file: str) -> object:
    path = Path(file).resolve()
    name = PLUGIN_FILE_MODULE + hashlib.sha256(bytes(path)).hexdigest()[:12]
    spec = importlib.util.spec_from_file_location(name, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise UserError("There is no such Python file.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Not by the loader, whose cache misses an edit within a second that keeps the file's size.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


@cache
def installed() -> Host:
    return Host()


def host_for(files: Sequence[str] = ()) -> Host:
    return Host(as_files(files)) if files else installed()


def as_files(files: Any) -> list[str]:
    """One path, or several."""
    return list(dict.fromkeys(map(str, [files] if isinstance(files, str | Path) else files)))


def build(name: str, **values: Any) -> Any:
    """A built-in plugin, or else an installed one, with default options apart from those given."""
    for (_, own_name), entry in installed().built_in.items():
        if own_name == name and entry.cls.configurable:
            return options.construct(entry.cls, values, name)
    return installed().build(name, values)


def offered(kind: str) -> dict[str, Any]:
    """The classes of a kind's plugins by name, with those of the command's plugin files."""
    host = _working.get(None) or installed()
    return {name: entry.cls for name, entry in host.by_kind[kind].items()}
