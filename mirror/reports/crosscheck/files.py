"""Which of the stored files a citation means, and the kernels in it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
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

_AS_PROFILERS_NAME = re.compile(r"stats|sum\.|rocprof|nsys", re.IGNORECASE)
_IDENTIFIER = re.compile(r"[\w:]+")
_NOT_OF_THE_NAME = re.compile(
    r"\Avoid |\Astd::enable_if<.*?>::type |(?:<unnamed>|\(anonymous namespace\))::"
)
_MOST_ALIKE = 200
_OF_THE_RUNTIME = ("__amd_rocclr_", "[CUDA mem")


@dataclass(frozen=True, eq=False)
class Kernel:
    file: str
    #: Without its return type, namespace and parameters.
    name: str
    words: frozenset[str]
    #: Whether it is one of the runtime's own fills and copies.
    is_internal: bool
    amounts: Mapping[Statistic, Interval]


@dataclass(frozen=True, eq=False)
class Cited:
    name: str
    sections: Sequence[Section] = ()
    kernels: Sequence[Kernel] = ()
    #: Why it gives no numbers, or not all, in words that follow "which".
    lack: str | None = None
    #: False where the lack is ours: it is there, in a format that we do not read.
    is_fault: bool = True


class Files:
    def __init__(self, stored: Sequence[AttachedFile], cites: Collection[str]) -> None:
        self._read: dict[str, Cited] = {}
        self._stored: dict[str, list[AttachedFile]] = {}
        for file in stored:
            self._stored.setdefault(base_name(file.name), []).append(file)
        self._parsed = cache(_read)
        self._alike: dict[str, list[str]] = {}
        for each in sorted(cites):
            self._alike.setdefault(base_name(each), []).append(each)

    def cited(self, path: str) -> Cited:
        if path not in self._read:
            self._read[path] = self._find(path)
        return self._read[path]

    def _find(self, path: str) -> Cited:
        name = short(path.rpartition("/")[2])
        fitting = [
            ((each.batch, _shared(path, each.name)), each)
            for each in self._stored.get(base_name(path), ())
            if not self._is_anothers(path, each.name)
        ]
        if not fitting:
            return Cited(name, lack="is missing. Add it with --attach")
        best = max(rank for rank, _ in fitting)
        chosen = {each.content: each for rank, each in fitting if rank == best}
        if len(chosen) > 1:
            return Cited(name, lack=f"could be any of {len(chosen)} files. Attach the right one")
        [file] = chosen.values()
        return self._parsed(
            name if file.batch else f"{name} (imported apart, and matched by name)", file
        )

    def _is_anothers(self, path: str, name: str) -> bool:
        """Whether the report cites another file of this name, which fits at least as well."""
        return any(
            _shared(other, path) < min(len(_parts(other)), len(_parts(path)))
            and _shared(other, name) >= _shared(path, name)
            for other in self._alike.get(base_name(path), ())[:_MOST_ALIKE]
        )


def is_profilers_name(path: str) -> bool:
    return bool(_AS_PROFILERS_NAME.search(base_name(path)))


def bare_name(label: str) -> str:
    """Without a return type, or a namespace that has no name."""
    return _NOT_OF_THE_NAME.sub("", label)


def _parts(path: str) -> list[str]:
    return [part for part in reversed(path.casefold().split("/")) if part not in ("", ".", "..")]


def _shared(one: str, other: str) -> int:
    pairs = zip(_parts(one), _parts(other), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _read(name: str, file: AttachedFile) -> Cited:
    try:
        document = read_document(file.content, only_profiles=True)
    except BadReport as problem:
        return Cited(name, lack=f"cannot be read at line {problem.line}: {problem}")
    kernels = [_kernel(name, section, row) for section in document.sections for row in section.rows]
    if document.bad_lines:
        line, why = min(document.bad_lines.items())
        return Cited(name, document.sections, kernels, f"cannot be read at line {line}: {why}")
    if not kernels:
        lack = "holds no statistics of rocprof or Nsight Systems"
        return Cited(name, lack=lack, is_fault=is_profilers_name(file.name) or not file.content)
    if not any(Statistic.AVERAGE in each.amounts for each in kernels):
        return Cited(name, document.sections, lack="names no unit", is_fault=False)
    return Cited(name, document.sections, kernels)


def _kernel(file: str, section: Section, row: Row) -> Kernel:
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
    return Kernel(
        file, name, frozenset(words(name)), row.label.startswith(_OF_THE_RUNTIME), amounts
    )
