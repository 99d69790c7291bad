"""Tables of plain text, as a benchmark script or pandas prints them."""

import re
from collections.abc import Iterator, Sequence

from mirror.readers.records import quote
from mirror.reports.parsing.numbers import is_number
from mirror.reports.parsing.tables import MAX_COLUMNS, Line, Table, Text
from mirror.reports.parsing.units import find_unit, header_unit

_LONGEST_LINE = 2000
_MAX_TITLE_LINES = 3
_TOKEN = re.compile(r"\([^()]{0,80}\)(?!\S)|\[[^\[\]]{0,80}\](?!\S)|\S+")
_GAP = re.compile(r"\s*[\t|│]\s*|\s{2,}")
_TUPLE = re.compile(r"[(\[] ?[0-9]{1,12}(?: ?, ?[0-9]{1,12})+,? ?[)\]]")
_RULE = re.compile(r"[-=+_~|\s─-╿]+")
_FILE_NAME = re.compile(r"[\w.-]+\.[A-Za-z]{1,4}")
# Code, commands and sentences have numbers too, and may by chance line up with the line above.
_NO_HEADER = re.compile(r"""[=;{}"'\\$!?]|#(?! of)|: |[.:,]\Z|\A[-*] |\w\(\)""")
_NO_ROW = re.compile(r"""[;{}"\\$#]| = |\A[-*] \D""")
_GAPS = frozenset({"nan", "inf", "n/a", "na", "oom", "none", "-", "--", "\N{EM DASH}"})


def read_plain(lines: Sequence[Line]) -> list[Table]:
    """Rows under a title of their own are a new table, with the header of the last if they fit."""
    tables: list[Table] = []
    above: list[Line] = []
    heading = None
    for line in lines:
        text = line.text.plain
        if len(text) > _LONGEST_LINE or _RULE.fullmatch(text) or text.startswith(("```", "~~~")):
            continue
        last = tables[-1] if tables else None
        if line.is_heading:
            heading = text
        elif above and _has_numbers(text):
            # The first row may be a bad one, with the header above that.
            end = len(above) - (len(above) > 1 and _looks_like_a_row(above[-1].text.plain))
            if table := _table_for(line, above[:end][-_MAX_TITLE_LINES - 1 :], last, heading):
                tables += [table] * (table is not last)
                for skipped in above[end:]:
                    _take(table, skipped)
                last, above = table, []
        if above or line.is_heading or not (last and _take(last, line)):
            above.append(line)
    return [_without_garbled(table) for table in tables if _value_count(table) > 1]


def _table_for(
    row: Line, above: Sequence[Line], last: Table | None, heading: str | None
) -> Table | None:
    """The table that `row` is in, if the lines above it are its header or its title."""
    found = _under_header(above[-1], row.text.plain)
    is_continued = last and len(above) <= _MAX_TITLE_LINES and _continues(last, row.text.plain)
    # A title may happen to have a word for each column.
    if last and is_continued and (found is None or _is_title(above[-1], found, last)):
        return _titled(Table(last.headers), above, heading)
    if found and last and len(above) == 1 and found.headers == last.headers:
        return last  # A long table may repeat its header.
    titles = [line for line in above[:-1] if line.is_code == row.is_code]
    return found and _titled(found, titles, heading)


def _take(table: Table, line: Line) -> bool:
    """Whether the line belongs to the table, as a row or as a bad one."""
    text = line.text.plain
    cells = _fitted(text, len(table.headers))
    if cells and (not table.rows or _is_like(cells, next(iter(table.rows.values())))):
        table.add(line.number, [Text(cell) for cell in cells])
    elif _looks_like_a_row(text):
        table.bad_lines[line.number] = f"the row does not split into {len(table.headers)} columns"
    else:
        return False
    return True


def _under_header(header: Line, row: str) -> Table | None:
    text = header.text.plain.lstrip("# ")
    for names in () if header.is_heading else (_split_at_gaps(text), _names(text)):
        is_header = 1 < len(names) <= MAX_COLUMNS and not any(map(is_number, names))
        if is_header and not _NO_HEADER.search(text) and _fitted(row, len(names)):
            return Table(names)
    return None


