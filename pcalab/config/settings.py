"""One job's config, checked and turned into plugins, before anything is computed."""

import copy
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import yaml

from ..base.cache import Cache
from ..base.errors import UserError, redact, unknown, warn
from ..base.identity import identity
from ..base.passwords import each_text
from ..base.resources import parse_bytes
from ..base.translation import Language
from ..data.contracts import Engine, Reader, Source
from ..data.dataset import Dataset
from ..evaluation.context import Context
from ..evaluation.contracts import Evaluator
from ..evaluation.folds import CrossValidation
from ..fitting.contracts import Method, Preprocessor, Rule, Solver
from ..fitting.fit import Recipe, ShareOfVariance
from ..registry.host import Host
from ..registry.options import Count, Whole, construct, hints, values_of
from ..registry.plugin import Plugin
from ..results.record import Goal


@dataclass(frozen=True)
class Tracking:
    uri: str | None = None
    experiment: str | None = None
    log_model: bool = False
    name: str | None = None
    description: str | None = None
    tags: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for key in flatten(self.tags):
            if str(key) == "sweep" or str(key).startswith("pcalab."):
                raise UserError(f"pcalab finds its runs by the tag {key}. Choose another name.")


@dataclass(frozen=True)
class Sweeping:
    metric: str | None = None
    max_jobs: Count = 1000

    def __post_init__(self) -> None:
        Goal(self.metric or "").check()


@dataclass(frozen=True)
class Keys:
    missing: str
    preprocess: tuple[str, ...]
    center: bool
    ddof: Literal[0, 1]
    solver: str
    k: Any
    whiten: Literal["none", "pca", "zca", False, True]
    evaluate: tuple[str, ...]
    also: tuple[str, ...]
    seed: Whole
    memory: str | None
    engine: str
    scores: Literal["csv", "parquet", "npy", "none"]
    scores_dir: str | None
    method: str
    language: Language


_NO_IMPUTER = ("drop", "error")
_SECTIONS = ("data", "cv", "tracking", "sweep")


@dataclass(frozen=True)
class Settings:
    config: dict[str, Any]  # what is logged
    keys: Keys  # read these, since in `config` a plugin may have a key's name
    cv: CrossValidation
    tracking: Tracking
    sweep: Sweeping
    memory: int | None
    host: Host
    source: Source
    imputer: Preprocessor | None
    preprocess: list[Preprocessor]  # empty for `auto`
    automatic: list[Preprocessor]  # the steps that a run may add unasked
    solver: Solver
    k: int | Rule
    method: Method
    evaluators: list[Evaluator]
    engine: Engine
    plugins: list[Plugin]  # all of those that the user chose, and those that they use

    @property
    def seed(self) -> int:
        return self.keys.seed

    @property
    def loading(self) -> tuple[Any, ...]:
        """All that decides what is loaded."""
        return self.source, self.keys.missing, self.memory

    @property
    def computation(self) -> Hashable:
        """Equal for two jobs that differ only in options that neither uses."""
        is_auto = self.keys.preprocess == ("auto",)
        unasked = [step for step in self.automatic if is_auto or step.automatic != "auto"]
        return identity((self.config, self.source, self.plugins, unasked, self.tracking))

    def is_asked_for(self, evaluator: Evaluator) -> bool:
        """False for one that runs only because it is among the defaults."""
        is_default = list(self.keys.evaluate) == default_config(self.host)["evaluate"]
        return evaluator.name in self.keys.also or not is_default

    def steps(self, data: Dataset) -> list[Preprocessor]:
        """Those that the user asked for, with `auto` decided by the data."""
        is_auto = self.keys.preprocess == ("auto",)
        return self._automatic("auto", data)[-1:] if is_auto else self.preprocess

    def recipe(self, data: Dataset) -> Recipe:
        asked = [*([self.imputer] if self.imputer else []), *self.steps(data)]
        _check_steps(asked, data, self.method)
        first, last = self._automatic("first", data), self._automatic("last", data)
        return Recipe(
            solver=self.solver,
            k=self.k,
            steps=(*first, *asked, *last),
            center=self.keys.center,
            ddof=self.keys.ddof,
            whiten=str(self.keys.whiten),
            method=None if self.method.principal else self.method,
        )

    def _automatic(self, place: str, data: Dataset) -> list[Preprocessor]:
        found = (step.for_data(data) for step in self.automatic if step.automatic == place)
        return [step for step in found if step is not None]

    def context(self, data: Dataset, cache: Cache) -> Context:
        """Fit the data, for evaluators to measure."""
        by_name = {plugin.name: plugin for plugin in self.plugins}
        return Context(data, self.recipe(data), self.cv, self.seed, by_name, cache)

    def params(self, data: Dataset | None = None) -> dict[str, Any]:
        """The config as flat, dotted keys, without what is unset or says only where to log."""
        config = {k: v for k, v in self.config.items() if k not in ("tracking", "sweep")}
        if data is not None:
            config["preprocess"] = _one_or_list([step.name for step in self.steps(data)])
        flat = {"data" if k == "data.name" else k: v for k, v in flatten(config).items()}
        return {k: v for k, v in flat.items() if v is not None and (v != [] or k == "evaluate")}


