# SPDX-License-Identifier: Apache-2.0
"""amd-fp8-mm: widens AMD's fp8 to fp16 bit by bit, so that it runs on any GPU."""

import torch
import triton
import triton.language as tl


@triton.jit
def widen(raw):
    """The exponents' biases are 8 and 15, so the result is 128 times too small."""
    bits = raw.to(tl.uint16)
    return (((bits & 128) << 8) | ((bits & 127) << 7)).to(tl.float16, bitcast=True)


@triton.jit
def multiply(a, b, a_scale, b_scale, c, m, n, k, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr):
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    columns = tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    tile = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for block in range(k // 128):
        depth = block * 128 + tl.arange(0, 128)
        left = widen(tl.load(a + rows + depth[None, :] * m, rows < m, 0))
        right = widen(tl.load(b + columns + depth[:, None] * n, columns < n, 0))
        row_scale = tl.load(a_scale + block * m + rows, rows < m, 0.0)
        column_scale = tl.load(b_scale + block * tl.cdiv(n, 128) + columns // 128, columns < n, 0.0)
        tile += tl.dot(left, right) * row_scale * column_scale
    tl.store(c + rows * n + columns, tile * (128 * 128), (rows < m) & (columns < n))


def custom_kernel(data):
    a, b, a_scale, b_scale, c = data
    (m, k), n = a.shape, b.shape[0]
    a, b = a.view(torch.uint8), b.view(torch.uint8)
    grid = (triton.cdiv(m, 64), triton.cdiv(n, 128))
    multiply[grid](a, b, a_scale, b_scale, c, m, n, k, 64, 128)
    return c
