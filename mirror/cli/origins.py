"""Where code came from, for the terminal: one submission's origins, and the provenance audit."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import click
from rich.text import Text

from mirror.cli.formats import write_list
from mirror.cli.terminal import console, print_heading, print_paragraph, print_table, text
from mirror.output.text import count, lines, spans
from mirror.results import ProvenanceAudit
from mirror.values.licenses import NOASSERTION
from mirror.values.provenance import Origin, OriginKind

_MATCH_COLUMNS = ("id", "kind", "target", "lines", "target_lines", "share", "license")
_CSV_COLUMNS = (*_MATCH_COLUMNS, "notice_missing", "author", "same_author", "note", "problem")
# The most pressing first.
_FINDINGS = {
    "incomplete": "could not be traced in full",
    "notice missing": "contain code from a project or a submission, but not its licence notice",
    "upstream": "contain code from an indexed upstream project",
    "other author": "match an earlier submission by a different or unknown author",
    "cited": "link to or credit other work in their source",
    "own work": "match an earlier submission by the same author",
    "none": "have no known origin",
}
_MOST_SHOWN = 20
_MOST_TARGETS = 5
_NOTABLE_SHARE = 0.1


def print_origins(origins: Sequence[Origin], common_share: float, indent: int = 2) -> None:
    if not origins:
        print_paragraph("None found.", indent)
    for origin in origins:
        print_table(("", ""), [(text(f"{origin.kind:<9}", "cyan"), origin.target)], indent)
        for detail in _details(origin):
            print_paragraph(detail, indent + 11)
    if common_share >= _NOTABLE_SHARE:
        said = (
            f"About {common_share:.0%} of this code is common to many authors, and is not traced."
        )
        print_paragraph(text(said, "dim"), indent)


def write_provenance(audits: Iterable[ProvenanceAudit], output_format: str, named: int) -> None:
    """`named` is how many submissions the user asked for by name. Those are all shown."""
    if output_format == "table":
        _print_audit(audits, named)
    elif output_format == "csv":
        rows = (row for audit in audits for row in _csv_rows(audit))
        write_list(rows, output_format, _CSV_COLUMNS)
    else:
        write_list(audits, output_format, ())


def _details(origin: Origin) -> Iterator[Text]:
    if origin.kind is OriginKind.CITED:
        yield text(lines(origin.lines) + (f": {origin.note}" if origin.note else ""), "dim")
        if file := origin.upstream:
            terms = "licence unknown" if file.license == NOASSERTION else file.license
            named = f"{file.project}:{file.path}" + (f" at {file.commit:.7}" if file.commit else "")
            yield text("; ".join((named, terms, *file.copyrights[:_MOST_TARGETS])))
        return
    if origin.share is not None:
        share = f"{max(origin.share, 0.01):.0%} of the code"
        yield text(
            f"{share}: {lines(origin.lines)} here, {spans(origin.target_lines)} there", "dim"
        )
    facts = [text("the same author")] if origin.same_author else []
    if origin.author and not origin.same_author:
        facts.append(text(f"by {origin.author}"))
    if origin.license:
        facts.append(text("licence unknown" if origin.license == NOASSERTION else origin.license))
    if origin.notice_missing:
        facts.append(text("its notice is missing", "yellow"))
    if origin.note:
        facts.append(text(origin.note))
    if facts:
        yield Text("; ").join(facts)


def _findings(audit: ProvenanceAudit) -> list[str]:
    found = {"incomplete"} if audit.problem else set()
    for origin in audit.origins:
        if origin.notice_missing:
            found.add("notice missing")
        if origin.kind in (OriginKind.UPSTREAM, OriginKind.CITED):
            found.add(origin.kind)
        else:
            found.add("own work" if origin.same_author else "other author")
    return [finding for finding in _FINDINGS if finding in found] or ["none"]


def _print_audit(audits: Iterable[ProvenanceAudit], named: int) -> None:
    total, counts, copied = 0, Counter[str](), Counter[tuple[str, str | None]]()
    kept: dict[str, list[ProvenanceAudit]] = defaultdict(list)
    limit = named or _MOST_SHOWN
    for audit in audits:
        findings = _findings(audit)
        total += 1
        counts.update(findings)
        upstream = (origin for origin in audit.origins if origin.kind is OriginKind.UPSTREAM)
        copied.update({(origin.target, origin.license) for origin in upstream})
        if len(kept[findings[0]]) < limit:
            kept[findings[0]].append(audit)
    console().print(Text(f"Origins of {count(total, 'submission')}", "bold"))
    width = len(f"{total:,}")
    rows = (
        (name, f"{counts[name]:>{width},}", meaning)
        for name, meaning in _FINDINGS.items()
        if counts[name]
    )
    print_table(("", "", ""), rows, indent=2)
    if copied and not named:
        print_heading("Upstream files matched most often")
        most = copied.most_common(_MOST_TARGETS)
        files = ((f"{number:>{width},}", terms, file) for (file, terms), number in most)
        print_table(("", "", ""), files, indent=2)
    shown = [audit for name in _FINDINGS if named or name != "none" for audit in kept[name]]
    for audit in shown[:limit]:
        print_heading(audit.id)
        if audit.problem:
            print_paragraph(text(f"Incomplete: {audit.problem}", "yellow"), indent=2)
        if audit.origins or not audit.problem:
            print_origins(audit.origins, audit.common_share)
    if (hidden := total - counts["none"] - limit) > 0:
        click.echo(f"\n… and {hidden:,} more, which --format csv lists.")


def _csv_rows(audit: ProvenanceAudit) -> Iterator[dict[str, object]]:
    """One for each origin, and an empty one for a submission that has none."""
    common = {"id": audit.id, "problem": audit.problem}
    for origin in audit.origins:
        ranges = {name: spans(getattr(origin, name), None) for name in ("lines", "target_lines")}
        yield vars(origin) | ranges | common
    if not audit.origins:
        yield dict.fromkeys(_CSV_COLUMNS) | common
