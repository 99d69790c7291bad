"""What a vendored folder holds: the holders, the files' names, the stand-ins, and selections."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from ntia_conformance_checker import NTIAChecker
from samples import code

from mirror import MirrorError, Selection
from mirror.analyzers.licenses import reconcile
from mirror.compliance.dossier import Dossier
from mirror.compliance.examples import INPUTS, example
from mirror.compliance.file_names import folder_names, source_name
from mirror.compliance.holders import holder, missing_lines
from mirror.compliance.notice import Shipped, license_files, notice
from mirror.compliance.stand_ins import stand_ins, unmet_imports
from mirror.kernels.problems import load_problem
from mirror.kernels.problems.boards import VERSIONS
from mirror.results import ProvenanceAudit
from mirror.values.licenses import LicenseStatement
from mirror.values.submissions import Copy, Known, Submission

ADA, ORG = "Copyright (c) 2026 Ada Example", "Copyright 2025 Example Org"
NO_LINE = "No copyright line is known"
SOLUTION = "def custom_kernel(data):\n    return data\n"
CUDA = "#include <cuda.h>\n__global__ void zero(float *x) { x[0] = 0; }\n"
KERNEL = """\
import torch
import triton
import triton.language as tl
from task import input_t, output_t
from utils import DeterministicContext, get_device


