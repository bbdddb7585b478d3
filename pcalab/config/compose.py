"""Compose the config of every job, from the defaults, the plugins, a user's file and overrides."""

import copy
import itertools
import math
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from ..base.errors import UserError
from ..registry.host import Host
from .layers import over_base, plain, read_file, store_defaults
from .mistakes import refuse_unknown_key, unknown_choice
from .overrides import by_key, count_values, each_value, literal, parse
from .request import Request
from .settings import flatten

PRIMARY = "pcalab_primary"


@dataclass(frozen=True)
class Job:
    config: dict[str, Any]
    output_dir: Path


@contextmanager
def composing(request: Request, host: Host) -> Iterator["Composer"]:
    """A composer, with Hydra's global state put back afterwards for a caller that uses Hydra."""
    Plugins.instance()  # lets launchers and sweepers register their configs first
    store, base, config = (
        ConfigStore.instance(),
        version.VersionBase.instance(),
        HydraConfig.instance(),
    )
    saved = store.repo, base.version_base, config.cfg
    store.repo = {name: node for name, node in store.repo.items() if name != "data"}
    version.setbase("1.3")
    try:
        yield Composer(request, host)
    except (HydraException, OmegaConfBaseException) as error:
        lines = [line.strip() for line in str(error).split("Config search path")[0].splitlines()]
        raise UserError(f"The config is not valid. {' '.join(filter(None, lines))}") from None
    finally:
        store.repo, base.version_base, config.cfg = saved


