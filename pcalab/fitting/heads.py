"""The base class of heads, which add columns to the scores of new rows."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from ..data.dataset import Dataset
from ..data.schema import Columns
from ..registry.plugin import Plugin
from .conclusions import Conclusion
from .contracts import State
from .symbols import CannotExport, Symbol


@dataclass(frozen=True)
class Batch:
    """New rows as a head gets them. The rows are arrays, or symbols in `Head.express`.

    Attributes:
        model: The `Model` that has the head.
        prepared: The preprocessed rows, which are not centred and may be sparse.
        scores: The scores before any whitening.
        positions: In `Head.summarize`, the positions of these rows among all that the user gave.
        imputed: A mask of the cells of `prepared` that were missing, or None if none was.
    """

    model: Any
    prepared: Any
    scores: Any
    positions: Any = None
    imputed: Any = None


class Head(Plugin, kind="head"):
    """A plugin that adds columns for new rows. An evaluator fits it, and the model keeps it.

    Attributes:
        flag: The flag of `pcalab transform` that asks for the head's columns, or for the codes of a
            `Codec`.
        gives_scores: Whether the head's columns are further scores, such as rotated factors. The
            run's file of scores has such columns, and the figures offer them as axes. Each
            column must be a weighted sum of `batch.scores`.
    """

    configurable = False
    flag: ClassVar[Literal["predict", "distances", "encode"] | None] = None
    gives_scores: ClassVar[bool] = False

    @abstractmethod
    def apply(self, batch: Batch, state: State) -> Columns:
        """Return the head's columns by name. They may hold numbers, booleans or text.

        Args:
            batch: The new rows.
            state: The arrays that the evaluator fitted.
        """

    def express(self, batch: Batch, state: State) -> Mapping[str, Symbol]:
        """Return the columns of `apply` as symbols, so that the head can be exported.

        Args:
            batch: The new rows, as symbols.
            state: The arrays that the evaluator fitted.
        """
        raise CannotExport(f"head {self.name}")

    def check(self) -> None:
        """Warn, or refuse with a `UserError`. pcalab calls this before each use of a predictor."""

    def summarize(self, batch: Batch, columns: Columns, state: State) -> Any:
        """Return whatever `conclude` needs to know about one block of a file's rows.

        Args:
            batch: The usable rows of the block.
            columns: The scores and the heads' columns for those rows.
            state: The arrays that the evaluator fitted.
        """

    def conclude(self, model: Any, summaries: Sequence[Any], state: State) -> Conclusion:
        """Return the head's conclusion about a whole file.

        Args:
            model: The `Model` that has the head.
            summaries: The result of `summarize` for each block, in order.
            state: The arrays that the evaluator fitted.
        """
        return Conclusion()

    def chart(self, data: Dataset, summaries: Sequence[Any]) -> Any:
        """Return a figure of a whole file for `pcalab transform --chart`, or None.

        Args:
            data: The file's data.
            summaries: The result of `summarize` for each block, in order.
        """
