"""The example beside a vendored solution. It needs torch, and does not need mirror."""

_SQUARE_F32 = "torch.rand(128, 128), torch.rand(128, 128), torch.empty(128, 128)"
_SCAN = "return torch.randn(1024), torch.empty(1024)"
_SUM = "return torch.randn(1024), torch.empty(1)"

#: For each board that we define, the body of a function that makes one of its small cases.
INPUTS = {
    "amd-fp8-mm": """m, n, k = 64, 64, 128
    # Column-major, with a scale for each block of 128.
    a, b = (torch.randn(k, rows).to(torch.float8_e4m3fnuz).T for rows in (m, n))
    a_scale, b_scale = torch.randn(k // 128, m).T, torch.randn(k // 128, -(-n // 128)).T
    return a, b, a_scale, b_scale, torch.zeros(m, n, dtype=torch.bfloat16)""",
    "conv2d_v2": """image, weights = torch.randn(1, 16, 32, 32), torch.randn(16, 16, 4, 4)
    return image, weights, torch.empty(1, 16, 29, 29)""",
    "grayscale_v2": "return torch.rand(128, 128, 3), torch.empty(128, 128)",
    "histogram_v2": """values = torch.randint(256, (5120,), dtype=torch.uint8)
    return values, torch.empty(256, dtype=torch.int64)""",
    "linear_int8": """weights = torch.randint(-128, 128, (128, 128), dtype=torch.int8)
    return torch.randn(64, 128).bfloat16(), weights""",
    "matmul_f32": f"return {_SQUARE_F32}",
    "matmul_v2": f"return tuple(matrix.half() for matrix in ({_SQUARE_F32}))",
    "prefixsum_v2": _SCAN,
    "reduction_f32": _SUM,
    "sort_v2": _SCAN,
    "trimul": """length, dim, hidden = 32, 128, 128
    weights = {"to_out.weight": torch.randn(dim, hidden) / dim**0.5}
    for name in ("left_proj", "right_proj", "left_gate", "right_gate", "out_gate"):
        weights[f"{name}.weight"] = torch.randn(hidden, dim) / hidden**0.5
    for name, width in (("norm", dim), ("to_out_norm", hidden)):
        weights[f"{name}.weight"], weights[f"{name}.bias"] = torch.ones(width), torch.zeros(width)
    pairs, mask = torch.randn(1, length, length, dim), torch.ones(1, length, length)
    return pairs, mask, weights, {"hidden_dim": hidden, "dim": dim}""",
    "vectoradd_f32": "return torch.randn(1024), torch.randn(1024), torch.empty(1024)",
    "vectoradd_v2": f"return tuple(matrix.half() for matrix in ({_SQUARE_F32}))",
    "vectorsum_v2": _SUM,
}
_UNKNOWN = """raise SystemExit(
        "The inputs of this kernel's board are not known. Make them with generate_input in the "
        "board's reference.py, save them with torch.save, and run: python example.py FILE"
    )"""
_EXAMPLE = '''"""Calls the kernel once: python example.py [FILE]

FILE holds the kernel's argument, as torch.save wrote it. The kernel runs with no sandbox.
"""

import os
import sys

import torch


def make_data():
    {inputs}


def main():
    device = "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cpu":
        os.environ.setdefault("TRITON_INTERPRET", "1")
    if len(sys.argv) > 1:
        data = torch.load(sys.argv[1], map_location=device, weights_only=True)
    else:
        with torch.device(device):
            data = make_data()

    from submission import custom_kernel

    print(custom_kernel(data))


if __name__ == "__main__":
    main()
'''


def example(board: str) -> str:
    return _EXAMPLE.format(inputs=INPUTS.get(board, _UNKNOWN))
