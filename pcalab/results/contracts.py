"""The plugins that write a finished run's files."""

from abc import abstractmethod
from pathlib import Path

from ..registry.plugin import Plugin
from .result import Result, Results


class Output(Plugin, kind="output"):
    """Writes files for a finished run. The keys `outputs` and `also` choose the outputs."""

    def applies(self, result: Result) -> bool:
        """Decide whether a run that has this output only by default should write it.

        Args:
            result: The finished run.

        Returns:
            False to leave the output out. An output that the user names is always written.
        """
        return True

    @abstractmethod
    def write(self, result: Result, folder: Path) -> None:
        """Write the output's files. This method is also called for each job of a sweep.

        Args:
            result: The finished run. Its model, scores and tables are already in the folder
                `result.output_dir`.
            folder: An empty folder. pcalab moves all that you write there into the run's folder,
                without replacing any other file, and logs it to MLflow.
        """

    def write_sweep(self, results: Results, folder: Path) -> None:
        """Write files for a whole sweep, after its last job. By default there are none.

        Args:
            results: The sweep's jobs, including those that failed.
            folder: An empty folder. pcalab moves all that you write there into the sweep's folder.
        """
