"""The hardware's own instructions, apart from the plain matrix multiply."""

from mirror.analyzers.techniques.rules.rule import Rule, by_any, in_cuda, in_python, in_triton
from mirror.analyzers.techniques.rules.settings import above_one, launch_option, without_value
from mirror.analyzers.techniques.words import CLUSTER, WARP_ROLES, WordPatterns

GLUON = r"triton\.experimental\.gluon\.[\w.]*"
DESCRIPTORS = (
    r"triton\.[\w.]*(?:_tensor_descriptor|_experimental_descriptor_(?:load|store)"
    r"|TensorDescriptor(?:\.from_tensor)?)\(\)|helion\.Config\(indexing=tensor_descriptor\)"
)

WGMMA_WORDS = WordPatterns(
    python=rf"{GLUON}warpgroup_mma|cutlass\.cute\.nvgpu\.warpgroup\.Mma\w+|cutlass\.utils\.hopper_helpers\.make_trivial_tiled_mma",
    native=r"(?:\w+::)*(?:SM90_64x\w+|warpgroup_(?:arrive|commit_batch)|(?:ss|rs)_op_selector)",
    assembly=r"wgmma\..*",
)
TCGEN05_WORDS = WordPatterns(
    python=rf"cutlass\.cute\.nvgpu\.tcgen05\..*|{GLUON}tcgen05_\w+",
    native=r"(?:\w+::)*(?:SM100_(?:MMA|TMEM|UTCCP)_\w+|UMMA::.*|tcgen05_\w+)",
    assembly=r"tcgen05\..*",
)
MFMA_WORDS = WordPatterns(
    python=rf"{GLUON}\.mfma\w*",
    native=r"__builtin_amdgcn_s?mfma\w+|rocwmma::mma_sync",
    assembly=r"v_s?mfma\w+",
)

