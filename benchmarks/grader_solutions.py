"""Right solutions to some of KernelBench's level 1, each with a tuning of its own."""

from itertools import cycle, islice

# By the problem's number: an element of the answer, from `x` of its last input and `w` of its
# first. `tanh(u)` is `2 / (1 + exp(-2 u)) - 1`, which leaves GELU this form.
ELEMENTS = {
    12: "w * x",
    19: "{max}(x, 0.0{f})",
    88: "x / (1 + {exp}(-1.5957691216{f} * (x + 0.044715{f} * x * x * x)))",
}

_TRITON = """
import torch
import triton
import triton.language as tl

@triton.jit
def kernel(first, last, answer, count, columns, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = index < count
    x, w = tl.load(last + index, inside), tl.load(first + index // columns, inside)
    tl.store(answer + index, {element}, inside)

class ModelNew(torch.nn.Module):
    def forward(self, *inputs):
        x = inputs[-1]
        answer, grid = torch.empty_like(x), (triton.cdiv(x.numel(), {block}),)
        kernel[grid](inputs[0], x, answer, x.numel(), x.shape[-1], {block})
        return answer
"""

_CUDA = '''
import torch
from torch.utils.cpp_extension import load_inline

DECLARATION = "void run(long first, long last, long answer, int count, int columns, long stream)"
SOURCE = """
#include <cuda_runtime.h>

__global__ void kernel(const float* first, const float* last, float* answer, int count, int columns)
{{
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= count) return;
    float x = last[index], w = first[index / columns];
    answer[index] = {element};
}}

%s
{{
    kernel<<<(count - 1) / {block} + 1, {block}, 0, (cudaStream_t)stream>>>(
        (float*)first, (float*)last, (float*)answer, count, columns);
}}
"""
extension = load_inline(
    "solution",
    cpp_sources=f"#include <pybind11/pybind11.h>\\n{{DECLARATION}};",
    cuda_sources=SOURCE % DECLARATION,
    functions=["run"],
    with_pytorch_error_handling=False,
    no_implicit_headers={lean},
)

class ModelNew(torch.nn.Module):
    def forward(self, *inputs):
        x = inputs[-1]
        answer, stream = torch.empty_like(x), torch.cuda.current_stream().cuda_stream
        addresses = (tensor.data_ptr() for tensor in (inputs[0], x, answer))
        extension.run(*addresses, x.numel(), x.shape[-1], stream)
        return answer
'''


def solutions(problem: int, backend: str, count: int, *, lean: bool = False) -> list[str]:
    """No two are equal. With `lean`, CUDA is compiled without torch's headers."""
    template, words = {
        "triton": (_TRITON, {"max": "tl.maximum", "exp": "tl.exp", "f": ""}),
        "cuda": (_CUDA, {"max": "fmaxf", "exp": "expf", "f": "f"}),
    }[backend]
    element = ELEMENTS[problem].format(**words)
    return [
        f"# Sample {sample}" + template.format(element=element, block=block, lean=lean)
        for sample, block in enumerate(islice(cycle((1024, 512, 256)), count))
    ]
