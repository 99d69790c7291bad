from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from itertools import count

import pytest

from mirror.db.store import Store
from mirror.values.runs import Result


@pytest.fixture
def site(tmp_path):
    return tmp_path / "site"


@pytest.fixture
def ran(mirror):
    """Stores a run of a submission, later than those before."""
    days = count()

    def add(reference, run, store=mirror):
        shown = store.show(reference)
        started = run.started + timedelta(days=next(days))
        run = replace(run, content_digest=shown.source.digest, started=started)
        with closing(Store.open(store.home)) as opened:
            opened.add_run(shown.id, run)

    return add


@pytest.fixture
def failed_run(h100_run):
    def make(reason="3 of 64 elements were wrong", result=Result.WRONG, **changes):
        untimed = replace(h100_run, seconds=None, timings=(), confirmed=False, caveats=())
        return replace(untimed, result=result, reason=reason, **changes)

    return make
