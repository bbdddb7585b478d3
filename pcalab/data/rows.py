"""A matrix as re-iterable blocks of rows, in memory or left on disk."""

import operator
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple

import numpy as np

from ..base import resources
from ..base.errors import Failure, warn
from ..base.seeds import seeded_choice
from ..base.threads import in_order, in_threads, thread_count
from . import blocks
from .blocks import Array, Block
from .inputs import as_block
from .moments import Moments, column_sums, estimate_shift, grain_of, weighted_moments
from .passes import counts_as

BLOCK_BYTES = 8 * 2**20


class Part(NamedTuple):
    """Consecutive rows that one worker can read alone.

    `read(step)` yields them in order, in blocks of about `step` rows. It may be called many
    times, and on another machine: use a `functools.partial` of a module's function.
    """

    read: Callable[[int], Iterable[Block]]
    size: int


def add(a: Any, b: Any) -> Any:
    return tuple(map(add, a, b)) if isinstance(a, tuple) else a + b


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows of numbers. Iterating yields float64 blocks, which must not be written to."""

    parts: Sequence[Part]
    width: int
    dtype: np.dtype = field(default=np.dtype(np.float64))
    sparse: bool = False
    array: Block | None = None  # all the rows, if they are in memory
    grain: float = 0.0  # the rounding of the source, which outlives a change of dtype
    weights: Array | None = None  # a row of weight 3 counts as three rows in the `moments`

    def __post_init__(self) -> None:
        object.__setattr__(self, "grain", max(self.grain, grain_of(self.dtype)))

    @classmethod
    def of(cls, data: Any, grain: float = 0.0, weights: Array | None = None) -> "Rows":
        """Wrap an array, a sparse matrix or a frame of numbers."""
        array = as_block(data)
        if sparse := blocks.is_sparse(array):
            grain = max(grain, grain_of(data.dtype))
        else:
            array = array.view()
            array.flags.writeable = False  # the jobs of a sweep share it
        return cls([_whole(array)], array.shape[1], array.dtype, sparse, array, grain, weights)

    @cached_property
    def shape(self) -> tuple[int, int]:
        return sum(part.size for part in self.parts), self.width

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Block]:
        return map(blocks.as_float, self.stored())

    @counts_as(passes=1)
    def stored(self, step: int | None = None) -> Iterator[Block]:
        """The blocks in order, in their stored dtype."""
        return _read(self.parts, step or self.step())

    def step(self, block_bytes: float = BLOCK_BYTES, dense: bool = False) -> int:
        """The rows in a block of about this size, kept well inside the memory budget."""
        row_bytes = 8.0 * self.width
        if self.sparse and not dense and self.array is not None:
            row_bytes = 12 * self.array.nnz / max(len(self), 1) + 8
        if not resources.fits(32 * min(block_bytes, row_bytes * len(self))):
            block_bytes = resources.budget() / 32
        return max(1, int(block_bytes / row_bytes))

    def dense_blocks(self) -> Iterator[Array]:
        """Dense float64 blocks, small even if the rows are sparse."""
        return map(blocks.dense, self.stored(self.step(dense=True)))

    def map(self, function: Callable[[Block], Block]) -> "Rows":
        """Apply a function of float64 rows: now if they are in memory, else on every pass."""
        if self.array is not None:
            return Rows.of(function(blocks.as_float(self.array)), self.grain, self.weights)
        parts = [Part(partial(_mapped, part.read, function), part.size) for part in self.parts]
        first = function(blocks.as_float(next(_read(self.parts, 1))))
        is_sparse = blocks.is_sparse(first)
        return replace(self, parts=parts, width=first.shape[1], dtype=first.dtype, sparse=is_sparse)

    def map_weighted(self, function: Callable[[Block, Array], Array]) -> "Rows":
        """Dense rows without weights, from a function of a block and its rows' weights."""
        assert self.weights is not None
        if self.array is not None and not self.sparse:
            return Rows.of(function(self.array, self.weights), self.grain)
        shares = np.split(self.weights, np.cumsum([part.size for part in self.parts])[:-1])
        parts = [
            Part(partial(_with_values, part.read, function, weights), part.size)
            for part, weights in zip(self.parts, shares, strict=True)
        ]
        return Rows(parts, self.width, grain=self.grain)

    def take(self, which: Array) -> "Rows":
        """The rows at increasing positions, or under a boolean mask."""
        if self.array is not None:
            return Rows.of(self.array[which], self.grain, self._weights_at(which))
        mask = np.zeros(len(self), bool)
        mask[which] = True
        return self.under(mask)

    def under(self, mask: Array) -> "Rows":
        """The rows under a mask, with no copy: they are picked anew on each pass."""
        if self.array is not None:
            shares = np.array_split(np.flatnonzero(mask), 1 if mask.sum() < 2000 else 8)
            parts = [Part(partial(_picked, self.array, x), len(x)) for x in shares]
        else:
            masks = np.split(mask, np.cumsum([part.size for part in self.parts])[:-1])
            parts = [
                Part(partial(_with_values, part.read, operator.getitem, keep), int(keep.sum()))
                for part, keep in zip(self.parts, masks, strict=True)
            ]
        return replace(self, parts=parts, array=None, weights=self._weights_at(mask))

    def _weights_at(self, which: Array) -> Array | None:
        return None if self.weights is None else self.weights[which]

    @property
    def mass(self) -> float:
        """The count of rows, each as often as its weight says."""
        return len(self) if self.weights is None else float(self.weights.sum())

    @counts_as(passes=1)
    def load(self) -> Block:
        """All the rows as one block, in their stored dtype."""
        if self.array is not None:
            return self.array
        resources.require(2 * self.dtype.itemsize * len(self) * self.width, "Loading the rows")
        if self.sparse:
            return blocks.stack(list(self.stored()))
        whole, start = np.empty(self.shape, self.dtype), 0
        for block in self.stored():
            whole[start : (start := start + len(block))] = block
        return whole

    @counts_as(passes=1)
    def reduce(
        self,
        work: Callable[[Block], Any],
        combine: Callable[[Any, Any], Any] = add,
        step: int | None = None,
        result_bytes: int = 0,
    ) -> Any:
        """One pass: `work` on every stored block, in parallel, with the results combined."""
        step = step or self.step()
        if self.array is not None and len(self) <= step:
            return work(self.array)
        parts = [part for part in self.parts if part.size]
        run = resources.current()
        if self.array is None and run.reduce:
            tasks = [partial(_fold, [part], step, work, combine) for part in parts]
            with run.bar("Passing over the rows", len(tasks)) as advance:
                return run.reduce(tasks, combine, advance)

        workers = min(thread_count(), -(-len(self) // step))
        each = 3 * result_bytes + 24 * step * (1 if self.sparse else self.width)
        workers = max(1, min(workers, resources.budget() // each))
        if self.array is not None:
            edges = np.linspace(0, len(self), workers + 1).astype(int)
            parts = [_whole(blocks.view(self.array, *edges[i : i + 2])) for i in range(workers)]
        stop = threading.Event()
        with run.bar("Passing over the rows", len(self)) as advance:

            def watched(block: Block) -> Any:
                if stop.is_set():
                    raise InterruptedError
                advance(block.shape[0])
                return work(block)

            shares = [parts[i::workers] for i in range(min(workers, len(parts)))]
            tasks = [partial(_fold, share, step, watched, combine) for share in shares]
            return reduce(combine, in_threads(tasks, stop))

    def head(self, size: int) -> Block:
        """A few rows that are cheap to get: evenly spread in memory, else the first ones."""
        if self.array is None:
            return next(_read(self.parts, min(size, self.step())))
        return self.array[:: max(1, len(self) // size)]

    def sample(self, seed: int, user: str) -> Block:
        """As many seeded rows as fit in memory with room to work on them. Says so if not all."""
        which = self.sampled(seed, user)
        return self.load() if len(which) == len(self) else self.take(which).load()

    def sampled(self, seed: int, user: str) -> Array:
        """The positions of those rows."""
        size = max(10, min(100_000, resources.budget() // (64 * self.width)))
        if size < len(self):
            warn(f"{user} was fitted on a seeded sample of {size:,} of the {len(self):,} rows.")
        return seeded_choice(len(self), size, seed)

    def find(self, test: Callable[[Array], Array]) -> tuple[int, int] | None:
        """The row and column of the first cell that passes `test`."""
        start = 0
        for block in self.stored():
            rows, columns = blocks.cells_where(block, test)
            if len(rows):
                return start + int(rows[0]), int(columns[0])
            start += block.shape[0]
        return None

    @property
    def has_gaps(self) -> bool:
        return bool(self.moments.count.min() < len(self))

    @cached_property
    def shift(self) -> Array:
        return estimate_shift(self.head(64))

    @cached_property
    def moments(self) -> Moments:
        """Column counts, means and spreads. The first use takes one pass."""
        if self.weights is not None:
            return weighted_moments(self.dense_blocks(), self.weights, self.shift, self.grain)
        return self._moments(*self.reduce(partial(column_sums, shift=self.shift)))

    def find_moments(self, passing: Iterable[Block]) -> None:
        """Take the moments from a pass over the stored blocks that is made anyway."""
        found = reduce(add, in_order(partial(column_sums, shift=self.shift), passing))
        self.assume(self._moments(*found))

    def assume(self, moments: Moments) -> None:
        """Take these for the rows' moments, and so spare a pass."""
        vars(self)["moments"] = moments  # where `cached_property` keeps them

    def _moments(self, count: Array, sums: Array, squares: Array) -> Moments:
        with np.errstate(invalid="ignore", over="ignore"):
            return Moments.of(self.shift, count, sums, squares, self.grain)


def _whole(array: Block) -> Part:
    return Part(partial(blocks.slices, array), array.shape[0])


def _read(parts: Sequence[Part], step: int) -> Iterator[Block]:
    for part in parts:
        if part.size:
            count = 0
            for block in part.read(step):
                count += block.shape[0]
                if count <= part.size:
                    yield from blocks.slices(block, step)
            if count != part.size:
                raise Failure(
                    f"The data changed during the run: a part of {part.size:,} rows gave {count:,}."
                )


def _fold(parts: Sequence[Part], step: int, work: Callable, combine: Callable) -> Any:
    return reduce(combine, map(work, _read(parts, step)))


def _mapped(read: Callable, function: Callable, step: int) -> Iterator[Block]:
    return (function(blocks.as_float(block)) for block in read(step) if block.shape[0])


def _picked(array: Block, which: Array, step: int) -> Iterator[Block]:
    return (array[which[start : start + step]] for start in range(0, len(which), step))


def _with_values(read: Callable, function: Callable, values: Array, step: int) -> Iterator[Block]:
    """`function` of each block, and of its rows' values."""
    start = 0
    for whole in read(step):
        for block in blocks.slices(whole, step):
            yield function(block, values[start : start + block.shape[0]])
            start += block.shape[0]
