"""A seeded dataset in KernelBot's flat format, with base64 sources of 16 kB on average.

    python benchmarks/revision_chains.py ROWS FILE [--small]

As in the real one, a few authors send most rows, many are at work at once, and each sends a chain
of revisions: mostly small edits, sometimes the same bytes again or a fresh start. With --small,
each source has one short kernel.
"""

import argparse
import base64
import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path
from random import Random

BOARDS = {
    595: "nvfp4_gemv",
    597: "nvfp4_gemm",
    763: "amd-mxfp4-mm",
    496: "trimul",
    540: "matmul_v2",
}
BOARD_SHARES = (44, 25, 20, 8, 3)
ROWS_PER_AUTHOR, AT_ONCE, MEAN_SESSION_ROWS = 150, 40, 25
MEAN_KERNELS, KERNEL_LINES, SMALL_KERNEL_LINES = 9.4, 28, 14
VOCABULARY = (
    "acc row col tile lane warp mask scale base step head frag left right sum max inner outer "
    "packed shift stride offset block group bias norm gate split part chunk"
)
WORDS = VOCABULARY.split()
OPERATIONS = ("tl.load", "tl.maximum", "tl.minimum", "tl.where", "tl.dot", "tl.sum", "tl.fma")
HEADER = "import torch\nimport triton\nimport triton.language as tl\n\n"


class Chain:
    """One author's work on one board."""

    def __init__(self, random: Random, is_small: bool) -> None:
        self.random, self.is_small = random, is_small
        self.seconds = random.uniform(250e-6, 2e-3)
        self.start_afresh()

    def start_afresh(self) -> None:
        count = min(250, 1 + round(self.random.lognormvariate(-0.5, 1) * (MEAN_KERNELS - 1)))
        self.kernels = [self.kernel() for _ in range(1 if self.is_small else count)]

    def revise(self) -> bytes:
        chance = self.random.random()
        if chance < 0.02:
            self.start_afresh()
        elif chance < 0.12:
            self.kernels[self.random.randrange(len(self.kernels))] = self.kernel()
        elif chance < 0.92:
            for _ in range(self.random.randint(1, 6)):
                kernel = self.random.choice(self.kernels)
                kernel[self.random.randrange(1, len(kernel))] = self.statement()
        kernels = (
            f"@triton.jit\ndef kernel_{number}{''.join(lines)}\n"
            for number, lines in enumerate(self.kernels)
        )
        launches = (
            f"    kernel_{number}[(64,)](*data, BLOCK={64 << number % 5}, num_warps=4)\n"
            for number in range(len(self.kernels))
        )
        return "".join((HEADER, *kernels, "def custom_kernel(data):\n", *launches)).encode()

    def kernel(self) -> list[str]:
        signature = f"({self.name()}_in, {self.name()}_out, BLOCK: tl.constexpr):\n"
        lines = SMALL_KERNEL_LINES if self.is_small else KERNEL_LINES
        return [signature, *(self.statement() for _ in range(lines))]

    def statement(self) -> str:
        operation, number = self.random.choice(OPERATIONS), self.random.randrange(1024)
        arguments = f"{self.name()} {self.random.choice('+-*%')} {number}, {self.name()}"
        return f"    {self.name()} = {operation}({arguments})\n"

    def name(self) -> str:
        return "_".join(self.random.choices(WORDS, k=2))


def rows(count: int, seed: int = 0, is_small: bool = False) -> Iterator[dict[str, object]]:
    random = Random(seed)
    authors = range(max(AT_ONCE, count // ROWS_PER_AUTHOR))
    activity = list(accumulate(1 / (10 + author) for author in authors))
    chains: dict[tuple[int, int], Chain] = {}

    def new_session() -> tuple[int, int]:
        [author] = random.choices(authors, cum_weights=activity)
        return author, random.choices(list(BOARDS), BOARD_SHARES)[0]

    sessions = [new_session() for _ in range(AT_ONCE)]
    for number in range(1, count + 1):
        slot = random.randrange(AT_ONCE)
        if random.random() < 1 / MEAN_SESSION_ROWS:
            sessions[slot] = new_session()
        author, board = sessions[slot]
        if (author, board) not in chains:
            chains[author, board] = Chain(random, is_small)
        chain, is_ranked = chains[author, board], random.random() < 0.7
        yield {
            "submission_id": number,
            "leaderboard_id": board,
            "problem_name": BOARDS[board],
            "user_id": str(10**17 + author),
            "user_name": f"author-{author}",
            "code_id": number,
            "file_name": "submission.py",
            "submission_time": str(datetime(2025, 10, 1, tzinfo=UTC) + timedelta(minutes=number)),
            "status": "succeeded",
            "score": chain.seconds * random.uniform(1, 1.5) if is_ranked else None,
            "passed": True if is_ranked else None,
            "mode": "leaderboard" if is_ranked else None,
            "runner": "H100" if is_ranked else None,
            "code": base64.b64encode(chain.revise()).decode(),
        }


def write(count: int, path: Path, is_small: bool = False) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows(count, is_small=is_small))
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Generate a dataset.")
    parser.add_argument("rows", type=int)
    parser.add_argument("file", type=Path)
    parser.add_argument("--small", action="store_true")
    arguments = parser.parse_args()
    write(arguments.rows, arguments.file, arguments.small)
