# SPDX-License-Identifier: Apache-2.0
"""vectoradd_v2 in inline CUDA. It leaves out torch's headers, and so compiles in seconds."""

import ctypes

from torch.utils.cpp_extension import load_inline

SOURCE = """
#include <cuda_fp16.h>

__global__ void add(const half* left, const half* right, half* total, long count) {
    long index = blockIdx.x * (long)blockDim.x + threadIdx.x;
    if (index < count) total[index] = __hadd(left[index], right[index]);
}

extern "C" void launch(const half* left, const half* right, half* total, long count) {
    add<<<(count + 511) / 512, 512>>>(left, right, total, count);
}
"""
LIBRARY = ctypes.CDLL(
    load_inline("add", "", SOURCE, is_python_module=False, no_implicit_headers=True)
)


def custom_kernel(data):
    pointers = (ctypes.c_void_p(tensor.data_ptr()) for tensor in data)
    LIBRARY.launch(*pointers, ctypes.c_long(data[2].numel()))
    return data[2]
