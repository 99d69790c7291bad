"""The rows of KernelBot's `leaderboards.parquet`."""

import re

from mirror.readers.cells.typed import Cells
from mirror.readers.records import Row
from mirror.readers.schemas.interface import Schema
from mirror.readers.schemas.kernelbot import MAX_BOARD_LENGTH
from mirror.values.boards import Board

_MAX_DESCRIPTION_LENGTH = 100_000


class LeaderboardSchema(Schema):
    keys = ("gpu_types", "id")
    columns = (*keys, "name", "deadline", "description")

    def matches(self, row: Row) -> bool:
        return "submission_id" not in row and super().matches(row)

    def read(self, row: Row, line: int) -> Board:
        cells = Cells(row)
        return Board(
            number=cells.required(cells.integer, "id"),
            name=cells.required(cells.label, "name", MAX_BOARD_LENGTH),
            deadline=cells.time("deadline"),
            description=cells.text("description", _MAX_DESCRIPTION_LENGTH),
            # This is a list, or in CSV the text of one.
            runners=tuple(re.findall(r"\w+", str(cells.raw("gpu_types") or ""), re.ASCII)),
        )
