"""Reading definitions, workloads and solutions. Nothing here runs one."""

import json

import pytest
from definitions import (
    definition,
    gather,
    gather_workload,
    lines_for,
    safetensors,
    solution,
    tensor,
    workload,
    write,
)

from mirror.kernels.problems.definitions.arithmetic import evaluate
from mirror.kernels.problems.definitions.fields import InvalidRecord
from mirror.kernels.problems.definitions.solution import pack, parse_solution, unpack
from mirror.kernels.problems.definitions.suite import Corpus, Suite
from mirror.readers.definitions import read_definition, read_solution
from mirror.values.errors import MirrorError


def folder(root, record, *workloads):
    return write(root, {"definition.json": record, "workload.jsonl": list(workloads)})


def test_workloads_join_by_name_anywhere_under_the_root(tmp_path):
    mixed = [*lines_for("other", workload(9)), *lines_for("double_w64", workload(4), workload(2))]
    write(tmp_path, {"definitions/a/b.json": definition(), "workloads/c/all.jsonl": mixed})
    suite = Suite(read_definition(tmp_path / "definitions/a/b.json").source)
    assert (suite.cases, suite.corpus) == (({"n": 4}, {"n": 2}), Corpus.FLASHINFER)


def test_bare_workloads_are_sol_execbench_s_and_equal_axes_stay_apart(tmp_path):
    loose = {**workload(4), "uuid": "b", "tolerance": {"max_atol": 0.5}}
    suite = Suite(read_definition(folder(tmp_path, definition(), workload(4), loose)).source)
    assert suite.corpus is Corpus.SOL
    assert [suite.workload(case).limits.atol for case in suite.cases] == [0.01, 0.5]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_how_a_file_was_saved_changes_nothing_but_the_order_of_inputs_does(tmp_path, encoding):
    record = gather()
    usual = read_definition(folder(tmp_path / "usual", record, workload(1), workload(2)))
    text = json.dumps(dict(reversed(record.items())), indent=1).replace("\n", "\r\n")
    lines = f"{json.dumps(workload(1))}\r\n\r\n{json.dumps(workload(2))}"
    saved = {"definition.json": text.encode(encoding), "workload.jsonl": lines.encode(encoding)}
    assert read_definition(write(tmp_path / "saved", saved)) == usual
    record["inputs"] = dict(reversed(record["inputs"].items()))
    assert read_definition(folder(tmp_path / "other", record, workload(1), workload(2))) != usual


def test_tensor_files_are_read_only_inside_the_root(tmp_path):
    secret = write(tmp_path, {"secret.safetensors": safetensors(1)}) / "secret.safetensors"
    paths = ["./blob/a.safetensors", "../secret.safetensors", str(secret), "link.safetensors"]
    root = folder(tmp_path / "root", gather(), *map(gather_workload, range(1, 5), paths))
    write(root, {"blob/a.safetensors": safetensors(3)})
    (root / "link.safetensors").symlink_to(secret)
    assert read_definition(root).files == {paths[0]: safetensors(3)}


@pytest.mark.parametrize(
    ("record", "workloads", "complaint"),
    [
        (b'{\n"name": }', [], "definition.json is not a valid definition: .* line 2, column 9"),
        (definition(reference=None), [], "reference is missing"),
        (definition(inputs={"x": tensor("m")}), [], "inputs.x.shape .* the definition's axes"),
        (definition(inputs={"x": tensor(dtype="half")}), [], "inputs.x.dtype is 'half', not one"),
        (definition(), [workload(1), workload(-1)], "workload.jsonl:2 .* axes.n is -1"),
        (definition(), [workload(1, x={"type": "custom"})], "no custom_inputs_entrypoint"),
    ],
)
def test_a_bad_record_is_named_with_its_cause(tmp_path, record, workloads, complaint):
    with pytest.raises(MirrorError, match=complaint):
        read_definition(folder(tmp_path, record, *workloads))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("(n + 1) * 2 // 4", 2),
        ("2 ** n", 8),
        ("1 < n <= 2", False),
        ("n.__class__", None),
        ("__import__('os').getpid()", None),
        ("9 ** 9 ** 9 ** 9", None),
        ("'a' * n", None),
        ("n / 0", None),
        ("(-n) ** 0.5", None),
    ],
)
def test_an_expression_is_only_ever_arithmetic(text, value):
    assert evaluate(text, {"n": 3}) == value


@pytest.mark.parametrize(
    ("record", "case", "complaint"),
    [
        (definition(), {"m": 1}, r"m is not among the definition's variable axes and scalars \(n"),
        (definition(constraints=["n % 2 == 0"]), {"n": 3}, "breaks the constraint"),
        (gather(), {"n": 3, "scale": "0.5"}, "rows may hold indices"),
    ],
)
def test_a_case_is_refused_rather_than_guessed(record, case, complaint):
    with pytest.raises(InvalidRecord, match=complaint):
        Suite(json.dumps(record).encode()).workload(case)


@pytest.mark.parametrize(
    "path", ["../up.py", "/etc/x.py", "a/../../x.py", "a\\b.py", "$(x).cu", "", "main.py/x", "a\0"]
)
def test_a_source_path_cannot_leave_its_folder(path):
    with pytest.raises(InvalidRecord, match=r"not a relative one|has both"):
        parse_solution(solution({"main.py": "x = 1", path: "y = 2"}))


def test_an_empty_source_is_read_from_beside_the_record_but_through_no_link(tmp_path):
    record = solution({"main.py": "", "key.py": ""})
    write(tmp_path, {"key": b"secret", "in/s.json": record, "in/main.py": b"run = 1"})
    (tmp_path / "in/key.py").symlink_to(tmp_path / "key")
    assert unpack(read_solution(tmp_path / "in/s.json")).files == {
        "main.py": "run = 1",
        "key.py": "",
    }


def test_a_damaged_record_is_not_taken_for_python(tmp_path):
    with pytest.raises(MirrorError, match="not a valid solution: it is not JSON at line 1"):
        read_solution(write(tmp_path, {"s.json": b"```json\n{}\n```"}) / "s.json")


@pytest.mark.parametrize(
    "record",
    [
        solution({"a.py": "import b", "b.py": "x = 1\r\n\n"}, destination_passing_style=False),
        solution({"a.py": "def run(*tensors): ..."}, destination_passing_style=True),
        solution({"a.py": "def run(x,\n  y=None): ..."}, destination_passing_style=True),
        solution({"k.cu": "TVM_FFI_DLL_EXPORT", "h/k.h": ""}, compile_options={"cflags": ["-O1"]}),
    ],
)
def test_a_bundle_keeps_all_that_runs_a_solution(record):
    assert unpack(pack(record)) == parse_solution(record)
