# SPDX-License-Identifier: Apache-2.0
"""vectoradd_v2: torch's own kernel, as a baseline."""

import torch


def custom_kernel(data):
    left, right, total = data
    return torch.add(left, right, out=total)
