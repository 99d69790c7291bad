"""The function is `eval`, so each input is the misbehaviour that it stands for."""

import sys

import pytest

from mirror import CannotRunError
from mirror.analysis.workers import Failure, InputLimits, map_in_workers

LIMITS = InputLimits(cpu_seconds=0.3, memory_bytes=2**29)


@pytest.mark.parametrize("processes", [1, 2])
@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (b"__import__('os').abort()", "crashed"),
        (b"__import__('os')._exit(5)", "exit code 5"),
        (b"sum(range(10**15))", "0.3 s of processor time"),
        (b"bytearray(2**30)", "512 MiB of memory"),
        (b"1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_fault_costs_only_its_own_input(fault, reason, processes):
    inputs = {"before": b"1", "fault": fault, "after": b"2", "last": b"print('noise') or 3"}
    results = dict(map_in_workers(eval, inputs.items(), processes, LIMITS))
    failure = results.pop("fault")
    assert isinstance(failure, Failure)
    assert reason in failure.reason
    assert results == {"before": 1, "after": 2, "last": 3}


def test_an_input_is_not_blamed_for_what_an_earlier_one_did():
    inputs = {
        "poison": b"setattr(__import__('math'), 'floor', lambda _: __import__('os').abort())",
        "innocent": b"__import__('math').floor(1.5)",
    }
    assert dict(map_in_workers(eval, inputs.items(), 1, LIMITS))["innocent"] == 1


def test_a_worker_imports_nothing_from_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "dataclasses.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend("")
    assert list(map_in_workers(len, [("key", b"abc")], 1, LIMITS)) == [("key", 3)]


def test_a_worker_that_cannot_start_is_not_the_inputs_fault(monkeypatch):
    monkeypatch.setattr(sys, "executable", "false")
    with pytest.raises(CannotRunError, match="Cannot start"):
        list(map_in_workers(len, [("key", b"abc")], 1, LIMITS))


def test_consecutive_inputs_go_to_one_worker():
    inputs = [(f"{number:02}", b"__import__('os').getpid()") for number in range(14)]
    processes = [pid for _, pid in sorted(map_in_workers(eval, inputs, 2, LIMITS, in_a_row=4))]
    assert [len(set(processes[start : start + 4])) for start in range(0, 14, 4)] == [1] * 4
    assert len(processes) == 14
    assert processes[0] != processes[4]
