"""What the host code hands over to a compiler, the driver or a library."""

from mirror.analyzers.techniques.rules.rule import Example, Rule, in_cuda, in_python
from mirror.analyzers.techniques.words import WordPatterns

RULES = (
    Rule(
        "torch-compile",
        "`torch.compile`, as a call or a decorator.",
        WordPatterns(python=r"torch\.compile"),
        Example("@torch.compile(mode='max-autotune')\ndef custom_kernel(data): ...", (None,)),
        Example("unused = torch.compile(abs)\ndef custom_kernel(data): ..."),
        Example("FAST = False\ndef custom_kernel(data):\n    if FAST: torch.compile(abs)(data)"),
    ),
    Rule(
        "cuda-graphs",
        "Launches that are captured and replayed, by hand or by a mode of `torch.compile`.",
        WordPatterns(
            python=r"torch\.cuda\.(?:CUDAGraph|graph|make_graphed_callables)\(\)"
            r"|torch\.compile\(mode=(?:reduce-overhead|max-autotune)\)",
            native=r"(?:cuda|hip|cu)GraphLaunch",
        ),
        in_python("with torch.cuda.graph(torch.cuda.CUDAGraph()): pass", None),
        in_python("torch.compile(abs, mode='max-autotune-no-cudagraphs')"),
    ),
    Rule(
        "library",
        "A call into a kernel library, such as `cublas`, `cub`, `cutlass` or `aiter`.",
        WordPatterns(
            python=r"(aiter|flashinfer|flash_attn|deep_gemm|cuequivariance_torch|nvmath|vllm)\.[\w.]+\(\)",
            native=r"(cublas|cusolver|cusparse|cudnn|cufft|hipblas)[A-Z]\w*(?<!_t)|(rocblas)_\w+"
            r"|(cub|hipcub|rocprim|thrust|cutlass|ck|ck_tile|rocwmma)::.*",
        ),
        in_cuda("cub::BlockScan<int, 128>().Sum(x); cublasLtMatmul(h);", "cub", "cublas"),
        in_python("aiter.gemm_a4w4(data)", "aiter"),
        in_cuda("", before="#include <cub/cub.cuh>\n#include <cublas_v2.h>"),
    ),
)
