"""Only code that the entry point can reach counts."""

import pytest

KERNEL = """
@triton.autotune([triton.Config({"BLOCK_M": 64}, num_warps=4)], key=[])
@triton.jit
def kernel(a, BLOCK_M: tl.constexpr): tl.dot(a, a)
def run(data): kernel[(1,)](data)
"""

DEAD = {
    "never called": "def custom_kernel(data): return data",
    "comment": "def custom_kernel(data): return data  # run(data)",
    "docstring": "def custom_kernel(data): 'kernel[(1,)](data, num_warps=8)'",
    "after a return": "def custom_kernel(data):\n  return data\n  run(data)",
    "switched off": "ON = False\ndef custom_kernel(data):\n  if ON and data: run(data)",
    "self-test": "def custom_kernel(data): ...\nif __name__ == '__main__': run(0)",
    "entry point redefined": "custom_kernel = run\ndef custom_kernel(data): ...",
    "kernel redefined": "@triton.jit\ndef kernel(a): ...\ncustom_kernel = run",
    "only named": "def custom_kernel(data): print(run, kernel)",
}

LIVE = {
    "alias": "custom_kernel = run",
    "compiled": "import torch\ncustom_kernel = torch.compile(run, mode='default')",
    "on import": "run(0)\ndef custom_kernel(data): ...",
    "dispatch table": "def custom_kernel(data): {1: run, 2: print}[data.ndim](data)",
    "second call": "warm = []\ndef custom_kernel(data):\n  if warm: run(data)\n  warm.append(1)",
    "callback": "def custom_kernel(data): triton.testing.do_bench(lambda: run(data))",
    "torch module": "import torch\nclass M(torch.nn.Module):\n  def forward(self, x): run(x)\n"
    "def custom_kernel(data): torch.compile(M().cuda())(data)",
    "autograd function": "import torch\nclass F(torch.autograd.Function):\n"
    "  @staticmethod\n  def forward(ctx, x): run(x)\ncustom_kernel = F.apply",
    "a library has no entry point": "",
}


@pytest.mark.parametrize("host", DEAD.values(), ids=DEAD)
def test_a_kernel_that_nothing_launches_gives_nothing(analyse, host):
    assert analyse(KERNEL + host).techniques == ()


@pytest.mark.parametrize("host", LIVE.values(), ids=LIVE)
def test_a_launch_is_found_by_any_route(analyse, host):
    found = [(hit.name, hit.value) for hit in analyse(KERNEL + host).techniques]
    assert found[:4] == [("mma", None), ("tile-m", 64), ("autotune", 1), ("num-warps", 4)]


def test_a_launcher_that_a_library_returns_is_live(values):
    source = """
        @triton.jit
        def kernel(x): ...
        def make(x): return lambda: kernel[(1,)](x, num_warps=8)
    """
    assert values(source, "num-warps") == [8]
