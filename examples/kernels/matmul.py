# SPDX-License-Identifier: Apache-2.0
"""matmul_v2: each program sums one tile of the product, large enough to keep an H100 busy."""

import triton
import triton.language as tl


@triton.jit
def multiply(a, b, c, m, n, k, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr):
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    columns = tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    tile = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for start in range(0, k, BLOCK_K):
        depth = start + tl.arange(0, BLOCK_K)
        left = tl.load(a + rows * k + depth[None, :], (rows < m) & (depth[None, :] < k), 0.0)
        right = tl.load(b + depth[:, None] * n + columns, (depth[:, None] < k) & (columns < n), 0.0)
        tile = tl.dot(left, right, tile)
    tl.store(c + rows * n + columns, tile.to(tl.float16), (rows < m) & (columns < n))


def custom_kernel(data):
    a, b, c = data
    (m, k), n = a.shape, b.shape[1]
    tile_m, tile_n, tile_k = 128, 256, 64
    grid = (triton.cdiv(m, tile_m), triton.cdiv(n, tile_n))
    multiply[grid](a, b, c, m, n, k, tile_m, tile_n, tile_k, num_warps=8, num_stages=3)
    return c
