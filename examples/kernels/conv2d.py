# SPDX-License-Identifier: Apache-2.0
"""conv2d_v2: cuDNN in full fp32. The board's tolerance leaves little room for another order."""

import torch


def custom_kernel(data):
    image, weights, _ = data
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        return torch.conv2d(image, weights)
