"""Which sources may be published, and the credits that go with each."""

import os
import re
from dataclasses import dataclass, field

from mirror.audit.provenance import Tracer
from mirror.compliance.decision import decision_on
from mirror.compliance.dossier import Dossier
from mirror.compliance.holders import missing_lines
from mirror.compliance.notice import Shipped, license_files, notice, warning
from mirror.compliance.policy import Policy, read_policy
from mirror.publish import layout
from mirror.publish.redaction import LocalPaths
from mirror.values.errors import DamagedError
from mirror.values.licenses import Decision

ALL, NONE, DEFAULT = "all", "none", "permissive"
#: Why a source is not published, by the code in `PublishReport.withheld`.
REASONS = {
    "NOT_ASKED": "the site was published without sources",
    "NOT_ALLOWED": "the licence policy does not allow it",
    "TAKEN_DOWN_CODE": "it shares code with a source that was taken down",
    "PRIVATE": "it holds a private key, or names a folder of the publisher's",
    "DAMAGED": "the stored copy is damaged",
}

_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY")

SourceRule = Policy | str | os.PathLike[str]


@dataclass(frozen=True)
class Source:
    #: A key of `REASONS`. None if it is published.
    withheld: str | None = None
    #: The text and its credits, by their paths in the entry's folder.
    files: dict[str, bytes] = field(default_factory=dict)
    #: Whether it is published though `permissive` does not allow it, and no policy was asked.
    is_unlicensed: bool = False


class Sources:
    def __init__(self, tracer: Tracer, rule: SourceRule, paths: LocalPaths) -> None:
        self._tracer, self._rule, self._paths = tracer, rule, paths
        # Posting a source passes it on, whatever use the policy was written for.
        self._policy = read_policy(DEFAULT if rule in (ALL, NONE) else rule, ["ship"])

    def of(self, dossier: Dossier) -> Source:
        is_allowed = decision_on(self._policy, dossier) is Decision.ALLOWED
        if self._rule == NONE or not (is_allowed or self._rule == ALL):
            return Source("NOT_ASKED" if self._rule == NONE else "NOT_ALLOWED")
        dossier = Dossier.in_full(self._tracer, dossier.submission)
        if any(known.submission.taken_down for known in dossier.known.values()):
            return Source("TAKEN_DOWN_CODE")
        assert dossier.submission.source
        try:
            text = self._tracer.store.sources.read(dossier.submission.source.digest)
        except DamagedError:
            return Source("DAMAGED")
        if _PRIVATE_KEY.search(text) or self._paths.has_known_folder(text):
            return Source("PRIVATE")
        return Source(None, self._credits(dossier, text) | {layout.SOURCE: text}, not is_allowed)

    def _credits(self, dossier: Dossier, text: bytes) -> dict[str, bytes]:
        warnings = tuple(filter(None, (warning(dossier), *missing_lines(dossier))))
        shipped = [Shipped(dossier, text, layout.SOURCE, {}, warnings)]
        texts = {layout.NOTICE: notice(shipped), **license_files(shipped)}
        return {name: self._paths.hidden(text).encode() for name, text in texts.items()}
