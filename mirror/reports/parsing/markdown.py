"""Markdown: its tables, and the lines between them.

Tables are found line by line, because reports also put them in code blocks and space their rows
apart, where a Markdown parser would see none. The parser reads the markup within each cell.
"""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.utils import EnvType

from mirror.reports.parsing.numbers import is_number
from mirror.reports.parsing.tables import Line, Table, Text

_LONGEST_LINE, _LONGEST_TITLE = 10_000, 200
_PARSER = MarkdownIt("commonmark")
_MARKUP = re.compile(r"[*_`\[<&\\]")
_BAR = re.compile(r"(?<!\\)\|")
_DASHES = re.compile(r":?[-=\N{EN DASH}\N{EM DASH}]+:?")
_WRAPPED_RULE = re.compile(r"\| \| ?:?-[-:| ]*")
_HEADING = re.compile(r"#{1,6} ")
_DEFINITION = re.compile(r"\[[^\[\]]{1,200}\]: .{1,1000}")
_HREF = re.compile(r"""<a href=["']([^"'<>]{1,1000})""")
_PATH = re.compile(r"[\w./\\+-]+")
_CSV = (".csv", ".tsv")


def read_markdown(lines: Sequence[str]) -> tuple[list[Table], list[Line]]:
    """The tables, and every other line."""
    tables: list[Table] = []
    others: list[Line] = []
    table: Table | None = None
    heading, is_code = None, False
    shown = list(_without_comments(_unwrapped(lines)))
    filled = [(number, line) for number, line in enumerate(shown, start=1) if line]
    links: EnvType = {}
    _PARSER.parse("\n\n".join(filter(_DEFINITION.fullmatch, shown)), links)
    for index, (number, line) in enumerate(filled):
        following = filled[index + 1][1] if index + 1 < len(filled) else ""
        after_gap = number > 1 and not shown[number - 2]
        if "|" in line and _is_rule(line):
            continue
        # A rule may also set the last rows apart.
        is_row = table and not after_gap and _has_a_number(line)
        if "|" in line and "|" in following and _is_rule(following) and not is_row:
            table = Table([_inline(cell, links).plain for cell in _cells(line)], heading)
            tables.append(table)
        elif table and "|" in line and (line.startswith("|") or not after_gap):
            table.add(number, _row(line, len(table.headers), links))
        else:
            table = None
            is_code ^= line.startswith(("```", "~~~"))
            if is_heading := not is_code and bool(_HEADING.match(line)):
                line = line.strip("# ")
            # Runs of spaces may still be the columns of a plain table.
            text = Text(line) if is_code else _inline(line, links)
            heading = text.plain[:_LONGEST_TITLE] if is_heading else heading
            others.append(Line(number, text, is_heading, is_code))
    return tables, others


def _unwrapped(lines: Sequence[str]) -> Iterator[str]:
    """A page that was copied from a code viewer has each line in a table cell of its own."""
    stripped = [line.strip() for line in lines]
    is_wrapped = any(_WRAPPED_RULE.fullmatch(" ".join(line.split())) for line in stripped)
    for line in stripped:
        if is_wrapped and line.startswith("|"):
            line = line[1:].removesuffix("|").strip()
        yield line.lstrip("> ")


def _without_comments(lines: Iterator[str]) -> Iterator[str]:
    is_hidden = False
    for line in lines:
        is_hidden |= line.startswith("<!--")
        yield "" if is_hidden else line
        is_hidden &= "-->" not in line


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in _BAR.split(line.removeprefix("|").removesuffix("|"))]


def _has_a_number(line: str) -> bool:
    return any(is_number(cell.strip("*")) for cell in _cells(line))


def _is_rule(line: str) -> bool:
    return all(map(_DASHES.fullmatch, _cells(line.replace("+", "|"))))


def _row(line: str, width: int, links: EnvType) -> list[Text]:
    cells = _cells(line)
    while len(cells) > width and not cells[-1]:
        cells.pop()
    if len(cells) > width:
        return [Text(cell) for cell in cells]
    texts = (_inline(cell, links) for cell in cells)
    found = [Text(" ".join(text.plain.split()), text.cites) for text in texts]
    # Markdown shows the missing cells as empty, unless the file was cut off in this row.
    is_cut = line.startswith("|") and not line.endswith("|")
    return found if is_cut else found + [Text("")] * (width - len(found))


def _inline(source: str, links: EnvType) -> Text:
    if len(source) > _LONGEST_LINE:
        return Text(source)
    plain, targets = source, []
    if _MARKUP.search(source):
        tokens = _PARSER.parseInline(source, links)[0].children or []
        targets = [str(token.attrGet("href")) for token in tokens if token.type == "link_open"]
        targets += _HREF.findall(source)
        plain = "".join(
            " " if token.content.startswith("<br") else token.content
            for token in tokens
            if token.type in ("text", "code_inline") or token.content.startswith("<br")
        )
    linked = [unquote(re.split("[?#]", target)[0]) for target in targets]
    named = [word.rstrip(".") for word in _PATH.findall(plain)]
    # A link's own text is only its label.
    cites = _csv_files(linked)
    return Text(plain.strip(), cites or _csv_files(named), is_linked=bool(cites))


def _csv_files(paths: Sequence[str]) -> tuple[str, ...]:
    found = (path.replace("\\", "/") for path in paths if path.lower().endswith(_CSV))
    # What is left of a pattern such as *_stats.csv names no file.
    return tuple(dict.fromkeys(path for path in found if path.rpartition("/")[2][0] not in "._"))
