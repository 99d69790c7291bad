"""Projects imported with --library, and datasets that are not a leaderboard's."""

import json

import pytest

from mirror import MirrorError
from mirror.ingest.locations.kernel_files import is_wanted

TRITON = "import triton\n\n@triton.jit\ndef fill_{}(out):\n    pass\n"
BSD = "SPDX-License-Identifier: BSD-2-Clause\n"


@pytest.mark.parametrize(
    "source",
    [
        TRITON,
        "from triton import jit\n@jit\ndef f(x): pass\n",
        "\ufeffimport triton as tr\r\n@tr.jit(debug=True)\r\ndef f(x): pass\r\n",
        "import triton\nfast = triton.jit(slow)\n",
        "from cutlass import cute\nclass A:\n    @cute.kernel\n    def f(self): pass\n",
        "import cuda.tile as ct\n@ct.kernel\ndef f(x): pass\n",
        "import helion\n@helion.kernel()\ndef f(x): pass\n",
        "import tilelang.language as T\n@T.prim_func\ndef f(x): pass\n",
        "from numba import cuda\n@cuda.jit\ndef f(x): pass\n",
        'SOURCE = """extern "C" __global__ void f() {}"""\n',
        "template <int N>\n__global__\nvoid f() {}\n",
        "__device__ inline int twice(int x) { return 2 * x; }\n",
    ],
)
def test_a_kernel_is_recognised(source):
    assert is_wanted(source.encode(), is_library=True)
    assert not is_wanted(source.encode(), is_library=False)


@pytest.mark.parametrize(
    "source",
    [
        "import triton\n# @triton.jit\nsize = triton.cdiv(5, 2)\n",
        "import torch, triton\n@torch.jit.script\ndef f(x): pass\n",
        "import jax\n@jax.jit\ndef f(x): pass\n",
        "from numba import njit\n@njit\ndef f(x): pass\n",
        "// Launches the __global__ function.\nvoid launch();\n",
    ],
)
def test_other_code_is_not(source):
    assert not is_wanted(source.encode(), is_library=True)


@pytest.fixture
def library(repo):
    files = {"src/ops/a.py": TRITON.format(0), "src/old.py": TRITON.format(1)}
    repo.commit({"LICENSE": BSD, "src/setup.py": "x = 1\n", **files})
    repo.commit({"src/old.py": None, "src/ops/a.py": TRITON.format(2)}, by="Bo Lind")
    repo.commit({"csrc/b.cuh": "__global__ void b() {}\n", "tests/a.py": TRITON.format(3)})
    return repo.path


def test_a_librarys_present_kernels_are_known_by_their_paths(mirror, library, cli):
    assert "add --library" in cli("import", library).stderr
    assert "3 added" in cli("import", "--library", library, "--no-analyze").stderr
    listed = {summary.path: summary for summary in mirror.submissions()}
    assert set(listed) == {"src/ops/a.py", "csrc/b.cuh", "tests/a.py"}
    assert {(row.board, row.author) for row in listed.values()} == {("project", "project")}
    assert "src/ops/a.py" in cli("list").stdout
    assert mirror.source("ops/a.py") == mirror.source("src/ops/a.py") == TRITON.format(2).encode()
    with pytest.raises(MirrorError, match="ambiguous"):
        mirror.show("a.py")
    with pytest.raises(MirrorError, match="No submission"):
        mirror.show("ps/a.py")


def test_only_a_committed_subfolder_gets_its_clones_licence(mirror, library):
    (library / "unpacked").mkdir()
    (library / "unpacked/c.py").write_text(TRITON.format(4))
    mirror.import_files(library / "src", library / "unpacked", library=True, analyze=False)
    found = {row.path: mirror.show(row.id).copies[0].license for row in mirror.submissions()}
    assert found == {"src/ops/a.py": "BSD-2-Clause", "c.py": None}


def test_analyze_takes_a_folder(cli, library):
    [report] = json.loads(cli("analyze", library / "src", "--format", "json").stdout)
    assert report["path"] == str(library / "src/ops/a.py")
    (library / "empty").mkdir()
    assert "defines a kernel" in cli("analyze", library / "empty").stderr


def test_a_row_with_no_number_is_named_by_its_digest(mirror, load, tmp_path):
    (table := tmp_path / "rows.csv").write_text("Code\nCode,Stars\nx = 1,3\n")
    assert mirror.import_files(table, analyze=False).added == 1
    [row] = mirror.submissions()
    assert row.id == f"local-unknown-{mirror.show(row.id).source.digest[7:19]}"
    rows = [{"code": "x = 2", "user_id": 7, "license": name} for name in ("GPL-3.0-only", "MIT")]
    report = load(*rows, {"code": None}, {"code": "y = 1", "leaderboard_id": 540}, analyze=False)
    assert report.added == 1
    for words, rejection in zip(
        ("already has the declared", "needs its code", "submission_id"),
        report.rejected,
        strict=True,
    ):
        assert words in rejection.reason


@pytest.mark.parametrize(
    ("cell", "license", "is_doubted"),
    [
        (["MIT"], "MIT", False),
        ("['apache-2.0']", "Apache-2.0", False),
        ("MIT OR Apache-2.0", "Apache-2.0 OR MIT", False),
        ([], None, False),
        (["MIT", "GPL-3.0-only"], "GPL-3.0-only AND MIT", True),
        ("['MIT' 'GPL-3.0-only']", "GPL-3.0-only AND MIT", True),
        (["MIT", "other"], "NOASSERTION", True),
        ("MIT, for research only", "NOASSERTION", True),
        ({"MIT": False}, "NOASSERTION", True),
    ],
)
def test_a_row_names_its_repository(mirror, load, cell, license, is_doubted):
    row = {"kernel": "x = 1\n", "repo_name": "ada/fast", "sha": "ab12", "licenses": cell}
    load(row | {"file": "ops/a.py"}, columns={"code": "kernel"}, analyze=False)
    [copy] = mirror.show("ops/a.py").copies
    assert (copy.location, copy.commit, copy.license_file) == ("ada/fast", "ab12", None)
    assert (copy.license, bool(copy.license_doubt)) == (license, is_doubted)


def test_a_row_cannot_change_its_repositorys_licence(load):
    rows = ({"code": "x = 1\n", "from": "ada/fast", "under": name} for name in ("GPL-2.0", "MIT"))
    columns = {"repository": "from", "repository_license": "under"}
    [rejection] = load(*rows, columns=columns, analyze=False).rejected
    assert "the repository's licence 'GPL-2.0-only', not 'MIT'" in rejection.reason
