"""KernelIndex's catalog export: the rows of its tables, with digests but no source."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

import rfc8785

from mirror.identity.ids import KERNELBOT
from mirror.kernels.problems.boards import timing_profile
from mirror.kernels.problems.cases import describe_case
from mirror.readers.cells.claims import NANOSECONDS, duration, timed
from mirror.readers.cells.typed import Cells
from mirror.readers.records import BadRow, Record, Row, Settings, quote
from mirror.readers.schemas.interface import Schema
from mirror.readers.schemas.kernelbot import MAX_BOARD_LENGTH
from mirror.readers.schemas.kernelindex import checked_digest, listed_record, origin_of
from mirror.values.claims import Claim
from mirror.values.gpus import product
from mirror.values.submissions import Content, Listing


@dataclass
class _Implementation:
    line: int
    record: Record
    claims: list[Claim] = field(default_factory=list)
    observed: list[datetime] = field(default_factory=list)


class CatalogSchema(Schema):
    """The export puts each table before the tables that refer to it, so one pass is enough."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._names: dict[str, dict[str, str]] = defaultdict(dict)
        self._implementations: dict[str, _Implementation] = {}

    def matches(self, row: Row) -> bool:
        return "table" in row and isinstance(row.get("row"), dict)

    def appears_in(self, text: str) -> bool:
        return text.startswith('{"table"')

    def read(self, row: Row, line: int) -> None:
        table, cells = Cells(row).text("table"), Cells(row).nested("row")
        text = partial(cells.required, cells.text)
        if table == "sources" and (terms := cells.nested("policy").text("license")):
            self._names[table][text("slug")] = terms
        elif table in ("projects", "operations"):
            self._names[table][text("id")] = text("slug")
        elif table == "workloads":
            self._names[table][text("id")] = _axes(cells)
        elif table == "implementations":
            self._implementations[text("id")] = _Implementation(line, self._record(cells))
        elif table == "benchmark_runs":
            self._add_run(cells)

    def finish(self) -> Iterator[tuple[int, Record]]:
        for listed in self._implementations.values():
            submitted = min(listed.observed, default=None)
            submission = replace(listed.record.submission, submitted=submitted)
            profile = timing_profile(submission.board, submission.submitted)
            claims = tuple(replace(claim, profile=profile) for claim in listed.claims)
            yield listed.line, replace(listed.record, submission=submission, claims=claims)

    def _record(self, row: Cells) -> Record:
        slug, manifest = row.required(row.text, "slug"), row.nested("manifest")
        digest = _confirmed(manifest, row.required(row.text, "implementationDigest"))
        spec, metadata = manifest.nested("spec"), manifest.nested("metadata")
        source, authors = spec.nested("source"), metadata.objects("authors")
        board = self._name("operations", row, "operationId")
        if origin_of(slug) == KERNELBOT:
            # Two boards can share an operation, and only the title has the board's own spelling.
            board = metadata.required(metadata.label, "title", MAX_BOARD_LENGTH).split(" · ")[0]
        record = listed_record(
            slug=slug,
            board=board,
            project_slug=self._name("projects", row, "projectId"),
            author=authors[0].label("name") if authors else None,
            observed=None,
            file_name=source.text("fileName"),
            declared_license=spec.nested("licensing").text("declared"),
            terms=self._names["sources"].get(origin_of(slug)),
        )
        content = None
        if content_digest := source.text("contentDigest"):
            size = source.required(source.integer, "sizeBytes")
            content = Content(checked_digest(content_digest), size)
        gpu = next(iter(spec.nested("support").words("productsTested")), None)
        return replace(
            record, listings=(Listing(digest, product(gpu), content),), is_confirmed=True
        )

    def _add_run(self, row: Cells) -> None:
        owner = self._implementations.get(row.required(row.text, "implementationId"))
        if owner is None:
            raise BadRow("the run's implementation is not above it in the file, or was rejected")
        if row.raw("retractedAt") is not None:
            return
        manifests = row.nested("manifest")
        run, environment = manifests.nested("run"), manifests.nested("environment")
        _confirmed(run, row.required(row.text, "runDigest"))
        spec, case = run.nested("spec"), self._name("workloads", row, "workloadId") or None
        hardware = environment.nested("spec").nested("hardware")
        claim = Claim(
            gpu=product(hardware.word("product")),
            seconds=None,
            mode="leaderboard",
            passed=spec.word("status") == "passed",
            torch=run.nested("metadata").nested("labels").word("torch"),
        )
        if owner.record.submission.origin == KERNELBOT:
            runner = (hardware.word("formFactor") or "").removeprefix("runner:") or None
        else:
            # These origins compare times only within one software stack, and one set of inputs.
            runner = environment.nested("metadata").word("name")
            case = case and f"{case}; workload: {(spec.text('workloadDigest') or '')[7:15]}"
        owner.claims += _claims(replace(claim, runner=runner), case, spec)
        owner.observed += filter(None, [spec.time("observedAt")])

    def _name(self, table: str, row: Cells, key: str) -> str:
        if (name := self._names[table].get(reference := row.required(row.text, key))) is None:
            raise BadRow(f"{key} {quote(reference)} is not among the {table} above it in the file")
        return name


def _claims(claim: Claim, case: str | None, spec: Cells) -> Iterator[Claim]:
    """A run for one case of a legacy submission also carries that submission's score."""
    native = spec.nested("sourceNative").nested("metrics")
    if (score := native.number("leaderboard_score_s")) is not None:
        yield timed(claim, score)
        if case is None:
            return
    timing = spec.nested("timing")
    latency = timing.nested("latencyNs")
    spreads = (entry for entry in spec.objects("measurements") if entry.word("statistic") == "std")
    detailed = replace(
        claim,
        case=case,
        samples=timing.integer("samples"),
        std=next((duration(spread.number("value"), NANOSECONDS) for spread in spreads), None),
        best=duration(latency.number("minimum"), NANOSECONDS),
        worst=duration(latency.number("maximum"), NANOSECONDS),
    )
    # Prefer the origin's own mean: it is not rounded, so it equals the one in the dataset.
    yield timed(detailed, native.number("mean_ns") or latency.number("mean"), NANOSECONDS)


def _axes(workload: Cells) -> str:
    """Empty for a suite, whose time is a score for the board as a whole."""
    axes = workload.nested("manifest").nested("spec").nested("axes")
    return describe_case({name: axes.label(name) for name in axes.names})


def _confirmed(manifest: Cells, stated: str) -> str:
    named = {name: manifest.raw(name) for name in ("apiVersion", "kind", "spec")}
    try:
        digest = Content.of(rfc8785.dumps(named)).digest  # type: ignore[arg-type]
    except rfc8785.CanonicalizationError as error:
        raise BadRow(f"the manifest has no canonical form ({error})") from None
    if digest != stated:
        raise BadRow(f"the digest is given as {quote(stated, 80)}, but its manifest's is {digest}")
    return digest
