"""What one page of audit says, beside its tables: the totals, the machines and the commands."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mirror.compliance.duties import dataset_credit
from mirror.identity.ids import LOCAL
from mirror.output.text import count
from mirror.publish import layout
from mirror.publish.cells import outcome_word
from mirror.publish.entries import Entry
from mirror.publish.tables import Row, Table
from mirror.values.licenses import NOASSERTION
from mirror.values.runs import CHECKOUT, Result, Run
from mirror.values.timing import TimingProfile
from mirror.verify.evidence import decisive_runs, is_current

_MOST_IDS = 10


class Machine(NamedTuple):
    """What some runs have in common."""

    device: str
    software: str
    sandbox: str
    profile: TimingProfile | None
    #: The id of the key that vouches for them. None for the publisher's, if it has no key.
    key: str | None

    @classmethod
    def of(cls, run: Run) -> "Machine":
        software = ", ".join(f"{name} {version}" for name, version in sorted(run.versions.items()))
        return cls(run.device, software, run.sandbox, run.profile, run.key)


@dataclass(frozen=True)
class Audit:
    folder: str
    name: str
    title: str | None
    tables: Sequence[Table]
    #: One for each entry as a whole.
    rows: Sequence[Row]
    #: None for the speed-ups of many problems.
    board: str | None = None
    #: Why mirror cannot run the board.
    obstacle: str | None = None
    #: How many more entries the store has, which the selection leaves out.
    left_out: int = 0

    @property
    def entries(self) -> Iterator[Entry]:
        return (row.entry for row in self.rows)

    @cached_property
    def outcomes(self) -> dict[str, int]:
        return dict(Counter(outcome_word(row) for row in self.rows if row.run).most_common())

    @cached_property
    def searched(self) -> int:
        """For signs of cheating, at least in part."""
        return sum(entry.is_searched or bool(entry.signs) for entry in self.entries)

    @cached_property
    def cheats(self) -> int:
        return sum(entry.has_cheat_sign for entry in self.entries)

    @property
    def summary(self) -> str:
        total, tried = len(self.rows), sum(self.outcomes.values())
        said = f"{total:,} {'entry' if total == 1 else 'entries'}"
        # A repository's drafts may share a board with those that were submitted to it.
        drafts = [entry for entry in self.entries if not entry.claims]
        said += f", {len(drafts):,} with no reported result. " if drafts else ". "
        if self.left_out:
            # A selection such as `--no-cheats` would otherwise read as a clean board.
            said += f"The publisher chose these, and left out {self.left_out:,} more. "
        if tried:
            found = ", ".join(f"{number:,} {word}" for word, number in self.outcomes.items())
            said += f"We tried to re-run {tried:,} ({found}). "
        else:
            said += "None was re-run, so every figure is someone else's claim. "
        if not self.searched:
            return f"{said}No source was searched for signs of cheating."
        found = f"{self.cheats:,} had" if self.cheats else "none had"
        said += f"Of {count(self.searched, 'source')} searched, {found} a `cheat` sign"
        flagged = sum(entry.has_cheat_sign for entry in drafts)
        return said + (f" ({flagged:,} with no reported result)." if flagged else ".")

    @cached_property
    def machines(self) -> dict[Machine, str]:
        """Each with the number and the dates of its runs."""
        days = defaultdict(list)
        for entry in self.entries:
            decisive = decisive_runs(entry.runs)
            for run in entry.runs:
                if (
                    is_current(run, decisive)
                    and not run.report
                    and run.result is not Result.NOT_RUN
                ):
                    days[Machine.of(run)].append(run.started.date().isoformat())
        return {
            machine: f"{count(len(dates), 'run')}, {_span(min(dates), max(dates))}"
            for machine, dates in days.items()
        }

    @property
    def profiles(self) -> list[TimingProfile]:
        used = {table.profile for table in self.tables} | {one.profile for one in self.machines}
        return [profile for profile in TimingProfile if profile in used]

    @cached_property
    def rerun(self) -> list[str]:
        """The ids of those that were re-run, and can be again."""
        return [row.entry.submission.id for row in self.rows if row.run and row.entry.findings]

    @property
    def lists_ids(self) -> bool:
        return len(self.rerun) > _MOST_IDS

    @property
    def needs_checkout(self) -> bool:
        return any(CHECKOUT in run.versions for entry in self.entries for run in entry.runs)

    @property
    def verify_needs(self) -> str:
        needs = "Run this in a store that has imported the same submissions with their sources"
        if self.needs_checkout:
            needs += f", beside a clone of gpu-mode/{CHECKOUT} at the commit that the run names"
        return f"{needs}:"

    @property
    def verify_command(self) -> str:
        words = ["mirror", "verify", *["--problems", CHECKOUT] * self.needs_checkout]
        if self.lists_ids:
            return f"xargs {shlex.join(words)} < {layout.RERUN}"
        everything = ["--all", "--board", self.board] if self.board else ["--all"]
        return shlex.join([*words, *(self.rerun or everything)])

    @cached_property
    def envelopes(self) -> list[str]:
        return [envelope for entry in self.entries for envelope in entry.signed.envelopes]

    @cached_property
    def keys(self) -> list[str]:
        return sorted({key for entry in self.entries for key in entry.signed.keys})

    @property
    def receipt_gaps(self) -> Iterator[str]:
        if unsigned := sum(entry.signed.unsigned for entry in self.entries):
            yield f"The publisher had no key with which to sign {count(unsigned, 'run')}."
        if withheld := sum(entry.signed.withheld for entry in self.entries):
            yield (
                f"This site leaves out {count(withheld, 'receipt')}, of entries whose runs quote "
                "a local path or a source that is not published."
            )

    @property
    def credits(self) -> list[str]:
        collections = {(one.submission.origin, one.submission.terms) for one in self.entries}
        return sorted(
            " ".join(dataset_credit(origin, terms or NOASSERTION))
            for origin, terms in collections - {(LOCAL, None)}
        )


def _span(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"
