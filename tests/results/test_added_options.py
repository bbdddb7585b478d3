"""A run from before an option existed matches a run with that option's default."""

import json

import pytest

from pcalab.results.migrations import without_added_defaults
from pcalab.results.record import Record


def parsed_params(params, **fields):
    return Record.parse(json.dumps({"params": params, **fields})).params


@pytest.mark.parametrize("steps", ["log", ["normalize", "log"]])
def test_an_older_run_gets_the_default_and_keeps_its_job_key(steps):
    older = {"preprocess": steps, "also": []}
    assert parsed_params(older) == older | {"log.offset": 1.0}
    assert without_added_defaults(parsed_params(older)) == older


def test_other_runs_are_left_alone():
    plain = {"preprocess": "log", "log.offset": 0.0}
    assert without_added_defaults(parsed_params(plain)) == plain
    assert parsed_params({"preprocess": "none"}) == {"preprocess": "none"}
    outside = {"log": {"code": "0"}}
    assert parsed_params({"preprocess": "log"}, provenance=outside) == {"preprocess": "log"}
