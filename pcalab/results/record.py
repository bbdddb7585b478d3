"""What is kept of a run: the content of result.json."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal

from ..base.errors import UserError
from ..base.messages import Message, with_id
from ..evaluation.metrics import Metric
from ..evaluation.sheets import Sheet
from ..evaluation.space import Space
from .migrations import migrate_record

FORMAT = 1
INPUT_KEYS = tuple(
    f"data.{key}"
    for key in "path labels feature_names validation validation_labels test test_labels".split()
)
INDEX = "index.parquet"  # holds the pandas index of rows that came from Python
TEST = "test/"  # how the names of the metrics on test rows start
SOLVE_TIME, FIT_TIME = "solver/seconds", "method/fit_seconds"
_PRINTED = (
    "run_id output_dir params n_samples n_features features k solver explained_variance "
    "explained_variance_ratio metrics warnings cached resumed scores_uri error"
).split()
_ALWAYS_PRINTED = ("run_id", "output_dir", "params", "metrics", "warnings")


@dataclass(frozen=True)
class Section:
    """What one evaluator found, with its figures as plain data."""

    name: str
    findings: list[str]
    figures: list[dict[str, Any]]


@dataclass(frozen=True)
class Goal:
    """The metric that a sweep was asked to judge by, and for a search, the end that it sought."""

    metric: str
    search: Literal["higher", "lower", "better"] | None = None

    def end(self, metric: Metric) -> Literal["higher", "lower"] | None:
        return (metric.better or "lower") if self.search == "better" else self.search

    def check(self) -> None:
        if self.metric.startswith(TEST):
            raise UserError(
                f"sweep.metric={self.metric} would let the test rows choose the winner, and its "
                f"score would be too good. Use sweep.metric={self.metric.removeprefix(TEST)}."
            )


@dataclass
class Record:
    """One run, filled in as it goes. Each field is a key of result.json."""

    # What was asked
    params: dict[str, Any] = field(default_factory=dict)
    run_id: str | None = None
    experiment_id: str = ""
    name: str = ""
    output_dir: str | None = None
    working_dir: str = ""
    plugins: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    provenance: dict[str, dict[str, str]] | None = None  # of outside code; older runs have none
    sweep: str | None = None
    varied: list[str] = field(default_factory=list)
    goal: Goal | None = None
    deleted: int | None = None  # how many of the sweep's runs were gone when it was read back
    language: str = "en"
    # The data
    data_name: str = ""
    fingerprint: str | None = None
    digests: dict[str, str] = field(default_factory=dict)
    n_samples: int = 0
    n_features: int = 0
    features: list[str] = field(default_factory=list)
    variable_labels: dict[str, str] = field(default_factory=dict)  # the file's, by feature
    read: list[str] = field(default_factory=list)
    # The fit; k is 0 until there is one
    k: int = 0
    prefix: str = "PC"  # of the scores' names
    analysis: str = ""  # such as PCA or MCA
    solver: str = ""
    cached: bool = False
    explained_variance: list[float] = field(default_factory=list)
    explained_variance_ratio: list[float] = field(default_factory=list)
    further_variance: list[float] = field(default_factory=list)  # PCA's, of some axes past k
    selected: int | None = None  # how many features the steps kept, if they left some out
    done: list[str] = field(default_factory=list)
    methods: str = ""  # a paragraph for a paper
    # What was found
    metrics: dict[str, float] = field(default_factory=dict)
    declared: dict[str, Metric] = field(default_factory=dict)
    curves: dict[str, list[float]] = field(default_factory=dict)
    space: Space | None = None  # from which scores and loadings are drawn
    overview: list[dict[str, Any]] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    sheets: list[Sheet] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    tables: dict[str, str] | None = None  # the plugin that made each table; older runs have None
    files: list[str] = field(default_factory=list)  # paths inside the run's folder
    scores_uri: str | None = None  # if they are under `scores_dir`, and not among the files
    # How it ended, if not by computing and finishing
    resumed: bool | None = None
    error: str | None = None
    mistake: bool | None = None  # the error is the user's
    traceback: str | None = None

    @property
    def failed(self) -> bool:
        return self.error is not None

    @property
    def top_files(self) -> list[str]:
        """The names of the run's files and subfolders. No name leads out of the run's folder."""
        names = (Path(file.partition("/")[0]).name for file in self.files)
        return list(dict.fromkeys(name for name in names if name not in ("", "..")))

    @classmethod
    def parse(cls, text: str | bytes) -> "Record":
        stored = json.loads(text)
        if stored.get("format", 0) > FORMAT:
            raise UserError("This run was logged by a newer pcalab. Upgrade pcalab to read it.")
        migrate_record(stored)
        record = _from_keys(cls, stored)
        record.sections = [_from_keys(Section, one) for one in stored.get("sections", ())]
        record.sheets = [_from_keys(Sheet, one) for one in stored.get("sheets", ())]
        record.goal = _from_keys(Goal, stored["goal"]) if "goal" in stored else None
        record.space = Space.read(stored["space"]) if "space" in stored else None
        record.declared = {key: _from_keys(Metric, x) for key, x in stored["declared"].items()}
        ids = stored.get("message_ids", {})
        for lines in record._lists_of_messages():
            lines[:] = [with_id(line, ids[line]) if line in ids else line for line in lines]
        return record

    def to_json(self) -> str:
        known = {key: value for key, value in vars(self).items() if value is not None}
        if self.space:
            known["space"] = self.space.plain()
        every_line = (line for lines in self._lists_of_messages() for line in lines)
        known["message_ids"] = {line: line.id for line in every_line if isinstance(line, Message)}
        whole = {"format": FORMAT, "run_id": None, "sweep": None, **known}
        return json.dumps(whole, ensure_ascii=False, default=vars)

    def _lists_of_messages(self) -> Iterator[list[str]]:
        yield from (self.read, self.done, self.next_steps, self.warnings)
        yield from (section.findings for section in self.sections)

    def printed(self) -> dict[str, Any]:
        """What `--json` prints."""
        keys = _PRINTED if self.k else [*_ALWAYS_PRINTED, "error"]
        values = {key: getattr(self, key) for key in keys}
        return {key: x for key, x in values.items() if x is not None or key in _ALWAYS_PRINTED}

    def slim(self) -> "Record":
        """Without its figures, for keeping many in memory."""
        sections = [replace(section, figures=[]) for section in self.sections]
        return replace(self, sections=sections, overview=[], space=None)


def _from_keys(cls: Any, stored: dict[str, Any]) -> Any:
    """Keys that a later release added are passed over."""
    return cls(**{one.name: stored[one.name] for one in fields(cls) if one.name in stored})
