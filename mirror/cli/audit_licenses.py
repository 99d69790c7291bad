"""The licence audit as a list, or as a summary with the first submissions of each kind."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import click
from rich.text import Text

from mirror.cli.formats import write_list
from mirror.cli.options import open_mirror
from mirror.cli.terminal import badge, console, print_heading, print_paragraph, print_table, text
from mirror.output.next_steps import DECISIONS, NOT_READ, STATUSES, next_steps
from mirror.output.text import count
from mirror.results import PolicyVerdict
from mirror.values.licenses import NOASSERTION, LicenseStatus, LicenseVerdict

_CSV_COLUMNS = ("id", "declared", "detected", "concluded", "status", "reasons", "dataset_terms")
_POLICY_COLUMNS = ("decision", "use", "effective", "reasons", "explanation", "duties")
#: An audit of up to this many submissions shows them all. A larger one shows a few of each kind.
_SHOWN_IN_FULL = 50
_SHOWN_PER_KIND = 3
_SHOWN_QUESTIONS = 40


class LicenseRow(NamedTuple):
    id: str
    license: LicenseVerdict
    policy: PolicyVerdict | None = None
    #: For a file, which an id does not name well.
    path: str | None = None

    @property
    def kind(self) -> tuple[str, str]:
        """The policy's decision, or with no policy the licence status, and its main reason."""
        if self.policy:
            return self.policy.decision, self.policy.reasons[0]
        return self.license.status, self.license.reasons[0]

    @property
    def fails(self) -> bool:
        if self.policy:
            return self.policy.decision != "allowed"
        return self.license.status is LicenseStatus.CONFLICT


class Tally:
    """Counts rows as they stream past."""

    def __init__(self) -> None:
        self.kinds: Counter[tuple[str, str]] = Counter()
        self.statuses: Counter[tuple[str, str]] = Counter()
        self.failures = 0
        #: The sources under review, by cause and by the author, project or repository to ask.
        self.questions: Counter[tuple[str, str | None]] = Counter()
        self.examples: dict[tuple[str, str | None], str] = {}

    def add(self, row: LicenseRow) -> LicenseRow:
        self.kinds[row.kind] += 1
        self.statuses[row.license.status, row.license.reasons[0]] += 1
        self.failures += row.fails
        if row.license.status is LicenseStatus.REVIEW:
            question = row.license.reasons[0], row.license.concerns
            self.questions[question] += 1
            self.examples.setdefault(question, row.id)
        return row


def write_licenses(
    rows: Iterable[LicenseRow], output_format: str, uses: tuple[str, ...], named: int
) -> int:
    """Returns how many fail. `uses` is empty without a policy. `named` counts the ids given."""
    tally = Tally()
    counted = map(tally.add, rows)
    if output_format == "table":
        _print_audit(counted, tally, uses, max(named, _SHOWN_IN_FULL))
    elif output_format == "csv":
        policy = [f"policy_{name}" for name in _POLICY_COLUMNS if uses]
        write_list(map(_flat, counted), output_format, (*_CSV_COLUMNS, "explanation", *policy))
    else:
        write_list(map(_nested, counted), output_format, ())
    return tally.failures


def _nested(row: LicenseRow) -> dict[str, object]:
    optional = {name: value for name in ("policy", "path") if (value := getattr(row, name))}
    return {"id": row.id, **vars(row.license), **optional}


def _flat(row: LicenseRow) -> dict[str, object]:
    policy = vars(row.policy) if row.policy else {}
    return {"id": row.id, **vars(row.license)} | {f"policy_{k}": v for k, v in policy.items()}


