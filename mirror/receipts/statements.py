"""A run as an in-toto Statement. Anyone can sign one, so every field is validated when it is read.

A new field of `Run`, or of a dataclass within it, is written and read with no change here. It needs
a default, because older receipts lack it, and it gets the limits that `_LIMITS` has for its type.
"""

import json
import sys
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from mirror.output.serialization import plain
from mirror.readers.formats.json_values import parse_object
from mirror.readers.records import BadRow, quote
from mirror.readers.validation import WHOLE_NUMBER, items, one_of, text, validate, with_limits
from mirror.values.runs import NO_SANDBOX, TRANSIENT_FIELDS, CaseTiming, Marks, Run

STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
#: Readers ignore unknown fields, so a new field that affects the evidence level needs a new type.
PREDICATE_TYPE = "urn:kernel-mirror:run:v1"

# The digest is the subject, the signature names the runner, and runs for reports are never signed.
_NOT_IN_PREDICATE = ("content_digest", "runner", "key", "report", *TRANSIENT_FIELDS)
# The fields that have a default in Python, but that every receipt of this type must give.
_REQUIRED = {
    Run: ("caveats", "profile", "seconds", "timings", "confirmed", "shared_gpu", "marks"),
    CaseTiming: (
        "stalls",
        "floor_seconds",
        "judge_seconds",
        "handover_seconds",
        "baseline_seconds",
    ),
    Marks: ("board_rule", "strict", "held_out", "largest_error", "share_of_bound"),
}
_SECONDS = Meta(ge=0, le=1e6, description="a number from 0 to 1,000,000")
_TIME = Meta(gt=0, le=1e6, description="a number above zero and at most 1,000,000")
# Every limit is far beyond what the judge writes.
_LIMITS: dict[object, Meta] = {
    str: text(10_000),
    int: WHOLE_NUMBER,
    float: Meta(ge=0, le=sys.float_info.max, description="a number that is finite and 0 or more"),
    tuple: items(1000),
    Mapping: Meta(max_length=32, description="an object with at most 32 entries, all of them text"),
    # An unknown name must not be mistaken for a sandbox.
    ("sandbox", str): one_of("bubblewrap", "landlock", NO_SANDBOX),
    ("case", str): text(2000),
    ("own_share", float): Meta(ge=0, le=1, description="a number from 0 to 1"),
    ("caveats", tuple): items(32),
    ("timings", tuple): items(256),
    ("samples", tuple): items(1000, least=1),
    **{
        (name, float): _TIME
        for name in ("seconds", "samples", "judge_samples", "baseline_seconds", "figure")
    },
    **{
        (name, float): _SECONDS
        for name in ("floor_seconds", "judge_seconds", "handover_seconds", "launch_seconds")
    },
}
_LIMITED_RUN = with_limits(Run, _LIMITS, _REQUIRED)


class _Digest(Struct):
    sha256: Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z", description="a SHA-256 in hex")]


class _Subject(Struct):
    name: Annotated[str, text(500)]
    digest: _Digest


class _Statement(Struct, rename="camel", kw_only=True):
    type: Annotated[str, one_of(STATEMENT_TYPE)] = field(name="_type")
    predicate_type: Annotated[str, one_of(PREDICATE_TYPE)]
    subject: Annotated[list[_Subject], items(1, least=1)]
    predicate: dict[str, Any]


def write_statement(submission_id: str, run: Run) -> bytes:
    digest = (run.content_digest or "").removeprefix("sha256:")
    document = {
        "_type": STATEMENT_TYPE,
        "subject": [{"name": submission_id, "digest": {"sha256": digest}}],
        "predicateType": PREDICATE_TYPE,
        "predicate": _predicate_fields(plain(run)),
    }
    return json.dumps(document, sort_keys=True, separators=(",", ":")).encode()


def read_statement(payload: bytes) -> tuple[str, Run]:
    """The submission's id and the run. Raises BadRow if the statement is invalid."""
    try:
        document = parse_object(payload.decode().strip())
    except (UnicodeDecodeError, BadRow) as problem:
        raise BadRow(f"the payload holds no statement: {problem}") from None
    statement = validate(document, "statement", _Statement)
    run = validate(_predicate_fields(statement.predicate), "predicate", Run, _LIMITED_RUN)
    [subject] = statement.subject
    names = {key: [getattr(run, key)] for key in ("board", "problem_version", "device")}
    names |= {"subject": [subject.name], "versions": [*run.versions, *run.versions.values()]}
    for key, values in names.items():
        for name in values:
            if not (name and len(name) <= 500 and name.isprintable()):
                raise BadRow(f"{key} has {quote(name)}, not 1 to 500 printable characters")
    if not (run.started.tzinfo and 2020 <= run.started.year < 9999):
        raise BadRow(f"predicate.started is {run.started}, not a time since 2020 with its zone")
    digest = f"sha256:{subject.digest.sha256}"
    return subject.name, replace(run, started=run.started.astimezone(UTC), content_digest=digest)


def _predicate_fields(run: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in run.items() if name not in _NOT_IN_PREDICATE}
