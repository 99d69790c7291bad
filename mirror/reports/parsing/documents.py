"""A report's bytes, read whole."""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from operator import attrgetter

from mirror.readers.records import quote
from mirror.reports.parsing import statements
from mirror.reports.parsing.markdown import read_markdown
from mirror.reports.parsing.numbers import Number, has_decimal_comma
from mirror.reports.parsing.plain import read_plain
from mirror.reports.parsing.profiles import read_profiles
from mirror.reports.parsing.sections import Section, read_section
from mirror.reports.parsing.tables import MAX_COLUMNS, BadReport, Line, Table, Text
from mirror.reports.parsing.units import MEASURES, Kind, Unit

MAX_BYTES = 4 * 2**20
#: The limit for anything but a profiler's file, whose kernel names run to kilobytes.
MAX_TEXT_BYTES = 2**20
MAX_LINES = 20_000
MAX_SECTIONS = 200
#: Each square bracket may open a link, which is slow to parse.
MAX_BRACKETS = 50_000
#: Each column of ratios is tried against each pair of measured columns.
MAX_PAIRINGS = 12_000

_LONGEST_STATEMENT = 1000
_GROUP_OR_FRACTION = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}(?![0-9,.])")


@dataclass(frozen=True)
class Document:
    sections: Sequence[Section]
    #: The lines in tables of results that could not be read as rows, each with the reason.
    bad_lines: Mapping[int, str]
    #: The lines outside those tables.
    prose: Sequence[Line] = ()
    decimal_comma: bool = False
    #: Whether it names several models, so that no one peak holds for all its rows.
    has_several_gpus: bool = False
    date: datetime | None = None
    peaks: Mapping[Kind, Number] = field(default_factory=dict)

    @property
    def is_profile(self) -> bool:
        return any(section.is_profile for section in self.sections)

    @property
    def cites(self) -> set[str]:
        in_rows = {name for section in self.sections for row in section.rows for name in row.cites}
        return in_rows | {name for line in self.prose for name in line.text.cites}


@lru_cache(maxsize=16)
def read_document(content: bytes, *, only_profiles: bool = False) -> Document:
    """A file that is not a report gives a document with no sections. Raises BadReport."""
    lines = _lines(content)
    tables = read_profiles(lines)
    others: list[Line] = []
    if not (tables or only_profiles):
        if len(content) > MAX_TEXT_BYTES:
            raise BadReport(0, f"a text report is limited to {MAX_TEXT_BYTES >> 20} MiB")
        if content.count(b"[") > MAX_BRACKETS:
            raise BadReport(0, f"a report is limited to {MAX_BRACKETS:,} square brackets")
        tables, others = read_markdown(lines)
        tables += read_plain(others)
    tables = [table for table in tables if len(table.headers) <= MAX_COLUMNS]
    decimal_comma = _decimal_comma(tables, lines)
    read = [section for table in tables if (section := read_section(table, decimal_comma))]
    sections = sorted((section for section in read if section.rows), key=attrgetter("line"))
    if len(sections) > MAX_SECTIONS:
        raise BadReport(sections[MAX_SECTIONS].line, f"there are over {MAX_SECTIONS} tables")
    if sum(map(_pairings, sections)) > MAX_PAIRINGS:
        raise BadReport(0, "there are too many columns of ratios to check. Split the report")
    bad_lines = {line: why for section in read for line, why in section.bad_lines.items()}
    document = Document(sections, bad_lines, decimal_comma=decimal_comma)
    return _with_statements(document, tables, others) if others else document


def _lines(content: bytes) -> list[str]:
    if len(content) > MAX_BYTES:
        raise BadReport(0, f"a report is limited to {MAX_BYTES >> 20} MiB")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadReport(line, "the text is not UTF-8. Save it as UTF-8") from None
    lines = re.split(
        r"\r*\n|\r", re.sub("[\u00a0\u2007\u2009\u202f]", " ", text), maxsplit=MAX_LINES
    )
    if len(lines) > MAX_LINES:
        raise BadReport(MAX_LINES, f"a report is limited to {MAX_LINES:,} lines")
    return lines