@cache
def _shipped_config() -> dict[str, Any]:
    return yaml.safe_load(files("pcalab_conf").joinpath("config.yaml").read_text("utf-8"))


def default_config(host: Host | None = None) -> dict[str, Any]:
    """conf/config.yaml, without the keys and evaluators whose names the host's plugins took."""
    config = copy.deepcopy(_shipped_config())
    if host is None:
        return config
    config["evaluate"] = [name for name in config["evaluate"] if name not in host.displaced()]
    return {key: value for key, value in config.items() if key not in host.entries}


def reader_of(host: Host) -> type[Reader]:
    """The source behind a DATA path."""
    return host.ours("source", lambda cls: issubclass(cls, Reader))


def flatten(config: Mapping[str, Any]) -> dict[str, Any]:
    flat = {}
    for key, value in config.items():
        if isinstance(value, Mapping):
            flat.update({f"{key}.{inner}": item for inner, item in flatten(value).items()})
        else:
            flat[key] = value
    return flat


def read_settings(config: Mapping[str, Any], host: Host) -> Settings:
    """Check a composed config. Raises `UserError` for the first mistake."""
    keys = _read_keys(config, host)
    plugins: list[Plugin] = []

    def build(name: str, kind: str | None, options: Mapping[str, Any]) -> Any:
        if name in host.entries and "seed" in hints(host.entries[name].cls):
            options = {"seed": keys.seed, **options}
        return host.build(name, options, kind)

    def use(name: str, kind: str | None) -> Any:
        plugins.append(plugin := build(name, kind, config.get(name, {})))
        for other in plugin.uses:
            use(other, None)
        return plugin

    data = dict(config.get("data", {}))
    source = build(data.pop("name", reader_of(host).name), "source", data)
    is_auto = keys.preprocess == ("auto",)
    k = 1.0 if keys.k == "all" else keys.k
    if not isinstance(k, int):
        k = ShareOfVariance(k) if isinstance(k, float) else use(k, "rule")
    settings = Settings(
        config={},
        keys=keys,
        cv=construct(CrossValidation, config.get("cv", {}), "cv"),
        tracking=construct(Tracking, config.get("tracking", {}), "tracking"),
        sweep=construct(Sweeping, config.get("sweep", {}), "sweep"),
        memory=None if keys.memory is None else parse_bytes(keys.memory),
        host=host,
        source=source,
        imputer=None if keys.missing in _NO_IMPUTER else use(keys.missing, "preprocessor"),
        preprocess=[] if is_auto else [use(name, "preprocessor") for name in keys.preprocess],
        automatic=[
            build(name, "preprocessor", config.get(name, {})) if x.cls.configurable else x.cls()
            for name, x in host.by_kind["preprocessor"].items()
            if x.cls.automatic
        ],
        solver=use(keys.solver, "solver"),
        k=k,
        method=use(keys.method, "method"),
        evaluators=[use(name, "evaluator") for name in dict.fromkeys(keys.evaluate + keys.also)],
        engine=use(keys.engine, "engine"),
        plugins=plugins,
    )
    if not settings.method.principal:
        if keys.whiten != "none":
            raise UserError(f"whiten is for PCA. Leave it out with method={keys.method}.")
        if not (keys.center or settings.method.nonnegative):
            raise UserError(f"method={keys.method} centres for itself. Leave out center=false.")
    claimed = [name for plugin in plugins for name in plugin.claimed_columns()]
    config = each_text(_in_use(settings), redact)
    return replace(settings, config=config, source=source.setting_aside(claimed))


