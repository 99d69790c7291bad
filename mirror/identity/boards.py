"""KernelBot's leaderboards: their numbers, and the facts that revision digests need."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from mirror.values.submissions import Content

# Only numbers that KernelBot itself publishes. A guess would put a submission on the wrong board.
_NAMES = {
    398: "amd-identity",
    399: "amd-fp8-mm",
    430: "amd-mixture-of-experts",
    463: "amd-mla-decode",
    496: "trimul",
    537: "conv2d_v2",
    539: "histogram_v2",
    540: "matmul_v2",
    541: "prefixsum_v2",
    543: "vectoradd_v2",
    544: "vectorsum_v2",
    563: "amd-all2all",
    564: "amd-gemm-rs",
    565: "amd-ag-gemm",
    595: "nvfp4_gemv",
    597: "nvfp4_gemm",
    763: "amd-mxfp4-mm",
    764: "amd-moe-mxfp4",
    765: "amd-mixed-mla",
    774: "qr_v2",
    776: "cholesky",
}


@dataclass(frozen=True)
class Operation:
    digest: str
    dtypes: tuple[str, ...]


def board_name(number: int, imported: Mapping[int, str]) -> str:
    return _NAMES.get(number) or imported.get(number) or f"board-{number}"


def operation(board: str) -> Operation:
    """KernelIndex's operation for `board`, or one derived from the name if it has none."""
    return operations().get(board) or Operation(Content.of(board.encode()).digest, ())


@cache
def operations() -> dict[str, Operation]:
    boards = json.loads(files(__package__).joinpath("boards.json").read_bytes())
    return {
        name: Operation(board["operation_digest"], tuple(board["dtypes"]))
        for name, board in boards.items()
    }
