# SPDX-License-Identifier: Apache-2.0
"""vectorsum_v2: one sum for each block, and then the sum of those in float64."""

import torch
import triton
import triton.language as tl


@triton.jit
def sum_blocks(values, sums, count, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(sums + tl.program_id(0), tl.sum(tl.load(values + index, index < count, 0.0)))


def custom_kernel(data):
    values, _ = data
    block = 8192
    sums = values.new_empty(triton.cdiv(len(values), block))
    sum_blocks[(len(sums),)](values, sums, len(values), block, num_warps=8)
    return sums.sum(dtype=torch.float64).float()
