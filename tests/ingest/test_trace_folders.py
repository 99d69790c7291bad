"""Importing a FlashInfer Trace folder, alone and beside KernelIndex's catalog."""

import json
from contextlib import closing
from dataclasses import replace

import pytest
import rfc8785
from definitions import (
    definition,
    gather,
    gather_workload,
    lines_for,
    safetensors,
    solution,
    workload,
    write,
)

from mirror import Mirror, RunOptions
from mirror.db.store import Store
from mirror.readers.definitions import read_definition
from mirror.values.runs import Result
from mirror.values.submissions import Content
from mirror.verify.evidence import submission_evidence

CODE = "def run(x):\n    return x + x\n"
ID = "flashinfer-double-v1"


def trace(n, status="PASSED", solved_by="Double_v1", **performance):
    evaluation = {
        "status": status,
        "timestamp": f"2026-01-0{n}T10:00:00",
        "environment": {"hardware": "NVIDIA H100", "libs": {"torch": "2.8.0"}},
        "correctness": {"max_absolute_error": "NaN"},
        "performance": performance or None,
    }
    line = {"definition": "double_w64", "workload": workload(n), "solution": solved_by}
    return {**line, "evaluation": evaluation}


@pytest.fixture
def folder(tmp_path):
    traces = [trace(2, latency_ms=0.25, speedup_factor=3), trace(4, "INCORRECT_NUMERICAL")]
    files = {
        "README.md": b"---\r\ntags: [a]\r\nlicense: apache-2.0\r\n---\r\n",
        "definitions/double.json": definition(),
        "workloads/double.jsonl": lines_for("double_w64", workload(2), workload(4)),
        "solutions/ada/a.json": solution({"main.py": CODE}, "Double_v1"),
        "traces/double.jsonl": traces,
    }
    return write(tmp_path / "trace", files)


def stored(home, name=ID):
    with closing(Store.open(home)) as store:
        submission = store.submissions.resolve(name)
        return submission, store.submissions.claims(name), store.reference(submission)


def catalog(path, code):
    source = {"fileName": "main.py", "sizeBytes": len(code)}
    spec = {"source": {**source, "contentDigest": Content.of(code.encode()).digest}}
    manifest = {"apiVersion": "v1", "kind": "ImplementationRevision", "spec": spec}
    listed = {"id": "i", "slug": ID, "projectId": "p", "operationId": "o", "manifest": manifest}
    rows = {
        "projects": {"id": "p", "slug": "flashinfer-ada"},
        "operations": {"id": "o", "slug": "double-w64"},
        "implementations": {
            **listed,
            "implementationDigest": Content.of(rfc8785.dumps(manifest)).digest,
        },
    }
    path.write_text("".join(f"{json.dumps({'table': t, 'row': row})}\n" for t, row in rows.items()))
    return path


def test_a_solution_comes_with_its_problem_claims_and_terms(mirror, home, folder):
    assert mirror.import_files(folder).added == 1
    submission, claims, reference = stored(home)
    assert (submission.board, submission.terms, submission.author) == (
        "double-w64",
        "Apache-2.0",
        "Ada",
    )
    assert reference == read_definition(folder / "definitions/double.json")
    assert [(c.case, c.seconds, c.speedup, c.baseline, c.passed) for c in claims] == [
        ("n: 2", 0.00025, 3, "eager", True),
        ("n: 4", None, None, None, False),
    ]
    assert mirror.import_files(folder).unchanged == 1


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("listed", [CODE, f"{CODE}# another\n"])
def test_it_joins_the_catalog_s_record_only_if_the_bytes_agree(mirror, home, folder, order, listed):
    first, second = [catalog(folder.parent / "catalog.jsonl", listed), folder][::order]
    assert not mirror.import_files(first).rejected
    rejected = mirror.import_files(second).rejected
    if listed == CODE:
        submission, _, reference = stored(home)
        assert (rejected, submission.source) == ((), Content.of(CODE.encode()))
        assert reference and not submission.is_second_hand
    else:
        assert f"the catalog lists {ID} with other bytes" in rejected[0].reason


def test_bad_records_are_named_and_the_rest_is_imported(mirror, folder):
    files = {
        "solutions/escape.json": solution({"../main.py": CODE}, "escape"),
        "solutions/lost.json": solution({"main.py": CODE}, "lost", solves="unknown"),
        "traces/more.jsonl": [trace(2, solved_by="nobody"), trace(2, status=None)],
    }
    report = mirror.import_files(write(folder, files))
    places = [(one.file.rpartition("/")[2], one.line) for one in report.rejected]
    assert (report.added, places) == (2, [("escape.json", 0), ("more.jsonl", 2)])
    assert "1 solution whose definition is missing" in report.notes[0]
    assert "1 trace with no solution" in report.notes[1]


def test_a_copy_of_a_solution_s_file_keeps_its_id_and_its_claims(mirror, home, folder):
    write(folder, {"solutions/again/a.json": solution({"main.py": CODE}, "Double_v1")})
    mirror.import_files(folder)
    assert [one.id for one in mirror.submissions()] == [ID]
    assert [claim.case for claim in stored(home)[1]] == ["n: 2", "n: 4"]


def test_traces_that_fit_two_solutions_go_to_neither(mirror, folder):
    write(folder, {"solutions/b.json": solution({"main.py": f"{CODE}# b\n"}, "Double_v1")})
    report = mirror.import_files(folder)
    assert (report.added, "2 traces for a name that several" in report.notes[0]) == (2, True)


def test_tensor_files_can_be_pulled_and_imported_later(mirror, home, tmp_path):
    files = {
        "definitions/g.json": gather(),
        "workloads/g.jsonl": lines_for("gather_w64", gather_workload(1, "blob/a.safetensors")),
        "solutions/g.json": solution({"main.py": CODE}, "Double_v1", solves="gather_w64"),
        "blob/a.safetensors": b"version https://git-lfs.github.com/spec/v1\n",
    }
    assert "git lfs pull" in mirror.import_files(root := write(tmp_path / "trace", files)).notes[0]
    assert not mirror.import_files(write(root, {"blob/a.safetensors": safetensors(7)})).rejected
    assert stored(home)[2].files == {"blob/a.safetensors": safetensors(7)}


@pytest.mark.slow
def test_a_solution_is_verified_by_its_id_in_a_store_that_got_it_by_export(
    mirror, folder, tmp_path
):
    mirror.import_files(folder)
    mirror.export(exported := tmp_path / "rows.jsonl")
    with Mirror(tmp_path / "other") as other:
        assert not other.import_files(exported).rejected
        (result,) = other.verify(ID, options=RunOptions(device="cpu"))
        assert (result.outcome, other.show(ID).evidence) == ("checked", "checked")
        assert "reported times are for single workloads" in result.reason


def test_a_problem_of_sol_execbench_is_not_stored(mirror, home, folder):
    write(folder, {"definitions/double.json": definition(hf_id="a/model")})
    assert "may not be redistributed" in mirror.import_files(folder).notes[0]
    assert stored(home)[2] is None


@pytest.mark.parametrize(("case", "disputed"), [("n: 2", True), ("n: 4", False)])
def test_a_wrong_answer_disputes_only_the_claim_for_its_workload(
    mirror, home, folder, h100_run, case, disputed
):
    mirror.import_files(folder)
    _, claims, reference = stored(home)
    run = replace(h100_run, board=reference.board, problem_version=reference.version)
    wrong = replace(run, result=Result.WRONG, reason=f"1 of 9 elements were wrong in case ({case})")
    assert submission_evidence(claims, [wrong]).disputed is disputed
    assert submission_evidence(claims, [run]).level == "checked"
