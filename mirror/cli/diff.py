"""`mirror diff`."""

from collections.abc import Sequence

import click
from rich.text import Text

from mirror.cli.formats import write_json
from mirror.cli.options import format_option, home_option, open_mirror
from mirror.cli.terminal import console, print_heading, print_paragraph, print_section, text
from mirror.output.text import lines, safe
from mirror.results import DiffLine, Hunk, TimeChange
from mirror.values.benchmarks import BenchmarkChange, ShapeChange
from mirror.values.techniques import Technique
from mirror.values.timing import format_seconds

_SIGNS = {"add": ("+", "green"), "del": ("-", "red"), "ctx": (" ", None)}


@click.command()
@click.argument("reference", metavar="ID")
@click.argument("other", metavar="[ID]", required=False)
@format_option
@home_option
def diff(reference: str, other: str | None, output_format: str) -> None:
    """Compare the source, techniques and times of two submissions.

    With one ID, the old side is the same author's previous submission to that board. With two, the
    first is the old side. Times are compared only if they were taken on the same GPU in the same
    way. Two sections of benchmark reports are compared shape by shape.

    \b
    Examples:
      mirror diff 777276
      mirror diff 776985 777276 --format json
    """
    comparison = open_mirror().diff(reference, other)
    if output_format == "json":
        write_json(comparison)
        return
    console().print(text(f"{comparison.old} -> {comparison.new}", "bold"), soft_wrap=True)
    # The summary comes last, where a long diff does not push it off the screen.
    _print_hunks(comparison.hunks)
    changed = (
        (change.name, _values(change.old), _values(change.new)) for change in comparison.techniques
    )
    print_section("Techniques", ("Name", "Old", "New"), changed)
    _print_times(comparison.times)
    if comparison.benchmark:
        _print_shapes(comparison.benchmark)
    if comparison.notes:
        print_heading("Notes")
    for note in comparison.notes:
        print_paragraph(note, indent=2)


def _print_hunks(hunks: Sequence[Hunk]) -> None:
    if not hunks:
        return
    print_heading("Source")
    width = len(str(max(max(line.old_line or 0, line.new_line or 0) for line in hunks[-1].lines)))
    blocks = ("\n".join(_line(line, width) for line in hunk.lines) for hunk in hunks)
    # rich takes seconds over thousands of lines.
    click.echo("\n  ...\n".join(blocks), color=console().color_system is not None)


def _line(line: DiffLine, width: int) -> str:
    sign, colour = _SIGNS[line.kind]
    numbers = f"  {line.old_line or '':>{width}} {line.new_line or '':>{width}} "
    code = sign + " " + safe(line.text, keep="\t")
    return click.style(numbers, dim=True) + click.style(code, fg=colour)


def _values(found: Sequence[Technique]) -> Text:
    if not found:
        return text(None)
    values = ("yes" if technique.value is None else str(technique.value) for technique in found)
    cited = lines((line, line) for line in sorted({technique.line for technique in found}))
    return Text.assemble(text(", ".join(values)), text(f" ({cited})", "dim"))


def _print_times(changes: Sequence[TimeChange]) -> None:
    rows = (
        (
            change.gpu,
            change.runner,
            format_seconds(change.old_seconds),
            format_seconds(change.new_seconds),
            f"{change.ratio:.3f}",
            change.origin,
            change.case or "score",
        )
        for change in changes
    )
    print_section("Times", ("GPU", "Runner", "Old", "New", "New/old", "Origin", "For"), rows)


def _print_shapes(change: BenchmarkChange) -> None:
    headers = ("Shape", "Old", "New", "Speed-up", "Old ratio", "New ratio")
    print_section("Shapes", headers, map(_shape_row, change.shapes))
    if change.speedup:
        print_heading("Summary")
        said = (
            f"The new one is {change.speedup:.2f} times as fast, as a geometric mean of their "
            f"{change.basis}. It is faster in {change.faster:,} of {change.compared:,} shapes."
        )
        print_paragraph(said, indent=2)


def _shape_row(shape: ShapeChange) -> tuple[object, ...]:
    values = (value and f"{value:.5g}" for value in (shape.old_value, shape.new_value))
    ratios = (shape.speedup, shape.old_ratio, shape.new_ratio)
    return shape.label, *values, *(ratio and f"{ratio:.3f}" for ratio in ratios)
