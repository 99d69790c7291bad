"""A section of a benchmark report, for the terminal."""

from collections.abc import Iterator, Mapping, Sequence

from rich.text import Text

from mirror.cli.terminal import (
    badge,
    print_facts,
    print_heading,
    print_paragraph,
    print_section,
    print_table,
    text,
)
from mirror.output.text import count, short
from mirror.values.benchmarks import Benchmark, BenchmarkRow, Support

_LONGEST_LABEL = 58
#: A table with up to this many numbers gets one line for each, with the reason for its status.
_FEW = 40


def tally(counts: Mapping[str, int]) -> str:
    parts = ", ".join(f"{counts.get(status, 0):,} {status}" for status in Support)
    return f"{count(sum(counts.values()), 'number')}: {parts}"


def print_benchmark(benchmark: Benchmark) -> None:
    print_heading("Benchmark")
    print_facts(_summary(benchmark))
    for note in benchmark.notes:
        print_paragraph(text(note, "yellow"), indent=2)
    _print_rows("Rows", benchmark.rows, in_file=False)
    _print_rows("Numbers in the text and in the cited files", benchmark.supporting, in_file=True)
    attached = ((file.digest, file.name) for file in benchmark.attachments)
    print_section("Attached files", ("", ""), attached)


def _summary(benchmark: Benchmark) -> Iterator[tuple[str, str | None]]:
    yield "Title", benchmark.title
    yield "Toolchain", benchmark.toolchain
    yield "GPU", benchmark.gpu or "unknown"
    yield "Kernel", benchmark.kernel
    yield "Baseline", benchmark.baseline
    yield "Rows", f"{len(benchmark.rows):,}, from line {benchmark.line:,}"
    if benchmark.mean_ratio:
        mean = f"{benchmark.mean_ratio:.3f} times the baseline's speed (geometric mean)"
        yield "Ratio", f"{mean}; faster in {benchmark.ahead:,} of {benchmark.compared:,} rows"
    yield "Checked", tally(benchmark.counts)


def _print_rows(title: str, rows: Sequence[BenchmarkRow], *, in_file: bool) -> None:
    if not rows:
        return
    print_heading(title)
    is_short = sum(len(row.figures) for row in rows) <= _FEW
    if not (is_short or in_file):
        _print_grid(rows)
    lines = [
        (
            text(f"{row.file}:{row.line}" if in_file else row.line, "dim"),
            short(row.label, _LONGEST_LABEL),
            figure.column,
            figure.printed,
            badge(figure.status),
            figure.reason,
        )
        for row in rows
        for figure in row.figures
        if is_short or figure.status is Support.CONTRADICTED or (in_file and row.value is None)
    ]
    print_table(("Line", "Row", "Column", "Number", "Status", "Because"), lines, indent=2)
    for row in (row for row in rows if row.problem):
        print_paragraph(text(f"Line {row.line}: {row.label} {row.problem}.", "red"), indent=2)


def _print_grid(rows: Sequence[BenchmarkRow]) -> None:
    columns = list(dict.fromkeys(figure.column for row in rows for figure in row.figures))

    def cells(row: BenchmarkRow) -> Iterator[object]:
        yield from (text(row.line, "dim"), short(row.label, _LONGEST_LABEL))
        for column in columns:
            found = [figure for figure in row.figures if figure.column == column]
            judged = (text(f"{figure.printed} ") + badge(figure.status) for figure in found)
            yield Text(", ").join(judged) or None

    print_table(("Line", "Row", *columns), (list(cells(row)) for row in rows), indent=2)
