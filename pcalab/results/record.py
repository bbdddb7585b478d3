"""What is kept of a run: the content of result.json."""

import json
from collections.abc import Mapping
from typing import Any

from ..base.errors import UserError

FORMAT = 1
INPUT_KEYS = ("data.path", "data.labels", "data.feature_names")
PRINTED = (
    "run_id output_dir params n_samples n_features features k solver explained_variance "
    "explained_variance_ratio metrics warnings cached resumed error"
).split()

Record = dict[str, Any]


class Result(dict[str, Any]):
    """What `--json` prints for one run. Each key is also an attribute."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


def result_of(record: Record) -> Result:
    return Result({key: record[key] for key in PRINTED if key in record})


def parse_record(text: str | bytes) -> Record:
    record = json.loads(text)
    if record.get("format", 0) > FORMAT:
        raise UserError("This run was logged by a newer pcalab. Upgrade pcalab to read it.")
    return record


def slim(record: Mapping[str, Any]) -> Record:
    """A record without its figures, for keeping many in memory."""
    sections = [{**section, "figures": []} for section in record.get("sections", ())]
    return {**record, "sections": sections, "overview": []}