@triton.jit
def add(left, right, total, size, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(total + at, tl.load(left + at, at < size) + tl.load(right + at, at < size), at < size)


def custom_kernel(data: input_t) -> output_t:
    left, right, total = data
    assert total.device.type == get_device().type
    with DeterministicContext():
        add[(triton.cdiv(total.numel(), 4096),)](left, right, total, total.numel(), BLOCK=4096)
    return f"right: {torch.equal(total, left + right)}, {tuple(total.shape)}"
"""


def tagged(expression, seed, line=None):
    return (
        f"# {line}\n" if line else ""
    ) + f"# SPDX-License-Identifier: {expression}\n{code(seed)}"


def dossier_of(declared=None, statements=(), *, file_name=None, copies=(), **verdict):
    submission = Submission("a-b-1", "a", "b", 1, file_name=file_name)
    license = replace(reconcile(declared, statements, None), **verdict)
    known = {submission.id: Known(submission, copies=list(copies))}
    return Dossier(submission, license, ProvenanceAudit(submission.id, ()), known=known)


def written(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "name"),
    [
        (ADA, "Ada Example"),
        ("Copyright (C) 2017 - 2025, by Example Org. All rights reserved.", "Example Org"),
        ("SPDX-FileCopyrightText: 2023-present Ada <ada@example.org>", "Ada"),
        ("© 2026 山田", "山田"),
        ("Copyright 2026 3Dfx Example", "3Dfx Example"),
        ("Copyright (c) 2026", None),
        ("All rights reserved.", None),
        ("Copyright [yyyy] [name of copyright owner]", None),
        ("Copyright (c) <year> <copyright holders>", None),
        ("Copyright (c) 2026 Your Name", None),
    ],
)
def test_a_line_counts_only_if_it_names_a_holder(line, name):
    assert holder(line) == name


def test_a_repositorys_holders_go_above_its_licence_unless_it_is_only_a_candidate():
    copy = Copy("https://example.org/gemm", "a.py", "c" * 40, license="MIT", license_file="LICENSE")
    copy = replace(copy, copyright=f"{ADA}\n{ORG}")
    covered = dossier_of("MIT", repository=copy)
    doubted = dossier_of(repository=copy, candidate="MIT")
    sure, unsure = ([Shipped(dossier, b"", "a.py", {}, ())] for dossier in (covered, doubted))

    assert license_files(sure)["LICENSES/MIT.txt"].startswith(f"{ADA}\n{ORG}\n\nPermission is")
    assert f"In the repository's LICENSE:\n    {ADA}\n    {ORG}\n" in notice(sure)
    assert f"a.py in https://example.org/gemm, at commit {'c' * 40}" in notice(sure)
    assert list(missing_lines(covered)) == []

    assert license_files(unsure)["LICENSES/MIT.txt"].startswith("Permission is")
    assert f"which may not cover this source:\n    {ADA}\n" in notice(unsure)
    assert (doubted.copyrights, NO_LINE in next(missing_lines(doubted))) == ((), True)


@pytest.mark.parametrize(("terms", "is_dataset"), [("MIT", False), ("CC-BY-4.0", True)])
def test_a_repositorys_licence_is_not_also_a_datasets_terms(terms, is_dataset):
    dossier = dossier_of("MIT", repository=Copy("a", "a.py", license="MIT"), dataset_terms=terms)
    dossier = replace(dossier, submission=replace(dossier.submission, origin="local"))
    assert ("dataset" in notice([Shipped(dossier, b"", "a.py", {}, ())])) is is_dataset


@pytest.mark.parametrize(
    ("location", "told"), [("ada/gemm", "a.py in ada/gemm"), ("/home/ada/gemm", "a.py")]
)
def test_a_notice_names_a_repository_but_no_local_folder(location, told):
    dossier = dossier_of(copies=[Copy(location, "a.py")])
    assert f"From:       {told}\n" in notice([Shipped(dossier, b"", "a.py", {}, ())])


@pytest.mark.parametrize(
    ("declared", "scope", "warns"),
    [("MIT", "file", False), ("MIT", "part", True), ("0BSD", "part", False), (None, "part", False)],
)
def test_the_holder_of_a_part_does_not_stand_for_the_whole(declared, scope, warns):
    statement = LicenseStatement("copyright", scope, None, 9, 9, ORG)
    assert any(missing_lines(dossier_of(declared, [statement]))) is warns


def test_a_missing_holder_is_warned_of_until_a_reviewer_gives_it(cli, mirror, load, flat, tmp_path):
    load(flat(1, code=tagged("MIT", 1)))
    assert NO_LINE in mirror.vendor(1, tmp_path / "a").warning
    assert NO_LINE in (tmp_path / "a" / "NOTICE").read_text()
    assert NO_LINE in cli("vendor", 1, tmp_path / "b").stderr
    mirror.curate(1, "MIT", reviewer="r", grounds="An e-mail", copyright=ADA)
    report = mirror.vendor(1, tmp_path / "c")
    assert (report.warning, report.copyrights) == (None, (ADA,))
    for name in ("NOTICE", "LICENSES/MIT.txt", "submission.spdx.json"):
        assert ADA in (tmp_path / "c" / name).read_text()


def test_each_holder_goes_with_the_licence_that_it_granted(mirror, load, flat, tmp_path):
    load(flat(1, code=code(1)), flat(2, code=tagged("MIT", 2, ADA) + code(1), user_id="8"))
    mirror.curate(1, "BSD-3-Clause", reviewer="r", grounds="An e-mail")
    assert f"{NO_LINE} for kernelbot-matmul-v2-1" in mirror.vendor(2, tmp_path / "a").warning
    mirror.curate(1, "BSD-3-Clause", reviewer="r", grounds="An e-mail", copyright=ORG)
    assert NO_LINE not in (mirror.vendor(2, tmp_path / "b").warning or "")
    texts = {path.stem: path.read_text() for path in (tmp_path / "b" / "LICENSES").iterdir()}
    above = {name: text.partition("\n\n")[0] for name, text in texts.items()}
    assert above == {"MIT": ADA, "BSD-3-Clause": ORG}


@pytest.mark.parametrize(
    ("given", "source", "as_a_row", "from_a_project"),
    [
        ("gemm.cu", CUDA, "submission.cu", "gemm.cu"),
        ("gemm_sm90.HPP", CUDA, "submission.hpp", "gemm_sm90.HPP"),
        ("../../gemm.hip", CUDA, "submission.hip", "gemm.hip"),
        ("rms_norm.py", "x = 1", "submission.py", "rms_norm.py"),
        ("v7.py", SOLUTION, "submission.py", "submission.py"),
        (None, CUDA, "submission.cu", "submission.cu"),
        (None, f'import torch\nCODE = """\n{CUDA}"""', "submission.py", "submission.py"),
        *(
            (name, CUDA, "submission.cu", "submission.cu")
            for name in ("-rf.cu", "a\nb.cu", "NUL.cu")
        ),
        *(
            (name, "x = 1", "submission.py", "submission.py")
            for name in (
                "conftest.py",
                "os.py",
                "__init__.py",
                "x.pth",
                "NOTICE",
                "a" * 300 + ".py",
            )
        ),
    ],
)
def test_a_source_keeps_what_is_safe_of_its_name(given, source, as_a_row, from_a_project):
    copies = [Copy("project", f"ops/{given}")]
    assert source_name(dossier_of(file_name=given), source.encode()) == as_a_row
    assert (
        source_name(dossier_of(file_name=given, copies=copies), source.encode()) == from_a_project
    )


def test_folders_are_plain_and_differ():
    names = folder_names(["a-b-1", "A-b-1", "../x", "..", "é" * 300, "è" * 300])
    assert names[0] == "a-b-1"
    assert len({name.lower() for name in names}) == 6
    assert all(name[0].isalnum() and "/" not in name and len(name) < 120 for name in names)


def test_a_cuda_file_keeps_its_extension_and_gets_no_example(mirror, load, flat, tmp_path):
    load(flat(1, code=CUDA, file_name="zero.cu"))
    report = mirror.vendor(1, tmp_path / "out")
    assert written(tmp_path / "out") == {"NOTICE", "submission.spdx.json", "submission.cu"}
    assert (tmp_path / "out" / report.source).read_text() == CUDA
    assert json.loads(mirror.spdx(1))["files"][0]["fileName"].endswith("/submission.cu")


@pytest.mark.parametrize(
    ("imports", "modules", "lacking"),
    [
        ("", [], None),
        ("import taskflow, torch.utils\nfrom utils.io import x\n# import task", [], None),
        ("\ufefffrom task import input_t as T, output_t  # a, b\r", ["task.py"], None),
        ("try: import os as o, utils\nexcept ImportError: pass", ["utils.py"], None),
        ("from utils import (\n  set_seed,  # (x)\n  spin,\n)", ["utils.py"], "utils.spin"),
        ("from reference import ref_kernel", [], "reference"),
    ],
)
def test_stand_ins_follow_the_imports(imports, modules, lacking):
    source = f"{imports}\n{SOLUTION}".encode()
    assert list(stand_ins("trimul", "submission.py", source)) == [*modules, "example.py"]
    warnings = [said.partition(", for")[0] for said in unmet_imports("submission.py", source)]
    assert warnings == ([f"The source imports {lacking}"] if lacking else [])


@pytest.mark.slow
def test_the_example_calls_a_vendored_kernel(mirror, load, flat, tmp_path):
    import torch

    def run(number, *arguments):
        path = tmp_path / "out" / mirror.show(number).id / "example.py"
        # Nothing of mirror's may be needed, so a module of that name refuses to load.
        (path.parent / "mirror.py").write_text("raise ImportError")
        plain = {name: value for name, value in os.environ.items() if "MIRROR" not in name}
        command = [sys.executable, path, *arguments]
        return subprocess.run(command, env=plain, capture_output=True, text=True)

    known = flat(1, code=KERNEL, problem_name="vectoradd_v2", leaderboard_id=543)
    load(known, flat(2, code=KERNEL, problem_name="new_board", leaderboard_id=9999))
    mirror.vendor([1, 2], tmp_path / "out")
    assert run(1).stdout == "right: True, (128, 128)\n"
    assert "are not known" in run(2).stderr
    torch.save((torch.rand(5), torch.rand(5), torch.empty(5)), tmp_path / "data.pt")
    assert run(2, tmp_path / "data.pt").stdout == "right: True, (5,)\n"


@pytest.mark.slow
@pytest.mark.parametrize("board", sorted({*VERSIONS, *INPUTS}))
def test_the_examples_inputs_are_those_of_a_case_of_the_board(board):
    import torch

    def form(data):
        if isinstance(data, torch.Tensor):
            return data.shape, data.dtype, data.is_contiguous()
        if isinstance(data, dict):
            return {name: form(value) for name, value in data.items()}
        return tuple(map(form, data)) if isinstance(data, tuple) else data

    problem, names = load_problem(board), {"__name__": "example"}
    exec(example(board), names)
    cases = (form(problem.generate(case, torch.Generator())) for case in problem.cpu_tests)
    assert form(names["make_data"]()) in cases


@pytest.fixture
def mixed(load, flat):
    """1 and 2 are allowed, 3 is denied, 4 is unknown and 5 has no source."""
    load(
        flat(1, code=tagged("MIT", 1, ADA) + "from task import input_t\n" + SOLUTION),
        flat(2, code=tagged("MIT", 2, ORG)),
        flat(3, code=tagged("GPL-3.0-only", 3, ORG)),
        flat(4, code=code(4)),
        flat(5, code=None),
    )


def test_a_selection_shares_one_notice(cli, mirror, mixed, tmp_path):
    folder, first, second = tmp_path / "out", "kernelbot-matmul-v2-1", "kernelbot-matmul-v2-2"
    result = cli(
        "vendor", "--board", "matmul_v2", "--policy", "permissive", folder, "--format=json"
    )
    report = json.loads(result.stdout)
    assert (result.exit_code, set(report["files"])) == (0, written(folder))
    assert written(folder) == {
        *("NOTICE", "bundle.spdx.json", "LICENSES/MIT.txt", "LICENSES/Apache-2.0.txt"),
        *(f"{first}/{name}" for name in ("submission.py", "task.py", "example.py")),
        f"{second}/submission.py",
    }
    assert (folder / second / "submission.py").read_bytes() == mirror.source(2)
    assert (folder / "LICENSES" / "MIT.txt").read_text().startswith(f"{ADA}\n{ORG}\n\n")
    text = (folder / "NOTICE").read_text()
    assert [text.count(words) for words in (ADA, ORG, "- MIT: keep its text", "WARN")] == [
        1,
        1,
        1,
        0,
    ]
    left_out = [(left["id"][-1], left["reason"]) for left in report["left_out"]]
    assert left_out == [("3", "LICENSE_DENIED"), ("4", "GRANT_UNKNOWN"), ("5", "NO_SOURCE")]
    assert "2 kernels copied, 3 left out" in result.stderr
    checked = NTIAChecker(str(folder / "bundle.spdx.json"))
    assert (checked.compliant, checked.floating_component_ids) == (True, set())
    assert {Path(file.name) for file in checked.doc.files} <= set(map(Path, written(folder)))


def test_what_the_policy_does_not_allow_is_never_copied_in_silence(cli, mixed, tmp_path):
    def vendor(name, *arguments):
        result = cli("vendor", *arguments, tmp_path / name)
        copied = sorted(path.parent.name[-1] for path in (tmp_path / name).rglob("submission.py"))
        return result.exit_code, copied, result.stderr

    assert vendor("a", 2, 3, "--policy", "permissive")[:2] == (1, ["2"])
    assert vendor("b", 3, "--policy", "permissive")[:2] == (1, [])
    assert vendor("c", 1, 2, "--policy", "permissive", "--use", "train")[:2] == (1, [])
    assert vendor("d", "--policy", "permissive", "--use", "train")[:2] == (1, [])
    assert not any((tmp_path / name).exists() for name in "bcd")
    status, copied, said = vendor("e", 2, 3, 4)
    assert (status, copied) == (1, ["2", "3", "4"])
    assert "v2-3. The policy `permissive` does not allow it: denied" in said
    assert (tmp_path / "e" / "NOTICE").read_text().count("`permissive` does not allow it") == 2


def test_a_selection_that_cannot_be_met_writes_nothing(cli, mirror, mixed, tmp_path):
    folder = tmp_path / "out"
    for arguments in ((), (1, 5), (1, 99), (1, "--board", "matmul_v2"), ("--limit", 2)):
        assert cli("vendor", *arguments, folder).exit_code == 2
    with pytest.raises(MirrorError, match="Name the submissions"):
        mirror.vendor([], folder)
    assert mirror.vendor(Selection(author="nobody"), folder).files == ()
    assert not folder.exists()
