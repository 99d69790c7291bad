"""The submissions that the site's tests browse."""

import json
from pathlib import Path

_KERNELS = Path(__file__).parents[2] / "examples" / "kernels"
_DAY = 86_400

SLOW, REPRODUCED, FASTEST = (f"kernelbot-matmul-v2-{number}" for number in (1, 2, 3))
GONE, AFTER_GONE = "kernelbot-prefixsum-v2-20", "kernelbot-prefixsum-v2-21"
#: A line of the source that is taken down, which its author's next revision does not have.
SECRET = "withdrawn_marker"
UPSTREAM_FILE = (_KERNELS / "histogram.py").read_text()

SCRIPT = "<script>document.title='taken'</script>"
HOSTILE_TEXT = f"\"'>{SCRIPT}<img src=/nowhere>\x1b[31m\u202e"
HOSTILE_BOARD = f"../a b/?#%2F {HOSTILE_TEXT}"
ODD_BOARDS = ["..", "a/../b c.d", "50%2F?x#y", HOSTILE_BOARD]


def kernel(name):
    return (_KERNELS / name).read_text()


def import_rows(mirror, folder, rows):
    (path := folder / "rows.jsonl").write_text("".join(json.dumps(one) + "\n" for one in rows))
    assert not mirror.import_files(path).rejected


def add_upstream(mirror, folder):
    (project := folder / "project").mkdir()
    (project / "histogram.py").write_text(UPSTREAM_FILE)
    mirror.add_upstream(project)


def row(number, code, score=0.001, board="matmul_v2", author="author-a", **changes):
    return {
        "submission_id": number,
        "leaderboard_id": 540,
        "problem_name": board,
        "user_id": author,
        "user_name": author,
        "file_name": "kernel.py",
        "submission_time": 1_776_000_000 + min(number, 30) * 20 * _DAY,
        "score": score,
        "passed": True,
        "mode": "leaderboard",
        "runner": "H100",
        "code": code,
    } | changes


def _hostile(number):
    code = f"# {HOSTILE_TEXT}\n# Adapted from javascript:alert(1)\nREVISION = {number}\n"
    return row(number, code, board=HOSTILE_BOARD, author=HOSTILE_TEXT, file_name=HOSTILE_TEXT)


def _crowded(place):
    """The fastest tenth of this board use `torch.compile`."""
    call = "torch.compile(torch.sort)" if place < 6 else "torch.sort"
    code = f"import torch\n\ndef custom_kernel(data):\n    return {call}(data)  # {place % 6}\n"
    return row(100 + place, code, 0.001 + place * 1e-6, "crowded", f"author-{place}")


# Every way to end a line, and the characters that only `str.splitlines` takes for one.
_ODD_LINES = (
    "\ufeff\n\r\n\x0c\r# a\u2028b\x0bc\x1cd\x85e\r\n# SPDX-License-Identifier: MIT\r"
    "import torch\n\n\ndef custom_kernel(data):\r\n    return torch.compile(torch.sort)(data)\n"
)

ROWS = [
    row(1, kernel("matmul_small_tiles.py"), 0.00063),
    row(2, kernel("matmul.py"), 0.00025),
    row(3, "import torch\n\ncustom_kernel = torch.matmul\n", 0.00024, author="author-b"),
    row(4, "ON_AN_A100 = True\n", 0.0008, author="author-c", runner="A100"),
    row(5, None, 0.0007, author="author-d"),
    _hostile(10),
    _hostile(11),
    row(12, _ODD_LINES, board="sort_v2"),
    row(13, "# A copy.\n" * 3 + UPSTREAM_FILE, board="histogram_v2"),
    *(row(14 + n, f"BOARD = {n}\n", board=name) for n, name in enumerate(ODD_BOARDS[:-1])),
    row(20, kernel("prefixsum.py") + f"{SECRET} = 1\n", 0.002, board="prefixsum_v2"),
    row(21, kernel("prefixsum.py") + "kept = 1\n", board="prefixsum_v2"),
    *(_crowded(number) for number in range(60)),
]
