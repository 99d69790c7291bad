"""A table of results, with its rows read by what each column holds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from mirror.readers.records import quote
from mirror.reports.parsing.columns import (
    NAMES,
    Column,
    Statistic,
    is_named_measure,
    names_a_dimension,
    read_columns,
)
from mirror.reports.parsing.numbers import Number, read_number
from mirror.reports.parsing.tables import Table, Text, words
from mirror.reports.parsing.units import MEASURES, NANOSECONDS, Kind, Unit, cell_unit

_NEEDED = (Statistic.CALLS, Statistic.TOTAL, Statistic.AVERAGE, Statistic.SHARE)
_UNIT_HEADERS = ("unit", "units", "metric unit", "time unit")
_LONGEST_LABEL, _LONGEST_HEADER = 1000, 200
_SUMMARY = re.compile(
    r"(?:geo(?:metric)?[-. ]?mean|mean|average|avg|total|overall|speed-?up|ratio)"
    r"(?: speed-?up| ratio)?(?: ?\(.*\))?:?",
    re.IGNORECASE,
)
_ASSIGNED = re.compile(r"\b([A-Za-z]\w{0,19}) ?= ?([0-9]{1,12})(?![\w.]|,[0-9]{3}\b)")
_LISTED_NAMES = re.compile(r"(?<!\w)[A-Za-z](?: ?[,x\N{MULTIPLICATION SIGN}] ?[A-Za-z]){1,7}(?!\w)")
_LISTED_SIZES = re.compile(
    r"[(\[]?[0-9]{1,12}(?: ?[,x\N{MULTIPLICATION SIGN}] ?[0-9]{1,12}){1,7}[)\]]?"
)


@dataclass(frozen=True)
class Row:
    line: int
    label: str
    shape: Mapping[str, int]
    cells: Sequence[Text]
    #: By column, each with its unit where that is known. Only results are here.
    numbers: Mapping[int, Number]
    #: Whether it sums up the others, as `Geomean` does.
    is_summary: bool

    @property
    def cites(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for cell in self.cells for name in cell.cites))


@dataclass(frozen=True)
class Section:
    title: str | None
    toolchain: str | None
    is_profile: bool
    #: Those that hold results.
    columns: Sequence[Column]
    rows: Sequence[Row]
    bad_lines: Mapping[int, str]
    #: Whether each row is another metric, so that more may be better in one and worse in the next.
    is_by_metric: bool
    gpu: str | None = None

    @property
    def line(self) -> int:
        return self.rows[0].line

    def column(self, statistic: Statistic) -> Column | None:
        found = [column for column in self.columns if column.statistic is statistic]
        return found[0] if len(found) == 1 else None

    def with_unit(self, unit: Unit | None) -> "Section":
        """Gives `unit` to the measurements that lack one, unless a column has its kind already."""
        kinds = {column.kind for column in self.columns if column.kind in MEASURES}
        unknown = {
            column.index
            for column in self.columns
            if column.kind is Kind.UNKNOWN and (len(kinds) == 1 or is_named_measure(column))
        }
        if unit is None or not unknown or unit.kind in kinds or self.is_by_metric:
            return self
        columns = [
            replace(column, kind=unit.kind, unit=unit) if column.index in unknown else column
            for column in self.columns
        ]
        rows = []
        for row in self.rows:
            numbers = {
                index: replace(number, unit=number.unit or unit) if index in unknown else number
                for index, number in row.numbers.items()
            }
            rows.append(replace(row, numbers=numbers))
        return replace(self, columns=columns, rows=rows)


def read_section(table: Table, decimal_comma: bool) -> Section | None:
    """None for a table of something other than speed."""
    read = {
        line: [read_number(cell.plain, decimal_comma) for cell in cells]
        for line, cells in table.rows.items()
    }
    by_column = [
        [read[line][index] for line, cells in table.rows.items() if cells[index].plain]
        for index in range(len(table.headers))
    ]
    headers = [header[:_LONGEST_HEADER] for header in table.headers]
    columns = read_columns(headers, by_column, is_profile=table.is_profile)
    if not (table.is_profile or _is_about_speed(columns)):
        return None
    _apply_row_units(table, columns, read)
    results = [column for column in columns if column.kind]
    naming = _naming(columns, table.is_profile)
    rows, bad_lines = [], dict(table.bad_lines)
    for line, cells in table.rows.items():
        numbers = {
            column.index: number
            for column in results
            if (number := _fit(read[line][column.index], column, table.is_profile))
        }
        if table.is_profile and (problem := _profile_problem(cells, read[line], results, numbers)):
            bad_lines[line] = problem
        elif any(re.search("[0-9]", cells[column.index].plain) for column in results):
            shape = {} if table.is_profile else _shape(naming, cells, read[line])
            label = _label(naming, cells, shape) or f"line {line}"
            is_summary = not table.is_profile and bool(_SUMMARY.fullmatch(label))
            rows.append(Row(line, label, shape, cells, numbers, is_summary))
    is_by_metric = table.headers[0].lower() in ("metric", "metrics", "measure")
    return Section(
        table.title, table.toolchain, table.is_profile, results, rows, bad_lines, is_by_metric
    )


def _apply_row_units(
    table: Table, columns: list[Column], read: Mapping[int, list[Number | None]]
) -> None:
    """A column of units settles each row's. A number in cycles, say, is then not a result."""
    stating = (column for column in columns if " ".join(words(column.header)) in _UNIT_HEADERS)
    if (found := next(stating, None)) is None:
        return
    units = {line: cell_unit(cells[found.index].plain) for line, cells in table.rows.items()}
    # A bare "Unit" may also be a part of the chip.
    if len(found.words) == 1 and not any(units.values()):
        return
    kinds = [unit.kind for unit in units.values() if unit and unit.kind in MEASURES]
    kind = kinds[0] if kinds and Kind.TIME not in kinds else Kind.TIME
    for index in [column.index for column in columns if column.kind is Kind.UNKNOWN]:
        columns[index] = replace(columns[index], kind=kind)
        for line, numbers in read.items():
            if number := numbers[index]:
                numbers[index] = replace(number, unit=number.unit or units[line])