def _read_keys(config: Mapping[str, Any], host: Host) -> Keys:
    for key, value in config.items():
        if key in _SECTIONS or key in host.entries:
            if not isinstance(value, Mapping):
                raise UserError(f"{key} is a section: set its keys, as in {key}.KEY=VALUE.")
        elif key not in (*hints(Keys), "defaults", "hydra"):
            raise unknown("key", key, [*hints(Keys), *_SECTIONS])
    # A key whose name a plugin has taken keeps its default.
    values = {
        key: (default_config() if key in host.entries else config).get(key) for key in hints(Keys)
    }
    keys = construct(Keys, values)
    steps = tuple(name for name in keys.preprocess if name != "none")
    names = host.names("preprocessor")
    imputers = [name for name in names if host.by_kind["preprocessor"][name].cls.imputer]
    if keys.missing not in (*imputers, *_NO_IMPUTER):
        raise unknown("value of missing", keys.missing, [*imputers, *_NO_IMPUTER])
    choices = ["auto"] * (len(steps) == 1) + ["none", *(x for x in names if x not in imputers)]
    if wrong := [name for name in steps if name not in choices]:
        raise unknown("preprocessor", wrong[0], choices)
    k = keys.k
    if k == default_config()["k"] and keys.method in host.by_kind["method"]:
        k = host.by_kind["method"][keys.method].cls.default_k or k
    return replace(
        keys,
        preprocess=steps,
        k=_check_k(k, host),
        whiten=keys.whiten if isinstance(keys.whiten, str) else "pca" if keys.whiten else "none",
        evaluate=tuple(name for name in dict.fromkeys(keys.evaluate) if name != "none"),
    )


def _in_use(settings: Settings) -> dict[str, Any]:
    """The config without the sections of plugins that this job does not use."""
    owners = settings.host.entries
    sections = {x.name: values_of(x) for x in settings.plugins if owners[x.name].cls is type(x)}
    keys = values_of(settings.keys) | {"preprocess": _one_or_list(settings.keys.preprocess)}
    return {
        "data": {"name": settings.source.name, **values_of(settings.source)},
        **{key: value for key, value in keys.items() if key not in owners},
        "cv": values_of(settings.cv),
        "tracking": values_of(settings.tracking),
        "sweep": values_of(settings.sweep),
        **{name: options for name, options in sections.items() if options},
    }


def warn_of_plugins(host: Host, set_keys: Iterable[str] = (), used: Iterable[str] = ()) -> None:
    """Of faulty plugins, names that we gave up, and options that were set and are not `used`."""
    host.warn_of_problems(hints(Keys))
    in_use = {key.partition(".")[0] for key in used}
    for key in dict.fromkeys(set_keys):
        plugin = key.partition(".")[0]
        if plugin not in in_use and plugin in host.entries:
            warn(f"{key} is set, but no job uses {plugin}, so it has no effect.")


def _check_steps(steps: Iterable[Preprocessor], data: Dataset, method: Method) -> None:
    for step in steps:
        if data.levels and not (step.inverts or step.imputer):
            raise UserError(
                f"{step.name} would mix categories with numbers. Leave one of them out."
            )
        if data.rowless and not (step.scales or step.rowless or step.imputer):
            raise UserError(f"{step.name} needs the rows, and data.matrix has none.")
        if data.weights is not None and not (step.weighted or step.scales or not step.learns):
            raise UserError(f"{step.name} cannot take data.weights. Leave one of them out.")
    if data.weights is not None and not method.principal:
        raise UserError(f"method={method.name} cannot take data.weights. Leave one of them out.")
    if data.rowless and not method.principal:
        raise UserError(f"method={method.name} needs the rows, and data.matrix has none.")


def _one_or_list(names: Sequence[str]) -> str | list[str]:
    return list(names) if len(names) > 1 else names[0] if names else "none"


def _check_k(k: Any, host: Host) -> int | float | str:
    if type(k) is float and k > 1 and k.is_integer():
        k = int(k)
    names = ["all", *host.names("rule")]
    if type(k) is int and k >= 1 or type(k) is float and 0 < k <= 1 or k in names:
        return k
    raise UserError(
        f"k={k} is not valid. Give a count from 1, a share of variance between 0 and 1 such as "
        f"0.95, or one of: {', '.join(names)}."
    )
