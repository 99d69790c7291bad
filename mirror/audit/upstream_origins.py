"""A source's origins outside the submissions: the upstream files that it matches or cites."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache, lru_cache

from mirror.analyzers.licenses.compatibility import is_permissive
from mirror.analyzers.licenses.notices import lacks_notice, license_file_of
from mirror.analyzers.provenance.links import repository_key
from mirror.analyzers.provenance.strictness import strictness
from mirror.audit.cited_files import CitedFiles
from mirror.audit.precedence import Precedence, precedence
from mirror.audit.rights import is_starter_code
from mirror.db.store import Store
from mirror.values.licenses import (
    NOASSERTION,
    LicenseStatement,
    grants_in,
)
from mirror.values.provenance import (
    Citation,
    Fragment,
    Origin,
    OriginKind,
    UpstreamFile,
    UpstreamMatch,
    share_of,
)
from mirror.values.submissions import Copy, Submission
from mirror.values.timelines import DISTANT_FUTURE


class UpstreamOrigins:
    """It caches what it reads, so make a new one for each report."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._file = lru_cache(maxsize=1024)(store.upstreams.file)
        self._other_terms = lru_cache(maxsize=1024)(store.upstreams.other_terms)
        self._location = cache(store.upstreams.location)
        self._cited = CitedFiles(store, self._file)

    def origins(
        self,
        submission: Submission,
        matches: Sequence[UpstreamMatch],
        citations: Sequence[Citation],
        statements: Sequence[LicenseStatement],
    ) -> list[Origin]:
        """The matches, largest first, and then the citations."""
        found = [(match, file) for match in matches if (file := self._file(match.file_id))]
        known = self._store.submissions.known([submission.id]).get(submission.id) if found else None
        copies = known.copies if known else []
        groups: dict[tuple[UpstreamFile, Precedence], list[UpstreamMatch]] = defaultdict(list)
        for match, file in found:
            # A project's own file may be older than the commit that merged it.
            is_merged = any(
                self._is_from(copy, file)
                and (file.license in (copy.license, copy.terms) or is_permissive(file.license))
                for copy in copies
            )
            submitted = None if is_merged else submission.submitted
            if standing := precedence(match, file, found, submitted):
                groups[file, standing].append(match)
        matched = [
            self._origin(submission, copies, statements, *key, group)
            for key, group in groups.items()
        ]
        matched.sort(key=lambda origin: (-(origin.share or 0), origin.target))
        files = [origin.upstream for origin in matched if origin.upstream]
        return [*matched, *(self._cited.origin(citation, files) for citation in citations)]

    def _origin(
        self,
        submission: Submission,
        copies: Sequence[Copy],
        statements: Sequence[LicenseStatement],
        file: UpstreamFile,
        standing: Precedence,
        matches: Sequence[UpstreamMatch],
    ) -> Origin:
        parts = [
            Fragment((one.line, one.end_line), (one.target_line, one.target_end_line), one.share)
            for one in matches
        ]
        is_own = any(self._is_from(copy, file) for copy in copies)
        license = standing.license
        # A project that gives no licence adds no doubt to its own file, unless that claims one.
        is_claimed = submission.declared_license or grants_in(statements)
        if is_own and license == NOASSERTION == file.license and not is_claimed:
            license = NOASSERTION if any(copy.license for copy in copies) else None
        is_short = all(match.needs_citation for match in matches)
        notes = (
            standing.doubt,
            is_own and "the source is a file of this project",
            file.is_earlier and f"as of commit {file.commit!s:.7}, before its terms changed",
            is_short and "a short or edited match, which counts because the source links to it",
        )
        is_starter = is_starter_code(file.license, file.copyrights)
        # A short match is too little to accuse an author who has named its source.
        is_owed = not (standing.doubt or is_own or is_short or is_starter)
        held_by = min(match.not_after for match in matches)
        return Origin(
            kind=OriginKind.UPSTREAM,
            target=f"{file.project}:{file.path}",
            lines=tuple(part.lines for part in parts),
            target_lines=tuple(part.target_lines for part in parts),
            share=share_of(parts),
            license=license,
            notice_missing=is_owed and self._lacks_notice(file, statements, copies),
            copyrights=file.copyrights if license else (),
            upstream=file,
            note="; ".join(note for note in notes if note) or None,
            first_date=datetime.fromtimestamp(held_by, UTC) if held_by < DISTANT_FUTURE else None,
            is_starter=is_starter,
        )

    def _is_from(self, copy: Copy, file: UpstreamFile) -> bool:
        places = filter(None, (file.url, self._location(file.project)))
        return repository_key(copy.location) in map(repository_key, places)

    def _lacks_notice(
        self, file: UpstreamFile, statements: Sequence[LicenseStatement], copies: Sequence[Copy]
    ) -> bool:
        """Whoever took the text at another time kept the notice that it had then.

        A freer notice does not count: it would pass later code off under an earlier licence.
        """
        offered = [
            (license, copyrights)
            for license, copyrights in self._other_terms(file.project, file.path, file.license_file)
            if license != NOASSERTION and strictness(license) >= strictness(file.license)
        ]
        kept = [*statements, *(found for copy in copies for found in license_file_of(copy))]
        notices = [(file.license, file.copyrights), *offered]
        return all(lacks_notice(kept, *notice) for notice in notices)
