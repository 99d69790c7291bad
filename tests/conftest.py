import json
import os
import statistics
import subprocess
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from mirror import Mirror
from mirror.cli import main
from mirror.kernels.problems.boards import VERSIONS
from mirror.values.runs import CaseTiming, Result, Run
from mirror.values.timing import TimingProfile

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")
_SETTINGS_FOLDERS = count()


def pytest_collection_modifyitems(items):
    for item in items:
        # Each sandboxed run spends seconds on importing torch.
        if {"run_kernel", "verdict"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs a GPU")


@pytest.fixture(scope="session", autouse=True)
def own_build_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def own_settings(tmp_path_factory, monkeypatch):
    """No test reads or replaces the checkout that this user has given to `--problems`."""
    folder = tmp_path_factory.getbasetemp() / f"settings-{next(_SETTINGS_FOLDERS)}"
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder))


@pytest.fixture(scope="session")
def shared_data():
    """Real KernelBot data, whose terms keep it out of this repository."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no real data beside the checkout")
    return folder


@pytest.fixture
def home(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def mirror(home):
    with Mirror(home) as opened:
        yield opened


@pytest.fixture
def flat():
    """Makes a row in KernelBot's flat format. Later numbers are submitted later."""

    def make(number=1, **changes):
        return {
            "submission_id": number,
            "leaderboard_id": 540,
            "problem_name": "matmul_v2",
            "user_id": "7",
            "user_name": "author-a",
            "file_name": "kernel.py",
            "submission_time": 1_776_000_000 + number,
            "status": "succeeded",
            "score": 0.00025,
            "passed": True,
            "mode": "leaderboard",
            "runner": "H100",
            "code": f"REVISION = {number}\n",
        } | changes

    return make


@pytest.fixture
def legacy():
    """Makes a row in KernelBot's legacy format."""

    def make(number=1, **changes):
        return {
            "submission_id": number,
            "leaderboard_id": 399,
            "user_id": 7,
            "submission_time": 1_749_000_000 + number,
            "file_name": "kernel.py",
            "code": f"REVISION = {number}\n",
            "run_id": number * 10,
            "run_mode": "leaderboard",
            "run_score": 0.0002,
            "run_passed": True,
            "run_result": {"benchmark.0.spec": "m: 64", "benchmark.0.mean": "200000.0"},
            "run_system_info": {"gpu": "AMD Instinct MI300X", "torch": "2.8.0"},
        } | changes

    return make


@pytest.fixture
def dataset(tmp_path):
    """Writes a new file. Each argument is a row, or the bytes of a line."""
    numbers = count()

    def write(*rows):
        path = tmp_path / f"rows-{next(numbers)}.jsonl"
        lines = (row if isinstance(row, bytes) else json.dumps(row).encode() for row in rows)
        path.write_bytes(b"".join(line + b"\n" for line in lines))
        return path

    return write


@pytest.fixture
def load(mirror, dataset):
    return lambda *rows, **options: mirror.import_files(dataset(*rows), **options)


@pytest.fixture
def git(home):
    """Runs plain git in a store's repository."""

    def run(*arguments, store=home):
        command = ["git", "--git-dir", store / "sources.git", *arguments]
        environment = {"PATH": os.environ["PATH"]}
        return subprocess.check_output(command, text=True, env=environment)

    return run


@pytest.fixture
def cli(home):
    def invoke(*arguments):
        arguments = ["--home", str(home), *map(str, arguments)]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return invoke


@pytest.fixture
def h100_run():
    """A right run that bears out the `flat` row's claim."""
    return Run(
        result=Result.RIGHT,
        reason="the outputs were right",
        started=datetime(2026, 5, 1, tzinfo=UTC),
        content_digest="sha256:" + "0" * 64,
        board="matmul_v2",
        problem_version=VERSIONS["matmul_v2"],
        device="NVIDIA H100 80GB HBM3",
        sandbox="bubblewrap",
        versions={"torch": "2.11.0"},
        caveats=("It passed only our bound.",),
        profile=TimingProfile.EVENTS_FLUSHED,
        seconds=0.00026,
        timings=(
            CaseTiming(
                "k: 4096; m: 4096; n: 5120", 0.00026, (0.00025, 0.00027), judge_seconds=0.000262
            ),
        ),
        confirmed=True,
    )


@pytest.fixture
def timed_run(h100_run):
    """Makes a run like `h100_run` from its figure and the judge's readings, in microseconds."""

    def make(figure, *readings, **changes):
        seconds, judged = figure / 1e6, tuple(time / 1e6 for time in readings or (figure,))
        timing = replace(
            h100_run.timings[0],
            seconds=seconds,
            samples=(seconds,) * 3,
            judge_seconds=statistics.fmean(judged),
            judge_samples=judged,
            judge_is_tight=True,
        )
        return replace(h100_run, seconds=seconds, timings=(timing,), **changes)

    return make
