import json
import random
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mirror.db.store import Store
from mirror.query.hunks import MOST_COMPARED, MOST_SHOWN, find_hunks
from mirror.values.runs import Result

SAMPLE = Path(__file__).parents[3] / "shared/data/kernelbot-sample.jsonl"
LINES = st.lists(st.sampled_from(["", " ", "a", "  b", "c\f", "@@ -1 +1 @@", "\0"]), max_size=30)


@pytest.mark.skipif(not SAMPLE.exists(), reason="needs the shared data")
def test_the_sample(mirror, cli):
    mirror.import_files(SAMPLE)
    found = mirror.diff(777276)
    values = {
        change.name: [[t.value for t in side] for side in (change.old, change.new)]
        for change in found.techniques
    }
    assert values["tile-n"] == [[256], [128]] and values["tile-k"] == [[64], [32]]
    assert values["autotune"] == [[1], []] and "tile-m" not in values
    assert not found.times and "ran on NVIDIA A100" in found.notes[0]
    assert "256 (line 72)" in cli("diff", 777276).stdout


@settings(deadline=None, max_examples=40)
@given(LINES, LINES, st.sampled_from([0, 300]), st.sampled_from(["\n", "\r\n", "\r"]))
def test_the_hunks_turn_the_old_lines_into_the_new(old, new, padding, ending):
    old, new = (["same"] * padding + side + ["same"] * padding for side in (old, new))
    hunks, _ = find_hunks(
        *("".join(line + ending for line in side).encode() for side in (old, new))
    )
    lines = [line for hunk in hunks for line in hunk.lines]
    deleted = {line.old_line for line in lines if line.kind == "del"}
    patched = [text for number, text in enumerate(old, 1) if number not in deleted]
    for line in lines:
        assert line.old_line is None or old[line.old_line - 1] == line.text
        if line.kind == "add":
            patched.insert(line.new_line - 1, line.text)
    assert patched == new


def test_large_diffs_say_where_they_stop():
    rng = random.Random(0)

    def noise(count):
        return b"".join(rng.choices([b"a\n", b"b\n"], k=count))

    hunks, [note] = find_hunks(noise(30_000), noise(30_000))
    assert sum(len(hunk.lines) for hunk in hunks) == MOST_SHOWN and "Only the first" in note
    hunks, [note] = find_hunks(noise(2 * MOST_COMPARED), noise(2 * MOST_COMPARED))
    assert not hunks and "not shown" in note
    assert "Only line endings" in find_hunks(b"a\r\nb", b"a\nb\n")[1][0]


def test_the_command(load, flat, cli):
    load(flat(1), flat(2, score=0.0005, code="x = '\x1b[2J'\n"))
    found = json.loads(cli("diff", 2, 1, "--format", "json").stdout)
    assert found["old"].endswith("-2") and found["times"][0]["ratio"] == 0.5
    assert "+ x = '\\x1b[2J'" in cli("diff", 2).stdout
    first = cli("diff", 1)
    assert first.exit_code == 2 and "Give two ids" in first.stderr


@pytest.mark.parametrize(
    ("change", "note"),
    [
        ({"runner": "A100"}, "ran on NVIDIA A100"),
        ({"score": 1e-9}, "physical floor"),
        ({"passed": False}, "failed"),
        ({"problem_name": "sort_v2"}, "the boards are"),
        ({"submission_time": 1_740_000_000}, "timed by host-clock"),
    ],
)
def test_times_that_cannot_be_compared(load, flat, mirror, change, note):
    load(flat(1), flat(2, **change), analyze=False)
    found = mirror.diff(1, 2)
    assert not found.times and note in " ".join(found.notes)
    assert "not analysed" in " ".join(found.notes)


@pytest.mark.parametrize(
    ("changes", "pairs"),
    [
        ([{}], 1),
        ([{"device": "NVIDIA H100 PCIe"}], 0),
        ([{"problem_version": "old"}], 0),
        ([{"sandbox": "none"}], 0),
        ([{}, {"result": Result.WRONG, "seconds": None}], 0),
    ],
)
def test_measured_times(load, flat, mirror, home, h100_run, changes, pairs):
    load(flat(1), flat(2), analyze=False)
    with Store.writing(home) as store:
        store.add_run("kernelbot-matmul-v2-1", h100_run)
        for change in changes:
            store.add_run("kernelbot-matmul-v2-2", replace(h100_run, **change))
    assert sum(change.origin == "measured" for change in mirror.diff(2).times) == pairs


def test_times_of_two_origins_say_what_is_assumed(mirror, load, flat, dataset):
    load(flat(1), flat(2), analyze=False)
    mirror.import_files(dataset(flat(3)), origin="ours", analyze=False)
    assert not any("two origins" in note for note in mirror.diff(1, 2).notes)
    assert any("two origins, kernelbot and ours" in note for note in mirror.diff(1, 3).notes)
