"""A table's times, set against the kernels in the profiler files that their row cites."""

import re
from collections.abc import Sequence
from dataclasses import replace

from mirror.crosscheck.files import Kernel
from mirror.crosscheck.verdicts import Verdict, like
from mirror.readers.reports.columns import BASELINES, Column, Statistic
from mirror.readers.reports.numbers import Number
from mirror.readers.reports.sections import Row
from mirror.readers.reports.tables import words
from mirror.readers.reports.units import Kind
from mirror.values.benchmarks import Support

_TELL_NOTHING = frozenset({"kernel", "time", "gpu", "ms", "us", "ns", "s"})


def trace_cell(
    row: Row,
    column: Column,
    columns: Sequence[Column],
    kernels: Sequence[Kernel],
    unnamed: Sequence[Statistic],
) -> tuple[Verdict, Kernel | None]:
    """`unnamed` is what a time may be where its header does not say."""
    statistics = [column.statistic] if column.statistic else unnamed
    return compare(row.numbers[column.index], statistics, _meant(row, column, columns, kernels))


def compare(
    number: Number, statistics: Sequence[Statistic], kernels: Sequence[Kernel]
) -> tuple[Verdict, Kernel | None]:
    """With the kernel that gives the number, or that alone could have."""
    offers = [
        (k, each, k.amounts[each]) for each in statistics for k in kernels if each in k.amounts
    ]
    if not offers:
        return Verdict(Support.NOT_TRACED, f"the file gives no {statistics[0]}"), None
    printed = number.interval
    agreeing = [offer for offer in offers if printed.meets(offer[2])]
    kernel, statistic, exact = min(
        agreeing or offers, key=lambda offer: abs(offer[2].middle - number.amount)
    )
    said = f"{like(exact.middle, number)} as the {statistic} of {kernel.name}"
    verdict = Verdict(Support.TRACED, f"{kernel.file} gives {said}", exact)
    if agreeing:
        # With two that fit, neither's finer value can be relied on.
        return (verdict, kernel) if len(agreeing) == 1 else (replace(verdict, exact=None), None)
    if len(kernels) == 1:
        return replace(verdict, status=Support.CONTRADICTED), kernel
    reason = f"no kernel in {kernel.file} has it. The nearest is {said}"
    return Verdict(Support.CONTRADICTED, reason), None


def name_words(row: Row) -> frozenset[str]:
    """Without its sizes and remarks."""
    name = re.split(r"[(,<\[]", row.label.removeprefix("void "))[0].rpartition("::")[2]
    return frozenset(word for word in words(name) if not word[0].isdigit()) - _TELL_NOTHING


def named_by(row: Row, kernels: Sequence[Kernel]) -> list[Kernel]:
    """Those whose name has every word of the row's name."""
    said = name_words(row)
    return [each for each in kernels if said and said <= each.words]


def _meant(
    row: Row, column: Column, columns: Sequence[Column], kernels: Sequence[Kernel]
) -> Sequence[Kernel]:
    """The kernels that a cell may be about, as far as names can tell."""
    rivals = [
        each
        for each in columns
        if each.kind is Kind.TIME and each.statistic is column.statistic and each != column
    ]
    named = named_by(row, kernels)
    # A row with two times may be named after only one of its kernels.
    if len(named) <= sum(each.index in row.numbers for each in rivals):
        named = [each for each in kernels if not each.is_internal] or list(kernels)
    if not rivals:
        return named
    own = _of_column(column, rivals, named)
    others = {k for each in rivals for k in _of_column(each, [column], named)}
    return own or [each for each in named if each not in others] or named


def _of_column(column: Column, rivals: Sequence[Column], kernels: Sequence[Kernel]) -> list[Kernel]:
    said = column.words.difference(_TELL_NOTHING, *(each.words for each in rivals))
    found = [each for each in kernels if each.words & said]
    return found or [each for each in kernels if said & BASELINES and each.words & BASELINES]
