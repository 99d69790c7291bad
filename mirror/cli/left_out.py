"""Remarks on the members of a selection. Those that share a remark share a line."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import click

from mirror.output.text import listed, safe
from mirror.results import LeftOut

_MOST_IDS = 3
_MOST_REMARKS = 20


def print_grouped(label: str, remarks: Iterable[tuple[str, str]]) -> None:
    """`remarks` are pairs of an id and what is said of it."""
    groups: dict[str, list[str]] = defaultdict(list)
    for name, remark in remarks:
        groups[remark].append(name)
    for remark, names in list(groups.items())[:_MOST_REMARKS]:
        said = f"{label}: {listed(names, _MOST_IDS)}. {remark}"
        click.secho(safe(said), fg="yellow", err=True)
    if hidden := sum(map(len, list(groups.values())[_MOST_REMARKS:])):
        click.secho(f"{label}: {hidden:,} more, which --format json lists.", fg="yellow", err=True)


def print_left_out(left_out: Sequence[LeftOut]) -> None:
    """A long list is grouped by reason alone, since explanations cite lines and so all differ."""
    is_short = len({left.explanation for left in left_out}) <= _MOST_REMARKS
    remarks = (
        (left.id, f"{left.reason}: {left.explanation}" if is_short else left.reason)
        for left in left_out
    )
    print_grouped("Left out", remarks)
