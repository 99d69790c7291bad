"""A source's origins outside the submissions: the upstream files that it matches or cites."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from mirror.analyzers.licenses.notices import lacks_notice
from mirror.db.store import Store
from mirror.values.licenses import LicenseStatement
from mirror.values.provenance import Citation, Fragment, Origin, OriginKind, UpstreamMatch, share_of


class UpstreamOrigins:
    def __init__(self, store: Store) -> None:
        self._file = lru_cache(maxsize=1024)(store.upstreams.file)

    def origins(
        self,
        matches: Sequence[UpstreamMatch],
        citations: Sequence[Citation],
        statements: Sequence[LicenseStatement],
    ) -> list[Origin]:
        """The matches, largest first, and then the citations."""
        cited = (
            Origin(OriginKind.CITED, link.target, ((link.line, link.line),), note=link.text)
            for link in citations
        )
        return [*self._matched(matches, statements), *cited]

    def _matched(
        self, matches: Sequence[UpstreamMatch], statements: Sequence[LicenseStatement]
    ) -> Iterator[Origin]:
        by_file: dict[int, list[Fragment]] = defaultdict(list)
        for match in matches:
            lines = (match.line, match.end_line), (match.target_line, match.target_end_line)
            by_file[match.file_id].append(Fragment(*lines, match.share))
        for file_id in sorted(by_file, key=lambda key: -share_of(by_file[key])):
            if file := self._file(file_id):
                yield Origin(
                    kind=OriginKind.UPSTREAM,
                    target=f"{file.project}:{file.path}",
                    lines=tuple(part.lines for part in by_file[file_id]),
                    target_lines=tuple(part.target_lines for part in by_file[file_id]),
                    share=share_of(by_file[file_id]),
                    license=file.license,
                    notice_missing=lacks_notice(statements, file.license, file.copyrights),
                    copyrights=file.copyrights,
                    upstream=file,
                )
