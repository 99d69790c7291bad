# SPDX-License-Identifier: Apache-2.0
"""grayscale_v2: each program weighs the three channels of a run of pixels."""

import triton
import triton.language as tl


@triton.jit
def to_luma(image, luma, pixels, BLOCK: tl.constexpr):
    pixel = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = pixel < pixels
    red = image + 3 * pixel
    weighed = 0.2989 * tl.load(red, inside) + 0.587 * tl.load(red + 1, inside)
    tl.store(luma + pixel, weighed + 0.114 * tl.load(red + 2, inside), inside)


def custom_kernel(data):
    image, luma = data
    block = 1024
    to_luma[(triton.cdiv(luma.numel(), block),)](image, luma, luma.numel(), block, num_warps=8)
    return luma
