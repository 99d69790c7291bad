"""Reported figures against ours. Both share one axis, so the diagonal is where they agree."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from mirror.output.axes import Axis, Mark, time_label
from mirror.publish.cells import entry_page, outcome_word
from mirror.publish.tables import Kind, Row, Table
from mirror.values.timing import format_seconds


class Dot(NamedTuple):
    mark: Mark
    link: str | None


@dataclass(frozen=True)
class Scatter:
    dots: list[Dot]
    ticks: list[Mark]
    is_logarithmic: bool
    is_of_speedups: bool


def scatter(table: Table) -> Scatter | None:
    """None if no row has both figures."""
    if not (pairs := list(_pairs(table))):
        return None
    is_of_speedups = table.kind is Kind.SPEEDUPS
    figures = [figure for _, *both in pairs for figure in both]
    axis = Axis(figures, _ratio_label if is_of_speedups else time_label)
    label = _ratio_label if is_of_speedups else format_seconds

    def dot(row: Row, reported: float, ours: float) -> Dot:
        said = f"{row.entry.submission.id}: reported {label(reported)}, ours {label(ours)}"
        word = outcome_word(row)
        mark = Mark(round(100 - axis.y(reported), 2), axis.y(ours), f"{said}, {word}", word)
        return Dot(mark, entry_page(row))

    ticks = [tick._replace(x=round(100 - tick.y, 2)) for tick in axis.ticks()]
    return Scatter([dot(*pair) for pair in pairs], ticks, axis.is_logarithmic, is_of_speedups)


def _pairs(table: Table) -> Iterator[tuple[Row, float, float]]:
    for row in table.rows:
        if row.claim and row.claim.seconds and row.measured:
            yield row, row.claim.seconds, row.measured.seconds
        elif row.claim and row.claim.speedup and row.speedup:
            yield row, row.claim.speedup, row.speedup.ratio


def _ratio_label(ratio: float) -> str:
    return f"{ratio:,.4g}\N{MULTIPLICATION SIGN}"
