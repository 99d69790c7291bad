"""Sources are analysed history by history, yet an unfinished analysis is known as such."""

import pytest

from mirror.analysis import pipeline
from mirror.analyzers.techniques import RULES_VERSION
from mirror.db import findings
from mirror.progress import Stage
from mirror.values.analyses import Analyzer


@pytest.fixture
def store(mirror, load, flat):
    """Five sources, by two authors in turn."""
    for number in range(1, 6):
        load(flat(number, user_id=str(number % 2)), analyze=False)
    return mirror._store


@pytest.mark.parametrize(("page", "expected"), [(100, "13524"), (3, "13245")])
def test_a_history_is_pending_in_one_piece(store, monkeypatch, page, expected):
    monkeypatch.setattr(findings, "_PAGE", page)
    pending = store.findings.pending(Analyzer.TECHNIQUES, RULES_VERSION, by_history=True)
    assert "".join(store.sources.read(digest).decode()[-2] for digest in pending) == expected


def test_an_interrupted_analysis_is_behind(mirror, store, monkeypatch):
    def interrupt(progress):
        if (progress.stage, progress.done) == (Stage.TECHNIQUES, 5):
            raise KeyboardInterrupt

    monkeypatch.setattr(pipeline, "_SAVE_EVERY", 1)
    with pytest.raises(KeyboardInterrupt):
        mirror.analyze(progress=interrupt)
    assert 0 < store.findings.count_pending(Analyzer.TECHNIQUES, RULES_VERSION) < 5
    assert store.findings.is_behind(Analyzer.TECHNIQUES, RULES_VERSION)
