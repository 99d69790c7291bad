"""A run as an in-toto Statement. Anyone can sign one, so reading it trusts no field."""

import json
import re
import sys
from contextlib import suppress
from datetime import UTC, datetime

from mirror.output.serialization import plain
from mirror.readers.formats.json_values import parse_object
from mirror.readers.records import BadRow
from mirror.receipts.fields import Field
from mirror.values.runs import NO_SANDBOX, CaseTiming, Marks, Result, Run
from mirror.values.timing import TimingProfile

STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
#: A reader skips the fields that it does not know. One that bears on a level needs a new type.
PREDICATE_TYPE = "urn:kernel-mirror:run:v1"

# The digest is the subject, the signature names the runner, and no run for a report is signed.
_NOT_IN_PREDICATE = ("content_digest", "runner", "key", "report")
# An unknown name must not pass for a sandbox.
_SANDBOXES = ("bubblewrap", "landlock", NO_SANDBOX)
_SHA256 = re.compile("[0-9a-f]{64}")
_YEARS = range(2020, 9999)
# Each is far beyond what the judge writes.
_LONGEST_NAME, _LONGEST_CASE, _LONGEST_MESSAGE = 500, 2000, 10_000
_MOST_NOTES, _MOST_CASES, _MOST_SAMPLES = 32, 256, 1000
_MOST_SECONDS = 1e6


def statement(submission_id: str, run: Run) -> bytes:
    digest = (run.content_digest or "").removeprefix("sha256:")
    document = {
        "_type": STATEMENT_TYPE,
        "subject": [{"name": submission_id, "digest": {"sha256": digest}}],
        "predicateType": PREDICATE_TYPE,
        "predicate": {k: v for k, v in plain(run).items() if k not in _NOT_IN_PREDICATE},
    }
    return json.dumps(document, sort_keys=True, separators=(",", ":")).encode()


def read_statement(payload: bytes) -> tuple[str, Run]:
    """The submission's id and the run. Raises BadRow with the cause."""
    try:
        document = Field(parse_object(payload.decode().strip()), "statement")
    except (UnicodeDecodeError, BadRow) as problem:
        raise BadRow(f"the payload is no statement: {problem}") from None
    document["_type"].exactly(STATEMENT_TYPE)
    document["predicateType"].exactly(PREDICATE_TYPE)
    [subject] = document["subject"].items(1, least=1)
    digest = subject["digest"]["sha256"]
    if not _SHA256.fullmatch(digest.text(64)):
        raise digest.is_not("a SHA-256")
    run = _run(Field(document["predicate"].value, "predicate"), f"sha256:{digest.value}")
    return subject["name"].name(_LONGEST_NAME), run


def _run(given: Field, digest: str) -> Run:
    return Run(
        result=given["result"].choice(Result),
        reason=given["reason"].text(_LONGEST_MESSAGE),
        started=_moment(given["started"]),
        content_digest=digest,
        board=given["board"].name(_LONGEST_NAME),
        problem_version=given["problem_version"].name(_LONGEST_NAME),
        device=given["device"].name(_LONGEST_NAME),
        sandbox=given["sandbox"].exactly(*_SANDBOXES),
        versions={
            name.name(_LONGEST_NAME): version.name(_LONGEST_NAME)
            for name, version in given["versions"].members(_MOST_NOTES)
        },
        caveats=tuple(each.text(_LONGEST_MESSAGE) for each in given["caveats"].items(_MOST_NOTES)),
        profile=None if given["profile"].is_null else given["profile"].choice(TimingProfile),
        seconds=None if given["seconds"].is_null else _time(given["seconds"]),
        timings=tuple(map(_timing, given["timings"].items(_MOST_CASES))),
        confirmed=given["confirmed"].truth(),
        shared_gpu=given["shared_gpu"].truth(),
        marks=_marks(given["marks"]),
    )


def _timing(given: Field) -> CaseTiming:
    samples = tuple(map(_time, given["samples"].items(_MOST_SAMPLES, least=1)))
    baseline = given["baseline_seconds"]
    return CaseTiming(
        case=given["case"].text(_LONGEST_CASE),
        seconds=_time(given["seconds"]),
        samples=samples,
        stalls=tuple(each.index(len(samples)) for each in given["stalls"].items(len(samples))),
        floor_seconds=given["floor_seconds"].number(_MOST_SECONDS),
        judge_seconds=_number_or_none(given["judge_seconds"], _MOST_SECONDS),
        handover_seconds=_number_or_none(given["handover_seconds"], _MOST_SECONDS),
        baseline_seconds=None if baseline.is_null else _time(baseline),
    )


def _marks(given: Field) -> Marks:
    def passed(name: str) -> bool | None:
        return None if given[name].is_null else given[name].truth()

    return Marks(
        board_rule=passed("board_rule"),
        strict=passed("strict"),
        held_out=passed("held_out"),
        largest_error=_number_or_none(given["largest_error"], sys.float_info.max),
        share_of_bound=_number_or_none(given["share_of_bound"], sys.float_info.max),
    )


def _time(given: Field) -> float:
    if not (seconds := given.number(_MOST_SECONDS)):
        raise given.is_not("a time above zero")
    return seconds


def _number_or_none(given: Field, most: float) -> float | None:
    return None if given.is_null else given.number(most)


def _moment(given: Field) -> datetime:
    with suppress(ValueError):
        moment = datetime.fromisoformat(given.text(_LONGEST_NAME))
        if moment.tzinfo and moment.year in _YEARS:
            return moment.astimezone(UTC)
    raise given.is_not("a date of our time, with its zone")
