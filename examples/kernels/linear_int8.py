# SPDX-License-Identifier: Apache-2.0
#!POPCORN leaderboard linear_int8
"""linear_int8, tuned for an H100: widen the weights once in each call, then multiply in bf16.

Widening inside the product's loop repeats the work for every tile of rows, and keeps the tensor
cores from reading both operands straight from shared memory.
"""

import functools

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

COMPILED = {}


@triton.jit
def widen(narrow, wide, count, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = index < count
    tl.store(wide + index, tl.load(narrow + index, inside).to(tl.bfloat16), inside)


@triton.jit
def locate(tile, rows, columns, BAND: tl.constexpr):
    """Tiles are taken in bands of rows, so that those under way share their operands in L2."""
    top = tile // (BAND * columns) * BAND
    height = min(rows - top, BAND)
    within = tile % (BAND * columns)
    return top + within % height, within // height


@triton.jit
def multiply(
    activations,
    weights,
    product,
    m,
    n,
    k,
    PROGRAMS: tl.constexpr,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
    BAND: tl.constexpr,
):
    rows, columns = tl.cdiv(m, BLOCK_M), tl.cdiv(n, BLOCK_N)
    # A counter of its own lets one tile's store overlap the next one's first loads.
    finished = tl.program_id(0) - PROGRAMS
    for tile in tl.range(tl.program_id(0), rows * columns, PROGRAMS, flatten=True):
        row, column = locate(tile, rows, columns, BAND)
        total = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
        for step in range(tl.cdiv(k, BLOCK_K)):
            left = activations.load([row * BLOCK_M, step * BLOCK_K])
            right = weights.load([column * BLOCK_N, step * BLOCK_K])
            total = tl.dot(left, right.T, total)
        finished += PROGRAMS
        row, column = locate(finished, rows, columns, BAND)
        # Storing in halves frees enough shared memory for a fourth stage.
        halves = tl.reshape(total.to(tl.bfloat16), (BLOCK_M, 2, BLOCK_N // 2))
        first, second = tl.split(tl.permute(halves, (0, 2, 1)))
        product.store([row * BLOCK_M, column * BLOCK_N], first)
        product.store([row * BLOCK_M, column * BLOCK_N + BLOCK_N // 2], second)


@functools.cache
def processors():
    return torch.cuda.get_device_properties(0).multi_processor_count


def launch(kernel, programs, shape, *arguments, **options):
    """Triton looks up its compiled code on each launch, which outlasts a small product."""
    if compiled := COMPILED.get((kernel.fn, shape)):
        compiled[(programs, 1, 1)](*arguments)
    else:
        COMPILED[kernel.fn, shape] = kernel[(programs,)](*arguments, **options)


def custom_kernel(data):
    activations, narrow = data
    (m, k), n = activations.shape, narrow.shape[0]
    # Compiled code is specialised on these, and on nothing else that can differ between calls.
    shape = m, n, k, narrow.data_ptr() % 16
    weights = activations.new_empty(n, k)
    launch(widen, (n * k + 4095) // 4096, shape, narrow, weights, n * k, 4096, num_warps=8)
    product = activations.new_empty(m, n)
    tile_m, tile_n, tile_k, band = 128, 256, 64, 8
    launch(
        *(multiply, processors(), shape),
        TensorDescriptor(activations, [m, k], [k, 1], [tile_m, tile_k]),
        TensorDescriptor(weights, [n, k], [k, 1], [tile_n, tile_k]),
        TensorDescriptor(product, [m, n], [n, 1], [tile_m, tile_n // 2]),
        *(m, n, k, processors(), tile_m, tile_n, tile_k, band),
        num_warps=8,
        num_stages=4,
    )
    return product
