"""A table's times, set against the kernels in the profiler files that their row cites."""

import re
from collections.abc import Sequence
from dataclasses import replace

from mirror.reports.crosscheck.files import Kernel, bare_name
from mirror.reports.crosscheck.verdicts import Verdict, like
from mirror.reports.parsing.columns import BASELINES, LIBRARIES, OWN, Column, Statistic
from mirror.reports.parsing.numbers import Number
from mirror.reports.parsing.sections import Row
from mirror.reports.parsing.tables import words
from mirror.reports.parsing.units import Kind
from mirror.values.benchmarks import Support

_TELL_NOTHING = frozenset({"kernel", "time", "gpu", "ms", "us", "ns", "s"})
#: Words of a header whose times no profiler gives for one kernel.
_OF_NO_KERNEL = re.compile(
    r"wall|host|cpu|numpy|e2e|end|sav(?:ed|ings?)|delta|diff(?:erence)?|overhead|p(?!50)[0-9]+"
)
_BESIDE_AVERAGE = (Statistic.TOTAL, Statistic.MEDIAN, Statistic.LEAST)


def trace_cell(
    row: Row,
    column: Column,
    columns: Sequence[Column],
    kernels: Sequence[Kernel],
    unnamed: Sequence[Statistic],
) -> tuple[Verdict, Kernel | None]:
    """`unnamed` is what a time may be where its header does not say."""
    statistics = [column.statistic] if column.statistic else unnamed
    meant = _meant(row, column, columns, kernels)
    verdict, kernel = compare(row.numbers[column.index], statistics, meant)
    doubt = None
    if verdict.status is Support.CONTRADICTED:
        doubt = _why_it_may_be_right(row.numbers[column.index], column, meant)
    elif kernel and kernel.words & BASELINES and not (column.words | name_words(row)) & BASELINES:
        doubt = "that is a baseline" if column.words & OWN - {"kernel"} else None
    if doubt:
        return Verdict(Support.NOT_TRACED, f"{verdict.reason}, but {doubt}"), None
    return verdict, kernel


def _why_it_may_be_right(number: Number, column: Column, kernels: Sequence[Kernel]) -> str | None:
    """For a number that the file does not give."""
    said = column.words.difference(*(each.words for each in kernels))
    if said & LIBRARIES or any(map(_OF_NO_KERNEL.fullmatch, said)):
        return "this column may be of something else"
    if column.statistic in (Statistic.TOTAL, Statistic.CALLS) and len(kernels) > 1:
        return "it may be the sum of several"
    for each in () if column.statistic else _BESIDE_AVERAGE:
        if compare(number, [each], kernels)[0].status is Support.TRACED:
            return f"it fits the {each}, and the header does not say which it is"
    return None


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
    name = re.split(r"[(,<\[]", bare_name(row.label))[0].rpartition("::")[2]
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
