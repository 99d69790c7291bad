"""Our int8 kernel beside cuBLAS, on the 90 shapes of docs/benchmarks.md. It needs a GPU.

python benchmarks/linear_int8.py [KERNEL]
"""

import statistics
import sys
from contextlib import closing
from itertools import product
from pathlib import Path

from mirror import RunOptions
from mirror.kernels.runner.pool import LocalPool
from mirror.values.orders import Order
from mirror.values.timing import TimingProfile

KERNEL = Path(__file__).parents[1] / "examples" / "kernels" / "linear_int8.py"
ROWS = sorted(rows * batch for rows in (5120, 16384, 19600) for batch in (1, 2, 4, 8, 16))
CASES = tuple(
    {"m": m, "n": n, "k": k} for m, n, k in product(ROWS, (1280, 5120), (1280, 3840, 5120))
)
BANDS = ((5120, 20_480), (32_768, 81_920), (131_072, 313_600), (ROWS[0], ROWS[-1]))


def main() -> None:
    source = Path(*sys.argv[1:] or [KERNEL]).read_bytes()
    with closing(LocalPool(RunOptions(device="gpu"), [])) as pool:
        device = next(iter(pool.devices))
        order = Order(device, "linear_int8", source, TimingProfile.EVENTS_FLUSHED, cases=CASES)
        run = pool.submit(order).result()
    print(f"{device}, {run.versions}: {run.reason}", *run.caveats, sep="\n")
    if run.result != "right":
        sys.exit(1)
    for low, high in BANDS:
        ratios = [
            timing.baseline_seconds / timing.seconds
            for case, timing in zip(CASES, run.timings, strict=True)
            if low <= case["m"] <= high
        ]
        print(
            f"M from {low:,} to {high:,}: {len(ratios)} shapes, "
            f"{statistics.geometric_mean(ratios):.3f} of cuBLAS's speed, "
            f"from {min(ratios):.2f} to {max(ratios):.2f}"
        )


if __name__ == "__main__":
    main()
