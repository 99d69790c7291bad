"""Generated host code is run for every input, and the analysis must give just those values."""

from itertools import product
from textwrap import indent

from hypothesis import given, settings
from hypothesis import strategies as st

FLAGS = "p", "q", "r"
START = "a, b, table, items = 1, 2, {'k': 3}, [4, 5]\np, q, r = data.p, data.q, data.r\n"


def filled(*templates, **parts):
    return st.builds(str.format, st.sampled_from(templates), **parts)


names = st.sampled_from(["a", "b"])
leaves = st.sampled_from(["a", "b", "table['k']", "items[0]", "items[-1]", "2", "7", "16"])
conditions = filled(
    "{f}", "not {f}", "{x} < {y}", "{x} == {y} or {f}", "{f} and {x} in items",
    f=st.sampled_from(FLAGS), x=leaves, y=leaves,
)  # fmt: skip
expressions = st.recursive(
    leaves,
    lambda inner: filled(
        "({x} + {y})", "min({x}, {y})", "({x} if {c} else {y})", "({x}, {y})[bool({c})]",
        "(lambda n, m={y}: n + m)({x})", "max(items)", "len(items)", "sorted(items)[0]",
        "next((n for n in items if n > {x}), {y})", "table.get('j', {x})",
        "max([n for n in items if n < {x}], default={y})",
        x=inner, y=inner, c=conditions,
    ),
    max_leaves=3,
)  # fmt: skip
simple = filled(
    "{n} = {x}", "{n} += {x}", "a, b = {x}, {y}", "table['k'] = {x}", "table.update(j={x})",
    "items.append({x})", "items = [{x}, {y}]", "items.reverse()", "if {c}: return {x}",
    n=names, x=expressions, y=leaves, c=conditions,
)  # fmt: skip


def block(statements):
    return st.lists(statements, min_size=1, max_size=3).map("\n".join)


statements = st.recursive(
    simple,
    lambda inner: filled(
        "if {c}:\n{x}", "if {c}:\n{x}\nelse:\n{y}", "for {n} in (8, 9):\n{x}\n  if {c}: break",
        c=conditions, n=names,
        x=block(inner).map(lambda text: indent(text, "  ")),
        y=block(inner).map(lambda text: indent(text, "  ")),
    ),
    max_leaves=4,
)  # fmt: skip


@settings(max_examples=120)
@given(block(statements), expressions)
def test_the_values_are_those_of_real_runs(blocks, body, result):
    source = "def choose(data):\n" + indent(f"{START}{body}\nreturn {result}\n", "  ")
    namespace = {}
    exec(source, namespace)
    inputs = [
        type("Input", (), dict(zip(FLAGS, flags, strict=True)))
        for flags in product((False, True), repeat=len(FLAGS))
    ]
    assert blocks(source + "size = choose(data)") == sorted(set(map(namespace["choose"], inputs)))
