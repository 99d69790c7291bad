"""A failure that may be the machine's is tried again, by `analyze` alone."""

import pytest
from samples import code

from mirror.analysis import pipeline
from mirror.analysis.workers import InputLimits

pytestmark = pytest.mark.slow

MIT = "# SPDX-License-Identifier: MIT\n"


@pytest.mark.parametrize(
    "limits", [InputLimits(cpu_seconds=1e-6), InputLimits(memory_bytes=2**20)], ids=str
)
def test_a_starved_analysis_is_tried_again(mirror, load, flat, monkeypatch, limits):
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "InputLimits", lambda: limits)
        assert load(flat(1, code=MIT + code(1, 1000))).not_analyzed == 1
    assert load().not_analyzed == 0
    assert "`mirror analyze` tries again" in mirror.show(1).analysis_problem
    report = mirror.analyze()
    assert (report.analyzed, report.not_analyzed) == (1, 0)
    assert (mirror.show(1).analysis_problem, mirror.show(1).license.concluded) == (None, "MIT")
    assert mirror.analyze().analyzed == 0


def test_a_source_that_does_not_parse_is_not(mirror, load, flat):
    assert load(flat(1, code="def (")).not_analyzed == 1
    assert mirror.analyze().analyzed == 0


def test_an_upstreams_file_is_tried_again(mirror, load, flat, monkeypatch, tmp_path):
    (tmp_path / "gemms").mkdir()
    # The limit is checked only on the kernel's ticks, so the reading must span several.
    (tmp_path / "gemms/a.py").write_text(MIT + code(1, 10_000))
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "InputLimits", lambda: InputLimits(cpu_seconds=1e-6))
        mirror.add_upstream(tmp_path / "gemms")
    load(flat(1, code=code(1)))
    assert not mirror.show(1).origins
    mirror.analyze()
    assert [origin.target for origin in mirror.show(1).origins] == ["gemms:a.py"]
