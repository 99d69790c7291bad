# SPDX-License-Identifier: Apache-2.0
"""sort_v2: torch's radix sort. Triton can sort only within one block."""


def custom_kernel(data):
    return data[0].sort().values
