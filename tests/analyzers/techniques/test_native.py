"""CUDA inside Python strings: which of it is live, and which line of the file is cited."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirror.analyzers.techniques import find_techniques

SOURCE = """#include <cuda_runtime.h>
__global__ void kernel() { atomicAdd(x, 1); }
__global__ void spare() { __shfl_sync(0, x, 0); }
void run() { kernel<<<1, 1>>>(); }
void run_spare() { spare<<<1, 1>>>(); }
"""
BINDINGS = 'PYBIND11_MODULE(m, m) { m.def("go", &run); m.def("go_spare", &run_spare); }'
EXPORTS = "functions=['run', 'run_spare']"


def found(source):
    report = find_techniques(source.encode())
    assert report.problem is None
    return {(technique.name, technique.value): technique for technique in report.techniques}


def file(cuda, call="module.run()", options=EXPORTS):
    return (
        f"CUDA = '''{cuda}'''\nmodule = load_inline('m', '', CUDA, {options})\n"
        f"def custom_kernel(data): {call}\n"
    )


@pytest.mark.parametrize(
    ("source", "names"),
    [
        (file(SOURCE), ["atomics"]),
        (file(SOURCE, "pass"), []),
        (
            file(SOURCE.replace("void kernel", "__attribute__((size(1, 2))) void kernel")),
            ["atomics"],
        ),
        (file(SOURCE.replace("atomicAdd(x, 1)", "float spare = 0")), []),
        (file(SOURCE, "module.run(); model.run_spare()", "functions=['run']"), ["atomics"]),
        (f"CUDA = '''{SOURCE}'''\n" + file("__global__ void run() { x = 1; }"), []),
        (file(SOURCE, "print('module.run_spare()'); module.run()"), ["atomics"]),
        (file(SOURCE, "getattr(module, data.name)()"), ["shuffles", "atomics"]),
        (file(SOURCE + BINDINGS, "module.go_spare()", ""), ["shuffles"]),
        (file(f"namespace a {{ {SOURCE} }}", "compile(CUDA).function('spare')", ""), ["shuffles"]),
        (file(SOURCE.replace("atomicAdd(x, 1)", "ADD(x)") + "#define ADD atomicAdd"), ["atomics"]),
        (file("#define FAST 0\n#if FAST\n" + SOURCE + "#else\nvoid run() {}\n#endif"), []),
        (file("#if __CUDA_ARCH__ >= 900\n" + SOURCE + "#else\nvoid run() {}\n#endif"), ["atomics"]),
        (f"'''{SOURCE}'''\ndef custom_kernel(data): data.run()", []),
    ],
)
def test_only_what_python_calls_is_live(source, names):
    assert [name for name, _ in found(source)] == names


@pytest.mark.parametrize(
    "written",
    [
        "'''// atomicAdd is slow\n__global__ void run() {\n  atomicAdd(x, 1);\n}'''",
        "('// atomicAdd is slow\\n'\n'__global__ void run() {\\n\\n\\n'\n'  atomicAdd(x, 1); }')",
        "f'''// {A} atomicAdd\\n\\n\n__global__ void run() {{ {B};\n  atomicAdd(x, 1); }}'''",
        "'''\\\n__global__ void run() { \\\n  atomicAdd(x, 1); }'''",
    ],
)
def test_the_line_of_the_python_file_is_cited(written):
    technique = found(f"\nCUDA = {written}\ndef custom_kernel(data): build(CUDA).run()")
    assert technique["atomics", None].line == 4


@pytest.mark.parametrize(
    ("before", "signature", "options", "values"),
    [
        ("#define STAGES 3", "", "", [3]),
        ("#define STAGES 3\n#undef STAGES\n#define STAGES 4", "", "", []),
        ("#ifndef STAGES\n#define STAGES 3\n#endif", "", "flags=['-DSTAGES=5']", []),
        ("constexpr int STAGES = 3;", "template <int STAGES = 2>", "", []),
        ("#define STAGES 3", "", "x=CUDA.replace('STAGES 3', 'STAGES 4')", []),
        ("constexpr int STAGES = 3 * 2;", "", "", []),
        ("// constexpr int STAGES = 3;", "", "", []),
    ],
)
def test_a_constant_counts_only_if_the_kernel_reads_that_value(before, signature, options, values):
    cuda = f"{before}\n{signature} __global__ void run() {{ step %= STAGES; }}"
    assert [value for _, value in found(file(cuda, options=options))] == values


PIECES = ["{", "}", ";", '"', "/*", "*/", "//", "\n", "\\", "#if 0", "#else", "#endif", "#define "]
PIECES += ["asm(", "run", "(", ")", " __shared__ ", "namespace ", "const int STAGES = 2;", 'R"(']


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_is_read_and_its_citations_hold(text):
    cuda = f"__global__ void other();\n{text}\n".replace("\\", "\\\\")
    for (name, value), technique in found(file(cuda, options="")).items():
        assert {"shared-memory": "__shared__", "stages": str(value)}[name] in technique.text
