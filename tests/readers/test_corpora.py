"""The corpora whose solutions come with their problems, in the forms that they are published in."""

import csv
import json
from contextlib import closing

import pyarrow as arrow
import pytest
from definitions import definition, workload
from pyarrow import parquet

from mirror import Mirror
from mirror.db.store import Store
from mirror.readers.records import Settings
from mirror.readers.schemas.corpora.kernelbook import KernelBookSchema
from mirror.values.references import Dialect, Reference
from mirror.values.submissions import Copy

PROBLEM = "class Model(Module):\n    def forward(self, x): ...\ndef get_inputs(): ...\n"
SOLUTION = "class ModelNew(Module):\n    def forward(self, x): ...\n"
H100 = "NVIDIA H100"


def write_lines(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def stored(home):
    """Each submission with its problem and its claims, those with a source first."""
    with closing(Store.open(home)) as store:
        found = sorted(store.submissions, key=lambda one: (one.source is None, one.board))
        return [(one, store.reference(one), store.submissions.claims(one.id)) for one in found]


def figures(claims):
    return [(claim.gpu, claim.seconds, claim.speedup, claim.baseline) for claim in claims]


def cuda_l1(task, code, **scores):
    return {"task_id": task, "ref_code": PROBLEM, "custom_code": code, **scores}


def test_both_layouts_of_cuda_l1_give_the_same_submissions(mirror, home, tmp_path):
    rows = [(1, SOLUTION, 2.75), (2, "None", 7.2), (3, None, None)]
    (folder := tmp_path / "results" / "codes").mkdir(parents=True)
    nested = [cuda_l1(task, code, score=score and f"{score:.3f}") for task, code, score in rows]
    (folder / "h100.json").write_text(json.dumps({"1": nested, "2": []}, indent=2))
    flat = (
        cuda_l1(task, code, level_id=1, score_default=score, score_cuda_graph=score and 1.5)
        for task, code, score in rows
    )
    write_lines(folder.parent / "h100.json", *flat)
    report = mirror.import_files(folder.parent, analyze=False)
    assert (report.rows, report.added, report.without_source, report.rejected) == (6, 3, 4, ())
    (solved, problem, claims), (lost, _, kept), (_, _, none) = stored(home)
    assert problem == Reference("level1_problem1", PROBLEM.encode(), Dialect.CUDA_L1)
    assert (solved.origin, solved.terms, solved.board) == ("cuda-l1", "MIT", problem.board)
    assert figures(claims) == [(H100, None, 2.75, "eager"), (H100, None, 1.5, "cuda-graph")]
    assert claims[0].profile == "events"
    assert (lost.source, kept[0].speedup, none) == (None, 7.2, [])

    mirror.export(tmp_path / "out.jsonl")
    with Mirror(tmp_path / "other") as other:
        assert other.import_files(tmp_path / "out.jsonl", analyze=False).rejected == ()
    assert [row[1:] for row in stored(tmp_path / "other")] == [row[1:] for row in stored(home)]


@pytest.mark.parametrize(
    ("name", "given", "gpu"),
    [
        ("h100_xsm.json", None, H100),
        ("3090.json", None, "NVIDIA GeForce RTX 3090"),
        ("l40.json", "H100", "NVIDIA L40"),
        ("h100_pcie.json", None, None),
        ("mine.json", "H100", H100),
    ],
)
def test_cuda_l1_names_its_gpu_only_by_its_file(mirror, home, tmp_path, name, given, gpu):
    path = write_lines(tmp_path / name, cuda_l1(1, SOLUTION, level_id=1, score_default=2))
    notes = mirror.import_files(path, gpu=given, analyze=False).notes
    assert stored(home)[0][2][0].gpu == gpu
    assert any("Give --gpu" in note for note in notes) == (gpu is None)


def test_another_origin_does_not_get_the_corpus_terms(mirror, home, tmp_path):
    path = write_lines(tmp_path / "h100.json", cuda_l1(1, SOLUTION, level_id=1))
    mirror.import_files(path, origin="ours", analyze=False)
    assert (stored(home)[0][0].origin, stored(home)[0][0].terms) == ("ours", None)


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ({"score_default": -1}, "the speed-up over eager is -1"),
        ({"ref_code": None}, "ref_code is empty"),
        ({"custom_code": [1]}, "in custom_code, code [1] is not text"),
        ({"level_id": "one"}, "level_id 'one' is not a whole number"),
    ],
)
def test_a_bad_row_says_why(mirror, tmp_path, cells, reason):
    path = write_lines(tmp_path / "h100.json", cuda_l1(1, SOLUTION, level_id=1) | cells)
    [rejected] = mirror.import_files(path, analyze=False).rejected
    assert (rejected.line, reason in rejected.reason) == (1, True)


def test_sakanas_rows_prefer_the_functional_problem(mirror, home, tmp_path):
    right = {
        **{"Op_Name": "1_A", "Kernel_Name": "tiled", "CUDA_Code": "// a\n", "Correct": True},
        **{"CUDA_Runtime": 2.0, "CUDA_Speedup_Native": 0.5, "CUDA_Speedup_Compile": 0.25},
        **{"PyTorch_Code_Module": PROBLEM, "PyTorch_Code_Functional": PROBLEM + "# fn\n"},
    }
    wrong = right | {"Op_Name": "2_B", "Correct": False, "PyTorch_Code_Functional": None}
    wrong |= {"CUDA_Runtime": None, "CUDA_Speedup_Native": 0.0, "CUDA_Speedup_Compile": 0.0}
    (tmp_path / "data").mkdir()
    parquet.write_table(arrow.Table.from_pylist([right, wrong]), tmp_path / "data" / "1.parquet")
    assert mirror.import_files(tmp_path / "data", analyze=False).rejected == ()
    (first, functional, claims), (_, module, failed) = stored(home)
    assert (first.terms, first.file_name) == ("CC-BY-4.0", "tiled.cu")
    assert (functional.source.decode(), module.source.decode()) == (PROBLEM + "# fn\n", PROBLEM)
    assert figures(claims) == [(None, 0.002, 0.5, "eager"), (None, None, 0.25, "compile")]
    assert [(claim.passed, claim.speedup) for claim in failed] == [(False, None)]


