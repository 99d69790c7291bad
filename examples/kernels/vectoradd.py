# SPDX-License-Identifier: Apache-2.0
"""vectoradd_v2: one pass over both matrices, taken as flat arrays."""

import triton
import triton.language as tl


@triton.jit
def add(left, right, total, count, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = index < count
    tl.store(total + index, tl.load(left + index, inside) + tl.load(right + index, inside), inside)


def custom_kernel(data):
    left, right, total = data
    block = 2048
    add[(triton.cdiv(total.numel(), block),)](left, right, total, total.numel(), block, num_warps=8)
    return total
