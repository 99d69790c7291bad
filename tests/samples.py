"""Made-up code for the provenance tests, and real reports that cannot be in this repository."""

import random
from pathlib import Path

import pytest


def real(pattern):
    """The first match in the folder of real data beside the checkout. Skips without one."""
    if not (found := sorted((Path(__file__).parents[2] / "shared").glob(pattern))):
        pytest.skip("no real data beside the checkout")
    return found[0]


def code(seed, lines=60):
    """Code that no other seed shares, whether or not names are compared."""
    rng = random.Random(seed)

    def expression(depth):
        if not depth:
            return rng.choice([f"v{seed}_{rng.randrange(30)}", str(rng.randrange(999))])
        shape = rng.choice(["({} + {})", "({} * {})", "tl.dot({}, {})", "t[{}, {}]", "({} << {})"])
        return shape.format(expression(depth - 1), expression(rng.randrange(depth)))

    return "".join(f"v{seed}_{rng.randrange(30)} = {expression(3)}\n" for _ in range(lines))
