"""The configs under the overrides: the defaults, the plugins' sections and a user's file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import OmegaConf
from yaml import YAMLError

from ..base.errors import UserError, unknown
from ..registry import options
from ..registry.host import Host
from .overrides import uninterpolated
from .settings import default_config

BASE = "pcalab_base"


def plain(node: Any, resolve: bool = True) -> Any:
    return OmegaConf.to_container(node, resolve=resolve, throw_on_missing=resolve)


def to_yaml(config: Mapping[str, Any]) -> str:
    """A config as a file that composes to the same values."""
    return OmegaConf.to_yaml(OmegaConf.create(uninterpolated(dict(config))))


def store_defaults(host: Host, stamp: str) -> dict[str, Any]:
    """Give Hydra conf/config.yaml, a section for each plugin and a `data` choice per source."""
    base = default_config(host)
    base["hydra"] |= {"run": {"dir": f"outputs/{stamp}"}, "sweep": {"dir": f"multirun/{stamp}"}}
    for name, entry in host.entries.items():
        section = uninterpolated(options.defaults(entry.cls))
        if "seed" in section:
            section["seed"] = "${seed}"
        if entry.kind == "source":
            ConfigStore.instance().store(name, {"name": name, **section}, group="data")
        elif section:
            base[name] = section
    ConfigStore.instance().store(BASE, _with_open_mappings(base))
    return base


def _with_open_mappings(base: dict[str, Any]) -> Any:
    """An option that is a mapping takes any key, with no `+` in front."""
    config = OmegaConf.create(base)
    for name, section in base.items():
        for key, value in section.items() if isinstance(section, dict) else ():
            if value == {}:
                OmegaConf.set_struct(config[name][key], False)
    return config


def read_file(path: Path) -> dict[str, Any]:
    try:
        content = plain(OmegaConf.load(path), resolve=False)
    except (OSError, YAMLError, UnicodeError) as error:
        raise UserError(f"Cannot read the config file {path}: {error}") from None
    if not isinstance(content, dict):
        raise UserError(f"The config file {path} must hold keys and values, such as `k: 2`.")
    return content


def over_base(own: dict[str, Any], host: Host) -> dict[str, Any]:
    """A user's file laid over the defaults, whether or not it lists them."""
    entries = [entry for entry in own.get("defaults", []) if entry not in ("config", "/config")]
    entries = [{"override data": e["data"]} if "data" in _as_dict(e) else e for e in entries]
    chosen = any(key.endswith(("override data", "/data")) for e in entries for key in _as_dict(e))
    data = own.get("data")
    if isinstance(data, str):
        entries.append({"override data": own.pop("data")})
    elif isinstance(data, dict) and not chosen and ("name" in data or "path" in data):
        if (name := data.get("name", "file")) not in host.names("source"):
            raise unknown("data", name, host.names("source"))
        entries.append({"override data": name})
    if "_self_" not in entries:
        entries.append("_self_")
    return {**own, "defaults": [BASE, *entries]}


def _as_dict(entry: Any) -> dict[str, Any]:
    return entry if isinstance(entry, dict) else {}
