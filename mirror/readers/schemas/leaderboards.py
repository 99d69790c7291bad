"""The rows of KernelBot's `leaderboards.parquet`."""

import re
from collections.abc import Collection, Mapping

from mirror.readers.cells.typed import Cells
from mirror.readers.schemas.kernelbot import MAX_BOARD_LENGTH
from mirror.values.boards import Board

COLUMNS = ("id", "name", "deadline", "description", "gpu_types")
_MAX_DESCRIPTION_LENGTH = 100_000


def is_leaderboard(names: Collection[str]) -> bool:
    return "gpu_types" in names and "id" in names and "submission_id" not in names


def read_board(columns: Mapping[str, object]) -> Board:
    row = Cells(columns)
    return Board(
        number=row.required(row.integer, "id"),
        name=row.required(row.label, "name", MAX_BOARD_LENGTH),
        deadline=row.time("deadline"),
        description=row.text("description", _MAX_DESCRIPTION_LENGTH),
        # A list, which CSV holds as text.
        runners=tuple(re.findall(r"\w+", str(row.raw("gpu_types") or ""), re.ASCII)),
    )