RULES = (
    Rule(
        "dot-scaled",
        "A block-scaled product by `tl.dot_scaled`.",
        WordPatterns(python=r"(?:triton|helion)\.language\.dot_scaled"),
        in_triton("tl.dot_scaled(x, x, 'e2m1', x, x, 'e2m1')", None),
        in_triton("if SCALED: tl.dot_scaled(x, x, 'e2m1', x, x, 'e2m1')", SCALED=False),
    ),
    Rule(
        "wgmma",
        "Hopper's warpgroup matrix multiply.",
        WGMMA_WORDS,
        in_cuda('asm volatile("{\\nwgmma.mma_async.sync.aligned.m64n8k16;}");', None),
        in_python("gl.nvidia.hopper.warpgroup_mma(data)", None),
        in_cuda('printf("no wgmma.fence here"); // wgmma.mma_async'),
    ),
    Rule(
        "tcgen05",
        "Blackwell's tensor cores and tensor memory.",
        TCGEN05_WORDS,
        in_cuda(
            "fence();", None, before='void fence() { asm("tcgen05.fence::before_thread_sync;"); }'
        ),
        in_python("cute.nvgpu.tcgen05.MmaMXF4NVF4Op(data)", None),
        in_cuda("", before='void unused() { asm("tcgen05.fence::before_thread_sync;"); }'),
        in_cuda('#if 0\nasm("tcgen05.fence::before_thread_sync;");\n#endif'),
    ),
    Rule(
        "mfma",
        "AMD's matrix cores, by a builtin, in assembly or through rocWMMA.",
        MFMA_WORDS,
        in_cuda("c = __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0);", None),
        in_cuda("int mfma_tiles = 2;"),
    ),
    Rule(
        "tma",
        "Bulk copies by the Tensor Memory Accelerator, including through Triton's descriptors.",
        WordPatterns(
            python=rf"{DESCRIPTORS}|{GLUON}\.tma\.\w+|cutlass\.cute\.nvgpu\.[\w.]*"
            r"(?:make_tiled_tma_atom\w*|CopyBulk\w+|tma_partition)",
            native=r"(?:\w+::)*(?:cuTensorMapEncode\w+|SM(?:90|100)_TMA_\w+|make_tma_\w+"
            r"|KernelTma\w+|cp_async_bulk\w*)",
            assembly=r"cp\.(?:reduce\.)?async\.bulk.*",
        ),
        in_cuda('asm("cp.async.bulk.tensor.2d.shared::cluster.global [%0];");', None),
        in_triton("tl.make_tensor_descriptor(x, [8], [1], [8])", None),
        in_cuda('asm("cp.async.cg.shared.global [%0], [%1], 16;");'),
    ),
    Rule(
        "async-copy",
        "Asynchronous copies from global to shared memory, other than the bulk copies of `tma`.",
        WordPatterns(
            python=rf"cutlass\.cute\.nvgpu\.cpasync\.CopyG2SOp|{GLUON}\.async_copy\.\w+",
            native=r"(?:\w+::)*(?:__pipeline_memcpy_async|memcpy_async|SM80_CP_ASYNC_\w+)"
            r"|cutlass::arch::cp_async\w*|__builtin_amdgcn_\w+_load_lds",
            assembly=r"cp\.async\.c[ag]\..*",
        ),
        in_cuda('asm("cp.async.cg.shared.global [%0], [%1], 16;");', None),
        in_cuda('asm("cp.async.bulk.shared::cluster.global [%0];");'),
    ),
    Rule(
        "mbarrier",
        "Barriers in shared memory, and named barriers.",
        WordPatterns(
            python=rf"{GLUON}\.mbarrier\.\w+|cutlass\.(?:cute\.arch\.mbarrier_\w+"
            r"|pipeline\.(?:NamedBarrier|Pipeline(?:Tma|Umma|Async)\w*))",
            native=r"(?:\w+::)*(?:Cluster(?:Transaction)?Barrier|NamedBarrier)(?:::\w+)?|cuda::barrier",
            assembly=r"mbarrier\..*|bar(?:rier)?\.(?:sync|arrive).*",
        ),
        in_cuda('asm("mbarrier.init.shared::cta.b64 [%0], 1;");', None),
        in_cuda("__syncthreads();"),
    ),
    Rule(
        "cluster",
        "Thread block clusters, or `num_ctas` above 1.",
        by_any(
            WordPatterns(
                python=rf"{CLUSTER}|cutlass\.cute\.arch\.cluster_(?:arrive\w*|wait)",
                native=r"__cluster_dims__|(?:cuda|CU_LAUNCH_ATTRIBUTE_)\w*(?i:cluster_?dimension)"
                r"|(?:\w+::)*(?:this_cluster|cluster_sync)",
                assembly=r"barrier\.cluster\..*|mapa\..*|.*\.multicast::cluster.*",
            ),
            without_value(above_one(launch_option("num_ctas"))),
        ),
        in_cuda("cg::this_cluster().sync();", None),
        in_triton("pass", None, num_ctas=2),
        in_python("kernel(data).launch(cluster=(2, 1, 1))", None),
        in_python("kernel(data).launch(cluster=(1, 1, 1))"),
        in_triton("pass", num_ctas=1),
        in_cuda("int cluster = find_eigenvalue_cluster();"),
    ),
    Rule(
        "warp-specialization",
        "Warps with different jobs: register reallocation, a specialised schedule, or code that "
        "names a producer, consumer, TMA or MMA warp.",
        WordPatterns(
            python=rf"{WARP_ROLES}|warp_specialize=True|num_consumer_groups=[1-9]|{GLUON}\.warp_specialize"
            r"|cutlass\.cute\.arch\.(?:warpgroup_reg_(?:de)?alloc|setmaxregister_\w+)"
            r"|tilelang\.language\.ws",
            native=r"(?:\w+::)*(?:\w+WarpSpecialized\w*|warpgroup_reg_(?:de)?alloc)"
            r"|(?i:\w*(?:(?:producer|consumer|tma|mma)_?warp|is_?(?:producer|consumer))\w*)",
            assembly=r"setmaxnreg\..*",
        ),
        in_cuda('asm("setmaxnreg.dec.sync.aligned.u32 40;");', None),
        in_triton("for i in tl.range(8, warp_specialize=True): pass", None),
        in_python("if warp_idx == self.tma_warp_id: pass", None),
        in_triton("for i in tl.range(8, warp_specialize=False): pass"),
    ),
    Rule(
        "shuffles",
        "Exchanges between the lanes of a warp.",
        WordPatterns(
            python=r"cutlass\.cute\.arch\.(?:shuffle_sync\w*|warp_reduction\w*)",
            native=r"__shfl\w*|__reduce_\w+_sync|__builtin_amdgcn_(?:ds_b?permute|ds_swizzle|\w+_dpp)",
            assembly=r"shfl\..*|redux\..*|ds_b?permute\w+",
        ),
        in_cuda("x += __shfl_xor_sync(~0u, x, 16);", None),
        in_python("aiter.shuffle_weight(data)"),
    ),
    Rule(
        "atomics",
        "Atomic updates of memory.",
        WordPatterns(
            python=r"[\w.]*(?:language|cute\.arch)\.atomic_\w+",
            native=r"(?:unsafeA|a)tomic(?:Add|Sub|Exch|Min|Max|Inc|Dec|CAS|And|Or|Xor)\w*"
            r"|cuda::atomic\w*|__hip_atomic_\w+|__builtin_amdgcn_\w*atomic\w+",
            assembly=r"(?:atom|red)\..*|(?:global|buffer)_atomic\w+",
        ),
        in_cuda("atomicAdd(total, x);", None),
        in_triton("if PARTS > 1: tl.atomic_add(x, 1)", None, PARTS=4),
        in_triton("if PARTS > 1: tl.atomic_add(x, 1)", PARTS=1),
    ),
    Rule(
        "inline-ptx",
        "PTX in an `asm` statement or in a kernel language's inline assembly.",
        WordPatterns(assembly=r"\w+\..*"),
        in_cuda('asm("ex2.approx.f32 %0, %1;");', None),
        in_triton("tl.inline_asm_elementwise('tanh.approx.f32 $0, $1;', '=r,r', [x])", None),
        in_cuda('asm volatile("" ::: "memory");'),
    ),
    Rule(
        "inline-gcn",
        "AMD GPU assembly in an `asm` statement or in a kernel language's inline assembly.",
        WordPatterns(assembly=r"\w+"),
        in_cuda('asm volatile("s_waitcnt vmcnt(0)");', None),
        in_cuda('asm("ex2.approx.f32 %0, %1;");'),
    ),
)
