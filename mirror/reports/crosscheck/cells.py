"""Compares a table's times with the kernels in the profiler files that their row cites."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from mirror.reports.crosscheck.files import ProfiledKernel, bare_name
from mirror.reports.crosscheck.verdicts import Verdict, in_unit_of
from mirror.reports.parsing.columns import BASELINES, LIBRARIES, OWN, Column, Statistic
from mirror.reports.parsing.numbers import Number
from mirror.reports.parsing.sections import Row
from mirror.reports.parsing.tables import words
from mirror.reports.parsing.units import Kind
from mirror.values.benchmarks import Support

_GENERIC_WORDS = frozenset({"kernel", "time", "gpu", "ms", "us", "ns", "s"})
#: Words that mark a column as something other than one kernel's time, such as wall time.
_NOT_A_KERNEL_TIME = re.compile(
    r"wall|host|cpu|numpy|e2e|end|sav(?:ed|ings?)|delta|diff(?:erence)?|overhead|p(?!50)[0-9]+"
)
_BESIDE_AVERAGE = (Statistic.TOTAL, Statistic.MEDIAN, Statistic.LEAST)


def trace_cell(
    row: Row,
    column: Column,
    columns: Sequence[Column],
    kernels: Sequence[ProfiledKernel],
    unnamed: Sequence[Statistic],
) -> tuple[Verdict, ProfiledKernel | None]:
    """`unnamed` lists the statistics that a time may be, if its header names none."""
    statistics = [column.statistic] if column.statistic else unnamed
    candidates = _candidates(row, column, columns, kernels)
    verdict, kernel = compare(row.numbers[column.index], statistics, candidates)
    doubt = None
    if verdict.status is Support.CONTRADICTED:
        doubt = _why_it_may_be_right(row.numbers[column.index], column, candidates)
    elif kernel and kernel.words & BASELINES and not (column.words | name_words(row)) & BASELINES:
        doubt = "that kernel is a baseline" if column.words & OWN - {"kernel"} else None
    if doubt:
        return Verdict(Support.NOT_TRACED, f"{verdict.reason}, but {doubt}"), None
    return verdict, kernel


def _why_it_may_be_right(
    number: Number, column: Column, kernels: Sequence[ProfiledKernel]
) -> str | None:
    """Why a number that is not in the profiler file may be right all the same."""
    said = column.words.difference(*(kernel.words for kernel in kernels))
    if said & LIBRARIES or any(map(_NOT_A_KERNEL_TIME.fullmatch, said)):
        return "this column may measure something other than that kernel"
    if column.statistic in (Statistic.TOTAL, Statistic.CALLS) and len(kernels) > 1:
        return "the number may be a sum over several kernels"
    for statistic in () if column.statistic else _BESIDE_AVERAGE:
        if compare(number, [statistic], kernels)[0].status is Support.TRACED:
            return f"the number matches the {statistic}, and the header names no statistic"
    return None


def compare(
    number: Number, statistics: Sequence[Statistic], kernels: Sequence[ProfiledKernel]
) -> tuple[Verdict, ProfiledKernel | None]:
    """The verdict, and the kernel that the number is about if that is certain."""
    offers = [
        (kernel, statistic, kernel.amounts[statistic])
        for statistic, kernel in product(statistics, kernels)
        if statistic in kernel.amounts
    ]
    if not offers:
        return Verdict(Support.NOT_TRACED, f"the cited file gives no {statistics[0]}"), None
    printed = number.interval
    agreeing = [offer for offer in offers if printed.meets(offer[2])]
    kernel, statistic, exact = min(
        agreeing or offers, key=lambda offer: abs(offer[2].middle - number.amount)
    )
    said = f"{in_unit_of(exact.middle, number)} as the {statistic} of {kernel.name}"
    verdict = Verdict(Support.TRACED, f"{kernel.file} gives {said}", exact)
    if agreeing:
        # If two values match, it is not known which one is the exact value behind the number.
        return (verdict, kernel) if len(agreeing) == 1 else (replace(verdict, exact=None), None)
    if len(kernels) == 1:
        return replace(verdict, status=Support.CONTRADICTED), kernel
    reason = f"no kernel in {kernel.file} has this value. The nearest is {said}"
    return Verdict(Support.CONTRADICTED, reason), None


def name_words(row: Row) -> frozenset[str]:
    """The words of the row's name, without its sizes and remarks."""
    name = re.split(r"[(,<\[]", bare_name(row.label))[0].rpartition("::")[2]
    return frozenset(word for word in words(name) if not word[0].isdigit()) - _GENERIC_WORDS


def named_by(row: Row, kernels: Sequence[ProfiledKernel]) -> list[ProfiledKernel]:
    """The kernels whose name has every word of the row's name."""
    said = name_words(row)
    return [kernel for kernel in kernels if said and said <= kernel.words]


def _candidates(
    row: Row, column: Column, columns: Sequence[Column], kernels: Sequence[ProfiledKernel]
) -> Sequence[ProfiledKernel]:
    """The kernels that a cell may be about, as far as names can tell."""
    times = (other for other in columns if other.kind is Kind.TIME and other != column)
    rivals = [other for other in times if other.statistic is column.statistic]
    named = named_by(row, kernels)
    # A row with two times may be named after only one of its kernels.
    if len(named) <= sum(rival.index in row.numbers for rival in rivals):
        named = [kernel for kernel in kernels if not kernel.is_internal] or list(kernels)
    if not rivals:
        return named
    own = _of_column(column, rivals, named)
    others = {kernel for rival in rivals for kernel in _of_column(rival, [column], named)}
    return own or [kernel for kernel in named if kernel not in others] or named


def _of_column(
    column: Column, rivals: Sequence[Column], kernels: Sequence[ProfiledKernel]
) -> list[ProfiledKernel]:
    said = column.words.difference(_GENERIC_WORDS, *(rival.words for rival in rivals))
    found = [kernel for kernel in kernels if kernel.words & said]
    return found or [kernel for kernel in kernels if said & BASELINES and kernel.words & BASELINES]
