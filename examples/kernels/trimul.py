# SPDX-License-Identifier: Apache-2.0
"""trimul: one product for all five projections, and one Triton pass to gate, mask and transpose."""

import torch
import triton
import triton.language as tl
from torch.nn.functional import layer_norm, linear

ORDER = ("left_proj", "right_proj", "left_gate", "right_gate", "out_gate")


@triton.jit
def gate(projected, mask, sides, pairs, HIDDEN: tl.constexpr, PAIRS: tl.constexpr):
    pair = tl.program_id(0) * PAIRS + tl.arange(0, PAIRS)[:, None]
    channel = tl.program_id(1) * HIDDEN + tl.arange(0, HIDDEN)[None, :]
    inside = pair < pairs
    value = projected + pair * 5 * HIDDEN + channel
    gated = tl.load(value, inside) * tl.sigmoid(tl.load(value + 2 * HIDDEN, inside))
    tl.store(sides + channel * pairs + pair, gated * tl.load(mask + pair, inside), inside)


def custom_kernel(data):
    x, mask, weights, config = data
    hidden, pairs = config["hidden_dim"], mask.numel()
    normed = layer_norm(x, x.shape[-1:], weights["norm.weight"], weights["norm.bias"])
    projected = linear(normed, torch.cat([weights[f"{name}.weight"] for name in ORDER]))
    sides = x.new_empty(2, hidden, *mask.shape)
    gate[(triton.cdiv(pairs, 32), 2)](projected, mask.float(), sides, pairs, hidden, 32)
    triangles = (sides[0] @ sides[1].mT).permute(1, 2, 3, 0)
    scale, shift = weights["to_out_norm.weight"], weights["to_out_norm.bias"]
    gated = layer_norm(triangles, (hidden,), scale, shift) * projected[..., -hidden:].sigmoid()
    return linear(gated, weights["to_out.weight"])
