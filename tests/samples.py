"""Made-up code for the provenance tests."""

import random


def code(seed, lines=60):
    """Code that no other seed shares, whether or not names are compared."""
    rng = random.Random(seed)

    def expression(depth):
        if not depth:
            return rng.choice([f"v{seed}_{rng.randrange(30)}", str(rng.randrange(999))])
        shape = rng.choice(["({} + {})", "({} * {})", "tl.dot({}, {})", "t[{}, {}]", "({} << {})"])
        return shape.format(expression(depth - 1), expression(rng.randrange(depth)))

    return "".join(f"v{seed}_{rng.randrange(30)} = {expression(3)}\n" for _ in range(lines))
