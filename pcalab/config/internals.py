"""All that is used of Hydra's internals, and the reason that Hydra is pinned below 1.4.

Its public calls compose one config at a time from a global instance, and offer no way to adapt
a file as it is loaded, or to start a launcher without `hydra.main` and `sys.argv`.
"""

import copy
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.types import Override
from hydra.plugins.config_source import ConfigResult

Adapt = Callable[[str, ConfigResult], None]


def make_hydra(folders: Sequence[Path], adapt: Adapt) -> Any:
    """Hydra on these folders. `adapt` may change each file before its defaults list is read."""
    search = create_config_search_path(f"file://{folders[0]}" if folders else None)
    for folder in folders[1:]:
        search.prepend("command-line", f"file://{folder}", SearchPathQuery(provider="schema"))
    loader = ConfigLoaderImpl(search)
    loader.repository = _Repository(search, adapt)
    return Hydra("pcalab", loader)


def apply_override(override: Override, config: Any) -> None:
    """Set one value in a composed config, which is far quicker than composing it again."""
    ConfigLoaderImpl._apply_overrides_to_config([override], config)


class _Repository(ConfigRepository):
    def __init__(self, search: Any, adapt: Adapt):
        super().__init__(search)
        self.adapt = adapt

    def load_config(self, config_path: str) -> Any:
        source = self._find_object_source(config_path, ObjectType.CONFIG)
        if source is None or source.scheme() != "file":
            return super().load_config(config_path)
        found = source.load_config(config_path)
        self.adapt(config_path, found)
        listed = self._extract_defaults_list(config_path, found.config)
        found.defaults_list = self._create_defaults_list(config_path, listed)
        return found

    def __deepcopy__(self, memo: Any) -> "_Repository":
        return copy.copy(self)  # Hydra's copy only gets other sources
