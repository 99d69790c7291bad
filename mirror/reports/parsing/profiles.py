"""The statistics CSVs of rocprof, rocprofv3, nvprof, nsys and ncu, also from a spreadsheet."""

import csv
import re
from collections.abc import Sequence
from dataclasses import replace

from mirror.reports.parsing.columns import NAMES, Statistic, statistic_of
from mirror.reports.parsing.tables import MAX_COLUMNS, BadReport, Table, Text, words
from mirror.reports.parsing.units import Kind, cell_unit, header_unit

_DELIMITERS = ",;\t"
_TOTAL = re.compile("(?:grand )?totals?:?", re.IGNORECASE)
_MAX_TITLE_LINES = 30
_DURATION = re.compile(r"duration|gpu__time_duration(?:\.sum|\.avg)?", re.IGNORECASE)


def read_profiles(lines: Sequence[str]) -> list[Table]:
    """The file's tables, or none if no profiler wrote it. `nsys stats` may write several."""
    found = (
        (skip, delimiter)
        for skip, line in enumerate(lines[:_MAX_TITLE_LINES])
        for delimiter in _DELIMITERS
        if _is_header([cell.strip('" ') for cell in line.strip(delimiter).split(delimiter)])
    )
    skip, delimiter = next(found, (None, ""))
    if skip is None or any(line.startswith(("```", "|")) for line in lines[:skip]):
        return []
    ended = (f"{line}\n" for line in lines[skip:])
    reader = csv.reader(ended, delimiter=delimiter, strict=True, skipinitialspace=True)
    tables: list[Table] = []
    table: Table | None = None
    kept: list[int] = []
    try:
        for row in reader:
            cells = [" ".join(cell.rstrip("\0").split()) for cell in row]
            filled = [index for index, cell in enumerate(cells) if cell]
            names = [cells[index] for index in filled]
            if _is_header(names):
                if not (table and table.headers == names):
                    tables.append(table := Table(names, is_profile=True))
                kept = filled
            elif len(filled) < 2 and not (names and names[0][0].isdigit()):
                continue  # A blank line, or one of the profiler's messages.
            elif table and not table.rows and all(map(cell_unit, names)):
                # nvprof gives the units in a row below the header.
                units = dict(enumerate(cells))
                table.headers = [
                    f"{header} ({units[index]})"
                    if units.get(index, "") not in ("", "%")
                    else header
                    for header, index in zip(table.headers, kept, strict=True)
                ]
            elif _is_any_header(names):
                table = None  # It is of something else, such as sizes.
            elif _TOTAL.fullmatch(names[0]):
                continue  # Someone's sum of the rows above.
            elif table:
                fits = len(cells) > kept[-1] and filled[-1] <= kept[-1]
                taken = [cells[index] for index in kept] if fits else cells
                table.add(skip + reader.line_num, [Text(cell) for cell in taken])
    except csv.Error as error:
        raise BadReport(skip + reader.line_num, f"not valid CSV: {error}") from None
    return list(map(_only_durations, tables))


def _only_durations(table: Table) -> Table:
    """Nsight Compute has a row for each metric of a kernel. Most count cycles or bytes."""
    headers = [words(header) for header in table.headers]
    if ["metric", "name"] not in headers:
        return table
    metric = headers.index(["metric", "name"])
    # The same duration may be listed under several sections and names.
    rest = [at for at, said in enumerate(headers) if at != metric and "section" not in said]
    lines: dict[tuple[Text, ...], int] = {}
    for line, cells in table.rows.items():
        if _DURATION.fullmatch(cells[metric].plain):
            lines.setdefault(tuple(cells[index] for index in rest), line)
    return replace(table, rows={line: table.rows[line] for line in lines.values()})


def _is_any_header(names: Sequence[str]) -> bool:
    has_name = any(" ".join(words(name[:80])) in NAMES for name in names)
    return has_name and not any(name[:1].isdigit() for name in names)


def _is_header(names: Sequence[str]) -> bool:
    if len(names) > MAX_COLUMNS or not _is_any_header(names):
        return False
    units = (header_unit(name[:80]) for name in names)
    found = {statistic_of(name[:80]) for name in names}
    is_of_sizes = any(unit and unit.kind is Kind.SIZE for unit in units)
    return {Statistic.CALLS, Statistic.AVERAGE} <= found and not is_of_sizes