def _print_audit(
    rows: Iterable[LicenseRow], tally: Tally, uses: tuple[str, ...], in_full: int
) -> None:
    kept: dict[tuple[str, str], list[LicenseRow]] = defaultdict(list)
    unread: list[str] = []
    for row in rows:
        if NOT_READ in row.license.reasons:
            unread.append(row.id)
        if len(kept[row.kind]) < in_full:
            kept[row.kind].append(row)
    total = tally.kinds.total()
    submissions = count(total, "submission")
    if uses:
        use = " and ".join(use.replace("train", "train on") for use in uses)
        _print_summary(f"May you {use} {submissions}?", tally.kinds, DECISIONS)
        console().print()
    _print_summary(f"Licences of {submissions}", tally.statuses, STATUSES)
    if len(tally.questions) < tally.questions.total():
        _print_questions(tally)
    kinds = _in_order(tally.kinds, DECISIONS if uses else STATUSES)
    causes = set(open_mirror().why_unread(*unread).values()) if unread else set()
    if steps := next_steps([*kinds, *_in_order(tally.statuses, STATUSES)], causes):
        print_heading("What to do next")
        for number, step in enumerate(steps, start=1):
            print_paragraph(f"{number}. {step}", indent=2)
    for kind in kinds:
        shown = kept[kind] if total <= in_full else kept[kind][:_SHOWN_PER_KIND]
        _print_rows(shown)
        if hidden := tally.kinds[kind] - len(shown):
            click.echo(f"  … and {hidden:,} more {kind[0]} ({kind[1]}), which --format csv lists.")


def _in_order(kinds: Counter[tuple[str, str]], words: Iterable[str]) -> list[tuple[str, str]]:
    return [kind for word in words for kind, _ in kinds.most_common() if kind[0] == word]


def _print_summary(title: str, kinds: Counter[tuple[str, str]], meanings: dict[str, str]) -> None:
    console().print(Text(title, "bold"))
    width = len(f"{kinds.total():,}")
    rows: list[tuple[object, ...]] = []
    for word, meaning in meanings.items():
        reasons = {reason: kinds[word, reason] for _, reason in _in_order(kinds, [word])}
        if reasons:
            rows.append((badge(word), f"{sum(reasons.values()):>{width},}", meaning))
        if len(reasons) > 1:
            for reason, number in reasons.items():
                rows.append(("", text(f"{number:>{width},}", "dim"), text(reason, "dim")))
    print_table(("", "", ""), rows, indent=2)


def _print_questions(tally: Tally) -> None:
    questions = tally.questions
    print_heading(f"{count(questions.total(), 'review')}, as {count(len(questions), 'question')}")
    rows = (
        (f"{number:,}", *question, tally.examples[question])
        for question, number in questions.most_common(_SHOWN_QUESTIONS)
    )
    print_table(("Sources", "Cause", "Concerns", "Example"), rows, indent=2)
    if (hidden := len(questions) - _SHOWN_QUESTIONS) > 0:
        click.echo(f"  … and {hidden:,} more. --format json gives each source's `concerns`.")


def _print_rows(rows: list[LicenseRow]) -> None:
    """Submissions with the same explanation share one copy of it."""
    alike: dict[tuple[tuple[str, ...], ...], list[LicenseRow]] = defaultdict(list)
    for row in rows:
        alike[(row.policy or row.license).reasons, tuple(_remarks(row))].append(row)
    for (reasons, remarks), group in alike.items():
        word, policy = group[0].kind[0], group[0].policy
        console().print()
        print_paragraph(Text.assemble(badge(word), "  ", text(", ".join(reasons), "dim")))
        headers = ("Id", "Declared", "Detected", "Concluded", *(["Effective"] if policy else []))
        cells = [_cells(row) for row in group]
        if any(row.path for row in group):
            headers = (*headers, "Path")
            cells = [[*line, row.path] for line, row in zip(cells, group, strict=True)]
        print_table(headers, cells, indent=2)
        for remark in remarks:
            print_paragraph(remark, indent=2)


def _remarks(row: LicenseRow) -> Iterator[str]:
    yield (row.policy or row.license).explanation
    if row.license.dataset_terms != NOASSERTION:
        yield f"Dataset terms: {row.license.dataset_terms}"
    if row.policy and not row.fails:
        yield from (f"Duty: {duty}" for duty in row.policy.duties)


def _cells(row: LicenseRow) -> list[str | None]:
    verdict = row.license
    cells = [row.id, verdict.declared, ", ".join(verdict.detected) or None, verdict.concluded]
    return [*cells, row.policy.effective] if row.policy else cells
