"""The licence audit as a table or a list."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import click
from rich.text import Text

from mirror.cli.formats import write_list
from mirror.cli.options import EXIT_FOUND, open_mirror
from mirror.cli.terminal import badge, console, count, print_paragraph, print_table, text
from mirror.reports import LicenseAudit
from mirror.values.licenses import NOASSERTION, LicenseStatus

_CSV_COLUMNS = (
    "id",
    "declared",
    "detected",
    "concluded",
    "status",
    "reasons",
    "dataset_terms",
    "explanation",
)
# The most pressing first.
_MEANINGS = {
    LicenseStatus.CONFLICT: "the licence statements contradict each other",
    LicenseStatus.RESTRICTED: "the source restricts its use",
    LicenseStatus.REVIEW: "a person has to read the wording",
    LicenseStatus.PARTIAL: "only a part of the source has a licence",
    LicenseStatus.UNKNOWN: "no grant from the author is known",
    LicenseStatus.CURATED: "a person has settled the licence",
    LicenseStatus.CONCLUDED: "the statements found give one answer",
}
_SHOWN_PER_STATUS = 50


def audit_licenses(references: tuple[str, ...], output_format: str) -> None:
    statuses: Counter[LicenseStatus] = Counter()

    def counted() -> Iterator[LicenseAudit]:
        for each in results:
            statuses[each.license.status] += 1
            yield each

    results = open_mirror().audit_licenses(*references)
    if output_format == "table":
        shown = _first_of_each_status(counted(), max(_SHOWN_PER_STATUS, len(references)))
        _print_summary(statuses)
        for status in filter(shown.get, _MEANINGS):
            _print_status(status, shown[status], statuses[status])
    else:
        rows = ({"id": each.id, **vars(each.license)} for each in counted())
        write_list(rows, output_format, _CSV_COLUMNS)
    if statuses[LicenseStatus.CONFLICT]:
        raise SystemExit(EXIT_FOUND)


def _first_of_each_status(
    results: Iterable[LicenseAudit], limit: int
) -> dict[LicenseStatus, list[LicenseAudit]]:
    groups: dict[LicenseStatus, list[LicenseAudit]] = defaultdict(list)
    for each in results:
        if len(group := groups[each.license.status]) < limit:
            group.append(each)
    return groups


def _print_summary(statuses: Counter[LicenseStatus]) -> None:
    console().print(Text(f"Licences of {count(statuses.total(), 'submission')}", "bold"))
    width = len(f"{statuses.total():,}")
    rows = (
        (badge(status), text(f"{statuses[status]:>{width},}"), text(meaning))
        for status, meaning in _MEANINGS.items()
        if statuses[status]
    )
    print_table(("", "", ""), rows, indent=2)


def _print_status(status: LicenseStatus, shown: list[LicenseAudit], total: int) -> None:
    """Submissions with the same explanation share one copy of it."""
    alike: dict[tuple[str, tuple[str, ...], str], list[LicenseAudit]] = defaultdict(list)
    for each in shown:
        verdict = each.license
        alike[verdict.explanation, verdict.reasons, verdict.dataset_terms].append(each)
    for (explanation, reasons, terms), group in alike.items():
        console().print()
        print_paragraph(Text.assemble(badge(status), "  ", text(", ".join(reasons), "dim")))
        print_paragraph(text(explanation), indent=2)
        if terms != NOASSERTION:
            print_paragraph(text(f"Dataset terms: {terms}"), indent=2)
        print_table(("Id", "Declared", "Detected", "Concluded"), map(_row, group), indent=2)
    if total > len(shown):
        click.echo(f"  … and {total - len(shown):,} more {status}, which --format csv lists.")


def _row(each: LicenseAudit) -> tuple[Text, ...]:
    verdict = each.license
    detected = ", ".join(verdict.detected) or None
    return text(each.id), text(verdict.declared), text(detected), text(verdict.concluded)
