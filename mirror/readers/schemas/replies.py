"""A reply of KernelIndex's `GET /api/v1/implementations/<id>`, with or without its source."""

from dataclasses import replace

from mirror.identity.boards import operations
from mirror.identity.ids import KERNELBOT, revision_digest, submission_id
from mirror.kernels.problems.boards import timing_profile
from mirror.readers.cells.claims import timed
from mirror.readers.cells.code import decode_code
from mirror.readers.cells.typed import Cells
from mirror.readers.records import BadRow, Record, Row, quote
from mirror.readers.schemas.interface import Schema
from mirror.readers.schemas.kernelindex import checked_digest, listed_record, origin_of
from mirror.values.claims import UNKNOWN_RUNNER, Claim
from mirror.values.gpus import find_gpu, product
from mirror.values.submissions import Content, Listing, Submission

_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


class ReplySchema(Schema):
    keys = ("bestResults", "implementation")

    def appears_in(self, text: str) -> bool:
        return '"bestresults"' in text

    def read(self, row: Row, line: int) -> Record:
        """The reply's evidence level and concluded licence are KernelIndex's own, so ignored."""
        reply = Cells(row)
        if reply.truth("illustrative"):
            raise BadRow("KernelIndex marks this record as illustrative, not as a real submission")
        implementation, project = reply.nested("implementation"), reply.nested("project")
        provenance, source = reply.nested("provenance"), reply.nested("sourceCode")
        results = reply.objects("bestResults")
        slug = implementation.required(implementation.text, "slug")
        tested = (result.time("lastTestedAt") for result in results)
        record = listed_record(
            slug=slug,
            board=_board(slug, results),
            project_slug=project.required(project.text, "slug"),
            author=next(iter(provenance.words("authors")), None),
            observed=min(filter(None, tested), default=None),
            file_name=source.text("fileName"),
            declared_license=reply.nested("license").text("declared"),
            terms=provenance.nested("source").text("license"),
        )
        listing = Listing(
            digest=checked_digest(implementation.required(implementation.text, "digest")),
            gpu=product(next(iter(reply.nested("support").words("hardware")), None)),
        )
        claims = tuple(_claim(record.submission, result) for result in results)
        record = replace(record, claims=claims, listings=(listing,))
        text = source.raw("content")
        return record if text is None else _with_source(record, listing, text)


def _with_source(record: Record, listing: Listing, text: object) -> Record:
    code = decode_code(text)
    listed, source = Content.of(str(text).encode()), Content.of(code.source)
    submission = replace(
        record.submission, source=source, base64_text=None if listed == source else listed
    )
    # A reply lacks its manifest, which we can rebuild only for the KernelBot boards that we know.
    can_confirm = submission.origin == KERNELBOT and submission.board in operations()
    if can_confirm:
        digest = revision_digest(submission, listed, find_gpu(listing.gpu or ""))
        if digest != listing.digest:
            raise BadRow(f"the digest is given as {listing.digest}, but its facts give {digest}")
    return replace(
        record,
        submission=submission,
        code=code.source,
        listings=(replace(listing, content=listed),),
        is_confirmed=can_confirm,
    )


def _board(slug: str, results: list[Cells]) -> str:
    if origin_of(slug) == KERNELBOT:
        stem, _, number = slug.rpartition("-")
        known = (name for name in operations() if submission_id(KERNELBOT, name, number) == slug)
        return next(known, stem.removeprefix(f"{KERNELBOT}-"))
    if not results:
        raise BadRow(f"{quote(slug)} has no result that names its operation. Import the catalog")
    operation = results[0].nested("operation")
    return operation.required(operation.text, "slug")


def _claim(submission: Submission, result: Cells) -> Claim:
    primary, model = result.nested("primary"), result.nested("hardware").word("model")
    if (per_second := _PER_SECOND.get(unit := primary.word("unit") or "")) is None:
        raise BadRow(f"a result's unit {quote(unit)} is none of {', '.join(_PER_SECOND)}")
    gpu, is_score = find_gpu(model or ""), primary.word("metric") == "score"
    # A reply names the model alone, which identifies the runner only if the model has just one.
    runner = None if gpu is None else UNKNOWN_RUNNER if len(gpu.runners) > 1 else gpu.runners[0]
    claim = Claim(
        gpu=product(model),
        seconds=None,
        runner=runner if is_score else None,
        # Several cases can share a summary, so these times belong to no cohort.
        case=None if is_score else result.label("workloadSummary") or "unnamed",
        mode="leaderboard" if is_score else "summary",
        passed=True,
        profile=timing_profile(submission.board, submission.submitted),
        samples=primary.integer("sampleCount"),
        # Only the replies of `mirror serve` have it.
        status=(result.word("mirrorLeftOut") or "").lower() or None,
    )
    return timed(claim, primary.number("value"), per_second)
