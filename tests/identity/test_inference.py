"""Which board a file's place suggests, and which files are submissions at all."""

import time

import pytest

from mirror.identity.inference import infer_board
from mirror.identity.outline import Inputs, Outline
from mirror.identity.tasks import TASKS
from mirror.ingest.locations.kernel_files import is_wanted
from mirror.kernels.problems.boards import BOARDS
from mirror.readers.directives import named_board

OPAQUE = "def custom_kernel(data):\n    return extension.run(data)\n"


def taking(count, comment=""):
    names = ", ".join(f"x{index}" for index in range(count))
    first = f"{names} = data" if count > 1 else "x0 = data.contiguous()"
    return f"# {comment}\ndef custom_kernel(data):\n    {first}\n    return x0\n"


def infer(path, source, location="/home/someone/work", task=None):
    tasks = {f"{path.partition('/')[0]}/task.yml": task and task.encode()}
    found = infer_board(source.encode(), path, location, tasks.get)
    return found and found.board


def test_every_board_can_be_inferred():
    assert TASKS.keys() == BOARDS.keys()
    for name, task in TASKS.items():
        assert infer(f"{name}/submission.py", taking(task.inputs or 1)) == name


@pytest.mark.parametrize(
    ("path", "source", "board"),
    [
        ("problems/pmpp_v2/sort_py/submission.py", OPAQUE, "sort_v2"),
        ("problems/pmpp/sort_py/submission.py", OPAQUE, "sort"),
        ("problems/pmpp_v2/vectoradd_py/old.py", taking(2), "vectoradd"),
        ("vectoradd/runs/3/best.py", taking(3), "vectoradd_v2"),
        ("vectoradd/a.py", "def custom_kernel(d):\n    return d[0] + d[1]\n", "vectoradd_v2"),
        ("vectoradd_v2/a.py", OPAQUE, "vectoradd_v2"),
        ("vectoradd/a.py", OPAQUE, None),
        ("matmul_v2.py", taking(2), "matmul"),
        ("Grayscale-Kernel/a.py", taking(1), "grayscale"),
        ("problems/amd/moe/submission.py", OPAQUE, "amd-mixture-of-experts"),
        ("trimul/matmul.py", taking(4), "trimul"),
        ("nvfp4_gemv/nvfp4_gemm.py", taking(7), "nvfp4_gemm"),
        ("modal_nvfp4_dual_gemm/a.py", taking(10), "modal_nvfp4_dual_gemm"),
        ("mla/a.py", taking(5), "amd-mixed-mla"),
        ("mla/a.py", taking(3, "kv_cache"), "amd-mla-decode"),
        # Each of these would be a guess.
        ("mla/a.py", taking(3), None),
        ("trimul/a.py", taking(3), None),
        ("trimul/a.py", "def custom_kernel(x, mask):\n    return x\n", None),
        ("trimul/nvfp4_gemv/a.py", taking(4), None),
        ("batched_matmul/a.py", taking(2), None),
        ("vectoradd_bf16/a.py", taking(3), None),
        ("vectoradd_and_grayscale/a.py", taking(2), None),
        ("gemm/a.py", "def custom_kernel(d):\n    return d[0] @ d[1]\n", None),
        ("cholesky/a.py", OPAQUE, None),
        ("examples/identity_py/a.py", OPAQUE, None),
        ("nvfp4_gemm/a.py", taking(7, "my gemv"), None),
        ("fp8-mm/a.py", taking(5, "mxfp4"), None),
        ("resorted/a.py", taking(1), None),
    ],
)
def test_a_path_proposes_a_board_and_the_kernel_must_fit_it(path, source, board):
    assert infer(path, source) == board


@pytest.mark.parametrize(
    ("path", "source", "board"),
    [
        ("a.py", OPAQUE, "trimul"),
        ("runs/a.py", taking(4), "trimul"),
        ("softmax/a.py", OPAQUE, None),
        ("grayscale/a.py", taking(2), "grayscale_v2"),
    ],
)
def test_the_repositorys_name_comes_last(path, source, board):
    assert infer(path, source, "https://example.org/someone/trimul-tuner.git") == board


