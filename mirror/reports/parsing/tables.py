"""What each format finds in a report: tables of text, and the lines that it cannot take."""

import re
from dataclasses import dataclass, field

from mirror.readers.records import BadRow

MAX_ROWS = 10_000
MAX_COLUMNS = 40

# PyTorch stays whole.
_CAMEL_CASE_BREAK = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z])")
_ROCPROF = re.compile(r"\A(total|duration|average|min|max)(?:duration)?ns\Z", re.IGNORECASE)


class BadReport(BadRow):
    """The whole file is rejected, and not just one row."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True)
class Text:
    """A cell or a line, without its markup."""

    plain: str
    #: The CSV files that it names or links to.
    cites: tuple[str, ...] = ()
    is_linked: bool = False


@dataclass(frozen=True)
class Line:
    number: int
    text: Text
    is_heading: bool = False
    is_code: bool = False


@dataclass
class Table:
    headers: list[str]
    title: str | None = None
    toolchain: str | None = None
    #: Whether a profiler wrote it.
    is_profile: bool = False
    rows: dict[int, list[Text]] = field(default_factory=dict)
    #: The lines among the rows that could not be read as one, each with the reason.
    bad_lines: dict[int, str] = field(default_factory=dict)

    def add(self, line: int, cells: list[Text]) -> None:
        if len(self.rows) + len(self.bad_lines) >= MAX_ROWS:
            raise BadReport(line, f"a table has over {MAX_ROWS:,} rows")
        if len(cells) == len(self.headers):
            self.rows[line] = cells
        else:
            self.bad_lines[line] = (
                f"the row has {len(cells)} cells, but the header has {len(self.headers)}"
            )


def words(text: str) -> list[str]:
    """In lower case, with `snake_case` and `CamelCase` taken apart."""
    return re.findall(r"[^\W_]+", _CAMEL_CASE_BREAK.sub(" ", spaced(text)).lower())


def spaced(header: str) -> str:
    """rocprof's headers, such as `MinNs`, with their words apart in whatever case they are."""
    return _ROCPROF.sub(lambda found: f"{found[1]} ns", header)
