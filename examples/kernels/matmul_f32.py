# SPDX-License-Identifier: Apache-2.0
#!POPCORN leaderboard matmul_f32
"""matmul_f32: small tiles, so that a small product still fills the GPU, and no TF32."""

import triton
import triton.language as tl


@triton.jit
def multiply(a, b, c, size, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, size, TILE):
        across = start + tl.arange(0, TILE)[None, :]
        down = start + tl.arange(0, TILE)[:, None]
        left = tl.load(a + rows * size + across, (rows < size) & (across < size), 0.0)
        right = tl.load(b + down * size + columns, (down < size) & (columns < size), 0.0)
        total = tl.dot(left, right, total, input_precision="ieee")
    tl.store(c + rows * size + columns, total, (rows < size) & (columns < size))


def custom_kernel(data):
    a, b, c = data
    tiles = triton.cdiv(len(a), 32)
    multiply[(tiles, tiles)](a, b, c, len(a), 32)
    return c
