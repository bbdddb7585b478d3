"""Find plugins, and build them by name."""

import dataclasses
import hashlib
import importlib.util
import json
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, NamedTuple

import pluggy

from ..base.errors import UserError, describe, unknown, warn
from . import hooks, options
from .code import code_of_files, editable_files

# A plugin's name is also a config key and a config value, so these are taken. The set never
# grows: a plugin that has the name of a later key keeps it.
RESERVED = frozenset(
    "all center cv data ddof defaults drop engine error evaluate hydra k memory missing "
    "none preprocess seed solver sweep tracking whiten".split()
)

# The built-in names that are ours for good. This set never grows either: someone's plugin may
# have had a later name before we did, and so keeps it.
FIRST_NAMES = frozenset(
    "file digits iris wine breast_cancer olivetti cars pilots spectra stripes synthetic "
    "standardize pareto robust log normalize snv savgol mean iterative "
    "auto eig svd randomized lanczos power elbow kaiser parallel gavish_donoho holdout "
    "variance reconstruction classifier solver_error choose_k loadings outliers compression "
    "denoise retrieval local dask".split()
)

OURS = "pcalab"  # the origin of a built-in plugin
PLUGIN_FILE_MODULE = "pcalab_plugin_"  # how the module name of a --plugin file starts


class Entry(NamedTuple):
    kind: str
    cls: Any
    origin: str


class Host:
    """The installed plugins, and those of the given files."""

    def __init__(self, files: Sequence[str] = ()):
        self.entries: dict[str, Entry] = {}
        self.built_in: dict[str, Entry] = {}
        self.code: dict[str, str] = {}  # each outside plugin's version and source, as loaded
        self.problems: list[str] = []
        points = {
            (getattr(p.dist, "name", p.name), p.name): p for p in entry_points(group="pcalab")
        }
        # Ours come first, so that no installed package can change what a first name means.
        for package, name in sorted(points, key=lambda key: (key[0] != OURS, key)):
            point = points[package, name]
            for problem in self._add(point.load, package, partial(_code_of_package, point)):
                self.problems.append(f"Plugin package {package} ({point.value}): {problem}")
        for file in files:
            code = partial(code_of_files, [Path(file).resolve()])
            if problems := self._add(partial(_import_file, file), file, code):
                raise UserError(f"Plugin file {file}: {' '.join(problems)}")

    def names(self, kind: str) -> list[str]:
        return [name for name, entry in self.entries.items() if entry.kind == kind]

    def build(self, name: str, values: Mapping[str, Any], kind: str | None = None) -> Any:
        """A plugin with its options checked."""
        entry = self.entries.get(name)
        if entry is None or kind not in (None, entry.kind):
            raise unknown(kind or "plugin", name, self.names(kind) if kind else self.entries)
        return options.construct(entry.cls, values, "data" if entry.kind == "source" else name)

    def displaced(self) -> list[str]:
        """The built-in names that someone else's plugin has."""
        return [name for name in self.built_in if self.entries[name].origin != OURS]

    def warn_of_problems(self, keys: Iterable[str]) -> None:
        """Say what was left out, and which of our plugins and config `keys` had to give way."""
        for problem in self.problems:
            warn(problem)
        for name in [*self.displaced(), *(key for key in keys if key in self.entries)]:
            ours = self.built_in[name].kind if name in self.built_in else "config key"
            warn(
                f"The plugin {name!r} from {self.entries[name].origin} is used in place of "
                f"pcalab's own {ours} of that name. To have both, rename the plugin."
            )

    def _add(self, load: Callable[[], object], origin: str, code: Callable[[], str]) -> list[str]:
        """Register what one module offers, and return what was wrong with it."""
        # A manager for each module keeps one module's fault from reaching the others.
        manager = pluggy.PluginManager("pcalab")
        manager.add_hookspecs(hooks)
        try:
            manager.register(load())
            manager.check_pending()
            state = "" if origin == OURS else code()
            offered = [
                (kind, cls)
                for kind in hooks.KINDS
                for classes in getattr(manager.hook, f"pcalab_{kind}s")()
                for cls in classes
            ]
        except (Exception, SystemExit) as error:
            return [f"it could not be loaded. {describe(error)}"]
        if not offered:
            return ["it offers no plugin. Add a hook such as @hookimpl def pcalab_solvers()."]
        problems = []
        for kind, cls in offered:
            fault = shape_fault(kind, cls)
            first = None if fault else self.entries.get(cls.name)
            if first and (first.origin != OURS or cls.name in FIRST_NAMES):
                fault = f"the name {cls.name!r} is a duplicate of a plugin from {first.origin}"
            if fault:
                problems.append(f"{getattr(cls, '__name__', cls)} was left out: {fault}.")
            else:
                self.entries[cls.name] = Entry(kind, cls, origin)
                if origin == OURS:
                    self.built_in[cls.name] = self.entries[cls.name]
                else:
                    self.code[cls.name] = state
        return problems


def shape_fault(kind: str, cls: Any) -> str | None:
    """What keeps a class from being a plugin of this kind, if anything."""
    name = getattr(cls, "name", None)
    if not (isinstance(cls, type) and dataclasses.is_dataclass(cls)):
        return "a plugin must be a class with @dataclass(frozen=True)"
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", name):
        return "it needs a `name` of letters, digits and underscores"
    if name in RESERVED:
        return f"the name {name!r} is a word of the config; choose another"
    if lacking := [m for m in hooks.KINDS[kind] if not callable(getattr(cls, m, None))]:
        return f"a {kind} needs the method {lacking[0]}"
    try:
        values = options.defaults(cls)
        json.dumps(values)
        options.construct(cls, values, name)
    except Exception as error:
        return f"each option needs a plain default of its type ({describe(error)})"
    return None


def _code_of_package(point: EntryPoint) -> str:
    return f"{getattr(point.dist, 'version', '')} {code_of_files(editable_files(point.module))}"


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
    """An installed plugin, by name, with default options apart from those given."""
    return installed().build(name, values)