def _is_about_speed(columns: Sequence[Column]) -> bool:
    kinds = {column.kind for column in columns}
    unknown = [column for column in columns if column.kind is Kind.UNKNOWN]
    return (
        bool(kinds.intersection(MEASURES) - {Kind.UNKNOWN})
        or any(column.kind is Kind.RATIO and "speed" in column.header.lower() for column in columns)
        or any(map(is_named_measure, unknown))
        or (len(unknown) > 1 and (Kind.RATIO in kinds or any(map(names_a_dimension, columns))))
    )


def _fit(number: Number | None, column: Column, is_profile: bool) -> Number | None:
    if number is None or (number.unit and column.kind not in (number.unit.kind, Kind.UNKNOWN)):
        return None
    number = replace(number, unit=number.unit or column.unit)
    if number.unit is None and column.kind in MEASURES and column.kind is not Kind.UNKNOWN:
        return None
    if is_profile:
        number = number.loosened()
    # Profilers count whole nanoseconds, so only an average of them is rounded.
    is_ticks = is_profile and number.unit == NANOSECONDS and column.statistic is Statistic.TOTAL
    is_count = number.step <= 1 and (is_ticks or column.kind is Kind.CALLS)
    return replace(number, step=0) if is_count else number


def _profile_problem(
    cells: Sequence[Text],
    read: Sequence[Number | None],
    columns: Sequence[Column],
    numbers: Mapping[int, Number],
) -> str | None:
    for column in columns:
        number = numbers.get(column.index)
        is_needed = column.statistic in _NEEDED
        if is_needed and (number is None or number.value < 0):
            lacks_unit = not number and read[column.index] and column.kind is Kind.TIME
            fault = "has no known unit of time" if lacks_unit else "is negative or not a number"
            return f"{column.header} {quote(cells[column.index].plain)} {fault}"
    return None


def _naming(columns: Sequence[Column], is_profile: bool) -> list[Column]:
    """The columns that say what a row is about."""
    named = [
        column for column in columns if " ".join(words(column.header)) in NAMES and not column.kind
    ]
    if is_profile:
        return named[-1:]
    first = min(column.index for column in columns if column.kind)
    leading = (column for column in columns[:first] if column.statistic is not Statistic.SHARE)
    leading = (column for column in leading if column.header != "#")
    # pandas numbers its rows in a column with no header.
    return [column for column in leading if column.header or not column.is_dimension] or named


def _shape(
    naming: Sequence[Column], cells: Sequence[Text], numbers: Sequence[Number | None]
) -> dict[str, int]:
    shape: dict[str, int] = {}
    for column in naming:
        text, number = cells[column.index].plain[:_LONGEST_LABEL], numbers[column.index]
        listed = _LISTED_NAMES.search(column.header)
        if listed and _LISTED_SIZES.fullmatch(text):
            names = re.split(r" ?[,x\N{MULTIPLICATION SIGN}] ?", listed[0])
            if len(names) == len(sizes := re.findall("[0-9]+", text)):
                shape |= {name.lower(): int(size) for name, size in zip(names, sizes, strict=True)}
        elif column.is_dimension and number and not number.unit and abs(number.value) < 2**53:
            shape["_".join(words(column.header))] = int(number.value)
        else:
            shape |= {name.lower(): int(size) for name, size in _ASSIGNED.findall(text)}
    return shape


def _label(naming: Sequence[Column], cells: Sequence[Text], shape: Mapping[str, int]) -> str:
    if len(naming) == len(shape) > 1 and all(column.is_dimension for column in naming):
        return f"({', '.join(map(str, shape.values()))})"
    texts = (cells[column.index].plain for column in naming)
    return ", ".join(filter(None, texts))[:_LONGEST_LABEL]
