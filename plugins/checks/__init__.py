"""The built-in checks. Each check changes the data only on proof, and otherwise has a doubt.

docs/data.md states the four kinds of proof.
"""

from pcalab.api import hookimpl


@hookimpl
def pcalab_checks() -> list[type]:
    from .counts import Counts
    from .declared import LabelledCodes, VectorAmongColumns
    from .empty_columns import EmptyColumns
    from .identifiers import FileCounter, Identifiers, SerialNumbers
    from .key_columns import ClassCodes, DigitDates, Years
    from .missing_codes import MissingCodes
    from .orientation import Orientation, UnlikeSamples
    from .outcome_copies import OutcomeCopies
    from .saved_scores import SavedScores
    from .spectra import Spectra
    from .square import SquareMatrix
    from .summary_columns import SummaryColumns
    from .summary_rows import NamedSummaryRows, TotalRow
    from .weighted_sums import WeightedSums
    from .words import MostlyWords

    return [
        DigitDates,
        Identifiers,
        Orientation,
        Years,
        SquareMatrix,
        Counts,
        MissingCodes,
        OutcomeCopies,
        EmptyColumns,
        SavedScores,
        ClassCodes,
        NamedSummaryRows,
        TotalRow,
        SummaryColumns,
        Spectra,
        FileCounter,
        SerialNumbers,
        UnlikeSamples,
        WeightedSums,
        MostlyWords,
        LabelledCodes,
        VectorAmongColumns,
    ]