def _is_title(line: Line, as_header: Table, last: Table) -> bool:
    names = as_header.headers
    is_like_last = 2 * sum(name in last.headers for name in names) >= len(names)
    has_units = sum(bool(header_unit(name)) for name in names) > 1
    return not (is_like_last or has_units or _split_at_gaps(line.text.plain) == names)


def _titled(table: Table, above: Sequence[Line], heading: str | None) -> Table:
    titles = [line.text.plain.strip("#=-*[]: ") for line in above[-_MAX_TITLE_LINES:]]
    named = [title for title in titles if title and not _FILE_NAME.fullmatch(title)]
    table.title = named[-1] if named else heading
    # A gist puts its file's name here, below the title of the whole.
    table.toolchain = table.title if titles and titles[-1] == table.title else None
    return table


def _continues(table: Table, text: str) -> bool:
    cells, first = _fitted(text, len(table.headers)), next(iter(table.rows.values()), None)
    if not (cells and first):
        return False
    pairs = zip(cells, first, strict=True)
    unlike = sum(_is_value(new) != _is_value(old.plain) for new, old in pairs)
    return unlike <= len(cells) // 4


def _without_garbled(table: Table) -> Table:
    """Rejects the few rows that have text in a column where the others have numbers."""
    for index, header in enumerate(table.headers):
        cells = {line: row[index].plain for line, row in table.rows.items()}
        odd = {line: text for line, text in cells.items() if not _is_value(text)}
        for line, text in odd.items() if index and 4 * len(odd) < len(table.rows) else ():
            table.bad_lines[line] = f"{quote(text)} in the column {quote(header)} is not a number"
            del table.rows[line]
    return table


def _is_like(cells: Sequence[str], first: Sequence[Text]) -> bool:
    pairs = [cell for cell, old in zip(cells, first, strict=True) if _is_value(old.plain)]
    return 2 * sum(map(_is_value, pairs)) > len(pairs)


def _fitted(text: str, width: int) -> list[str] | None:
    readings = () if _NO_ROW.search(text) else _readings(text, width)
    return next((cells for cells in readings if len(cells) == width), None)


def _readings(text: str, width: int) -> Iterator[list[str]]:
    tokens = _tokens(text)
    if len(wide := _split_at_gaps(text)) > 1 and any(map(is_number, wide)):
        yield wide
    if not any(map(is_number, tokens)):
        return
    parts = [part for token in tokens for part in _parts(token)]
    if 2 * sum(map(_is_value, parts)) >= len(parts):
        yield from (tokens, parts)
        if tokens[0].isdecimal():
            yield tokens[1:]  # pandas numbers its rows.
    label = tokens[: 1 - width]
    if label and not any(map(is_number, label)) and all(map(_is_value, tokens[1 - width :])):
        yield [" ".join(label), *tokens[1 - width :]]


def _parts(token: str) -> list[str]:
    return re.findall("[0-9]+", token) if _TUPLE.fullmatch(token) else [token]


def _split_at_gaps(text: str) -> list[str]:
    return _GAP.split(text.strip("|│ "))


def _tokens(text: str) -> list[str]:
    found: list[str] = []
    for token in _TOKEN.findall(text.replace("|", " ")):
        if found and find_unit(token) and is_number(found[-1]):
            found[-1] += f" {token}"
        else:
            found.append(token.rstrip(",") or token)
    return found


def _names(text: str) -> list[str]:
    """A remark in brackets belongs to the name before it."""
    found: list[str] = []
    for token in _tokens(text):
        if found and token.startswith(("(", "[")):
            found[-1] += f" {token}"
        else:
            found.append(token)
    return found


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in _GAPS


def _value_count(table: Table) -> int:
    return sum(is_number(cell.plain) for row in table.rows.values() for cell in row)


def _has_numbers(text: str) -> bool:
    return any(map(is_number, _tokens(text)))


def _looks_like_a_row(text: str) -> bool:
    tokens = _tokens(text[:_LONGEST_LINE])
    return bool(_TUPLE.match(text)) or 2 * sum(map(is_number, tokens)) > len(tokens) > 1
