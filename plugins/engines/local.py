"""This process's own threads."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from pcalab.api import Engine


@dataclass(frozen=True)
class Local(Engine):
    """Work on blocks in this process, with as many threads as BLAS may use."""

    name = "local"

    def start(self) -> AbstractContextManager[None]:
        return nullcontext()
