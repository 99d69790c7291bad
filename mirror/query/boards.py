"""The boards of a store, and those that mirror knows."""

import re
from collections.abc import Iterable

from mirror.db.store import Store
from mirror.kernels.problems.boards import BOARDS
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
    described = store.boards.descriptions() if store else {}
    names: Iterable[str] = {*totals, *BOARDS, *described} if everything else totals
    found = (
        _summary(name, described.get(name), *totals.get(name, (0, 0))) for name in sorted(names)
    )
    return [board for board in found if not word or _matches(word, board)]


def _summary(name: str, description: str | None, submissions: int, sources: int) -> BoardSummary:
    spec, reason = BOARDS.get(name), _why_not_runnable(name)
    first_line = (description or "").strip().partition("\n")[0]
    return BoardSummary(
        board=name,
        title=spec.title if spec else short(first_line) or None,
        submissions=submissions,
        with_source=sources,
        profile=spec.profile if spec else None,
        runnable=reason is None,
        reason=reason,
    )


def _why_not_runnable(name: str) -> str | None:
    if (spec := BOARDS.get(name)) is None:
        return _NOT_BOARDS.get(name, "mirror has no definition of it")
    if spec.obstacle or spec.module:
        return spec.obstacle
    return "it needs a checkout of gpu-mode/reference-kernels, as --problems"


def _matches(word: str, board: BoardSummary) -> bool:
    """Case and punctuation are ignored, so that `rmsnorm` finds `fused-rms-norm`."""
    wanted = _letters(word)
    return bool(wanted) and any(
        wanted in _letters(text or "") for text in (board.board, board.title)
    )


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())
