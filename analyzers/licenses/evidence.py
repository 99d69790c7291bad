"""A row's declaration and a file's statements, sorted into what the rules ask about."""

from collections.abc import Sequence
from typing import NamedTuple

from mirror.analyzers.licenses.expressions import conjunction, is_custom, normalise, terms
from mirror.analyzers.licenses.names import read_names
from mirror.values.licenses import (
    KERNELBOT_TERMS,
    NOASSERTION,
    LicenseStatement,
    StatementKind,
    StatementScope,
    grants_in,
)
from mirror.values.provenance import Origin, OriginKind, Span
from mirror.values.submissions import Copy

_NO_DECLARATION = frozenset(
    {"", "-", "?", "n/a", "na", "nan", "noassertion", "none", "null", "unknown", "unspecified"}
    | {"#n/a", "<na>", "\\n", "nat"}
)
#: The place of a part whose origin was taken down, and cannot be compared line by line.
NO_LINES = (0, 0)


class Grant(NamedTuple):
    expression: str
    statement: LicenseStatement


class LicenseEvidence:
    def __init__(
        self,
        cell: str | None,
        statements: Sequence[LicenseStatement],
        dataset_terms: str | None,
        origins: Sequence[Origin],
        repository: Copy | None,
    ) -> None:
        self._statements = statements
        # An SPDX licence can be both a dataset's terms and an author's choice. A dataset's own
        # LicenseRef is never the author's, nor is KernelBot's in rows copied to another dataset.
        self._dataset_references = {KERNELBOT_TERMS.lower()} | {
            term.lower() for term in terms(dataset_terms or "") if is_custom(term)
        }

        self.declared: str | None = None
        #: The row's cell, where it says something that cannot be read as a licence.
        self.unreadable_cell: str | None = None
        cell = (cell or "").strip()
        if cell.lower() not in _NO_DECLARATION | self._dataset_references:
            expression = normalise(cell) or read_names(cell)
            if expression and not self.names_dataset_terms(expression):
                self.declared = expression
            else:
                self.unreadable_cell = cell

        self.grants = [Grant(*grant) for grant in grants_in(statements)]
        #: Every licence that the source grants, for all of itself or for a part.
        self.granted = {term for grant in self.grants for term in terms(grant.expression)}
        whole = [grant for grant in self.grants if grant.statement.scope == StatementScope.FILE]
        self.parts = [grant for grant in self.grants if grant not in whole]
        self.tags = [grant for grant in whole if grant.statement.kind == StatementKind.TAG]
        self.notices = [grant for grant in whole if grant.statement.kind == StatementKind.NOTICE]
        by_size = sorted(self.notices, key=lambda grant: -len(terms(grant.expression)))
        #: The grants that decide the file's licence. Any other notice has to agree with them.
        self.leading = self.tags or by_size[:1]
        expressions = (grant.expression for grant in self.leading)
        self.file_license = conjunction(expressions) if whole else None
        #: The copy whose repository's licence may cover the source, and that licence if known.
        self.repository = repository
        covering = repository.license if repository else None
        self.repository_license = None if covering == NOASSERTION else covering
        #: The licence that the file states for all of itself, or else its row's or repository's.
        self.claimed = self.file_license or self.declared or self.repository_license

        self.citations = [origin for origin in origins if origin.kind is OriginKind.CITED]
        #: Other people's code that the source holds. It can add duties, and never a right.
        self.borrowed = [origin for origin in origins if origin.license]
        self.parts += [
            Grant(origin.license, _as_part(origin, span))
            for origin in self.borrowed
            if origin.license and origin.license not in (NOASSERTION, self.claimed)
            for span in origin.lines or [NO_LINES]
        ]

    def of_kind(self, *kinds: StatementKind) -> list[LicenseStatement]:
        return [statement for statement in self._statements if statement.kind in kinds]

    def names_dataset_terms(self, expression: str) -> bool:
        licenses = (term.partition(" WITH ")[0].lower() for term in terms(expression))
        return not self._dataset_references.isdisjoint(licenses)


def _as_part(origin: Origin, span: Span) -> LicenseStatement:
    kind, scope = StatementKind.NOTICE, StatementScope.PART
    return LicenseStatement(kind, scope, origin.license, *span, origin.target)
