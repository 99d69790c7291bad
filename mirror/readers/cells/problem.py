"""The problem that a row of one's own carries, and what the row claims against it."""

from contextlib import suppress
from dataclasses import replace

from mirror.kernels.problems.definitions.fields import InvalidRecord
from mirror.kernels.problems.definitions.suite import Corpus, Suite
from mirror.readers.cells.claims import flat_claims, with_speedups
from mirror.readers.cells.code import source_cell
from mirror.readers.cells.typed import Cells
from mirror.readers.records import BadRow, quote
from mirror.readers.solutions import MAX_NAME_LENGTH
from mirror.values.claims import Claim
from mirror.values.references import Baseline, Dialect, Reference
from mirror.values.timing import TimingProfile

PROBLEM_COLUMNS = ("reference", "dialect", "speedup", "baseline", "timing_profile")
NOT_SHARED = (
    "is in SOL-ExecBench's form. Its problems may not be redistributed, so they "
    "are not stored: run those with `mirror verify --file K --reference PROBLEM`"
)
NO_PROBLEM = (
    "is neither Python source that defines get_inputs, nor JSON with a definition and its workloads"
)


def carried_problem(row: Cells, default_name: str | None) -> Reference | None:
    """None too for a `reference` that is something else, such as a paper's title."""
    if not isinstance(row.raw("reference"), str | bytes):
        return None
    source = source_cell(row, "reference") or b""
    name = row.label("problem_name", MAX_NAME_LENGTH) or default_name or "problem"
    reference = Reference(name, source)
    if reference.is_definition:
        if not (b'"definition"' in source and b'"workloads"' in source):
            return None
        with suppress(InvalidRecord):  # A run says what is wrong with it.
            if Suite(source).corpus is Corpus.SOL:
                raise BadRow(f"its definition {NOT_SHARED}")
        return reference
    if not (b"get_inputs" in source and b"class" in source):
        return None
    dialect = _one_of(row, "dialect", list(Dialect))
    return replace(reference, dialect=Dialect(dialect)) if dialect else reference


def claims_on_problem(row: Cells) -> tuple[Claim, ...]:
    named = _one_of(row, "timing_profile", list(TimingProfile))
    claims = flat_claims(row, profile := TimingProfile(named) if named else None)
    if (speedup := row.number("speedup")) is None:
        return claims
    baseline = (row.word("baseline") or Baseline.EAGER).lower()
    time = claims[0] if claims else Claim(None, None, profile=profile)
    return with_speedups(time, [(baseline, speedup)])


def _one_of(row: Cells, name: str, choices: list[str]) -> str | None:
    word = (row.word(name) or "").lower() or None
    if word and word not in choices:
        raise BadRow(f"{name} {quote(word)} is not one of {', '.join(choices)}")
    return word
