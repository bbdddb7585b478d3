"""This process's own threads."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass


@dataclass(frozen=True)
class Local:
    """Work on blocks in this process, with as many threads as BLAS may use."""

    name = "local"

    def start(self) -> AbstractContextManager[None]:
        return nullcontext()
