"""Runs as table rows: what can be filtered on has a column, and the rest is JSON."""

import json
from dataclasses import asdict, fields
from datetime import datetime
from typing import Any

from mirror.db.connection import Row, timestamp
from mirror.values.runs import (
    TRANSIENT_FIELDS,
    BaselineTiming,
    CaseTiming,
    Marks,
    Result,
    Run,
    Work,
)
from mirror.values.timing import TimingProfile

_COLUMNS = (
    "result",
    "content_digest",
    "board",
    "problem_version",
    "device",
    "sandbox",
    "profile",
    "seconds",
    "runner",
)


def run_to_row(run: Run) -> Row:
    details: Row = vars(run) | {
        "versions": dict(run.versions),
        "marks": asdict(run.marks),
        "work": run.work and asdict(run.work),
        "timings": [asdict(timing) for timing in run.timings],
    }
    for name in ("key", *TRANSIENT_FIELDS):  # The key is set on each read, since trust can change.
        del details[name]
    row = {name: details.pop(name) for name in _COLUMNS}
    return row | {"started": timestamp(details.pop("started")), "details": json.dumps(details)}


def run_from_row(row: Row) -> Run:
    values = row | json.loads(row["details"])
    values |= {
        "result": Result(row["result"]),
        "started": datetime.fromisoformat(row["started"]),
        "profile": TimingProfile(row["profile"]) if row["profile"] else None,
        "marks": Marks(**_arguments(Marks, values["marks"])),
        "work": Work(**_arguments(Work, work)) if (work := values.get("work")) else None,
        "timings": [_timing(timing) for timing in values["timings"]],
    }
    return Run(**_arguments(Run, values))


def _timing(values: Row) -> CaseTiming:
    stored = values.get("baselines", ())
    baselines = [BaselineTiming(**_arguments(BaselineTiming, baseline)) for baseline in stored]
    return CaseTiming(**_arguments(CaseTiming, values | {"baselines": baselines}))


def _arguments(kind: type[Any], values: Row) -> Row:
    """Only fields that both the row and the class have, so a new default needs no migration."""
    return {
        field.name: tuple(value) if isinstance(value := values[field.name], list) else value
        for field in fields(kind)
        if field.name in values
    }