class Composer:
    def __init__(self, request: Request, host: Host):
        self.token = secrets.token_hex(3)
        base = store_defaults(host, f"{time.strftime('%Y-%m-%d/%H-%M-%S')}-{self.token}")
        own = read_file(request.config_file) if request.config_file else {}
        words = list(request.overrides)
        if request.data is not None:
            words = ["data=file", f"data.path={literal(request.data)}", *words]
        given = by_key(parse(words, [*base, *own, "data"]))
        if "data.path" in given and "data" not in given and "data" not in own:
            given = by_key(parse(["data=file"], [])) | given
        if request.data in host.names("source") and not Path(request.data).exists():
            raise UserError(f"There is no file {request.data}. Did you mean data={request.data}?")
        if request.data is not None and given["data"].value() != "file":
            raise UserError("Give either a DATA path or data=NAME, not both.")

        swept = own.get("hydra", {}).get("sweeper", {}).pop("params", None) or {}
        listed = by_key(parse([f"{key}={value}" for key, value in swept.items()], base))
        if "data" in given:  # the file's data options were meant for other data
            own.pop("data", None)
            listed = {k: v for k, v in listed.items() if k.partition(".")[0] != "data"}
        self.overrides = list((listed | given).values())
        mode = (
            given["hydra.mode"].value()
            if "hydra.mode" in given
            else own.get("hydra", {}).get("mode")
        )
        self.multirun = request.multirun or bool(swept) or mode == "MULTIRUN"
        self.varied = [o.key_or_group for o in self.overrides if o.is_sweep_override()]
        self.set_keys = [
            *flatten({k: v for k, v in own.items() if k not in ("hydra", "defaults")}),
            *(o.key_or_group for o in self.overrides if not o.is_hydra_override()),
        ]
        if self.varied and not self.multirun:
            key = self.varied[0]
            raise UserError(
                f"{key} is given several values. To sweep over them, add -m. For a list, write "
                f"{key}=[a,b]; for text with a comma, write \"{key}='a,b'\"."
            )

        ConfigStore.instance().store(PRIMARY, over_base(own, host))
        folder = request.config_dir or (request.config_file and request.config_file.parent)
        search = create_config_search_path(f"file://{Path(folder).resolve()}" if folder else None)
        self.hydra = Hydra("pcalab", ConfigLoaderImpl(search))
        for override in self.overrides:
            override.config_loader = self.hydra.config_loader  # for glob()
        self._options = cache(self.hydra.config_loader.get_group_options)
        self._composed: dict[tuple[str, ...], Any] = {}
        if empty := [o.input_line for o in self.overrides if count_values(o) < 1]:
            raise UserError(f"{empty[0]} has no values. A glob works only on groups, such as data.")
        self.first = self._compose([next(each_value(o)) for o in self.overrides])

    @property
    def sweep_dir(self) -> Path:
        return Path(self.first.hydra.sweep.dir).resolve()

    @property
    def is_grid(self) -> bool:
        return "BasicSweeper" in self.first.hydra.sweeper._target_ or not self.multirun

    @property
    def is_local(self) -> bool:
        """Whether the jobs just run here, one after another."""
        basic = "BasicLauncher" in self.first.hydra.launcher._target_
        return not self.multirun or (basic and self.is_grid and not self.first.hydra.callbacks)

    def jobs(self) -> list[Job]:
        """Every job of a grid. For a search, enough samples to try each choice once."""
        limit = self.first.sweep.max_jobs
        limit = limit if type(limit) is int else 1  # reported when the settings are read
        if self.is_grid:
            if ranges := [o.input_line for o in self.overrides if o.is_interval_sweep()]:
                raise UserError(f"{ranges[0]} needs a search: add hydra/sweeper=optuna.")
            count = math.prod(count_values(override) for override in self.overrides)
        else:
            count = self.first.hydra.sweeper.get("n_trials", 1)
        if count > max(limit, 1):
            raise UserError(
                f"This sweep has {count:,} jobs, and the limit is {limit:,}. "
                f"To run them all, add sweep.max_jobs={count}."
            )
        if self.is_grid:
            picks: Any = itertools.product(*map(each_value, self.overrides))
        else:
            lists = [list(itertools.islice(each_value(o), 50)) for o in self.overrides]
            longest = max(map(len, lists), default=1)
            picks = [[lines[i % len(lines)] for lines in lists] for i in range(longest)]
        return [self._job(number, lines) for number, lines in enumerate(picks)]

    def show(self, part: str, resolve: bool) -> str:
        """The YAML that Hydra's `--cfg` prints."""
        config = copy.deepcopy(self.first)
        if resolve:
            HydraConfig.instance().set_config(self.first)
        with open_dict(config):
            for key in list(config):
                if part != "all" and (key == "hydra") != (part == "hydra"):
                    del config[key]
        return OmegaConf.to_yaml(config, resolve=resolve and part == "job")

    def _job(self, number: int, lines: Sequence[str]) -> Job:
        config = self._compose(lines)
        with open_dict(config):
            config.hydra.job.num = config.hydra.job.id = number
        HydraConfig.instance().cfg = config  # for ${hydra:…}
        hydra = config.hydra
        folder = Path(hydra.sweep.dir, str(hydra.sweep.subdir)) if self.multirun else hydra.run.dir
        values = {
            k: plain(v) if OmegaConf.is_config(v) else v for k, v in config.items() if k != "hydra"
        }
        return Job(values, Path(folder).resolve())

    def _compose(self, lines: Sequence[str]) -> Any:
        """Compose once for each choice of groups; a job then only sets its own values."""
        loader = self.hydra.config_loader
        overrides = parse(lines, [r"[\w.]*"])
        is_group = [bool(self._options(o.key_or_group)) for o in overrides]
        groups = tuple(itertools.compress(lines, is_group))
        for override in itertools.compress(overrides, is_group):
            choices = self._options(override.key_or_group)
            if override.value() not in choices and not override.is_delete():
                raise unknown_choice(override, choices)
        if groups not in self._composed:
            self._composed[groups] = loader.load_configuration(PRIMARY, list(groups), RunMode.RUN)
        config = copy.deepcopy(self._composed[groups])
        values = [o for o, group in zip(overrides, is_group, strict=True) if not group]
        for override in values:
            try:
                ConfigLoaderImpl._apply_overrides_to_config([override], config)
            except HydraException:
                refuse_unknown_key(override.key_or_group, plain(self._composed[groups], False))
                raise
        config.hydra.job.override_dirname = ",".join(sorted(x for x in lines if x[:5] != "hydra"))
        return config
