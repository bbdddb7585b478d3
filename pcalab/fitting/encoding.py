"""The base class of codecs, which are the heads that pack each row into a few bytes."""

from abc import abstractmethod
from collections.abc import Mapping

from ..data.blocks import Array, Block
from ..data.schema import Columns
from .contracts import State
from .heads import Batch, Head
from .symbols import Symbol


class Codec(Head):
    """A head that turns each row into a vector, and packs the vector into a code of a few bytes.

    A codec adds no columns. `Model.encode`, `Model.decode` and `Model.query_vectors` use the codec,
    and so do the flags `--encode`, `--decode` and `--queries` of `pcalab transform`.
    """

    flag = "encode"

    @abstractmethod
    def code_size(self, state: State) -> int:
        """Return the number of bytes in the code of one row.

        Args:
            state: The arrays that the evaluator fitted.
        """

    @abstractmethod
    def vectors(self, prepared: Block, state: State) -> Array:
        """Return the exact vector of each row. A search compares queries in this form.

        Args:
            prepared: The preprocessed rows, which are not centred and may be sparse.
            state: The arrays that the evaluator fitted.
        """

    @abstractmethod
    def pack(self, vectors: Array, state: State) -> Array:
        """Return the codes, as a uint8 array with a row for each vector.

        Args:
            vectors: The result of `vectors`.
            state: The arrays that the evaluator fitted.
        """

    @abstractmethod
    def unpack(self, codes: Array, state: State) -> Array:
        """Return the vectors that codes stand for.

        Args:
            codes: The result of `pack`.
            state: The arrays that the evaluator fitted.
        """

    @abstractmethod
    def rebuild(self, vectors: Array, state: State) -> Array:
        """Return the preprocessed rows that vectors stand for.

        Args:
            vectors: The result of `unpack`.
            state: The arrays that the evaluator fitted.
        """

    def apply(self, batch: Batch, state: State) -> Columns:
        """Return no columns.

        Args:
            batch, state: A codec does not use these.
        """
        return {}

    def express(self, batch: Batch, state: State) -> Mapping[str, Symbol]:
        """Return no columns, so that a model with a codec can be exported.

        Args:
            batch, state: A codec does not use these.
        """
        return {}
