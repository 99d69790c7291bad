"""Values are followed from the launch back to where they are written."""

import pytest

KNOWN = {
    "overwritten": ("size = 1; size = 2", [2]),
    "tuple": ("_, size, _ = 1, 2, 3", [2]),
    "swap": ("size, other = 1, 2; size, other = other, size", [2]),
    "starred": ("_, *_, size = 1, 2, 3, 4", [4]),
    "arithmetic": ("size = (1 << 5) * 3 // 2; size += 16", [64]),
    "clamp": ("size = min(256, triton.next_power_of_2(100))", [128]),
    "conditional": ("size = 1 if data else 2", [1, 2]),
    "constant condition": ("fast = False; size = 1 if fast else 2", [2]),
    "overwritten on both sides": ("size = 1\nif data: size = 2\nelse: size = 3", [2, 3]),
    "values of one branch stay together": (
        "a, b = (2, 3) if data else (5, 7); size = a * b",
        [6, 35],
    ),
    "early return": ("size = 1\nif data:\n  size = 2\n  return", [1]),
    "raise": ("size = 1\nif data:\n  size = 2\n  raise ValueError", [1]),
    "failed assertion": ("size = 1 if data else 64; assert size >= 16", [64]),
    "handler": ("try:\n  import flash\n  size = 1\nexcept ImportError: size = 2", [1, 2]),
    "match": ("match 'b':\n  case 'a': size = 1\n  case _: size = 2", [2]),
    "last of a loop": ("for size in (1, 2, 3): pass", [3]),
    "break": ("for size in (1, 2, 3):\n  if size == 2: break", [2]),
    "while": ("size = 1\nwhile size < 100: size *= 2", [128]),
    "shape table": ("size = {(1, 1): 2, (3, 3): 4}.get(data.shape, 8)", [2, 4, 8]),
    "known key": ("size = {'a': 1, 'b': 2}['b']", [2]),
    "updated dict": ("c = {'b': 1}; c.update(b=2); size = c['b']", [2]),
    "aliased dict": ("c = {'b': 1}; d = c; d['b'] = 2; size = c['b']", [2]),
    "aliased list": ("a = list((1,)); b = a; b += [2]; size = a[-1]", [2]),
    "tuples are not changed in place": ("a = tuple([1]); b = a; b += (2,); size = a[-1]", [1]),
    "shallow copy": ("a = {'c': [1]}; copy.copy(a)['c'][0] = 2; size = a['c'][0]", [2]),
    "deep copy": ("a = {'c': [1]}; copy.deepcopy(a)['c'][0] = 2; size = a['c'][0]", [1]),
    "sorted": ("size = sorted([4, 2, 8])[0]", [2]),
    "reversed in place": ("a = [1, 2]; a.reverse(); size = a[0]", [2]),
    "first match": ("size = next(n for n in (1, 2, 4, 8) if n > 1)", [2]),
    "first match or default": ("size = next((n for n in (1, 2) if data % n), 4)", [1, 2, 4]),
    "largest that fits": ("size = max(n for n in (1, 2, 4) if n > 1 or data)", [4]),
    "helper": ("def pick(n, scale=2): return n * scale, 0\nsize, _ = pick(4)", [8]),
    "closure": ("n = 1; get = lambda: n; n = 2; size = get()", [2]),
    "nonlocal": ("size = 1\ndef grow():\n  nonlocal size\n  size = 2\ngrow()", [2]),
    "partial": ("size = functools.partial(lambda a, b: a - b, 8)(2)", [6]),
    "dataclass": ("class C:\n  a: int\n  b: int = 2\nsize = C(1).b", [2]),
    "replaced field": ("class C:\n  a: int\nsize = dataclasses.replace(C(1), a=2).a", [2]),
    "copied object": ("class C:\n  a: int\nc = C(1); copy.copy(c).a = 2; size = c.a", [1]),
    "environment set by the file": (
        "os.environ['B'] = '2'; size = int(os.environ.get('B', '1'))",
        [2],
    ),
}

