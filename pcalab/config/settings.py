"""One job's config, checked and turned into plugins, before anything is computed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import Any, Literal

import yaml

from ..base.cache import Cache
from ..base.errors import UserError, redact, unknown, warn
from ..base.passwords import each_text
from ..base.resources import parse_bytes
from ..data.contracts import Reader
from ..data.dataset import Dataset
from ..evaluation.context import Context
from ..evaluation.folds import CrossValidation
from ..fitting.contracts import Method, Preprocessor
from ..fitting.fit import Recipe, ShareOfVariance
from ..registry.host import Host
from ..registry.options import Count, Whole, construct, hints, values_of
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
    seed: Whole
    memory: str | None
    engine: str
    scores: Literal["csv", "parquet", "npy", "none"]
    method: str


_SECTIONS = ("data", "cv", "tracking", "sweep")


@dataclass
class Settings:
    """`config` holds what is logged; `plugins` holds the plugins in use, by name."""

    config: dict[str, Any]
    keys: Keys  # read these, since in `config` a plugin may have a key's name
    source: Any
    cv: CrossValidation
    tracking: Tracking
    sweep: Sweeping
    seed: int
    memory: int | None
    host: Host
    automatic: list[Preprocessor]  # the steps that a run may add unasked
    plugins: dict[str, Any] = field(default_factory=dict)

    @property
    def loading(self) -> tuple[Any, ...]:
        """All that decides what is loaded."""
        return self.source, self.keys.missing, self.memory

    @property
    def engine(self) -> Any:
        return self.plugins[self.keys.engine]

    def steps(self, data: Dataset) -> list[Preprocessor]:
        """Those that the user asked for, with `auto` decided by the data."""
        if self.keys.preprocess == ("auto",):
            return self._automatic("auto", data)[-1:]
        return [self.plugins[name] for name in self.keys.preprocess]

    @property
    def imputer(self) -> Preprocessor | None:
        return self.plugins.get(self.keys.missing)

    @property
    def method(self) -> Method:
        return self.plugins[self.keys.method]

    def recipe(self, data: Dataset) -> Recipe:
        keys, plugins = self.keys, self.plugins
        asked = self.steps(data)
        _check_steps(asked, data, self.method)
        imputers = [self.imputer] if self.imputer else []
        k = 1.0 if keys.k == "all" else keys.k
        return Recipe(
            solver=plugins[keys.solver],
            k=ShareOfVariance(k) if isinstance(k, float) else plugins.get(k, k),
            steps=(
                *self._automatic("first", data),
                *imputers,
                *asked,
                *self._automatic("last", data),
            ),
            center=keys.center,
            ddof=keys.ddof,
            whiten=str(keys.whiten),
            method=None if self.method.principal else self.method,
        )

    def _automatic(self, place: str, data: Dataset) -> list[Preprocessor]:
        found = (step.for_data(data) for step in self.automatic if step.automatic == place)
        return [step for step in found if step is not None]

    def context(self, data: Dataset, cache: Cache) -> Context:
        """Fit the data, for evaluators to measure."""
        return Context(data, self.recipe(data), self.cv, self.seed, self.plugins, cache)

    def params(self, data: Dataset | None = None) -> dict[str, Any]:
        """The config as flat, dotted keys, without what is unset or says only where to log."""
        config = {k: v for k, v in self.config.items() if k not in ("tracking", "sweep")}
        if data is not None:
            config["preprocess"] = _one_or_list([step.name for step in self.steps(data)])
        flat = {"data" if k == "data.name" else k: v for k, v in flatten(config).items()}
        return {k: v for k, v in flat.items() if v is not None and (v != [] or k == "evaluate")}


def default_config(host: Host | None = None) -> dict[str, Any]:
    """conf/config.yaml, without the keys and evaluators whose names the host's plugins took."""
    config = yaml.safe_load(files("pcalab_conf").joinpath("config.yaml").read_text("utf-8"))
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
    for key, value in config.items():
        if key in _SECTIONS or key in host.entries:
            if not isinstance(value, Mapping):
                raise UserError(f"{key} is a section: set its keys, as in {key}.KEY=VALUE.")
        elif key not in (*hints(Keys), "defaults", "hydra"):
            raise unknown("key", key, [*hints(Keys), *_SECTIONS])
    values = {key: config.get(key) for key in hints(Keys)}
    taken = [key for key in values if key in host.entries]  # such a key keeps its default
    keys = construct(Keys, values | {key: default_config()[key] for key in taken})

    def build(name: str, options: Mapping[str, Any], kind: str | None) -> Any:
        if name in host.entries and "seed" in hints(host.entries[name].cls):
            options = {"seed": keys.seed, **options}
        return host.build(name, options, kind)

    data = dict(config.get("data", {}))
    source = build(data.pop("name", reader_of(host).name), data, "source")
    cv = construct(CrossValidation, config.get("cv", {}), "cv")
    tracking = construct(Tracking, config.get("tracking", {}), "tracking")
    sweep = construct(Sweeping, config.get("sweep", {}), "sweep")
    steps = [name for name in keys.preprocess if name != "none"]
    evaluators = [name for name in dict.fromkeys(keys.evaluate) if name != "none"]
    keys = replace(
        keys,
        preprocess=tuple(steps),
        k=_check_k(keys.k, host),
        whiten=keys.whiten if isinstance(keys.whiten, str) else "pca" if keys.whiten else "none",
        evaluate=tuple(evaluators),
    )
    used = {
        "data": {"name": source.name, **values_of(source)},
        **{key: value for key, value in values_of(keys).items() if key not in taken},
        "preprocess": _one_or_list(steps),
        "cv": values_of(cv),
        "tracking": values_of(tracking),
        "sweep": values_of(sweep),
    }
    memory = None if keys.memory is None else parse_bytes(keys.memory)
    preprocessors = {name: entry.cls for name, entry in host.by_kind["preprocessor"].items()}
    automatic = [
        build(name, config.get(name, {}), "preprocessor") if cls.configurable else cls()
        for name, cls in preprocessors.items()
        if cls.automatic
    ]
    settings = Settings(used, keys, source, cv, tracking, sweep, keys.seed, memory, host, automatic)

    def use(name: str, kind: str | None) -> None:
        plugin = settings.plugins[name] = build(name, config.get(name, {}), kind)
        if (values := values_of(plugin)) and host.entries[name].cls is type(plugin):
            used[name] = values
        for other in plugin.uses:
            use(other, None)

    imputers = [name for name in host.names("preprocessor") if preprocessors[name].imputer]
    others = [name for name in host.names("preprocessor") if name not in imputers]
    if keys.missing in imputers:
        use(keys.missing, "preprocessor")
    elif keys.missing not in ("drop", "error"):
        raise unknown("value of missing", keys.missing, [*imputers, "drop", "error"])
    for name in [] if steps == ["auto"] else steps:
        if name not in others:
            alone = ["auto"] if len(steps) == 1 else []
            raise unknown("preprocessor", name, [*alone, "none", *others])
        use(name, "preprocessor")
    use(keys.solver, "solver")
    use(keys.method, "method")
    if not settings.method.principal:
        if keys.whiten != "none":
            raise UserError(f"whiten is for PCA. Leave it out with method={keys.method}.")
        if not (keys.center or settings.method.nonnegative):
            raise UserError(f"method={keys.method} centres for itself. Leave out center=false.")
    if keys.k in host.names("rule"):
        use(keys.k, "rule")
    for name in evaluators:
        use(name, "evaluator")
    use(keys.engine, "engine")
    return replace(settings, config=each_text(used, redact))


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
        if data.levels and not step.inverts:
            raise UserError(
                f"{step.name} would mix categories with numbers. Leave one of them out."
            )
        if data.rowless and not (step.scales or step.rowless):
            raise UserError(f"{step.name} needs the rows, and data.matrix has none.")
    if data.rowless and not method.principal:
        raise UserError(f"method={method.name} needs the rows, and data.matrix has none.")


def _one_or_list(names: list[str]) -> str | list[str]:
    return names if len(names) > 1 else names[0] if names else "none"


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
