"""`verify --all`, with real kernels in a real sandbox on the CPU."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import pytest

from mirror import CannotRunError, Mirror, RunOptions, Selection
from mirror.db.store import Store
from mirror.kernels.runner.pool import LocalPool
from mirror.values.orders import Order
from mirror.verify.plan import plan

pytestmark = pytest.mark.slow

RIGHT = "def custom_kernel(data):\n    return data[0] + data[1]\n"
ENDLESS = "import os, time\nos.fork()\nopen('started', 'w')\ntime.sleep(600)\n"
H100, A100 = "NVIDIA H100 80GB HBM3", "NVIDIA A100-SXM4-80GB"


@pytest.fixture
def add(flat):
    return lambda number, code, **more: flat(number, problem_name="vectoradd_v2", code=code, **more)


def test_equal_sources_run_once_and_a_second_batch_does_only_what_is_new(mirror, cli, load, add):
    load(add(1, RIGHT), add(2, RIGHT), add(3, None), add(4, RIGHT + "#", user_name="b", user_id=2))
    first = cli("verify", "--all", "--author", "author-a", "--device", "cpu", "--format", "jsonl")
    assert [json.loads(line)["outcome"] for line in first.stdout.splitlines()] == ["checked"] * 2
    assert "1 shared the run" in first.stderr and "1 had no source" in first.stderr
    assert mirror.show(1).runs == mirror.show(2).runs

    second = mirror.verify_all(options=RunOptions(device="cpu"))
    assert (second.runs, second.outcomes, second.already_run) == (1, {"checked": 1}, 2)
    assert [len(mirror.show(number).runs) for number in (1, 2, 3, 4)] == [1, 1, 0, 1]


def test_a_source_that_is_taken_down_in_the_queue_is_passed_over(mirror, home, load, add):
    load(*(add(number, RIGHT + f"ONLY_IN = {number}\n") for number in (1, 2, 3)))

    def take_down(result):
        if result.id.endswith("-1"):
            with Mirror(home) as other:
                other.take_down(2)

    batch = mirror.verify_all(options=RunOptions(device="cpu", jobs=1), on_result=take_down)
    assert batch.outcomes == {"checked": 2, "not-run": 1}


def test_each_claim_is_planned_for_its_own_gpu(load, flat, home, h100_run):
    load(flat(1), flat(1, runner="A100"), flat(2, runner="B200"), flat(3), flat(4), flat(5))
    with closing(Store.open(home)) as store:
        store.add_run("kernelbot-matmul-v2-3", h100_run)
        store.add_run("kernelbot-matmul-v2-4", replace(h100_run, problem_version="0"))
        store.add_run("kernelbot-matmul-v2-5", replace(h100_run, shared_gpu=True))

        def planned(resume):
            needs = plan(store, store.submissions, [H100, A100], resume=resume).needs
            return [(int(ids[0][-1]), need.device) for need, ids in needs.items()]

        assert planned(resume=True) == [(1, H100), (1, A100), (2, H100), (4, H100), (5, H100)]
        assert (3, H100) in planned(resume=False)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupt_keeps_what_is_done_and_leaves_nothing(
    mirror, home, load, add, tmp_path, number
):
    load(add(1, RIGHT), add(2, ENDLESS), analyze=False)
    (temporary := tmp_path / "temporary").mkdir()
    command = [sys.executable, "-m", "mirror", "--home", home, "verify", "--all", "--jobs", "1"]
    with subprocess.Popen(
        [*command, "--device", "cpu", "--format", "json"],
        env=os.environ | {"TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as batch:
        while not any("started" in files for _, _, files in os.walk(temporary)):
            assert batch.poll() is None
            time.sleep(0.1)
        assert naming(temporary)
        batch.send_signal(number)
        output, _ = batch.communicate()
    if number == signal.SIGINT:
        assert (batch.returncode, len(json.loads(output))) == (130, 1)
    else:
        # The command is gone, and its judge clears up after it.
        for _ in range(600):
            time.sleep(0.1 * bool(naming(temporary)))
    assert (naming(temporary), list(temporary.iterdir())) == ([], [])
    assert [row.evidence for row in mirror.submissions(Selection())] == ["checked", "reported"]


def test_a_pool_closes_after_an_order_that_was_cut_off(capfd):
    with closing(LocalPool(RunOptions(device="cpu"), [])) as pool:
        [worker] = pool._workers
        # As Ctrl-C leaves it: the length of a long message, and only the start of it.
        os.write(worker._connection.fileno(), (2**20).to_bytes(4) + b"start")
    assert (worker._process.returncode, capfd.readouterr().err) == (0, "")
    assert not Path(worker._folder).exists()


def test_a_judge_that_dies_fails_its_orders_and_leaves_nothing():
    order = Order("cpu", "vectoradd_v2", ENDLESS.encode(), None)
    with closing(LocalPool(RunOptions(device="cpu"), [])) as pool:
        [worker], under_way = pool._workers, pool.submit(order)
        while not any("started" in files for _, _, files in os.walk(worker._folder)):
            assert not under_way.done()
            time.sleep(0.1)
        worker._process.kill()
        for future in (under_way, pool.submit(order)):
            with pytest.raises(CannotRunError, match="The judge on cpu has died"):
                future.result()
    assert not Path(worker._folder).exists()


@pytest.mark.parametrize(
    "words",
    [[], ["1", "--all"], ["1", "--gpu", "H100"], ["1", "--again"], ["1", "--scheduler", ""]],
)
def test_it_is_never_unclear_what_will_run(cli, words):
    assert cli("verify", *words).exit_code == 2


def naming(folder):
    """The processes that were given this folder, or one in it."""
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            found += [environment.parent] * (bytes(folder) in environment.read_bytes())
    return found