def _pairings(section: Section) -> int:
    kinds = [column.kind for column in section.columns]
    measures = sum(kind in MEASURES for kind in kinds)
    return (kinds.count(Kind.RATIO) + kinds.count(Kind.PERCENT)) * measures**2


def _decimal_comma(tables: Sequence[Table], lines: Sequence[str]) -> bool:
    cells = [(line, cell.plain) for line, row in _rows(tables) for cell in row]
    if (found := has_decimal_comma(text for _, text in cells)) is not None:
        return found
    if not any(re.search(r"[0-9]\.[0-9]", line) for line in lines):
        for line, text in cells:
            if _GROUP_OR_FRACTION.match(text):
                cause = "Use a decimal point and no thousands separator"
                raise BadReport(line, f"{quote(text)} is ambiguous. {cause}")
    return False


def _with_statements(
    document: Document, tables: Sequence[Table], others: Sequence[Line]
) -> Document:
    taken = {row.line for section in document.sections for row in section.rows}
    # A table of the setup states things too.
    setup = [_joined(line, row) for line, row in _rows(tables) if line not in taken]
    lines = [line for line in others if line.number not in taken]
    lines = [line for line in lines if len(line.text.plain) <= _LONGEST_STATEMENT]
    stating = sorted([*lines, *setup], key=lambda line: line.number)
    texts = [line.text.plain for line in stating]
    headers = (header for table in tables for header in table.headers)
    cells = (cell.plain for _, row in _rows(tables) for cell in row)
    has_several = len(statements.gpu_models([*texts, *headers, *cells])) > 1
    sections = [
        section.with_unit(unit)
        for section, unit in zip(document.sections, _units(document.sections, lines), strict=True)
    ]
    return replace(
        document,
        sections=list(_with_setup(sections, stating, has_several_gpus=has_several)),
        prose=lines,
        has_several_gpus=has_several,
        date=statements.stated_date(stating),
        peaks={} if has_several else statements.stated_peaks(texts, document.decimal_comma),
    )


def _with_setup(
    sections: Sequence[Section], lines: Sequence[Line], *, has_several_gpus: bool
) -> Iterator[Section]:
    """What is said under the heading of one table does not hold for the tables under others."""
    headings = [line.number for line in lines if line.is_heading]
    blocks: dict[int, list[Line]] = {bisect(headings, section.line): [] for section in sections}
    has_titles = len(sections) > 1 and any(section.toolchain for section in sections)
    general: list[Line] = []
    for line in lines:
        blocks.get(bisect(headings, line.number), general).append(line)
    general_gpu = None if has_several_gpus else statements.stated_gpu([*lines[:1], *general])
    general_tools = statements.stated_toolchain(line.text.plain for line in general)
    for block, own in blocks.items():
        texts = [line.text.plain for line in own]
        # Where several models are named, a sentence may be about the one that was beaten.
        stating = [line for line in own if line.is_heading or not has_several_gpus]
        gpu = statements.stated_gpu(stating) if len(statements.gpu_models(texts)) == 1 else None
        tools = statements.stated_toolchain(texts) or general_tools
        for section in (found for found in sections if bisect(headings, found.line) == block):
            # Where titles name the toolchains, a table with no title has none.
            toolchain = section.toolchain or (None if has_titles else tools)
            yield replace(section, gpu=gpu or general_gpu, toolchain=toolchain)


def _joined(number: int, cells: Sequence[Text]) -> Line:
    return Line(number, Text(" | ".join(cell.plain for cell in cells)[:_LONGEST_STATEMENT]))


def _rows(tables: Sequence[Table]) -> Iterator[tuple[int, list[Text]]]:
    return (numbered for table in tables for numbered in table.rows.items())


def _units(sections: Sequence[Section], lines: Sequence[Line]) -> Iterator[Unit | None]:
    """For each section, the last unit that the prose has stated since its heading."""
    changes: dict[int, Unit | None] = {0: None}
    for line in lines:
        if (unit := statements.stated_unit(line.text.plain)) or line.is_heading:
            changes[line.number] = unit
    numbers = list(changes)
    return (changes[numbers[bisect(numbers, section.line) - 1]] for section in sections)
