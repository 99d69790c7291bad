"""What a source inherits from one submission whose text it shares."""

from collections.abc import Sequence
from dataclasses import dataclass

from mirror.analyzers.licenses.compatibility import is_permissive
from mirror.analyzers.licenses.expressions import terms
from mirror.analyzers.licenses.notices import lacks_notice
from mirror.audit.ancestry import UNCOMPARED, Parent
from mirror.audit.authorship import is_in_library, may_precede, same_author, wrote_file
from mirror.audit.facts import Facts
from mirror.output.text import short
from mirror.values.licenses import NOASSERTION, LicenseStatement, LicenseVerdict
from mirror.values.provenance import Origin, Span, share_of


@dataclass(frozen=True)
class Child:
    """The submission whose origins are sought."""

    facts: Facts
    #: By its own evidence.
    verdict: LicenseVerdict
    #: The notices that it keeps, in the source or in its repository's licence file.
    notices: Sequence[LicenseStatement]
    upstream: Sequence[Origin]
    cited: frozenset[str]

    @property
    def claims_license(self) -> bool:
        return self.verdict.concluded != NOASSERTION

    @property
    def relies_on_repository(self) -> bool:
        return "REPOSITORY_LICENSE" in self.verdict.reasons


class Inheritance:
    def __init__(self, child: Child, other: Facts) -> None:
        self._child, self._other = child, other
        self._ours, self._theirs = child.facts.submission, other.submission

    def explained(self) -> list[Span]:
        """The lines that an upstream accounts for. It cannot free code that it got later."""
        is_at_stake = self._other.rights.is_restricted or self._child.claims_license
        since = self._theirs.submitted if is_at_stake else None
        return [
            span
            for origin in self._child.upstream
            if not (since and origin.first_date and since < origin.first_date)
            for span in origin.lines
        ]

    def is_binding(self) -> bool:
        """Whether the other's terms follow its text, however common that is and whoever has it."""
        if self._lacks_notice():
            return True
        if self._is_own():
            return bool(self._dropped_licenses() or self._dropped_credits())
        return self._other.rights.is_restricted or self._was_only_collected()

    def is_rival(self) -> bool:
        """Whether the other sorts later but may be earlier, and its terms would then matter."""
        if not may_precede(self._theirs, self._ours) or self._may_relicense():
            return False
        rights = self._other.rights
        agrees = rights.license == self._child.verdict.concluded or is_permissive(rights.license)
        return bool(rights.imposed) or not agrees

    def origin(self, match: Parent) -> Origin:
        rights, is_own = self._other.rights, self._is_own()
        is_kin = bool(is_own or self._is_sibling())
        notice_missing = not match.is_uncertain and self._lacks_notice()
        dropped = self._dropped_doubt() if is_kin else None
        is_traced = match.is_common and (self._child.claims_license or rights.is_restricted)
        is_others = not is_kin and (is_traced or not match.doubt)
        # What it credited went with its text.
        is_gone = self._theirs.source is None and self._child.relies_on_repository
        has_terms = any((notice_missing, dropped, is_gone, is_others, match.is_uncertain))

        license, doubt = rights.license, dropped
        if self._theirs.source is None and license != NOASSERTION:
            doubt = doubt or "a takedown may mean that it had no right"
        if is_in_library(self._ours) and (notice_missing or (match.is_uncertain and is_own)):
            notice_missing, doubt = False, "that one has another notice, and either may be the copy"
        would_accuse = not (is_kin or is_permissive(license))
        is_uncertain = match.is_uncertain or (
            would_accuse and may_precede(self._ours, self._theirs)
        )
        if is_uncertain and license != NOASSERTION:
            license, doubt = NOASSERTION, f"that one is under {license}, and may be the original"
        if match.is_uncompared:
            # Too little to accuse it of anything, and too much to clear it.
            license, doubt, notice_missing = NOASSERTION, UNCOMPARED, False
        copyrights = dict.fromkeys((*rights.copyrights, *rights.other_copyrights))
        return Origin(
            kind=match.kind,
            target=self._theirs.id,
            lines=tuple(fragment.lines for fragment in match.fragments),
            target_lines=tuple(fragment.target_lines for fragment in match.fragments),
            share=share_of(match.fragments) if match.fragments else None,
            license=license if has_terms else None,
            notice_missing=notice_missing,
            author=self._theirs.author,
            same_author=is_own,
            copyrights=tuple(copyrights) if has_terms else (),
            note=self._note(match),
            license_doubt=doubt if has_terms else None,
            is_starter=rights.is_starter or (match.is_common and not has_terms),
        )

    def _note(self, match: Parent) -> str | None:
        if match.is_uncompared:
            return UNCOMPARED
        if self._theirs.source is None:
            return self._theirs.why_no_source
        if match.doubt and not self._is_own():
            return match.doubt
        is_dated = self._ours.submitted and self._theirs.submitted
        return None if is_dated else "a date is missing, so it is not known which came first"

    def _is_own(self) -> bool | None:
        """Whether the other is by the child's author. None if that is unknown."""
        if self._was_only_collected():
            return None
        if (known := same_author(self._ours, self._theirs)) is not None:
            return known
        pairs = ((self._ours, self._other), (self._theirs, self._child.facts))
        return any(wrote_file(row, file.copies) for row, file in pairs if row.number) or None

    def _is_sibling(self) -> bool:
        """Whether both are files of one repository, under its one licence."""
        ours, rights = self._child.verdict.repository, self._other.rights
        return bool(
            ours
            and (rights.repository, rights.license) == (ours.location, ours.license)
            and not (rights.imposed or self._was_only_collected())
        )

    def _was_only_collected(self) -> bool:
        """Whether the child claims a licence for what its author kept as someone else's."""
        if not (self._child.claims_license and same_author(self._ours, self._theirs)):
            return False
        if self._other.is_collected and not self._child.facts.is_collected:
            return True
        # An author can change the licence file, but a second one marks a part as somebody else's.
        ours = self._child.verdict.repository
        return ours is not None and any(
            copy.location == ours.location
            and copy.license not in (None, ours.license)
            and not is_permissive(copy.license or "")
            and (copy.license_file != ours.license_file or is_in_library(self._theirs))
            for copy in self._other.copies
        )

    def _may_relicense(self) -> bool:
        """A library's files count as one author's, but one of them may be a stranger's."""
        return bool(self._is_own()) and not is_in_library(self._theirs)

    def _lacks_notice(self) -> bool:
        rights = self._other.rights
        if rights.is_starter or not (rights.is_stated or rights.copyrights):
            return False
        # A licence that only the parent's row declares is not a notice to keep. Authors may change
        # their own licence, but a copyright line that goes missing may have been someone else's.
        may_change = self._may_relicense() or (self._is_own() and not rights.is_restricted)
        stated = rights.license if rights.is_stated and not may_change else NOASSERTION
        return lacks_notice(self._child.notices, stated, rights.copyrights)

    def _dropped_doubt(self) -> str | None:
        if licenses := self._dropped_licenses():
            lost = "terms that this store cannot name" if NOASSERTION in licenses else licenses[0]
            return f"that one is at least partly under {lost}"
        if credits := self._dropped_credits():
            return f"that one credits {short(credits[0])!r}, and names no licence for that code"
        return None

    def _dropped_licenses(self) -> list[str]:
        """Those imposed on the other that the child leaves out."""
        stated = {term for found in self._child.verdict.detected for term in terms(found)}
        return [license for license in self._other.rights.imposed if not terms(license) <= stated]

    def _dropped_credits(self) -> list[str]:
        """Deleting a credit does not bring the code under the repository's licence."""
        child = self._child
        return sorted(self._other.credits - child.cited) if child.relies_on_repository else []
