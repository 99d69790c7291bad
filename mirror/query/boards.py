"""The boards of a store, and those that mirror knows."""

import re
from collections.abc import Collection, Iterable, Mapping

from mirror.db.store import Store
from mirror.kernels.problems.boards import BOARDS
from mirror.kernels.problems.location import NEEDS_CHECKOUT
from mirror.kernels.problems.tasks import open_remembered_checkout
from mirror.output.text import short
from mirror.results import BoardSummary
from mirror.values.boards import REPORT_BOARD, UNKNOWN_BOARD

_NOT_BOARDS = {
    UNKNOWN_BOARD: "these name no board; give one to `mirror verify` as --board",
    REPORT_BOARD: "these are benchmark reports, which hold no kernel",
}


def list_boards(store: Store | None, word: str | None, *, everything: bool) -> list[BoardSummary]:
    """By name. `everything` adds the boards on which the store has no submission."""
    totals = {
        total.board: (total.submissions, total.with_source)
        for total in (store.rankings.boards() if store else ())
    }
    checkout, _ = open_remembered_checkout()
    problems = store.problems.names() if store else {}
    titles = board_titles(store, problems)
    defined = {*(checkout.boards if checkout else ()), *problems}
    names: Iterable[str] = {*totals, *titles, *defined} if everything else totals
    found = (
        _summary(name, titles.get(name), _why_not_runnable(name, defined), totals.get(name))
        for name in sorted(names)
    )
    return [board for board in found if not word or is_called(word, board.board, board.title)]


def board_titles(store: Store | None, problems: Mapping[str, str]) -> dict[str, str | None]:
    """Mirror's own title, or else the name of the board's problem or its first line."""
    described = {**(store.boards.descriptions() if store else {}), **problems}
    return {
        name: short((text or "").strip().partition("\n")[0]) or None
        for name, text in described.items()
    } | {name: spec.title for name, spec in BOARDS.items()}


def _summary(
    name: str, title: str | None, reason: str | None, totals: tuple[int, int] | None
) -> BoardSummary:
    spec = BOARDS.get(name)
    return BoardSummary(
        name,
        title,
        *(totals or (0, 0)),
        profile=spec.profile if spec else None,
        runnable=reason is None,
        reason=reason,
    )


def _why_not_runnable(name: str, defined: Collection[str]) -> str | None:
    spec = BOARDS.get(name)
    if spec and (spec.obstacle or spec.module):
        return spec.obstacle
    if name in defined:
        return None
    return NEEDS_CHECKOUT if spec else _NOT_BOARDS.get(name, "mirror has no definition of it")


def is_called(word: str, *names: str | None) -> bool:
    """Case and punctuation are ignored, so that `rmsnorm` finds `fused-rms-norm`."""
    wanted = _letters(word)
    return bool(wanted) and any(wanted in _letters(name or "") for name in names)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())
