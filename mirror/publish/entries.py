"""All that is published of one submission. What may not be is left out here, and not by a page."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mirror.audit.provenance import Tracer
from mirror.compliance.dossier import Dossier
from mirror.publish.receipts import Receipts, Signed
from mirror.publish.redaction import unquoted, unquoted_reason, without_names
from mirror.publish.sources import Source, Sources
from mirror.query.describe import stored_techniques
from mirror.values.claims import Claim
from mirror.values.licenses import NOASSERTION, LicenseStatus
from mirror.values.runs import Result, Run
from mirror.values.signs import Severity, Sign, worst
from mirror.values.submissions import Submission


@dataclass(frozen=True)
class Findings:
    """What was read from a source."""

    source: Source
    license_status: LicenseStatus
    #: The concluded SPDX expression.
    license: str | None
    license_reasons: tuple[str, ...]
    #: None where the source is withheld, since it quotes the source.
    license_explanation: str | None
    signs: tuple[Sign, ...]
    is_searched: bool
    own_kernel: bool | None
    techniques: tuple[str, ...]


@dataclass(frozen=True)
class Entry:
    submission: Submission
    claims: Sequence[Claim]
    #: Those that count, oldest first. They decide outcomes, so they still have their messages.
    runs: Sequence[Run]
    #: None if it has no source.
    findings: Findings | None
    signed: Signed

    @property
    def has_page(self) -> bool:
        """Of any other entry, its row says all that is known."""
        return bool(self.findings or self.runs)

    @property
    def signs(self) -> tuple[Sign, ...]:
        return self.findings.signs if self.findings else ()

    @property
    def has_cheat_sign(self) -> bool:
        return worst(self.signs) is Severity.CHEAT

    @property
    def is_searched(self) -> bool:
        return self.findings is not None and self.findings.is_searched

    @property
    def shows_source(self) -> bool:
        return self.findings is not None and self.findings.source.withheld is None

    @property
    def source_state(self) -> str:
        if self.findings:
            return "published" if self.shows_source else "withheld"
        return "taken down" if self.submission.taken_down else "no source"

    def as_published(self, run: Run) -> Run:
        """`run` with the messages that may be shown. That of a right run is never shown."""
        if self.shows_source or self.submission.taken_down:  # A takedown erases them.
            return run
        reason = (
            run.reason if run.result is Result.RIGHT else unquoted_reason(run.result, run.reason)
        )
        return replace(run, reason=reason, caveats=tuple(map(unquoted, run.caveats)))


class Entries:
    def __init__(self, tracer: Tracer, sources: Sources, receipts: Receipts) -> None:
        self._store, self._tracer = tracer.store, tracer
        self._sources, self._receipts = sources, receipts

    def of(self, submission: Submission) -> Entry:
        claims, runs = (
            self._store.submissions.claims(submission.id),
            self._store.runs(submission.id),
        )
        entry = Entry(submission, claims, runs, self._findings(submission), Signed())
        if not runs:
            return entry
        return replace(entry, signed=self._receipts.of(submission, may_quote=entry.shows_source))

    def _findings(self, submission: Submission) -> Findings | None:
        if submission.source is None:
            return None
        dossier = Dossier.of(self._tracer, submission)
        source, verdict = self._sources.of(dossier), dossier.license
        found = stored_techniques(self._store, submission.source.digest)
        return Findings(
            source=source,
            license_status=verdict.status,
            license=None if verdict.concluded == NOASSERTION else verdict.concluded,
            license_reasons=verdict.reasons,
            license_explanation=None if source.withheld else verdict.explanation,
            signs=tuple(map(_unquoted_sign, found.signs)) if source.withheld else found.signs,
            is_searched=found.signs_problem is None,
            own_kernel=found.own_kernel,
            techniques=tuple(dict.fromkeys(technique.name for technique in found.techniques)),
        )


def _unquoted_sign(sign: Sign) -> Sign:
    return replace(sign, text="", reason=without_names(sign.reason))
