"""How a kernel lays out, moves and caches its data."""

from mirror.analyzers.techniques.rules.instructions import DESCRIPTORS, GLUON
from mirror.analyzers.techniques.rules.rule import Rule, in_cuda, in_python, in_triton
from mirror.analyzers.techniques.words import WordPatterns

RULES = (
    Rule(
        "shared-memory",
        "Shared memory that the author manages. Triton's own use of it does not count.",
        WordPatterns(
            python=r"cutlass\.(?:utils\.SmemAllocator|cute\.arch\.(?:alloc|get_dyn)_smem)"
            rf"|tilelang\.language\.alloc_shared|{GLUON}\.allocate_shared_memory",
            native=r"__shared__",
        ),
        in_cuda("__shared__ float tile[32];", None),
        in_python("T.alloc_shared((64, 64), 'float16')", None),
        in_cuda("/* __shared__ float tile[32]; */ int smem_bytes = 0;"),
    ),
    Rule(
        "large-smem",
        "Opting in to more dynamic shared memory than the default.",
        WordPatterns(
            python=r"[\w.]*MAX_DYNAMIC_SHARED_SIZE_BYTES",
            native=r"(?:cuda|hip)FuncAttributeMaxDynamicSharedMemorySize"
            r"|CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES",
        ),
        in_cuda("cudaFuncSetAttribute(f, cudaFuncAttributeMaxDynamicSharedMemorySize, n);", None),
        in_cuda("extern __shared__ float tile[];"),
    ),
    Rule(
        "vector-width",
        "A packed type, or the width of a vector load or store in PTX.",
        WordPatterns(
            native=r"(?:__(?:nv_)?)?((?:float|double|half|bfloat16|u?(?:int|char|short|longlong))[24])",
            assembly=r"(?:ld|st)\.global\.(?:.*\.)?(v[248])\..*",
        ),
        in_cuda("float4 v = reinterpret_cast<const float4*>(x)[i];", "float4"),
        in_cuda('asm("ld.global.nc.v4.f32 {%0, %1, %2, %3}, [%4];");', "v4"),
        in_cuda("float v4 = x[i]; // float4 was slower"),
    ),
    Rule(
        "block-pointers",
        "Triton's block pointers.",
        WordPatterns(
            python=r"triton\.language\.make_block_ptr|helion\.Config\(indexing=block_ptr\)"
        ),
        in_triton("tl.make_block_ptr(x, (8,), (1,), (0,), (8,), (0,))", None),
        in_triton("block_ptr = x + tl.arange(0, 8)"),
    ),
    Rule(
        "tensor-descriptors",
        "Triton's tensor descriptors, made on the host or in the kernel.",
        WordPatterns(python=DESCRIPTORS),
        in_triton("tl.make_tensor_descriptor(x, [8], [1], [8])", None),
        in_python("helion.Config(indexing=['pointer', 'tensor_descriptor'])", None),
        in_python("helion.Config(indexing='pointer')"),
    ),
    Rule(
        "cache-hint",
        "A cache modifier, an eviction policy, or a load or store that implies one.",
        WordPatterns(
            python=r"cache_modifier=(\.\w+)|eviction_policy=(evict_\w+)|load_eviction_policies=(\w+)",
            native=r"(__(?:ld(?:g|c[agsv]|lu)|st(?:c[gs]|w[bt])))|__builtin_(nontemporal)_\w+",
            assembly=r"(?:ld|st|cp|createpolicy)\..*::(evict_\w+?|no_allocate|cache_hint)\b.*"
            r"|(?:ld|st)\.global(\.(?:nc|c[gsv]|lu|wt))\..*",
        ),
        in_triton(
            "tl.load(x, cache_modifier='.cg', eviction_policy='evict_last')", ".cg", "evict_last"
        ),
        in_cuda("float v = __ldg(x);", "__ldg"),
        in_triton("tl.load(x, cache_modifier='')"),
    ),
    Rule(
        "swizzle",
        "A swizzled order of tiles, or a swizzled layout of shared memory.",
        WordPatterns(
            python=r"triton\.language\.swizzle2d|tilelang\.[\w.]*(?:use_swizzle|make_swizzled_layout)"
            rf"|cutlass\.cute\.make_swizzle|{GLUON}\.SwizzledSharedLayout",
            native=r"(?:\w+::)*(?:Swizzle|\w+ThreadblockSwizzle|Layout_\w+_SW\d+_Atom)"
            r"|CU_TENSOR_MAP_SWIZZLE_\d+B\w*",
        ),
        in_triton("m, n = tl.swizzle2d(x, x, 8, 8, 4)", None),
        in_cuda("encode(CU_TENSOR_MAP_SWIZZLE_NONE);"),
    ),
    Rule(
        "fp8",
        "An 8-bit floating-point type, other than the E8M0 of scales.",
        WordPatterns(
            python=r"[\w.]*\.(?:(?i:float8_?e[45]\w*)|fp8)|[\w.]*dot_scaled\('e[45]m[23]'\)",
            native=r"(?:\w+::)*(?:__(?:nv|hip)_fp8(?!\w*e8m0)\w*|__NV_E[45]M[23]|float_u?e[45]m[23]_t"
            r"|k?Float8_e[45]\w+|CUDA_R_8F_U?E[45]M[23]|__builtin_amdgcn_\w+_[fb][pf]8\w*)",
            assembly=r".*(?:e4m3|e5m2|_fp8|_bf8).*",
        ),
        in_python("data.to(torch.float8_e4m3fn)", None),
        in_cuda("__nv_fp8_e4m3 scale;", None),
        in_python("fp8_speedup = data.view(torch.float8_e8m0fnu)"),
    ),
    Rule(
        "fp4",
        "A 4-bit floating-point type, or a library's function for one.",
        WordPatterns(
            python=r"[\w.]*\.(?:(?i:float4_?e2m1\w*)|fp4x2)|[\w.]*dot_scaled\('e2m1'\)"
            r"|aiter\.[\w.]*(?:fp4|a4w4)\w*\(\)",
            native=r"(?:\w+::)*(?:__(?:nv|hip)_fp4\w*|__NV_E2M1|float_e2m1_t|CUDA_R_4F_E2M1"
            r"|__builtin_amdgcn_\w+_fp4\w*)",
            assembly=r".*(?:e2m1|mxf4|_fp4).*",
        ),
        in_triton("tl.dot_scaled(x, x, 'e2m1', x, x, 'e2m1')", None),
        in_cuda('asm("cvt.rn.f16x2.e2m1x2 %0, b;");', None),
        in_cuda("float4 nvfp4_block;"),
    ),
)
