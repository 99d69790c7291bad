"""What is read from a report's text, and the verdict on each of its numbers."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirror.reports.crosscheck.judging import judge
from mirror.reports.parsing.documents import read_document
from mirror.reports.parsing.numbers import Interval, read_number
from mirror.reports.parsing.tables import BadReport
from mirror.reports.stored import findings
from mirror.values.benchmarks import AttachedFile
from mirror.values.submissions import Submission

EXAMPLES = Path(__file__).parents[2] / "examples" / "reports"
PAGE = (EXAMPLES / "results.md").read_text(encoding="utf-8")
SHAPES = (EXAMPLES / "shapes.txt").read_text()
FILES = {path.name: path.read_text() for path in (EXAMPLES / "profiles").iterdir()}
LAYER_NORM = "layer_norm_cuda_gpu_kern_sum.csv"
ROCPROF = """\
"Name","Calls","TotalDurationNs","AverageNs","Percentage"
"scan_naive(int*, int) [clone .kd]",4,900007,225001,74.99995833368055
"scan_warp(int*, int) [clone .kd]",4,300003,75000,25.000041666319447
"""


def judged(text, files=None, gpu=None, unit=None):
    section = Submission("id", "local", "report", None, section=1, given_gpu=gpu, given_unit=unit)
    stored = [AttachedFile(name, content.encode(), 1) for name, content in (files or {}).items()]
    return judge(section, text.encode(), stored)


def problems(text, files=None, **flags):
    return [audit.problem for audit in findings("id", judged(text, files, **flags))]


def table(*rows):
    return "".join(f"| {row} |\n" for row in (rows[0], "---|---", *rows[1:]))


def last_statuses(text, files=None):
    return [row.figures[-1].status for row in judged(text, files).rows]


@pytest.mark.parametrize(
    ("printed", "inside", "outside"),
    [
        ("2.91x", [2.905, 2.9199], [2.9049, 2.92]),
        ("75,893", [75892.5, 75893.9], [75894]),
        ("1.3E+08", [1.25e8, 1.39e8], [1.4e8]),
        ("1.5 ± 0.1 ms", [0.00159], [1.5]),
    ],
)
def test_a_number_is_all_that_rounds_or_truncates_to_it(printed, inside, outside):
    interval = read_number(printed).interval
    assert [
        value for value in (*inside, *outside) if interval.meets(Interval(value, value))
    ] == inside


@pytest.mark.parametrize("text", ["~3x", ">10", "2-3 ms", "512x512", "1.2.3", "3 apples", "10+"])
def test_what_is_not_one_exact_number(text):
    assert read_number(text) is None


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("| 184.2 |", "| 184.3 |", "gives 184.235 µs as the average of softmax_naive"),
        ("| 184.2 | 61.5 |", "| 61.5 | 184.2 |", "as the average of softmax_naive"),
        ("**2.99x**", "3.00x", "in the cited files"),
        ("72.9", "23.5", "as the average of layer_norm_fused"),
        ("2,182", "3,482", "exceeds the stated peak"),
        ("50 calls", "51 calls", "as the calls of"),
        ("61,532 ns", "61,533 ns", "as the average of"),
        ("a 2.99x", "a 2.89x", "softmax_naive against softmax_fused"),
        ("\nFrom", "| gelu | - | 9.1 | - | - | - |\n\nFrom", "gelu cites no profiler file"),
        ("\nFrom", f"| gelu | - | 72.9 | - | - | {LAYER_NORM} |\n\nFrom", "the row at line 15"),
        ("(profiles/layer_", "(profiles/other_", "which is missing"),
    ],
)
def test_each_change_is_caught(old, new, found):
    assert problems(PAGE, FILES) == []
    assert found in problems(PAGE.replace(old, new), FILES)[0]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.upper().replace("SCAN_NAIVE", "scan_naive").replace("SCAN_W", "scan_w"),
        lambda text: "sep=;\n" + text.replace('",', '";').replace(",", ";").replace(".", ","),
        lambda text: text.replace("225001", '"225,001.00"').replace("\n", ",,\n") + ",,,,,,\n",
        lambda text: text.replace("900007", "9.00007E+05") + "Total,8,1200010,,100\n",
    ],
)
def test_a_file_that_a_spreadsheet_saved_reads_the_same(save):
    page = table("Kernel | Baseline (µs) | Ours (µs) | File", "scan | 225.0 | 75.0 | s.csv")
    assert judged(page, {"s.csv": save(ROCPROF)}).counts == {
        "traced": 2,
        "confirmed": 4,
        "not traced": 0,
        "contradicted": 0,
    }


@pytest.mark.parametrize(
    "text",
    [
        '"Name","Calls","TotalDurationNs","AverageNs","Percentage","MinNs","MaxNs","StdDev"\n'
        '"scan",3,3001,1000.333333,100.00,900,1100,0.00000000e+00\n',
        "Name,Calls,Duration (Nsec),Average (Nsec),Percent (Inc),Min (Nsec),Max (Nsec),Std_Dev\n"
        "scan,3,3001,1000.333,100.0,900,1100,8.5\n",
        "Processing [a.sqlite]...\nTime(%),Total Time (ns),Instances,Average,Minimum,Maximum,Name\n"
        "100.0,3001,3,1000.3,900,1100,scan\n",
        "Time (%),Total Time (us),Count,Avg (us),Operation\n100.0,3.001,3,1.0003,scan\n\n"
        "Total (MB),Count,Avg (MB),Operation\n6.0,3,2.0,scan\n",
    ],
)
def test_the_profilers_formats(text):
    benchmark = judged(text)
    [row] = benchmark.rows
    assert (row.label, row.seconds) == ("scan", pytest.approx(1.0003e-6, rel=1e-4))
    assert (benchmark.counts["confirmed"], benchmark.notes[1:]) == (2, ())


def test_a_profilers_file_is_checked_in_itself():
    assert "the total divided by 4" in problems(ROCPROF.replace("225001", "225003"))[0]
    assert "share of the file's totals" in problems(ROCPROF.replace("74.999", "74.899"))[0]
    assert problems(ROCPROF.rpartition('"scan_warp')[0]) == []


@pytest.mark.parametrize("content", ["", ROCPROF[:-25], ROCPROF[:-45]])
def test_a_cited_file_that_is_cut_short_is_a_finding(content):
    page = table("Kernel | Time (µs) | File", "scan_warp | 75.0 | s.csv")
    [problem] = problems(page, {"s.csv": content})
    assert "cites s.csv, which" in problem


def test_files_of_one_name_are_told_apart_by_their_folders():
    page = table(
        "Kernel | Time (µs) | File", "scan_warp | 75 | a/s.csv", "scan_warp | 75 | b/s.csv"
    )
    assert last_statuses(page, {"runs/b/s.csv": ROCPROF}) == ["not traced", "traced"]


def test_a_file_that_only_the_text_names():
    page = "Raw: [here](s.stats.csv)\n# Times\n" + table("Kernel | Time (µs)", "scan_warp | 75.0")
    files = {"s.stats.csv": ROCPROF}
    assert last_statuses(page, files) == ["traced"]
    assert len(problems(page)) == len(problems(page.replace("75.0", "76.0"), files)) == 1
    assert last_statuses(page + "| scan_warp (large) | 99.0 |\n", files) == ["traced", "not traced"]


@pytest.mark.parametrize(
    "rows",
    [
        (
            "Op | Torch (ms) | Triton (us) | Speedup",
            "a | 2.00 | 500 | 4.00x",
            "b | 3.00 | 600 | 5.00x",
        ),
        (
            "N | cuBLAS TFLOPS | Ours TFLOPS | Ratio",
            "64 | 10.0 | 8.00 | 0.80",
            "99 | 10.0 | 50.0 | 5.00",
        ),
        (
            "Step | ms | vs naive",
            "naive | 10.0 | 1.00x",
            "a | 4.00 | 2.50x",
            "b | 2.50 | 4.00x",
            "c | 2.00 | 5.00x",
        ),
        (
            "Step | GFLOPs/s | % of cuBLAS",
            "a | 10.0 | 2.50%",
            "b | 40.0 | 10.0%",
            "c | 20.0 | 5.00%",
            "cuBLAS | 400 | 100%",
        ),
        (
            "Op | Before (ms) | After (ms) | Speedup",
            "a | 1,00 | 2,00 | 2,00x slower",
            "b | 5,00 | 1,00 | 5,00x",
        ),
    ],
)
def test_a_ratio_is_found_by_its_numbers(rows):
    assert set(last_statuses(table(*rows))) == {"confirmed"}
    head, _, tail = table(*rows).replace("5,00x", "5.00x").rpartition("5.00")
    assert len(problems(f"{head}7{tail}")) == 1


@pytest.mark.parametrize(("size", "status"), [("{}", "confirmed"), ("n{}", "not traced")])
def test_a_reference_in_the_middle_of_each_group(size, status):
    rows = [
        f"{name} | {size.format(n)} | {time * n:.1f} | {time / 2:.3f}"
        for n in (10, 20, 30, 40)
        for name, time in (("a", 1), ("b", 2), ("c", 3), ("d", 4), ("e", 5))
    ]
    text = table("Op | N | ms | vs b", *rows)
    assert (last_statuses(text)[5], problems(text)) == (status, [])
    changed = text.replace("b | 10 | 20.0", "b | 10 | 21.0")
    assert len(problems(changed)) == (4 if status == "confirmed" else 0)


@pytest.mark.parametrize(
    ("rows", "statuses"),
    [
        (("Time (µs) | Wall (µs)", "scan_warp | 75.0 | 91.0"), ["traced", "not traced"]),
        (("Time (µs) | PyTorch (µs)", "scan_warp | 75.0 | 91.0"), ["traced", "not traced"]),
        (("Avg (µs) | p99 (µs)", "scan_warp | 75.0 | 91.0"), ["traced", "not traced"]),
        (("Time (µs)", "scan_warp | 300.0"), ["not traced"]),
        (("Avg (µs)", "scan_warp | 300.0"), ["contradicted"]),
        (("Total (µs)", "scan | 1200.0"), ["not traced"]),
        (("Total (µs)", "scan_warp | 1200.0"), ["contradicted"]),
        (("Thread count | Time (µs)", "scan_warp | 256 | 75.0"), ["traced"]),
        (("Count | Time (µs)", "scan_warp | 256 | 75.0"), ["contradicted", "traced"]),
        (("Optimized (µs)", "prefix sum | 225.0"), ["not traced"]),
        (("Time (µs)", "prefix sum | 75.0", "conv | 75.0"), ["not traced"] * 2),
        (("Time (µs)", "scan (1M) | 75.0", "scan (2M) | 75.0"), ["not traced"] * 2),
        (("Baseline (µs)", "scan | 225.0", "shuffled | 225.0"), ["traced"] * 2),
    ],
)
def test_a_file_speaks_only_for_the_cells_that_are_about_it(rows, statuses):
    page = table(f"Op | {rows[0]} | File", *(f"{row} | s.csv" for row in rows[1:]))
    found = judged(page, {"s.csv": ROCPROF}).rows
    assert [figure.status for row in found for figure in row.figures] == statuses


@pytest.mark.parametrize(
    "name",
    [
        "std::enable_if<!T2, void>::type lib::scan_warp<int>(T1)",
        "void lib::<unnamed>::scan_warp<(int)4>(T1)",
        "void (anonymous namespace)::scan_warp(int*)",
    ],
)
def test_a_kernels_name_is_found_in_its_signature(name):
    files = {"s.csv": ROCPROF.replace("scan_warp(int*, int) [clone .kd]", name)}
    page = table("Kernel | Time (µs) | File", "scan_warp | 225.0 | s.csv")
    assert problems(page, files)[0].endswith("as the average of scan_warp")


@pytest.mark.parametrize(
    ("said", "count"),
    [
        ("avg 75.0 us, down from an average of 91.0 us", 0),
        ("40x faster than the CPU", 0),
        ("4 calls after 3 calls of warm-up", 0),
        ("4 calls, avg 91.0 us, a 40x speedup", 2),
    ],
)
def test_prose_is_contradicted_only_where_it_lists_the_kernels_numbers(said, count):
    page = table("Kernel | Time (µs)", "scan_warp | 75.0") + f"\nFrom s.csv:\n- scan_warp: {said}\n"
    assert len(problems(page, {"s.csv": ROCPROF})) == count


def test_a_summary_of_someones_own_is_no_damaged_profile():
    page = "From [here](summary.csv)\n" + table("Op | ms", "a | 1.0")
    assert problems(page, {"summary.csv": "op,ms\na,1.0\n"}) == []


def test_a_ratio_of_something_else_is_unknown_and_not_wrong():
    text = table(
        "Op | Fwd (ms) | Bwd (ms) | Speedup vs CPU", "a | 1.0 | 2.0 | 31x", "b | 2.0 | 5.0 | 17x"
    )
    assert last_statuses(text) == ["not traced"] * 2
    assert (judged(text).kernel, judged(text).rows[0].seconds) == (None, None)


def test_a_mean_is_checked_and_is_no_row():
    rows = (
        "Op | Base (ms) | New (ms) | Speedup",
        "a | 2.00 | 1.00 | 2.00x",
        "b | 8.00 | 1.00 | 8.00x",
    )
    right = judged(table(*rows, "---|---", "**Geomean** | | | 4.00x"))
    assert (len(right.rows), right.mean_ratio, right.counts["confirmed"]) == (
        2,
        pytest.approx(4),
        3,
    )
    assert "geometric mean is 4x" in problems(table(*rows, "Geomean | | | 5.00x"))[0]


def test_the_peak_of_a_known_gpu():
    text = table("Op | Bandwidth", "copy | 2.5 TB/s", "L2 read | 4.1 TB/s", "requested | 9 TB/s")
    assert problems(text) == problems(text, gpu="NVIDIA RTX 4090") == []
    [problem] = problems(text, gpu="A100-SXM4-40GB")
    assert problems(f"Measured on 8x A100.\n{text}", gpu="A100") == []
    assert "copy" in problem and "exceeds 2.04 TB/s" in problem


@pytest.mark.parametrize(
    ("said", "gpu"),
    [
        ("Measured on an H100.", "NVIDIA H100"),
        ("GPU: NVIDIA H100 PCIe", "H100 PCIe"),
        ("Hardware: GeForce RTX 3060", "RTX 3060"),
        ("Results of Triton vs cuBLAS on an H100.", "NVIDIA H100"),
        ("Results are twice as good compared with an A100.", None),
        ("Measured on 8x A100.", None),
        ("An H100 has more memory.", None),
        ("Not tested on an H100.", None),
        ("Measured on an A100. An H100 is faster.", None),
    ],
)
def test_a_gpu_is_taken_only_where_it_is_stated(said, gpu):
    assert judged(f"Notes\n\n{said}\n\n" + table("Op | ms", "a | 1.0")).gpu == gpu


def test_what_is_said_of_one_table_does_not_hold_for_another():
    rows = table("Op | ms", "a | 1.0")
    text = f"# Results\n## Before\n{rows}\n## A100\nTriton 3.6\n{rows}\n## T4\n{rows}"
    found = [(section.gpu, section.toolchain) for section in read_document(text.encode()).sections]
    assert found == [(None, None), ("NVIDIA A100", "Triton 3.6"), ("NVIDIA T4", None)]
    assert judged(SHAPES.replace("triton 3.5", "times.txt")).toolchain is None


@pytest.mark.parametrize("old", [" 0.599", " 0.830"])
def test_a_bad_first_row_does_not_hide_its_table(old):
    document = read_document(SHAPES.replace(old, "").encode())
    assert [section.toolchain for section in document.sections] == ["triton 3.5", "triton 3.6"]
    assert (sum(len(section.rows) for section in document.sections), len(document.bad_lines)) == (
        5,
        1,
    )


@pytest.mark.parametrize("cell", ["`s.csv`", "[raw][1]", '<a href="raw/s.csv">raw</a>'])
def test_ways_to_cite(cell):
    page = table("Kernel | Time (µs) | File", f"scan_warp | 75.0 | {cell}") + "\n[1]: raw/s.csv\n"
    assert read_document(page.encode()).sections[0].rows[0].cites[0].endswith("s.csv")


def test_a_table_as_pandas_prints_it():
    text = "gemm:\n       M      N  cuBLAS  Triton\n0  256.0  512.0    4.00    5.00\n"
    assert judged(text).rows[0].shape == {"m": 256, "n": 512}
    assert [judged(text, unit=unit).mean_ratio for unit in (None, "ms", "TFLOPS")] == [
        None,
        0.8,
        1.25,
    ]


def test_code_and_prose_hold_no_table():
    text = "x = f(a)  # Kernel 1\ny = g(x)  # 2.5\nz = h(y)  # 3.5\n"
    text += "The time was low\nIt took 3 ms or so\n"
    assert not read_document(text.encode()).sections


PIECES = [
    *PAGE.splitlines(),
    *ROCPROF.splitlines(),
    *SHAPES.splitlines(),
]
NUMBERS = st.sampled_from(["0", "-1", "1e99", "1e-99", "0.0", "", "9" * 40, "1,5", "0x", "|", '"'])


@given(st.sampled_from([PAGE, ROCPROF, "\n".join(PIECES), *FILES.values()]), st.data())
def test_no_text_breaks_the_checks(text, data):
    for old in (
        "184.2",
        "61.5",
        "2.99",
        "50",
        "225001",
        "900007",
        ",4,",
        "0.0312",
        "0.599",
        "75.0",
    ):
        text = text.replace(old, data.draw(st.just(old) | NUMBERS))
    try:
        if read_document(text.encode()).sections:
            problems(text, FILES, unit="ms")
        problems(PAGE, dict.fromkeys(FILES, text))
    except BadReport:
        pass
