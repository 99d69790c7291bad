"""Files move to their boards, and keep their ids."""

import json
from dataclasses import replace

import pytest
from projects import Project

from mirror import Mirror, MirrorError, RunOptions, Selection
from mirror.db.store import Store
from mirror.kernels.problems.location import remember_checkout
from mirror.values.runs import Result
from mirror.values.submissions import Content

OLDER = "def custom_kernel(data):\n    a, b = data\n    return a + b\n"
NEWER = "def custom_kernel(data):\n    a, b, c = data\n    return a + b\n"
CPU = RunOptions(device="cpu")


def file_id(source, board="unknown"):
    return f"local-{board}-{Content.of(source.encode()).digest[7:19]}"


@pytest.fixture
def add(mirror, tmp_path):
    def write_and_import(files, **options):
        for path, source in files.items():
            (file := tmp_path / "work" / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(source)
        report = mirror.import_files(tmp_path / "work", analyze=False, **options)
        assert report.rejected == ()
        return report

    return write_and_import


def boards(mirror):
    return {summary.id: summary.board for summary in mirror.submissions()}


def test_a_file_on_no_board_moves_and_keeps_every_name(mirror, add, cli, git):
    add({"a.py": NEWER})
    before = mirror.show(file_id(NEWER))
    add({"task.yml": "# name: vectoradd\n"})
    after = mirror.show(before.revision_digest)
    assert (before.board, before.board_inferred_from) == ("unknown", None)
    assert (after.id, after.board) == (before.id, "vectoradd_v2")
    assert "inferred from the file 'task.yml'" in cli("show", after.id).stdout
    assert "vectoradd_v2 (inferred)" in cli("list").stdout
    assert [one.id for one in mirror.submissions(Selection(board="vectoradd_v2"))] == [after.id]
    assert [(one.board, one.submissions) for one in mirror.boards()] == [("vectoradd_v2", 1)]
    assert git("for-each-ref", "--format=%(refname)").split() == [after.source.git_ref]
    assert (add({}).added, list(mirror.audit_integrity())) == (0, [])


def test_importing_again_with_a_board_or_without_makes_no_twin(mirror, add):
    add({"vectoradd/a.py": NEWER})
    for options in ({"board": "matmul_v2"}, {}, {"board": "matmul_v2"}):
        add({}, **options)
        assert boards(mirror) == {file_id(NEWER): "matmul_v2"}
    assert mirror.show(file_id(NEWER)).board_inferred_from is None


def test_a_file_that_was_first_imported_with_a_board_stays_there(mirror, add):
    add({"vectoradd/a.py": NEWER}, board="matmul_v2")
    add({})
    assert boards(mirror) == {file_id(NEWER, "matmul-v2"): "matmul_v2"}


def test_a_file_that_the_release_put_on_a_placeholder_leaves_it(mirror, add, home):
    source = f"#!POPCORN leaderboard <EDIT HERE>\n{NEWER}"
    add({"a.py": source}, board="-EDIT")
    with Store.writing(home) as store, store._connection.transaction():
        old = store.submissions.get(file_id(source, "-EDIT"))
        store._connection.execute("UPDATE submissions SET board = '<EDIT'")
    add({})
    assert boards(mirror) == {old.id: "unknown"}


def test_the_earliest_place_decides_and_a_tie_decides_nothing(mirror, tmp_path):
    project = Project(tmp_path / "project")
    project.commit("2025-01-01", {"vectoradd/a.py": NEWER})
    project.commit("2025-02-01", {"conv2d/a.py": NEWER, "conv2d/b.py": OLDER, "matmul/b.py": OLDER})
    mirror.import_files(project.folder, analyze=False)
    assert boards(mirror) == {file_id(NEWER): "vectoradd_v2", file_id(OLDER): "unknown"}


@pytest.mark.parametrize("is_file_first", [True, False])
def test_a_claim_for_the_same_bytes_outweighs_the_path(mirror, add, load, flat, is_file_first):
    steps = [
        lambda: add({"vectoradd/a.py": NEWER, "b.py": OLDER}),
        lambda: load(flat(1, code=NEWER), flat(2, code=OLDER, passed=False), analyze=False),
    ]
    for step in steps if is_file_first else reversed(steps):
        step()
    assert add({}).added == 0
    shown = mirror.show(file_id(NEWER))
    assert (shown.board, boards(mirror)[file_id(OLDER)]) == ("matmul_v2", "unknown")
    assert "kernelbot-matmul-v2-1" in shown.board_inferred_from


@pytest.mark.parametrize("status", ["error", "timed_out", "pending", "hacked"])
def test_a_submission_that_got_no_result_gives_no_board(mirror, add, load, flat, status):
    add({"vectoradd/a.py": NEWER})
    no_run = dict.fromkeys(("score", "passed", "mode", "runner"))
    load(flat(1, code=NEWER, status=status, **no_run), analyze=False)
    assert boards(mirror)[file_id(NEWER)] == "vectoradd_v2"


@pytest.mark.parametrize("is_file_first", [True, False])
def test_a_time_is_never_ranked_on_an_inferred_board(mirror, add, load, is_file_first):
    steps = [
        lambda: add({"vectoradd/a.py": NEWER}),
        lambda: load({"code": NEWER, "score": 0.01, "gpu": "H100"}, analyze=False),
    ]
    for step in steps if is_file_first else reversed(steps):
        step()
    assert boards(mirror) == {file_id(NEWER): "unknown"}
    assert [(one.board, one.submissions) for one in mirror.boards()] == [("unknown", 1)]


@pytest.mark.parametrize(("first", "second"), [(None, "matmul_v2"), ("matmul_v2", None)])
def test_a_file_that_was_taken_down_gets_no_twin(mirror, add, first, second):
    add({"vectoradd/a.py": NEWER}, board=first)
    [name] = boards(mirror)
    mirror.take_down(name)
    assert add({}, board=second).taken_down == 1
    assert (boards(mirror), mirror.show(name).source) == ({name: "matmul_v2"}, None)


def test_a_moved_file_has_the_id_that_the_release_gave_it_too(mirror, add):
    add({"a.py": NEWER})
    add({}, board="matmul_v2")
    assert mirror.show(file_id(NEWER, "matmul-v2")).id == file_id(NEWER)
    with pytest.raises(MirrorError, match="No submission matches"):
        mirror.show(file_id(NEWER, "sort-v2"))


@pytest.mark.parametrize(("ours", "theirs"), [(None, "matmul_v2"), ("matmul_v2", None)])
def test_a_receipt_finds_a_file_that_its_signer_has_under_another_id(
    mirror, add, tmp_path, h100_run, ours, theirs
):
    add({"matmul/a.py": NEWER}, board=ours)
    run = replace(h100_run, content_digest=Content.of(NEWER.encode()).digest)
    with Mirror(tmp_path / "away") as away:
        away.import_files(tmp_path / "work", board=theirs, analyze=False)
        (tmp_path / "away.pub").write_text(away.new_key().public_key)
        with Store.writing(away.home) as store:
            store.add_run(*boards(away), run)
        away.write_receipts(tmp_path / "receipts.jsonl")
    mirror.trust_key(tmp_path / "away.pub")
    for added in (1, 0):
        report = mirror.import_files(tmp_path / "receipts.jsonl", analyze=False)
        assert (report.rejected, report.added) == ((), added)
    assert (mirror.show("a.py").evidence, list(mirror.audit_integrity())) == ("checked", [])


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet"])
def test_an_export_carries_the_board_and_cannot_change_a_known_one(mirror, add, tmp_path, name):
    add({"vectoradd/a.py": NEWER})
    mirror.export(tmp_path / name)
    with Mirror(tmp_path / "other") as other:
        other.import_files(tmp_path / name, analyze=False)
        assert list(other.submissions()) == list(mirror.submissions())
    add({}, board="matmul_v2")
    assert mirror.import_files(tmp_path / name, analyze=False).rejected == ()
    assert boards(mirror) == {file_id(NEWER): "matmul_v2"}


def test_an_export_does_not_say_where_a_removed_source_lies(mirror, add, tmp_path):
    add({"my-vectoradd-stash/a.py": NEWER})
    mirror.take_down(file_id(NEWER))
    mirror.export(tmp_path / "out.jsonl")
    exported = (tmp_path / "out.jsonl").read_text()
    assert ("vectoradd_v2" in exported, "stash" in exported) == (True, False)


def test_runs_on_the_board_that_a_file_left_do_not_count(mirror, add, home, h100_run):
    add({"vectoradd/a.py": NEWER})
    with Store.writing(home) as store:
        store.add_run(file_id(NEWER), replace(h100_run, board="vectoradd_v2", result=Result.WRONG))
    assert mirror.show(file_id(NEWER)).failures
    add({}, board="matmul_v2")
    assert mirror.show(file_id(NEWER)).failures == ()


@pytest.mark.slow
def test_verify_moves_a_file_only_to_a_board_that_it_passes(mirror, add, cli):
    add({"a.py": NEWER, "b.py": OLDER})
    result = cli(
        "verify", "a.py", "b.py", "--board", "vectoradd_v2", "--device=cpu", "--format=json"
    )
    right, older = json.loads(result.stdout)
    assert (right["outcome"], older["outcome"], result.exit_code) == ("checked", "crashed", 1)
    assert "written for vectoradd, the other generation" in older["reason"]
    assert "not stored" in older["caveats"][-1]
    assert boards(mirror) == {file_id(NEWER): "vectoradd_v2", file_id(OLDER): "unknown"}
    assert (mirror.show("a.py").evidence, mirror.show("b.py").runs) == ("checked", ())


@pytest.mark.slow
def test_a_failure_on_an_inferred_board_says_so(mirror, add):
    add({"vectoradd/a.py": NEWER.replace("+", "-"), "b.py": OLDER})
    wrong, unknown = mirror.verify("a.py", "b.py", options=CPU)
    assert (wrong.outcome, unknown.outcome) == ("wrong", "not-run")
    assert "was inferred from the folder 'vectoradd'" in mirror.show("a.py").runs[0].reason
    assert "generation" not in wrong.reason
    assert "--board" in unknown.reason


def test_verify_refuses_another_board_for_a_submission_that_has_one(mirror, load, flat):
    load(flat(1), analyze=False)
    with pytest.raises(MirrorError, match="is on the board matmul_v2"):
        mirror.verify(1, board="sort_v2")


def test_a_remembered_checkout_makes_its_boards_runnable(mirror, tmp_path):
    def runnable():
        return {board.board for board in mirror.boards(all=True) if board.runnable}

    before = runnable()
    entries = [{"name": name, "directory": name} for name in ("eigh", "novel", "amd-all2all")]
    (tmp_path / "contest.yaml").write_text(json.dumps({"problems": entries}))
    remember_checkout(tmp_path)
    assert runnable() - before == {"eigh", "novel"}


def test_boards_lists_the_stores_or_all_that_are_known(cli, load, flat):
    def listed(*arguments):
        found = json.loads(cli("boards", *arguments, "--format", "json").stdout)
        return {board.pop("board"): board for board in found}

    assert listed("all2all", "--all")["amd-all2all"]["reason"] == "it needs several GPUs"
    load(flat(1), flat(2, code=None), flat(3, problem_name="fused-rms-norm"), analyze=False)
    assert listed()["matmul_v2"] == {
        **{"title": "fp16 matrix product", "submissions": 2, "with_source": 1},
        **{"profile": "events-flushed", "runnable": True, "reason": None},
    }
    assert [(name, one["runnable"]) for name, one in listed("RMSNorm").items()] == [
        ("fused-rms-norm", False)
    ]
    assert listed().keys() < listed("--all").keys()
    assert "mirror boards rmsnorm" in cli("list", "rmsnorm").stderr
