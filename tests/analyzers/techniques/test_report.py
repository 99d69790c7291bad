"""What a report holds beside its techniques."""

import pytest

PIP = "subprocess.check_call([sys.executable, '-m', 'pip', 'install', 'x'])"
IMPORTS = "import base64, ctypes, subprocess, sys, urllib.request as web\n"


@pytest.mark.parametrize(
    ("code", "effects"),
    [
        (PIP, ["installs-packages", "starts-process"]),
        (
            f"def set_up(): {PIP}\ntry: import x\nexcept ImportError: set_up()",
            ["installs-packages", "starts-process"],
        ),
        (
            "class A:\n  def __init__(self): self.get()\n  def get(self): web.urlopen(0)\nA()",
            ["uses-network"],
        ),
        ("from os import system as sh\nsh('curl example.org')", ["starts-process", "uses-network"]),
        ("exec(base64.b64decode(BLOB))", ["decodes-payload", "runs-generated-code"]),
        ("torch.utils.cpp_extension.load_inline('m', '')", ["compiles"]),
        ("ctypes.CDLL('libcuda.so')", ["loads-library"]),
        (f"def set_up(): {PIP}\nlater = set_up", []),
        (f"if __name__ == '__main__': {PIP}", []),
        ("subprocess.run(['pip', 'list'])", ["starts-process"]),
        ("HINT = 'pip install x'\nmodel.eval()", []),
    ],
)
def test_effects_on_import(analyse, code, effects):
    report = analyse(f"{IMPORTS}{code}\ndef custom_kernel(data): ...")
    assert [effect.name for effect in report.import_effects] == effects
    assert (report.problem is not None) == bool({"decodes-payload", "compiles"} & {*effects})


@pytest.mark.parametrize(
    ("imports", "decorator", "languages"),
    [
        ("", "@triton.jit", ("triton",)),
        ("from triton.experimental import gluon", "@gluon.jit", ("gluon",)),
        ("from cutlass import cute", "@cute.kernel", ("cute-dsl",)),
        ("import helion", "@helion.kernel(static_shapes=True)", ("helion",)),
        ("import tilelang.language as T", "@T.prim_func", ("tilelang",)),
        ("HIP = '__global__ void run() { hipFree(x); }'", "@build(HIP).run", ("hip",)),
        ("CU = '__global__ void run() { x = 1; }'", "@triton.jit(build(CU).run)", ("cuda",)),
        ("import helion", "@torch.compile", ("torch",)),
    ],
)
def test_languages(analyse, imports, decorator, languages):
    source = f"{imports}\n{decorator}\ndef kernel(x): ...\ndef custom_kernel(x): kernel[(1,)](x)"
    assert analyse(source).languages == languages


def test_configs_are_kept_as_rows(analyse):
    report = analyse("""
        CONFIGS = [triton.Config({"BLOCK": n, "EVEN": True}, num_warps=n // 32) for n in (64, 128)]
        CONFIGS.append(triton.Config({"BLOCK": choose()}, num_stages=3))
        @triton.autotune(CONFIGS, key=[])
        @triton.jit
        def kernel(x, BLOCK: tl.constexpr, EVEN: tl.constexpr = False): ...
        def custom_kernel(data): kernel[(1,)](data)
    """)
    assert [(row.kernel, row.settings, row.line) for row in report.configs] == [
        ("kernel", {"BLOCK": 64, "EVEN": "True", "num_warps": 2}, 3),
        ("kernel", {"BLOCK": 128, "EVEN": "True", "num_warps": 4}, 3),
        ("kernel", {"BLOCK": "dynamic", "num_stages": 3}, 4),
    ]


def test_what_a_skipped_function_may_change_is_dynamic(values):
    work = "".join(f"    data = torch.roll(data, {n})\n" for n in range(400))
    source = (
        f"SIZE = 64\ndef prepare(data):\n    global SIZE\n    SIZE = 128\n{work}"
        "@triton.jit\ndef kernel(x, BLOCK: tl.constexpr): ...\n"
        "def custom_kernel(data): prepare(data); kernel[(1,)](data, SIZE, num_warps=2)"
    )
    assert (values(source, "block"), values(source, "num-warps")) == (["dynamic"], [2])


def test_a_statement_that_libcst_cannot_bear_costs_only_the_triton(analyse):
    source = f"x = {'1 + ' * 900}1\n@triton.jit\ndef k(x): ...\nk[(1,)](torch.compile(x))"
    report = analyse(source)
    assert [technique.name for technique in report.techniques] == ["torch-compile"]
    assert "line 2: nested more than" in report.problem
