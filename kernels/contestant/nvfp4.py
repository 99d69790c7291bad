"""`torch._scaled_mm` for NVFP4 operands, which torch has only for Blackwell GPUs."""

import functools
from collections.abc import Callable
from typing import Any

import torch

_FP4 = getattr(torch, "float4_e2m1fn_x2", None)
_E2M1 = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0)
# One scale serves 16 values, and the scales lie in tiles of 128 rows and 4 columns.
_BLOCK, _TILE_ROWS, _TILE_COLUMNS = 16, 128, 4


def has_nvfp4(device: torch.device) -> bool:
    on_nvidia = device.type == "cuda" and torch.version.hip is None
    return on_nvidia and torch.cuda.get_device_capability(device)[0] >= 10


def emulate_nvfp4(on_use: Callable[[], None] = lambda: None) -> None:
    """For the rest of this process. A value times its scale is exact in float32."""
    original = torch._scaled_mm

    def scaled_mm(a: torch.Tensor, b: torch.Tensor, *arguments: Any, **keywords: Any) -> Any:
        if a.dtype != _FP4:
            return original(a, b, *arguments, **keywords)
        on_use()
        return _product(a, b, *arguments, **keywords)

    vars(torch)["_scaled_mm"] = scaled_mm


def _product(
    a: torch.Tensor,
    b: torch.Tensor,
    scale_a: torch.Tensor,
    scale_b: torch.Tensor,
    bias: torch.Tensor | None = None,
    scale_result: None = None,
    out_dtype: torch.dtype | None = None,
    use_fast_accum: bool = False,
    *,
    out: torch.Tensor | None = None,
) -> torch.Tensor:
    if scale_a.dtype != torch.float8_e4m3fn or scale_result is not None:
        raise NotImplementedError("without a Blackwell GPU, only NVFP4's scales can be applied")
    product = _dequantized(a, scale_a) @ _dequantized(b.t(), scale_b).t()
    product = product if bias is None else product + bias
    return product.to(out_dtype or torch.bfloat16) if out is None else out.copy_(product)


def _dequantized(packed: torch.Tensor, tiled_scales: torch.Tensor) -> torch.Tensor:
    rows, blocks = packed.shape[0], 2 * packed.shape[1] // _BLOCK
    down, across = -(-rows // _TILE_ROWS), -(-blocks // _TILE_COLUMNS)
    # Within a tile, rows that are 32 apart are neighbours.
    scales = tiled_scales.float().reshape(down, across, 32, 4, _TILE_COLUMNS).permute(0, 3, 2, 1, 4)
    scales = scales.reshape(down * _TILE_ROWS, -1)[:rows, :blocks, None]
    values = _pairs(packed.device)[packed.view(torch.uint8).int()]
    return (values.reshape(rows, blocks, _BLOCK) * scales).flatten(1)


@functools.cache
def _pairs(device: torch.device) -> torch.Tensor:
    """The two values of each byte, the low half first."""
    values = (*_E2M1, *(-value for value in _E2M1))
    pairs = [(values[byte & 15], values[byte >> 4]) for byte in range(256)]
    return torch.tensor(pairs, dtype=torch.float, device=device)
