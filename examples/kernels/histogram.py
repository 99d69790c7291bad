# SPDX-License-Identifier: Apache-2.0
"""histogram_v2: each program counts one block, and adds its counts to the total."""

import triton
import triton.language as tl


@triton.jit
def count_bytes(values, counts, size, BLOCK: tl.constexpr):
    start = tl.program_id(0) * BLOCK
    index = start + tl.arange(0, BLOCK)
    found = tl.histogram(tl.load(values + index, index < size, 0).to(tl.int32), 256)
    bins = tl.arange(0, 256)
    # The places past the end were loaded as zeros.
    padding = tl.where(bins == 0, tl.maximum(start + BLOCK - size, 0), 0)
    tl.atomic_add(counts + bins, found.to(tl.int64) - padding, sem="relaxed")


def custom_kernel(data):
    values, counts = data
    block = 8192
    count_bytes[(triton.cdiv(len(values), block),)](values, counts.zero_(), len(values), block)
    return counts
