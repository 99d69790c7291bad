"""Libraries that a kernel may honestly import, and how to get each."""

import sys

# Installed under the name that they are imported by.
_SAME_NAME = """
    accelerate amdsmi bitsandbytes causal_conv1d cffi click cloudpickle cuequivariance
    cuequivariance_torch datasets deepspeed diffusers dill einops einx fbgemm_gpu filelock
    flash_attn flashinfer_bench flax flydsl fsspec gemlite h5py helion hidet jax jaxlib jaxtyping
    jinja2 joblib keras kernels liger_kernel llvmlite loguru mako mamba_ssm matplotlib ml_dtypes
    mpi4py mpmath natten networkx ninja numba numexpr numpy nvtx omegaconf onnx onnxruntime
    opt_einsum packaging pandas peft pip polars psutil pyarrow pybind11 pycuda pydantic pykeops
    pyopencl pytest requests rich safetensors sageattention scipy seaborn setuptools sgl_kernel
    sglang six sympy tabulate taichi tensorflow tensorrt tensorrt_llm tilelang tilus timm tinygrad
    tokenizers torch torch_geometric torch_scatter torch_tensorrt torchao torchaudio torchvision
    tqdm transformer_engine transformers triton typing_extensions vllm wheel xformers
"""
_ON_PYPI = {
    **{name: name.replace("_", "-") for name in _SAME_NAME.split()},
    "Cython": "cython",
    "PIL": "pillow",
    "cuda": "cuda-python",
    "cuda.bindings": "cuda-bindings",
    "cuda.cccl": "cuda-cccl",
    "cuda.compute": "cuda-cccl",
    "cuda.coop": "cuda-cccl",
    "cuda.core": "cuda-core",
    "cuda.pathfinder": "cuda-pathfinder",
    "cuda.tile": "cuda-tile",
    "cudnn": "nvidia-cudnn-frontend",
    "cupti": "cupti-python",
    "cupy": "cupy-cuda12x or cupy-cuda13x",
    "cupy_backends": "cupy-cuda12x or cupy-cuda13x",
    "cupyx": "cupy-cuda12x or cupy-cuda13x",
    "cuquantum": "cuquantum-python",
    "cutlass": "nvidia-cutlass-dsl",
    "cutlass_cppgen": "nvidia-cutlass",
    "cutlass_library": "nvidia-cutlass",
    "cv2": "opencv-python",
    "fla": "flash-linear-attention",
    "flashinfer": "flashinfer-python",
    "max": "modular",
    "mojo": "modular",
    "nccl": "nccl4py",
    "nvidia": "a CUDA build of torch",
    "nvmath": "nvmath-python",
    "nvshmem": "nvshmem4py-cu12 or nvshmem4py-cu13",
    "pkg_resources": "setuptools<81",
    "pynvml": "nvidia-ml-py",
    "quack": "quack-kernels",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "thunder": "lightning-thunder",
    "tvm": "apache-tvm",
    "tvm_ffi": "apache-tvm-ffi",
    "warp": "warp-lang",
    "yaml": "pyyaml",
}
# Their makers publish these as source. A package of the same name on PyPI may be a stranger's.
_ON_GITHUB = {
    "aiter": "ROCm/aiter",
    "apex": "NVIDIA/apex",
    "deep_ep": "deepseek-ai/DeepEP",
    "deep_gemm": "deepseek-ai/DeepGEMM",
    "flash_attn_interface": "Dao-AILab/flash-attention",
    "flash_mla": "deepseek-ai/FlashMLA",
    "hip": "ROCm/hip-python",
    "iris": "ROCm/iris",
    "thunderkittens": "HazyResearch/ThunderKittens",
    "triton.language.extra.tlx": "facebookexperimental/triton",
    "triton_dist": "ByteDance-Seed/Triton-distributed",
    "triton_kernels": "triton-lang/triton",
    "tritonbench": "meta-pytorch/tritonbench",
}
_STANDARD = {
    "Python 3.11 or older": "asynchat asyncore distutils imp smtpd",
    "Python 3.12 or older": "aifc audioop cgi cgitb chunk crypt imghdr lib2to3 mailcap nis nntplib"
    " ossaudiodev pipes sndhdr spwd sunau telnetlib uu xdrlib",
    "Python 3.14 or older": "sre_compile sre_constants sre_parse",
    "Python 3.14 or newer": "annotationlib compression",
    "Python 3.15 or newer": "profiling",
}

#: By the name that is imported.
WHAT_TO_INSTALL = {
    **dict.fromkeys(sys.stdlib_module_names, "a Python that has this part of the standard library"),
    **{name: python for python, names in _STANDARD.items() for name in names.split()},
    **{name: f"it from github.com/{repository}" for name, repository in _ON_GITHUB.items()},
    **_ON_PYPI,
}
