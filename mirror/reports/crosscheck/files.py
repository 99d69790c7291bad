"""Which of the stored files a citation means, and the kernels in it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile

from mirror.output.text import short
from mirror.reports.parsing.attachments import base_name
from mirror.reports.parsing.columns import Statistic
from mirror.reports.parsing.documents import read_document
from mirror.reports.parsing.numbers import Interval
from mirror.reports.parsing.sections import Row, Section
from mirror.reports.parsing.tables import BadReport, words
from mirror.reports.parsing.units import Kind
from mirror.values.benchmarks import AttachedFile

_PROFILER_FILE_NAME = re.compile(r"stats|sum\.|rocprof|nsys", re.IGNORECASE)
_IDENTIFIER = re.compile(r"[\w:]+")
_NOT_OF_THE_NAME = re.compile(
    r"\Avoid |\Astd::enable_if<.*?>::type |(?:<unnamed>|\(anonymous namespace\))::"
)
_MAX_ALIKE = 200
_OF_THE_RUNTIME = ("__amd_rocclr_", "[CUDA mem")


@dataclass(frozen=True, eq=False)
class ProfiledKernel:
    file: str
    #: Without its return type, namespace and parameters.
    name: str
    words: frozenset[str]
    #: Whether it is one of the runtime's own fills and copies.
    is_internal: bool
    amounts: Mapping[Statistic, Interval]


@dataclass(frozen=True, eq=False)
class CitedFile:
    name: str
    sections: Sequence[Section] = ()
    kernels: Sequence[ProfiledKernel] = ()
    #: Why some or all of its numbers cannot be used, worded to follow "which".
    problem: str | None = None
    #: Whether that is the report's fault. It is not if mirror cannot read the file's format.
    is_fault: bool = True
    #: None where no one stored file is meant.
    digest: str | None = None


class CitedFiles:
    def __init__(self, stored: Sequence[AttachedFile], cites: Collection[str]) -> None:
        self.cited = cache(self._find)
        self._stored: dict[str, list[AttachedFile]] = {}
        for file in stored:
            self._stored.setdefault(base_name(file.name), []).append(file)
        self._parsed = cache(_read)
        self._alike: dict[str, list[str]] = {}
        for path in sorted(cites):
            self._alike.setdefault(base_name(path), []).append(path)

    def _find(self, path: str) -> CitedFile:
        name = short(path.rpartition("/")[2])
        fitting = [
            ((stored.batch, _shared(path, stored.name)), stored)
            for stored in self._stored.get(base_name(path), ())
            if not self._fits_another_citation(path, stored.name)
        ]
        if not fitting:
            return CitedFile(name, problem="is missing. Add it with --attach")
        best = max(rank for rank, _ in fitting)
        chosen = {stored.content: stored for rank, stored in fitting if rank == best}
        if len(chosen) > 1:
            return CitedFile(name, problem=f"matches {len(chosen)} files. Pick one with --attach")
        [file] = chosen.values()
        remark = "" if file.batch else " (imported separately, and matched by name)"
        return self._parsed(name + remark, file)

    def _fits_another_citation(self, path: str, name: str) -> bool:
        """Whether the report cites another file of this name, which fits at least as well."""
        return any(
            _shared(other, path) < min(len(_parts(other)), len(_parts(path)))
            and _shared(other, name) >= _shared(path, name)
            for other in self._alike.get(base_name(path), ())[:_MAX_ALIKE]
        )


def is_profiler_file(path: str) -> bool:
    return bool(_PROFILER_FILE_NAME.search(base_name(path)))


def bare_name(label: str) -> str:
    """A kernel's signature without its return type and anonymous namespaces."""
    return _NOT_OF_THE_NAME.sub("", label)


def _parts(path: str) -> list[str]:
    return [part for part in reversed(path.casefold().split("/")) if part not in ("", ".", "..")]


def _shared(one: str, other: str) -> int:
    pairs = zip(_parts(one), _parts(other), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _read(name: str, file: AttachedFile) -> CitedFile:
    return replace(_parse(name, file), digest=file.attachment.digest)


def _parse(name: str, file: AttachedFile) -> CitedFile:
    try:
        document = read_document(file.content, only_profiles=True)
    except BadReport as error:
        return CitedFile(name, problem=f"cannot be read at line {error.line}: {error}")
    kernels = [_kernel(name, section, row) for section in document.sections for row in section.rows]
    if document.bad_lines:
        line, why = min(document.bad_lines.items())
        return CitedFile(name, document.sections, kernels, f"cannot be read at line {line}: {why}")
    if not kernels:
        problem = "holds no kernel statistics from rocprof or Nsight"
        is_fault = is_profiler_file(file.name) or not file.content
        return CitedFile(name, problem=problem, is_fault=is_fault)
    if not any(Statistic.AVERAGE in kernel.amounts for kernel in kernels):
        return CitedFile(name, document.sections, problem="has no time unit", is_fault=False)
    return CitedFile(name, document.sections, kernels)


def _kernel(file: str, section: Section, row: Row) -> ProfiledKernel:
    amounts = {
        column.statistic: row.numbers[column.index].interval
        for column in section.columns
        if column.statistic and column.index in row.numbers and column.kind is not Kind.UNKNOWN
    }
    if {Statistic.TOTAL, Statistic.CALLS, Statistic.AVERAGE} <= amounts.keys():
        quotient = amounts[Statistic.TOTAL].over(amounts[Statistic.CALLS])
        average = amounts[Statistic.AVERAGE]
        if quotient.meets(average):
            low, high = max(quotient.low, average.low), min(quotient.high, average.high)
            amounts[Statistic.AVERAGE] = Interval(low, max(low, high))
    bare = bare_name(row.label)
    found = _IDENTIFIER.match(bare)
    name = short(found[0].rpartition(":")[2] if found else bare)
    is_internal = row.label.startswith(_OF_THE_RUNTIME)
    return ProfiledKernel(file, name, frozenset(words(name)), is_internal, amounts)