CHOSEN_AT_RUN_TIME = {
    "from the input": ("size = triton.next_power_of_2(data.shape[0])", []),
    "a cap is not a value": ("size = min(1024, data.numel())", []),
    "doubled to fit": ("size = 16\nwhile size < data.numel(): size *= 2", []),
    "one side of a branch": ("size = 64 if data.is_cuda else data.numel()", [64]),
    "environment": ("size = int(os.environ.get('B', '32'))", [32]),
    "environment with the file's own default": (
        "os.environ.setdefault('B', '2'); size = int(os.getenv('B', '1'))",
        [2],
    ),
    "object passed through a library": (
        "import tuner\nclass C:\n  a: int\nsize = tuner.best(C(1)).a",
        [],
    ),
    "sorted by a key": ("size = sorted([1, 2], key=lambda n: abs(n - data))[0]", [1, 2]),
}


@pytest.mark.parametrize(("statements", "expected"), KNOWN.values(), ids=KNOWN)
def test_a_value_is_followed(blocks, statements, expected):
    assert blocks(statements) == expected


@pytest.mark.parametrize(
    ("statements", "expected"), CHOSEN_AT_RUN_TIME.values(), ids=CHOSEN_AT_RUN_TIME
)
def test_a_value_that_a_run_chooses_is_dynamic(blocks, statements, expected):
    assert blocks(statements) == [*expected, "dynamic"]


def test_each_value_cites_the_line_where_it_is_written(analyse):
    report = analyse("""
        WARPS = 8
        @triton.jit
        def kernel(a, BLOCK_M: tl.constexpr, BLOCK_K: tl.constexpr):
            tl.dot(
                a, a)
        def custom_kernel(data):
            m, k = (
                128,
                32,
            )
            kernel[(1,)](data, m, k, num_warps=WARPS,
                         num_stages=data.ndim)
    """)
    assert [(hit.name, hit.value, hit.line, hit.text) for hit in report.techniques] == [
        ("mma", None, 6, "tl.dot("),
        ("tile-m", 128, 10, "128,"),
        ("tile-k", 32, 11, "32,"),
        ("num-warps", 8, 3, "WARPS = 8"),
        ("dynamic", "stages", 14, "num_stages=data.ndim)"),
    ]


@pytest.mark.parametrize(
    ("configs", "count", "sizes"),
    [
        ("[config(1), config(2)]", 2, [1, 2]),
        ("[config(a * b) for a in (1, 2) for b in (2, 4) if a != b]", 3, [2, 4, 8]),
        ("[config(a + b) for a, b in itertools.product((1, 2), (8,))]", 2, [9, 10]),
        ("[config(1), config(2), config(3)][:1] + [config(4)]", 2, [1, 4]),
        ("list(filter(lambda c: c.kwargs['BLOCK'] > 1, map(config, (1, 2, 4))))", 2, [2, 4]),
        ("[config(1)] if os.getenv('FAST') else [config(1), config(2)]", None, [1, 2]),
        ("triton.load_configs()", None, ["dynamic"]),
    ],
)
def test_autotune_configs_are_counted_and_read(values, configs, count, sizes):
    source = f"""
        def config(n): return triton.Config({{"BLOCK": n}})
        @triton.autotune(configs={configs}, key=[])
        @triton.jit
        def kernel(x, BLOCK: tl.constexpr): ...
        def custom_kernel(data): kernel[(1,)](data)
    """
    assert (values(source, "autotune"), values(source, "block")) == ([count], sizes)


def test_heuristics_supply_a_parameter(values):
    source = """
        @triton.heuristics({"BLOCK": lambda args: args["n"] * 2})
        @triton.jit
        def kernel(x, n, BLOCK: tl.constexpr = 1): ...
        def custom_kernel(data): kernel[(1,)](data, **{"n": 32})
    """
    assert values(source, "block") == [64]


def test_a_cache_of_buffers_does_not_exhaust_the_interpreter(blocks):
    statements = """
        import torch
        buffers = {}
        for rows in range(60):
            for columns in (1, 2, 3):
                try:
                    if (rows, columns, data.device) not in buffers:
                        buffers[rows, columns, data.device] = torch.empty(rows, columns)
                    out = buffers[data.shape[0], columns, data.device]
                except RuntimeError: pass
        size = 64
    """
    assert blocks(statements) == [64]
