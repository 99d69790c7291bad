# SPDX-License-Identifier: Apache-2.0
"""prefixsum_v2: total each block, scan the totals in float64, then scan each block from there."""

import torch
import triton
import triton.language as tl


@triton.jit
def scan(values, totals, sums, count, BLOCK: tl.constexpr, ONLY_TOTALS: tl.constexpr):
    block = tl.program_id(0)
    index = block * BLOCK + tl.arange(0, BLOCK)
    mine = tl.load(values + index, index < count, 0.0)
    if ONLY_TOTALS:
        tl.store(totals + block + 1, tl.sum(mine))
    else:
        before = tl.load(totals + block).to(tl.float32)
        tl.store(sums + index, before + tl.cumsum(mine), index < count)


def custom_kernel(data):
    values, sums = data
    block = 4096
    blocks = triton.cdiv(len(values), block)
    totals = values.new_zeros(blocks + 1, dtype=torch.float64)
    scan[(blocks,)](values, totals, sums, len(values), block, True)
    scan[(blocks,)](values, totals.cumsum(0), sums, len(values), block, False)
    return sums