@pytest.mark.parametrize(
    ("path", "task", "source", "board"),
    [
        ("mine/runs/a.py", "# name: trimul\n", OPAQUE, "trimul"),
        ("mine/a.py", '\ufeffname: "trimul"\r\n', OPAQUE, "trimul"),
        ("mine/a.py", "# name: vectorsum-cuda-inline\n", taking(2), "vectorsum_v2"),
        ("mine/a.py", "description: |\n  Turn RGB to grayscale.\n", taking(1), "grayscale"),
        ("mine/a.py", "# name: mla-py\ntests:\n- {kvseqlen: 8}\n", OPAQUE, "amd-mixed-mla"),
        ("mine/a.py", "# name: trimul\ntests:\n- {rows: 8}\n", taking(4), None),
        ("mine/a.py", "files: []\rname: trimul\r", OPAQUE, "trimul"),
        ("mine/a.py", "# name: softmax\n", taking(1), None),
        ("eigh_v2/a.py", "# name: eigh_v2\nfiles: ['@SUBMISSION@']", taking(1), "eigh_v2"),
        ("sort_py/a.py", "files: ['@SUBMISSION@']\ntests:\n- {keys: 8}", taking(1), None),
        ("gemm-rs/a.py", "files: ['@SUBMISSION@']\ntests:\n- {m: 8}", taking(3), None),
    ],
)
def test_a_task_file_names_the_board_or_rules_ours_out(path, task, source, board):
    assert infer(path, source, "/somewhere/cholesky-attempts-eigh", task) == board


@pytest.mark.parametrize(
    ("body", "inputs"),
    [
        ("(a,  # first\n b,\n c,\n) = data", Inputs(3, 3)),
        ("(a, b), (c, d), e = data", Inputs(3, 3)),
        ("a, b, *rest = data", Inputs(2)),
        ('"""a, b = data"""\n    data, out = data; n = data.numel()', Inputs(2, 2)),
        ("return data[0] + data[2]", Inputs(3)),
        ("return torch.sort(data)[0]", Inputs(1, 1)),
        ("data = data[0]\n    return data.sum()", Inputs(2)),
        ("if isinstance(data, tuple):\n        data, _ = data", Inputs()),
        ("return helper(data)\ndef helper(pair):\n    a, b = pair", Inputs(2, 2)),
        ("return custom_kernel(data)", Inputs()),
    ],
)
def test_inputs_are_counted_without_a_parser(body, inputs):
    source = f"def custom_kernel(data: tuple[A, B]) -> C:\n    {body}\n"
    for text in (source, source.replace("\n", "\r\n")):
        assert Outline(text.encode()).inputs("custom_kernel") == inputs


@pytest.mark.parametrize(
    ("source", "is_submission"),
    [
        (f'PROMPT = """Improve this:\n{OPAQUE}"""\n', False),
        (f"PROMPT = f'''It\\'s {{slow}}:\n{OPAQUE}'''\n", False),
        ("def grade(module):\n    custom_kernel = module.custom_kernel\n", False),
        (f'NOTE = "a \'\'\' in a string"  # and """ in a comment\n{OPAQUE}', True),
        (f'SOURCE = """\n{OPAQUE}"""\nexec(SOURCE)\n', True),
        ("try:\n    from fast import run as custom_kernel\nexcept ImportError:\n    pass\n", True),
        ("def load():\n    global custom_kernel\n    custom_kernel = build()\nload()\n", True),
        (f"broken = (1,\n{OPAQUE}", True),
    ],
)
def test_a_file_that_only_quotes_or_calls_a_kernel_is_no_submission(source, is_submission):
    assert is_wanted(source.encode(), is_library=False) is is_submission


@pytest.mark.parametrize("name", ["<EDIT HERE>", "{board}", "$BOARD", "[name]"])
def test_a_placeholder_is_no_board(name):
    assert named_board(f"#!POPCORN leaderboard {name}\n".encode()) is None


@pytest.mark.parametrize("piece", ["data,", "(", '"\\', "'''x", "data[0]", "torch.a", "global a"])
def test_hostile_text_takes_linear_time(piece):
    lines = f"    {piece * 400}\n" * 100 + f"    {piece * 50_000}"
    source, start = f"def custom_kernel(data):\n{lines}".encode(), time.process_time()
    is_wanted(source, is_library=False)
    infer_board(source, "trimul/a.py", "work", lambda _: None)
    assert time.process_time() - start < 2
