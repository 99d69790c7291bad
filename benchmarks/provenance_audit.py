"""Audit provenance with two checkouts at once: for the first time, and then again.

    python benchmarks/provenance_audit.py OLD_CHECKOUT NEW_CHECKOUT INPUT...

Each checkout imports and analyses the inputs into its own store. They run at the same time, so that
both meet the same load.
"""

import sys
import tempfile
from pathlib import Path

from analysis import cost, start


def both(checkouts: tuple[Path, Path], folder: str, *arguments: str) -> list[tuple[float, int]]:
    homes = Path(folder, "old"), Path(folder, "new")
    running = [start(*pair, *arguments) for pair in zip(checkouts, homes, strict=True)]
    return list(map(cost, running))


def audit(checkouts: tuple[Path, Path], folder: str) -> None:
    for name in ("First audit", "Repeated audit"):
        (old, _), (new, megabytes) = both(checkouts, folder, "audit", "--provenance")
        print(f"{name}: {new:.1f} s against {old:.1f} s, or {new / old:.2f}, in {megabytes} MB")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    checkouts = Path(sys.argv[1]), Path(sys.argv[2])
    with tempfile.TemporaryDirectory() as folder:
        both(checkouts, folder, "import", *sys.argv[3:])
        audit(checkouts, folder)