def kernelbook(name, licenses):
    return {
        "entry_point": name,
        "python_code": PROBLEM.replace("Model", name),
        "triton_code": SOLUTION.replace("Model", name),
        **{"repo_name": f"someone/{name}", "sha": "ab" * 20, "licenses": licenses},
    }


def test_kernelbook_has_each_rows_licence_and_terms_of_its_own(mirror, home, tmp_path):
    rows = (kernelbook("A", ["MIT"]), kernelbook("B", ["MIT", "GPL-3.0"]), kernelbook("C", []))
    report = mirror.import_files(write_lines(tmp_path / "book.jsonl", *rows))
    assert "give --terms MIT" in report.notes[-1]
    shown = [mirror.show(row[0].id) for row in stored(home)]
    assert [(one.license.status, one.license.concluded) for one in shown] == [
        ("concluded", "MIT"),
        ("review", "NOASSERTION"),
        ("unknown", "NOASSERTION"),
    ]
    assert (shown[0].copies[0].location, shown[0].copies[0].commit) == ("someone/A", "ab" * 20)
    [audit] = mirror.audit_policy("permissive", shown[0].id)
    assert audit.policy.reasons[0] == "DATASET_TERMS_NOT_ACCEPTED"


@pytest.mark.parametrize(
    ("location", "commit", "is_mit"),
    [
        ("hf://datasets/GPUMODE/KernelBook", "1576375b" + "0" * 32, True),
        ("hf://datasets/GPUMODE/KernelBook", "f" * 40, False),
        ("hf://datasets/someone/copy", "1576375b" + "0" * 32, False),
    ],
)
def test_only_its_revision_shows_that_kernelbook_was_under_mit(location, commit, is_mit):
    schema = KernelBookSchema(Settings(copies=(Copy(location, "rows.parquet", commit),)))
    assert (schema.read(kernelbook("A", []), 1).submission.terms == "MIT") == is_mit


def test_kernelbench_com_gives_a_file_only_the_claims_that_must_be_its_own(mirror, home, tmp_path):
    files = {"references/1_A.py": PROBLEM, "solutions/own.txt": SOLUTION}
    files |= {"solutions/shared.txt": SOLUTION + "# 2\n", "private.txt": "secret"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    header = "model gpu correct speedup sol_ms baseline_type run_dir solution_link baseline_link"
    with (tmp_path / "results.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerow(header.split())
        for run, name in enumerate(("own.txt", "shared.txt", "shared.txt", "../private.txt")):
            links = f"/data/solutions/{name}", "/data/references/1_A.py"
            csv.writer(file).writerow(["M", "H100", True, 2, 4, "torch_compile", run, *links])
    [rejected] = mirror.import_files(tmp_path / "results.csv", analyze=False).rejected
    assert "there is no file 'private.txt'" in rejected.reason
    found = sorted((one.file_name or "", figures(claims)) for one, _, claims in stored(home))
    claims = [(H100, 0.004, 2, "compile-reduce-overhead")]
    assert found == [("", claims), ("", claims), ("own.txt", claims), ("shared.txt", [])]
    assert (stored(home)[0][0].terms, stored(home)[0][1].dialect) == (None, "kernelbench.com")


def test_a_row_of_ones_own_may_carry_its_problem(mirror, home, tmp_path):
    row = {"code": SOLUTION, "problem_name": "My ReLU", "reference": PROBLEM, "gpu": "H100"}
    row |= {"speedup": 1.5, "baseline": "compile", "dialect": "kernelbench-v0"}
    cited = {"code": SOLUTION, "problem_name": "sort", "reference": "Knuth, volume 3"}
    path = write_lines(tmp_path / "rows.jsonl", row, cited, row | {"dialect": "mine"})
    report = mirror.import_files(path, analyze=False)
    assert "dialect 'mine' is not one of" in report.rejected[0].reason
    assert "It is ignored" in report.notes[0]
    (ours, problem, claims), (plain, none, _) = stored(home)
    assert problem == Reference("My ReLU", PROBLEM.encode(), Dialect.KERNELBENCH_V0)
    assert (ours.board, figures(claims)) == (problem.board, [(H100, None, 1.5, "compile")])
    assert (plain.board, none) == ("sort", None)


def test_a_row_cannot_bring_a_problem_of_sol_execbench_into_the_store(mirror, home, tmp_path):
    problems = [
        json.dumps({"definition": definition(**fields), "workloads": [workload(2)]})
        for fields in ({"hf_id": "some/model"}, {})
    ]
    rows = ({"code": "def run(x): return x", "reference": one} for one in problems)
    [rejected] = mirror.import_files(write_lines(tmp_path / "rows.jsonl", *rows)).rejected
    assert "may not be redistributed" in rejected.reason
    assert [problem.source.decode() for _, problem, _ in stored(home)] == problems[1:]


def test_a_column_that_is_named_as_the_reference_must_be_one(mirror, tmp_path):
    path = write_lines(tmp_path / "rows.jsonl", {"code": SOLUTION, "torch": "problems/relu.py"})
    [rejected] = mirror.import_files(path, columns={"reference": "torch"}).rejected
    assert rejected.reason.startswith("torch is neither Python source")
